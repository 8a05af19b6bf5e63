// SPDX-License-Identifier: GPL-2.0-only

#ifndef PQC_V2X_RADIO_H
#define PQC_V2X_RADIO_H

#include "pqsim-bridge/src/lib.rs.h"

#include "ns3/wifi-net-device.h"
#include "ns3/yans-wifi-channel.h"

#include <functional>

namespace ns3
{

/// Is told how strongly the frame that is being sent reaches a node.
using V2xWitness = std::function<void(uint32_t node, double powerDbm)>;

Ptr<YansWifiChannel> CreateV2xChannel(const pqsim::V2xSettings& settings, V2xWitness witness);

/// A new node with an 802.11p radio outside any BSS, and no stack above it.
Ptr<WifiNetDevice> CreateV2xRadio(const pqsim::V2xSettings& settings, Ptr<YansWifiChannel> channel);

} // namespace ns3

#endif
