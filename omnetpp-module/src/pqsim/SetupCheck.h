// SPDX-License-Identifier: GPL-2.0-or-later

#pragma once

#include <omnetpp.h>

#include <map>
#include <set>
#include <string>

namespace pqsim {

/**
 * Finds the settings that would do nothing. OMNeT++ passes over an ini key that matches no parameter, so this watches
 * the whole run from the moment that the library is loaded, even if the network has no module of pqsim's.
 */
class SetupCheck : public omnetpp::cISimulationLifecycleListener, public omnetpp::cListener {
public:
    /** What the layers of the present run have told. */
    struct Run {
        bool hasLayer = false;
        bool needsAnnouncer = false;
        bool hasAnnouncer = false;
        /** Those that `beaconClass` names, and those of them that were sent. */
        std::set<std::string> beaconClasses;
        std::set<std::string> beaconClassesSent;
    };

    static SetupCheck& instance();

    /** Warns the first time in a run that it is given this text. */
    void warnOnce(const std::string& warning);

    Run run;

private:
    using cListener::receiveSignal;

    void lifecycleEvent(omnetpp::SimulationLifecycleEventType event, omnetpp::cObject*) override;
    void receiveSignal(
        omnetpp::cComponent*, omnetpp::simsignal_t, omnetpp::cObject* change, omnetpp::cObject*) override;
    void checkTree(omnetpp::cModule& module);
    void checkRadio(omnetpp::cModule& module);
    void checkParameters(omnetpp::cModule& module);
    void checkEnd();

    /** The first ini key that names pqsim's NIC, if any does. */
    std::string request;
    /** Whether a later or more specific key has given some host another NIC, as a baseline does. */
    bool overridden = false;
    std::set<std::string> warned;
    /** The keys of a campaign's `program.parameters` that have matched no parameter yet. */
    std::map<std::string, omnetpp::cPatternMatcher> unmatched;
};

} // namespace pqsim
