//! `engine`.

section!(Engine {
    /// Whether cryptography is computed, or only given its sizes and costs.
    crypto: Crypto = Crypto::Real,
    /// How a mesh's frames reach its radios. The results are the same.
    channel: Channel = Channel::Fast,
});

choice!(Channel { Fast, Stock });

choice!(Crypto { Real, RealUncached, Modelled });
