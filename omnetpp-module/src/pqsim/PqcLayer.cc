// SPDX-License-Identifier: GPL-2.0-or-later

// See PqcLayer.ned.

#include "Bridge.h"
#include "Fields.h"
#include "PqcCpu.h"
#include "PqcFrame.h"
#include "Warning.h"

#include "veins/modules/utility/Consts80211p.h"

#include <cctype>
#include <map>
#include <memory>

namespace pqsim {

using veins::BaseFrame1609_4;

class PqcLayer : public cSimpleModule {
public:
    ~PqcLayer() override
    {
        cancelAndDelete(timer);
    }

protected:
    void initialize() override;
    void handleMessage(cMessage* message) override;

private:
    /** A message that the CPU is protecting, or checking. */
    struct Held {
        std::unique_ptr<BaseFrame1609_4> message;
        simtime_t generated;
    };

    LayerSettings readSettings();
    void protect(std::unique_ptr<BaseFrame1609_4> message);
    void check(std::unique_ptr<cMessage> message);
    void poll();
    void transmit(const LayerEvent& event);
    void deliver(int64_t number);

    PqcCpu* cpu = nullptr;
    cMessage* timer = nullptr;
    bool passesThrough = false;
    cObjectFactory* beaconClass = nullptr;
    std::map<int64_t, Held> held;
};

Define_Module(PqcLayer);

namespace {

const simsignal_t messageSentSignal = cComponent::registerSignal("pqcMessageSent");
const simsignal_t messageDeliveredSignal = cComponent::registerSignal("pqcMessageDelivered");
const simsignal_t frameSentSignal = cComponent::registerSignal("pqcFrameSent");
const simsignal_t latencySignal = cComponent::registerSignal("pqcLatency");
const simsignal_t trustTimeSignal = cComponent::registerSignal("pqcTrustTime");
const simsignal_t backlogSignal = cComponent::registerSignal("pqcBacklog");
const simsignal_t handshakeTimeSignal = cComponent::registerSignal("pqcHandshakeTime");
const simsignal_t handshakeFailedSignal = cComponent::registerSignal("pqcHandshakeFailed");

/** "too_old" has the signal "pqcDroppedTooOld". */
simsignal_t dropSignal(const std::string& cause)
{
    std::string name = "pqcDropped";
    bool startsWord = true;
    for (char letter : cause) {
        if (letter != '_') name += startsWord ? static_cast<char>(std::toupper(letter)) : letter;
        startsWord = letter == '_';
    }
    return cComponent::registerSignal(name.c_str());
}

} // namespace

LayerSettings PqcLayer::readSettings()
{
    const auto span = [this](const char* name) { return toCore(par(name).doubleValue()); };
    LayerSettings settings;
    settings.protocol = par("protocol").stdstringValue();
    settings.kem = par("kem").stdstringValue();
    settings.signature = par("signature").stdstringValue();
    settings.countersignature = par("countersignature").stdstringValue();
    settings.modelled = par("modelled");
    settings.certificate_every = par("certificateEvery");
    settings.certificate_cache = par("certificateCache");
    settings.request_certificates = par("requestCertificates");
    settings.pseudonym_change = span("pseudonymChange");
    settings.max_age = span("maxAge");
    settings.announces_key = par("announcesKey");
    settings.announce_interval = span("announceInterval");
    settings.answer_delay = span("answerDelay");
    settings.answer_retries = par("answerRetries");
    settings.cpu_queue = par("cpuQueue");
    settings.message_queue = par("messageQueue");
    settings.reassembly_buffers = par("reassemblyBuffers");
    settings.tamper = par("tamper");
    return settings;
}

void PqcLayer::initialize()
{
    cpu = check_and_cast<PqcCpu*>(getModuleByPath("^.cpu"));
    beaconClass = cObjectFactory::get(par("beaconClass").stringValue());
    timer = new cMessage("security timer");
    passesThrough = !cpu->node().secure(coreNow(), readSettings());
    poll();
}

void PqcLayer::handleMessage(cMessage* message)
{
    const bool fromAbove = message->arrivedOn("upperLayerIn");
    if (passesThrough) {
        send(message, fromAbove ? "lowerLayerOut" : "upperLayerOut");
        return;
    }
    if (fromAbove) {
        protect(std::unique_ptr<BaseFrame1609_4>(check_and_cast<BaseFrame1609_4*>(message)));
    }
    else if (message != timer) {
        check(std::unique_ptr<cMessage>(message));
    }
    poll();
}

void PqcLayer::protect(std::unique_ptr<BaseFrame1609_4> message)
{
    emit(messageSentSignal, message.get());
    const Fields fields = readFields(*message);
    static std::set<std::string> reported;
    for (const std::string& field : fields.uncovered) {
        if (reported.insert(field).second)
            warn("the protection cannot cover " + field + ", so a change there goes unnoticed");
    }
    const int64_t number = message->getId();
    cpu->node().send(
        coreNow(), number, message->getByteLength(), slice(fields.bytes), beaconClass->isInstance(message.get()));
    held[number] = {std::move(message), simTime()};
}

void PqcLayer::check(std::unique_ptr<cMessage> message)
{
    const auto frame = dynamic_cast<PqcFrame*>(message.get());
    if (!frame) return emit(dropSignal("rejected"), true);

    std::unique_ptr<BaseFrame1609_4> original(frame->removeOriginal());
    const Fields fields = original ? readFields(*original) : Fields();
    // A copy that is replayed while the first is being checked must not take its place, so arrivals have numbers of
    // their own.
    const int64_t number = frame->handshake ? -1 : frame->getId();
    if (cpu->node().handle_frame(coreNow(), frame->sender, number, slice(frame->wsm), slice(fields.bytes)) &&
        original) {
        // The MAC may have changed the service channel, and it tells the application how the frame arrived.
        original->setChannelNumber(frame->getChannelNumber());
        original->setControlInfo(frame->removeControlInfo());
        held[number] = {std::move(original), frame->generated};
    }
}

void PqcLayer::poll()
{
    const LayerStep step = cpu->node().poll(coreNow());
    cpu->report();
    for (const LayerEvent& event : step.events) {
        switch (event.kind) {
        case LayerEventKind::Frame:
        case LayerEventKind::LastFrame:
            transmit(event);
            break;
        case LayerEventKind::Deliver:
            deliver(event.message);
            break;
        case LayerEventKind::Drop:
            held.erase(event.message);
            emit(dropSignal(std::string(event.name)), true);
            break;
        case LayerEventKind::Backlog:
            emit(backlogSignal, event.amount);
            break;
        case LayerEventKind::Trusted:
            emit(trustTimeSignal, fromCore(event.amount));
            break;
        case LayerEventKind::HandshakeCompleted:
            emit(handshakeTimeSignal, fromCore(event.amount));
            break;
        case LayerEventKind::HandshakeFailed:
            emit(handshakeFailedSignal, std::string(event.name).c_str());
            break;
        }
    }
    cancelEvent(timer);
    if (step.timeout >= 0) scheduleAt(fromCore(step.timeout), timer);
}

void PqcLayer::transmit(const LayerEvent& event)
{
    // Each frame is a new object: the MAC takes unicast copies of one for duplicates.
    auto frame = new PqcFrame("handshake");
    frame->wsm.assign(event.bytes.begin(), event.bytes.end());
    frame->sender = cpu->getId();
    frame->handshake = event.message < 0;
    frame->setByteLength(event.bytes.size() + cpu->node().link_bytes());
    frame->setChannelNumber(static_cast<int>(veins::Channel::cch));
    frame->setUserPriority(par("handshakeUserPriority"));
    if (!frame->handshake) {
        auto& [message, generated] = held.at(event.message);
        frame->generated = generated;
        frame->setName(message->getName());
        frame->setChannelNumber(message->getChannelNumber());
        frame->setUserPriority(message->getUserPriority());
        frame->setPsid(message->getPsid());
        frame->setRecipientAddress(message->getRecipientAddress());
        if (cObject* radioSettings = message->getControlInfo()) frame->setControlInfo(radioSettings->dup());
        if (event.kind == LayerEventKind::LastFrame) {
            frame->setOriginal(message.release());
            held.erase(event.message);
        }
    }
    emit(frameSentSignal, frame);
    send(frame, "lowerLayerOut");
}

void PqcLayer::deliver(int64_t number)
{
    auto& [message, generated] = held.at(number);
    emit(messageDeliveredSignal, message.get());
    emit(latencySignal, simTime() - generated);
    send(message.release(), "upperLayerOut");
    held.erase(number);
}

} // namespace pqsim
