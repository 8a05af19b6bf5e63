// SPDX-License-Identifier: GPL-2.0-only

#ifndef PQC_TCP_H
#define PQC_TCP_H

// Not part of the module's interface.

#include "pqc-bridge.h"

#include "ns3/node.h"
#include "ns3/tcp-socket-factory.h"

#include <map>

namespace ns3
{

class PqcProtocol;
class PqcTcpSocket;

/// Makes a node's TCP sockets in the place of ns-3's own factory, and links them with the core.
class PqcTcp : public TcpSocketFactory
{
  public:
    /// One end of a connection. The addresses have no ports.
    struct Ends
    {
        bool isClient;
        uint16_t ownPort;
        Address far;
        uint16_t farPort;
    };

    static TypeId GetTypeId();

    /// Null on a node without TCP.
    static Ptr<PqcTcp> Install(Ptr<Node> node, PqcProtocol* protocol);

    ~PqcTcp() override;

    Ptr<Socket> CreateSocket() override;

    pqsim::Treatment Judge(const Ends& ends);

    /// @return the connection's number if the core protects or counts it, or else -1
    int64_t Open(const Ends& ends, Ptr<PqcTcpSocket> socket);

    void Tell(int64_t connection, pqsim::FromSocket what, Ptr<const Packet> bytes = nullptr);

    /// Passes on what is for a socket. No application is called. @return whether it was
    bool Accept(const pqsim::Output& output);

    /// Runs @p send, whose segment is a socket's of ours. A negative @p connection is none.
    template <typename Action>
    void SendAs(int64_t connection, Action send)
    {
        m_sender = connection;
        send();
        m_sender.reset();
    }

    /// IP is about to send this.
    void OnSegment(const Address& destination, Ptr<const Packet> segment);
    void OnArrival(Ptr<const Packet> segment);

  private:
    void DoDispose() override;

    template <typename Action>
    auto WithEnds(const Ends& ends, Action action);

    Ptr<PqcProtocol> m_protocol;
    std::map<int64_t, Ptr<PqcTcpSocket>> m_sockets;
    std::optional<int64_t> m_sender;
};

} // namespace ns3

#endif
