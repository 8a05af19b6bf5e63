// SPDX-License-Identifier: GPL-2.0-only

#include "pqc-fast-radio.h"

#include "pqc-private-member.h"

#include "ns3/lr-wpan-csmaca.h"
#include "ns3/lr-wpan-error-model.h"
#include "ns3/lr-wpan-lqi-tag.h"
#include "ns3/lr-wpan-spectrum-value-helper.h"
#include "ns3/packet-burst.h"
#include "ns3/simulator.h"

#include <cmath>
#include <typeinfo>

namespace ns3::pqcfast
{

using pqclrwpan::Phy;
using pqclrwpan::PhyState;

PQC_PRIVATE_MEMBER(STATE, Phy, m_trxState);
PQC_PRIVATE_MEMBER(CHANGE_STATE, Phy, ChangeTrxState);
PQC_PRIVATE_MEMBER(TURNAROUND, Phy, m_setTRXState);
PQC_PRIVATE_MEMBER(PIB, Phy, m_phyPIBAttributes);
PQC_PRIVATE_MEMBER(NOISE, Phy, m_noise);
PQC_PRIVATE_MEMBER(INTERFERENCE, Phy, m_signal);
PQC_PRIVATE_MEMBER(ANTENNA, Phy, m_antenna);
PQC_PRIVATE_MEMBER(MOBILITY, Phy, m_mobility);
PQC_PRIVATE_MEMBER(ERROR_MODEL, Phy, m_errorModel);
PQC_PRIVATE_MEMBER(RANDOM, Phy, m_random);
PQC_PRIVATE_MEMBER(CURRENT_RX, Phy, m_currentRxPacket);
PQC_PRIVATE_MEMBER(RX_CHECKED_UNTIL, Phy, m_rxLastUpdate);
PQC_PRIVATE_MEMBER(RX_BEGIN_TRACE, Phy, m_phyRxBeginTrace);
PQC_PRIVATE_MEMBER(RX_DROP_TRACE, Phy, m_phyRxDropTrace);
PQC_PRIVATE_MEMBER(END_RX, Phy, EndRx);
PQC_PRIVATE_MEMBER(CCA_END_EVENT, Phy, m_ccaRequest);
PQC_PRIVATE_MEMBER(CCA_PEAK, Phy, m_ccaPeakPower);
PQC_PRIVATE_MEMBER(CCA_CONFIRM, Phy, m_plmeCcaConfirmCallback);
PQC_PRIVATE_MEMBER(END_CCA, Phy, EndCca);
PQC_PRIVATE_MEMBER(ED_END_EVENT, Phy, m_edRequest);
PQC_PRIVATE_MEMBER(ED_POWER, Phy, m_edPower);
PQC_PRIVATE_MEMBER(ED_CONFIRM, Phy, m_plmeEdConfirmCallback);
PQC_PRIVATE_MEMBER(END_ED, Phy, EndEd);
PQC_PRIVATE_MEMBER(SET_CONFIRM, Phy, m_plmeSetAttributeConfirmCallback);
PQC_PRIVATE_MEMBER(CCA_START_EVENT, LrWpanCsmaCa, m_requestCcaEvent);

namespace
{

constexpr double LOCK_THRESHOLD_DB = -5;
/// Above this ratio the bit error rate is under 1e-21, and ns-3's success rate rounds to 1.
constexpr double FLAWLESS_SINR = 5;

/// From 3.47 the PHY decides after the preamble, and signals too weak to lock onto change its
/// state.
template <typename Parameters, typename = void>
constexpr bool WAITS_FOR_PREAMBLE = false;
template <typename Parameters>
constexpr bool WAITS_FOR_PREAMBLE<Parameters, std::void_t<decltype(Parameters::preambleDuration)>> =
    true;

int64_t
Steps()
{
    return Simulator::Now().GetTimeStep();
}

/// The power that the signals before @p arriving still have when it arrives, @p wanted aside.
double
PowerBefore(const std::vector<Signal>& signals, const Signal& arriving, const Signal* wanted)
{
    double power = 0;
    for (const Signal* signal = signals.data(); signal != &arriving; signal++)
    {
        // With no branch, which would be mispredicted half the time.
        const bool hasEnded = signal->EndsBefore(arriving.start, arriving.transmission->sent);
        power += signal->power * ((signal != wanted) & !hasEnded);
    }
    return power;
}

const Signal&
WithSerial(const std::vector<Signal>& signals, uint64_t serial)
{
    auto found = std::find_if(signals.begin(), signals.end(), [serial](const Signal& signal) {
        return signal.transmission->serial == serial;
    });
    NS_ABORT_MSG_IF(found == signals.end(), "PqcFastChannel has forgotten a frame on the air");
    return *found;
}

} // namespace

const char*
Radio::FindObstacle(Ptr<SpectrumPhy> phy)
{
    if (WAITS_FOR_PREAMBLE<LrWpanSpectrumSignalParameters>)
    {
        return "the 802.15.4 receiver of ns-3.47 and later reacts to every signal";
    }
    const SpectrumPhy& receiver = *phy;
    if (typeid(receiver) != typeid(Phy))
    {
        return "a receiver is not an LrWpanPhy";
    }
    const MobilityModel* mobility = PeekPointer(phy->GetMobility());
    if (!mobility || typeid(*mobility) != typeid(ConstantPositionMobilityModel))
    {
        return "a radio has no constant position";
    }
    return nullptr;
}

Ptr<Radio>
Radio::Attach(Ptr<SpectrumPhy> receiver, Air& air, Callback<void, const char*> onObstacle)
{
    Phy& phy = *StaticCast<Phy>(receiver);
    Ptr<Radio> radio(new Radio(phy, air, onObstacle), false);
    air.Include(radio->m_site.position);
    NS_ABORT_UNLESS(
        phy.TraceConnectWithoutContext("TrxStateValue", MakeCallback(&Radio::OnState, radio)));
    // The radio holds the mobility model, which therefore must not hold the radio.
    radio->m_mobility->TraceConnectWithoutContext("CourseChange",
                                                  MakeCallback(&Radio::OnMove, PeekPointer(radio)));
    phy.*CCA_CONFIRM = MakeCallback(&Radio::OnCca, radio);
    phy.*ED_CONFIRM = MakeCallback(&Radio::OnEnergy, radio);
    auto confirm = phy.*SET_CONFIRM;
    phy.*SET_CONFIRM = decltype(confirm)([radio, confirm](auto status, auto attribute) {
        if (const char* change = radio->m_air ? radio->FindChange() : nullptr)
        {
            radio->m_onObstacle(change);
        }
        if (!confirm.IsNull())
        {
            confirm(status, attribute);
        }
    });
    return radio;
}

Radio::Radio(Phy& phy, Air& air, Callback<void, const char*> onObstacle)
    : m_phy(phy),
      m_air(&air),
      m_onObstacle(onObstacle),
      m_site(Site::Of(&phy)),
      m_channelNumber((phy.*PIB).phyCurrentChannel),
      m_noiseDensity(phy.*NOISE),
      m_noise(LrWpanSpectrumValueHelper::TotalAvgPower(m_noiseDensity, m_channelNumber)),
      m_interference(phy.*INTERFERENCE),
      m_mobility(phy.*MOBILITY),
      m_firstSerial(air.GetNextSerial()),
      m_ccaConfirm(phy.*CCA_CONFIRM),
      m_energyConfirm(phy.*ED_CONFIRM)
{
}

const char*
Radio::FindChange() const
{
    if (m_phy.*INTERFERENCE != m_interference || m_phy.*NOISE != m_noiseDensity)
    {
        return "a radio changed its channel or its sensitivity";
    }
    if (m_phy.*MOBILITY != m_mobility)
    {
        return "a radio moved";
    }
    if (m_phy.*ANTENNA)
    {
        return "a radio has an antenna model";
    }
    if (!(m_phy.*RX_DROP_TRACE).IsEmpty())
    {
        return "the PhyRxDrop trace reports every signal";
    }
    return nullptr;
}

const Site&
Radio::GetSite() const
{
    return m_site;
}

uint8_t
Radio::GetChannelNumber() const
{
    return m_channelNumber;
}

double
Radio::GetWeakestFrame() const
{
    const double marginForRoundingDb = 0.001;
    return m_noise * std::pow(10, (LOCK_THRESHOLD_DB - marginForRoundingDb) / 10);
}

void
Radio::Leave()
{
    m_lastSerial = m_air->GetNextSerial();
}

bool
Radio::HasLeft() const
{
    return m_lastSerial != UINT64_MAX;
}

const std::vector<Signal>&
Radio::SignalsSince(int64_t time) const
{
    return m_air->SignalsAt(m_site, time, m_firstSerial, m_lastSerial);
}

void
Radio::Expect(Ptr<const Transmission> transmission, int64_t delay)
{
    Simulator::ScheduleWithContext(m_site.node == Simulator::NO_CONTEXT ? Simulator::GetContext()
                                                                        : m_site.node,
                                   TimeStep(delay),
                                   &Radio::OnArrival,
                                   this,
                                   transmission);
}

void
Radio::OnArrival(Ptr<const Transmission> transmission)
{
    if (!m_air || (m_phy.*STATE).Get() != IEEE_802_15_4_PHY_RX_ON ||
        !(m_phy.*TURNAROUND).IsExpired())
    {
        return;
    }
    const std::vector<Signal>& signals = SignalsSince(Steps());
    const Signal& frame = WithSerial(signals, transmission->serial);
    const double sinr = frame.power / (PowerBefore(signals, frame, nullptr) + m_noise);
    if (10 * std::log10(sinr) > LOCK_THRESHOLD_DB)
    {
        Lock(*transmission);
    }
}

void
Radio::Lock(const Transmission& transmission)
{
    // A PacketBurst is slow to make, so one serves until somebody keeps its packet.
    const uint32_t hereAndInTheBurst = 2;
    if (m_frame && m_frame->GetReferenceCount() == hereAndInTheBurst)
    {
        *m_frame = *transmission.frame;
    }
    else
    {
        m_parameters = StaticCast<LrWpanSpectrumSignalParameters>(transmission.parameters->Copy());
        m_parameters->txPhy = nullptr;
        m_frame = *m_parameters->packetBurst->Begin();
    }
    m_reception = {transmission.serial, Steps(), true};
    (m_phy.*CHANGE_STATE)(pqclrwpan::RECEIVING);
    m_phy.*CURRENT_RX = {m_parameters, false};
    (m_phy.*RX_BEGIN_TRACE)(m_frame);
    Simulator::Schedule(TimeStep(transmission.duration), &Radio::OnEnd, this, transmission.serial);
}

void
Radio::OnEnd(uint64_t serial)
{
    if (serial != m_reception.serial)
    {
        return;
    }
    if (!m_air)
    {
        return (m_phy.*END_RX)(m_parameters);
    }
    CloseReception(true);
    // Without its error model, the PHY leaves the verdict as it is.
    auto errorModel = std::exchange(m_phy.*ERROR_MODEL, nullptr);
    (m_phy.*END_RX)(m_parameters);
    m_phy.*ERROR_MODEL = errorModel;
}

// The PHY cuts a frame into chunks at the arrival of every other signal, however weak, and draws a
// random number for each chunk.
void
Radio::CloseReception(bool atItsEnd)
{
    const auto& errorModel = m_phy.*ERROR_MODEL;
    if (!std::exchange(m_reception.open, false) || !errorModel)
    {
        return;
    }
    const std::vector<Signal>& signals = SignalsSince(m_reception.start);
    const Signal& frame = WithSerial(signals, m_reception.serial);
    const double bitsPerMs = m_phy.GetDataOrSymbolRate(true) / 1000;
    int64_t checkedUntil = frame.start;
    uint8_t quality = UINT8_MAX;
    bool& destroyed = (m_phy.*CURRENT_RX).second;
    auto checkChunk = [&](int64_t until, double interference) {
        const double sinr = frame.power / (interference + m_noise);
        const double draw = (m_phy.*RANDOM)->GetValue();
        if (sinr < FLAWLESS_SINR && !(destroyed && quality == 0))
        {
            const double ms = TimeStep(until - checkedUntil).ToDouble(Time::MS);
            const double errorRate =
                1.0 - errorModel->GetChunkSuccessRate(sinr, std::ceil(ms * bitsPerMs));
            quality = quality - errorRate * quality;
            destroyed |= draw < errorRate;
        }
        checkedUntil = until;
    };

    const int64_t now = Steps();
    double atTheEnd = 0;
    for (const Signal& other : signals)
    {
        const bool isLater = &other > &frame;
        if (&other == &frame || (other.start >= now && !other.HasArrived()))
        {
            continue;
        }
        if (isLater)
        {
            checkChunk(other.start, PowerBefore(signals, other, &frame));
        }
        atTheEnd += other.end > now || (other.end == now && isLater) ? other.power : 0;
    }
    if (atItsEnd)
    {
        checkChunk(now, atTheEnd);
    }
    m_phy.*RX_CHECKED_UNTIL = TimeStep(checkedUntil);
    LrWpanLqiTag tag(quality);
    m_frame->ReplacePacketTag(tag);
}

void
Radio::OnState(PhyState before, PhyState)
{
    if (m_air && before == pqclrwpan::RECEIVING)
    {
        CloseReception(false);
    }
}

// During a clear channel assessment, the PHY notes the power just after each arrival.
void
Radio::TrackPeak()
{
    const Time length = Seconds(8.0 / m_phy.GetDataOrSymbolRate(false));
    const int64_t start = (m_phy.*CCA_END_EVENT).GetTs() - length.GetTimeStep();
    auto startedFirst = [&](const Signal& signal) {
        auto device = DynamicCast<pqclrwpan::Device>(m_phy.GetDevice());
        const EventId request = device ? *device->GetCsmaCa().*CCA_START_EVENT : EventId();
        return int64_t(request.GetTs()) != start ||
               request.GetUid() < signal.transmission->mark.GetUid();
    };
    const std::vector<Signal>& signals = SignalsSince(start);
    const int64_t now = Steps();
    double& peak = m_phy.*CCA_PEAK;
    double present = 0;
    for (const Signal& signal : signals)
    {
        if (signal.start >= now && !signal.HasArrived())
        {
            continue;
        }
        if (signal.start > start || (signal.start == start && startedFirst(signal)))
        {
            peak = std::max(peak, PowerBefore(signals, signal, nullptr) + signal.power);
        }
        present += signal.EndsBefore(now, start) ? 0 : signal.power;
    }
    if (now == start + length.GetTimeStep())
    {
        peak = std::max(peak, present);
    }
}

void
Radio::OnCca(PhyState status)
{
    if (m_air && status == IEEE_802_15_4_PHY_IDLE && !std::exchange(m_repeating, false))
    {
        TrackPeak();
        m_repeating = true;
        return (m_phy.*END_CCA)();
    }
    m_repeating = false;
    if (!m_ccaConfirm.IsNull())
    {
        m_ccaConfirm(status);
    }
}

void
Radio::TrackAverage()
{
    auto& measurement = m_phy.*ED_POWER;
    const int64_t length = measurement.measurementLength.GetTimeStep();
    const int64_t start = (m_phy.*ED_END_EVENT).GetTs() - length;
    measurement.averagePower = 0;
    measurement.lastUpdate = Simulator::Now();
    for (const Signal& signal : SignalsSince(start))
    {
        const int64_t overlap = std::min(signal.end, Steps()) - std::max(signal.start, start);
        measurement.averagePower += signal.power * std::max<int64_t>(overlap, 0) / length;
    }
}

void
Radio::OnEnergy(PhyState status, uint8_t level)
{
    if (m_air && status == IEEE_802_15_4_PHY_SUCCESS && !std::exchange(m_repeating, false))
    {
        TrackAverage();
        m_repeating = true;
        return (m_phy.*END_ED)();
    }
    if (!m_energyConfirm.IsNull())
    {
        m_energyConfirm(status, level);
    }
}

void
Radio::OnMove(Ptr<const MobilityModel> mobility)
{
    if (m_air && CalculateDistance(mobility->GetPosition(), m_site.position) > 0)
    {
        m_onObstacle("a radio moved");
    }
}

void
Radio::HandOver()
{
    CloseReception(false);
    if (!(m_phy.*CCA_END_EVENT).IsExpired())
    {
        TrackPeak();
    }
    if (!(m_phy.*ED_END_EVENT).IsExpired())
    {
        TrackAverage();
    }
    const int64_t now = Steps();
    const uint32_t context = m_site.node;
    for (const Signal& signal : SignalsSince(now))
    {
        Ptr<SpectrumSignalParameters> copy = signal.transmission->parameters->Copy();
        *copy->psd *= signal.gain;
        if (!signal.HasArrived())
        {
            const Time delay = TimeStep(signal.start - now);
            Simulator::ScheduleWithContext(context, delay, &Phy::StartRx, Ptr<Phy>(&m_phy), copy);
        }
        else if (signal.transmission->serial == m_reception.serial && (m_phy.*CURRENT_RX).first)
        {
            m_parameters->psd = copy->psd;
            m_interference->AddSignal(copy->psd);
        }
        else if (signal.end > now)
        {
            const Time delay = TimeStep(signal.end - now);
            m_interference->AddSignal(copy->psd);
            Simulator::ScheduleWithContext(context, delay, END_RX, Ptr<Phy>(&m_phy), copy);
        }
    }
    m_air = nullptr;
}

void
Radio::Detach()
{
    m_air = nullptr;
    m_mobility->TraceDisconnectWithoutContext("CourseChange", MakeCallback(&Radio::OnMove, this));
}

} // namespace ns3::pqcfast
