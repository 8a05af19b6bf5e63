// SPDX-License-Identifier: GPL-2.0-only

// The host's time for a bulk transfer through pqsim's TLS, against that for TCP without pqsim.

#include "ns3/applications-module.h"
#include "ns3/core-module.h"
#include "ns3/internet-module.h"
#include "ns3/point-to-point-helper.h"
#include "ns3/pqc-module.h"

#include <algorithm>
#include <ctime>
#include <iostream>

using namespace ns3;

static double
CpuSeconds(bool secured, uint32_t segmentBytes, uint32_t writeBytes)
{
    const uint64_t bytes = 30'000'000;
    const std::clock_t start = std::clock();
    Config::SetDefault("ns3::TcpSocket::SegmentSize", UintegerValue(segmentBytes));
    NodeContainer nodes(2);
    InternetStackHelper().Install(nodes);
    if (secured)
    {
        PqcHelper pqc;
        pqc.SetDevice("desktop");
        pqc.Install(nodes);
    }
    PointToPointHelper link;
    link.SetDeviceAttribute("DataRate", StringValue("100Mbps"));
    link.SetChannelAttribute("Delay", StringValue("2ms"));
    const auto addresses = Ipv4AddressHelper("10.0.0.0", "255.0.0.0").Assign(link.Install(nodes));
    const InetSocketAddress server(addresses.GetAddress(1), 80);
    const auto sink = PacketSinkHelper("ns3::TcpSocketFactory", server).Install(nodes.Get(1));
    BulkSendHelper sender("ns3::TcpSocketFactory", server);
    sender.SetAttribute("MaxBytes", UintegerValue(bytes));
    sender.SetAttribute("SendSize", UintegerValue(writeBytes));
    sender.Install(nodes.Get(0));
    Simulator::Run();
    NS_ABORT_MSG_UNLESS(DynamicCast<PacketSink>(sink.Get(0))->GetTotalRx() == bytes,
                        "data is missing");
    Simulator::Destroy();
    return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

int
main()
{
    // ns-3's defaults, and Ethernet's segments with whole records.
    for (auto [segmentBytes, writeBytes] : {std::pair(536, 512), std::pair(1448, 16384)})
    {
        std::vector<double> ratios;
        for (int pair = 0; pair < 5; pair++)
        {
            const double plain = CpuSeconds(false, segmentBytes, writeBytes);
            ratios.push_back(CpuSeconds(true, segmentBytes, writeBytes) / plain);
        }
        std::sort(ratios.begin(), ratios.end());
        std::cout << "30 MB in writes of " << writeBytes << " B and segments of " << segmentBytes
                  << " B: TLS takes " << ratios[2] << " times as long as TCP" << std::endl;
    }
}
