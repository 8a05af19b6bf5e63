// SPDX-License-Identifier: GPL-2.0-or-later

// The network on which `pqsim run` runs a vehicular scenario. Each station has Veins' own NIC.

import org.car2x.veins.base.connectionManager.ConnectionManager;
import org.car2x.veins.base.modules.BaseMobility;
import org.car2x.veins.base.modules.BaseWorldUtility;
import org.car2x.veins.modules.nic.Nic80211p;

// Passes frames between the core and one NIC, and reports what the NIC does.
simple Port
{
    parameters:
        @class(pqsim::Port);
    gates:
        input in;
        output out;
}

// Stands where the core puts it.
simple Place extends BaseMobility
{
    parameters:
        @class(pqsim::Place);
        x = 0;
        y = 0;
        z = 0;
}

module Station
{
    submodules:
        port: Port;
        nic: Nic80211p;
        mobility: Place;
    connections allowunconnected:
        port.out --> nic.upperLayerIn;
        port.in <-- nic.upperLayerOut;
}

// Runs the core's timer, and adds, moves and removes the stations.
simple Stations
{
    parameters:
        @class(pqsim::Stations);
}

network Vehicles
{
    submodules:
        // As in ns-3, every frame reaches every radio, however weakly.
        world: BaseWorldUtility {
            playgroundSizeX = 1e8m;
            playgroundSizeY = 1e8m;
            playgroundSizeZ = 1e8m;
        }
        connectionManager: ConnectionManager {
            sendDirect = true;
            maxInterfDist = 1e8m;
        }
        stations: Stations;
}
