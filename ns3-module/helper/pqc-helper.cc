// SPDX-License-Identifier: GPL-2.0-only

#include "pqc-helper.h"

#include "../model/pqc-domain.h"
#include "pqc-settings.h"

#include "ns3/pqc-protocol.h"
#include "ns3/string.h"
#include "ns3/udp-l4-protocol.h"

namespace ns3
{

PqcHelper::PqcHelper()
{
    m_protocolFactory.SetTypeId(PqcProtocol::GetTypeId());
    m_cpuFactory.SetTypeId(PqcCpu::GetTypeId());
}

void
PqcHelper::SetAlgorithms(const std::string& kem, const std::string& signature)
{
    PqcDomain::OrFatal("PqcHelper::SetAlgorithms",
                       [&] { pqsim::check_algorithms(kem, signature); });
    SetAttribute("Kem", StringValue(kem));
    SetAttribute("Signature", StringValue(signature));
}

void
PqcHelper::SetDevice(const std::string& device)
{
    PqcDomain::OrFatal("PqcHelper::SetDevice", [&] { pqsim::check_device(device); });
    m_cpuFactory.Set("Device", StringValue(device));
    NoteSetting("Device");
}

void
PqcHelper::SetAttribute(const std::string& name, const AttributeValue& value)
{
    m_protocolFactory.Set(name, value);
    NoteSetting(name);
}

void
PqcHelper::ExemptPort(uint16_t port)
{
    m_exemptPorts += "," + std::to_string(port);
    NoteSetting("ExemptPorts");
}

void
PqcHelper::NoteSetting(const std::string& name) const
{
    if (m_domain)
    {
        m_domain->NoteLateSetting(name);
    }
}

void
PqcHelper::NoteInstall(const NodeContainer& nodes)
{
    m_domain = PqcDomain::Get();
    m_domain->ForgetLateSettings();
    if (nodes.GetN() == 0)
    {
        m_domain->Warn("no nodes", "PqcHelper was given no node to install on");
    }
}

void
PqcHelper::Install(const NodeContainer& nodes)
{
    for (auto node = nodes.Begin(); node != nodes.End(); ++node)
    {
        NS_ABORT_MSG_IF((*node)->GetObject<PqcProtocol>(),
                        "PqcHelper::Install: node " << (*node)->GetId() << " has pqsim already");
        if (!(*node)->GetObject<PqcCpu>())
        {
            InstallCpu(*node);
        }
        auto protocol = PqcCreateWithSettings(m_protocolFactory);
        StringValue exempt;
        protocol->GetAttribute("ExemptPorts", exempt);
        protocol->SetAttribute("ExemptPorts", StringValue(exempt.Get() + m_exemptPorts));
        (*node)->AggregateObject(protocol);
    }
    NoteInstall(nodes);
}

void
PqcHelper::InstallAll()
{
    NodeContainer all = NodeContainer::GetGlobal();
    NodeContainer hosts;
    for (auto node = all.Begin(); node != all.End(); ++node)
    {
        if ((*node)->GetObject<UdpL4Protocol>())
        {
            hosts.Add(*node);
        }
    }
    NS_ABORT_MSG_IF(hosts.GetN() == 0, "PqcHelper::InstallAll: no node has an internet stack yet");
    Install(hosts);
}

void
PqcHelper::InstallCpu(const NodeContainer& nodes)
{
    for (auto node = nodes.Begin(); node != nodes.End(); ++node)
    {
        NS_ABORT_MSG_IF((*node)->GetObject<PqcCpu>(),
                        "PqcHelper::InstallCpu: node " << (*node)->GetId()
                                                       << " has a PqcCpu already");
        (*node)->AggregateObject(PqcCreateWithSettings(m_cpuFactory));
    }
    NoteInstall(nodes);
}

int64_t
PqcHelper::AssignStreams(const NodeContainer& nodes, int64_t stream)
{
    int64_t used = 0;
    for (auto node = nodes.Begin(); node != nodes.End(); ++node)
    {
        if (auto cpu = (*node)->GetObject<PqcCpu>())
        {
            used += cpu->AssignStreams(stream + used);
        }
    }
    return used;
}

void
PqcHelper::AddFigure(const std::string& name, double value) const
{
    NS_ABORT_MSG_UNLESS(m_domain, "PqcHelper::AddFigure: this helper has installed on no node");
    PqcDomain::OrFatal("PqcHelper::AddFigure", [&] { m_domain->Core().add_figure(name, value); });
}

void
PqcHelper::WriteResults(const std::string& folder, const std::string& name, bool trace) const
{
    NS_ABORT_MSG_UNLESS(m_domain, "PqcHelper::WriteResults: this helper has installed on no node");
    m_domain->WriteResults(folder.empty() ? "." : folder, name.empty() ? "default" : name, trace);
}

} // namespace ns3
