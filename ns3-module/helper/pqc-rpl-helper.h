// SPDX-License-Identifier: GPL-2.0-only

#ifndef PQC_RPL_HELPER_H
#define PQC_RPL_HELPER_H

#include "ns3/ipv6-routing-helper.h"
#include "ns3/node-container.h"
#include "ns3/object-factory.h"

namespace ns3
{

/// Installs PqcRplRouting through InternetStackHelper::SetRoutingHelper. It needs nothing else of
/// pqsim.
class PqcRplHelper : public Ipv6RoutingHelper
{
  public:
    /// @param root the DODAG's root
    explicit PqcRplHelper(Ptr<Node> root);

    /// Sets an attribute of PqcRplRouting.
    void Set(const std::string& name, const AttributeValue& value);

    /// Fixes the random streams of the routers on @p nodes. @return the number of streams used
    static int64_t AssignStreams(const NodeContainer& nodes, int64_t stream);

    PqcRplHelper* Copy() const override;
    Ptr<Ipv6RoutingProtocol> Create(Ptr<Node> node) const override;

  private:
    Ptr<Node> m_root;
    ObjectFactory m_factory;
};

} // namespace ns3

#endif
