// SPDX-License-Identifier: GPL-2.0-only

#include "pqc-rpl-helper.h"

#include "ns3/boolean.h"
#include "ns3/pqc-rpl-routing.h"

namespace ns3
{

PqcRplHelper::PqcRplHelper(Ptr<Node> root)
    : m_root(root)
{
    m_factory.SetTypeId(PqcRplRouting::GetTypeId());
}

void
PqcRplHelper::Set(const std::string& name, const AttributeValue& value)
{
    m_factory.Set(name, value);
}

int64_t
PqcRplHelper::AssignStreams(const NodeContainer& nodes, int64_t stream)
{
    int64_t used = 0;
    for (auto node = nodes.Begin(); node != nodes.End(); ++node)
    {
        if (auto routing = (*node)->GetObject<PqcRplRouting>())
        {
            used += routing->AssignStreams(stream + used);
        }
    }
    return used;
}

PqcRplHelper*
PqcRplHelper::Copy() const
{
    return new PqcRplHelper(*this);
}

Ptr<Ipv6RoutingProtocol>
PqcRplHelper::Create(Ptr<Node> node) const
{
    auto routing = m_factory.Create<PqcRplRouting>();
    routing->SetAttribute("Root", BooleanValue(node == m_root));
    node->AggregateObject(routing);
    return routing;
}

} // namespace ns3
