//! Wired links, and the backhaul of a mesh.

section!(Link {});

section!(Backhaul {});
