// SPDX-License-Identifier: GPL-2.0-or-later

// Not part of the module's interface.

#pragma once

#include "Bridge.h"

#include "veins/modules/messages/BaseFrame1609_4_m.h"
#include "veins/modules/phy/PhyLayer80211p.h"

#include <cmath>

namespace pqsim {

/** Veins' PHY, which also tells the core what it sends, and how strongly it hears each frame. */
class ReportingPhy : public veins::PhyLayer80211p {
protected:
    virtual World& core() = 0;
    virtual uint32_t node() const = 0;
    /** Fills in the label, the source and the WSM, if the payload is one of the core's. */
    virtual void describe(const veins::BaseFrame1609_4& payload, SentFrame& frame) const = 0;

    std::unique_ptr<veins::AirFrame> encapsMsg(omnetpp::cPacket* macFrame) override
    {
        SentFrame sent{-1, 0, {}, 0, static_cast<size_t>(macFrame->getByteLength()), 0};
        if (const auto payload = dynamic_cast<veins::BaseFrame1609_4*>(macFrame->getEncapsulatedPacket())) {
            sent.user_priority = payload->getUserPriority();
            describe(*payload, sent);
        }
        auto frame = PhyLayer80211p::encapsMsg(macFrame);
        sent.airtime = std::llround(frame->getDuration().dbl() * 1e9);
        core().start_frame(coreNow(), node(), sent);
        return frame;
    }

    void changeListeningChannel(veins::Channel channel) override
    {
        PhyLayer80211p::changeListeningChannel(channel);
        listeningHz = veins::IEEE80211ChannelFrequencies.at(channel);
    }

    void handleAirFrameStartReceive(veins::AirFrame* frame) override
    {
        // Veins goes on to send the frame to this module again.
        const auto sender = dynamic_cast<ReportingPhy*>(frame->getSenderModule());
        PhyLayer80211p::handleAirFrameStartReceive(frame);
        const double sensitivityDbm = toDbm(minPowerLevel);
        const double noiseDbm = noiseFloorValue > 0 ? toDbm(noiseFloorValue) : sensitivityDbm;
        if (faintestMw == 0) faintestMw = std::pow(10, faintest_dbm(noiseDbm) / 10);
        veins::Signal& signal = frame->getSignal();
        const bool isOnChannel = signal.getSpectrum().freqAt(signal.getCenterFrequencyIndex()) == listeningHz;
        if (!isOnChannel || signal.smallerAtCenterFrequency(faintestMw)) return;

        core().hear_frame(coreNow(), node(),
            {sender ? int64_t{sender->node()} : -1, toCore(signal.getReceptionEnd()),
                toDbm(signal.getAtCenterFrequency()), noiseDbm, sensitivityDbm});
    }

private:
    static double toDbm(double milliwatts)
    {
        return 10 * std::log10(milliwatts);
    }

    double listeningHz = veins::IEEE80211ChannelFrequencies.at(veins::Channel::cch);
    double faintestMw = 0;
};

} // namespace pqsim
