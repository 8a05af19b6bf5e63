// SPDX-License-Identifier: GPL-2.0-or-later

// The network on which `pqsim run` runs a vehicular scenario. Each station has Veins' own MAC and PHY.

import org.car2x.veins.base.connectionManager.ConnectionManager;
import org.car2x.veins.base.modules.BaseMobility;
import org.car2x.veins.base.modules.BaseWorldUtility;
import org.car2x.veins.modules.mac.ieee80211p.Mac1609_4;
import org.car2x.veins.modules.obstacle.ObstacleControl;
import org.car2x.veins.modules.phy.PhyLayer80211p;

// Passes frames between the core and one NIC.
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

// Tells the core what it sends and hears.
simple Phy extends PhyLayer80211p
{
    parameters:
        @class(pqsim::Phy);
}

module Nic
{
    parameters:
        string connectionManagerName = "connectionManager";
    gates:
        input upperLayerIn;
        output upperLayerOut;
        output upperControlOut;
        input upperControlIn;
        input radioIn;
    submodules:
        phy80211p: Phy;
        mac1609_4: Mac1609_4;
    connections:
        upperLayerIn --> mac1609_4.upperLayerIn;
        upperLayerOut <-- mac1609_4.upperLayerOut;
        upperControlIn --> mac1609_4.upperControlIn;
        upperControlOut <-- mac1609_4.upperControlOut;
        mac1609_4.lowerLayerOut --> phy80211p.upperLayerIn;
        mac1609_4.lowerLayerIn <-- phy80211p.upperLayerOut;
        mac1609_4.lowerControlOut --> phy80211p.upperControlIn;
        mac1609_4.lowerControlIn <-- phy80211p.upperControlOut;
        radioIn --> phy80211p.radioIn;
}

module Station
{
    submodules:
        port: Port;
        nic: Nic;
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
        world: BaseWorldUtility {
            playgroundSizeZ = 100m;
        }
        connectionManager: ConnectionManager {
            sendDirect = true;
        }
        obstacles: ObstacleControl;
        stations: Stations;
}
