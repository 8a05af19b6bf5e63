// SPDX-License-Identifier: GPL-2.0-only

#include "v2x-radio.h"

#include "ns3/boolean.h"
#include "ns3/constant-position-mobility-model.h"
#include "ns3/double.h"
#include "ns3/node.h"
#include "ns3/propagation-delay-model.h"
#include "ns3/propagation-loss-model.h"
#include "ns3/qos-txop.h"
#include "ns3/string.h"
#include "ns3/wifi-mac-helper.h"
#include "ns3/wifi-mac-queue.h"
#include "ns3/wifi-mac.h"
#include "ns3/yans-wifi-helper.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace ns3
{

namespace
{

/// kTB at 290 K over 10 MHz, with ns-3's value of Boltzmann's constant.
const double THERMAL_NOISE_DBM = 10 * std::log10(1.3803e-23 * 290 * 10e6) + 30;
/// ns-3's RxSensitivity is for 20 MHz, and it lowers it by this for 10.
const double HALF_WIDTH_DB = 10 * std::log10(2);
constexpr int64_t STREAMS_PER_NODE = 64;
constexpr int64_t FADING_STREAM = STREAMS_PER_NODE << 32;

std::string
ModeName(double mbps)
{
    const std::string rate = mbps == 4.5 ? "4_5" : std::to_string(std::lround(mbps));
    return "OfdmRate" + rate + "MbpsBW10MHz";
}

/// Stands last among the channel's loss models, and changes nothing.
class WitnessedLoss : public PropagationLossModel
{
  public:
    WitnessedLoss(double faintestDbm, V2xWitness witness)
        : m_faintestDbm(faintestDbm),
          m_witness(witness)
    {
    }

  private:
    double DoCalcRxPower(double powerDbm,
                         Ptr<MobilityModel>,
                         Ptr<MobilityModel> receiver) const override
    {
        if (powerDbm >= m_faintestDbm)
        {
            m_witness(receiver->GetObject<Node>()->GetId(), powerDbm);
        }
        return powerDbm;
    }

    int64_t DoAssignStreams(int64_t) override
    {
        return 0;
    }

    const double m_faintestDbm;
    const V2xWitness m_witness;
};

/**
 * The speed of light, up to 2.4 km. ns-3's PHY asserts if a frame arrives at the very instant at
 * which a field of another ends, and is handled first. That takes a frame which was already on its
 * way when the field began, and the shortest field lasts 8 µs.
 */
class BoundedDelay : public ConstantSpeedPropagationDelayModel
{
    Time GetDelay(Ptr<MobilityModel> sender, Ptr<MobilityModel> receiver) const override
    {
        return std::min(ConstantSpeedPropagationDelayModel::GetDelay(sender, receiver), m_longest);
    }

    const Time m_longest{NanoSeconds(7999)};
};

Ptr<PropagationLossModel>
CreatePathLoss(const pqsim::V2xSettings& settings)
{
    if (settings.path_loss == pqsim::PathLoss::TwoRay)
    {
        auto loss = CreateObject<TwoRayGroundPropagationLossModel>();
        loss->SetFrequency(settings.frequency_hz);
        loss->SetHeightAboveZ(settings.antenna_height_m);
        return loss;
    }
    auto loss = CreateObject<LogDistancePropagationLossModel>();
    loss->SetPathLossExponent(settings.path_loss_exponent);
    loss->SetReference(1, settings.reference_loss_db);
    return loss;
}

Ptr<PropagationLossModel>
CreateFading(const pqsim::V2xSettings& settings)
{
    auto fading = CreateObject<NakagamiPropagationLossModel>();
    fading->SetAttribute("Distance1", DoubleValue(settings.nakagami_near_m));
    fading->SetAttribute("m0", DoubleValue(settings.nakagami_m[0]));
    fading->SetAttribute("m1", DoubleValue(settings.nakagami_m[1]));
    fading->SetAttribute("m2", DoubleValue(settings.nakagami_m[1]));
    fading->AssignStreams(FADING_STREAM);
    return fading;
}

} // namespace

Ptr<YansWifiChannel>
CreateV2xChannel(const pqsim::V2xSettings& settings, V2xWitness witness)
{
    const Ptr<PropagationLossModel> loss = CreatePathLoss(settings);
    Ptr<PropagationLossModel> last = loss;
    if (settings.has_fading)
    {
        last = CreateFading(settings);
        loss->SetNext(last);
    }
    last->SetNext(CreateObject<WitnessedLoss>(pqsim::faintest_dbm(settings.noise_dbm), witness));
    auto channel = CreateObject<YansWifiChannel>();
    channel->SetPropagationLossModel(loss);
    channel->SetPropagationDelayModel(CreateObject<BoundedDelay>());
    return channel;
}

Ptr<WifiNetDevice>
CreateV2xRadio(const pqsim::V2xSettings& settings, Ptr<YansWifiChannel> channel)
{
    auto node = CreateObject<Node>();
    node->AggregateObject(CreateObject<ConstantPositionMobilityModel>());

    YansWifiPhyHelper phy;
    phy.SetChannel(channel);
    phy.Set("ChannelSettings", StringValue("{178, 10, BAND_5GHZ, 0}"));
    phy.Set("TxPowerStart", DoubleValue(settings.power_dbm));
    phy.Set("TxPowerEnd", DoubleValue(settings.power_dbm));
    phy.Set("RxNoiseFigure", DoubleValue(settings.noise_dbm - THERMAL_NOISE_DBM));
    // ns-3 forgets a frame below RxSensitivity, but one too weak to lock onto still interferes.
    phy.Set("RxSensitivity", DoubleValue(settings.weakest_dbm + HALF_WIDTH_DB));
    phy.Set("CcaSensitivity", DoubleValue(settings.sensitivity_dbm));
    phy.Set("CcaEdThreshold", DoubleValue(settings.cca_threshold_dbm));
    // As in Veins: the NIST error model, and a radio that locks onto any frame that it can sense.
    phy.SetErrorRateModel("ns3::NistErrorRateModel");
    phy.SetPreambleDetectionModel("ns3::ThresholdPreambleDetectionModel",
                                  "MinimumRssi",
                                  DoubleValue(settings.sensitivity_dbm),
                                  "Threshold",
                                  DoubleValue(std::numeric_limits<float>::lowest()));

    WifiHelper wifi;
    wifi.SetStandard(WIFI_STANDARD_80211p);
    const StringValue mode(ModeName(settings.rate_mbps));
    wifi.SetRemoteStationManager("ns3::ConstantRateWifiManager", "NonUnicastMode", mode);
    WifiMacHelper mac;
    mac.SetType("ns3::AdhocWifiMac", "QosSupported", BooleanValue(true));
    const NetDeviceContainer devices = wifi.Install(phy, mac, node);
    wifi.AssignStreams(devices, node->GetId() * STREAMS_PER_NODE);

    // Every frame takes the best-effort queue, which is given the chosen category's contention.
    auto radio = DynamicCast<WifiNetDevice>(devices.Get(0));
    Ptr<QosTxop> queue = radio->GetMac()->GetQosTxop(AC_BE);
    queue->SetAifsn(settings.aifsn);
    queue->SetMinCw(settings.contention_window);
    queue->GetWifiMacQueue()->SetMaxSize(QueueSize(PACKETS, std::numeric_limits<uint32_t>::max()));
    queue->GetWifiMacQueue()->SetMaxDelay(NanoSeconds(settings.duration));
    return radio;
}

} // namespace ns3
