// SPDX-License-Identifier: GPL-2.0-only

#ifndef PQC_MESH_NODE_H
#define PQC_MESH_NODE_H

#include "capture.h"
#include "mesh-network.h"
#include "tcp-links.h"

#include "ns3/error-model.h"
#include "ns3/ipv6-l3-protocol.h"
#include "ns3/pqc-lr-wpan-guard.h"
#include "ns3/pqc-rpl-routing.h"
#include "ns3/sixlowpan-net-device.h"
#include "ns3/socket.h"
#include "ns3/spectrum-channel.h"

#include <optional>

namespace ns3
{

/// Connects one node to the core: it carries the core's datagrams, runs its timer and reports on
/// the link.
class MeshNode
{
  public:
    /// @param capture where to write the frames that it sends
    MeshNode(pqsim::World& world,
             const MeshNetwork& network,
             uint32_t id,
             uint16_t port,
             Capture& capture);
    MeshNode(const MeshNode&) = delete;

    /// Makes RPL's messages pass through the core, which signs and verifies them.
    void SignRouting(Time hopDelay);

    /// Makes the node a client on @p links.
    void SetBackhaul(TcpLinks& links);

    void OnSignal(size_t connection, pqsim::TcpSignal signal, rust::Slice<const uint8_t> bytes);

    /// Silences the node at once, and for good.
    void Kill();

    /// Silences the node, and boots it again after @p outage.
    void CutPower(Time outage);

    /// Throws if the radio has stopped working, since no result of such a run could be trusted.
    void CheckRadio() const;

    /// Reports the frames that the end of the run found still queued.
    void Finish();

  private:
    struct SentFrame
    {
        uint8_t sequence;
        int64_t datagram;
    };

    void Boot(Ptr<SpectrumChannel> channel, Ptr<ErrorModel> errors);
    void Apply(const pqsim::Step& step);
    void Send(const pqsim::Output& datagram);
    void OnTimeout();
    void OnDatagram(Ptr<Socket> socket);
    void OnRoute(Ipv6Address parent, bool connected);
    void OnControlOut(const PqcRplRouting::Message& message);
    void OnControlIn(const PqcRplRouting::Message& message);

    void OnPhyState(Time now, pqclrwpan::PhyState before, pqclrwpan::PhyState after);
    void OnFrameReceived(Ptr<const Packet> frame);
    void OnFrameSent(Ptr<const Packet> frame);
    void OnFrameDone(Ptr<const Packet> frame, PqcLrWpanGuard::Outcome outcome, uint8_t attempts);
    void OnFragmentDrop(SixLowPanNetDevice::DropReason reason,
                        Ptr<const Packet> fragment,
                        Ptr<SixLowPanNetDevice>,
                        uint32_t);
    void OnIpDrop(const Ipv6Header&,
                  Ptr<const Packet> packet,
                  Ipv6L3Protocol::DropReason reason,
                  Ptr<Ipv6>,
                  uint32_t);
    void OnNoRoute(Ptr<const Packet> packet);
    void ReportLoss(Ptr<const Packet> packet, pqsim::LinkLoss cause);
    void ReportQueue(pqsim::LinkLoss cause);

    pqsim::World& m_world;
    const uint32_t m_id;
    const uint16_t m_port;
    Capture& m_capture;
    Ptr<pqclrwpan::Device> m_radio;
    Ptr<PqcLrWpanGuard> m_guard;
    Ptr<PqcRplRouting> m_routing;
    TcpLinks* m_backhaul{nullptr};
    Ptr<Socket> m_socket;
    EventId m_timer;
    bool m_alive{true};
    EventId m_boot;
    /// The datagram of the frame received last, which the next acknowledgement belongs to.
    int64_t m_received;
    std::optional<SentFrame> m_awaitedAck;
};

} // namespace ns3

#endif
