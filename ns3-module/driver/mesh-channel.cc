// SPDX-License-Identifier: GPL-2.0-only

#include "mesh-channel.h"

#include "ns3/propagation-delay-model.h"
#include "ns3/propagation-loss-model.h"
#include "ns3/single-model-spectrum-channel.h"

namespace ns3
{

constexpr double NS3_SENSITIVITY_DBM = -106.58;

Ptr<SpectrumChannel>
CreateMeshChannel(const pqsim::MeshSettings& settings)
{
    // A less sensitive receiver has more noise and a higher CCA threshold, both by the same factor.
    // Weakening every signal by that factor is the same, and works on releases that cannot set it.
    double extraLossDb = settings.sensitivity_dbm - NS3_SENSITIVITY_DBM;
    auto loss = CreateObject<LogDistancePropagationLossModel>();
    loss->SetPathLossExponent(settings.path_loss_exponent);
    loss->SetReference(1, settings.reference_loss_db + extraLossDb);
    auto channel = CreateObject<SingleModelSpectrumChannel>();
    channel->AddPropagationLossModel(loss);
    channel->SetPropagationDelayModel(CreateObject<ConstantSpeedPropagationDelayModel>());
    return channel;
}

} // namespace ns3
