//! The containers whose last lines belong in the record, where they outlast their pods.

use super::admissions::Batch;
use super::survey::{Counted, Survey};
use crate::fleet::{ClusterId, Pod};
use crate::rollout::health::{self, FleetHealth};
use crate::rollout::record::Record;
use crate::rollout::spec::StoreId;
use std::sync::Arc;

/// For how many stores log lines are kept. The head must stay small, and the rest say the same.
const MOST_LOGS: usize = 25;

#[derive(Debug)]
pub struct LogToKeep {
    pub store: StoreId,
    pub pod: Option<Pod>,
    /// What fails in a stack. Its Events stand in for a log that is empty.
    pub component: Option<FailingObject>,
}

#[derive(Debug)]
pub struct FailingObject {
    pub cluster: Option<Arc<ClusterId>>,
    pub kind: String,
    pub namespace: String,
    pub name: String,
}

/// For the stores whose pods a revert is about to remove.
pub fn of_reverted(batch: &Batch, survey: &Survey, health: &FleetHealth) -> Vec<LogToKeep> {
    let reverted = batch
        .stores()
        .iter()
        .filter(|name| survey.store(name).is_some_and(|store| store.reverted));
    let log_of = |store: &StoreId| {
        let observed = &health.stores.find(store)?.observed;
        let pod = observed.live_pods_of(observed.current_set?).next()?;
        health::container_to_blame(pod)?;
        Some(LogToKeep {
            store: store.clone(),
            pod: Some(pod.clone()),
            component: None,
        })
    };
    reverted.filter_map(log_of).take(room(survey)).collect()
}

/// For the stores of a stack that have failed, and have no lines yet.
pub fn of_failed_stacks(survey: &Survey, judged: &Record, health: &FleetHealth) -> Vec<LogToKeep> {
    let stores = judged.stores.iter().zip(&health.stores);
    let lacking = stores.filter(|(entry, _)| {
        entry
            .failure
            .as_ref()
            .is_some_and(|failure| failure.log.is_empty())
    });
    let logs = lacking.filter_map(|(entry, judged)| {
        let stack = judged.verdict.stack.as_ref()?;
        let culprit = stack.culprit.as_ref()?;
        let component = &stack.components[culprit.component];
        let site = judged.observed.site.as_ref()?;
        let pod = judged
            .observed
            .pods
            .iter()
            .find(|pod| Some(&pod.meta.uid) == culprit.pod.as_ref());
        Some(LogToKeep {
            store: entry.name.clone(),
            pod: pod.copied().cloned(),
            component: Some(FailingObject {
                kind: component.kind.to_string(),
                cluster: site.cluster_id(),
                namespace: component
                    .namespace
                    .as_deref()
                    .unwrap_or(site.namespace())
                    .to_owned(),
                name: component.name.to_string(),
            }),
        })
    });
    logs.take(room(survey)).collect()
}

fn room(survey: &Survey) -> usize {
    MOST_LOGS.saturating_sub(survey.totals.count(Counted::WithALog))
}
