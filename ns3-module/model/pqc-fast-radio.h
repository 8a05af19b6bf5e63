// SPDX-License-Identifier: GPL-2.0-only

#ifndef PQC_FAST_RADIO_H
#define PQC_FAST_RADIO_H

#include "pqc-air.h"
#include "pqc-lr-wpan-guard.h"

#include "ns3/lr-wpan-interference-helper.h"
#include "ns3/lr-wpan-spectrum-signal-parameters.h"

namespace ns3::pqcfast
{

using namespace lrwpan;

/**
 * Stands in for the part of one LrWpanPhy that adds up signals.
 *
 * The PHY needs that sum only to lock onto a frame, to decide whether the frame survived, and to
 * assess the channel. So it is worked out at those moments, from the record in Air, with the
 * arithmetic, the random draws and the order of events of ns-3.37 to 3.46. All else is the PHY's.
 */
class Radio : public SimpleRefCount<Radio>
{
  public:
    /// Why this PHY needs every signal delivered, or null if it does not.
    static const char* FindObstacle(Ptr<SpectrumPhy> phy);

    /// @param onObstacle is told of a change after which the radio needs every signal delivered
    static Ptr<Radio> Attach(Ptr<SpectrumPhy> phy,
                             Air& air,
                             Callback<void, const char*> onObstacle);

    /// Like FindObstacle, for what can change with no notice.
    const char* FindChange() const;

    const Site& GetSite() const;
    uint8_t GetChannelNumber() const;

    /// No weaker signal can be locked onto, however quiet the channel is.
    double GetWeakestFrame() const;

    /// Brings a frame that may be strong enough to lock onto.
    void Expect(Ptr<const Transmission> transmission, int64_t delay);

    /// Later transmissions do not reach it. Those under way still do.
    void Leave();
    bool HasLeft() const;

    /// Gives the PHY the signals that it would hold by now, and stands aside.
    void HandOver();

    /// Stands aside, since the channel is gone.
    void Detach();

  private:
    /// The frame that the PHY locked onto last.
    struct Reception
    {
        uint64_t serial{UINT64_MAX};
        int64_t start{0};
        /// Whether the interference that it met is still to be counted.
        bool open{false};
    };

    Radio(pqclrwpan::Phy& phy, Air& air, Callback<void, const char*> onObstacle);

    const std::vector<Signal>& SignalsSince(int64_t time) const;
    void OnArrival(Ptr<const Transmission> transmission);
    void Lock(const Transmission& transmission);
    void OnEnd(uint64_t serial);
    void CloseReception(bool atItsEnd);
    void TrackPeak();
    void TrackAverage();

    void OnState(pqclrwpan::PhyState before, pqclrwpan::PhyState after);
    void OnCca(pqclrwpan::PhyState status);
    void OnEnergy(pqclrwpan::PhyState status, uint8_t level);
    void OnMove(Ptr<const MobilityModel>);

    pqclrwpan::Phy& m_phy;
    /// Null once it stands aside.
    Air* m_air;
    Callback<void, const char*> m_onObstacle;
    const Site m_site;
    const uint8_t m_channelNumber;
    Ptr<const SpectrumValue> m_noiseDensity;
    const double m_noise;
    /// The PHY replaces its own record of signals when it is tuned.
    Ptr<LrWpanInterferenceHelper> m_interference;
    Ptr<MobilityModel> m_mobility;
    const uint64_t m_firstSerial;
    uint64_t m_lastSerial{UINT64_MAX};

    Reception m_reception;
    Ptr<LrWpanSpectrumSignalParameters> m_parameters;
    Ptr<Packet> m_frame;
    Callback<void, pqclrwpan::PhyState> m_ccaConfirm;
    Callback<void, pqclrwpan::PhyState, uint8_t> m_energyConfirm;
    /// Set while the PHY repeats a measurement, now with the true signals.
    bool m_repeating{false};
};

} // namespace ns3::pqcfast

#endif
