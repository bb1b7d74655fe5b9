//! Checks one object of a stack, as far as that can be done with no cluster.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use k8s_openapi::api::{apps, batch, core};
use serde_json::Value;

use super::error::InputError;
use super::manifest::Document;
use super::schema::{self, Mismatch};

/// A Secret's value, as its manifest has it.
pub enum SecretValue {
    Bytes(Vec<u8>),
    /// It is not base64, and stands at this field.
    Undecodable {
        text: String,
        field: String,
    },
}

impl Document {
    /// The object with its fields checked. A hook that only has a `generateName` is named after that.
    pub fn checked_body(&self) -> Result<Value, InputError> {
        let mut body = self.body()?;
        // The server wrote `status`, and a newer one may have put more in it than these types know.
        body["status"] = Value::Null;
        self.check_no_key_is_set_twice()?;
        if !body["apiVersion"].is_string() {
            return Err(self.error_at(
                "apiVersion",
                format!("this {} has no `apiVersion`", self.kind),
            ));
        }
        if let Err(mismatch) = check_fields(&body) {
            return Err(self.error_on_line(self.node().line_of(&mismatch.path), mismatch.cause));
        }
        let stem = body["metadata"]["generateName"]
            .as_str()
            .unwrap_or_default();
        let name = if self.name.is_empty() {
            stem.trim_end_matches('-')
        } else {
            &self.name
        }
        .to_owned();
        if name.is_empty() {
            return Err(self.error_at("metadata", format!("this {} has no name", self.kind)));
        }
        body["metadata"]["name"] = name.into();
        Ok(body)
    }

    /// Takes the data out of a Secret's body. `stringData` wins, as it does on the server. No error quotes a value.
    pub fn take_secret_values(
        &self,
        body: &mut Value,
    ) -> Result<BTreeMap<String, SecretValue>, InputError> {
        let mut values = BTreeMap::new();
        for section in ["data", "stringData"] {
            let entries = match body[section].take() {
                Value::Null => continue,
                Value::Object(entries) => entries,
                _ => return Err(self.error_at(section, format!("{section} must be a mapping"))),
            };
            for (key, value) in entries {
                let field = format!("{section}[{key}]");
                let text = match value {
                    Value::String(text) => text,
                    Value::Null => String::new(),
                    _ => {
                        return Err(self.error_at(
                            &field,
                            format!("{section}.{key} must be text: put it in quotes"),
                        ));
                    }
                };
                let decoded = match section {
                    // Go's decoder skips line breaks, with which `base64` wraps its output.
                    "data" => STANDARD.decode(text.replace(['\n', '\r'], "")).ok(),
                    _ => Some(text.clone().into_bytes()),
                };
                values.insert(
                    key,
                    decoded.map_or(SecretValue::Undecodable { text, field }, SecretValue::Bytes),
                );
            }
        }
        Ok(values)
    }
}

/// The API server checks the other kinds.
fn check_fields(body: &Value) -> Result<(), Mismatch> {
    let text = |field: &str| body[field].as_str().unwrap_or_default();
    match (text("apiVersion"), text("kind")) {
        ("apps/v1", "Deployment") => schema::check::<apps::v1::Deployment>(body),
        ("apps/v1", "StatefulSet") => schema::check::<apps::v1::StatefulSet>(body),
        ("apps/v1", "DaemonSet") => schema::check::<apps::v1::DaemonSet>(body),
        ("batch/v1", "Job") => schema::check::<batch::v1::Job>(body),
        ("batch/v1", "CronJob") => schema::check::<batch::v1::CronJob>(body),
        ("v1", "Service") => schema::check::<core::v1::Service>(body),
        ("v1", "PersistentVolumeClaim") => schema::check::<core::v1::PersistentVolumeClaim>(body),
        _ => {
            schema::check::<core::v1::Namespace>(&serde_json::json!({"metadata": body["metadata"]}))
        }
    }
}
