//! The objects that a pod names, and cannot start without.

use serde_json::Value;

use super::pod_template::Template;
use crate::fleet::tree;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Referent {
    ConfigMap,
    Secret,
    /// A Secret that only the kubelet reads.
    PullSecret,
    ServiceAccount,
    Claim,
}

/// How the field ends that names each.
const FIELDS: [(&str, Referent); 10] = [
    (".configMap.name", Referent::ConfigMap),
    (".configMapRef.name", Referent::ConfigMap),
    (".configMapKeyRef.name", Referent::ConfigMap),
    (".secret.secretName", Referent::Secret),
    (".secret.name", Referent::Secret),
    (".secretRef.name", Referent::Secret),
    (".secretKeyRef.name", Referent::Secret),
    (".serviceAccountName", Referent::ServiceAccount),
    (".serviceAccount", Referent::ServiceAccount),
    (".persistentVolumeClaim.claimName", Referent::Claim),
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reference {
    pub to: Referent,
    pub name: String,
    /// The one key that it reads, if it does not read them all.
    pub key: Option<String>,
    /// For a claim, the name of the pod's volume.
    pub volume: Option<String>,
    pub is_optional: bool,
    pub field: String,
}

impl Referent {
    fn named_by(field: &str) -> Option<Self> {
        let in_spec = field.strip_prefix("spec")?;
        if in_spec.starts_with(".imagePullSecrets[") {
            return Some(Self::PullSecret);
        }
        let found = FIELDS.iter().find(|(end, _)| in_spec.ends_with(end));
        found.map(|(_, referent)| *referent)
    }
}

impl Template {
    pub fn references(&self) -> Vec<Reference> {
        let mut references = Vec::new();
        self.clone().edit_strings(&mut |spot, name| {
            let Some(to) = Referent::named_by(spot.field).filter(|_| !name.is_empty()) else {
                return;
            };
            let parent = self.ancestor(spot.field, 1);
            let text = |value: &Value| value.as_str().map(str::to_owned);
            references.push(Reference {
                to,
                name: name.clone(),
                key: text(&parent["key"]),
                volume: text(&self.ancestor(spot.field, 2)["name"])
                    .filter(|_| to == Referent::Claim),
                is_optional: parent["optional"] == true,
                field: spot.field.to_owned(),
            });
        });
        references
    }

    pub fn edit_references(&mut self, to: Referent, edit: &mut dyn FnMut(&mut String)) {
        tree::edit_strings(&mut self.0, &mut |spot, name| {
            if Referent::named_by(spot.field) == Some(to) {
                edit(name);
            }
        });
    }

    /// What holds a field, so many levels up. No key on the way to a reference has a dot in it.
    fn ancestor(&self, field: &str, levels: usize) -> &Value {
        let path = field.rsplitn(levels + 1, '.').last().unwrap_or_default();
        let pointer = format!("/{}", path.replace(['.', '['], "/").replace(']', ""));
        self.0.pointer(&pointer).unwrap_or(&Value::Null)
    }
}
