//! `PROPTEST_CASES` runs these for longer.

use pqsim_testing::{flipped, seeded};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use rand::RngExt;

use super::*;

/// Small, so that most of their bytes are fields to be parsed.
fn small(kind: Kind, cookies: bool) -> [Config; 2] {
    let configs = configs(kind, &kem("X25519").modelled(), &signer("Ed25519").modelled());
    configs.map(|config| Config { cookies, resumption: true, ..config })
}

#[derive(Debug, Clone)]
enum Damage {
    Flip(Index),
    Set(Index, u8),
    Cut(Index),
}

fn damage() -> impl Strategy<Value = Damage> {
    let byte = prop_oneof![any::<u8>(), select(vec![0, 1, 2, 255])];
    prop_oneof![
        any::<Index>().prop_map(Damage::Flip),
        (any::<Index>(), byte).prop_map(|(place, byte)| Damage::Set(place, byte)),
        any::<Index>().prop_map(Damage::Cut),
    ]
}

impl Damage {
    /// Never returns `bytes` as they were, and leaves the first `spared` alone.
    fn apply(&self, bytes: &[u8], spared: usize) -> Vec<u8> {
        let (head, rest) = bytes.split_at(spared);
        let mut rest = rest.to_vec();
        match self {
            Self::Flip(bit) => rest = flipped(&rest, bit.index(8 * rest.len())),
            Self::Set(place, byte) => {
                let old = place.get_mut(&mut rest);
                *old = if old == byte { !byte } else { *byte };
            }
            Self::Cut(length) => rest.truncate(length.index(rest.len())),
        }
        [head, &rest].concat()
    }
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn whatever_the_link_does_a_handshake_ends_with_equal_keys_or_a_named_failure(
        seed: u64,
        kind in select(&KINDS),
        (cookies, resumption, both_start) in any::<(bool, bool, bool)>(),
        loss in 0.0..0.6,
        longest_delay_ms in select(vec![20, 500, 5000]),
        datagram in select(vec![160, 544, 1400]),
    ) {
        let configs = modelled(kind).map(|config| Config { cookies, resumption, ..config });
        let mut pair = Pair::with(configs, Limits { datagram, ..LIMITS }, "cortex-m4");
        let mut random = random::stream(seed, 0, "link");
        let mut link = |_: usize, bytes: &[u8]| {
            let copies = if random.random_bool(loss) { 0 } else { 1 + usize::from(random.random_bool(0.2)) };
            (0..copies).map(|_| (Duration::from_millis(random.random_range(1..longest_delay_ms)), bytes.to_vec())).collect()
        };
        for _ in 0..2 {
            if both_start {
                pair.ends.iter_mut().for_each(|end| end.endpoint.connect(pair.now, &mut end.cpu));
                pair.run(&mut link);
                prop_assert!(pair.ends.iter().all(|end| end.outcome().is_some() && !end.endpoint.is_connecting()));
                if pair.ends.iter().all(|end| end.outcomes.iter().all(|(_, outcome)| outcome.is_ok())) {
                    prop_assert!(pair.has_equal_keys());
                }
                continue;
            }
            match pair.shake_hands(&mut link) {
                Ok(agreed) => {
                    prop_assert_eq!(pair.ends[SERVER].outcome(), Some(Ok(agreed)));
                    prop_assert!(pair.has_equal_keys());
                }
                Err(cause) => {
                    prop_assert!(matches!(cause, HandshakeFailure::NoResponse | HandshakeFailure::Timeout), "{cause}");
                    prop_assert!(loss > 0.1, "{cause} at so little loss");
                }
            }
        }
        // What failed leaves nothing behind that spoils the next attempt.
        pair.now = pair.now + Duration::from_secs(5);
        prop_assert!(pair.shake_hands(intact).is_ok() && pair.has_equal_keys());
    }
}

proptest! {
    #![proptest_config(seeded(512))]

    #[test]
    fn no_altered_or_cut_message_yields_keys(
        kind in select(&KINDS),
        (cookies, resumes) in any::<(bool, bool)>(),
        victim: Index,
        damage in damage(),
    ) {
        let prepare = || {
            // The attempt ends before a repetition could put things right.
            let limits = Limits { datagram: 1400, handshake_timeout: LIMITS.ack_delay, ..LIMITS };
            let mut pair = Pair::with(small(kind, cookies), limits, "ideal");
            if resumes {
                pair.shake_hands(intact).unwrap();
            }
            pair.ends.iter_mut().for_each(|end| end.outcomes.clear());
            pair
        };
        let mut clean = prepare();
        clean.shake_hands(intact).unwrap();
        // Each flight is one datagram here. The last three are an ACK, the ticket and its ACK.
        let victim = victim.index(clean.sent.len() - 3);
        let mut pair = prepare();
        let outcome = pair.shake_hands(|place, bytes| {
            // Nothing covers an unprotected record's version and number.
            let spared = if bytes[0] == 22 { 11 } else { 0 };
            if place == victim { vec![(DELAY, damage.apply(bytes, spared))] } else { intact(place, bytes) }
        });
        prop_assert!(outcome.is_err() && !matches!(pair.ends[SERVER].outcome(), Some(Ok(_))));
    }

    #[test]
    fn no_altered_or_cut_record_yields_data(data in prop::collection::vec(any::<u8>(), 0..80), damage in damage()) {
        let mut pair = Pair::new(small(Kind::Psk, false));
        pair.shake_hands(intact).unwrap();
        let record = pair.ends[CLIENT].endpoint.protect(&data).unwrap();
        let End { endpoint, cpu, .. } = &mut pair.ends[SERVER];
        prop_assert!(endpoint.handle(pair.now, cpu, &damage.apply(&record, 0)).iter().all(Result::is_err));
        prop_assert_eq!(endpoint.handle(pair.now, cpu, &record), [Ok(data)]);
    }

    #[test]
    fn damaged_copies_beside_the_real_datagrams_never_cause_a_panic_or_unequal_keys(
        kind in select(&KINDS),
        cookies: bool,
        datagram in select(vec![100, 1400]),
        damages in prop::collection::vec((0..24_usize, damage(), 0..30_u64), 1..6),
    ) {
        let mut pair = Pair::with(small(kind, cookies), Limits { datagram, ..LIMITS }, "ideal");
        for _ in 0..2 {
            let outcome = pair.shake_hands(|place, bytes| {
                let hits = damages.iter().filter(|(victim, ..)| *victim == place);
                let copies = hits.map(|(_, damage, delay)| (Duration::from_millis(*delay), damage.apply(bytes, 0)));
                copies.chain(intact(place, bytes)).collect()
            });
            prop_assert!(outcome.is_err() || pair.has_equal_keys());
        }
    }
}
