// SPDX-License-Identifier: GPL-2.0-or-later

#include "SetupCheck.h"

#include "Recording.h"
#include "Warning.h"

#include "veins/modules/mac/ieee80211p/Mac1609_4.h"

#include <cstring>

using namespace omnetpp;

namespace pqsim {

EXECUTE_ON_STARTUP(getEnvir()->addLifecycleListener(&SetupCheck::instance()));

namespace {

bool namesOurNic(const char* value)
{
    return value && std::strstr(value, "PqcNic80211p");
}

std::string findRequest()
{
    const std::vector<const char*> pairs = getEnvir()->getConfigEx()->getKeyValuePairs();
    for (size_t key = 0; key < pairs.size(); key += 2) {
        // Options such as `description` have no module before them.
        if (std::strchr(pairs[key], '.') && namesOurNic(pairs[key + 1])) return pairs[key];
    }
    return "";
}

} // namespace

SetupCheck& SetupCheck::instance()
{
    // Never destroyed, since OMNeT++ may be gone before this library is.
    static auto check = new SetupCheck();
    return *check;
}

void SetupCheck::warnOnce(const std::string& warning)
{
    if (warned.insert(warning).second) warn(warning);
}

void SetupCheck::lifecycleEvent(SimulationLifecycleEventType event, cObject*)
{
    if (event == LF_PRE_NETWORK_SETUP) {
        run = {};
        request = findRequest();
        overridden = false;
        warned.clear();
        for (const rust::String& given : Recording::campaign().parameters) {
            const std::string key(given);
            const size_t dot = key.rfind('.');
            // OMNeT++ itself refuses an option that it does not know. Their names have dashes.
            const bool isOption = dot == std::string::npos || key.find('-', dot) != std::string::npos ||
                opp_stringendswith(key.c_str(), ".typename");
            if (!isOption) unmatched.try_emplace(key, key.c_str(), true, true, true);
        }
    }
    else if (event == LF_PRE_NETWORK_INITIALIZE && !request.empty()) {
        checkTree(*getSimulation()->getSystemModule());
        getSimulation()->getSystemModule()->subscribe(POST_MODEL_CHANGE, this);
    }
    else if (event == LF_PRE_NETWORK_FINISH) {
        checkEnd();
    }
}

void SetupCheck::receiveSignal(cComponent*, simsignal_t, cObject* change, cObject*)
{
    if (const auto built = dynamic_cast<cPostModuleBuildNotification*>(change)) {
        checkRadio(*built->module);
        checkParameters(*built->module);
    }
}

void SetupCheck::checkTree(cModule& module)
{
    checkRadio(module);
    checkParameters(module);
    for (cModule::SubmoduleIterator submodule(&module); !submodule.end(); ++submodule) {
        checkTree(**submodule);
    }
}

void SetupCheck::checkRadio(cModule& module)
{
    if (!dynamic_cast<veins::Mac1609_4*>(&module)) return;
    const cModule* nic = module.getParentModule();
    const cModule* host = nic->getParentModule();
    if (!host || nic->hasSubmodule("pqc")) return;

    const cConfigurationEx* config = getEnvir()->getConfigEx();
    const char* byParameter = config->getParameterValue(host->getFullPath().c_str(), "nicType", true);
    const char* byTypename = config->getParameterValue(nic->getFullPath().c_str(), "typename", true);
    if (namesOurNic(byParameter) || namesOurNic(byTypename)) {
        throw cRuntimeError("pqsim: %s cannot take PqcNic80211p, so nothing that it sends would be secured. In %s, "
                            "declare the NIC as `%s: <nicType> like org.car2x.veins.modules.nic.INic80211p`, and add "
                            "the parameter `string nicType = default(\"%s\");`",
            host->getFullPath().c_str(), host->getNedTypeName(), nic->getName(), nic->getNedTypeName());
    }
    if (byParameter || byTypename) {
        overridden = true;
        return;
    }
    const std::string hosts = std::string(host->getName()) + (host->isVector() ? "[*]" : "");
    warnOnce("no nicType matches " + hosts + ", which sends unsecured and cannot read secured messages. Set **." +
        hosts + ".nicType to \"org.pqsim.PqcNic80211p\", or to \"Nic80211p\" if that is meant");
}

void SetupCheck::checkParameters(cModule& module)
{
    for (int i = 0; i < module.getNumParams() && !unmatched.empty(); i++) {
        const std::string path = module.par(i).getFullPath();
        for (auto key = unmatched.begin(); key != unmatched.end();) {
            key = key->second.matches(path.c_str()) ? unmatched.erase(key) : std::next(key);
        }
    }
}

/** Cars come during the run, so only its end shows that none had what was needed. */
void SetupCheck::checkEnd()
{
    if (!request.empty() && !run.hasLayer && !overridden) {
        throw cRuntimeError("pqsim: nothing was secured, since no host took PqcNic80211p. Make the key %s match hosts "
                            "that declare `nic: <nicType> like INic80211p`",
            request.c_str());
    }
    if (!unmatched.empty() && !request.empty()) {
        throw cRuntimeError(
            "pqsim: program.parameters has %s, which matched no parameter", unmatched.begin()->first.c_str());
    }
    if (run.needsAnnouncer && !run.hasAnnouncer) {
        throw cRuntimeError("pqsim: no node announced a key, so \"kem-broadcast\" delivered nothing. Set "
                            "nic.pqc.announcesKey = true on at least one");
    }
    for (const std::string& name : run.beaconClasses) {
        if (!run.beaconClassesSent.count(name))
            warn("no message was or held a " + name + ", which beaconClass names, so each carried the certificate");
    }
}

} // namespace pqsim
