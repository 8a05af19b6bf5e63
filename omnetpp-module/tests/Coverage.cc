// SPDX-License-Identifier: GPL-2.0-or-later

#include "Sample_m.h"
#include "pqsim/Fields.h"

#include <cmath>
#include <functional>
#include <map>

using namespace omnetpp;

/** Fails unless the smallest change to any field changes what is signed. */
class Coverage : public cSimpleModule {
    void initialize() override
    {
        Sample sample;
        sample.setCounter(UINT64_MAX);
        sample.setSpeed(25);
        sample.appendRoute({});
        sample.setTrailer(new Trailer());
        sample.encapsulate(new Sample());
        const pqsim::Fields before = pqsim::readFields(sample);
        if (!before.uncovered.empty()) throw cRuntimeError("%s is not covered", before.uncovered.begin()->c_str());

        const std::map<std::string, std::function<void(Sample&)>> changes{
            {"bool", [](Sample& s) { s.setBraking(true); }},
            {"byte", [](Sample& s) { s.setLane(1); }},
            {"large integer", [](Sample& s) { s.setCounter(UINT64_MAX - 1); }},
            {"double", [](Sample& s) { s.setSpeed(std::nextafter(25, 26)); }},
            {"string", [](Sample& s) { s.setRoad("A3"); }},
            {"enum", [](Sample& s) { s.setLight(GREEN); }},
            {"address", [](Sample& s) { s.setAuthor(7); }},
            {"array", [](Sample& s) { s.setWheels(3, 1); }},
            {"array size", [](Sample& s) { s.appendRoute({}); }},
            {"position in a struct", [](Sample& s) { s.getRouteForUpdate(0).place.y = 1e-9; }},
            {"time in a struct", [](Sample& s) { s.getRouteForUpdate(0).time.setRaw(1); }},
            {"owned object", [](Sample& s) { s.getTrailerForUpdate()->setWeight(1); }},
            {"missing object", [](Sample& s) { delete s.removeTrailer(); }},
            {"base class", [](Sample& s) { s.setRecipientAddress(3); }},
            {"length", [](Sample& s) { s.addBitLength(1); }},
            {"inner packet", [](Sample& s) { static_cast<Sample*>(s.getEncapsulatedPacket())->setLane(1); }},
        };
        for (const auto& [name, change] : changes) {
            Sample changed(sample);
            if (pqsim::readFields(changed).bytes != before.bytes) throw cRuntimeError("a copy differs");
            change(changed);
            if (pqsim::readFields(changed).bytes == before.bytes) throw cRuntimeError("unnoticed: %s", name.c_str());
        }
        recordScalar("changesNoticed", changes.size());
    }
};

Define_Module(Coverage);
