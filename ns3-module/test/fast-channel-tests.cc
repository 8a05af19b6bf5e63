// SPDX-License-Identifier: GPL-2.0-only

// Bare 802.15.4 radios on ns-3's channel and on PqcFastChannel must do the same things at the same
// times, in the same order.

#include "../model/pqc-private-member.h"
#include "fixture.h"

#include "ns3/lr-wpan-module.h"
#include "ns3/mobility-module.h"
#include "ns3/propagation-module.h"
#include "ns3/spectrum-module.h"

#include <random>

namespace ns3::pqctest
{

using namespace lrwpan;

// A MAC draws its first sequence number from a stream that AssignStreams does not reach.
PQC_PRIVATE_MEMBER(SEQUENCE_NUMBER, LrWpanMac, m_macDsn);

/// Radios on a grid that send to each other for a while, and a journal of all that they did.
class Crowd
{
  public:
    static constexpr uint32_t SIDE = 5;

    Crowd(Ptr<SpectrumChannel> channel, uint32_t seed)
        : channel(channel),
          m_random(seed)
    {
        RngSeedManager::SetRun(seed);
        channel->AddPropagationLossModel(loss);
    }

    /// A radio on a node of its own, not yet on the channel.
    Ptr<pqclrwpan::Device> MakeRadio(Vector position)
    {
        const uint8_t id = m_made++;
        auto radio = CreateObject<pqclrwpan::Device>();
        CreateObject<Node>()->AddDevice(radio);
        radio->AssignStreams(id * 8);
        auto mobility = CreateObject<ConstantPositionMobilityModel>();
        mobility->SetPosition(position);
        auto phy = radio->GetPhy();
        phy->SetMobility(mobility);
        phy->SetChannel(channel);
        radio->GetMac()->SetPanId(1);
        radio->GetMac()->SetShortAddress(AddressOf(id));
        *radio->GetMac().*SEQUENCE_NUMBER = SequenceNumber8(id);
        PqcLrWpanGuard::Install(radio);

        using State = pqclrwpan::PhyState;
        Connect<Time, State, State>(phy, "TrxState", [this, id](Time, State, State after) {
            Note(id, "state", after);
        });
        Connect<Ptr<const Packet>, double>(phy, "PhyRxEnd", [this, id](auto, double quality) {
            Note(id, "quality", quality);
        });
        for (std::string trace : {"MacRx", "MacRxDrop", "MacTxOk", "MacTxDrop"})
        {
            Connect<Ptr<const Packet>>(
                radio->GetMac(),
                trace,
                [this, id, trace](Ptr<const Packet> frame) { Note(id, trace, frame->GetSize()); });
        }
        return radio;
    }

    /// Fills the grid, each radio up to @p scatter metres from its place, and plans the traffic.
    void Populate(uint32_t scatter)
    {
        for (uint32_t id = 0; id < SIDE * SIDE; id++)
        {
            radios.push_back(MakeRadio(
                Vector(id % SIDE * 70 + Draw(scatter + 1), id / SIDE * 70 + Draw(scatter + 1), 0)));
            channel->AddRx(radios.back()->GetPhy());
        }
        // Whole backoff periods, so that many events fall on the same instant.
        for (int frame = 0; frame < 300; frame++)
        {
            const uint32_t from = Draw(radios.size());
            McpsDataRequestParams request;
            request.m_dstPanId = 1;
            request.m_dstAddr = Draw(4) ? AddressOf(from ^ 1) : Mac16Address("ff:ff");
            request.m_txOptions = request.m_dstAddr.IsBroadcast() ? 0 : TX_OPTION_ACK;
            const uint32_t size = 10 + Draw(10) * 10;
            At(MicroSeconds(320 * (1 + Draw(1000))), [this, from, request, size] {
                radios[from]->GetMac()->McpsDataRequest(request, Create<Packet>(size));
            });
        }
    }

    void At(Time time, std::function<void()> action)
    {
        Simulator::Schedule(
            time,
            +[](std::function<void()> action) { action(); },
            action);
    }

    /// While the channel is busy.
    void AtSomeTime(std::function<void()> action)
    {
        At(NanoSeconds(50'000'000 + Draw(200'000'000)), action);
    }

    void Note(uint32_t radio, const std::string& what, double value)
    {
        journal.push_back(std::to_string(Simulator::Now().GetNanoSeconds()) + " ns, radio " +
                          std::to_string(radio) + ": " + what + " " + std::to_string(value));
    }

    Ptr<SpectrumChannel> channel;
    Ptr<LogDistancePropagationLossModel> loss{CreateObject<LogDistancePropagationLossModel>()};
    std::vector<Ptr<pqclrwpan::Device>> radios;
    std::vector<std::string> journal;

