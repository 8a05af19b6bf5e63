// SPDX-License-Identifier: GPL-2.0-or-later

#include "PqcFrame.h"

#include <utility>

namespace pqsim {

Register_Class(PqcFrame);

PqcFrame::PqcFrame(const char* name)
    : BaseFrame1609_4(name)
{
}

PqcFrame::PqcFrame(const PqcFrame& other)
    : BaseFrame1609_4(other)
    , wsm(other.wsm)
    , source(other.source)
    , sender(other.sender)
    , handshake(other.handshake)
    , message(other.message)
    , label(other.label)
    , generated(other.generated)
{
    if (other.original) setOriginal(other.original->dup());
}

PqcFrame::~PqcFrame()
{
    dropAndDelete(original);
}

PqcFrame* PqcFrame::dup() const
{
    return new PqcFrame(*this);
}

veins::BaseFrame1609_4* PqcFrame::getOriginal() const
{
    return original;
}

void PqcFrame::setOriginal(veins::BaseFrame1609_4* message)
{
    take(message);
    dropAndDelete(std::exchange(original, message));
}

veins::BaseFrame1609_4* PqcFrame::removeOriginal()
{
    if (original) drop(original);
    return std::exchange(original, nullptr);
}

} // namespace pqsim
