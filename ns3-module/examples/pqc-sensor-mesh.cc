// SPDX-License-Identifier: GPL-2.0-only

// Three battery-powered sensors in a line report to a border router over 6LoWPAN and RPL.
// The two kinds of node run different algorithms on different devices.

#include "ns3/applications-module.h"
#include "ns3/core-module.h"
#include "ns3/energy-module.h"
#include "ns3/internet-module.h"
#include "ns3/lr-wpan-module.h"
#include "ns3/mobility-module.h"
#include "ns3/pqc-module.h"
#include "ns3/sixlowpan-module.h"

using namespace ns3;
using namespace ns3::energy;
using namespace ns3::lrwpan;

int
main(int argc, char* argv[])
{
    CommandLine().Parse(argc, argv);

    NodeContainer root;
    NodeContainer sensors;
    root.Create(1);
    sensors.Create(3);
    NodeContainer nodes(root, sensors);
    MobilityHelper mobility;
    mobility.SetPositionAllocator("ns3::GridPositionAllocator", "DeltaX", DoubleValue(70));
    mobility.Install(nodes);

    LrWpanHelper lrWpan;
    NetDeviceContainer radios = lrWpan.Install(nodes);
    for (uint32_t i = 0; i < radios.GetN(); i++)
    {
        auto mac = DynamicCast<LrWpanNetDevice>(radios.Get(i))->GetMac();
        mac->SetPanId(1);
        mac->SetShortAddress(Mac16Address::Allocate());
    }
    InternetStackHelper internet;
    internet.SetIpv4StackInstall(false);
    internet.SetRoutingHelper(PqcRplHelper(root.Get(0)));
    internet.Install(nodes);
    Ipv6AddressHelper addresses("fd00::", Ipv6Prefix(64));
    Ipv6Address router = addresses.Assign(SixLowPanHelper().Install(radios)).GetAddress(0, 1);

    const double batteryJoules = 100;
    BasicEnergySourceHelper battery;
    battery.Set("BasicEnergySourceInitialEnergyJ", DoubleValue(batteryJoules));
    EnergySourceContainer batteries = battery.Install(sensors);

    auto server = DynamicCast<UdpServer>(UdpServerHelper(4000).Install(root).Get(0));
    UdpClientHelper reporter(router, 4000);
    reporter.SetAttribute("Interval", TimeValue(Seconds(20)));
    reporter.SetAttribute("PacketSize", UintegerValue(64));
    reporter.SetAttribute("MaxPackets", UintegerValue(10));
    for (uint32_t i = 0; i < sensors.GetN(); i++)
    {
        reporter.Install(sensors.Get(i)).Start(Seconds(30 + 7 * i));
    }

    PqcHelper pqc;
    pqc.SetAlgorithms("ML-KEM-512", "Falcon-512");
    pqc.SetDevice("esp32-p4");
    pqc.Install(sensors);
    pqc.SetAlgorithms("ML-KEM-768", "ML-DSA-44");
    pqc.SetDevice("raspberry-pi-4");
    pqc.Install(root);

    Simulator::Stop(Minutes(5));
    Simulator::Run();
    const uint64_t received = server->GetReceived();
    const double spent = batteryJoules - batteries.Get(0)->GetRemainingEnergy();
    std::cout << received << " of 30 readings arrived; the first sensor's cryptography took "
              << spent << " J\n";
    Simulator::Destroy();
    return received >= 27 && spent > 0 ? 0 : 1;
}
