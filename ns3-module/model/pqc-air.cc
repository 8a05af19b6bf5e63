// SPDX-License-Identifier: GPL-2.0-only

#include "pqc-air.h"

#include "ns3/double.h"
#include "ns3/net-device.h"
#include "ns3/node.h"
#include "ns3/object-factory.h"
#include "ns3/simulator.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace ns3::pqcfast
{

Site
Site::Of(Ptr<const SpectrumPhy> phy)
{
    Ptr<NetDevice> device = phy->GetDevice();
    return {PeekPointer(phy),
            device ? device->GetNode()->GetId() : uint32_t{Simulator::NO_CONTEXT},
            phy->GetMobility()->GetPosition()};
}

bool
Site::Hears(const Site& sender) const
{
    return phy != sender.phy && (node != sender.node || node == Simulator::NO_CONTEXT);
}

double
Site::SquaredDistanceTo(const Site& other) const
{
    const double x = position.x - other.position.x;
    const double y = position.y - other.position.y;
    const double z = position.z - other.position.z;
    return x * x + y * y + z * z;
}

bool
Signal::HasArrived() const
{
    const EventId& mark = transmission->mark;
    return Simulator::IsExpired(EventId(mark.PeekEventImpl(), start, 0, mark.GetUid()));
}

bool
Signal::EndsBefore(int64_t time, int64_t scheduled) const
{
    // Events of one instant run in the order of scheduling, and an end is scheduled on arrival.
    // One that was scheduled first therefore counts as a step earlier.
    return end - (start <= scheduled) < time;
}

namespace
{

/// Calls @p visit with the name and value of each attribute, which in these models are all numbers.
template <typename Visit>
void
ForEachSetting(const Object& model, Visit visit)
{
    const TypeId type = model.GetInstanceTypeId();
    for (size_t i = 0; i < type.GetAttributeN(); i++)
    {
        const TypeId::AttributeInformation attribute = type.GetAttribute(i);
        DoubleValue value;
        NS_ABORT_UNLESS(attribute.accessor->Get(&model, value));
        visit(attribute.name, value);
    }
}

template <typename Model>
Ptr<Model>
CopyOf(Ptr<Model> model)
{
    if (!model)
    {
        return nullptr;
    }
    ObjectFactory factory(model->GetInstanceTypeId().GetName());
    ForEachSetting(*model, [&](auto& name, auto& value) { factory.Set(name, value); });
    return factory.Create<Model>();
}

std::vector<double>
SettingsOf(Ptr<PropagationLossModel> loss, Ptr<PropagationDelayModel> delay, double maxLossDb)
{
    std::vector<double> settings{maxLossDb};
    auto add = [&](const Object& model) {
        settings.push_back(model.GetInstanceTypeId().GetUid());
        ForEachSetting(model, [&](auto&, auto& value) { settings.push_back(value.Get()); });
    };
    for (; loss; loss = loss->GetNext())
    {
        add(*loss);
    }
    if (delay)
    {
        add(*delay);
    }
    return settings;
}

} // namespace

Air::Air(Ptr<PropagationLossModel> loss,
         Ptr<PropagationDelayModel> delay,
         double maxLossDb,
         size_t radios)
    : m_loss(CopyOf(loss)),
      m_delay(CopyOf(delay)),
      m_maxLossDb(maxLossDb),
      m_settings(SettingsOf(loss, delay, maxLossDb)),
      m_lowest(INFINITY, INFINITY, INFINITY),
      m_highest(-INFINITY, -INFINITY, -INFINITY),
      m_longestFrame(MicroSeconds((6 + 127) * 32).GetTimeStep())
{
    for (auto last = m_loss; last && (loss = loss->GetNext()); last = last->GetNext())
    {
        last->SetNext(CopyOf(loss));
    }
    const int mostBits = 18;
    while (m_pathBits < mostBits && size_t{1} << m_pathBits < radios * radios)
    {
        m_pathBits++;
    }
    m_paths.resize(size_t{1} << m_pathBits);
}

bool
Air::SpreadsAs(Ptr<PropagationLossModel> loss,
               Ptr<PropagationDelayModel> delay,
               double maxLossDb) const
{
    return SettingsOf(loss, delay, maxLossDb) == m_settings;
}

void
Air::Include(const Vector& position)
{
    bool grown = false;
    for (auto axis : {&Vector::x, &Vector::y, &Vector::z})
    {
        grown |= position.*axis < m_lowest.*axis || position.*axis > m_highest.*axis;
        m_lowest.*axis = std::min(m_lowest.*axis, position.*axis);
        m_highest.*axis = std::max(m_highest.*axis, position.*axis);
    }
    if (grown && m_delay)
    {
        m_from->SetPosition(m_lowest);
        m_to->SetPosition(m_highest);
        m_longestDelay = m_delay->GetDelay(m_from, m_to).GetTimeStep();
    }
}

Path
Air::Compute(const Vector& from, const Vector& to)
{
    m_from->SetPosition(from);
    m_to->SetPosition(to);
    const double gainDb = m_loss ? m_loss->CalcRxPower(0, m_from, m_to) : 0;
    const int64_t delay = m_delay ? m_delay->GetDelay(m_from, m_to).GetTimeStep() : 0;
    return {std::pow(10.0, gainDb / 10.0), -gainDb > m_maxLossDb ? -1 : delay};
}

Path
Air::Between(const Site& from, const Site& to)
{
    const double squaredDistance = from.SquaredDistanceTo(to);
    uint64_t bits;
    std::memcpy(&bits, &squaredDistance, sizeof bits);
    // Round distances differ only in their highest bits, which multiplying alone would not spread.
    const uint64_t goldenRatio = 0x9e3779b97f4a7c15;
    KnownPath& known = m_paths[(bits ^ bits >> 32) * goldenRatio >> (64 - m_pathBits)];
    if (known.squaredDistance != squaredDistance)
    {
        known = {squaredDistance, Compute(from.position, to.position)};
    }
    return known.path;
}

Ptr<const Transmission>
Air::Add(const Site& from,
         double power,
         Ptr<SpectrumSignalParameters> parameters,
         Ptr<const Packet> frame)
{
    Include(from.position);
    auto added = Create<Transmission>();
    added->serial = m_nextSerial++;
    added->from = from;
    added->sent = Simulator::Now().GetTimeStep();
    added->duration = parameters->duration.GetTimeStep();
    added->power = power;
    added->mark = Simulator::ScheduleNow(+[] {});
    added->parameters = parameters;
    added->frame = frame;
    m_longestFrame = std::max(m_longestFrame, frame ? added->duration : 0);

    // A radio looks back no further than to the start of the frame that it is receiving.
    const int64_t horizon = added->sent - m_longestFrame - m_longestDelay;
    auto isOver = [horizon](const auto& old) { return old->sent + old->duration < horizon; };
    m_recent.erase(std::remove_if(m_recent.begin(), m_recent.end(), isOver), m_recent.end());
    m_recent.push_back(added);
    return added;
}

uint64_t
Air::GetNextSerial() const
{
    return m_nextSerial;
}

const std::vector<Signal>&
Air::SignalsAt(const Site& site, int64_t since, uint64_t first, uint64_t last)
{
    m_signals.clear();
    for (const Ptr<const Transmission>& recent : m_recent)
    {
        const Transmission& one = *recent;
        if (one.sent + one.duration + m_longestDelay < since || one.serial < first ||
            one.serial >= last || !site.Hears(one.from))
        {
            continue;
        }
        const auto [gain, delay] = Between(one.from, site);
        const int64_t start = one.sent + delay;
        if (delay >= 0 && start + one.duration >= since)
        {
            // Signals rarely overtake each other, so the place is nearly always the last.
            auto place = m_signals.end();
            while (place != m_signals.begin() && std::prev(place)->start > start)
            {
                --place;
            }
            m_signals.insert(place, {start, start + one.duration, gain, one.power * gain, &one});
        }
    }
    return m_signals;
}

} // namespace ns3::pqcfast
