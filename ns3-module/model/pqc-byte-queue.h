// SPDX-License-Identifier: GPL-2.0-only

#ifndef PQC_BYTE_QUEUE_H
#define PQC_BYTE_QUEUE_H

// Not part of the module's interface.

#include "ns3/packet.h"

#include <deque>

namespace ns3
{

/// A stretch of a stream. Its bytes keep their byte tags, as they do in TCP's own buffers.
class PqcByteQueue
{
  public:
    uint64_t GetSize() const
    {
        return m_size;
    }

    void Push(Ptr<Packet> bytes)
    {
        if (bytes->GetSize() > 0)
        {
            m_size += bytes->GetSize();
            m_pieces.push_back(bytes);
        }
    }

    /// Null if it is empty.
    Ptr<Packet> Take(uint32_t most)
    {
        Ptr<Packet> taken;
        while (most > 0 && !m_pieces.empty())
        {
            Ptr<Packet> piece = m_pieces.front();
            if (piece->GetSize() > most)
            {
                piece = piece->CreateFragment(0, most);
                m_pieces.front()->RemoveAtStart(most);
            }
            else
            {
                m_pieces.pop_front();
            }
            most -= piece->GetSize();
            m_size -= piece->GetSize();
            if (taken)
            {
                taken->AddAtEnd(piece);
            }
            else
            {
                taken = piece;
                taken->RemoveAllPacketTags();
            }
        }
        return taken;
    }

  private:
    std::deque<Ptr<Packet>> m_pieces;
    uint64_t m_size{0};
};

} // namespace ns3

#endif
