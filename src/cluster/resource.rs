//! The API's resources that rollwave uses.

use crate::fleet::write::Kind;

use std::borrow::Cow;

use crate::fleet::stack::ApiResource;

#[derive(Clone, Debug)]
pub struct Resource {
    group: Cow<'static, str>,
    version: Cow<'static, str>,
    pub plural: Cow<'static, str>,
}

pub static NODES: Resource = Resource::v1("", "nodes");
pub static PODS: Resource = Resource::v1("", "pods");
pub static CONFIG_MAPS: Resource = Resource::v1("", "configmaps");
pub static EVENTS: Resource = Resource::v1("", "events");
pub static NAMESPACES: Resource = Resource::v1("", "namespaces");
pub static LIMIT_RANGES: Resource = Resource::v1("", "limitranges");
pub static CLAIMS: Resource = Resource::v1("", "persistentvolumeclaims");
pub static DISKS: Resource = Resource::v1("", "persistentvolumes");
pub static PRIORITY_CLASSES: Resource = Resource::v1("scheduling.k8s.io", "priorityclasses");
pub static STORAGE_CLASSES: Resource = Resource::v1("storage.k8s.io", "storageclasses");
pub static SECRETS: Resource = Resource::v1("", "secrets");
pub static DAEMON_SETS: Resource = Resource::v1("apps", "daemonsets");
static AUTOSCALERS: Resource = Resource::v1("autoscaling", "horizontalpodautoscalers");
static BUDGETS: Resource = Resource::v1("policy", "poddisruptionbudgets");
pub static DEPLOYMENTS: Resource = Resource::v1("apps", "deployments");
pub static REPLICA_SETS: Resource = Resource::v1("apps", "replicasets");
pub static LEASES: Resource = Resource::v1("coordination.k8s.io", "leases");
pub static SELF_REVIEWS: Resource = Resource::v1("authentication.k8s.io", "selfsubjectreviews");
pub static ACCESS_REVIEWS: Resource =
    Resource::v1("authorization.k8s.io", "selfsubjectaccessreviews");

impl From<&ApiResource> for Resource {
    fn from(resource: &ApiResource) -> Self {
        Self {
            group: resource.group.clone().into(),
            version: resource.version.clone().into(),
            plural: resource.plural.clone().into(),
        }
    }
}

impl Resource {
    const fn v1(group: &'static str, plural: &'static str) -> Self {
        Self {
            group: Cow::Borrowed(group),
            version: Cow::Borrowed("v1"),
            plural: Cow::Borrowed(plural),
        }
    }

    /// The write of a stack's object brings its own resource.
    pub fn of(kind: Kind) -> &'static Self {
        match kind {
            Kind::Pod => &PODS,
            Kind::Deployment => &DEPLOYMENTS,
            Kind::ReplicaSet => &REPLICA_SETS,
            Kind::ConfigMap => &CONFIG_MAPS,
            Kind::Lease => &LEASES,
            Kind::DaemonSet => &DAEMON_SETS,
            Kind::Autoscaler => &AUTOSCALERS,
            Kind::Budget => &BUDGETS,
            Kind::Event | Kind::OfStack => &EVENTS,
        }
    }

    pub fn api_version(&self) -> String {
        if self.group.is_empty() {
            self.version.to_string()
        } else {
            format!("{}/{}", self.group, self.version)
        }
    }

    pub fn path(&self, namespace: Option<&str>) -> String {
        let root = if self.group.is_empty() {
            "/api".to_owned()
        } else {
            format!("/apis/{}", self.group)
        };
        let scope = namespace
            .map(|namespace| format!("/namespaces/{namespace}"))
            .unwrap_or_default();
        format!("{root}/{}{scope}/{}", self.version, self.plural)
    }
}
