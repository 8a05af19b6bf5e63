// SPDX-License-Identifier: GPL-2.0-or-later

#pragma once

#include <omnetpp.h>

#include <iostream>
#include <string>

namespace pqsim {

/** For what could make a result mislead. Cmdenv's express mode hides the log, so it goes to standard error too. */
inline void warn(const std::string& warning)
{
    using namespace omnetpp;
    EV_WARN << warning << std::endl;
    std::cerr << "pqsim warning: " << warning << std::endl;
}

} // namespace pqsim
