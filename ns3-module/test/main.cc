// SPDX-License-Identifier: GPL-2.0-only

#include "fixture.h"

int
main(int argc, char* argv[])
{
    const std::string mode = argc > 1 ? argv[1] : "";
    if (mode == "stress")
    {
        return ns3::pqctest::RunRadioStress(argc - 1, argv + 1);
    }
    if (mode == "misuse" && argc > 2)
    {
        return ns3::pqctest::RunMisuse(argv[2]);
    }
    return ns3::TestRunner::Run(argc, argv);
}
