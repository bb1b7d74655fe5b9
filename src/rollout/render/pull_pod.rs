//! The pod that pulls a release's images onto a store before its old pod is touched.
//!
//! It is pinned, never restarts, and has a command that does not exist. The kubelet pulls an image before it creates a
//! container (`startContainer` in `pkg/kubelet/kuberuntime/kuberuntime_container.go`), so a container that exists, or
//! could not be created, has its image.

use super::objects::template;
use crate::fleet::write::PodBody;
use crate::fleet::{Fleet, labels};
use crate::rollout::spec::{Period, Site, Spec, Unfit, names};

pub fn pull_pod(
    rollout: &str,
    spec: &Spec,
    site: &Site,
    name: String,
    deadline: Period,
    fleet: &Fleet,
) -> Result<PodBody, Unfit> {
    let app = template(rollout, spec, site)?;
    // It has none of the app's labels, or the app's Services would select it.
    let mut labels = names::owned(rollout);
    labels.set(labels::PULL, &names::store_label(site.store()));
    let has_floor = fleet.limit_ranges.iter().any(|range| range.has_floor);
    let pod = app.puller(&labels, deadline.get().as_secs(), has_floor);
    Ok(PodBody { name, pod })
}
