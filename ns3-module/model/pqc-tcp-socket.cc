// SPDX-License-Identifier: GPL-2.0-only

#include "pqc-tcp-socket.h"

#include "ns3/ipv4-end-point.h"
#include "ns3/ipv6-end-point.h"
#include "ns3/tcp-header.h"
#include "ns3/tcp-rx-buffer.h"
#include "ns3/tcp-tx-buffer.h"

namespace ns3
{

using pqsim::FromSocket;

/// A TLS library holds about one record for its application. The rest waits in TCP's window.
static constexpr uint32_t RECORD_BYTES = 16384;

static std::pair<Address, uint16_t>
SplitPort(const Address& address)
{
    if (InetSocketAddress::IsMatchingType(address))
    {
        const auto both = InetSocketAddress::ConvertFrom(address);
        return {both.GetIpv4(), both.GetPort()};
    }
    const auto both = Inet6SocketAddress::ConvertFrom(address);
    return {both.GetIpv6(), both.GetPort()};
}

PqcTcpSocket::PqcTcpSocket(Ptr<PqcTcp> owner, std::shared_ptr<PqcDomain> domain)
    : m_owner(owner),
      m_domain(domain)
{
}

PqcTcpSocket::PqcTcpSocket(const PqcTcpSocket& listener)
    : TcpSocketBase(listener),
      m_owner(listener.m_owner),
      m_domain(listener.m_domain)
{
}

Ptr<TcpSocketBase>
PqcTcpSocket::Fork()
{
    return CopyObject<PqcTcpSocket>(this);
}

bool
PqcTcpSocket::HasEndPoint() const
{
    return m_endPoint || m_endPoint6;
}

bool
PqcTcpSocket::IsEstablished() const
{
    return HasEndPoint() && (m_state == ESTABLISHED || m_state == CLOSE_WAIT);
}

void
PqcTcpSocket::Tell(FromSocket what, Ptr<const Packet> bytes)
{
    if (m_connection >= 0 && (!m_isGone || what == FromSocket::Read))
    {
        m_isGone |= what == FromSocket::Gone;
        m_owner->Tell(m_connection, what, bytes);
    }
}

int
PqcTcpSocket::Send(Ptr<Packet> packet, uint32_t flags)
{
    const uint32_t size = packet->GetSize();
    if (!m_tls)
    {
        const int sent = TcpSocketBase::Send(packet, flags);
        if (sent > 0)
        {
            Tell(FromSocket::Written, packet);
        }
        return sent;
    }
    const bool isOpen =
        !m_tls->failed && (IsEstablished() || (HasEndPoint() && m_state == SYN_SENT));
    if (m_tls->writesNoMore || !isOpen || size > GetTxAvailable())
    {
        m_errno = m_tls->writesNoMore ? ERROR_SHUTDOWN : isOpen ? ERROR_MSGSIZE : ERROR_NOTCONN;
        return -1;
    }
    if (size > 0)
    {
        m_tls->written += size;
        m_tls->writes->at(m_tls->isClient).Push(packet->Copy());
        Tell(FromSocket::Written, packet);
    }
    return size;
}

// The records' overhead takes up room, as in a real socket. The handshake takes none, so that a
// new connection accepts as much as it does without TLS.
uint32_t
PqcTcpSocket::GetTxAvailable() const
{
    if (!m_tls)
    {
        return TcpSocketBase::GetTxAvailable();
    }
    const uint64_t unacknowledged = m_txBuffer->Size() + m_tls->unsent.GetSize();
    const uint64_t used = m_tls->written - m_tls->sealed + std::min(m_tls->sealed, unacknowledged);
    return m_txBuffer->MaxBufferSize() - std::min<uint64_t>(used, m_txBuffer->MaxBufferSize());
}

Ptr<Packet>
PqcTcpSocket::Recv(uint32_t most, uint32_t flags)
{
    Ptr<Packet> packet = m_tls ? m_tls->unread.Take(most) : TcpSocketBase::Recv(most, flags);
    if (packet && packet->GetSize() > 0)
    {
        Tell(FromSocket::Read, packet);
        if (m_tls)
        {
            AdvanceSoon();
        }
    }
    // An empty packet is how ns-3's sockets tell the end of the stream.
    const bool isAtEnd =
        m_tls && m_tls->peerClosed && !m_tls->writesNoMore && GetRxAvailable() == 0;
    return !packet && isAtEnd ? Create<Packet>() : packet;
}

uint32_t
PqcTcpSocket::GetRxAvailable() const
{
    return m_tls ? m_tls->unread.GetSize() : TcpSocketBase::GetRxAvailable();
}

int
PqcTcpSocket::Close()
{
    if (!m_tls || (m_state == SYN_SENT && m_tls->written == 0))
    {
        return TcpSocketBase::Close();
    }
    if (GetRxAvailable() > 0 && HasEndPoint())
    {
        SendRST();
        return 0;
    }
    return ShutdownSend();
}

int
PqcTcpSocket::ShutdownSend()
{
    if (!m_tls)
    {
        return TcpSocketBase::ShutdownSend();
    }
    if (!std::exchange(m_tls->writesNoMore, true))
    {
        Tell(FromSocket::Shut);
    }
    return 0;
}

int
PqcTcpSocket::ShutdownRecv()
{
    if (m_tls)
    {
        m_tls->readsNoMore = true;
    }
    return TcpSocketBase::ShutdownRecv();
}

bool
PqcTcpSocket::Open(bool isClient)
{
    // A socket whose connection has failed may connect again.
    Tell(FromSocket::Gone);
    if (m_tls)
    {
        m_shutdownRecv = m_tls->readsNoMore;
        m_closeNotified = false;
        m_tls.reset();
    }
    const auto ends = m_endPoint ? PqcTcp::Ends{isClient,
                                                m_endPoint->GetLocalPort(),
                                                m_endPoint->GetPeerAddress(),
                                                m_endPoint->GetPeerPort()}
                                 : PqcTcp::Ends{isClient,
                                                m_endPoint6->GetLocalPort(),
                                                m_endPoint6->GetPeerAddress(),
                                                m_endPoint6->GetPeerPort()};
    const pqsim::Treatment treatment = m_owner->Judge(ends);
    m_connection = m_owner->Open(ends, this);
    m_isGone = false;
    if (treatment == pqsim::Treatment::Protected)
    {
        // The base must call the application neither for records nor for a FIN.
        const bool readsNoMore = std::exchange(m_shutdownRecv, true);
        m_tls = Tls{isClient, m_domain->WritesOf(m_connection), readsNoMore};
        m_closeNotified = true;
        if (std::exchange(m_shutdownSend, false))
        {
            m_closeOnEmpty = false;
            ShutdownSend();
        }
    }
    return treatment != pqsim::Treatment::Refused;
}

void
PqcTcpSocket::FailToConnect()
{
    m_state = CLOSED;
    DeallocateEndPoint();
    NotifyConnectionFailed();
}

bool
PqcTcpSocket::IsRefused(Ptr<const Packet> segment, const Address& from, const Address& to)
{
    TcpHeader header;
    segment->PeekHeader(header);
    const auto [far, farPort] = SplitPort(from);
    const PqcTcp::Ends ends{false, SplitPort(to).second, far, farPort};
    if (!(header.GetFlags() & TcpHeader::SYN) || m_owner->Judge(ends) != pqsim::Treatment::Refused)
    {
        return false;
    }
    m_owner->Open(ends, nullptr);
    return true;
}

void
PqcTcpSocket::DoForwardUp(Ptr<Packet> segment, const Address& from, const Address& to)
{
    const Ptr<PqcTcpSocket> self(this);
    m_owner->OnArrival(segment);
    if (m_state != LISTEN || !IsRefused(segment, from, to))
    {
        TcpSocketBase::DoForwardUp(segment, from, to);
        Advance();
    }
}

uint32_t
PqcTcpSocket::SendDataPacket(SequenceNumber32 start, uint32_t most, bool withAck)
{
    uint32_t sent = 0;
    m_owner->SendAs(m_connection,
                    [&] { sent = TcpSocketBase::SendDataPacket(start, most, withAck); });
    return sent;
}

void
PqcTcpSocket::SendEmptyPacket(uint8_t flags)
{
    const Ptr<PqcTcpSocket> self(this);
    // Only now does the socket know both of its ports. A SYN that is repeated has had its try.
    const bool isFirst = m_state == CLOSED ||
                         (m_state == SYN_RCVD && m_synCount == m_synRetries && m_connection < 0);
    if (flags & TcpHeader::SYN && isFirst && HasEndPoint() && !Open(m_state == CLOSED))
    {
        Simulator::ScheduleNow(&PqcTcpSocket::FailToConnect, self);
        return;
    }
    m_owner->SendAs(m_connection, [&] { TcpSocketBase::SendEmptyPacket(flags); });
    if (flags & TcpHeader::RST || !HasEndPoint())
    {
        NoteFailure();
    }
}

void
PqcTcpSocket::ReTxTimeout()
{
    const Ptr<PqcTcpSocket> self(this);
    TcpSocketBase::ReTxTimeout();
    if (!HasEndPoint())
    {
        NoteFailure();
    }
}

void
PqcTcpSocket::LastAckTimeout()
{
    const Ptr<PqcTcpSocket> self(this);
    TcpSocketBase::LastAckTimeout();
    Advance();
}

void
PqcTcpSocket::NoteFailure()
{
    if (m_tls)
    {
        m_tls->toldOfEnd = true;
    }
    AdvanceSoon();
}

void
PqcTcpSocket::Accept(const pqsim::Output& output)
{
    if (output.label != m_connection)
    {
        return;
    }
    switch (output.action)
    {
    case pqsim::Action::Send:
        m_tls->sealed += output.amount;
        m_tls->unsent.Push(pqcbridge::PacketOf(output));
        Flush();
        return;
    case pqsim::Action::Plaintext:
        m_tls->isChecking = false;
        // The writer's own packets stand in for the same bytes, and bring their tags along.
        if (Ptr<Packet> own = m_tls->writes->at(!m_tls->isClient).Take(output.bytes.size()))
        {
            const auto bytes = pqcbridge::BytesOf(own);
            const bool isSame = bytes.size() == output.bytes.size() &&
                                std::equal(bytes.begin(), bytes.end(), output.bytes.data());
            m_tls->unread.Push(isSame ? own : pqcbridge::PacketOf(output));
            m_tls->hasNews = true;
        }
        break;
    case pqsim::Action::PeerClosed:
        m_tls->peerClosed = true;
        break;
    case pqsim::Action::Failed:
        m_tls->failed = true;
        break;
    default:
        m_tls->wantsFin = true;
    }
    AdvanceSoon();
}

void
PqcTcpSocket::Flush()
{
    if (!IsEstablished())
    {
        return;
    }
    if (Ptr<Packet> records = m_tls->unsent.Take(m_txBuffer->Available()))
    {
        TcpSocketBase::Send(records, 0);
    }
    // ns-3 may never deliver data that it retransmits together with a FIN, so the FIN waits.
    if (m_tls->wantsFin && m_txBuffer->Size() == 0)
    {
        DoClose();
    }
}

void
PqcTcpSocket::ReadRecords()
{
    while (!m_tls->isChecking && TcpSocketBase::GetRxAvailable() > 0 && !m_isGone &&
           (m_tls->failed || m_tls->unread.GetSize() < RECORD_BYTES))
    {
        m_tls->isChecking = true;
        Tell(FromSocket::Arrived, TcpSocketBase::Recv(RECORD_BYTES, 0));
        // ns-3 does not say when its window opens, and the peer would wait for its persist timer.
        if (HasEndPoint() && m_advWnd.Get() < m_tcb->m_segmentSize &&
            !m_tcb->m_rxBuffer->Finished())
        {
            SendEmptyPacket(TcpHeader::ACK);
        }
        NotifyApplication();
    }
}

void
PqcTcpSocket::NotifyApplication()
{
    if (std::exchange(m_tls->hasNews, false) && !m_tls->readsNoMore)
    {
        NotifyDataRecv();
    }
    if (m_tls && (m_tls->failed || m_tls->peerClosed) && !std::exchange(m_tls->toldOfEnd, true))
    {
        m_tls->peerClosed ? NotifyNormalClose() : NotifyErrorClose();
    }
}

void
PqcTcpSocket::Advance()
{
    if (m_connection < 0 || std::exchange(m_isAdvancing, true))
    {
        return;
    }
    bool isDrained = true;
    if (m_tls)
    {
        if (m_connected && !std::exchange(m_tls->hasStarted, true))
        {
            Tell(FromSocket::Connected);
        }
        NotifyApplication();
        ReadRecords();
        isDrained = TcpSocketBase::GetRxAvailable() == 0;
        if (isDrained && m_tcb->m_rxBuffer->Finished() && !std::exchange(m_tls->sawFin, true))
        {
            Tell(FromSocket::Finished);
        }
        Flush();
    }
    if (isDrained && (!HasEndPoint() || m_state == TIME_WAIT))
    {
        Tell(FromSocket::Gone);
    }
    m_isAdvancing = false;
    if (m_tls)
    {
        NotifyApplication();
    }
}

void
PqcTcpSocket::AdvanceSoon()
{
    if (m_connection >= 0 && !m_isAdvancing && m_advance.IsExpired())
    {
        m_advance = Simulator::ScheduleNow(&PqcTcpSocket::Advance, Ptr<PqcTcpSocket>(this));
    }
}

} // namespace ns3
