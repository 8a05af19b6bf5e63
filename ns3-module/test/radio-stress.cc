// SPDX-License-Identifier: GPL-2.0-only

// Unpaced traffic over five hops, which crashes ns-3's 802.15.4 PHY unless PqcLrWpanGuard repairs
// it.

#include "fixture.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace ns3::pqctest
{

/// Returns whether the bytes got through, and every radio still works.
static bool
StressOnce(uint32_t seed)
{
    RngSeedManager::SetRun(seed);
    LowpanLine line(6);
    const Address root = Inet6SocketAddress(line.addresses.GetAddress(0, 1), 9);
    Inbox inbox(line.nodes.Get(0), 9, true);

    // The largest SLH-DSA signature, first all at once and then paced until as many bytes have
    // arrived.
    const uint32_t total = 49856;
    const uint32_t piece = 1216;
    for (uint32_t sent = 0; sent < total; sent += piece)
    {
        SendLater(Seconds(40), line.nodes.Get(5), root, piece);
    }
    RunFor(Seconds(60));
    inbox.packets.clear();
    for (int tries = 0; tries < 1000 && inbox.packets.size() * piece < total; tries++)
    {
        SendLater(Time(), line.nodes.Get(5), root, piece);
        RunFor(Seconds(1));
    }
    bool healthy =
        inbox.packets.size() * piece >= total && inbox.Sizes().find('!') == std::string::npos;
    for (uint32_t i = 0; i < line.radios.GetN(); i++)
    {
        healthy &= !PqcLrWpanGuard::Install(line.radios.Get(i))->IsDeaf();
    }
    return healthy;
}

int
RunRadioStress(int argc, char* argv[])
{
    std::string seeds = "1-300";
    bool repair = true;
    CommandLine commandLine;
    commandLine.AddValue("seeds", "Seeds and ranges of them, such as 3,10-20", seeds);
    commandLine.AddValue("repair", "Whether the guard repairs the PHY", repair);
    commandLine.Parse(argc, argv);
    Config::SetDefault("ns3::PqcLrWpanGuard::Repair", BooleanValue(repair));
    const rlimit noCoreFiles{0, 0};
    setrlimit(RLIMIT_CORE, &noCoreFiles);

    uint32_t tried = 0;
    uint32_t failed = 0;
    std::istringstream ranges(seeds);
    for (std::string range; std::getline(ranges, range, ',');)
    {
        const uint32_t last = std::stoul(range.substr(range.find('-') + 1));
        for (uint32_t seed = std::stoul(range); seed <= last; seed++, tried++)
        {
            // A process for each, since a crash is what this looks for.
            const pid_t child = fork();
            if (child == 0)
            {
                _exit(StressOnce(seed) ? 0 : 1);
            }
            int status = 0;
            NS_ABORT_UNLESS(child > 0 && waitpid(child, &status, 0) == child);
            if (status != 0)
            {
                failed++;
                std::cout << "seed " << seed
                          << (WIFSIGNALED(status) ? " crashed"
                                                  : " left a radio deaf or bytes undelivered")
                          << std::endl;
            }
        }
    }
    std::cout << failed << " of " << tried << " seeds failed" << std::endl;
    return failed == 0 ? 0 : 1;
}

} // namespace ns3::pqctest
