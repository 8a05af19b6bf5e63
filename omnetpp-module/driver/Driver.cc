// SPDX-License-Identifier: GPL-2.0-or-later

// The library that `pqsim` builds against the user's Veins and loads for each run. It starts OMNeT++ in the same
// process, and takes the core's functions from the `pqsim` program itself.

#include "Stations.h"
#include "files.h"

#include <omnetpp.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <string>
#include <vector>

extern "C" int evMain(int argc, char* argv[]);

namespace pqsim {

namespace {

std::string element(
    const std::string& tag, const std::string& attributes, const std::map<std::string, double>& parameters)
{
    std::string text = "<" + tag + " " + attributes + ">";
    for (const auto& [name, value] : parameters) {
        text += omnetpp::opp_stringf("<parameter name='%s' type='double' value='%.17g'/>", name.c_str(), value);
    }
    return text + "</" + tag + ">";
}

std::string analogueModels(const V2xSettings& settings)
{
    std::string models;
    const auto add = [&](const std::string& attributes, const std::map<std::string, double>& parameters) {
        models += element("AnalogueModel", attributes, parameters);
    };
    if (settings.path_loss == PathLoss::TwoRay) {
        // With these slopes it is ns-3's two-ray ground model.
        const double atCrossover = settings.reference_loss_db + 20 * std::log10(settings.crossover_m);
        add("type='BreakpointPathlossModel'",
            {{"L01", settings.reference_loss_db}, {"alpha1", 2}, {"breakpointDistance", settings.crossover_m},
                {"L02", atCrossover}, {"alpha2", 4}});
    }
    else if (settings.path_loss == PathLoss::TwoRayInterference) {
        add("type='TwoRayInterferenceModel'", {{"DielectricConstant", 1.02}});
    }
    else {
        add("type='SimplePathlossModel' thresholding='true'", {{"alpha", settings.path_loss_exponent}});
    }
    if (settings.has_fading) {
        add("type='UnclippedNakagami'",
            {{"near", settings.nakagami_near_m}, {"mNear", settings.nakagami_m[0]}, {"mFar", settings.nakagami_m[1]}});
    }
    if (settings.has_buildings) add("type='SimpleObstacleShadowing' thresholding='true'", {});
    return models;
}

void writeIni(std::ostream& ini, const V2xSettings& settings)
{
    const double width = settings.north_east[0] - settings.south_west[0];
    const double height = settings.north_east[1] - settings.south_west[1];
    // Veins lays grids over the playground, which must fit in memory.
    const double smallestCell = std::max(width, height) / 200;
    ini.precision(17);
    ini << "[General]\n"
        << "network = Vehicles\n"
        << "sim-time-limit = " << settings.duration / 1'000'000'000 << "s " << settings.duration % 1'000'000'000
        << "ns\n"
        << "seed-0-mt = " << settings.seed % INT32_MAX << "\n"
        << "cmdenv-express-mode = true\n"
        << "cmdenv-status-frequency = 1000000s\n"
        << "**.statistic-recording = false\n"
        << "**.scalar-recording = false\n"
        << "**.param-recording = false\n"
        << "**.vector-recording = false\n"
        << "**.mac1609_4.useServiceChannel = false\n"
        << "**.mac1609_4.txPower = " << std::pow(10, settings.power_dbm / 10) << "mW\n"
        << "**.mac1609_4.bitrate = " << std::lround(settings.rate_mbps * 1e6) << "bps\n"
        << "**.phy80211p.minPowerLevel = " << settings.sensitivity_dbm << "dBm\n"
        << "**.phy80211p.ccaThreshold = " << settings.cca_threshold_dbm << "dBm\n"
        << "**.phy80211p.noiseFloor = " << settings.noise_dbm << "dBm\n"
        << "**.phy80211p.useNoiseFloor = true\n"
        << "**.phy80211p.usePropagationDelay = true\n"
        << "**.phy80211p.decider = xml(\"<root>"
        << element("Decider", "type='Decider80211p'", {{"centerFrequency", settings.frequency_hz}}) << "</root>\")\n"
        << "**.phy80211p.analogueModels = xml(\"<root>" << analogueModels(settings) << "</root>\")\n"
        << "*.world.playgroundSizeX = " << width << "m\n"
        << "*.world.playgroundSizeY = " << height << "m\n"
        << "*.connectionManager.maxInterfDist = " << std::max(settings.reach_m, smallestCell) << "m\n"
        << "*.obstacles.gridCellSize = " << std::lround(std::max(250.0, smallestCell)) << "\n"
        << "*.obstacles.obstacles = xml(\"<obstacles><type id='building' db-per-cut='" << settings.wall_loss_db
        << "' db-per-meter='" << settings.indoor_loss_db << "'/></obstacles>\")\n";
}

/** OMNeT++ reads its network and settings only from files. They stay in the run's folder, for the record. */
bool runVeins(World& world)
{
    std::filesystem::create_directory("veins");
    std::ofstream ned("veins/network.ned");
    std::ofstream ini("veins/omnetpp.ini");
    ned << NETWORK_NED;
    writeIni(ini, world.v2x_settings());
    if (!ned.flush() || !ini.flush()) throw std::runtime_error("cannot write the files for OMNeT++");

    std::string arguments[]{"pqsim", "-s", "-u", "Cmdenv", "-n", "veins", "-n", VEINS_NED_FOLDER, "veins/omnetpp.ini"};
    std::vector<char*> argv;
    for (std::string& argument : arguments) {
        argv.push_back(argument.data());
    }
    activeWorld = &world;
    return evMain(static_cast<int>(argv.size()), argv.data()) == 0;
}

} // namespace

} // namespace pqsim

/** @return whether the run ended without an error. If not, the cause is on standard error. */
extern "C" bool pqsim_run(pqsim::World* world)
{
    try {
        return pqsim::runVeins(*world);
    }
    catch (const std::exception& error) {
        std::cerr << "error: " << error.what() << std::endl;
        return false;
    }
}
