//! The shape of a rollout file. What its keys mean is for the caller to say.

use super::error::{Fault, InputError};
use super::schema::closest;
use super::source::Source;
use super::yaml::{self, Node};

pub const API_VERSION: &str = "rollwave.dev/v1";
pub const KIND: &str = "Rollout";

pub struct RolloutDocument {
    pub name: Word,
    pub namespace: Option<Word>,
    /// Where `spec` stands.
    pub spec_line: usize,
    pub fields: Vec<Field>,
}

/// One key of `spec`.
pub struct Field {
    pub key: String,
    pub line: usize,
    pub written_as: WrittenAs,
    /// Its value, or each item of its list, or each entry of its mapping as `KEY=VALUE`.
    pub words: Vec<Word>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WrittenAs {
    Value,
    List,
    Mapping,
}

/// A value as a command line would have it.
pub struct Word {
    pub text: String,
    pub line: usize,
}

/// `keys` are those that `spec` may have.
pub fn read_rollout_document(
    source: &Source,
    keys: &[&str],
) -> Result<RolloutDocument, InputError> {
    let tree = yaml::parse(&source.text).map_err(|fault| fault.in_file(&source.name))?;
    let mut documents = Node::roots(&tree).filter(|root| !root.is_null());
    let Some(root) = documents.next() else {
        return Err(InputError::new(&source.name, None, "is empty"));
    };
    let document = match documents.next() {
        Some(second) => Err(Fault::new(
            second.line(),
            "a rollout file holds one document",
        )),
        None => read(root, keys),
    };
    document.map_err(|fault| fault.in_file(&source.name))
}

fn read(root: Node, keys: &[&str]) -> Result<RolloutDocument, Fault> {
    if let Some(conflict) = root.conflict() {
        let cause = format!(
            "`{}` is set on line {} too",
            conflict.key, conflict.first_line
        );
        return Err(Fault::new(conflict.second_line, cause));
    }
    check_type(root)?;
    check_keys(
        root,
        "the file",
        &["apiVersion", "kind", "metadata", "spec"],
        keys,
    )?;
    let metadata = required(root, "metadata")?;
    check_keys(
        metadata,
        "metadata",
        &["name", "namespace", "labels", "annotations"],
        keys,
    )?;
    let spec = required(root, "spec")?;
    check_keys(spec, "spec", keys, keys)?;

    let mut fields: Vec<Field> = Vec::new();
    for (key, line, value) in spec.fields() {
        fields.retain(|earlier| earlier.key != key);
        fields.push(field(key, line, value)?);
    }
    let namespace = metadata
        .get("namespace")
        .map(|value| word("namespace", value));
    Ok(RolloutDocument {
        name: word("name", required(metadata, "name")?)?,
        namespace: namespace.transpose()?,
        spec_line: root.line_of("spec"),
        fields,
    })
}

fn check_type(root: Node) -> Result<(), Fault> {
    let text_of = |key| root.get(key).and_then(Node::as_str);
    if let Some(kind) = text_of("kind").filter(|kind| !kind.eq_ignore_ascii_case(KIND)) {
        let cause = format!(
            "this is a {kind} and no rollout file; name it in one, as `manifest`, or give it to `start -f`"
        );
        return Err(Fault::new(root.line_of("kind"), cause));
    }
    for (key, wanted) in [("apiVersion", API_VERSION), ("kind", KIND)] {
        if text_of(key) != Some(wanted) {
            let cause = format!("a rollout file has `{key}: {wanted}`");
            return Err(Fault::new(root.line_of(key), cause));
        }
    }
    Ok(())
}

fn required<'a>(map: Node<'a>, key: &str) -> Result<Node<'a>, Fault> {
    let value = map.get(key).filter(|value| !value.is_null());
    value.ok_or_else(|| Fault::new(map.line_of(key), format!("`{key}` is missing")))
}

fn check_keys(map: Node, place: &str, known: &[&str], of_spec: &[&str]) -> Result<(), Fault> {
    if !map.is_map() {
        return Err(Fault::new(
            map.line(),
            format!("{place} must hold `key: value` lines"),
        ));
    }
    let Some((key, line, _)) = map.fields().find(|(key, ..)| !known.contains(key)) else {
        return Ok(());
    };
    let help = if of_spec.contains(&key) {
        "; it belongs under spec".to_owned()
    } else {
        let nearest = closest(&key.replace(['-', '_'], ""), known.iter().copied());
        nearest.map_or(String::new(), |nearest| {
            format!("; did you mean {nearest}?")
        })
    };
    Err(Fault::new(
        line,
        format!("{place} has no key `{key}`{help}"),
    ))
}

fn field(key: &str, line: usize, value: Node) -> Result<Field, Fault> {
    let (written_as, words): (_, Result<Vec<Word>, Fault>) = if value.is_map() {
        let entries = value
            .fields()
            .map(|(name, line, value)| entry(name, line, value));
        (WrittenAs::Mapping, entries.collect())
    } else if value.is_list() {
        (
            WrittenAs::List,
            value.items().map(|item| word(key, item)).collect(),
        )
    } else if value.is_null() {
        return Err(Fault::new(line, format!("`{key}` has no value")));
    } else {
        (WrittenAs::Value, word(key, value).map(|word| vec![word]))
    };
    Ok(Field {
        key: key.to_owned(),
        line,
        written_as,
        words: words?,
    })
}

/// YAML takes `off` and `on` for booleans, so those become these words again.
fn word(key: &str, value: Node) -> Result<Word, Fault> {
    let line = value.line();
    let text = match (value.as_str(), value.as_literal()) {
        (Some(text), _) => text,
        (_, Some("true")) => "on",
        (_, Some("false")) => "off",
        (_, Some(number)) => number,
        _ => {
            return Err(Fault::new(
                line,
                format!("`{key}` takes a plain value here; quote one that holds `: `"),
            ));
        }
    };
    Ok(Word {
        text: text.to_owned(),
        line,
    })
}

/// Its value is text or a list of texts. A number would not stay as it was written: `1.10` is `1.1`.
fn entry(name: &str, line: usize, value: Node) -> Result<Word, Fault> {
    let values: Option<Vec<&str>> = if value.is_list() {
        value.items().map(Node::as_str).collect()
    } else {
        value.as_str().map(|text| vec![text])
    };
    let Some(values) = values else {
        return Err(Fault::new(
            line,
            format!("the value of `{name}` must be text: put it in quotes"),
        ));
    };
    Ok(Word {
        text: format!("{name}={}", values.join(",")),
        line,
    })
}
