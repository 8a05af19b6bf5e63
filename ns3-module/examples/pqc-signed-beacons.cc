// SPDX-License-Identifier: GPL-2.0-only

// Two cars broadcast ten beacons a second over 802.11p to a third. Each beacon is signed, and
// with its certificate takes several frames.

#include "ns3/applications-module.h"
#include "ns3/core-module.h"
#include "ns3/internet-module.h"
#include "ns3/mobility-module.h"
#include "ns3/pqc-module.h"
#include "ns3/wifi-mac-helper.h"
#include "ns3/yans-wifi-helper.h"

using namespace ns3;

int
main(int argc, char* argv[])
{
    std::string signature = "ML-DSA-44";
    CommandLine commandLine;
    commandLine.AddValue("signature", "The signature scheme", signature);
    commandLine.Parse(argc, argv);

    NodeContainer cars;
    cars.Create(3);
    MobilityHelper mobility;
    mobility.SetPositionAllocator("ns3::GridPositionAllocator", "DeltaX", DoubleValue(10));
    mobility.Install(cars);

    WifiHelper wifi;
    wifi.SetStandard(WIFI_STANDARD_80211p);
    const StringValue rate("OfdmRate6MbpsBW10MHz");
    wifi.SetRemoteStationManager("ns3::ConstantRateWifiManager",
                                 "DataMode",
                                 rate,
                                 "ControlMode",
                                 rate,
                                 "NonUnicastMode",
                                 rate);
    YansWifiPhyHelper phy;
    phy.SetChannel(YansWifiChannelHelper::Default().Create());
    WifiMacHelper mac;
    mac.SetType("ns3::AdhocWifiMac");
    InternetStackHelper().Install(cars);
    Ipv4AddressHelper("10.0.0.0", "255.255.255.0").Assign(wifi.Install(phy, mac, cars));

    auto listener = DynamicCast<UdpServer>(UdpServerHelper(4000).Install(cars.Get(2)).Get(0));
    UdpClientHelper beacons(Ipv4Address("10.0.0.255"), 4000);
    beacons.SetAttribute("Interval", TimeValue(MilliSeconds(100)));
    beacons.SetAttribute("PacketSize", UintegerValue(200));
    beacons.SetAttribute("MaxPackets", UintegerValue(20));
    beacons.Install(cars.Get(0)).Start(Seconds(1));
    beacons.Install(cars.Get(1)).Start(Seconds(1.05));

    PqcHelper pqc;
    pqc.SetAlgorithms("ML-KEM-512", signature);
    pqc.SetDevice("raspberry-pi-4");
    pqc.SetAttribute("CertificateEvery", UintegerValue(5));
    pqc.Install(cars);

    Simulator::Stop(Seconds(5));
    Simulator::Run();
    const uint64_t verified = listener->GetReceived();
    std::cout << verified << " of 40 beacons were verified\n";
    Simulator::Destroy();
    return verified == 40 ? 0 : 1;
}
