// SPDX-License-Identifier: GPL-2.0-only

// TLS under unmodified TCP applications.

#include "fixture.h"

#include "ns3/applications-module.h"

namespace ns3::pqctest
{

namespace
{

/// A socket's application. It writes as much as there is room for, and notes its callbacks.
struct Talker
{
    Talker() = default;
    Talker(const Talker&) = delete;

    void Connect(Ptr<Node> node, const Address& to, Time delay = Seconds(2))
    {
        Adopt(Socket::CreateSocket(node, TcpSocketFactory::GetTypeId()));
        socket->SetConnectCallback(MakeCallback(&Talker::Note, this).Bind("connected "),
                                   MakeCallback(&Talker::Note, this).Bind("refused "));
        Simulator::ScheduleWithContext(node->GetId(), delay, [this, to] { socket->Connect(to); });
    }

    void Listen(Ptr<Node> node, uint16_t port, bool ipv6 = false)
    {
        listener = Socket::CreateSocket(node, TcpSocketFactory::GetTypeId());
        listener->Bind(ipv6 ? Address(Inet6SocketAddress(Ipv6Address::GetAny(), port))
                            : Address(InetSocketAddress(Ipv4Address::GetAny(), port)));
        listener->Listen();
        listener->SetAcceptCallback(MakeNullCallback<bool, Ptr<Socket>, const Address&>(),
                                    MakeCallback(&Talker::OnAccepted, this));
    }

    void Adopt(Ptr<Socket> own)
    {
        socket = own;
        socket->SetRecvCallback(MakeCallback(&Talker::Read, this));
        socket->SetSendCallback(MakeCallback(&Talker::Write, this));
        socket->SetCloseCallbacks(MakeCallback(&Talker::OnClosed, this),
                                  MakeCallback(&Talker::Note, this).Bind("error "));
    }

    void Note(const char* event, Ptr<Socket>)
    {
        events += event;
    }

    void OnAccepted(Ptr<Socket> own, const Address&)
    {
        events += "accepted ";
        Adopt(own);
    }

    void OnClosed(Ptr<Socket>)
    {
        events += "closed ";
        waitsForEnd = false;
        Write(socket, 0);
    }

    void Write(Ptr<Socket>, uint32_t)
    {
        while (!waitsForEnd && sent < outgoing.size() && socket->GetTxAvailable() > 0)
        {
            const uint32_t size =
                std::min<size_t>({outgoing.size() - sent, socket->GetTxAvailable(), piece});
            if (socket->Send(&outgoing[sent], size, 0) < 0)
            {
                return;
            }
            sent += size;
        }
        if (!waitsForEnd && sent == outgoing.size() && !std::exchange(hasShut, true))
        {
            socket->ShutdownSend();
        }
    }

    void Read(Ptr<Socket>)
    {
        while (reads && socket->GetRxAvailable() > 0)
        {
            const PqcBytes bytes = Contents(socket->Recv(700, 0));
            incoming.insert(incoming.end(), bytes.begin(), bytes.end());
            lastRead = Simulator::Now();
        }
    }

    Ptr<Socket> listener;
    Ptr<Socket> socket;
    PqcBytes outgoing;
    size_t piece{1000};
    /// It writes only once its peer has closed.
    bool waitsForEnd{false};
    bool reads{true};
    size_t sent{0};
    bool hasShut{false};
    PqcBytes incoming;
    Time lastRead;
    std::string events;
};

/// Node 0 uploads and half-closes, and only then does node 2 answer.
struct Exchange
{
    Exchange(WiredNetwork& network, uint32_t up, uint32_t down, bool ipv6 = false)
    {
        client.outgoing = Pattern(up);
        server.outgoing = Pattern(down);
        server.waitsForEnd = true;
        server.piece = 50000;
        server.Listen(network.nodes.Get(2), 80, ipv6);
        client.Connect(network.nodes.Get(0), network.To(2, 80, ipv6));
    }

    bool IsIntact() const
    {
        return server.incoming == client.outgoing && client.incoming == server.outgoing;
    }

    std::string Events() const
    {
        return client.events + "| " + server.events;
    }

