// SPDX-License-Identifier: GPL-2.0-only

// PqcCpu's timed operations and their energy.

#include "fixture.h"

#include "ns3/basic-energy-source-helper.h"

namespace ns3::pqctest
{

static void
WorkQueuesAndDrainsTheBattery(Case& test)
{
    NodeContainer nodes;
    nodes.Create(1);
    PqcHelper pqc = SmallSuite("esp32-p4");
    pqc.InstallCpu(nodes);
    auto battery = BasicEnergySourceHelper().Install(nodes).Get(0);
    std::vector<Time> finished;
    for (int i = 0; i < 2; i++)
    {
        nodes.Get(0)->GetObject<PqcCpu>()->GenerateKeyPair("ml_kem_512", [&](PqcKeyPair keys) {
            test.Equal(keys.publicKey.size(), 800, "the key");
            finished.push_back(Simulator::Now());
        });
    }
    RunFor(Seconds(5));

    test.Holds(finished == std::vector<Time>{MicroSeconds(122600), MicroSeconds(245200)},
               "the measured time, in turn");
    const double drained = battery->GetInitialEnergy() - battery->GetRemainingEnergy();
    const double counted = std::stod(test.Results(pqc)["crypto_energy_j"]);
    test.Holds(counted > 0 && std::abs(drained - counted) < 1e-9,
               "the battery lost what the results say");
}

static void
SignaturesAreReallyChecked(Case& test)
{
    NodeContainer nodes;
    nodes.Create(1);
    SmallSuite("ideal").InstallCpu(nodes);
    auto cpu = nodes.Get(0)->GetObject<PqcCpu>();
    const std::string scheme = "Ed25519+Falcon-512";
    std::string verdicts;
    cpu->GenerateKeyPair(scheme, [&](PqcKeyPair keys) {
        cpu->Sign(scheme, keys.secretKey, Pattern(10), [&, keys](PqcBytes signature) {
            for (uint32_t size : {10, 11})
            {
                cpu->Verify(scheme, keys.publicKey, Pattern(size), signature, [&](bool ok) {
                    verdicts += ok ? "good " : "bad ";
                });
            }
        });
    });
    cpu->Encapsulate("ML-KEM-512", {}, [&](auto made) {
        verdicts += made ? "made " : "malformed ";
    });
    test.Equal(verdicts, "", "even a free operation calls back later");
    Simulator::Run();
    test.Equal(verdicts, "malformed good bad ", "verdicts");
}

static Suite g_cpu("pqc-cpu",
                   {
                       {"time and energy", WorkQueuesAndDrainsTheBattery},
                       {"signatures", SignaturesAreReallyChecked},
                   });

} // namespace ns3::pqctest
