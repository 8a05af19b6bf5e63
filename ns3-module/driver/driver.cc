// SPDX-License-Identifier: GPL-2.0-only

// The library that `pqsim` builds against the user's ns-3 and loads for each run. It takes the
// core's functions from the `pqsim` program itself, so the two are always of one version.

#include "mesh-node.h"

#include "ns3/simulator.h"
#include "ns3/trace-helper.h"

#include <iostream>
#include <list>

namespace ns3
{

static void
RunMesh(pqsim::MeshRun& run)
{
    const pqsim::MeshSettings settings = run.settings();
    const MeshNetwork network(settings);
    Ptr<PcapFileWrapper> pcap;
    if (!settings.pcap_path.empty())
    {
        pcap = PcapHelper().CreateFile(std::string(settings.pcap_path),
                                       std::ios::out,
                                       PcapHelper::DLT_IEEE802_15_4);
    }
    std::list<MeshNode> nodes;
    for (uint32_t id = 0; id < settings.nodes.size(); id++)
    {
        MeshNode& node = nodes.emplace_back(run, network, id, settings.port, pcap);
        if (settings.nodes[id].kill >= 0)
        {
            Simulator::ScheduleWithContext(id,
                                           NanoSeconds(settings.nodes[id].kill),
                                           &MeshNode::Kill,
                                           &node);
        }
    }

    // Each stop is scheduled before the events of its instant, so nothing happens at the very end.
    const int64_t steps = 100;
    for (int64_t step = 1; step <= steps; step++)
    {
        Simulator::Stop(
            NanoSeconds(step == steps ? settings.duration : settings.duration / steps * step));
    }
    for (int64_t step = 1; step <= steps; step++)
    {
        Simulator::Run();
        run.report_progress(Simulator::Now().GetNanoSeconds());
        for (const MeshNode& node : nodes)
        {
            node.CheckRadio();
        }
    }
    for (MeshNode& node : nodes)
    {
        node.Finish();
    }
    if (pcap && pcap->Fail())
    {
        throw std::runtime_error("cannot write " + std::string(settings.pcap_path));
    }
    Simulator::Destroy();
}

} // namespace ns3

/// @return whether the run reached its end. If not, the cause is on standard error.
extern "C" bool
pqsim_run_mesh(pqsim::MeshRun* run)
{
    try
    {
        ns3::RunMesh(*run);
        return true;
    }
    catch (const std::exception& error)
    {
        std::cerr << "error: " << error.what() << std::endl;
        return false;
    }
}
