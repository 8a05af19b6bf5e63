// SPDX-License-Identifier: GPL-2.0-only

// PqcProtocol's attributes, which the core declares, and handing them back when the simulation
// starts.

#include "pqc-domain.h"
#include "pqc-lr-wpan-guard.h"
#include "pqc-protocol.h"

#include "ns3/boolean.h"
#include "ns3/channel.h"
#include "ns3/double.h"
#include "ns3/node.h"
#include "ns3/sixlowpan-net-device.h"
#include "ns3/string.h"
#include "ns3/uinteger.h"

namespace ns3
{

NS_OBJECT_ENSURE_REGISTERED(PqcProtocol);

class PqcProtocol::SettingAccessor : public AttributeAccessor
{
  public:
    SettingAccessor(std::string name, Ptr<const AttributeChecker> checker)
        : m_name(name),
          m_checker(checker)
    {
    }

    bool Set(ObjectBase* object, const AttributeValue& value) const override
    {
        auto& protocol = dynamic_cast<PqcProtocol&>(*object);
        NS_ABORT_MSG_IF(protocol.m_started,
                        "PqcProtocol's attributes cannot change once the simulation has started");
        protocol.m_settings[m_name] = value.Copy();
        return true;
    }

    bool Get(const ObjectBase* object, AttributeValue& value) const override
    {
        return m_checker->Copy(*dynamic_cast<const PqcProtocol&>(*object).m_settings.at(m_name),
                               value);
    }

    bool HasGetter() const override
    {
        return true;
    }

    bool HasSetter() const override
    {
        return true;
    }

  private:
    const std::string m_name;
    const Ptr<const AttributeChecker> m_checker;
};

/// It checks only the type. The core checks the range when the simulation starts.
static Ptr<const AttributeChecker>
CheckerFor(pqsim::Form form)
{
    switch (form)
    {
    case pqsim::Form::Truth:
        return MakeBooleanChecker();
    case pqsim::Form::Time:
        return MakeTimeChecker();
    case pqsim::Form::Whole:
        return MakeUintegerChecker<uint64_t>();
    case pqsim::Form::Number:
        return MakeDoubleChecker<double>();
    case pqsim::Form::Text:
        break;
    }
    return MakeStringChecker();
}

TypeId
PqcProtocol::AddSettings(TypeId type)
{
    for (const pqsim::Attribute& attribute : pqsim::attributes(false))
    {
        const std::string name(attribute.name);
        Ptr<const AttributeChecker> checker = CheckerFor(attribute.form);
        type.AddAttribute(name,
                          std::string(attribute.help),
                          *checker->CreateValidValue(StringValue(std::string(attribute.value))),
                          Create<SettingAccessor>(name, checker),
                          checker);
    }
    return type;
}

TypeId
PqcProtocol::GetTypeId()
{
    static TypeId tid =
        AddSettings(TypeId("ns3::PqcProtocol").SetParent<Object>())
            .SetGroupName("Pqc")
            .AddConstructor<PqcProtocol>()
            .AddTraceSource("Tx",
                            "An application's payload is taken for protection.",
                            MakeTraceSourceAccessor(&PqcProtocol::m_txTrace),
                            "ns3::Packet::TracedCallback")
            .AddTraceSource("Rx",
                            "A payload has passed its checks and goes to the application.",
                            MakeTraceSourceAccessor(&PqcProtocol::m_rxTrace),
                            "ns3::Packet::TracedCallback")
            .AddTraceSource("Drop",
                            "A payload is dropped.",
                            MakeTraceSourceAccessor(&PqcProtocol::m_dropTrace),
                            "ns3::PqcProtocol::DropCallback")
            .AddTraceSource(
                "Unprotected",
                "A packet is sent or accepted without protection. For a TCP connection, "
                "it fires once with an empty packet.",
                MakeTraceSourceAccessor(&PqcProtocol::m_unprotectedTrace),
                "ns3::PqcProtocol::UnprotectedCallback")
            .AddTraceSource("Handshake",
                            "An attempt that this node started has ended: `completed`, "
                            "`withdrawn`, or the cause.",
                            MakeTraceSourceAccessor(&PqcProtocol::m_handshakeTrace),
                            "ns3::PqcProtocol::HandshakeCallback");
    return tid;
}

/// Handshakes crash ns-3's 802.15.4 PHY on any node that they cross, with or without pqsim.
static void
GuardChannelsOf(Ptr<Node> node)
{
    for (uint32_t i = 0; i < node->GetNDevices(); i++)
    {
        auto adaptation = DynamicCast<SixLowPanNetDevice>(node->GetDevice(i));
        Ptr<Channel> channel = adaptation ? adaptation->GetChannel() : nullptr;
        if (channel && !adaptation->GetNetDevice()->GetObject<PqcLrWpanGuard>())
        {
            for (size_t j = 0; j < channel->GetNDevices(); j++)
            {
                PqcLrWpanGuard::Install(channel->GetDevice(j));
            }
        }
    }
}

void
PqcProtocol::Start()
{
    if (m_started)
    {
        return;
    }
    for (const pqsim::Attribute& given : PqcDomain::Campaign().attributes)
    {
        SetAttribute(std::string(given.name), StringValue(std::string(given.value)));
    }
    m_started = true;
    GetObject<PqcCpu>()->Start();
    if (Setting<BooleanValue>("Enabled"))
    {
        GuardChannelsOf(GetObject<Node>());
    }
    // ns-3 signals between base stations over UDP, on a port that is anybody's on other nodes.
    TypeId x2;
    const bool hasX2 = TypeId::LookupByNameFailSafe("ns3::EpcX2", &x2) && GetObject<Object>(x2);
    rust::Vec<pqsim::Attribute> attributes = pqsim::attributes(false);
    for (pqsim::Attribute& attribute : attributes)
    {
        const std::string name(attribute.name);
        const std::string value =
            attribute.form == pqsim::Form::Time
                ? std::to_string(Setting<TimeValue>(name).GetNanoSeconds()) + "ns"
                : m_settings.at(name)->SerializeToString(CheckerFor(attribute.form));
        attribute.value = hasX2 && name == "ExemptPorts" ? value + ",4444" : value;
    }
    bool passesThrough = false;
    Apply(PqcDomain::OrFatal("PqcProtocol on node " + std::to_string(m_node), [&] {
        return m_domain->Core().configure(pqcbridge::Now(), m_node, attributes, passesThrough);
    }));
}

} // namespace ns3
