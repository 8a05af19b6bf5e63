//! Keys under their names as ns-3 attributes and NED parameters.

use anyhow::{Context, Result};
use serde_json::{Map, Value};

use super::quantity::Span;
use super::{Form, Key, Kind, Rule, Settings, decode, keys, tree};

#[derive(Debug, Clone, Copy)]
pub struct Attribute {
    pub key: &'static Key,
    pub rule: &'static Rule,
}

pub fn attributes(kind: Kind) -> impl Iterator<Item = Attribute> {
    // A key may have a flag for each of several values.
    keys().iter().flat_map(move |key| {
        let named = key.rules.iter().filter(move |rule| rule.kind == kind && !rule.name.is_empty());
        named.map(move |rule| Attribute { key, rule })
    })
}

impl Attribute {
    pub fn form(&self) -> Form {
        if self.rule.flag.is_some() { Form::Truth } else { self.key.form }
    }

    /// As the simulator writes it.
    pub fn default(&self) -> &'static str {
        let default = self.key.default_in(self.rule).or(self.rule.unset).unwrap_or_default();
        match self.form() {
            _ if self.rule.flag.is_some() => "false",
            Form::Whole(unit) | Form::Number(unit) => default.trim_end_matches(unit),
            _ => default,
        }
    }

    /// A scenario's value, as the simulator writes it. A number has no unit, and a time is in nanoseconds.
    pub fn text(&self, value: &Value) -> Result<String> {
        let word = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        Ok(match (self.rule.flag, (self.key.check)(value, None)?, value) {
            (Some(flag), ..) => (value == flag).to_string(),
            (_, Some(amount), _) if self.key.form == Form::Time => format!("{amount:.0}ns"),
            (_, Some(amount), _) => amount.to_string(),
            (.., Value::Array(items)) => Vec::from_iter(items.iter().map(word)).join(","),
            _ => word(value),
        })
    }

    /// The value that `text` gives the key, if any.
    fn value(&self, text: &str) -> Result<Option<Value>> {
        if let Some(value) = self.rule.flag {
            return Ok(decode::<bool>(&text.into())?.then(|| value.into()));
        }
        let amount = |text: &str| text.parse().ok().or(text.parse::<Span>().ok().map(|span| span.0));
        if self.rule.unset.is_some_and(|unset| {
            text == unset || amount(text).is_some_and(|given| Some(given) <= amount(unset))
        }) {
            return Ok(None);
        }
        let value = match self.key.form {
            Form::Whole(unit) | Form::Number(unit) => format!("{text}{unit}").into(),
            _ => text.into(),
        };
        (self.key.check)(&value, self.key.range_in(self.rule))?;
        Ok(Some(value))
    }
}

impl Settings {
    /// One node's settings in an embedding. An attribute that is not among `given` has its default.
    pub fn from_attributes(kind: Kind, given: &[(&str, &str)]) -> Result<Self> {
        let mut tree = Value::Object(Map::new());
        for attribute in attributes(kind) {
            let name = attribute.rule.name;
            let text =
                given.iter().find(|(other, _)| *other == name).map_or(attribute.default(), |(_, text)| text);
            if let Some(value) = attribute.value(text).context(name)? {
                tree::apply(&mut tree, &[(attribute.key.name.clone(), value)]);
            }
        }
        let mut settings: Self = decode(&tree)?;
        settings.network.kind = Some(kind);
        Ok(settings)
    }
}
