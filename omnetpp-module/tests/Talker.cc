// SPDX-License-Identifier: GPL-2.0-or-later

#include "Sample_m.h"
#include "pqsim/PqcFrame.h"

#include "veins/base/phyLayer/PhyToMacControlInfo.h"
#include "veins/modules/utility/Consts80211p.h"

using namespace omnetpp;

/** An application that sends numbered messages, and fails if one arrives changed. */
class Talker : public cSimpleModule, public cListener {
    using cListener::finish;
    using cListener::receiveSignal;

    void initialize() override
    {
        if (par("messages").intValue() > 0) scheduleAt(par("start"), new cMessage());
        if (par("replays")) getParentModule()->subscribe("pqcFrameSent", this);
    }

    void handleMessage(cMessage* message) override
    {
        if (dynamic_cast<pqsim::PqcFrame*>(message)) {
            cModule* layer = getModuleByPath("^.nic.pqc");
            cContextSwitcher asLayer(layer);
            static_cast<cSimpleModule*>(layer)->send(message->dup(), "lowerLayerOut");
            delete message;
        }
        else if (message->isSelfMessage()) {
            talk();
            ++sent < par("messages").intValue() ? scheduleAfter(par("interval"), message) : delete message;
        }
        else {
            const auto sample = check_and_cast<Sample*>(message);
            check_and_cast<veins::PhyToMacControlInfo*>(sample->getControlInfo());
            if (sample->getByteLength() != par("bytes").intValue() ||
                sample->getRoad() != std::to_string(sample->getCounter())) {
                throw cRuntimeError("a message has changed on its way");
            }
            received++;
            delete message;
        }
    }

    void talk()
    {
        Sample* sample = par("secretive") ? new Secretive() : new Sample();
        sample->setCounter(sent);
        sample->setRoad(std::to_string(sent).c_str());
        sample->setByteLength(par("bytes"));
        sample->setChannelNumber(static_cast<int>(veins::Channel::cch));
        // Veins takes a NIC's id as its address.
        if (*par("recipient").stringValue()) sample->setRecipientAddress(getModuleByPath(par("recipient"))->getId());
        send(sample, "lowerLayerOut");
    }

    /** Sends each of the node's frames again, a while later. */
    void receiveSignal(cComponent*, simsignal_t, cObject* frame, cObject*) override
    {
        Enter_Method_Silent();
        scheduleAfter(par("replayAfter"), check_and_cast<pqsim::PqcFrame*>(frame)->dup());
    }

    void finish() override
    {
        recordScalar("received", received);
    }

    long sent = 0;
    long received = 0;
};

Define_Module(Talker);
