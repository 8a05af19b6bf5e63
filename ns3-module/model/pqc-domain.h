// SPDX-License-Identifier: GPL-2.0-only

#ifndef PQC_DOMAIN_H
#define PQC_DOMAIN_H

// Not part of the module's interface.

#include "pqc-bridge.h"
#include "pqc-byte-queue.h"

#include "ns3/address.h"
#include "ns3/node.h"

#include <array>
#include <chrono>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>

namespace ns3
{

class PqcProtocol;

/// What the nodes of one simulation share: the core with its accounts, and who has which address.
class PqcDomain : public std::enable_shared_from_this<PqcDomain>
{
  public:
    /// What a connection's server and its client have written, until the other end has it.
    using Writes = std::array<PqcByteQueue, 2>;

    /// What `pqsim run` asks for, if it has started this program.
    static const pqsim::Campaign& Campaign();

    /// The current simulation's. Simulator::Destroy ends it, and the next call begins another.
    static std::shared_ptr<PqcDomain> Get();

    /// Runs @p action, and turns the core's refusal into ns-3's fatal error.
    template <typename Action>
    static auto OrFatal(const std::string& what, Action action) -> decltype(action())
    {
        try
        {
            return action();
        }
        catch (const std::exception& error)
        {
            NS_FATAL_ERROR(what << ": " << error.what());
        }
    }

    /// Made on first use, from the seed and run number that ns-3 has then.
    pqsim::World& Core();

    void Add(uint32_t node, Ptr<PqcProtocol> protocol);

    /// The nodes that have a protocol.
    std::vector<Ptr<Node>> Nodes() const;

    /// The protocol on a node, or null.
    Ptr<PqcProtocol> Find(uint32_t node) const;

    /// The protocol on the node that has an IPv4 or IPv6 address, or null.
    Ptr<PqcProtocol> Find(const Address& address);

    /// The same, but null if several nodes have the address, as on two links a link-local one may
    /// be.
    Ptr<PqcProtocol> FindOnly(const Address& address);

    /// Keeps the application's own packet, so that the receiver's gets it with its tags.
    void KeepOriginal(int64_t message, Ptr<const Packet> packet, bool isUnicast = false);

    /// Lets go of the original if nobody else is to receive it.
    void NoteDelivery(int64_t message);

    /// Null once the network has had more than enough time to deliver it.
    Ptr<const Packet> FindOriginal(int64_t message) const;

    std::shared_ptr<Writes> WritesOf(int64_t connection);

    /// Prints the first warning on each @p topic.
    void Warn(const std::string& topic, const std::string& text);

    /// A helper's setting has come after its Install. It has no effect unless another follows.
    void NoteLateSetting(const std::string& name);
    void ForgetLateSettings();

    /// With an empty @p folder, they are for the campaign.
    void WriteResults(const std::string& folder, const std::string& name, bool trace);

  private:
    struct Original
    {
        Ptr<const Packet> packet;
        bool isUnicast;
    };

    void JoinCampaign();
    void End();
    void WarnOfWhatHadNoEffect();

    std::optional<rust::Box<pqsim::World>> m_core;
    uint64_t m_seed{0};
    uint64_t m_run{0};
    std::map<uint32_t, Ptr<PqcProtocol>> m_protocols;
    std::map<Address, Ptr<PqcProtocol>> m_owners;
    std::set<Address> m_sharedAddresses;
    std::map<int64_t, Original> m_originals;
    std::deque<std::pair<Time, int64_t>> m_originalsByAge;
    std::map<int64_t, std::weak_ptr<Writes>> m_unaccepted;
    std::set<std::string> m_warned;
    std::set<std::string> m_lateSettings;
    std::chrono::steady_clock::time_point m_hostStart{std::chrono::steady_clock::now()};
    std::optional<int64_t> m_end;
};

} // namespace ns3

#endif
