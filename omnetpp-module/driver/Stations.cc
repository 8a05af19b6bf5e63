// SPDX-License-Identifier: GPL-2.0-or-later

// The modules of network.ned.

#include "Stations.h"

#include "../src/pqsim/ReportingPhy.h"
#include "UnclippedNakagami.h"

#include "veins/base/connectionManager/ChannelAccess.h"
#include "veins/base/modules/BaseMobility.h"
#include "veins/modules/messages/BaseFrame1609_4_m.h"
#include "veins/modules/obstacle/ObstacleControl.h"

#include <memory>
#include <vector>

namespace pqsim {

World* activeWorld = nullptr;

namespace {

int64_t now()
{
    return simTime().inUnit(SIMTIME_NS);
}

/** One of the core's frames. Veins copies it for each receiver. */
struct Wsm : veins::BaseFrame1609_4 {
    std::shared_ptr<const Output> content;

    Wsm* dup() const override
    {
        return new Wsm(*this);
    }
};

rust::Slice<const uint8_t> bytesOf(const Output& frame)
{
    return {frame.bytes.data(), frame.bytes.size()};
}

} // namespace

class Place : public veins::BaseMobility {
public:
    void moveTo(const veins::Coord& position)
    {
        Enter_Method_Silent();
        move.setStart(position);
        updatePosition();
    }
};

class Stations : public cSimpleModule {
public:
    ~Stations() override
    {
        cancelAndDelete(timer);
    }

    void apply(Step step);

    const V2xSettings settings = activeWorld->v2x_settings();

private:
    void initialize() override
    {
        scheduleAt(0, timer);
    }

    void handleMessage(cMessage*) override
    {
        if (simTime() == 0 && stations.empty() && settings.has_buildings) addBuildings();
        apply(activeWorld->handle_timeout(now(), 0));
    }

    /** Veins' playground starts at zero. */
    veins::Coord toCoord(double east, double north) const
    {
        return {east - settings.south_west[0], north - settings.south_west[1], settings.antenna_height_m};
    }

    void addBuildings();
    void add(uint32_t node);
    void remove(uint32_t node);

    cMessage* timer = new cMessage("timer");
    std::vector<cModule*> stations;
};

class Port : public cSimpleModule {
public:
    uint32_t node = 0;
    Stations* stations = nullptr;

    void broadcast(Output frame)
    {
        Enter_Method_Silent();
        auto wsm = new Wsm();
        wsm->setByteLength(frame.bytes.size() + activeWorld->link_bytes());
        wsm->setChannelNumber(static_cast<int>(veins::Channel::cch));
        wsm->setUserPriority(stations->settings.user_priority);
        wsm->content = std::make_shared<const Output>(std::move(frame));
        send(wsm, "out");
    }

private:
    void handleMessage(cMessage* message) override
    {
        const auto frame = check_and_cast<Wsm*>(message)->content;
        delete message;
        stations->apply(
            activeWorld->handle_frame(now(), node, frame->node, frame->source, frame->label, -1, bytesOf(*frame), {}));
    }
};

class Phy : public ReportingPhy {
public:
    uint32_t station = 0;

private:
    std::unique_ptr<veins::AnalogueModel> getAnalogueModelFromName(std::string name, ParameterMap& given) override
    {
        if (name != "UnclippedNakagami") return ReportingPhy::getAnalogueModelFromName(name, given);
        return std::make_unique<UnclippedNakagami>(
            this, given.at("near").doubleValue(), given.at("mNear").doubleValue(), given.at("mFar").doubleValue());
    }

    World& core() override
    {
        return *activeWorld;
    }

    uint32_t node() const override
    {
        return station;
    }

    void describe(const veins::BaseFrame1609_4& payload, SentFrame& sent) const override
    {
        const Output& frame = *check_and_cast<const Wsm*>(&payload)->content;
        sent.label = frame.label;
        sent.source = frame.source;
        sent.wsm = bytesOf(frame);
    }
};

void Stations::apply(Step step)
{
    Enter_Method_Silent();
    for (Output& output : step.outputs) {
        const uint32_t node = output.node;
        if (output.action == Action::Departed) {
            remove(node);
        }
        else if (output.action == Action::Moved) {
            if (node == stations.size()) add(node);
            const auto [x, y] = output.position;
            check_and_cast<Place*>(stations.at(node)->getSubmodule("mobility"))->moveTo(toCoord(x, y));
        }
        else {
            check_and_cast<Port*>(stations.at(node)->getSubmodule("port"))->broadcast(std::move(output));
        }
    }
    const SimTime timeout = std::max(SimTime(step.timeout, SIMTIME_NS), simTime());
    if (step.timeout < 0) {
        cancelEvent(timer);
    }
    else if (!timer->isScheduled() || timer->getArrivalTime() != timeout) {
        rescheduleAt(timeout, timer);
    }
}

void Stations::addBuildings()
{
    const auto obstacles = check_and_cast<veins::ObstacleControl*>(getModuleByPath("^.obstacles"));
    for (const Building& building : activeWorld->buildings()) {
        std::vector<veins::Coord> corners;
        for (size_t i = 0; i < building.outline.size(); i += 2) {
            corners.push_back(toCoord(building.outline[i], building.outline[i + 1]));
        }
        obstacles->addFromTypeAndShape("", "building", corners);
    }
}

void Stations::add(uint32_t node)
{
    const std::string name = "station" + std::to_string(node);
    cModule* station = stations.emplace_back(cModuleType::get("Station")->create(name.c_str(), getParentModule()));
    station->finalizeParameters();
    station->buildInside();
    auto port = check_and_cast<Port*>(station->getSubmodule("port"));
    port->node = node;
    port->stations = this;
    check_and_cast<Phy*>(station->getModuleByPath(".nic.phy80211p"))->station = node;
    station->callInitialize();
}

void Stations::remove(uint32_t node)
{
    cModule* station = std::exchange(stations.at(node), nullptr);
    cModule* nic = station->getSubmodule("nic");
    veins::ChannelAccess::getConnectionManager(nic)->unregisterNic(nic);
    station->callFinish();
    station->deleteModule();
}

Define_Module(Phy);
Define_Module(Place);
Define_Module(Port);
Define_Module(Stations);

} // namespace pqsim
