// SPDX-License-Identifier: GPL-2.0-only

#include "mesh-node.h"

#include "../model/pqc-bridge.h"

#include "ns3/inet6-socket-address.h"
#include "ns3/pointer.h"
#include "ns3/pqc-datagram-tag.h"
#include "ns3/single-model-spectrum-channel.h"
#include "ns3/udp-socket-factory.h"

#include <stdexcept>
#include <utility>

namespace ns3
{

namespace
{

pqsim::Control
ToControl(const PqcRplRouting::Message& message)
{
    pqsim::Control control{
        static_cast<uint32_t>(MeshNetwork::NodeOf(message.source)),
        message.destination.IsMulticast() ? -1 : MeshNetwork::NodeOf(message.destination),
        message.code,
        {},
        message.quality};
    std::copy(message.body.begin(), message.body.end(), std::back_inserter(control.body));
    return control;
}

PqcRplRouting::Message
FromControl(const pqsim::Control& control)
{
    return {MeshNetwork::LinkLocalAddressOf(control.from),
            control.to < 0 ? PqcRplRouting::GetAllNodesAddress()
                           : MeshNetwork::LinkLocalAddressOf(control.to),
            control.code,
            {control.body.begin(), control.body.end()},
            control.quality};
}

} // namespace

MeshNode::MeshNode(pqsim::World& world,
                   const MeshNetwork& network,
                   uint32_t id,
                   uint16_t port,
                   Capture& capture)
    : m_world(world),
      m_id(id),
      m_port(port),
      m_capture(capture),
      m_radio(DynamicCast<pqclrwpan::Device>(network.radios.Get(id))),
      m_guard(PqcLrWpanGuard::Install(m_radio)),
      m_routing(network.nodes.Get(id)->GetObject<PqcRplRouting>()),
      m_received(PqcDatagramTag::NONE)
{
    m_guard->RetryWhenBusy();
    Ptr<Node> node = network.nodes.Get(id);
    m_socket = Socket::CreateSocket(node, UdpSocketFactory::GetTypeId());
    // On ns-3.37 an unbound socket loses multi-hop traffic.
    m_socket->Bind(Inet6SocketAddress(MeshNetwork::AddressOf(id), port));
    m_socket->SetRecvCallback(MakeCallback(&MeshNode::OnDatagram, this));

    auto connect = [this](Ptr<Object> source, const std::string& name, auto handler) {
        NS_ABORT_MSG_UNLESS(source->TraceConnectWithoutContext(name, MakeCallback(handler, this)),
                            "This ns-3 has no trace source " << name);
    };
    connect(m_routing, "Route", &MeshNode::OnRoute);
    connect(m_routing, "NoRoute", &MeshNode::OnNoRoute);
    connect(node->GetObject<Ipv6L3Protocol>(), "Drop", &MeshNode::OnIpDrop);
    connect(network.adaptations.Get(id), "Drop", &MeshNode::OnFragmentDrop);
    connect(m_guard, "FrameDone", &MeshNode::OnFrameDone);
    connect(m_radio->GetMac(), "MacRx", &MeshNode::OnFrameReceived);
    connect(m_radio->GetPhy(), "PhyTxBegin", &MeshNode::OnFrameSent);
    connect(m_radio->GetPhy(), "TrxState", &MeshNode::OnPhyState);
    Simulator::ScheduleWithContext(id, Time(), &MeshNode::OnTimeout, this);
}

void
MeshNode::SignRouting(Time hopDelay)
{
    m_routing->Intercept(MakeCallback(&MeshNode::OnControlOut, this),
                         MakeCallback(&MeshNode::OnControlIn, this),
                         hopDelay);
}

void
MeshNode::SetBackhaul(TcpLinks& links)
{
    m_backhaul = &links;
}

void
MeshNode::OnSignal(size_t connection, pqsim::TcpSignal signal, rust::Slice<const uint8_t> bytes)
{
    Apply(m_world.handle_tcp(pqcbridge::Now(), m_id, connection, signal, bytes));
}

void
MeshNode::Kill()
{
    ReportQueue(pqsim::LinkLoss::NodeKilled);
    m_world.kill(pqcbridge::Now(), m_id);
    m_alive = false;
    m_timer.Cancel();
    m_boot.Cancel();
    if (m_backhaul)
    {
        m_backhaul->Kill(m_id);
    }
    // The MAC cannot be stopped, so it is left to empty its queue into a channel of its own.
    auto phy = m_radio->GetPhy();
    phy->GetChannel()->RemoveRx(phy);
    phy->SetChannel(CreateObject<SingleModelSpectrumChannel>());
}

void
MeshNode::CutPower(Time outage)
{
    if (!m_alive)
    {
        return;
    }
    ReportQueue(pqsim::LinkLoss::NodeKilled);
    Apply(m_world.cut_power(pqcbridge::Now(), m_id));
    m_alive = false;
    m_routing->PowerOff();
    // The fast channel takes no radio back, so this one stays on it and loses every frame. Its MAC
    // empties the queue into a channel of its own.
    auto phy = m_radio->GetPhy();
    PointerValue errors;
    phy->GetAttribute("PostReceptionErrorModel", errors);
    m_boot = Simulator::Schedule(outage,
                                 &MeshNode::Boot,
                                 this,
                                 phy->GetChannel(),
                                 errors.Get<ErrorModel>());
    auto deaf = CreateObject<RateErrorModel>();
    deaf->SetUnit(RateErrorModel::ERROR_UNIT_PACKET);
    deaf->SetRate(1);
    phy->SetPostReceptionErrorModel(deaf);
    phy->SetChannel(CreateObject<SingleModelSpectrumChannel>());
}

void
MeshNode::Boot(Ptr<SpectrumChannel> channel, Ptr<ErrorModel> errors)
{
    if (!m_guard->GetQueue().empty())
    {
        throw std::runtime_error("ns-3 has not emptied the MAC queue of node " +
                                 std::to_string(m_id) +
                                 " during the power cut; raise faults.power_cut.outage");
    }
    m_radio->GetPhy()->SetChannel(channel);
    m_radio->GetPhy()->SetPostReceptionErrorModel(errors);
    m_alive = true;
    Apply(m_world.restore_power(pqcbridge::Now(), m_id));
    m_routing->PowerOn();
}

void
MeshNode::CheckRadio() const
{
    if (m_guard->IsDeaf())
    {
        throw std::runtime_error("the radio of node " + std::to_string(m_id) +
                                 " is stuck receiving");
    }
}

void
MeshNode::Finish()
{
    ReportQueue(pqsim::LinkLoss::InFlight);
}

void
MeshNode::Apply(const pqsim::Step& step)
{
    pqcbridge::Reschedule(m_timer, step.timeout, &MeshNode::OnTimeout, this);
    for (const pqsim::Output& output : step.outputs)
    {
        switch (output.action)
        {
        case pqsim::Action::Datagram:
            Send(output);
            break;
        case pqsim::Action::ControlOut:
            m_routing->Transmit(FromControl(output.control));
            break;
        case pqsim::Action::ControlIn:
            m_routing->Accept(FromControl(output.control));
            break;
        default:
            m_backhaul->Execute(output);
        }
    }
}

void
MeshNode::Send(const pqsim::Output& datagram)
{
    Ptr<Packet> packet = pqcbridge::PacketOf(datagram);
    PqcDatagramTag::Attach(packet, datagram.label);
    const Inet6SocketAddress to(MeshNetwork::AddressOf(datagram.peer), m_port);
    if (m_socket->SendTo(packet, 0, to) < 0)
    {
        OnNoRoute(packet);
    }
}

void
MeshNode::OnTimeout()
{
    if (m_alive)
    {
        Apply(m_world.handle_timeout(pqcbridge::Now(), m_id));
    }
}

void
MeshNode::OnDatagram(Ptr<Socket> socket)
{
    Address from;
    while (Ptr<Packet> packet = socket->RecvFrom(from))
    {
        if (!m_alive)
        {
            m_world.report_loss(m_id, PqcDatagramTag::Find(packet), pqsim::LinkLoss::NodeKilled);
            continue;
        }
        std::vector<uint8_t> bytes = pqcbridge::BytesOf(packet);
        Apply(m_world.handle_datagram(
            pqcbridge::Now(),
            m_id,
            MeshNetwork::NodeOf(Inet6SocketAddress::ConvertFrom(from).GetIpv6()),
            PqcDatagramTag::Find(packet),
            pqcbridge::Slice(bytes)));
    }
}

void
MeshNode::OnRoute(Ipv6Address parent, bool connected)
{
    if (m_alive)
    {
        Apply(m_world.handle_route(pqcbridge::Now(), m_id, MeshNetwork::NodeOf(parent), connected));
    }
}

void
MeshNode::OnControlOut(const PqcRplRouting::Message& message)
{
    if (m_alive)
    {
        Apply(m_world.handle_control_out(pqcbridge::Now(), m_id, ToControl(message)));
    }
}

void
MeshNode::OnControlIn(const PqcRplRouting::Message& message)
{
    if (m_alive)
    {
        Apply(m_world.handle_control_in(pqcbridge::Now(), m_id, ToControl(message)));
    }
}

void
MeshNode::OnPhyState(Time now, pqclrwpan::PhyState, pqclrwpan::PhyState after)
{
    if (m_alive)
    {
        auto state = after == pqclrwpan::SENDING     ? pqsim::RadioState::Sending
                     : after == pqclrwpan::RECEIVING ? pqsim::RadioState::Receiving
                     : after == pqclrwpan::OFF       ? pqsim::RadioState::Asleep
                                                     : pqsim::RadioState::Listening;
        m_world.report_radio(now.GetNanoSeconds(), m_id, state);
    }
}

void
MeshNode::OnFrameReceived(Ptr<const Packet> frame)
{
    pqclrwpan::MacHeader header;
    frame->PeekHeader(header);
    int64_t datagram = PqcDatagramTag::Find(frame);
    if (header.IsAcknowledgment())
    {
        // An acknowledgement has no address, so the MAC passes on every one that it overhears.
        if (!m_awaitedAck || m_awaitedAck->sequence != header.GetSeqNum())
        {
            return;
        }
        datagram = std::exchange(m_awaitedAck, std::nullopt)->datagram;
    }
    else
    {
        m_received = datagram;
    }
    if (m_alive)
    {
        m_world.report_reception(m_id, frame->GetSize(), datagram);
    }
}

void
MeshNode::OnFrameSent(Ptr<const Packet> frame)
{
    if (!m_alive)
    {
        return;
    }
    pqclrwpan::MacHeader header;
    frame->PeekHeader(header);
    const int64_t datagram = header.IsAcknowledgment() ? m_received : PqcDatagramTag::Find(frame);
    m_world.report_frame(m_id, frame->GetSize(), datagram);
    if (header.IsAckReq())
    {
        m_awaitedAck = {header.GetSeqNum(), datagram};
    }
    m_capture.Write(frame);
}

void
MeshNode::OnFrameDone(Ptr<const Packet> frame, PqcLrWpanGuard::Outcome outcome, uint8_t)
{
    if (outcome != PqcLrWpanGuard::QUEUE_FULL)
    {
        m_awaitedAck.reset();
    }
    switch (outcome)
    {
    case PqcLrWpanGuard::SENT:
        return;
    case PqcLrWpanGuard::NO_ACK:
        return ReportLoss(frame, pqsim::LinkLoss::NoAck);
    case PqcLrWpanGuard::CHANNEL_BUSY:
        return ReportLoss(frame, pqsim::LinkLoss::ChannelBusy);
    case PqcLrWpanGuard::QUEUE_FULL:
        return ReportLoss(frame, pqsim::LinkLoss::MacQueueFull);
    }
}

void
MeshNode::OnFragmentDrop(SixLowPanNetDevice::DropReason reason,
                         Ptr<const Packet> fragment,
                         Ptr<SixLowPanNetDevice>,
                         uint32_t)
{
    if (reason != SixLowPanNetDevice::DROP_FRAGMENT_TIMEOUT &&
        reason != SixLowPanNetDevice::DROP_FRAGMENT_BUFFER_FULL)
    {
        throw std::runtime_error("6LoWPAN could not decompress a packet: reason " +
                                 std::to_string(reason));
    }
    ReportLoss(fragment, pqsim::LinkLoss::Reassembly);
}

void
MeshNode::OnIpDrop(const Ipv6Header&,
                   Ptr<const Packet> packet,
                   Ipv6L3Protocol::DropReason reason,
                   Ptr<Ipv6>,
                   uint32_t)
{
    ReportLoss(packet,
               reason == Ipv6L3Protocol::DROP_TTL_EXPIRED ? pqsim::LinkLoss::HopLimit
                                                          : pqsim::LinkLoss::NoRoute);
}

void
MeshNode::OnNoRoute(Ptr<const Packet> packet)
{
    ReportLoss(packet, pqsim::LinkLoss::NoRoute);
}

void
MeshNode::ReportLoss(Ptr<const Packet> packet, pqsim::LinkLoss cause)
{
    if (m_alive)
    {
        m_world.report_loss(m_id, PqcDatagramTag::Find(packet), cause);
    }
}

void
MeshNode::ReportQueue(pqsim::LinkLoss cause)
{
    for (Ptr<const Packet> frame : m_guard->GetQueue())
    {
        ReportLoss(frame, cause);
    }
}

} // namespace ns3
