// SPDX-License-Identifier: GPL-2.0-only

// How PqcProtocol gets along with the rest of a scenario.

#include "fixture.h"

#include "ns3/flow-monitor-helper.h"
#include "ns3/ipv4-flow-classifier.h"

namespace ns3::pqctest
{

static void
PlainPeer(Case& test, bool allowed)
{
    Warnings warnings;
    WiredNetwork network;
    PqcHelper pqc = SmallSuite("ideal");
    pqc.SetAttribute("AllowPlainPeers", BooleanValue(allowed));
    pqc.Install(network.nodes.Get(2));
    Inbox secured(network.nodes.Get(2), 9);
    Inbox plain(network.nodes.Get(3), 9);
    SendLater(Seconds(1), network.nodes.Get(2), network.To(3, 9), 100);
    SendLater(Seconds(2), network.nodes.Get(3), network.To(2, 9), 200);
    SendLater(Seconds(3), network.nodes.Get(2), InetSocketAddress("10.0.2.255", 10), 300);
    RunFor(Seconds(5));

    test.Equal(plain.Sizes() + "," + secured.Sizes(), allowed ? "100,200" : ",", "payloads");
    test.Equal(network.Exposed(100), allowed, "sent in the clear");
    test.Holds(warnings.Mention("10.0.2.3 does not run pqsim") &&
                   warnings.Mention("in their signed form"),
               "warnings");
    auto row = test.Results(pqc);
    test.Equal(row["packets_unprotected"] + " " + row["lost_plain_peer"],
               allowed ? "2 0" : "0 1",
               "counts");
}

static void
ExemptPortsPass(Case& test)
{
    WiredNetwork network;
    PqcHelper pqc = SmallSuite("esp32-p4");
    pqc.ExemptPort(53);
    pqc.Install(network.nodes);
    for (uint16_t port : {654, 698, 53, 54})
    {
        SendLater(Seconds(port / 100.0), network.nodes.Get(0), network.To(2, port), port);
    }
    // The handshakes' port is no obstacle to an application that uses it too.
    Inbox coap(network.nodes.Get(2), 5683);
    SendLater(Seconds(1), network.nodes.Get(0), network.To(2, 5683), 70);
    RunFor(Seconds(20));

    test.Holds(network.Exposed(654) && network.Exposed(698) && network.Exposed(53), "exempt");
    test.Holds(!network.Exposed(54) && !network.Exposed(70), "protected");
    test.Equal(coap.Sizes(), "70", "on the handshakes' port");
}

static void
PingPassesWithAWarning(Case& test)
{
    Warnings warnings;
    WiredNetwork network;
    PqcHelper pqc = SmallSuite("esp32-p4");
    pqc.Install(network.nodes);
    auto raw = Socket::CreateSocket(network.nodes.Get(0), Ipv4RawSocketFactory::GetTypeId());
    raw->SetAttribute("Protocol", UintegerValue(1));
    const uint8_t echo[8] = {8};
    Simulator::Schedule(Seconds(1), [&] { raw->SendTo(echo, sizeof echo, 0, network.To(2, 0)); });
    SendLater(Seconds(1), network.nodes.Get(0), network.To(2, 9), 200);
    RunFor(Seconds(5));

    test.Holds(warnings.Mention("sends ping, which goes unprotected"), "the warning");
    test.Equal(test.Results(pqc)["packets_unprotected"], "1", "the count");
    test.Holds(test.Raises(pqc, "unprotected"), "the concern, although the UDP was protected");
}

static void
TagsSurvive(Case& test)
{
    WiredNetwork network;
    SmallSuite("ideal").Install(network.nodes);
    Inbox inbox(network.nodes.Get(2), 9);
    inbox.socket->SetIpRecvTtl(true);
    auto packet = Create<Packet>(Pattern(3000).data(), 3000);
    packet->AddPacketTag(FlowIdTag(7));
    packet->AddByteTag(FlowIdTag(8));
    SocketIpTtlTag ttl;
    ttl.SetTtl(20);
    packet->AddPacketTag(ttl);
    SendLater(Seconds(1), network.nodes.Get(0), network.To(2, 9), packet);
    RunFor(Seconds(5));

    FlowIdTag tag;
    Ptr<Packet> received = inbox.packets.at(0);
    test.Holds(received->PeekPacketTag(tag) && tag.GetFlowId() == 7, "the packet tag");
    test.Holds(received->FindFirstMatchingByteTag(tag) && tag.GetFlowId() == 8, "the byte tag");
    test.Holds(received->PeekPacketTag(ttl) && ttl.GetTtl() == 19,
               "the TTL went through IP, and one router");
    test.Equal(received->GetUid(), packet->GetUid(), "the uid");
}

static void
FlowMonitorSeesTheWire(Case& test)
{
    WiredNetwork network;
    SmallSuite("esp32-p4").Install(network.nodes);
    FlowMonitorHelper helper;
    Ptr<FlowMonitor> monitor = helper.InstallAll();
    SendLater(Seconds(1), network.nodes.Get(0), network.To(2, 9), 3000);
    RunFor(Seconds(10));

    std::map<uint16_t, FlowMonitor::FlowStats> byPort;
    for (const auto& [id, stats] : monitor->GetFlowStats())
    {
        byPort[DynamicCast<Ipv4FlowClassifier>(helper.GetClassifier())
                   ->FindFlow(id)
                   .destinationPort] = stats;
    }
    test.Equal(byPort.size(), 2, "the application's flow and the handshake's");
    test.Equal(byPort.at(9).rxPackets, 3, "segments");
    test.Holds(byPort.at(9).rxBytes > 3000 + 3 * 28, "bytes with their overhead");
    test.Holds(byPort.at(9).delaySum < MilliSeconds(50), "delay without the wait for keys");
    test.Holds(byPort.at(5683).rxPackets > 10, "the handshake");
}

static void
SwitchedOffChangesNothing(Case& test)
{
    auto run = [&](bool install) {
        WiredNetwork network;
        PqcHelper pqc = SmallSuite("esp32-p4");
        pqc.SetAttribute("Enabled", BooleanValue(false));
        const uint64_t streams = RngSeedManager::GetNextStreamIndex();
        if (install)
        {
            pqc.Install(network.nodes);
        }
        test.Equal(RngSeedManager::GetNextStreamIndex(), streams + 1, "no random stream is taken");
        Inbox inbox(network.nodes.Get(2), 9);
        SendLater(Seconds(1), network.nodes.Get(0), network.To(2, 9), 3000);
        SendLater(Seconds(2), network.nodes.Get(3), InetSocketAddress("10.0.2.255", 9), 100);
        RunFor(Seconds(5));
        if (install)
        {
            auto row = test.Results(pqc);
            test.Equal(row["messages_delivered"] + "," + row["handshakes_wanted"],
                       "3,",
                       "the baseline's row");
        }
        Simulator::Destroy();
        // MAC addresses are allocated across simulations, so the frames are compared by length.
        std::vector<size_t> lengths;
        for (const PqcBytes& frame : network.frames)
        {
            lengths.push_back(frame.size());
        }
        return std::make_tuple(inbox.Sizes(), inbox.times, lengths);
    };
    test.Holds(run(true) == run(false), "payloads, times and frames");
}

static void
SettingsWithoutEffectAreNamed(Case& test)
{
    Warnings warnings;
    Config::SetDefault("ns3::PqcProtocol::Signature", StringValue("Falcon-512"));
    WiredNetwork network;
    PqcHelper pqc = SmallSuite("ideal");
    pqc.Install(network.nodes.Get(0));
    pqc.SetAttribute("QueueLimit", UintegerValue(3));
    pqc.Install(network.nodes.Get(2));
    pqc.SetDevice("cortex-m4");
    RunFor(Seconds(1));
    Simulator::Destroy();

    test.Holds(warnings.Mention("ML-DSA-44 replaces the default Falcon-512"), "the default");
    test.Holds(warnings.Mention("Device was set after the last Install"), "the late setting");
    test.Holds(!warnings.Mention("Kem") && !warnings.Mention("QueueLimit"), "and no other");
}

static Suite g_coexistence(
    "pqc-coexistence",
    {
        {"a plain peer is refused", [](Case& test) { PlainPeer(test, false); }},
        {"a plain peer may be allowed", [](Case& test) { PlainPeer(test, true); }},
        {"exempt ports", ExemptPortsPass},
        {"ping", PingPassesWithAWarning},
        {"tags", TagsSurvive},
        {"FlowMonitor", FlowMonitorSeesTheWire},
        {"settings without effect", SettingsWithoutEffectAreNamed},
        {"switched off", SwitchedOffChangesNothing},
    });

} // namespace ns3::pqctest
