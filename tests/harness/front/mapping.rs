//! Between what a front shows and what the real API server has.

use std::sync::LazyLock;

use jiff::{SignedDuration, Timestamp};
use regex_lite::{Captures, Regex};
use serde_json::{Value, json};

use crate::store;

const NAMESPACE: &str = "shop";
const CLUSTER_SCOPED: [&str; 3] = ["persistentvolumes", "storageclasses", "priorityclasses"];

pub struct Mapping {
    pub number: usize,
    pub ahead: SignedDuration,
}

impl Mapping {
    fn real_namespace(&self) -> String {
        format!("{NAMESPACE}-{}", self.number)
    }

    pub fn identity(&self) -> String {
        let uid = format!("00000000-0000-4000-8000-{:012}", self.number);
        json!({"items": [{"metadata": {"name": "kube-system", "uid": uid}}]}).to_string()
    }

    pub fn real_path(&self, shown: &str) -> String {
        let (path, query) = shown.split_once('?').unwrap_or((shown, ""));
        let (parent, last) = path.rsplit_once('/').unwrap_or_default();
        let real = self.real_namespace();
        if !parent.ends_with("/v1") || CLUSTER_SCOPED.contains(&last) {
            return shown.replace(
                &format!("/namespaces/{NAMESPACE}"),
                &format!("/namespaces/{real}"),
            );
        }
        match last {
            "nodes" => format!(
                "{path}?fieldSelector=metadata.name%3D{}",
                store(self.number)
            ),
            "namespaces" => format!("{path}?fieldSelector=metadata.name%3D{real}"),
            _ => format!("{parent}/namespaces/{real}/{last}?{query}"),
        }
    }

    /// Its pods go to its own node.
    pub fn real_body(&self, shown: &[u8]) -> Vec<u8> {
        let text = String::from_utf8_lossy(shown).replace(
            &format!("\"{NAMESPACE}\""),
            &format!("\"{}\"", self.real_namespace()),
        );
        let Ok(mut object) = text.parse::<Value>() else {
            return text.into_bytes();
        };
        let at = if object["kind"] == "Pod" {
            "/spec"
        } else {
            "/spec/template/spec"
        };
        if let Some(pod) = object.pointer_mut(at) {
            pod["nodeSelector"] = json!({"kubernetes.io/hostname": store(self.number)});
        }
        object.to_string().into_bytes()
    }

    pub fn shown_body(&self, real: &[u8]) -> Vec<u8> {
        static TIME: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#"(Timestamp|Time|At)":"([-0-9T:]+Z)""#).unwrap());
        let text = String::from_utf8_lossy(real).replace(
            &format!("\"{}\"", self.real_namespace()),
            &format!("\"{NAMESPACE}\""),
        );
        if self.ahead.is_zero() {
            return text.into_bytes();
        }
        let shift = |found: &Captures| {
            format!(
                "{}\":\"{}\"",
                &found[1],
                found[2].parse::<Timestamp>().unwrap() + self.ahead
            )
        };
        TIME.replace_all(&text, shift).into_owned().into_bytes()
    }
}
