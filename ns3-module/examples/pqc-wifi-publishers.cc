// SPDX-License-Identifier: GPL-2.0-only

// Battery sensors publish over TCP to a broker behind a Wi-Fi access point. Each reading opens a
// connection of its own, as that of a sensor which sleeps in between does.
// pqc-wifi-publishers.yaml sweeps it into a report.

#include "ns3/applications-module.h"
#include "ns3/core-module.h"
#include "ns3/energy-module.h"
#include "ns3/internet-module.h"
#include "ns3/mobility-module.h"
#include "ns3/point-to-point-module.h"
#include "ns3/pqc-module.h"
#include "ns3/wifi-module.h"

using namespace ns3;

static void
Publish(Ptr<Node> sensor, Address broker, Time interval)
{
    Ptr<Socket> socket = Socket::CreateSocket(sensor, TcpSocketFactory::GetTypeId());
    socket->Connect(broker);
    socket->Send(Create<Packet>(100));
    socket->Close();
    Simulator::Schedule(interval, &Publish, sensor, broker, interval);
}

int
main(int argc, char* argv[])
{
    uint32_t count = 10;
    Time interval = Seconds(10);
    Time duration = Minutes(2);
    CommandLine commandLine;
    commandLine.AddValue("sensors", "How many publish", count);
    commandLine.AddValue("interval", "The time between a sensor's readings", interval);
    commandLine.AddValue("duration", "The simulated time", duration);
    commandLine.Parse(argc, argv);
    Config::SetDefault("ns3::TcpSocket::SegmentSize", UintegerValue(1448));

    NodeContainer broker(1);
    NodeContainer accessPoint(1);
    NodeContainer sensors(count);
    MobilityHelper mobility;
    mobility.Install(accessPoint);
    mobility.SetPositionAllocator("ns3::UniformDiscPositionAllocator", "rho", DoubleValue(20));
    mobility.Install(sensors);

    WifiHelper wifi;
    wifi.SetStandard(WIFI_STANDARD_80211g);
    YansWifiPhyHelper phy;
    phy.SetChannel(YansWifiChannelHelper::Default().Create());
    WifiMacHelper mac;
    mac.SetType("ns3::ApWifiMac");
    NetDeviceContainer radios = wifi.Install(phy, mac, accessPoint);
    mac.SetType("ns3::StaWifiMac");
    const NetDeviceContainer sensorRadios = wifi.Install(phy, mac, sensors);
    radios.Add(sensorRadios);
    PointToPointHelper uplink;
    uplink.SetDeviceAttribute("DataRate", StringValue("20Mbps"));
    uplink.SetChannelAttribute("Delay", StringValue("20ms"));
    const NetDeviceContainer wire = uplink.Install(broker.Get(0), accessPoint.Get(0));

    InternetStackHelper().InstallAll();
    Ipv4AddressHelper("10.1.0.0", "255.255.0.0").Assign(radios);
    const InetSocketAddress address(
        Ipv4AddressHelper("10.2.0.0", "255.255.255.0").Assign(wire).GetAddress(0),
        1883);
    Ipv4GlobalRoutingHelper::PopulateRoutingTables();

    // The radios have ns-3's default currents, and never sleep.
    const double capacityJoules = 10000;
    BasicEnergySourceHelper battery;
    battery.Set("BasicEnergySourceInitialEnergyJ", DoubleValue(capacityJoules));
    const auto batteries = battery.Install(sensors);
    WifiRadioEnergyModelHelper().Install(sensorRadios, batteries);

    PacketSinkHelper("ns3::TcpSocketFactory", address).Install(broker);
    auto phase = CreateObject<UniformRandomVariable>();
    for (uint32_t i = 0; i < count; i++)
    {
        const Time start = Seconds(1 + phase->GetValue(0, interval.GetSeconds()));
        Simulator::ScheduleWithContext(sensors.Get(i)->GetId(),
                                       start,
                                       &Publish,
                                       sensors.Get(i),
                                       address,
                                       interval);
    }

    PqcHelper pqc;
    pqc.SetAlgorithms("ML-KEM-768", "ML-DSA-65");
    pqc.SetDevice("esp32-c6");
    pqc.InstallAll();

    Simulator::Stop(duration);
    Simulator::Run();
    for (uint32_t i = 0; i < count; i++)
    {
        const double joules = capacityJoules - batteries.Get(i)->GetRemainingEnergy();
        pqc.AddFigure("battery_mw", 1e3 * joules / duration.GetSeconds() / count);
    }
    Simulator::Destroy();
}
