// SPDX-License-Identifier: GPL-2.0-or-later

package org.pqsim;

import org.car2x.veins.modules.phy.PhyLayer80211p;

//
// Veins' PHY, unchanged but for telling pqsim's accounts where it is, and what it sends and hears.
//
simple PqcPhy extends PhyLayer80211p
{
    parameters:
        @class(PqcPhy);
}
