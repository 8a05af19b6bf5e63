//! The keys that only vehicles have.

use std::time::Duration;

use pqsim_crypto::Signer;
use pqsim_protocols::frag::wave::Splitting;
use pqsim_protocols::ieee1609::certificate::{Form, is_standard};
use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::key::{V2X, parameter};
use super::quantity::{Length, Share, Size, Span};
use super::{Kind, Named, Radio, Setting, Settings, decode};

section!(Certificates {
    /// A beacon carries the certificate if none has for this long, and its digest otherwise. Other messages always do.
    /// It is 450ms unless a count is given instead.
    interval: Option<Span>, for [V2X, parameter("certificateInterval").default("450ms")];
    /// How many verified certificates a station keeps.
    cache: u32 = "256", in "1" to "100000", for [V2X, parameter("certificateCache").unlimited()];
    /// Whether a station asks, in its next message, for certificates that it lacks.
    requests: bool = "false", for [V2X, parameter("requestCertificates")];
    /// How long a car keeps a pseudonym. `0s` keeps it for good.
    pseudonym_change: Span = "300s", for [V2X, parameter("pseudonymChange")];
    /// The partially hybrid scheme: the authority signs each certificate with this scheme too.
    countersignature: Option<Named<Signer>>, for [V2X, parameter("countersignature").unset_by("")];
    /// Whether pseudonyms have implicit certificates, as in North America. Only ECDSA-P256 can.
    implicit: bool = "false", for [V2X, parameter("implicitCertificates")];
    /// How many authorities' certificates go with a pseudonym's, its issuer's first.
    chain: u8 = "0", in "0" to "4", for [V2X, parameter("certificateChain")];
    /// The share of the cars that each have an issuer of their own, which no other station holds at first.
    unknown_issuers: Share = "0", for [V2X, parameter("unknownIssuers")];
});

section!(Verification {
    /// Verify on demand: a beacon that states a position further away than this is accepted unverified. Unset, none is.
    within: Option<Length>, in "0m" to "100km", for [V2X];
    /// The share of those beacons that is verified all the same, drawn at random.
    beyond: Share = "0", for [V2X];
});

section!(KemBroadcast {
    /// Who announces a key: `all`, or in a scenario by default the `roadside-units` if there are any. At least one must.
    announcers: Option<Announcers>, for [V2X, parameter("announcesKey").flag("all")];
    /// The time between a station's announcements.
    interval: Span = "1s", in "1ms" to "365d", for [V2X, parameter("announceInterval").within("1ns", "365d")];
    /// An answer waits for a time drawn within this.
    answer_delay: Span = "0.5s", for [V2X, parameter("answerDelay")];
    /// How many further announcements a station answers if it gets no confirmation.
    retries: u32 = "3", in "0" to "100000", for [V2X, parameter("answerRetries").within("0", "4294967295")];
});

section!(Alert {
    /// With any key of `traffic.alert`, the car that has driven longest crashes at this time and warns the others.
    time: Span = "10s";
    /// How long it stands, on SUMO's roads.
    duration: Span = "10s";
    /// The size of the warning.
    payload: Size = "200B", in "0B" to "583185B";
    /// Sends the warning unprotected first, and protected a second later.
    unsigned_first: bool = "false";
});

choice!(Beaconing { Periodic, Cam });
choice!(Announcers { RoadsideUnits, All });
choice!(AccessCategory { Voice, Video, BestEffort, Background });

impl AccessCategory {
    pub fn user_priority(self) -> u8 {
        match self {
            Self::Voice => 7,
            Self::Video => 5,
            Self::BestEffort => 0,
            Self::Background => 1,
        }
    }

    /// AIFSN and the smallest contention window, outside a BSS. A broadcast's window never grows.
    pub fn contention(self) -> (u8, u32) {
        match self {
            Self::Voice => (2, 3),
            Self::Video => (3, 7),
            Self::BestEffort => (6, 15),
            Self::Background => (9, 15),
        }
    }
}

impl Certificates {
    /// SAE J2945/1's vMaxCertDigestInterval.
    pub const USUAL_INTERVAL: Span = Span::seconds(0.45);

    /// Refuses what stations that sign with `signer` cannot have.
    pub fn check(&self, signer: &Signer) -> anyhow::Result<()> {
        anyhow::ensure!(
            !self.implicit || is_standard(signer),
            "only ECDSA-P256 has implicit certificates, and {signer} needs explicit ones"
        );
        anyhow::ensure!(
            self.countersignature.is_none() || self.chain == 0 && self.unknown_issuers.0 == 0.0,
            "a countersignature comes from an issuer that all stations hold, so it goes with no chain and no unknown issuer"
        );
        Ok(())
    }

    /// Of a pseudonym's certificate.
    pub fn form(&self) -> Form {
        if self.implicit { Form::Implicit } else { Form::Explicit }
    }
}

impl Radio {
    pub fn splitting(&self) -> Splitting {
        Splitting {
            largest_msdu: self.largest_frame.0 as usize,
            // A share such as 7 % is a little more than that as a float.
            repair_percent: (self.repair_fragments.0 * 100.0 - 1e-9).ceil() as usize,
        }
    }
}

impl Settings {
    /// `None` if there are no beacons, or they are an application's own affair.
    pub fn beacon_interval(&self) -> Option<Duration> {
        (self.kind() == Kind::V2x && self.traffic.payload.0 > 0.0).then(|| self.traffic.interval.duration())
    }

    pub fn countersigner(&self) -> Option<Signer> {
        self.security.certificates.countersignature.as_ref().map(|named| self.signer(named))
    }
}

impl Setting for RoadsideUnits {}

impl RoadsideUnits {
    /// Among roads with these two opposite corners.
    pub fn places(&self, [[west, south], [east, north]]: [[f64; 2]; 2]) -> Vec<[f64; 2]> {
        match *self {
            Self::At(ref places) => places.iter().map(|place| [place.x.0, place.y.0]).collect(),
            Self::Count(count) => {
                let x = |unit| west + (east - west) * (f64::from(unit) + 0.5) / f64::from(count);
                (0..count).map(|unit| [x(unit), f64::midpoint(south, north)]).collect()
            }
        }
    }

    pub fn count(&self) -> u32 {
        match self {
            Self::Count(count) => *count,
            Self::At(places) => places.len() as u32,
        }
    }
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum RoadsideUnits {
    Count(u32),
    At(Vec<Place>),
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Place {
    pub x: Length,
    pub y: Length,
}

/// By hand, since serde's untagged enums lose the cause of an error.
impl<'de> Deserialize<'de> for RoadsideUnits {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            places @ (Value::Array(_) | Value::Object(_)) => decode(&places).map(Self::At),
            count => decode(&count).map(Self::Count),
        }
        .map_err(D::Error::custom)
    }
}
