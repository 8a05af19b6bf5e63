// SPDX-License-Identifier: GPL-2.0-only

// Mistakes that must end in a clear message. CMakeLists.txt has the message for each.

#include "fixture.h"

namespace ns3::pqctest
{

int
RunMisuse(const std::string& name)
{
    WiredNetwork network;
    Ptr<Node> node = network.nodes.Get(0);
    PqcHelper pqc;
    auto connect = [&] {
        pqc.Install(network.nodes.Get(2));
        auto socket = Socket::CreateSocket(node, TcpSocketFactory::GetTypeId());
        Simulator::Schedule(Seconds(1), [=, to = network.To(2, 80)] { socket->Connect(to); });
    };
    const std::map<std::string, std::function<void()>> beforeInstall = {
        {"misspelt-kem", [&] { pqc.SetAlgorithms("ML-KEM-786", "ML-DSA-65"); }},
        {"swapped-algorithms", [&] { pqc.SetAlgorithms("ML-DSA-65", "ML-KEM-768"); }},
        {"misspelt-device", [&] { pqc.SetDevice("esp32p4"); }},
        {"misspelt-attribute", [&] { pqc.SetAttribute("Signature", StringValue("Falcon512x")); }},
        {"bad-estimates",
         [] { Config::SetDefault("ns3::PqcCpu::Estimates", StringValue("mean")); }},
        {"bad-ports", [&] { pqc.SetAttribute("ExemptPorts", StringValue("53, http")); }},
        {"early-socket", connect},
        {"large-key-share", [&] { pqc.SetAlgorithms("Classic-McEliece-348864", "ML-DSA-44"); }},
        {"no-stack", [&] { pqc.Install(CreateObject<Node>()); }},
        {"twice", [&] { pqc.Install(node); }},
    };
    const std::map<std::string, std::function<void()>> afterInstall = {
        {"large-key-share", connect},
        {"bad-figure", [&] { pqc.AddFigure("Delay (ms)", 1); }},
        {"results-too-early", [&] { pqc.WriteResults("never-written"); }},
        {"change-too-late",
         [&] {
             Simulator::Schedule(Seconds(1), [&] {
                 node->GetObject<PqcProtocol>()->SetAttribute("Kem", StringValue("X25519"));
             });
         }},
        {"wrong-key",
         [&] {
             node->GetObject<PqcCpu>()->Sign("ML-DSA-44", {1, 2, 3}, {}, [](PqcBytes) {});
         }},
    };
    if (beforeInstall.count(name))
    {
        beforeInstall.at(name)();
    }
    pqc.Install(node);
    if (afterInstall.count(name))
    {
        afterInstall.at(name)();
    }
    RunFor(Seconds(2));
    Simulator::Destroy();
    return 0;
}

} // namespace ns3::pqctest