  private:
    static Mac16Address AddressOf(uint8_t id)
    {
        const uint8_t bytes[] = {1, id};
        Mac16Address address;
        address.CopyFrom(bytes);
        return address;
    }

    uint32_t Draw(uint32_t limit)
    {
        return m_random() % limit;
    }

    std::mt19937 m_random;
    uint8_t m_made{0};
};

struct Comparison
{
    /// Part of the reason for falling back, or empty if the channel must stay fast.
    std::string fallback{};
    uint32_t seeds{3};
    uint32_t scatter{20};
    bool delayed{true};
};

static std::function<void(Case&)>
Compare(
    Comparison comparison,
    std::function<void(Crowd&)> prepare = [](Crowd&) {})
{
    return [=](Case& test) {
        auto run = [&](Ptr<SpectrumChannel> channel, uint32_t seed) {
            Crowd crowd(channel, seed);
            if (comparison.delayed)
            {
                channel->SetPropagationDelayModel(
                    CreateObject<ConstantSpeedPropagationDelayModel>());
            }
            crowd.Populate(comparison.scatter);
            prepare(crowd);
            RunFor(MilliSeconds(400));
            std::vector<std::string> journal = crowd.journal;
            Simulator::Destroy();
            journal.push_back("the end");
            return journal;
        };
        for (uint32_t seed = 1; seed <= comparison.seeds; seed++)
        {
            const auto expected = run(CreateObject<SingleModelSpectrumChannel>(), seed);
            auto channel = CreateObject<PqcFastChannel>();
            const auto actual = run(channel, seed);

            const auto [ours, theirs] = std::mismatch(actual.begin(),
                                                      actual.end() - 1,
                                                      expected.begin(),
                                                      expected.end() - 1);
            test.Equal(*ours, *theirs, "seed " + std::to_string(seed));
            test.Holds(expected.size() > 2000, "the radios were busy");
            const std::string& reason = channel->GetFallbackReason();
            if (reason.find("3.47") != std::string::npos)
            {
                std::cout << "SKIP: " << reason << std::endl;
                return;
            }
            test.Holds(comparison.fallback.empty()
                           ? reason.empty()
                           : reason.find(comparison.fallback) != std::string::npos,
                       "the reason for falling back is `" + reason + "`");
        }
    };
}

static void
Interfere(Crowd& crowd, Vector position, Time period, double dutyCycle)
{
    auto generator = CreateObject<WaveformGenerator>();
    auto mobility = CreateObject<ConstantPositionMobilityModel>();
    mobility->SetPosition(position);
    generator->SetMobility(mobility);
    generator->SetChannel(crowd.channel);
    generator->SetTxPowerSpectralDensity(
        LrWpanSpectrumValueHelper().CreateTxPowerSpectralDensity(15, 11));
    generator->SetPeriod(period);
    generator->SetDutyCycle(dutyCycle);
    crowd.At(MicroSeconds(6400), [generator] { generator->Start(); });
    crowd.At(MilliSeconds(399), [generator] { generator->Stop(); });
}

static void
AddInterferer(Crowd& crowd)
{
    Interfere(crowd, {100, -130, 0}, MilliSeconds(30), 0.4);
}

/// Signals take half a backoff period from one radio to the next. So they overtake each other, and
/// arrive just as an assessment or a frame begins or ends, sent before or after that was scheduled.
static void
SlowLightDown(Crowd& crowd)
{
    auto delay = CreateObject<ConstantSpeedPropagationDelayModel>();
    delay->SetSpeed(70 / 160e-6);
    crowd.channel->SetPropagationDelayModel(delay);
    Interfere(crowd, {140, 140, 0}, MicroSeconds(1120), 0.05);
}

static void
InterruptReceptions(Crowd& crowd)
{
    auto listener = crowd.MakeRadio({80, 85, 0})->GetPhy();
    crowd.channel->AddRx(listener);
    listener->SetPlmeSetTRXStateConfirmCallback(MakeNullCallback<void, pqclrwpan::PhyState>());
    for (int i = 1; i < 80; i++)
    {
        crowd.At(MicroSeconds(4800 * i), [listener] {
            listener->PlmeSetTRXStateRequest(IEEE_802_15_4_PHY_FORCE_TRX_OFF);
            listener->PlmeSetTRXStateRequest(IEEE_802_15_4_PHY_RX_ON);
        });
    }
}

static void
MeasureEnergy(Crowd& crowd)
{
    auto meter = crowd.MakeRadio({80, 85, 0})->GetPhy();
    crowd.channel->AddRx(meter);
    auto note = [](Crowd* crowd, pqclrwpan::PhyState, uint8_t level) {
        crowd->Note(0, "energy", level);
    };
    meter->SetPlmeEdConfirmCallback(MakeBoundCallback(+note, &crowd));
    for (int i = 1; i < 1500; i++)
    {
        crowd.At(MicroSeconds(200 * i), [meter] { meter->PlmeEdRequest(); });
    }
}

static void
JoinAndLeave(Crowd& crowd)
{
    auto late = crowd.MakeRadio({100, 100, 0})->GetPhy();
    crowd.AtSomeTime([&crowd, late] { crowd.channel->AddRx(late); });
    for (uint32_t id : {6, 12, 13})
    {
        crowd.AtSomeTime([&crowd, id] { crowd.channel->RemoveRx(crowd.radios[id]->GetPhy()); });
    }
}

static void
ChangePower(Crowd& crowd)
{
    for (uint32_t id : {0, 12})
    {
        crowd.AtSomeTime([&crowd, id] {
            crowd.radios[id]->GetPhy()->SetTxPowerSpectralDensity(
                LrWpanSpectrumValueHelper().CreateTxPowerSpectralDensity(12, 11));
        });
    }
}

static void
Move(Crowd& crowd)
{
    MeasureEnergy(crowd);
    crowd.AtSomeTime([&] { crowd.radios[7]->GetPhy()->GetMobility()->SetPosition({9, 200, 0}); });
}

static void
Scan(Crowd& crowd)
{
    auto scanner = crowd.MakeRadio({80, 85, 0});
    crowd.channel->AddRx(scanner->GetPhy());
    MlmeScanRequestParams request;
    request.m_scanType = MLMESCAN_ED;
    request.m_scanChannels = 3 << 11;
    request.m_scanDuration = 0;
    crowd.AtSomeTime([=] { scanner->GetMac()->MlmeScanRequest(request); });
}

static void
Fade(Crowd& crowd)
{
    auto fading = CreateObject<NakagamiPropagationLossModel>();
    fading->AssignStreams(1000);
    crowd.loss->SetNext(fading);
}

static void
Drive(Crowd& crowd)
{
    auto mobility = CreateObject<ConstantVelocityMobilityModel>();
    mobility->SetVelocity({300, 0, 0});
    crowd.radios[0]->GetPhy()->SetMobility(mobility);
}

static void
TraceDrops(Crowd& crowd)
{
    Connect<Ptr<const Packet>>(
        crowd.radios[3]->GetPhy(),
        "PhyRxDrop",
        [&](Ptr<const Packet> frame) { crowd.Note(3, "drop", frame->GetSize()); });
}

static void
CutOff(Crowd& crowd)
{
    crowd.channel->SetAttribute("MaxLossDb", DoubleValue(115));
}

static void
FadeLater(Crowd& crowd)
{
    crowd.AtSomeTime([&] { Fade(crowd); });
}

static void
ChainLosses(Crowd& crowd)
{
    auto range = CreateObject<RangePropagationLossModel>();
    crowd.channel->AddPropagationLossModel(range);
    crowd.AtSomeTime([range] { range->SetAttribute("MaxRange", DoubleValue(120)); });
}

static Suite g_fastChannel("pqc-fast-channel",
                           {
                               {"scattered radios", Compare({})},
                               {"equal distances", Compare({"", 4, 0})},
                               {"no delay, so that events tie", Compare({"", 4, 0, false})},
                               {"slow light", Compare({"", 6, 0, false}, SlowLightDown)},
                               {"interrupted receptions", Compare({}, InterruptReceptions)},
                               {"MaxLossDb", Compare({}, CutOff)},
                               {"a foreign interferer", Compare({}, AddInterferer)},
                               {"energy detection", Compare({}, MeasureEnergy)},
                               {"radios join and leave", Compare({}, JoinAndLeave)},
                               {"senders change their power", Compare({}, ChangePower)},
                               {"a radio jumps", Compare({"moved", 6}, Move)},
                               {"a radio scans", Compare({"changed its channel"}, Scan)},
                               {"a setting changes", Compare({"propagation changed"}, ChainLosses)},
                               {"fading", Compare({"more than distance", 1}, Fade)},
                               {"fading sets in", Compare({"more than distance"}, FadeLater)},
                               {"a moving radio", Compare({"no constant position", 1}, Drive)},
                               {"a sink for PhyRxDrop", Compare({"PhyRxDrop", 1}, TraceDrops)},
                           });

} // namespace ns3::pqctest
