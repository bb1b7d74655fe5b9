//! Keeps the JSON Schema for editors true to the keys that are read.

use serde_json::{Map, Value, json};

use super::keys::{Key, Takes};
use crate::input::rollout_file::{API_VERSION, KIND};

const PATH: &str = "assets/rollout.schema.json";

/// The settings that are one of a few words. A test reads each.
pub const CHOICES: [(&str, &[&str]); 4] = [
    ("strategy", &["auto", "surge", "kill-first"]),
    ("on-failure", &["revert", "rollback", "keep"]),
    ("approver", &["anyone", "other"]),
    ("pre-pull", &["auto", "always", "never"]),
];

fn of_key(key: Key) -> Value {
    let choices = CHOICES.iter().find(|(flag, _)| *flag == key.flag);
    let one = match choices {
        Some((_, words)) => json!({"enum": words}),
        None => json!({"type": ["string", "integer"]}),
    };
    let list = json!({"type": "array", "items": one});
    let texts = json!({"type": ["string", "array"], "items": {"type": "string"}});
    let mapping = json!({"type": "object", "additionalProperties": texts});
    // A reader of YAML 1.1 takes `off` for this.
    let off = json!({"const": false});
    let forms = match key.takes {
        Takes::One if choices.is_some() => vec![one],
        Takes::One => vec![one, off],
        Takes::OneOrTrue("on") => vec![json!({"type": "boolean"}), json!({"enum": ["on", "off"]})],
        Takes::OneOrTrue(_) => vec![one, json!({"type": "boolean"})],
        Takes::Several | Takes::SeveralWithCommas => vec![one, list, off],
        Takes::Parts | Takes::Pairs => vec![one, list, mapping],
    };
    json!({"description": key.help, "anyOf": forms})
}

fn schema() -> Value {
    let mut keys = Map::new();
    for key in Key::all() {
        keys.extend(key.spellings().into_iter().map(|name| (name, of_key(key))));
    }
    let name = |longest: usize| json!({"type": "string", "pattern": "^[a-z0-9]([-a-z0-9]*[a-z0-9])?$", "maxLength": longest});
    let ignored =
        json!({"type": "object", "description": "For other tools; rollwave ignores them"});
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "A rollwave rollout file",
        "type": "object",
        "required": ["apiVersion", "kind", "metadata", "spec"],
        "additionalProperties": false,
        "properties": {
            "apiVersion": {"const": API_VERSION},
            "kind": {"const": KIND},
            "metadata": {
                "type": "object",
                "required": ["name"],
                "additionalProperties": false,
                "properties": {"name": name(40), "namespace": name(63), "labels": ignored, "annotations": ignored},
            },
            "spec": {"type": "object", "required": ["manifest"], "additionalProperties": false, "properties": keys},
        },
    })
}

#[test]
fn the_schema_in_assets_has_the_keys_that_are_read() {
    let text = serde_json::to_string_pretty(&schema()).unwrap() + "\n";
    if std::env::var_os("ROLLWAVE_WRITE_SCHEMA").is_some() {
        std::fs::write(PATH, &text).unwrap();
    }
    let is_true = std::fs::read_to_string(PATH).unwrap() == text;
    assert!(
        is_true,
        "{PATH} is out of date: ROLLWAVE_WRITE_SCHEMA=1 cargo test schema"
    );
}
