// SPDX-License-Identifier: GPL-2.0-only

#ifndef PQC_AIR_H
#define PQC_AIR_H

#include "ns3/constant-position-mobility-model.h"
#include "ns3/event-id.h"
#include "ns3/packet.h"
#include "ns3/propagation-delay-model.h"
#include "ns3/propagation-loss-model.h"
#include "ns3/spectrum-phy.h"
#include "ns3/spectrum-signal-parameters.h"
#include "ns3/spectrum-value.h"

#include <vector>

/// The parts of PqcFastChannel. Times are in the simulator's steps, and powers in watts.
namespace ns3::pqcfast
{

/// Where an antenna is.
struct Site
{
    static Site Of(Ptr<const SpectrumPhy> phy);

    /// ns-3 carries nothing between the radios of one node.
    bool Hears(const Site& sender) const;

    double SquaredDistanceTo(const Site& other) const;

    const SpectrumPhy* phy;
    /// Simulator::NO_CONTEXT if it has no device.
    uint32_t node;
    Vector position;
};

struct Path
{
    double gain;
    /// Negative if the channel's MaxLossDb cuts the path.
    int64_t delay;
};

struct Transmission : SimpleRefCount<Transmission>
{
    uint64_t serial;
    Site from;
    int64_t sent;
    int64_t duration;
    /// Within the band that the radios are tuned to.
    double power;
    /// An event that was scheduled where the stock channel schedules the arrivals. It tells which
    /// other events of the same instant an arrival precedes.
    EventId mark;
    Ptr<SpectrumSignalParameters> parameters;
    /// Null for a signal that is not 802.15.4.
    Ptr<const Packet> frame;
};

/// A transmission as one radio meets it.
struct Signal
{
    /// Whether the stock channel would have delivered it by the current event.
    bool HasArrived() const;

    /// Whether it is over for an event at @p time that was scheduled at @p scheduled.
    bool EndsBefore(int64_t time, int64_t scheduled) const;

    int64_t start;
    int64_t end;
    double gain;
    double power;
    const Transmission* transmission;
};

/// What has been sent lately, and how it spreads. Loss and delay must depend on distance alone.
class Air
{
  public:
    Air(Ptr<PropagationLossModel> loss,
        Ptr<PropagationDelayModel> delay,
        double maxLossDb,
        size_t radios);

    /// Whether these models still have the types and settings that it was made with.
    bool SpreadsAs(Ptr<PropagationLossModel> loss,
                   Ptr<PropagationDelayModel> delay,
                   double maxLossDb) const;

    /// Every sender and receiver must be made known.
    void Include(const Vector& position);

    Path Between(const Site& from, const Site& to);

    /// Records a transmission that starts now, and forgets those that no radio can ask about.
    Ptr<const Transmission> Add(const Site& from,
                                double power,
                                Ptr<SpectrumSignalParameters> parameters,
                                Ptr<const Packet> frame);

    uint64_t GetNextSerial() const;

    /**
     * The signals at @p site that last until @p since or later, in the order of their arrival.
     * Only serials from @p first and before @p last count. The next call overwrites the result.
     */
    const std::vector<Signal>& SignalsAt(const Site& site,
                                         int64_t since,
                                         uint64_t first,
                                         uint64_t last);

  private:
    struct KnownPath
    {
        double squaredDistance{-1};
        Path path{};
    };

    Path Compute(const Vector& from, const Vector& to);

    /// Copies, since a change to the channel's models must not reach back to what is under way.
    Ptr<PropagationLossModel> m_loss;
    Ptr<PropagationDelayModel> m_delay;
    double m_maxLossDb;
    std::vector<double> m_settings;
    Ptr<MobilityModel> m_from{CreateObject<ConstantPositionMobilityModel>()};
    Ptr<MobilityModel> m_to{CreateObject<ConstantPositionMobilityModel>()};
    /// By distance, and of bounded size: a table of all pairs would grow with the square.
    std::vector<KnownPath> m_paths;
    int m_pathBits{10};

    Vector m_lowest;
    Vector m_highest;
    int64_t m_longestDelay{0};
    int64_t m_longestFrame;
    uint64_t m_nextSerial{0};
    std::vector<Ptr<const Transmission>> m_recent;
    std::vector<Signal> m_signals;
};

} // namespace ns3::pqcfast

#endif
