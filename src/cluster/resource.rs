//! The API's resources that rollwave uses.

use crate::fleet::write::Kind;

#[derive(Debug)]
pub struct Resource {
    pub group: &'static str,
    pub plural: &'static str,
}

pub const NODES: Resource = Resource { group: "", plural: "nodes" };
pub const PODS: Resource = Resource { group: "", plural: "pods" };
pub const CONFIG_MAPS: Resource = Resource { group: "", plural: "configmaps" };
pub const DEPLOYMENTS: Resource = Resource { group: "apps", plural: "deployments" };
pub const REPLICA_SETS: Resource = Resource { group: "apps", plural: "replicasets" };
pub const LEASES: Resource = Resource { group: "coordination.k8s.io", plural: "leases" };
pub const SELF_REVIEWS: Resource = Resource { group: "authentication.k8s.io", plural: "selfsubjectreviews" };

impl Resource {
    pub fn of(kind: Kind) -> &'static Self {
        match kind {
            Kind::Pod => &PODS,
            Kind::Deployment => &DEPLOYMENTS,
            Kind::ReplicaSet => &REPLICA_SETS,
            Kind::ConfigMap => &CONFIG_MAPS,
            Kind::Lease => &LEASES,
        }
    }

    pub fn path(&self, namespace: Option<&str>) -> String {
        let root = if self.group.is_empty() { "/api".to_owned() } else { format!("/apis/{}", self.group) };
        let scope = namespace.map(|namespace| format!("/namespaces/{namespace}")).unwrap_or_default();
        format!("{root}/v1{scope}/{}", self.plural)
    }
}
