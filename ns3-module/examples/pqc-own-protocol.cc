// SPDX-License-Identifier: GPL-2.0-only

// A key exchange written against PqcCpu: each step calls back when the device would have finished.
// A real protocol would send the key and the ciphertext through its own sockets.

#include "ns3/core-module.h"
#include "ns3/pqc-module.h"

using namespace ns3;

int
main(int argc, char* argv[])
{
    std::string kem = "ML-KEM-512";
    CommandLine commandLine;
    commandLine.AddValue("kem", "The KEM", kem);
    commandLine.Parse(argc, argv);

    NodeContainer nodes;
    nodes.Create(2);
    PqcHelper pqc;
    pqc.SetDevice("esp32-p4");
    pqc.InstallCpu(nodes);
    auto alice = nodes.Get(0)->GetObject<PqcCpu>();
    auto bob = nodes.Get(1)->GetObject<PqcCpu>();

    bool agreed = false;
    alice->GenerateKeyPair(kem, [&](PqcKeyPair keys) {
        std::cout << Simulator::Now().As(Time::MS) << " key of " << keys.publicKey.size()
                  << " bytes\n";
        bob->Encapsulate(kem, keys.publicKey, [&, keys](std::optional<PqcEncapsulation> made) {
            std::cout << Simulator::Now().As(Time::MS) << " ciphertext of "
                      << made->ciphertext.size() << " bytes\n";
            alice->Decapsulate(kem,
                               keys.secretKey,
                               made->ciphertext,
                               [&, made](std::optional<PqcBytes> secret) {
                                   agreed = secret == made->sharedSecret;
                                   std::cout << Simulator::Now().As(Time::MS)
                                             << (agreed ? " secrets agree\n" : " secrets differ\n");
                               });
        });
    });

    Simulator::Run();
    Simulator::Destroy();
    return agreed ? 0 : 1;
}
