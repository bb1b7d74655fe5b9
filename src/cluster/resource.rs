//! The API's resources that rollwave uses.

use crate::fleet::write::Kind;

#[derive(Debug)]
pub struct Resource {
    pub group: &'static str,
    pub plural: &'static str,
}

pub const NODES: Resource = Resource {
    group: "",
    plural: "nodes",
};
pub const PODS: Resource = Resource {
    group: "",
    plural: "pods",
};
pub const CONFIG_MAPS: Resource = Resource {
    group: "",
    plural: "configmaps",
};
pub const EVENTS: Resource = Resource {
    group: "",
    plural: "events",
};
pub const NAMESPACES: Resource = Resource {
    group: "",
    plural: "namespaces",
};
pub const LIMIT_RANGES: Resource = Resource {
    group: "",
    plural: "limitranges",
};
pub const CLAIMS: Resource = Resource {
    group: "",
    plural: "persistentvolumeclaims",
};
pub const DISKS: Resource = Resource {
    group: "",
    plural: "persistentvolumes",
};
pub const PRIORITY_CLASSES: Resource = Resource {
    group: "scheduling.k8s.io",
    plural: "priorityclasses",
};
pub const DAEMON_SETS: Resource = Resource {
    group: "apps",
    plural: "daemonsets",
};
const AUTOSCALERS: Resource = Resource {
    group: "autoscaling",
    plural: "horizontalpodautoscalers",
};
const BUDGETS: Resource = Resource {
    group: "policy",
    plural: "poddisruptionbudgets",
};
pub const DEPLOYMENTS: Resource = Resource {
    group: "apps",
    plural: "deployments",
};
pub const REPLICA_SETS: Resource = Resource {
    group: "apps",
    plural: "replicasets",
};
pub const LEASES: Resource = Resource {
    group: "coordination.k8s.io",
    plural: "leases",
};
pub const SELF_REVIEWS: Resource = Resource {
    group: "authentication.k8s.io",
    plural: "selfsubjectreviews",
};
pub const ACCESS_REVIEWS: Resource = Resource {
    group: "authorization.k8s.io",
    plural: "selfsubjectaccessreviews",
};

impl Resource {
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
            Kind::Event => &EVENTS,
        }
    }

    pub fn api_version(&self) -> String {
        if self.group.is_empty() {
            "v1".to_owned()
        } else {
            format!("{}/v1", self.group)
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
        format!("{root}/v1{scope}/{}", self.plural)
    }
}
