// SPDX-License-Identifier: GPL-2.0-or-later

package org.pqsim;

import org.car2x.veins.modules.nic.INic80211p;

//
// Veins' Nic80211p with a security layer above the MAC. Give it to every node that has a radio:
//
// <pre>
// *.node[*].nicType = "org.pqsim.PqcNic80211p"
// *.rsu[*].nicType = "org.pqsim.PqcNic80211p"
// </pre>
//
// The MAC and the PHY keep their names, so their settings stay valid.
//
// @see PqcLayer, PqcCpu, PqcMac, PqcPhy
//
module PqcNic80211p like INic80211p
{
    parameters:
        // name of the connection manager, as in Nic80211p
        string connectionManagerName = default("connectionManager");
    gates:
        input upperLayerIn;
        output upperLayerOut;
        output upperControlOut;
        input upperControlIn;
        input radioIn;
    submodules:
        phy80211p: PqcPhy {
            @display("p=70,260;i=block/process_s");
        }
        mac1609_4: PqcMac {
            @display("p=70,160");
        }
        cpu: PqcCpu {
            @display("p=170,60");
        }
        pqc: PqcLayer {
            @display("p=70,60");
        }
    connections:
        upperLayerIn --> pqc.upperLayerIn;
        upperLayerOut <-- pqc.upperLayerOut;
        pqc.lowerLayerOut --> mac1609_4.upperLayerIn;
        pqc.lowerLayerIn <-- mac1609_4.upperLayerOut;

        upperControlIn --> mac1609_4.upperControlIn;
        upperControlOut <-- mac1609_4.upperControlOut;

        mac1609_4.lowerLayerOut --> phy80211p.upperLayerIn;
        mac1609_4.lowerLayerIn <-- phy80211p.upperLayerOut;
        mac1609_4.lowerControlOut --> phy80211p.upperControlIn;
        mac1609_4.lowerControlIn <-- phy80211p.upperControlOut;
        radioIn --> phy80211p.radioIn;
}
