// SPDX-License-Identifier: GPL-2.0-or-later

// See PqcPhy.ned.

#include "PqcCpu.h"
#include "PqcFrame.h"
#include "ReportingPhy.h"

#include "veins/base/modules/BaseMobility.h"

namespace pqsim {

class PqcPhy : public ReportingPhy {
    using cListener::receiveSignal;

    void initialize(int stage) override
    {
        cpu = check_and_cast<PqcCpu*>(getModuleByPath("^.cpu"));
        ReportingPhy::initialize(stage);
    }

    World& core() override
    {
        return cpu->world();
    }

    uint32_t node() const override
    {
        return *cpu->node;
    }

    void describe(const veins::BaseFrame1609_4& payload, SentFrame& sent) const override
    {
        if (const auto frame = dynamic_cast<const PqcFrame*>(&payload)) {
            sent.label = frame->label;
            sent.source = frame->source;
            sent.wsm = slice(frame->wsm);
        }
    }

    void receiveSignal(cComponent* source, simsignal_t signal, cObject* object, cObject* details) override
    {
        ReportingPhy::receiveSignal(source, signal, object, details);
        if (signal != veins::BaseMobility::mobilityStateChangedSignal) return;
        const veins::Coord position = antennaPosition.getPositionAt();
        World& world = core();
        world.move_station(coreNow(), node(), position.x, position.y);
    }

    PqcCpu* cpu = nullptr;
};

Define_Module(PqcPhy);

} // namespace pqsim
