// SPDX-License-Identifier: GPL-2.0-or-later

#include "pqsim/PqcFrame.h"

#include "veins/modules/messages/DemoSafetyMessage_m.h"

using namespace omnetpp;

/**
 * Moves every third beacon's position by a micrometre after it has been signed, and counts what applications get.
 * It marks those by their name, which the signature does not cover.
 */
class Forger : public cSimpleModule, public cListener {
    using cListener::finish;
    using cListener::receiveSignal;

    void initialize() override
    {
        getSystemModule()->subscribe(sentSignal, this);
        getSystemModule()->subscribe("pqcMessageDelivered", this);
    }

    void receiveSignal(cComponent*, simsignal_t signal, cObject* object, cObject*) override
    {
        if (signal != sentSignal) {
            (object->isName("forged") ? forgedDelivered : genuineDelivered)++;
            return;
        }
        auto beacon = dynamic_cast<veins::DemoSafetyMessage*>(check_and_cast<pqsim::PqcFrame*>(object)->getOriginal());
        if (beacon && ++beacons % 3 == 0) {
            beacon->getSenderPosForUpdate().x += 1e-6;
            beacon->setName("forged");
        }
    }

    void finish() override
    {
        recordScalar("forged", beacons / 3);
        recordScalar("forgedDelivered", forgedDelivered);
        recordScalar("genuineDelivered", genuineDelivered);
    }

    const simsignal_t sentSignal = registerSignal("pqcFrameSent");
    long beacons = 0;
    long forgedDelivered = 0;
    long genuineDelivered = 0;
};

Define_Module(Forger);
