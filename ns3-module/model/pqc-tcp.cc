// SPDX-License-Identifier: GPL-2.0-only

#include "pqc-tcp.h"

#include "pqc-datagram-tag.h"
#include "pqc-domain.h"
#include "pqc-protocol.h"
#include "pqc-tcp-socket.h"
#include "pqc-topology.h"

#include "ns3/object-factory.h"
#include "ns3/rtt-estimator.h"
#include "ns3/tcp-congestion-ops.h"
#include "ns3/tcp-header.h"
#include "ns3/tcp-l4-protocol.h"
#include "ns3/tcp-recovery-ops.h"

#include <numeric>

namespace ns3
{

NS_OBJECT_ENSURE_REGISTERED(PqcTcp);

TypeId
PqcTcp::GetTypeId()
{
    static TypeId tid = TypeId("ns3::PqcTcp").SetParent<TcpSocketFactory>().SetGroupName("Pqc");
    return tid;
}

Ptr<PqcTcp>
PqcTcp::Install(Ptr<Node> node, PqcProtocol* protocol)
{
    if (!node->GetObject<TcpL4Protocol>())
    {
        return nullptr;
    }
    auto factory = CreateObject<PqcTcp>();
    factory->m_protocol = protocol;
    node->AggregateObject(factory);
    // Of two objects of a type, a node gives out the one that has been asked for more often.
    while (node->GetObject<Object>(TcpSocketFactory::GetTypeId()) != factory)
    {
        node->GetObject<Object>(GetTypeId());
        node->GetObject<Object>(GetTypeId());
    }
    return factory;
}

PqcTcp::~PqcTcp() = default;

void
PqcTcp::DoDispose()
{
    m_sockets.clear();
    m_protocol = nullptr;
    TcpSocketFactory::DoDispose();
}

Ptr<Socket>
PqcTcp::CreateSocket()
{
    auto tcp = GetObject<TcpL4Protocol>();
    auto factoryOf = [&](const std::string& attribute) {
        TypeIdValue type;
        tcp->GetAttribute(attribute, type);
        return ObjectFactory(type.Get().GetName());
    };
    auto socket = CreateObject<PqcTcpSocket>(this, m_protocol->m_domain);
    socket->SetNode(GetObject<Node>());
    socket->SetTcp(tcp);
    socket->SetRtt(factoryOf("RttEstimatorType").Create<RttEstimator>());
    socket->SetCongestionControlAlgorithm(factoryOf("SocketType").Create<TcpCongestionOps>());
    socket->SetRecoveryAlgorithm(factoryOf("RecoveryType").Create<TcpRecoveryOps>());
    tcp->AddSocket(socket);
    return socket;
}

template <typename Action>
auto
PqcTcp::WithEnds(const Ends& ends, Action action)
{
    m_protocol->Start();
    Address far = ends.far;
    if (Ipv6Address::IsMatchingType(far) && Ipv6Address::ConvertFrom(far).IsIpv4MappedAddress())
    {
        far = Ipv6Address::ConvertFrom(far).GetIpv4MappedAddress();
    }
    const bool isLocal = static_cast<bool>(pqctopology::DeviceWith(GetObject<Node>(), far));
    Ptr<PqcProtocol> peer = isLocal ? m_protocol : m_protocol->m_domain->Find(far);
    if (peer)
    {
        peer->Start();
    }
    const std::string address = pqctopology::ToString(far);
    const pqsim::TcpEnds described{ends.isClient,
                                   {ends.ownPort, ends.farPort},
                                   address,
                                   peer ? int64_t{peer->m_node} : -1};
    return PqcDomain::OrFatal("TCP of node " + std::to_string(m_protocol->m_node),
                              [&] { return action(m_protocol->m_domain->Core(), described); });
}

pqsim::Treatment
PqcTcp::Judge(const Ends& ends)
{
    return WithEnds(ends, [&](pqsim::World& core, const pqsim::TcpEnds& described) {
        return core.judge_tcp(m_protocol->m_node, described);
    });
}

int64_t
PqcTcp::Open(const Ends& ends, Ptr<PqcTcpSocket> socket)
{
    const pqsim::Step step =
        WithEnds(ends, [&](pqsim::World& core, const pqsim::TcpEnds& described) {
            return core.open_tcp(pqcbridge::Now(), m_protocol->m_node, described);
        });
    int64_t connection = -1;
    for (const pqsim::Output& output : step.outputs)
    {
        if (output.action == pqsim::Action::Adopted)
        {
            connection = output.label;
            m_sockets[connection] = socket;
        }
    }
    m_protocol->ApplyAbout(step, Create<Packet>());
    return connection;
}

void
PqcTcp::Tell(int64_t connection, pqsim::FromSocket what, Ptr<const Packet> bytes)
{
    // An application may close its socket as the simulation is taken down.
    if (!m_protocol)
    {
        return;
    }
    const auto contents = bytes ? pqcbridge::BytesOf(bytes) : std::vector<uint8_t>();
    m_protocol->Apply(m_protocol->m_domain->Core().handle_socket(pqcbridge::Now(),
                                                                 m_protocol->m_node,
                                                                 connection,
                                                                 what,
                                                                 pqcbridge::Slice(contents)));
}

bool
PqcTcp::Accept(const pqsim::Output& output)
{
    switch (output.action)
    {
    case pqsim::Action::Send:
    case pqsim::Action::Close:
    case pqsim::Action::Plaintext:
    case pqsim::Action::PeerClosed:
    case pqsim::Action::Failed:
        m_sockets.at(output.label)->Accept(output);
        return true;
    case pqsim::Action::Ended:
        m_sockets.erase(output.label);
        return true;
    default:
        return false;
    }
}

void
PqcTcp::OnSegment(const Address& destination, Ptr<const Packet> segment)
{
    // Reading a TcpHeader makes an object for each option, which takes a tenth of a segment's time.
    uint8_t header[14] = {};
    segment->CopyData(header, sizeof header);
    auto field = [&](int start, int bytes) {
        auto append = [](uint32_t number, uint8_t byte) { return number << 8 | byte; };
        return std::accumulate(header + start, header + start + bytes, 0U, append);
    };
    const uint32_t headerBytes = (header[12] >> 4) * 4;
    const uint8_t flags = header[13];
    const auto sender = std::exchange(m_sender, std::nullopt);
    if (sender && *sender >= 0)
    {
        // ns-3 gives a SYN the number 0, so a stream's first byte has 1.
        auto position = [&](int start) { return std::max(field(start, 4), 1U) - 1; };
        PqcDatagramTag::Attach(
            segment,
            m_protocol->m_domain->Core().send_segment(pqcbridge::Now(),
                                                      m_protocol->m_node,
                                                      *sender,
                                                      position(4),
                                                      segment->GetSize() - headerBytes,
                                                      position(8)));
    }
    else if (!sender && flags & TcpHeader::SYN)
    {
        const Ends ends{!(flags & TcpHeader::ACK),
                        static_cast<uint16_t>(field(0, 2)),
                        destination,
                        static_cast<uint16_t>(field(2, 2))};
        const pqsim::Treatment treatment = Judge(ends);
        NS_ABORT_MSG_UNLESS(treatment == pqsim::Treatment::Untouched,
                            "node "
                                << m_protocol->m_node
                                << " has a TCP socket that pqsim can neither protect nor count. "
                                   "Make it with Socket::CreateSocket after PqcHelper::Install, "
                                   "or exempt its port");
        Open(ends, nullptr);
    }
}

void
PqcTcp::OnArrival(Ptr<const Packet> segment)
{
    if (const int64_t label = PqcDatagramTag::FindOutermost(segment); label >= 0)
    {
        m_protocol->m_domain->Core().report_arrival(pqcbridge::Now(), label);
        PqcDatagramTag::MarkDelivered(segment);
    }
}

} // namespace ns3
