// SPDX-License-Identifier: GPL-2.0-only

// What PqcProtocol does with the traffic that it protects.

#include "fixture.h"

namespace ns3::pqctest
{

/// Counts a node's drops by reason.
static std::shared_ptr<std::map<PqcProtocol::DropReason, int>>
CountDrops(Ptr<Node> node)
{
    auto drops = std::make_shared<std::map<PqcProtocol::DropReason, int>>();
    Connect<Ptr<const Packet>, PqcProtocol::DropReason>(
        node->GetObject<PqcProtocol>(),
        "Drop",
        [drops](auto, auto reason) { (*drops)[reason]++; });
    return drops;
}

static void
UnicastArrivesWholeAndUnseen(Case& test, bool ipv6, Time computing = Seconds(1.5))
{
    GlobalValue::Bind("ChecksumEnabled", BooleanValue(true));
    WiredNetwork network;
    // The ends differ in everything, and the router has no pqsim.
    PqcHelper pqc = SmallSuite("esp32-p4");
    pqc.Install(network.nodes.Get(0));
    pqc.SetAlgorithms("X25519+ML-KEM-768", "Falcon-512");
    pqc.SetDevice("cortex-m4");
    pqc.Install(network.nodes.Get(2));
    Inbox inbox(network.nodes.Get(2), 9, ipv6);
    for (uint32_t size : {0, 100, 1472, 5000, 20000})
    {
        SendLater(Seconds(3), network.nodes.Get(0), network.To(2, 9, ipv6), size);
    }
    uint32_t fragments = 0;
    Connect<Ptr<const Packet>, Ptr<Ipv4>, uint32_t>(
        network.nodes.Get(0)->GetObject<Ipv4L3Protocol>(),
        "Tx",
        [&](auto packet, auto, auto) {
            Ipv4Header header;
            packet->PeekHeader(header);
            fragments += !header.IsLastFragment();
        });
    RunFor(Seconds(20));

    test.Equal(inbox.Sizes(), "0 100 1472 5000 20000", "payloads");
    test.Holds(!inbox.times.empty() && inbox.times[0] > Seconds(3) + computing,
               "the first waited for the handshake");
    test.Holds(!network.Exposed(100) && !network.Exposed(5000), "nothing is in the clear");
    test.Equal(fragments, 0, "IP fragments");
    Simulator::Destroy();
    auto row = test.Results(pqc);
    test.Equal(row["handshakes_completed"] + " " + row["messages_delivered"],
               "1 5",
               "results after Destroy");
}

static void
GroupTrafficIsSigned(Case& test)
{
    WiredNetwork network;
    PqcHelper pqc = SmallSuite("esp32-p4");
    pqc.Install(network.nodes);
    Inbox router(network.nodes.Get(1), 9);
    Inbox host(network.nodes.Get(3), 9);
    Inbox host6(network.nodes.Get(3), 9, true);
    SendLater(Seconds(3), network.nodes.Get(2), InetSocketAddress("10.0.2.255", 9), 100);
    SendLater(Seconds(6), network.nodes.Get(2), InetSocketAddress("255.255.255.255", 9), 3000);
    SendLater(Seconds(9), network.nodes.Get(2), Inet6SocketAddress("ff02::1", 9), 200);
    std::string operations;
    Connect<std::string, std::string, Time>(
        network.nodes.Get(3)->GetObject<PqcCpu>(),
        "Operation",
        [&](auto, auto operation, auto) { operations += operation + " "; });
    RunFor(Seconds(20));

    test.Equal(router.Sizes() + ", " + host.Sizes() + ", " + host6.Sizes(),
               "100 3000, 100 3000, 200",
               "payloads");
    test.Equal(operations,
               "verify verify verify verify ",
               "the certificate once, then each message");
    auto row = test.Results(pqc);
    test.Equal(row["messages_sent"] + " " + row["messages_delivered"],
               "6 6",
               "each counts per receiver");
    test.Equal(row["frames_on_air"], std::to_string(network.frames.size()), "frames");
}

static void
AlteredDatagramIsRejected(Case& test)
{
    WiredNetwork network;
    PqcHelper pqc = SmallSuite("ideal");
    pqc.Install(network.nodes);
    Inbox inbox(network.nodes.Get(2), 9);
    auto drops = CountDrops(network.nodes.Get(2));
    SendLater(Seconds(1), network.nodes.Get(3), network.To(2, 9), 100);
    SendLater(Seconds(2), network.nodes.Get(3), network.To(2, 9), 200);

    // From 1.5 s on, node 3's datagrams arrive once with their last bit flipped, then twice
    // unharmed.
    Simulator::Schedule(Seconds(1.5), [&] {
        auto shim =
            network.nodes.Get(3)->GetObject<Ipv4>()->GetProtocol(UdpL4Protocol::PROT_NUMBER);
        auto send = +[](IpL4Protocol::DownTargetCallback down,
                        Ptr<Packet> packet,
                        Ipv4Address from,
                        Ipv4Address to,
                        uint8_t protocol,
                        Ptr<Ipv4Route> route) {
            uint8_t last = 0;
            packet->CreateFragment(packet->GetSize() - 1, 1)->CopyData(&last, 1);
            last ^= 1;
            auto altered = packet->CreateFragment(0, packet->GetSize() - 1);
            altered->AddAtEnd(Create<Packet>(&last, 1));
            for (Ptr<Packet> copy : {altered, packet->Copy(), packet->Copy()})
            {
                down(copy, from, to, protocol, route);
            }
        };
        shim->SetDownTarget(MakeBoundCallback(send, shim->GetDownTarget()));
    });
    RunFor(Seconds(5));

    test.Equal(inbox.Sizes(), "100 200", "payloads");
    test.Equal((*drops)[PqcProtocol::DROP_REJECTED], 1, "altered");
    test.Equal((*drops)[PqcProtocol::DROP_REPLAYED], 1, "replayed");
}

static void
QueueIsBounded(Case& test)
{
    WiredNetwork network;
    PqcHelper pqc = SmallSuite("esp32-p4");
    pqc.Install(network.nodes);
    Config::Set("/NodeList/0/$ns3::PqcProtocol/QueueLimit", UintegerValue(3));
    Inbox inbox(network.nodes.Get(2), 9);
    auto drops = CountDrops(network.nodes.Get(0));
    for (uint32_t size = 21; size <= 25; size++)
    {
        SendLater(Seconds(1), network.nodes.Get(0), network.To(2, 9), size);
    }
    RunFor(Seconds(20));

    test.Equal(inbox.Sizes(), "21 22 23", "payloads");
    test.Equal((*drops)[PqcProtocol::DROP_NO_KEYS], 2, "drops");
    test.Equal(test.Results(pqc)["lost_no_keys"], "2", "counted drops");
}

static void
BothEndsStartAtOnce(Case& test)
{
    auto run = [&](bool both) {
        WiredNetwork network;
        PqcHelper pqc = SmallSuite("esp32-p4");
        pqc.Install(network.nodes);
        SendLater(Seconds(1), network.nodes.Get(2), network.To(3, 9), 50);
        if (both)
        {
            SendLater(Seconds(1), network.nodes.Get(3), network.To(2, 9), 50);
        }
        RunFor(Seconds(30));
        Simulator::Destroy();
        return test.Results(pqc);
    };
    auto one = run(false);
    auto both = run(true);
    test.Equal(both["handshakes_wanted"] + " " + both["handshakes_completed"], "1 1", "handshakes");
    test.Equal(both["messages_delivered"], "2", "messages");
    // Signing takes a time that varies, and either end may come to do it first.
    test.Holds(std::stod(both["handshake_p50_ms"]) < 1.3 * std::stod(one["handshake_p50_ms"]),
               both["handshake_p50_ms"] + " ms for " + one["handshake_p50_ms"]);
}

static void
KeysAreReplaced(Case& test)
{
    Config::SetDefault("ns3::PqcProtocol::RekeyInterval", StringValue("25s"));
    WiredNetwork network;
    PqcHelper pqc = SmallSuite("esp32-p4");
    pqc.Install(network.nodes);
    Inbox inbox(network.nodes.Get(2), 9);
    for (int second = 10; second <= 80; second += 10)
    {
        SendLater(Seconds(second), network.nodes.Get(0), network.To(2, 9), 50);
    }
    RunFor(Seconds(100));

    test.Equal(inbox.packets.size(), 8, "payloads");
    test.Equal(test.Results(pqc)["handshakes_completed"], "3", "at 10, 40 and 70 s");
}

static void
UnreachablePeerDoesNotKeepTheSimulationRunning(Case& test)
{
    WiredNetwork network;
    SmallSuite("ideal").Install(network.nodes);
    auto drops = CountDrops(network.nodes.Get(0));
    std::string outcomes;
    Connect<uint32_t, std::string, Time>(
        network.nodes.Get(0)->GetObject<PqcProtocol>(),
        "Handshake",
        [&](auto, auto outcome, auto) { outcomes += outcome + " "; });
    network.nodes.Get(2)->GetObject<Ipv4>()->SetDown(1);
    SendLater(Seconds(1), network.nodes.Get(0), network.To(2, 9), 50);
    Simulator::Run();

    test.Equal(outcomes, "no_response no_response no_response no_response ", "attempts");
    test.Equal((*drops)[PqcProtocol::DROP_NO_KEYS], 1, "drops");
}

static void
BytesFollowTheRunNumberAndTheStream(Case& test)
{
    auto lastFrame = [](uint64_t run, int64_t stream) {
        RngSeedManager::SetRun(run);
        WiredNetwork network;
        PqcHelper pqc = SmallSuite("ideal");
        pqc.Install(network.nodes);
        pqc.AssignStreams(network.nodes, stream);
        SendLater(Seconds(30), network.nodes.Get(0), network.To(2, 9), 50);
        RunFor(Seconds(31));
        Simulator::Destroy();
        // Past the link's and IP's headers, and short of the link's trailer.
        const PqcBytes& frame = network.frames.back();
        return PqcBytes(frame.end() - 50, frame.end() - 4);
    };
    const PqcBytes first = lastFrame(1, 0);
    test.Holds(lastFrame(1, 0) == first, "the same again");
    test.Holds(lastFrame(2, 0) != first, "another run");
    test.Holds(lastFrame(1, 50) != first, "another stream");
}

static void
HandshakesNeedNoSignature(Case& test)
{
    for (const std::string way : {"static-dh", "kem", "psk"})
    {
        WiredNetwork network;
        PqcHelper pqc = SmallSuite("cortex-m4");
        pqc.SetAlgorithms(way == "static-dh" ? "ECDH-P256" : "ML-KEM-512", "ML-DSA-44");
        pqc.SetAttribute("Authentication", StringValue(way));
        pqc.SetAttribute("RawKeys", BooleanValue(true));
        pqc.Install(network.nodes);
        std::string operations;
        Connect<std::string, std::string, Time>(
            network.nodes.Get(0)->GetObject<PqcCpu>(),
            "Operation",
            [&](auto algorithm, auto, auto) { operations += algorithm + " "; });
        Inbox inbox(network.nodes.Get(2), 9);
        SendLater(Seconds(3), network.nodes.Get(0), network.To(2, 9), 100);
        RunFor(Seconds(20));

        test.Equal(inbox.Sizes(), "100", way);
        test.Holds(!network.Exposed(100), way + " hides the payload");
        test.Holds(!operations.empty() && operations.find("ML-DSA") == std::string::npos,
                   way + " costs " + operations);
        Simulator::Destroy();
    }
}

/// Runs a test with DTLS in place of EDHOC.
template <typename Test>
static auto
WithDtls(Test run)
{
    return [run](Case& test) {
        Config::SetDefault("ns3::PqcProtocol::Protocol", StringValue("dtls13"));
        run(test);
    };
}

static Suite g_protection(
    "pqc-protection",
    {
        {"unicast over IPv4", [](Case& test) { UnicastArrivesWholeAndUnseen(test, false); }},
        {"unicast over IPv6", [](Case& test) { UnicastArrivesWholeAndUnseen(test, true); }},
        {"broadcast and multicast are signed", GroupTrafficIsSigned},
        {"altered and replayed datagrams", AlteredDatagramIsRejected},
        {"the queue is bounded", QueueIsBounded},
        {"both ends start at once", BothEndsStartAtOnce},
        {"rekeying", KeysAreReplaced},
        {"handshakes without signatures", HandshakesNeedNoSignature},
        {"an unreachable peer", UnreachablePeerDoesNotKeepTheSimulationRunning},
        // The operations take 1.59 s, but here the client's decaps of 0.17 s runs while the server
        // signs.
        {"unicast with DTLS",
         WithDtls([](Case& test) { UnicastArrivesWholeAndUnseen(test, false, Seconds(1.4)); })},
        {"broadcasts beside DTLS", WithDtls(GroupTrafficIsSigned)},
        {"rekeying with DTLS", WithDtls(KeysAreReplaced)},
        {"an unreachable peer with DTLS", WithDtls(UnreachablePeerDoesNotKeepTheSimulationRunning)},
        {"seeds and streams", BytesFollowTheRunNumberAndTheStream},
    });

} // namespace ns3::pqctest
