// SPDX-License-Identifier: GPL-2.0-only

#ifndef PQC_TEST_FIXTURE_H
#define PQC_TEST_FIXTURE_H

#include "ns3/core-module.h"
#include "ns3/internet-module.h"
#include "ns3/network-module.h"
#include "ns3/pqc-module.h"

#include <functional>
#include <iostream>
#include <map>
#include <sstream>

namespace ns3::pqctest
{

int RunRadioStress(int argc, char* argv[]);
int RunMisuse(const std::string& name);

/// A test case that is one function, and leaves no simulation behind.
class Case : public TestCase
{
  public:
    Case(const std::string& name, std::function<void(Case&)> body);

    template <typename T, typename U>
    void Equal(const T& actual, const U& expected, const std::string& what)
    {
        NS_TEST_EXPECT_MSG_EQ(actual, static_cast<T>(expected), what);
    }

    void Holds(bool condition, const std::string& what);

    /// Writes the helper's results into a scratch folder, and returns their row of runs.csv.
    std::map<std::string, std::string> Results(const PqcHelper& pqc);

    /// Whether the results name @p concern.
    bool Raises(const PqcHelper& pqc, const std::string& concern);

  private:
    void DoRun() override;

    std::function<void(Case&)> m_body;
};

class Suite : public TestSuite
{
  public:
    Suite(const std::string& name, const std::map<std::string, std::function<void(Case&)>>& cases);
};

/// Collects what goes to standard error while it lives.
struct Warnings
{
    ~Warnings()
    {
        std::cerr.rdbuf(console);
    }

    bool Mention(const std::string& words) const
    {
        return text.str().find(words) != std::string::npos;
    }

    std::ostringstream text;
    std::streambuf* console = std::cerr.rdbuf(text.rdbuf());
};

/// Connects any callable to a trace source whose arguments are @p Arguments.
template <typename... Arguments, typename Handler>
void
Connect(Ptr<Object> source, const std::string& trace, Handler handler)
{
    auto call =
        +[](std::shared_ptr<Handler> handler, Arguments... arguments) { (*handler)(arguments...); };
    NS_ABORT_UNLESS(source->TraceConnectWithoutContext(
        trace,
        MakeBoundCallback(call, std::make_shared<Handler>(handler))));
}

/// Recognisable bytes, different for each size.
PqcBytes Pattern(uint32_t size);

PqcBytes Contents(Ptr<const Packet> packet);

/// Sends one datagram from a new socket after @p delay.
void SendLater(Time delay, Ptr<Node> from, const Address& to, Ptr<Packet> packet);
void SendLater(Time delay, Ptr<Node> from, const Address& to, uint32_t size);

/// What a UDP port receives, over IPv4 or IPv6.
struct Inbox
{
    Inbox(Ptr<Node> node, uint16_t port, bool ipv6 = false);
    Inbox(const Inbox&) = delete;

    /// The sizes of the payloads in order of arrival, with a ! before any that is not its Pattern.
    std::string Sizes() const;

    Ptr<Socket> socket;
    std::vector<Ptr<Packet>> packets;
    std::vector<Time> times;

  private:
    void Receive(Ptr<Socket>);
};

/// Node 0, a point-to-point link, node 1, then a CSMA link with nodes 2 and 3. Node 1 routes.
struct WiredNetwork
{
    WiredNetwork();
    WiredNetwork(const WiredNetwork&) = delete;

    /// A port of a node on the CSMA link.
    Address To(uint32_t node, uint16_t port, bool ipv6 = false) const;

    /// Whether any frame held the start of this Pattern.
    bool Exposed(uint32_t size) const;

    NodeContainer nodes;
    NetDeviceContainer lan;
    std::vector<PqcBytes> frames;

  private:
    Ipv4InterfaceContainer m_ipv4;
    Ipv6InterfaceContainer m_ipv6;
};

/// 802.15.4 nodes 70 m apart, so that each hears only the next, with RPL rooted at node 0.
struct LowpanLine
{
    explicit LowpanLine(uint32_t count, bool useContext = false);

    NodeContainer nodes;
    NetDeviceContainer radios;
    Ipv6InterfaceContainer addresses;
};

/// A helper for ML-KEM-512 and ML-DSA-44.
PqcHelper SmallSuite(const std::string& device);

void RunFor(Time duration);

/// The rows of CSV text without quotes, by column.
std::vector<std::map<std::string, std::string>> ParseCsv(std::istream& text);

} // namespace ns3::pqctest

#endif
