// SPDX-License-Identifier: GPL-2.0-only

#include "pqc-fast-channel.h"

#include "pqc-fast-radio.h"

#include "ns3/antenna-model.h"
#include "ns3/lr-wpan-spectrum-value-helper.h"
#include "ns3/packet-burst.h"
#include "ns3/simulator.h"

#include <iostream>
#include <optional>
#include <typeinfo>
#include <unordered_map>

namespace ns3
{

NS_OBJECT_ENSURE_REGISTERED(PqcFastChannel);

namespace pqcfast
{

/// The radios that could lock onto a sender's frames, in the stock channel's order.
struct Audience
{
    struct Member
    {
        Radio* radio;
        int64_t delay;
    };

    Vector position;
    double power{-1};
    size_t radiosConsidered{0};
    std::vector<Member> members;
};

/// Whether the loss is a function of distance that never falls.
static bool
GrowsWithDistance(const PropagationLossModel& loss)
{
    return typeid(loss) == typeid(LogDistancePropagationLossModel) ||
           typeid(loss) == typeid(ThreeLogDistancePropagationLossModel) ||
           typeid(loss) == typeid(FriisPropagationLossModel) ||
           typeid(loss) == typeid(RangePropagationLossModel);
}

} // namespace pqcfast

struct PqcFastChannel::State
{
    const pqcfast::Audience& AudienceOf(const pqcfast::Site& sender, double power);

