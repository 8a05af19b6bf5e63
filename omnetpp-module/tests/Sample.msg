// SPDX-License-Identifier: GPL-2.0-or-later

import veins.base.utils.Coord;
import veins.base.utils.SimpleAddress;
import veins.modules.messages.BaseFrame1609_4;

cplusplus {{
struct Hidden {
    int value = 0;
};
}}

struct Hidden
{
    @existingClass;
    @opaque;
}

enum Light
{
    RED = 0;
    GREEN = 1;
}

struct Waypoint
{
    veins::Coord place;
    simtime_t time;
}

class Trailer extends cObject
{
    float weight;
}

// One field of each kind that a .msg file can declare.
packet Sample extends veins::BaseFrame1609_4
{
    bool braking;
    uint8_t lane;
    uint64_t counter;
    double speed;
    string road;
    Light light;
    veins::LAddress::L2Type author = 0;
    int wheels[4];
    Waypoint route[];
    Trailer* trailer @owned;
}

packet Secretive extends Sample
{
    Hidden hidden;
}
