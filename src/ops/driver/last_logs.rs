//! Keeps the end of a failed container's log in the record, where it outlasts its pod.

use std::time::Duration;

use futures::StreamExt;
use futures::future::join_all;
use tokio::time::{sleep, timeout};

use crate::fleet::pod::ContainerState;
use crate::fleet::{Pod, text};
use crate::port::inspect::About;
use crate::port::{Inspector, LogRequest};
use crate::rollout::engine::LogToKeep;
use crate::rollout::health;
use crate::rollout::record::{Failure, Record};

/// A log that does not come at once is done without, as a till is down meanwhile.
const LOG_TIMEOUT: Duration = Duration::from_secs(1);
/// A Job's log is all that tells why a migration failed.
const STACK_TIMEOUT: Duration = Duration::from_secs(3);
const LINES_KEPT: usize = 10;
const LONGEST_LINE: usize = 200;

pub async fn attach(inspector: &dyn Inspector, record: &mut Record, logs_to_keep: &[LogToKeep]) {
    let logs = join_all(logs_to_keep.iter().map(|wanted| read(inspector, wanted))).await;
    for (wanted, log) in logs_to_keep.iter().zip(logs) {
        let entry = record.stores.find_mut(&wanted.store);
        if let Some(failure) = entry.and_then(|entry| entry.failure.as_mut()) {
            failure.log = log
                .iter()
                .map(|line| text::shorten(line, LONGEST_LINE))
                .collect();
        }
    }
}

/// For a stack it is never empty, or it would be asked for again and again.
async fn read(inspector: &dyn Inspector, wanted: &LogToKeep) -> Vec<String> {
    let patience = if wanted.component.is_some() {
        STACK_TIMEOUT
    } else {
        LOG_TIMEOUT
    };
    let lines = match &wanted.pod {
        Some(pod) => read_tail(inspector, pod, patience).await,
        None => Vec::new(),
    };
    let Some(component) = wanted.component.as_ref().filter(|_| lines.is_empty()) else {
        return lines;
    };
    let about = match &wanted.pod {
        Some(pod) => About::of("Pod", &pod.meta),
        None => About {
            cluster: component.cluster.clone(),
            namespace: Some(component.namespace.clone()),
            ..About::new(&component.kind, &component.name)
        },
    };
    let events = timeout(LOG_TIMEOUT, inspector.events(&about)).await;
    let warnings = events
        .into_iter()
        .flatten()
        .flatten()
        .filter(|event| event.warning);
    match warnings.max_by_key(|event| event.at) {
        Some(newest) => vec![format!("{}{}", Failure::EVENT, newest.message)],
        None => vec![Failure::EVENT.trim_end().to_owned()],
    }
}

async fn read_tail(inspector: &dyn Inspector, pod: &Pod, patience: Duration) -> Vec<String> {
    let Some(container) = health::container_to_blame(pod) else {
        return Vec::new();
    };
    let request = LogRequest {
        cluster: pod.meta.cluster.clone(),
        namespace: pod.meta.namespace.clone(),
        pod: pod.meta.name.clone(),
        container: container.name.clone(),
        previous: container.restarts > 0 && container.state != ContainerState::Running,
        follow: false,
        tail: Some(LINES_KEPT),
    };
    let lines = inspector.logs(&request).take_until(sleep(patience));
    let lines: Vec<_> = lines.take(LINES_KEPT).collect().await;
    lines.into_iter().flatten().collect()
}
