//! The component that runs a store's pod, before any store's details are filled in.

use serde::Serialize;

use super::placeholder::{self, Detail, Holes};
use crate::fleet::Template;
use crate::fleet::labels::{self, Labels};
use crate::fleet::node::{Effect, NOT_READY, UNREACHABLE};
use crate::fleet::surroundings::system_priority;
use crate::fleet::template::FieldError;

/// What controllers and kubectl leave on a live object, and a copy must not inherit.
const LEFT_BY_TOOLS: [&str; 8] = [
    "kubectl.kubernetes.io/last-applied-configuration",
    "deployment.kubernetes.io/",
    "deprecated.daemonset.template.generation",
    "pod-template-",
    "controller-revision-hash",
    "rollwave.dev/",
    "meta.helm.sh/",
    "argocd.argoproj.io/tracking-id",
];

/// The taints of a node whose kubelet evicts pods and turns new ones away.
pub const PRESSURE_TAINTS: [&str; 3] = [
    "node.kubernetes.io/disk-pressure",
    "node.kubernetes.io/memory-pressure",
    "node.kubernetes.io/pid-pressure",
];

const NETWORK_UNAVAILABLE: &str = "node.kubernetes.io/network-unavailable";

/// The kind of object that the workload was given as. Each store gets a Deployment, whichever it was.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub enum Kind {
    #[default]
    Deployment,
    DaemonSet,
    Pod,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Workload {
    pub kind: Kind,
    #[serde(skip_serializing_if = "Labels::is_empty")]
    pub labels: Labels,
    #[serde(skip_serializing_if = "Labels::is_empty")]
    pub annotations: Labels,
    pub min_ready_seconds: i64,
    pub asks_kill_first: bool,
    pub template: Template,
}

impl Workload {
    pub fn single(name: &str, image: &str) -> Self {
        Self {
            template: Template::single(name, image),
            ..Self::default()
        }
    }

    /// Adds what every store's pod has in common. It is stored this way, so that no upgrade of rollwave can
    /// change a template and so restart a store.
    pub fn prepare(&mut self, rollout: &str) -> Result<(), FieldError> {
        let needs = self.sketch("0").needs("")?;
        if !needs.spec.node_name.is_empty() {
            return Err(FieldError {
                field: "spec.nodeName".to_owned(),
                cause: "remove it: rollwave pins each store's pod itself".to_owned(),
            });
        }
        let mut labels = self.template.labels();
        labels.retain(is_the_users);
        labels.set(labels::ROLLOUT, rollout);
        self.template.set_labels(&labels);
        if self.kind == Kind::DaemonSet {
            // Its controller would add these and one for the cordon, but a drain must still be able to empty a store.
            // Those for pressure then stay only where taking them out would be the one reason for a restart.
            for taint in PRESSURE_TAINTS {
                self.template.tolerate(taint, Effect::NoSchedule);
            }
            if needs.spec.host_network {
                self.template
                    .tolerate(NETWORK_UNAVAILABLE, Effect::NoSchedule);
            }
        }
        self.template.tolerate(NOT_READY, Effect::NoExecute);
        self.template.tolerate(UNREACHABLE, Effect::NoExecute);
        Ok(())
    }

    /// A DaemonSet's pods tolerate pressure, and its controller backs off when the kubelet evicts them. A ReplicaSet
    /// does not: it sends pod after pod. The kubelet never evicts a critical pod, which so keeps the tolerations.
    pub fn without_pressure_tolerations(&self) -> Self {
        let mut workload = self.clone();
        if self.kind == Kind::DaemonSet && !self.is_critical() {
            workload.template.stop_tolerating(&PRESSURE_TAINTS);
        }
        workload
    }

    /// It is empty if the template names none.
    pub fn priority_class(&self) -> String {
        match self.sketch("0").needs("") {
            Ok(needs) => needs.spec.priority_class_name.clone(),
            Err(_) => String::new(),
        }
    }

    pub fn is_critical(&self) -> bool {
        system_priority(&self.priority_class()).is_some()
    }

    /// A field of the template as a field of the manifest that it came from.
    pub fn manifest_field(&self, template_field: &str) -> String {
        if self.kind == Kind::Pod {
            template_field.to_owned()
        } else {
            format!("spec.template.{template_field}")
        }
    }

    /// The template with the same stand-in for every detail.
    pub fn sketch(&self, stand_in: &str) -> Template {
        self.filled(&|_| Some(stand_in)).template
    }

    pub(super) fn filled<'a>(&self, value: &dyn Fn(&Detail) -> Option<&'a str>) -> Self {
        let fill = |text: &str| placeholder::fill(text, false, &|detail| value(detail));
        let fill_values = |pairs: &Labels| {
            let filled = pairs.iter().map(|(key, text)| (key, fill(text)));
            filled.collect()
        };
        let mut template = self.template.clone();
        template
            .edit_strings(&mut |spot, text| placeholder::fill_in(text, spot.is_expanded(), value));
        Self {
            labels: fill_values(&self.labels),
            annotations: fill_values(&self.annotations),
            template,
            ..*self
        }
    }

    pub(super) fn find_holes(&self, holes: &mut Holes) {
        let mut template = self.template.clone();
        template.edit_strings(&mut |spot, text| holes.scan(Some(spot.field), text));
        for (_, text) in self.labels.iter().chain(self.annotations.iter()) {
            holes.scan(None, text);
        }
    }
}

/// An image without its registry and path, as in `pos:1.5.0`.
pub fn short_image(image: &str) -> String {
    let name = image.rsplit('/').next().unwrap_or(image);
    match name.split_once("@sha256:") {
        Some((name, digest)) => format!("{name}@{}", digest.get(..7).unwrap_or(digest)),
        None => name.to_owned(),
    }
}

/// Whether a label or an annotation is the user's own, and not one that a tool has left.
pub fn is_the_users(key: &str) -> bool {
    !LEFT_BY_TOOLS.iter().any(|prefix| key.starts_with(prefix))
}
