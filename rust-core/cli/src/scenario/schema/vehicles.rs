//! The keys that only vehicles have.

section!(Certificates {});

section!(KemBroadcast {});

section!(Alert {});
