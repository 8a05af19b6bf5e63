// SPDX-License-Identifier: GPL-2.0-only

#ifndef PQC_FRAME_COUNTER_H
#define PQC_FRAME_COUNTER_H

// Not part of the module's interface.

#include "ns3/callback.h"
#include "ns3/node.h"
#include "ns3/packet.h"

namespace ns3
{

/**
 * Calls @p onFrame with each frame that @p node begins to send, and the bytes that it takes.
 * @return false if the node has a device of a kind whose frames cannot be seen
 */
bool PqcCountFrames(Ptr<Node> node, Callback<void, Ptr<const Packet>, uint32_t> onFrame);

} // namespace ns3

#endif
