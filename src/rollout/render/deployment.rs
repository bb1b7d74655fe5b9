//! A store's Deployment: one replica, pinned to its site.

use crate::fleet::labels::{self, Labels};
use crate::fleet::template::FieldError;
use crate::fleet::write::{BodyMeta, DeploymentBody, DeploymentSpec, UpdateStrategy};
use crate::rollout::spec::{Method, Period, Site, Unfit, Workload, names};

const NODE_ANNOTATION: &str = "rollwave.dev/node";
/// The record is the history. A ReplicaSet that still has its pod is kept whatever this says.
const REVISIONS_KEPT: u32 = 2;

/// The workload has the store's details filled in already.
pub fn render(
    rollout: &str,
    workload: Workload,
    site: &Site,
    method: Method,
    deadline: Period,
) -> Result<DeploymentBody, Unfit> {
    let Workload {
        mut labels,
        mut annotations,
        mut template,
        min_ready_seconds,
        ..
    } = workload;
    let mut selector = names::owned(rollout);
    selector.set(labels::STORE, &names::store_label(site.store()));
    let mut pod_labels = template.labels();
    for (key, value) in selector.iter() {
        labels.set(key, value);
        pod_labels.set(key, value);
    }
    check_labels(&pod_labels).map_err(Unfit::Invalid)?;
    check_labels(&labels).map_err(Unfit::Invalid)?;
    annotations.set(NODE_ANNOTATION, site.store());
    template.set_labels(&pod_labels);
    site.pin(&mut template);
    Ok(DeploymentBody {
        api_version: "apps/v1",
        kind: "Deployment",
        metadata: BodyMeta {
            name: names::deployment(rollout, site.store()),
            namespace: site.namespace().to_owned(),
            labels,
            annotations,
            finalizers: Vec::new(),
        },
        spec: DeploymentSpec {
            replicas: 1,
            revision_history_limit: REVISIONS_KEPT,
            min_ready_seconds,
            progress_deadline_seconds: deadline.get().as_secs() + min_ready_seconds,
            selector: selector.into(),
            strategy: strategy(method),
            template,
        },
    })
}

fn strategy(method: Method) -> UpdateStrategy {
    match method {
        Method::Surge => UpdateStrategy::RollingUpdate {
            max_surge: 1,
            max_unavailable: 0,
        },
        Method::KillFirst => UpdateStrategy::Recreate,
    }
}

/// A store detail can put any text into a label.
pub fn check_labels(labels: &Labels) -> Result<(), FieldError> {
    for (key, value) in labels.iter() {
        if !labels::is_valid_value(value) {
            return Err(FieldError {
                field: format!("metadata.labels[{key}]"),
                cause: format!("`{value}` is not a label value"),
            });
        }
    }
    Ok(())
}
