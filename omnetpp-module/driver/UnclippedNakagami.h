// SPDX-License-Identifier: GPL-2.0-or-later

#pragma once

#include "veins/base/phyLayer/AnalogueModel.h"
#include "veins/base/toolbox/Signal.h"

namespace pqsim {

/**
 * Nakagami fading with a mean gain of one. Veins' NakagamiFading cuts every gain above one off, which takes about 40 %
 * of the mean power away, and lets no frame reach further than it would without fading.
 */
class UnclippedNakagami : public veins::AnalogueModel {
public:
    UnclippedNakagami(omnetpp::cComponent* owner, double nearMetres, double mNear, double mFar)
        : AnalogueModel(owner)
        , random(owner->getRNG(0))
        , nearMetres(nearMetres)
        , mNear(mNear)
        , mFar(mFar)
    {
    }

    void filterSignal(veins::Signal* signal) override
    {
        const double metres =
            signal->getSenderPoa().pos.getPositionAt().distance(signal->getReceiverPoa().pos.getPositionAt());
        const double m = metres < nearMetres ? mNear : mFar;
        *signal *= omnetpp::gamma_d(random, m, 1 / m);
    }

private:
    omnetpp::cRNG* const random;
    const double nearMetres;
    const double mNear;
    const double mFar;
};

} // namespace pqsim
