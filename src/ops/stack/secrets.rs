//! Hiding the values of a manifest's Secrets, and of those that `--copy` names.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::fleet::stack::{Category, Object};
use crate::input::{Document, InputError, SecretValue};
use crate::ops::error::Error;
use crate::port::{Catalog, Secrets};
use crate::rollout::spec::stack::{COPIED_FROM, Component};
use crate::rollout::spec::{Vault, vault};

/// Takes the data out of the body.
pub fn hide(
    document: &Document,
    body: &mut Value,
    vault: Option<&Vault>,
) -> Result<BTreeMap<String, String>, InputError> {
    let Some(vault) = vault else {
        return Err(document.error_at("kind", "a Secret cannot be read here"));
    };
    let mut hidden = BTreeMap::new();
    for (key, value) in document.take_secret_values(body)? {
        let value = hide_value(value, vault).map_err(|(field, cause)| {
            let field = field.unwrap_or_else(|| format!("stringData[{key}]"));
            document.error_at(
                &field,
                format!("{key} in Secret/{}: {cause}", document.name),
            )
        })?;
        hidden.insert(key, value);
    }
    Ok(hidden)
}

/// The error has the value's field, if that is known.
fn hide_value(value: SecretValue, vault: &Vault) -> Result<String, (Option<String>, &'static str)> {
    match value {
        SecretValue::Bytes(bytes) => match str::from_utf8(&bytes) {
            Ok(text) => vault
                .hide_around_details(text)
                .map_err(|cause| (None, cause)),
            Err(_) => Ok(vault.hide(&bytes)),
        },
        // That is how `export` writes a value.
        SecretValue::Undecodable { text, field } if vault::hidden_in(&text).next().is_some() => {
            vault
                .hide_around_details(&text)
                .map_err(|cause| (Some(field), cause))
        }
        SecretValue::Undecodable { field, .. } => Err((
            Some(field),
            "it is not base64; plain text and store details go under stringData",
        )),
    }
}

/// `wanted` is `secret/NAME`. Its values are taken as they are, with no store details.
pub async fn copy(
    catalog: &dyn Catalog,
    namespace: &str,
    wanted: &str,
    vault: &Vault,
) -> Result<Component, Error> {
    let name = wanted.rsplit('/').next().unwrap_or(wanted);
    let Some(secret) = catalog.secrets(Secrets::Named(name)).await?.pop() else {
        return Err(Error::invalid(format!(
            "--copy {wanted}: the namespace {namespace} has no such Secret"
        )));
    };
    let metadata = json!({"name": name, "annotations": {COPIED_FROM: namespace}});
    let object = Object::from(
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "type": secret.kind}),
    );
    let values = secret
        .data
        .iter()
        .map(|(key, value)| (key.clone(), vault.hide(value)));
    Ok(Component::new(
        Category::Secret.resource(),
        object,
        None,
        values.collect(),
    ))
}
