// SPDX-License-Identifier: GPL-2.0-only

#ifndef PQC_MESH_NETWORK_H
#define PQC_MESH_NETWORK_H

#include "pqsim-bridge/src/lib.rs.h"

#include "ns3/ipv6-address.h"
#include "ns3/net-device-container.h"
#include "ns3/node-container.h"

namespace ns3
{

/// The nodes of a mesh scenario with their radios, 6LoWPAN, IPv6 and RPL. Node i has short address
/// i + 1.
struct MeshNetwork
{
    explicit MeshNetwork(const pqsim::MeshSettings& settings);

    static Ipv6Address AddressOf(uint32_t node);
    static Ipv6Address LinkLocalAddressOf(uint32_t node);

    /// The node with this global or link-local address; negative for ::.
    static int64_t NodeOf(Ipv6Address address);

    NodeContainer nodes;
    NetDeviceContainer radios;
    NetDeviceContainer adaptations;
};

} // namespace ns3

#endif
