// SPDX-License-Identifier: GPL-2.0-or-later

simple Forger
{
}

// Veins' example, with a forger.
network Forgery extends RSUExampleScenario
{
    submodules:
        forger: Forger;
}
