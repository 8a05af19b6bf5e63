// SPDX-License-Identifier: GPL-2.0-only

// Runs a vehicular scenario. The core has the stations and the traffic; this has their radios.

#include "../../model/pqc-bridge.h"
#include "../run.h"
#include "v2x-radio.h"

#include "ns3/llc-snap-header.h"
#include "ns3/mobility-model.h"
#include "ns3/node.h"
#include "ns3/pqc-datagram-tag.h"
#include "ns3/rng-seed-manager.h"
#include "ns3/wifi-phy.h"
#include "ns3/wifi-psdu.h"

#include <map>

namespace ns3
{

namespace
{

/// The link address that the core gives a frame. ns-3's MAC must keep its own, by which it files
/// what it has queued, and no broadcast depends on that.
struct SourceTag : Tag
{
    static TypeId GetTypeId()
    {
        static TypeId tid = TypeId("ns3::PqcSourceTag").SetParent<Tag>();
        return tid;
    }

    static uint64_t Of(Ptr<const Packet> frame)
    {
        SourceTag tag;
        frame->PeekPacketTag(tag);
        return tag.address;
    }

    TypeId GetInstanceTypeId() const override
    {
        return GetTypeId();
    }

    uint32_t GetSerializedSize() const override
    {
        return sizeof address;
    }

    void Serialize(TagBuffer buffer) const override
    {
        buffer.WriteU64(address);
    }

    void Deserialize(TagBuffer buffer) override
    {
        address = buffer.ReadU64();
    }

    void Print(std::ostream& out) const override
    {
        out << address;
    }

    uint64_t address{0};
};

class V2xNetwork
{
  public:
    explicit V2xNetwork(pqsim::World& world)
        : m_world(world),
          m_settings(world.v2x_settings())
    {
    }

    void Run()
    {
        RngSeedManager::SetSeed(1);
        RngSeedManager::SetRun(m_settings.seed);
        m_channel = CreateV2xChannel(m_settings, [this](uint32_t node, double powerDbm) {
            m_frame.power_dbm = powerDbm;
            m_world.hear_frame(pqcbridge::Now(), node, m_frame);
        });
        Simulator::Stop(NanoSeconds(m_settings.duration));
        Simulator::ScheduleNow(&V2xNetwork::OnTimeout, this);
        Simulator::Run();
        Simulator::Destroy();
    }

  private:
    /// ns-3 cannot take a radio off a channel, so one that has left goes this far away.
    static constexpr double OUT_OF_REACH_M = 1e12;

    void OnTimeout()
    {
        Apply(m_world.handle_timeout(pqcbridge::Now(), 0));
    }

    void Apply(const pqsim::Step& step)
    {
        for (const pqsim::Output& output : step.outputs)
        {
            if (output.action == pqsim::Action::Departed)
            {
                Move(output.node, {OUT_OF_REACH_M, 0, 0});
            }
            else if (output.action == pqsim::Action::Moved)
            {
                if (output.node == m_radios.size())
                {
                    AddRadio(output.node);
                }
                Move(output.node, {output.position[0], output.position[1], 0});
            }
            else
            {
                Ptr<Packet> packet = pqcbridge::PacketOf(output);
                PqcDatagramTag::Attach(packet, output.label);
                SourceTag source;
                source.address = output.source;
                packet->AddPacketTag(source);
                // As an event of its own, so that it follows the start of a node that is new.
                Simulator::ScheduleWithContext(output.node,
                                               Time(),
                                               &V2xNetwork::Send,
                                               this,
                                               output.node,
                                               packet);
            }
        }
        pqcbridge::Reschedule(m_timer, step.timeout, &V2xNetwork::OnTimeout, this);
    }

    void Move(uint32_t node, const Vector& position)
    {
        m_radios.at(node)->GetNode()->GetObject<MobilityModel>()->SetPosition(position);
    }

    void AddRadio(uint32_t node)
    {
        Ptr<WifiNetDevice> radio = m_radios.emplace_back(CreateV2xRadio(m_settings, m_channel));
        m_owners[Mac48Address::ConvertFrom(radio->GetAddress())] = node;
        radio->SetReceiveCallback(MakeCallback(&V2xNetwork::OnReceive, this));
        const bool connected = radio->GetPhy()->TraceConnectWithoutContext(
            "PhyTxPsduBegin",
            MakeCallback(&V2xNetwork::OnTransmit, this).Bind(node));
        if (!connected)
        {
            throw std::runtime_error("this ns-3's Wi-Fi lacks a trace source that pqsim needs");
        }
    }

    void Send(uint32_t node, Ptr<Packet> packet)
    {
        m_radios[node]->Send(packet, Mac48Address::GetBroadcast(), m_settings.ether_type);
    }

    void OnTransmit(uint32_t node, WifiConstPsduMap psdus, WifiTxVector vector, double)
    {
        Ptr<const WifiPsdu> psdu = psdus.begin()->second;
        Ptr<Packet> wsm = psdu->GetPayload(0)->Copy();
        LlcSnapHeader llc;
        wsm->RemoveHeader(llc);
        const Time airtime =
            WifiPhy::CalculateTxDuration(psdu->GetSize(), vector, WIFI_PHY_BAND_5GHZ);
        const std::vector<uint8_t> bytes = pqcbridge::BytesOf(wsm);
        const int64_t now = pqcbridge::Now();
        m_world.start_frame(now,
                            node,
                            {PqcDatagramTag::Find(wsm),
                             SourceTag::Of(wsm),
                             pqcbridge::Slice(bytes),
                             m_settings.user_priority,
                             psdu->GetSize(),
                             airtime.GetNanoSeconds()});
        m_frame = {node,
                   now + airtime.GetNanoSeconds(),
                   0,
                   m_settings.noise_dbm,
                   m_settings.sensitivity_dbm};
    }

    bool OnReceive(Ptr<NetDevice> radio, Ptr<const Packet> wsm, uint16_t, const Address& from)
    {
        Apply(m_world.handle_frame(pqcbridge::Now(),
                                   radio->GetNode()->GetId(),
                                   m_owners.at(Mac48Address::ConvertFrom(from)),
                                   SourceTag::Of(wsm),
                                   PqcDatagramTag::Find(wsm),
                                   -1,
                                   pqcbridge::Slice(pqcbridge::BytesOf(wsm)),
                                   {}));
        return true;
    }

    pqsim::World& m_world;
    const pqsim::V2xSettings m_settings;
    Ptr<YansWifiChannel> m_channel;
    std::vector<Ptr<WifiNetDevice>> m_radios;
    std::map<Mac48Address, uint32_t> m_owners;
    EventId m_timer;
    /// The one that the channel is handing out.
    pqsim::Heard m_frame{};
};

} // namespace

} // namespace ns3

/// @return whether the run reached its end. If not, the cause is on standard error.
extern "C" bool
pqsim_run(pqsim::World* world)
{
    return ns3::Succeeds([world] { ns3::V2xNetwork(*world).Run(); });
}
