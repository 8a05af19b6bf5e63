// SPDX-License-Identifier: GPL-2.0-or-later

import org.pqsim.PqcCpu;

simple KeyExchange
{
    parameters:
        string kem = default("ML-KEM-512");
        bool starts = default(false);
    gates:
        inout link;
}

module Peer
{
    gates:
        inout link;
    submodules:
        exchange: KeyExchange;
        cpu: PqcCpu;
    connections:
        exchange.link <--> link;
}

network OwnProtocol
{
    submodules:
        car: Peer;
        unit: Peer;
    connections:
        car.link <--> { datarate = 6Mbps; } <--> unit.link;
}
