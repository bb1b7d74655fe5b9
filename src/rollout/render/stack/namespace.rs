//! A store's namespace.

use super::objects::Rendered;
use crate::fleet::Labels;
use crate::fleet::stack::{Category, Object, SecretValues};
use crate::rollout::spec::{Site, names};

const POD_SECURITY: &str = "pod-security.kubernetes.io/";

/// In the record's cluster it has the Pod Security labels of the rollout's own, so that a stack is no way round those.
pub fn namespace(rollout: &str, site: &Site, name: &str) -> Rendered {
    let mut labels = pod_security(site);
    labels.set_all(&names::of_stack(rollout, site.home(), site.store()));
    let resource = Category::Namespace.resource();
    let mut object = Object::blank(&resource, name);
    object.set_labels(&labels);
    Rendered {
        cluster: site.cluster_id(),
        resource,
        namespace: String::new(),
        object,
        template: None,
        values: SecretValues::new(),
    }
}

pub fn pod_security(site: &Site) -> Labels {
    let found = site
        .fleet()
        .namespaces
        .get(site.home())
        .filter(|_| site.cluster().is_none());
    let all = found.into_iter().flat_map(|found| found.meta.labels.iter());
    all.filter(|(key, _)| key.starts_with(POD_SECURITY))
        .collect()
}
