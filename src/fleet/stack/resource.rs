//! A kind of object, and where the API serves it.

use std::sync::Arc;

/// The kinds that rollwave treats in a way of their own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Category {
    Deployment,
    StatefulSet,
    DaemonSet,
    Job,
    CronJob,
    ReplicaSet,
    Pod,
    Service,
    ConfigMap,
    Secret,
    ServiceAccount,
    Claim,
    Namespace,
    #[default]
    Other,
}

/// Each category's group, kind and plural. All of them are served at `v1`.
#[rustfmt::skip]
const KNOWN: [(Category, &str, &str, &str); 13] = [
    (Category::Deployment, "apps", "Deployment", "deployments"),
    (Category::StatefulSet, "apps", "StatefulSet", "statefulsets"),
    (Category::DaemonSet, "apps", "DaemonSet", "daemonsets"),
    (Category::Job, "batch", "Job", "jobs"),
    (Category::CronJob, "batch", "CronJob", "cronjobs"),
    (Category::ReplicaSet, "apps", "ReplicaSet", "replicasets"),
    (Category::Pod, "", "Pod", "pods"),
    (Category::Service, "", "Service", "services"),
    (Category::ConfigMap, "", "ConfigMap", "configmaps"),
    (Category::Secret, "", "Secret", "secrets"),
    (Category::ServiceAccount, "", "ServiceAccount", "serviceaccounts"),
    (Category::Claim, "", "PersistentVolumeClaim", "persistentvolumeclaims"),
    (Category::Namespace, "", "Namespace", "namespaces"),
];

/// The groups of Kubernetes itself that do not end in `.k8s.io`.
const OLD_GROUPS: [&str; 5] = ["", "apps", "batch", "autoscaling", "policy"];

impl Category {
    /// Whether its pods should run for good.
    pub fn keeps_running(self) -> bool {
        matches!(self, Self::Deployment | Self::StatefulSet | Self::DaemonSet)
    }

    pub fn has_pods(self) -> bool {
        self.keeps_running() || matches!(self, Self::Job | Self::CronJob)
    }

    pub fn resource(self) -> Arc<ApiResource> {
        let known = KNOWN.iter().find(|(category, ..)| *category == self);
        let resource =
            known.map(|(_, group, kind, plural)| ApiResource::new(group, "v1", kind, plural));
        Arc::new(resource.unwrap_or_default())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ApiResource {
    pub category: Category,
    pub group: String,
    pub kind: String,
    pub version: String,
    pub plural: String,
}

impl ApiResource {
    pub fn new(group: &str, version: &str, kind: &str, plural: &str) -> Self {
        let known = KNOWN
            .iter()
            .find(|known| known.1 == group && known.2 == kind);
        Self {
            category: known.map_or(Category::Other, |known| known.0),
            group: group.to_owned(),
            kind: kind.to_owned(),
            version: version.to_owned(),
            plural: plural.to_owned(),
        }
    }

    /// The kinds that have a category, for where there is no API server to ask.
    pub fn known() -> impl Iterator<Item = Arc<Self>> {
        KNOWN.iter().map(|(category, ..)| category.resource())
    }

    /// Those of them that are watched for a stack.
    pub fn usual() -> impl Iterator<Item = Arc<Self>> {
        Self::known().filter(|it| !matches!(it.category, Category::Pod | Category::Namespace))
    }

    /// Each of these kinds once, and those that come with them. It is empty for none.
    pub fn to_watch<'a>(resources: impl IntoIterator<Item = &'a Arc<Self>>) -> Vec<Arc<Self>> {
        let mut kinds: Vec<Arc<Self>> = Vec::new();
        let mut add = |resource: Arc<Self>| {
            if !kinds.iter().any(|known| known.is_same_kind(&resource)) {
                kinds.push(resource);
            }
        };
        for resource in resources {
            add(Arc::clone(resource));
            if resource.category == Category::Deployment {
                add(Category::ReplicaSet.resource());
            }
        }
        let claims = Category::Claim.resource();
        if !kinds.is_empty() && !kinds.contains(&claims) {
            kinds.push(claims);
        }
        kinds
    }

    pub fn api_version(&self) -> String {
        if self.group.is_empty() {
            return self.version.clone();
        }
        format!("{}/{}", self.group, self.version)
    }

    /// An object is the same one in every version of its kind.
    pub fn is_same_kind(&self, other: &Self) -> bool {
        self.category == other.category
            && (self.category != Category::Other
                || (self.kind == other.kind && self.group == other.group))
    }

    /// Whether some operator, and not Kubernetes, gives it its meaning.
    pub fn is_custom(&self) -> bool {
        !OLD_GROUPS.contains(&self.group.as_str()) && !self.group.ends_with(".k8s.io")
    }
}
