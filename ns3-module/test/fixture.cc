// SPDX-License-Identifier: GPL-2.0-only

#include "fixture.h"

#include "ns3/csma-helper.h"
#include "ns3/mobility-helper.h"
#include "ns3/point-to-point-helper.h"
#include "ns3/propagation-delay-model.h"
#include "ns3/propagation-loss-model.h"
#include "ns3/single-model-spectrum-channel.h"
#include "ns3/sixlowpan-helper.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <random>

namespace ns3::pqctest
{

Case::Case(const std::string& name, std::function<void(Case&)> body)
    : TestCase(name),
      m_body(body)
{
}

void
Case::Holds(bool condition, const std::string& what)
{
    Equal(condition, true, what);
}

void
Case::DoRun()
{
    m_body(*this);
    Simulator::Destroy();
    Config::Reset();
}

Suite::Suite(const std::string& name,
             const std::map<std::string, std::function<void(Case&)>>& cases)
    : TestSuite(name)
{
    for (const auto& [caseName, body] : cases)
    {
        AddTestCase(new Case(caseName, body));
    }
}

PqcBytes
Pattern(uint32_t size)
{
    PqcBytes bytes(size);
    std::generate(bytes.begin(), bytes.end(), std::mt19937(size));
    return bytes;
}

PqcBytes
Contents(Ptr<const Packet> packet)
{
    PqcBytes bytes(packet->GetSize());
    packet->CopyData(bytes.data(), bytes.size());
    return bytes;
}

void
SendLater(Time delay, Ptr<Node> from, const Address& to, Ptr<Packet> packet)
{
    Simulator::ScheduleWithContext(from->GetId(), delay, [=] {
        auto socket = Socket::CreateSocket(from, UdpSocketFactory::GetTypeId());
        socket->SetAllowBroadcast(true);
        if (Inet6SocketAddress::IsMatchingType(to))
        {
            socket->Bind6();
            if (Inet6SocketAddress::ConvertFrom(to).GetIpv6().IsMulticast())
            {
                socket->BindToNetDevice(from->GetObject<Ipv6>()->GetNetDevice(1));
            }
        }
        socket->SendTo(packet, 0, to);
    });
}

void
SendLater(Time delay, Ptr<Node> from, const Address& to, uint32_t size)
{
    SendLater(delay, from, to, Create<Packet>(Pattern(size).data(), size));
}

Inbox::Inbox(Ptr<Node> node, uint16_t port, bool ipv6)
    : socket(Socket::CreateSocket(node, UdpSocketFactory::GetTypeId()))
{
    socket->Bind(ipv6 ? Address(Inet6SocketAddress(Ipv6Address::GetAny(), port))
                      : Address(InetSocketAddress(Ipv4Address::GetAny(), port)));
    socket->SetRecvCallback(MakeCallback(&Inbox::Receive, this));
}

void
Inbox::Receive(Ptr<Socket>)
{
    packets.push_back(socket->Recv());
    times.push_back(Simulator::Now());
}

std::string
Inbox::Sizes() const
{
    std::string sizes;
    for (Ptr<Packet> packet : packets)
    {
        sizes += sizes.empty() ? "" : " ";
        sizes += (Contents(packet) == Pattern(packet->GetSize()) ? "" : "!") +
                 std::to_string(packet->GetSize());
    }
    return sizes;
}

WiredNetwork::WiredNetwork()
{
    nodes.Create(4);
    InternetStackHelper internet;
    internet.Install(nodes);
    PointToPointHelper pointToPoint;
    pointToPoint.SetDeviceAttribute("DataRate", StringValue("10Mbps"));
    pointToPoint.SetChannelAttribute("Delay", StringValue("1ms"));
    NetDeviceContainer uplink = pointToPoint.Install(nodes.Get(0), nodes.Get(1));
    CsmaHelper csma;
    csma.SetChannelAttribute("DataRate", StringValue("100Mbps"));
    lan = csma.Install(NodeContainer(nodes.Get(1), nodes.Get(2), nodes.Get(3)));
    csma.AssignStreams(lan, 100);
    internet.AssignStreams(nodes, 200);

    Ipv4AddressHelper("10.0.1.0", "255.255.255.0").Assign(uplink);
    m_ipv4 = Ipv4AddressHelper("10.0.2.0", "255.255.255.0").Assign(lan);
    Ipv4GlobalRoutingHelper::PopulateRoutingTables();
    Ipv6InterfaceContainer up = Ipv6AddressHelper("fd01::", Ipv6Prefix(64)).Assign(uplink);
    m_ipv6 = Ipv6AddressHelper("fd02::", Ipv6Prefix(64)).Assign(lan);
    up.SetForwarding(1, true);
    up.SetDefaultRouteInAllNodes(1);
    m_ipv6.SetForwarding(0, true);
    m_ipv6.SetDefaultRouteInAllNodes(0);

    NetDeviceContainer all(uplink, lan);
    for (auto device = all.Begin(); device != all.End(); ++device)
    {
        Connect<Ptr<const Packet>>(*device, "PhyTxBegin", [this](auto frame) {
            frames.push_back(Contents(frame));
        });
    }
}

Address
WiredNetwork::To(uint32_t node, uint16_t port, bool ipv6) const
{
    return ipv6 ? Address(Inet6SocketAddress(m_ipv6.GetAddress(node - 1, 1), port))
                : Address(InetSocketAddress(m_ipv4.GetAddress(node - 1), port));
}

bool
WiredNetwork::Exposed(uint32_t size) const
{
    const PqcBytes pattern = Pattern(size);
    return std::any_of(frames.begin(), frames.end(), [&](const PqcBytes& frame) {
        return std::search(frame.begin(), frame.end(), pattern.begin(), pattern.begin() + 16) !=
               frame.end();
    });
}

LowpanLine::LowpanLine(uint32_t count, bool useContext)
{
    nodes.Create(count);
    MobilityHelper mobility;
    mobility.SetPositionAllocator("ns3::GridPositionAllocator", "DeltaX", DoubleValue(70));
    mobility.Install(nodes);
    auto channel = CreateObject<SingleModelSpectrumChannel>();
    channel->AddPropagationLossModel(CreateObject<LogDistancePropagationLossModel>());
    channel->SetPropagationDelayModel(CreateObject<ConstantSpeedPropagationDelayModel>());
    for (uint32_t i = 0; i < count; i++)
    {
        auto radio = CreateObject<pqclrwpan::Device>();
        radio->SetChannel(channel);
        nodes.Get(i)->AddDevice(radio);
        radio->GetPhy()->SetMobility(nodes.Get(i)->GetObject<MobilityModel>());
        radio->GetMac()->SetPanId(1);
        radio->GetMac()->SetShortAddress(Mac16Address(("00:0" + std::to_string(i + 1)).c_str()));
        radio->AssignStreams(10 * i);
        radios.Add(radio);
    }
    InternetStackHelper internet;
    internet.SetIpv4StackInstall(false);
    internet.SetRoutingHelper(PqcRplHelper(nodes.Get(0)));
    internet.Install(nodes);
    PqcRplHelper::AssignStreams(nodes, 100);
    SixLowPanHelper sixLowPan;
    sixLowPan.SetDeviceAttribute("OmitUdpChecksum", BooleanValue(false));
    NetDeviceContainer adaptations = sixLowPan.Install(radios);
    if (useContext)
    {
        sixLowPan.AddContext(adaptations, 0, Ipv6Prefix("fd00::", 64), Days(1));
    }
    addresses = Ipv6AddressHelper("fd00::", Ipv6Prefix(64)).Assign(adaptations);
}

PqcHelper
SmallSuite(const std::string& device)
{
    PqcHelper pqc;
    pqc.SetAlgorithms("ML-KEM-512", "ML-DSA-44");
    pqc.SetDevice(device);
    return pqc;
}

void
RunFor(Time duration)
{
    Simulator::Stop(duration);
    Simulator::Run();
}

std::vector<std::map<std::string, std::string>>
ParseCsv(std::istream& text)
{
    std::vector<std::map<std::string, std::string>> rows;
    std::string header;
    std::getline(text, header);
    for (std::string line; std::getline(text, line);)
    {
        std::istringstream columns(header);
        std::istringstream cells(line);
        auto& row = rows.emplace_back();
        for (std::string column; std::getline(columns, column, ',');)
        {
            std::getline(cells, row[column], ',');
        }
    }
    return rows;
}

std::map<std::string, std::string>
Case::Results(const PqcHelper& pqc)
{
    std::string folder = std::filesystem::temp_directory_path() / "pqc-test-XXXXXX";
    NS_ABORT_UNLESS(mkdtemp(folder.data()));
    pqc.WriteResults(folder);
    std::ifstream file(folder + "/runs.csv");
    auto row = ParseCsv(file).at(0);
    const std::string run = folder + "/runs/" + row["run"];
    for (const char* name : {"/manifest.json", "/nodes.csv", "/handshakes.csv"})
    {
        Holds(std::filesystem::exists(run + name), name);
    }
    std::filesystem::remove_all(folder);
    return row;
}

bool
Case::Raises(const PqcHelper& pqc, const std::string& concern)
{
    return Results(pqc).at("concerns").find(concern) != std::string::npos;
}

} // namespace ns3::pqctest