    Talker client;
    Talker server;
};

void
LosePackets(WiredNetwork& network, double share)
{
    for (uint32_t node : {0, 1})
    {
        auto loss = CreateObject<RateErrorModel>();
        loss->SetUnit(RateErrorModel::ERROR_UNIT_PACKET);
        loss->SetRate(share);
        loss->AssignStreams(300 + node);
        Ptr<NetDevice> link = network.nodes.Get(node)->GetObject<Ipv4>()->GetNetDevice(1);
        link->SetAttribute("ReceiveErrorModel", PointerValue(loss));
    }
}

void
StreamsArriveWhole(Case& test)
{
    for (uint32_t seed = 1; seed <= 8; seed++)
    {
        RngSeedManager::SetRun(seed);
        // A buffer may be smaller than a flight of the handshake.
        Config::SetDefault("ns3::TcpSocket::SndBufSize", UintegerValue(seed % 4 ? 131072 : 3000));
        Config::SetDefault("ns3::TcpSocket::DataRetries", UintegerValue(15));
        WiredNetwork network;
        PqcHelper pqc = SmallSuite(seed % 3 ? "cortex-m4" : "ideal");
        pqc.SetAttribute("ClientCertificates", BooleanValue(seed > 4));
        pqc.Install(network.nodes);
        LosePackets(network, seed > 2 ? 0.05 : 0);
        Exchange exchange(network, 200000, 150000, seed % 2);
        RunFor(Hours(1));

        const std::string which = " with seed " + std::to_string(seed);
        test.Holds(exchange.IsIntact(), "both streams" + which);
        test.Equal(exchange.Events(), "connected closed | accepted closed ", "callbacks" + which);
        test.Holds(!network.Exposed(200000) && !network.Exposed(150000), "hidden" + which);
        auto row = test.Results(pqc);
        test.Equal(row["messages_delivered"], row["messages_sent"], "the accounts" + which);
        test.Equal(row["handshakes_completed"] + " " + row["packets_unprotected"],
                   "1 0",
                   "handshakes" + which);
        Simulator::Destroy();
    }
}

void
HandshakeCostsItsOperations(Case& test)
{
    WiredNetwork network;
    PqcHelper pqc = SmallSuite("esp32-p4");
    pqc.SetAttribute("Intermediates", UintegerValue(2));
    pqc.Install(network.nodes.Get(0));
    pqc.SetAlgorithms("X25519", "Falcon-512");
    pqc.SetAttribute("ClientCertificates", BooleanValue(true));
    pqc.Install(network.nodes.Get(2));
    std::map<uint32_t, std::string> operations;
    Time computing;
    for (uint32_t node : {0, 2})
    {
        Connect<std::string, std::string, Time>(
            network.nodes.Get(node)->GetObject<PqcCpu>(),
            "Operation",
            [&, node](auto algorithm, auto operation, Time cost) {
                operations[node] += algorithm + ":" + operation.substr(0, 1) + " ";
                computing += cost;
            });
    }
    Time took;
    Connect<uint32_t, std::string, Time>(
        network.nodes.Get(0)->GetObject<PqcProtocol>(),
        "Handshake",
        [&](uint32_t, std::string, Time duration) { took = duration; });
    Exchange exchange(network, 100, 100);
    RunFor(Minutes(1));

    // Each verifies the other's certificate, two intermediates and its signature.
    test.Equal(operations[0],
               "ML-KEM-512:k ML-KEM-512:d Falcon-512:v Falcon-512:v Falcon-512:v Falcon-512:v "
               "ML-DSA-44:s ",
               "the client's");
    test.Equal(operations[2],
               "ML-KEM-512:e Falcon-512:s ML-DSA-44:v ML-DSA-44:v ML-DSA-44:v ML-DSA-44:v ",
               "the server's");
    test.Holds(took > computing * 0.5 && took < computing + MilliSeconds(100),
               "the handshake's time");
    test.Holds(exchange.IsIntact() && exchange.server.lastRead >= Seconds(2) + took,
               "data waits for it");
}

void
LaterConnectionsResume(Case& test)
{
    WiredNetwork network;
    PqcHelper pqc = SmallSuite("ideal");
    pqc.SetAttribute("Resumption", BooleanValue(true));
    pqc.SetAttribute("WarmUp", TimeValue(Seconds(0)));
    pqc.Install(network.nodes);
    PacketSinkHelper("ns3::TcpSocketFactory", network.To(2, 80)).Install(network.nodes.Get(2));
    for (int second = 1; second <= 4; second++)
    {
        BulkSendHelper sender("ns3::TcpSocketFactory", network.To(2, 80));
        sender.SetAttribute("MaxBytes", UintegerValue(100));
        sender.Install(network.nodes.Get(0)).Start(Seconds(second));
    }
    RunFor(Seconds(10));

    auto row = test.Results(pqc);
    test.Equal(row["handshakes_completed"] + " " + row["tls_resumed"] + " " +
                   row["messages_delivered"],
               "1 3 4",
               "connections");
    test.Holds(std::stod(row["tls_server_bytes"]) > 10000 &&
                   std::stod(row["reconnect_server_bytes"]) < 1500,
               "no certificates");
    test.Holds(std::stod(row["bytes_per_handshake"]) > std::stod(row["tls_handshake_bytes"]),
               "with headers");
}

void
SlowReaderHoldsTheWriterBack(Case& test)
{
    WiredNetwork network;
    SmallSuite("ideal").Install(network.nodes);
    Exchange exchange(network, 2000000, 0);
    exchange.server.reads = false;
    RunFor(Seconds(5));
    // Both of TCP's buffers, and two records.
    test.Holds(exchange.client.sent > 200000 && exchange.client.sent <= 2 * 131072 + 2 * 16384,
               "what the writer got rid of");
    test.Equal(exchange.client.socket->Send(Create<Packet>(131072)), -1, "a write with no room");
    test.Equal(exchange.client.socket->GetErrno(), Socket::ERROR_MSGSIZE, "its error");

    exchange.server.reads = true;
    Simulator::ScheduleNow(&Talker::Read, &exchange.server, nullptr);
    RunFor(Seconds(3));
    test.Holds(exchange.IsIntact(), "it goes on at once, at the link's 10 Mb/s");
    test.Equal(exchange.client.socket->Send(Create<Packet>(1)), -1, "a write after the close");
}

void
FailuresAreErrors(Case& test,
                  const std::string& fault,
                  const std::string& events,
                  const std::string& loss)
{
    WiredNetwork network;
    PqcHelper pqc = SmallSuite("ideal");
    pqc.SetAttribute("BadCertificate", StringValue(fault == "certificate" ? "expired" : ""));
    pqc.Install(network.nodes);
    Exchange exchange(network, 1000000, 0);
    if (fault == "port")
    {
        exchange.server.listener->Close();
    }
    if (fault == "cable")
    {
        Simulator::Schedule(Seconds(2.3), [&] { LosePackets(network, 1); });
    }
    RunFor(Minutes(10));

    test.Equal(exchange.Events(), events, "callbacks");
    test.Equal(exchange.client.socket->Send(Create<Packet>(1)), -1, "a later write");
    auto row = test.Results(pqc);
    const int lost = std::stoi(row["messages_sent"]) - std::stoi(row["messages_delivered"]);
    test.Equal(std::stoi(row[loss]), lost, loss);
    test.Equal(lost > 0, fault != "port", "only a connection takes writes");
    test.Equal(row["handshakes_completed"], fault == "cable" ? "1" : "0", "handshakes");
}

void
PlainPeersFollowTheAttribute(Case& test, uint32_t secured, bool allowed)
{
    Warnings warnings;
    WiredNetwork network;
    PqcHelper pqc = SmallSuite("ideal");
    pqc.SetAttribute("AllowPlainPeers", BooleanValue(allowed));
    pqc.Install(network.nodes.Get(secured));
    Exchange exchange(network, 5000, 6000);
    RunFor(Minutes(10));

    test.Equal(exchange.IsIntact(), allowed, "the streams");
    test.Equal(network.Exposed(5000), allowed, "in the clear");
    test.Equal(exchange.client.events, allowed ? "connected closed " : "refused ", "callbacks");
    test.Holds(warnings.Mention(allowed ? "exchanges TCP with it unprotected" : "drops its TCP"),
               "the warning");
    test.Holds(test.Raises(pqc, "unprotected"), "the concern");
}

void
ExemptPortIsLeftAlone(Case& test)
{
    WiredNetwork network;
    // These sockets are ns-3's own, since they come before Install.
    Exchange exchange(network, 5000, 6000);
    PqcHelper pqc = SmallSuite("ideal");
    pqc.ExemptPort(80);
    pqc.Install(network.nodes);
    RunFor(Seconds(5));
    test.Holds(exchange.IsIntact() && network.Exposed(5000), "in the clear");
}

void
ByteTagsSurvive(Case& test)
{
    WiredNetwork network;
    SmallSuite("ideal").Install(network.nodes);
    Exchange exchange(network, 0, 0);
    exchange.client.waitsForEnd = true;
    exchange.server.reads = false;
    auto packet = Create<Packet>(3000);
    packet->AddByteTag(FlowIdTag(8));
    Simulator::Schedule(Seconds(3), [&] { exchange.client.socket->Send(packet); });
    RunFor(Seconds(5));

    FlowIdTag tag;
    Ptr<Packet> received = exchange.server.socket->Recv();
    test.Holds(received->GetSize() == 3000 && received->FindFirstMatchingByteTag(tag) &&
                   tag.GetFlowId() == 8,
               "the tag");
}

/// The sizes and the times of what ns-3's HTTP client receives.
std::vector<std::pair<uint32_t, Time>>
Browse(std::optional<bool> enabled, std::map<std::string, std::string>* row, Case& test)
{
    // The server draws its MTU before it can be given a stream.
    Config::SetDefault("ns3::ThreeGppHttpVariables::HighMtuProbability", DoubleValue(1));
    WiredNetwork network;
    PqcHelper pqc = SmallSuite("cortex-m4");
    pqc.SetAttribute("Enabled", BooleanValue(enabled.value_or(false)));
    if (enabled)
    {
        pqc.Install(network.nodes);
    }
    const Address server = InetSocketAddress::ConvertFrom(network.To(2, 80)).GetIpv4();
    ApplicationContainer both = ThreeGppHttpServerHelper(server).Install(network.nodes.Get(2));
    both.Add(ThreeGppHttpClientHelper(server).Install(network.nodes.Get(0)));
    for (uint32_t i : {0, 1})
    {
        PointerValue variables;
        both.Get(i)->GetAttribute("Variables", variables);
        variables.Get<ThreeGppHttpVariables>()->AssignStreams(400 + 20 * i);
        variables.Get<ThreeGppHttpVariables>()->SetReadingTimeMean(Seconds(1));
    }
    std::vector<std::pair<uint32_t, Time>> objects;
    for (const char* trace : {"RxMainObject", "RxEmbeddedObject"})
    {
        Connect<Ptr<const ThreeGppHttpClient>, Ptr<const Packet>>(
            both.Get(1),
            trace,
            [&](auto, auto object) { objects.emplace_back(object->GetSize(), Simulator::Now()); });
    }
    RunFor(Seconds(15));
    if (row)
    {
        *row = test.Results(pqc);
    }
    Simulator::Destroy();
    return objects;
}

void
HttpModelsWork(Case& test)
{
    std::map<std::string, std::string> counted;
    std::map<std::string, std::string> secured;
    const auto original = Browse(std::nullopt, nullptr, test);
    test.Holds(original.size() > 20 && Browse(false, &counted, test) == original, "switched off");
    const auto objects = Browse(true, &secured, test);
    test.Holds(objects.size() > 20 && objects[0].second > original[0].second,
               "the first page is later");
    for (size_t i = 0; i < 20 && i < objects.size(); i++)
    {
        test.Equal(objects[i].first, original[i].first, "the same objects");
    }
    test.Equal(counted["delivery_ratio"] + " " + secured["delivery_ratio"], "1 1", "delivery");
}

void
FiguresHoldInALongerRun(Case& test)
{
    auto run = [&](int seconds, bool enabled) {
        WiredNetwork network;
        PqcHelper pqc = SmallSuite("cortex-m4");
        pqc.SetAttribute("Enabled", BooleanValue(enabled));
        pqc.Install(NodeContainer(network.nodes.Get(0), network.nodes.Get(2)));
        PacketSinkHelper("ns3::TcpSocketFactory", network.To(2, 80)).Install(network.nodes.Get(2));
        OnOffHelper sender("ns3::TcpSocketFactory", network.To(2, 80));
        sender.SetConstantRate(DataRate("1600bps"), 100);
        sender.Install(network.nodes.Get(0));
        RunFor(Seconds(seconds + 0.4));
        auto row = test.Results(pqc);
        Simulator::Destroy();
        return row["delivery_ratio"] + " " + row["bytes_per_delivery"];
    };
    // A reading with 52 B of TCP/IP and 2 of PPP, and an acknowledgement with Ethernet's 18. Its
    // record adds 22.
    test.Equal(run(20, false), "1 224", "plain");
    test.Equal(run(20, true), "1 246", "with TLS");
    test.Equal(run(80, true), "1 246", "at four times the duration");
}

void
FullBufferIsNoLoss(Case& test)
{
    // The send buffer holds about a second of the link's time.
    Config::SetDefault("ns3::TcpSocket::SndBufSize", UintegerValue(131072));
    auto run = [&](double seconds, bool isCut) {
        WiredNetwork network;
        Config::Set("/NodeList/*/DeviceList/*/$ns3::PointToPointNetDevice/DataRate",
                    StringValue("1Mbps"));
        PqcHelper pqc = SmallSuite("ideal");
        pqc.Install(network.nodes);
        Exchange exchange(network, 2000000, 0);
        Simulator::Schedule(Seconds(6), [&] { LosePackets(network, isCut ? 1 : 0); });
        RunFor(Seconds(seconds));
        auto row = test.Results(pqc);
        Simulator::Destroy();
        test.Holds(std::stoi(row[isCut ? "lost_network" : "lost_in_flight"]) > 100, "the cause");
        test.Equal(row[isCut ? "lost_in_flight" : "lost_network"], "0", "the other cause");
        return row["delivery_ratio"] + " " + row["concerns"];
    };
    test.Equal(run(3.9, false), "1 unsettled", "a run that is short for its buffer");
    test.Equal(run(12, false), "1 ", "a longer one");
    test.Holds(std::stod(run(12, true)) < 0.9, "a dead link loses what it holds");
}

Suite g_tcp(
    "pqc-tcp",
    {
        {"streams under loss", StreamsArriveWhole},
        {"operations", HandshakeCostsItsOperations},
        {"resumption", LaterConnectionsResume},
        {"flow control", SlowReaderHoldsTheWriterBack},
        {"a bad certificate",
         [](Case& test) {
             FailuresAreErrors(test,
                               "certificate",
                               "connected error | accepted error ",
                               "lost_no_keys");
         }},
        {"a closed port",
         [](Case& test) { FailuresAreErrors(test, "port", "refused | ", "lost_no_keys"); }},
        {"a cut cable",
         [](Case& test) {
             FailuresAreErrors(test,
                               "cable",
                               "connected error | accepted ",
                               "lost_connection_lost");
         }},
        {"a plain server", [](Case& test) { PlainPeersFollowTheAttribute(test, 0, false); }},
        {"a plain client", [](Case& test) { PlainPeersFollowTheAttribute(test, 2, false); }},
        {"a plain server is allowed",
         [](Case& test) { PlainPeersFollowTheAttribute(test, 0, true); }},
        {"a plain client is allowed",
         [](Case& test) { PlainPeersFollowTheAttribute(test, 2, true); }},
        {"an exempt port", ExemptPortIsLeftAlone},
        {"byte tags", ByteTagsSurvive},
        {"HTTP", HttpModelsWork},
        {"a full buffer", FullBufferIsNoLoss},
        {"steady figures", FiguresHoldInALongerRun},
    });

} // namespace

} // namespace ns3::pqctest
