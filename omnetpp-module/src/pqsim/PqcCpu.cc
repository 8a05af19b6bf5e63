// SPDX-License-Identifier: GPL-2.0-or-later

#include "PqcCpu.h"

#include "Bridge.h"
#include "Recording.h"
#include "SetupCheck.h"

#include "veins/base/utils/FindModule.h"

using namespace omnetpp;

namespace pqsim {

Define_Module(PqcCpu);

namespace {

const simsignal_t timeSignal = cComponent::registerSignal("pqcOperationTime");
const simsignal_t waitSignal = cComponent::registerSignal("pqcOperationWait");
const simsignal_t energySignal = cComponent::registerSignal("pqcOperationEnergy");
const simsignal_t estimatedSignal = cComponent::registerSignal("pqcOperationEstimated");

bool isOnRoadsideUnit(cModule& cpu)
{
    const cModule* host = veins::FindModule<>::findHost(&cpu);
    return host && host->isName("rsu");
}

} // namespace

PqcCpu::PqcCpu() = default;

PqcCpu::~PqcCpu()
{
    if (node) Recording::instance().remove(*node);
    cancelAndDelete(timer);
}

void PqcCpu::initialize()
{
    world();
}

/** OMNeT++'s own `sum` passes over NaN, and would give 0 J where the power is unknown. */
void PqcCpu::finish()
{
    recordScalar("operationEnergy:sum", joules, "J");
}

World& PqcCpu::world()
{
    World& core = Recording::instance().world();
    if (!node) {
        node = Recording::instance().takeNumber();
        const std::string device = par("device");
        report(core.add_node(*node, {device, "central", 0, isOnRoadsideUnit(*this), false}));
    }
    return core;
}

void PqcCpu::addFigure(const std::string& name, double value)
{
    world().add_figure(name, value);
}

void PqcCpu::report(const Step& step)
{
    Enter_Method_Silent();
    for (const Output& output : step.outputs) {
        if (output.action == Action::Warning) SetupCheck::instance().warnOnce(std::string(output.text));
        if (output.action != Action::Work) continue;
        const double energy = output.amount * (output.time / 1e9);
        emit(timeSignal, fromCore(output.time));
        emit(waitSignal, fromCore(output.wait));
        emit(energySignal, energy);
        if (simTime() >= getSimulation()->getWarmupPeriod()) joules += energy;
        emit(estimatedSignal, output.is_estimated);
    }
}

void PqcCpu::compute(
    Operation operation, const std::string& algorithm, std::vector<const PqcBytes*> operands, Done done)
{
    const int callerId = getSimulation()->getContextModule()->getId();
    Enter_Method_Silent();
    const PqcBytes none;
    operands.resize(3, &none);
    World& core = world();
    const Computed result = core.compute(
        coreNow(), *node, operation, {algorithm, slice(*operands[0]), slice(*operands[1]), slice(*operands[2])});
    report(result.step);

    PqcBytes publicBytes(result.public_bytes.begin(), result.public_bytes.end());
    PqcBytes secretBytes(result.secret_bytes.begin(), result.secret_bytes.end());
    pending.push_back({fromCore(result.done), callerId,
        std::bind(std::move(done), result.ok, std::move(publicBytes), std::move(secretBytes))});
    if (!timer) timer = new cMessage("operation done");
    if (!timer->isScheduled()) scheduleAt(pending.front().due, timer);
}

void PqcCpu::handleMessage(cMessage*)
{
    const Pending finished = std::move(pending.front());
    pending.pop_front();
    if (!pending.empty()) scheduleAt(pending.front().due, timer);
    if (cModule* caller = getSimulation()->getModule(finished.callerId)) {
        cContextSwitcher context(caller);
        finished.callback();
    }
}

void PqcCpu::generateKeyPair(const std::string& algorithm, std::function<void(PqcKeyPair)> done)
{
    compute(Operation::Keygen, algorithm, {}, [done](bool, PqcBytes publicKey, PqcBytes secretKey) {
        done({publicKey, secretKey});
    });
}

void PqcCpu::encapsulate(
    const std::string& kem, const PqcBytes& publicKey, std::function<void(std::optional<PqcEncapsulation>)> done)
{
    compute(Operation::Encaps, kem, {&publicKey}, [done](bool ok, PqcBytes ciphertext, PqcBytes secret) {
        done(ok ? std::optional(PqcEncapsulation{ciphertext, secret}) : std::nullopt);
    });
}

void PqcCpu::decapsulate(const std::string& kem, const PqcBytes& secretKey, const PqcBytes& ciphertext,
    std::function<void(std::optional<PqcBytes>)> done)
{
    compute(Operation::Decaps, kem, {&secretKey, &ciphertext},
        [done](bool ok, PqcBytes, PqcBytes secret) { done(ok ? std::optional(secret) : std::nullopt); });
}

void PqcCpu::sign(
    const std::string& scheme, const PqcBytes& secretKey, const PqcBytes& message, std::function<void(PqcBytes)> done)
{
    compute(Operation::Sign, scheme, {&secretKey, &message},
        [done](bool, PqcBytes signature, PqcBytes) { done(signature); });
}

void PqcCpu::verify(const std::string& scheme, const PqcBytes& publicKey, const PqcBytes& message,
    const PqcBytes& signature, std::function<void(bool)> done)
{
    compute(Operation::Verify, scheme, {&publicKey, &message, &signature},
        [done](bool ok, PqcBytes, PqcBytes) { done(ok); });
}

} // namespace pqsim