    std::optional<pqcfast::Air> air;
    /// A PHY is not ready when it is added, so it is attached at the next transmission.
    std::vector<Ptr<SpectrumPhy>> added;
    /// Those that were attached, with their radios at the same index.
    std::vector<Ptr<SpectrumPhy>> phys;
    std::vector<Ptr<pqcfast::Radio>> radios;
    std::vector<pqcfast::Site> sites;
    size_t present{0};
    double weakestFrame{INFINITY};
    std::unordered_map<const SpectrumPhy*, pqcfast::Audience> audiences;
};

const pqcfast::Audience&
PqcFastChannel::State::AudienceOf(const pqcfast::Site& sender, double power)
{
    pqcfast::Audience& audience = audiences[sender.phy];
    if (audience.power == power && audience.radiosConsidered == radios.size() &&
        CalculateDistance(audience.position, sender.position) == 0)
    {
        return audience;
    }
    audience = {sender.position, power, radios.size(), {}};
    double tooFar = INFINITY;
    for (size_t i = 0; i < sites.size(); i++)
    {
        const double squaredDistance = sender.SquaredDistanceTo(sites[i]);
        if (squaredDistance >= tooFar || !sites[i].Hears(sender))
        {
            continue;
        }
        const auto [gain, delay] = air->Between(sender, sites[i]);
        if (delay < 0 || power * gain < weakestFrame)
        {
            tooFar = squaredDistance;
        }
        else
        {
            audience.members.push_back({PeekPointer(radios[i]), delay});
        }
    }
    return audience;
}

TypeId
PqcFastChannel::GetTypeId()
{
    static TypeId tid = TypeId("ns3::PqcFastChannel")
                            .SetParent<SingleModelSpectrumChannel>()
                            .SetGroupName("Pqc")
                            .AddConstructor<PqcFastChannel>();
    return tid;
}

PqcFastChannel::PqcFastChannel()
    : m_state(std::make_unique<State>())
{
}

PqcFastChannel::~PqcFastChannel()
{
    for (const Ptr<pqcfast::Radio>& radio : m_state->radios)
    {
        radio->Detach();
    }
}

const std::string&
PqcFastChannel::GetFallbackReason() const
{
    return m_fallbackReason;
}

void
PqcFastChannel::AddRx(Ptr<SpectrumPhy> phy)
{
    const size_t before = GetNDevices();
    SingleModelSpectrumChannel::AddRx(phy);
    if (GetNDevices() > before && m_fallbackReason.empty())
    {
        m_state->added.push_back(phy);
    }
}

void
PqcFastChannel::RemoveRx(Ptr<SpectrumPhy> phy)
{
    SingleModelSpectrumChannel::RemoveRx(phy);
    State& state = *m_state;
    state.added.erase(std::remove(state.added.begin(), state.added.end(), phy), state.added.end());
    const size_t index = std::find(state.phys.begin(), state.phys.end(), phy) - state.phys.begin();
    if (m_fallbackReason.empty() && index < state.phys.size() && !state.radios[index]->HasLeft())
    {
        state.radios[index]->Leave();
        state.present--;
    }
}

void
PqcFastChannel::StartTx(Ptr<SpectrumSignalParameters> params)
{
    if (m_fallbackReason.empty())
    {
        const char* obstacle = Send(params);
        if (!obstacle)
        {
            return;
        }
        FallBack(obstacle);
    }
    SingleModelSpectrumChannel::StartTx(params);
}

const char*
PqcFastChannel::FindObstacleInModels()
{
    for (auto loss = m_propagationLoss; loss; loss = loss->GetNext())
    {
        if (!pqcfast::GrowsWithDistance(*loss))
        {
            return "the propagation loss depends on more than distance";
        }
    }
    const PropagationDelayModel* delay = PeekPointer(m_propagationDelay);
    if (delay && typeid(*delay) != typeid(ConstantSpeedPropagationDelayModel))
    {
        return "the propagation delay depends on more than distance";
    }
    if (m_spectrumPropagationLoss || m_phasedArraySpectrumPropagationLoss)
    {
        return "the propagation loss depends on frequency";
    }
#if __has_include("ns3/spectrum-transmit-filter.h")
    if (m_filter)
    {
        return "the channel has a transmit filter";
    }
#endif
    AggregateIterator aggregates = GetAggregateIterator();
    aggregates.Next();
    if (aggregates.HasNext())
    {
        return "an object, such as a wraparound model, is aggregated to the channel";
    }
    if (!m_pathLossTrace.IsEmpty() || !m_gainTrace.IsEmpty())
    {
        return "the PathLoss and Gain traces report every pair of radios";
    }
    std::optional<pqcfast::Air>& air = m_state->air;
    if (!air)
    {
        air.emplace(m_propagationLoss, m_propagationDelay, m_maxLossDb, GetNDevices());
    }
    return air->SpreadsAs(m_propagationLoss, m_propagationDelay, m_maxLossDb)
               ? nullptr
               : "the propagation changed";
}

const char*
PqcFastChannel::AttachNewRadios()
{
    State& state = *m_state;
    for (const Ptr<SpectrumPhy>& phy : std::exchange(state.added, {}))
    {
        if (const char* obstacle = pqcfast::Radio::FindObstacle(phy))
        {
            return obstacle;
        }
        if (!state.audiences.try_emplace(PeekPointer(phy)).second)
        {
            return "a radio joined the channel twice, or after it had sent";
        }
        auto radio =
            pqcfast::Radio::Attach(phy, *state.air, MakeCallback(&PqcFastChannel::FallBack, this));
        state.phys.push_back(phy);
        state.radios.push_back(radio);
        state.sites.push_back(radio->GetSite());
        state.present++;
        state.weakestFrame = std::min(state.weakestFrame, radio->GetWeakestFrame());
        if (const char* change = radio->FindChange())
        {
            return change;
        }
        if (radio->GetChannelNumber() != state.radios.front()->GetChannelNumber())
        {
            return "the radios are tuned to different channels";
        }
    }
    // Disposing of the channel empties its list with no call to RemoveRx.
    return state.present == GetNDevices() ? nullptr : "the channel has been disposed of";
}

const char*
PqcFastChannel::Send(Ptr<SpectrumSignalParameters> params)
{
    using namespace pqcfast;
    State& state = *m_state;
    const char* obstacle = FindObstacleInModels();
    if (obstacle || (obstacle = AttachNewRadios()))
    {
        return obstacle;
    }
    if (state.radios.empty())
    {
        return "nothing listens to the channel";
    }
    if (!params->txPhy->GetMobility() || params->txAntenna ||
        params->psd->GetSpectrumModel() != state.phys.front()->GetRxSpectrumModel())
    {
        return "a sender has no position, an antenna model or another spectrum model";
    }
    const Site sender = Site::Of(params->txPhy);
    const double power =
        LrWpanSpectrumValueHelper::TotalAvgPower(params->psd,
                                                 state.radios.front()->GetChannelNumber());
    const Audience& audience = state.AudienceOf(sender, power);
    for (const Audience::Member& member : audience.members)
    {
        if (const char* change = member.radio->HasLeft() ? nullptr : member.radio->FindChange())
        {
            return change;
        }
    }

    if (!m_txSigParamsTrace.IsEmpty())
    {
        m_txSigParamsTrace(params->Copy());
    }
    // The sender may go on to change its packet.
    params = params->Copy();
    auto lrWpan = DynamicCast<LrWpanSpectrumSignalParameters>(params);
    Ptr<const Packet> frame = lrWpan ? *lrWpan->packetBurst->Begin() : nullptr;
    Ptr<const Transmission> transmission = state.air->Add(sender, power, params, frame);
    for (const auto& [radio, delay] : audience.members)
    {
        if (frame && !radio->HasLeft())
        {
            radio->Expect(transmission, delay);
        }
    }
    return nullptr;
}

void
PqcFastChannel::FallBack(const char* reason)
{
    m_fallbackReason = reason;
    std::cerr << "pqsim: warning: at " << Simulator::Now().GetSeconds()
              << " s the fast channel falls back to ns-3's own, since " << reason << std::endl;
    for (const Ptr<pqcfast::Radio>& radio : m_state->radios)
    {
        radio->HandOver();
    }
}

} // namespace ns3
