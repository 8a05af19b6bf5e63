//! `engine`.

section!(Engine {
    /// `real` computes all cryptography, and verifies the same bytes once. `real-uncached` verifies them at every
    /// receiver, with the same results. `modelled` has only the sizes and costs.
    crypto: Crypto = Crypto::Real,
    /// How a mesh's frames reach its radios: `stock` is ns-3's own delivery, and `fast` gives the same results.
    channel: Channel = Channel::Fast,
});

choice!(Channel { Fast, Stock });

choice!(Crypto { Real, RealUncached, Modelled });
