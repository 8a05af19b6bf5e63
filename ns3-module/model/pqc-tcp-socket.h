// SPDX-License-Identifier: GPL-2.0-only

#ifndef PQC_TCP_SOCKET_H
#define PQC_TCP_SOCKET_H

// Not part of the module's interface.

#include "pqc-byte-queue.h"
#include "pqc-domain.h"
#include "pqc-tcp.h"

#include "ns3/tcp-socket-base.h"

#include <optional>

namespace ns3
{

/**
 * ns-3's TCP socket, with the core's TLS between its buffers and the application.
 *
 * It has the type of its base, so attributes, trace sources and their paths stay as they are. On a
 * connection that is not protected, it behaves exactly as its base.
 */
class PqcTcpSocket : public TcpSocketBase
{
  public:
    PqcTcpSocket(Ptr<PqcTcp> owner, std::shared_ptr<PqcDomain> domain);
    PqcTcpSocket(const PqcTcpSocket& listener);

    using Socket::Recv;
    using Socket::Send;
    int Send(Ptr<Packet> packet, uint32_t flags) override;
    Ptr<Packet> Recv(uint32_t most, uint32_t flags) override;
    uint32_t GetTxAvailable() const override;
    uint32_t GetRxAvailable() const override;
    int Close() override;
    int ShutdownSend() override;
    int ShutdownRecv() override;

    /// Takes in what the core has for it. The application hears of that later.
    void Accept(const pqsim::Output& output);

  private:
    struct Tls
    {
        bool isClient;
        std::shared_ptr<PqcDomain::Writes> writes;
        bool readsNoMore;
        /// Records that TCP's buffer has no room for yet.
        PqcByteQueue unsent{};
        PqcByteQueue unread{};
        /// How much the application has written, and how much of that has come back as records.
        uint64_t written{0};
        uint64_t sealed{0};
        bool hasStarted{false};
        bool isChecking{false};
        bool hasNews{false};
        bool writesNoMore{false};
        bool wantsFin{false};
        bool sawFin{false};
        bool peerClosed{false};
        bool failed{false};
        /// Whether the application has had a close callback.
        bool toldOfEnd{false};
    };

    Ptr<TcpSocketBase> Fork() override;
    void DoForwardUp(Ptr<Packet> segment, const Address& from, const Address& to) override;
    uint32_t SendDataPacket(SequenceNumber32 start, uint32_t most, bool withAck) override;
    void SendEmptyPacket(uint8_t flags) override;
    void ReTxTimeout() override;
    void LastAckTimeout() override;

    /// @return false if the connection is refused
    bool Open(bool isClient);
    bool IsRefused(Ptr<const Packet> segment, const Address& from, const Address& to);
    void FailToConnect();
    bool HasEndPoint() const;
    bool IsEstablished() const;
    void Tell(pqsim::FromSocket what, Ptr<const Packet> bytes = nullptr);
    /// TCP has ended the connection, and has told the application.
    void NoteFailure();

    void Flush();
    void ReadRecords();
    void NotifyApplication();
    /// Does all that has become possible, and calls the application. So it must not be in a call.
    void Advance();
    void AdvanceSoon();

    Ptr<PqcTcp> m_owner;
    std::shared_ptr<PqcDomain> m_domain;
    int64_t m_connection{-1};
    bool m_isGone{false};
    std::optional<Tls> m_tls;
    bool m_isAdvancing{false};
    EventId m_advance;
};

} // namespace ns3

#endif
