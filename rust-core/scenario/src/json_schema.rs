//! `pqsim schema`: the JSON Schema of a scenario, generated from its types.

use pqsim_crypto::{Kind, schemes};
use pqsim_device::Profile;
use pqsim_sim::accounts::{PROGRAM_PREFIX, Unit, columns};
use pqsim_sim::session::PROTOCOLS;
use pqsim_sim::settings::{self, Settings};
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

/// These say which runs there are, so no case or sweep can set them.
const CAMPAIGN_KEYS: [&str; 4] = ["cases", "sweep", "budget", "baseline"];
/// Stands for a name that the user chooses, as in `security.suites.*.kem`.
const ANY_NAME: &str = "*";

pub fn generate() -> Value {
    // Draft 7 is the one that editors' YAML support knows.
    let generator =
        SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true).into_generator();
    let mut schema = generator.into_root_schema_for::<Settings>().to_value();
    let mut keys = Map::new();
    visit(&mut schema, "", &mut keys);
    keys.retain(|key, _| !CAMPAIGN_KEYS.contains(&key.as_str()));

    let lists: Map<_, _> = keys
        .iter()
        .map(|(key, value)| (key.clone(), json!({"type": "array", "minItems": 1, "items": value})))
        .collect();
    let limits = |help: &str| json!({"description": help.trim(), "type": "object", "properties": {"min": {}, "max": {}}, "additionalProperties": false});
    let numeric = columns().filter(|column| column.unit != Unit::Text);
    let mut columns: Map<_, _> =
        numeric.map(|column| (column.name.to_owned(), limits(column.help))).collect();
    columns.insert(format!("{PROGRAM_PREFIX}{ANY_NAME}"), limits("A figure that your own program adds."));
    let properties = &mut schema["properties"];
    properties["cases"]["additionalProperties"] = json!({"type": ["object", "null"]});
    for (section, keys) in [("/cases/additionalProperties", keys), ("/sweep", lists), ("/budget", columns)] {
        let section = properties.pointer_mut(section).expect("a scenario has these keys");
        section["additionalProperties"] = false.into();
        keys.into_iter().for_each(|(key, value)| allow(section, &key, value));
    }
    schema["title"] = "pqsim scenario".into();
    schema
}

fn allow(section: &mut Value, key: &str, value: Value) {
    if key.contains(ANY_NAME) {
        // A name at the end may be another program's, with dots in it.
        let name = if key.ends_with(ANY_NAME) && key.contains("program.") { ".+" } else { "[^.]+" };
        section["patternProperties"][format!("^{}$", key.replace('.', r"\.").replace(ANY_NAME, name))] =
            value;
    } else {
        section["properties"][key] = value;
    }
}

/// Lists every key under its dotted name, which is also allowed in its section's place, and adds the names that
/// the types do not know.
fn visit(schema: &mut Value, key: &str, all: &mut Map<String, Value>) {
    let Value::Object(keywords) = schema else { return };
    let usable =
        schemes().iter().filter(|scheme| key.contains("firmware") || scheme.signatures_per_key().is_none());
    let names = |kind| usable.filter(|scheme| scheme.kind == kind).map(|scheme| scheme.name).collect();
    let examples: Vec<_> = match key.rsplit('.').next() {
        Some("kem") => names(Kind::Kem),
        Some("signature" | "countersignature") => names(Kind::Signature),
        _ if key == "devices.node" || key == "devices.root" => Profile::builtin_names(),
        _ => Vec::new(),
    };
    keywords.extend((!examples.is_empty()).then(|| ("examples".to_owned(), examples.into())));
    if key.ends_with(".protocol") {
        keywords.insert("enum".to_owned(), PROTOCOLS.iter().map(|protocol| protocol.name).collect());
    }
    let mut declared =
        settings::keys().iter().filter(|declared| declared.name == key).flat_map(|declared| declared.rules);
    let varies = declared.any(|rule| rule.default.is_some() && !rule.kind.is_program());
    if varies || keywords.contains_key("properties") || keywords.get("default") == Some(&Value::Null) {
        keywords.remove("default");
    }

    let prefix = if key.is_empty() { String::new() } else { format!("{key}.") };
    if let Some(Value::Object(keys)) = keywords.get_mut("properties") {
        keys.retain(|name, _| settings::Kind::ALL.iter().any(|kind| kind.has(&format!("{prefix}{name}"))));
    }
    let mut inner = Map::new();
    let mut descend = |name: &str, value: &mut Value| {
        let dotted = format!("{prefix}{name}");
        visit(value, &dotted, &mut inner);
        inner.insert(dotted, value.clone());
    };
    for (keyword, value) in keywords {
        match (keyword.as_str(), value) {
            ("properties", Value::Object(keys)) => keys.iter_mut().for_each(|(name, key)| descend(name, key)),
            ("additionalProperties", named @ Value::Object(_)) if !CAMPAIGN_KEYS.contains(&key) => {
                descend(ANY_NAME, named)
            }
            _ => {}
        }
    }
    inner.iter().for_each(|(dotted, value)| allow(schema, &dotted[prefix.len()..], value.clone()));
    all.extend(inner);
}

#[cfg(test)]
mod tests {
    use pqsim_sim::settings::tree;

    use crate::{builtin, yaml};

    #[test]
    fn knows_every_key_of_the_built_in_scenarios() {
        let schema = super::generate();
        let case = &schema["properties"]["cases"]["additionalProperties"];
        let (known, patterns) = (&case["properties"], case["patternProperties"].as_object().unwrap());
        let patterns = regex_lite::Regex::new(&Vec::from_iter(patterns.keys().cloned()).join("|")).unwrap();
        for scenario in builtin::all() {
            let mut file = yaml::parse_scenario(scenario.text).unwrap();
            let cases = file.remove("cases").unwrap_or_default();
            file.retain(|key, _| !super::CAMPAIGN_KEYS.contains(&key.as_str()));
            let cases = cases
                .as_object()
                .into_iter()
                .flat_map(|cases| cases.values())
                .filter_map(|case| case.as_object());
            for (key, _) in cases.chain([&file]).flat_map(|keys| tree::flatten(keys.clone()).unwrap()) {
                assert!(known.get(&key).is_some() || patterns.is_match(&key), "{}: {key}", scenario.name);
            }
        }
        assert!(known["security.kem"]["examples"].as_array().unwrap().contains(&"ML-KEM-768".into()));
        assert!(known.get("security.kme").is_none() && !patterns.is_match("security.suites.pq.kme"));
    }
}
