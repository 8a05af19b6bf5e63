// SPDX-License-Identifier: GPL-2.0-only

// Sensors publish over TCP to a broker behind an LTE cell, each over one connection that stays
// open. pqc-lte-publishers.yaml sweeps it into a report.

#include "ns3/applications-module.h"
#include "ns3/core-module.h"
#include "ns3/internet-module.h"
#include "ns3/lte-helper.h"
#include "ns3/mobility-module.h"
#include "ns3/point-to-point-epc-helper.h"
#include "ns3/point-to-point-module.h"
#include "ns3/pqc-module.h"

using namespace ns3;

int
main(int argc, char* argv[])
{
    uint32_t count = 4;
    Time duration = Seconds(10);
    CommandLine commandLine;
    commandLine.AddValue("sensors", "How many publish, up to 20", count);
    commandLine.AddValue("duration", "The simulated time", duration);
    commandLine.Parse(argc, argv);
    Config::SetDefault("ns3::TcpSocket::SegmentSize", UintegerValue(1400));
    // The default of 10 kB would drop a part of every post-quantum certificate chain.
    Config::SetDefault("ns3::LteRlcUm::MaxTxBufferSize", UintegerValue(100000));

    NodeContainer broker(1);
    NodeContainer cell(1);
    NodeContainer sensors(count);
    MobilityHelper mobility;
    mobility.Install(cell);
    mobility.SetPositionAllocator("ns3::UniformDiscPositionAllocator", "rho", DoubleValue(500));
    mobility.Install(sensors);

    auto lte = CreateObject<LteHelper>();
    auto core = CreateObject<PointToPointEpcHelper>();
    lte->SetEpcHelper(core);
    InternetStackHelper().Install(NodeContainer(broker, sensors));
    PointToPointHelper uplink;
    uplink.SetDeviceAttribute("DataRate", StringValue("1Gbps"));
    uplink.SetChannelAttribute("Delay", StringValue("10ms"));
    const auto wire = Ipv4AddressHelper("1.0.0.0", "255.0.0.0")
                          .Assign(uplink.Install(broker.Get(0), core->GetPgwNode()));
    const InetSocketAddress address(wire.GetAddress(0), 1883);
    auto routesOf = [](Ptr<Node> node) {
        return Ipv4StaticRoutingHelper().GetStaticRouting(node->GetObject<Ipv4>());
    };
    routesOf(broker.Get(0))->SetDefaultRoute(wire.GetAddress(1), 1);
    const NetDeviceContainer station = lte->InstallEnbDevice(cell);
    const NetDeviceContainer modems = lte->InstallUeDevice(sensors);
    core->AssignUeIpv4Address(modems);
    lte->Attach(modems, station.Get(0));

    PacketSinkHelper("ns3::TcpSocketFactory", address).Install(broker);
    OnOffHelper publisher("ns3::TcpSocketFactory", address);
    publisher.SetConstantRate(DataRate("8000bps"), 100);
    auto start = CreateObject<UniformRandomVariable>();
    for (uint32_t i = 0; i < count; i++)
    {
        routesOf(sensors.Get(i))->SetDefaultRoute(core->GetUeDefaultGatewayAddress(), 1);
        publisher.Install(sensors.Get(i)).Start(Seconds(start->GetValue(0.5, 1.5)));
    }

    PqcHelper pqc;
    pqc.SetAlgorithms("ML-KEM-768", "ML-DSA-65");
    pqc.SetDevice("cortex-m4");
    pqc.Install(NodeContainer(broker, sensors));

    Simulator::Stop(duration);
    Simulator::Run();
    Simulator::Destroy();
}
