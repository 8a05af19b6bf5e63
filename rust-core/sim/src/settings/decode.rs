//! From the tree to the typed scenario. Errors name the key, and for a misspelling the nearest valid name.

use std::fmt;

use pqsim_base::names::{self, UnknownName};
use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeOwned, IntoDeserializer, Visitor};
use serde_json::{Number, Value};
use serde_path_to_error::Segment;

use super::tree;

/// A mapping that asks for a newtype of this name gets its keys as they were written.
pub(super) const VERBATIM: &str = "verbatim";

pub fn decode<T: DeserializeOwned>(value: &Value) -> Result<T, DecodeError> {
    serde_path_to_error::deserialize(Lenient(value)).map_err(|error| {
        let name = |part: &Segment| if let Segment::Map { key } = part { Some(key.clone()) } else { None };
        let mut path: Vec<String> = error.path().iter().filter_map(name).collect();
        let error = error.into_inner();
        path.pop_if(|last| error.unknown.as_ref().is_some_and(|(given, _)| given == last));
        DecodeError { key: path.join("."), ..error }
    })
}

#[derive(Debug)]
pub struct DecodeError {
    key: String,
    cause: String,
    /// A key that its section lacks, and the keys that the section has.
    unknown: Option<(String, &'static [&'static str])>,
}

impl DecodeError {
    /// Offers, in the place of an unknown key, only those for whose dotted name `applies` holds.
    pub fn among(self, applies: impl Fn(&str) -> bool) -> Self {
        let Some((given, known)) = &self.unknown else { return self };
        let section = if self.key.is_empty() { String::new() } else { format!("{}.", self.key) };
        let valid: Vec<&str> =
            known.iter().copied().filter(|name| applies(&format!("{section}{name}"))).collect();
        Self { cause: UnknownName::new("key", given, &valid).to_string(), ..self }
    }
}

impl fmt::Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.key.is_empty() { f.write_str(&self.cause) } else { write!(f, "{}: {}", self.key, self.cause) }
    }
}

impl std::error::Error for DecodeError {}

impl de::Error for DecodeError {
    fn custom<T: fmt::Display>(cause: T) -> Self {
        Self { key: String::new(), cause: cause.to_string(), unknown: None }
    }

    fn unknown_field(field: &str, expected: &'static [&'static str]) -> Self {
        Self {
            unknown: Some((field.to_owned(), expected)),
            ..Self::custom(UnknownName::new("key", field, expected))
        }
    }

    fn missing_field(field: &'static str) -> Self {
        Self::custom(format_args!("the key `{field}` is missing"))
    }

    fn invalid_type(found: de::Unexpected, expected: &dyn de::Expected) -> Self {
        let expected = expected.to_string();
        let expected = match expected.as_str() {
            "u8" => "a whole number from 0 to 255",
            "u16" => "a whole number from 0 to 65535",
            "u32" => "a whole number from 0 to 4294967295",
            "u64" => "a whole number from 0",
            "f64" => "a number",
            name if name.starts_with("struct ") => "a mapping of keys to values",
            name => name,
        };
        match found {
            de::Unexpected::Unit => Self::custom(format_args!("the value is missing; expected {expected}")),
            _ => Self::custom(format_args!("expected {expected}, found {found}")),
        }
    }

    fn invalid_value(found: de::Unexpected, expected: &dyn de::Expected) -> Self {
        Self::invalid_type(found, expected)
    }
}

fn visit_number<'a, V: Visitor<'a>>(number: &Number, visitor: V) -> Result<V::Value, DecodeError> {
    match (number.as_u64(), number.as_i64()) {
        (Some(whole), _) => visitor.visit_u64(whole),
        (_, Some(whole)) => visitor.visit_i64(whole),
        _ => visitor.visit_f64(number.as_f64().unwrap_or(f64::NAN)),
    }
}

/// Reads values as people write them.
struct Lenient<'a>(&'a Value);

fn visit_items<'a, V: Visitor<'a>>(items: &'a [Value], visitor: V) -> Result<V::Value, DecodeError> {
    visitor.visit_seq(SeqDeserializer::new(items.iter().map(Lenient)))
}

impl<'a> IntoDeserializer<'a, DecodeError> for Lenient<'a> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'a> de::Deserializer<'a> for Lenient<'a> {
    type Error = DecodeError;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, DecodeError> {
        match self.0 {
            Value::Null => visitor.visit_unit(),
            Value::Bool(value) => visitor.visit_bool(*value),
            Value::Number(number) => visit_number(number, visitor),
            Value::String(text) => visitor.visit_str(text),
            Value::Array(items) => visit_items(items, visitor),
            Value::Object(keys) => visitor.visit_map(MapDeserializer::new(
                keys.iter().map(|(name, value)| (tree::canonical(name), Lenient(value))),
            )),
        }
    }

    fn deserialize_bool<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, DecodeError> {
        match self.0.as_str().and_then(|text| text.parse().ok()) {
            Some(truth) => visitor.visit_bool(truth),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, DecodeError> {
        visitor.visit_some(self)
    }

    /// `name: 2024` is a name, and `duration: 5` reaches the check for its unit.
    fn deserialize_string<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, DecodeError> {
        match self.0 {
            Value::Number(number) => visitor.visit_string(number.to_string()),
            _ => self.deserialize_any(visitor),
        }
    }

    /// A number in quotes is still a number.
    fn deserialize_u64<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, DecodeError> {
        match self.0.as_str().and_then(|text| text.trim().parse().ok()) {
            Some(number) => visit_number(&number, visitor),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_u8<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, DecodeError> {
        self.deserialize_u64(visitor)
    }

    fn deserialize_u16<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, DecodeError> {
        self.deserialize_u64(visitor)
    }

    fn deserialize_u32<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, DecodeError> {
        self.deserialize_u64(visitor)
    }

    fn deserialize_f64<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, DecodeError> {
        self.deserialize_u64(visitor)
    }

    /// A list of one needs no brackets.
    fn deserialize_seq<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, DecodeError> {
        match self.0 {
            Value::Object(_) => visit_items(std::slice::from_ref(self.0), visitor),
            _ => self.deserialize_any(visitor),
        }
    }

    /// A section whose lines are all commented out is an empty one.
    fn deserialize_struct<V: Visitor<'a>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, DecodeError> {
        match self.0 {
            Value::Null => visitor.visit_map(MapDeserializer::new(std::iter::empty::<(&str, Lenient)>())),
            Value::Array(_) => Err(de::Error::invalid_type(de::Unexpected::Seq, &visitor)),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(
        self,
        name: &str,
        visitor: V,
    ) -> Result<V::Value, DecodeError> {
        match self.0 {
            Value::Object(keys) if name == VERBATIM => visitor.visit_map(MapDeserializer::new(
                keys.iter().map(|(name, value)| (name.as_str(), Lenient(value))),
            )),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_enum<V: Visitor<'a>>(
        self,
        _: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, DecodeError> {
        let given = self.0.as_str().map_or_else(|| self.0.to_string(), str::to_owned);
        let variant = names::find("value", &given, variants, |name| name).map_err(de::Error::custom);
        variant.and_then(|variant| visitor.visit_enum(variant.into_deserializer()))
    }

    serde::forward_to_deserialize_any! {
        <V: Visitor<'a>>
        i8 i16 i32 i64 f32 char str bytes byte_buf unit unit_struct
        tuple tuple_struct map identifier ignored_any
    }
}
