//! The kinds of value that keys hold, beside numbers and quantities.

use std::borrow::Cow;
use std::fmt::{self, Display};

use pqsim_crypto::{FirmwareSigner, Kem, Signer};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Setting;

/// An algorithm, under any spelling of its name.
#[derive(Debug, Clone, PartialEq, Eq, JsonSchema)]
#[schemars(with = "String", inline, bound = "")]
pub struct Named<T>(pub T);

impl<T: Display> Serialize for Named<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}

macro_rules! named {
    ($($type:ty),+) => {$(
        impl<'de> Deserialize<'de> for Named<$type> {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                <$type>::from_name(&String::deserialize(deserializer)?).map(Self).map_err(de::Error::custom)
            }
        }

        impl Setting for Named<$type> {}
    )+};
}
named!(Kem, Signer, FirmwareSigner);

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Words")]
pub struct Ports(pub Vec<u16>);

impl TryFrom<Words> for Ports {
    type Error = String;

    fn try_from(Words(list): Words) -> Result<Self, String> {
        let port = |word: &str| {
            word.parse().map_err(|_| format!("`{word}` is no port; write a list such as 654,698"))
        };
        list.iter().flat_map(|words| words.split_whitespace()).map(port).collect::<Result<_, _>>().map(Self)
    }
}

impl Setting for Ports {}
impl Setting for Words {}

/// A list, which may also be written as one text with commas.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Words(pub Vec<String>);

impl<'de> Deserialize<'de> for Words {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct ListOrText;
        impl<'de> Visitor<'de> for ListOrText {
            type Value = Words;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a list, like [a, b]")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Words, E> {
                let words = text.split([',', ';']).map(str::trim).filter(|word| !word.is_empty());
                Ok(Words(words.map(str::to_owned).collect()))
            }

            fn visit_seq<S: SeqAccess<'de>>(self, mut items: S) -> Result<Words, S::Error> {
                std::iter::from_fn(|| items.next_element().transpose()).collect::<Result<_, _>>().map(Words)
            }
        }
        deserializer.deserialize_string(ListOrText)
    }
}

impl JsonSchema for Words {
    fn schema_name() -> Cow<'static, str> {
        "Words".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        schemars::json_schema!({"type": ["array", "string", "integer"], "items": {"type": ["string", "integer"]}})
    }
}
