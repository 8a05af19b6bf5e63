#pragma once

#include "rust/cxx.h"

#include <cstdint>

namespace pqsim::bench
{

uint64_t time_through_bridge(rust::Str algorithm, rust::Str operation, uint64_t calls);

} // namespace pqsim::bench
