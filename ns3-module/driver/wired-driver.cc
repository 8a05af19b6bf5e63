// SPDX-License-Identifier: GPL-2.0-only

// The driver of `network.kind: wired`.

#include "run.h"
#include "tcp-host.h"

#include <deque>

namespace ns3
{

static void
RunWired(pqsim::WiredRun& run)
{
    using Host = TcpHost<pqsim::WiredRun>;
    const pqsim::WiredSettings settings = run.settings();
    PrepareRun(settings.seed);
    std::deque<Host> hosts;
    TcpLinks links(
        settings.links,
        [&](uint32_t node, auto... signal) { hosts.at(node).OnSignal(signal...); },
        [&](uint32_t node, size_t bytes) { run.report_packet(node, bytes); });
    for (uint32_t id = 0; id < settings.kills.size(); id++)
    {
        Host& host = hosts.emplace_back(run, links, id);
        if (settings.kills[id] >= 0)
        {
            Simulator::Schedule(NanoSeconds(settings.kills[id]), &Host::Kill, &host);
        }
    }
    RunInSteps(settings.duration, [&] { run.report_progress(pqcbridge::Now()); });
    links.Finish();
    Simulator::Destroy();
}

} // namespace ns3

/// @return whether the run reached its end. If not, the cause is on standard error.
extern "C" bool
pqsim_run_wired(pqsim::WiredRun* run)
{
    return ns3::Succeeds([run] { ns3::RunWired(*run); });
}
