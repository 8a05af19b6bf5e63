//! `network.kind: v2x`, on the real ns-3, Veins and SUMO.

mod bad_input;
mod highway;
mod propagation;
mod roads;
mod safety;
mod steady;
