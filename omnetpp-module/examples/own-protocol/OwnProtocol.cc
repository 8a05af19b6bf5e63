// SPDX-License-Identifier: GPL-2.0-or-later

// A key exchange of one's own between two modules, each on its own CPU. It needs no radio, so the same calls serve a
// protocol on veins_inet.

#include "pqsim/PqcCpu.h"

using namespace omnetpp;
using namespace pqsim;

struct Bytes : cPacket {
    explicit Bytes(PqcBytes bytes)
        : content(std::move(bytes))
    {
        setByteLength(content.size());
    }

    PqcBytes content;
};

class KeyExchange : public cSimpleModule {
    void initialize() override
    {
        cpu = check_and_cast<PqcCpu*>(getModuleByPath("^.cpu"));
        kem = par("kem").stdstringValue();
        if (!par("starts")) return;
        cpu->generateKeyPair(kem, [this](PqcKeyPair keys) {
            secretKey = keys.secretKey;
            send(new Bytes(keys.publicKey), "link$o");
        });
    }

    void handleMessage(cMessage* message) override
    {
        const PqcBytes received = check_and_cast<Bytes*>(message)->content;
        delete message;
        if (par("starts")) {
            cpu->decapsulate(
                kem, secretKey, received, [this](std::optional<PqcBytes> secret) { agreed(secret.value()); });
            return;
        }
        cpu->encapsulate(kem, received, [this](std::optional<PqcEncapsulation> made) {
            send(new Bytes(made.value().ciphertext), "link$o");
            agreed(made->sharedSecret);
        });
    }

    void agreed(const PqcBytes& secret)
    {
        recordScalar("agreedAt", simTime(), "s");
        recordScalar("secretStartsWith", secret[0] << 16 | secret[1] << 8 | secret[2]);
    }

    PqcCpu* cpu = nullptr;
    std::string kem;
    PqcBytes secretKey;
};

Define_Module(KeyExchange);
