// SPDX-License-Identifier: GPL-2.0-or-later

#pragma once

#include "pqsim-bridge/src/v2x/mod.rs.h"

namespace pqsim {

/** The run that OMNeT++ is making. It creates the modules itself, so they cannot be handed it. */
extern V2xRun* activeRun;

} // namespace pqsim
