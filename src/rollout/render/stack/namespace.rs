//! A store's namespace.

use super::objects::Rendered;
use crate::fleet::stack::{Category, Object, SecretValues};
use crate::fleet::{Fleet, Labels};
use crate::rollout::spec::{Site, names};

const POD_SECURITY: &str = "pod-security.kubernetes.io/";

/// It has the Pod Security labels of the rollout's own, so that a stack is no way round those.
pub fn namespace(rollout: &str, site: &Site, fleet: &Fleet) -> Rendered {
    let mut labels = pod_security(site.home(), fleet);
    labels.set_all(&names::of_stack(rollout, site.home(), site.store()));
    let resource = Category::Namespace.resource();
    let mut object = Object::blank(&resource, site.namespace());
    object.set_labels(&labels);
    Rendered {
        resource,
        namespace: String::new(),
        object,
        template: None,
        values: SecretValues::new(),
    }
}

pub fn pod_security(namespace: &str, fleet: &Fleet) -> Labels {
    let found = fleet.namespaces.get(namespace);
    let all = found.into_iter().flat_map(|found| found.meta.labels.iter());
    all.filter(|(key, _)| key.starts_with(POD_SECURITY))
        .collect()
}
