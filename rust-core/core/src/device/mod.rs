//! What each operation costs on a device, and where that figure came from.
