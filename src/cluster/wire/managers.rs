//! Who has written an object's fields, by which an edit by hand shows.

use serde::Deserialize;
use serde::de::IgnoredAny;

/// The name under which the API server knows rollwave's writes.
pub const MANAGER: &str = "rollwave";
/// It has the fields that a hand-back has restored, so that the next adoption takes them too.
pub const HAND_BACK_MANAGER: &str = "rollwave-hand-back";

/// One entry of `managedFields`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ManagedFields {
    manager: String,
    subresource: String,
    #[serde(rename = "fieldsV1")]
    fields: Fields,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Fields {
    #[serde(rename = "f:spec")]
    spec: Option<Box<Self>>,
    #[serde(rename = "f:template")]
    template: Option<Box<Self>>,
    #[serde(rename = "f:data")]
    data: Option<IgnoredAny>,
}

impl ManagedFields {
    /// Whether it is whoever has deployed the object, and no controller that fills something in.
    pub fn is_a_deployer(&self) -> bool {
        let tools = [
            "kubectl",
            "argocd",
            "helm",
            "kustomize-controller",
            "before-first-apply",
            HAND_BACK_MANAGER,
        ];
        let is_a_tool = tools.iter().any(|tool| self.manager.starts_with(tool));
        self.subresource.is_empty() && (is_a_tool || self.is_an_edit())
    }

    /// Whoever changes a pod's spec makes an edit. Controllers fill other fields in, so there only kubectl does.
    /// `kubectl rollout restart` makes none, and nor does a label or an annotation.
    pub fn is_an_edit(&self) -> bool {
        let spec = self.fields.spec.as_deref();
        let has_pod_spec = spec
            .and_then(|spec| spec.template.as_ref())
            .is_some_and(|it| it.spec.is_some());
        let is_by_hand = self.manager.starts_with("kubectl") && self.manager != "kubectl-rollout";
        let has_content = spec.is_some() || self.fields.data.is_some();
        self.manager != MANAGER && (has_pod_spec || (is_by_hand && has_content))
    }
}
