//! Key encapsulation, signatures and certificates, all seeded.
