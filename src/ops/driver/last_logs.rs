//! Keeps the end of a failed container's log in the record, before a repair removes its pod.

use std::time::Duration;

use futures::StreamExt;
use futures::future::join_all;
use tokio::time::sleep;

use crate::fleet::pod::{ContainerState, ContainerStatus};
use crate::fleet::{Pod, text};
use crate::port::{Inspector, LogRequest};
use crate::rollout::engine::LogToKeep;
use crate::rollout::record::Record;

/// A log that does not come at once is done without, as a till is down meanwhile.
const LOG_TIMEOUT: Duration = Duration::from_secs(1);
const LINES_KEPT: usize = 10;
const LONGEST_LINE: usize = 200;

pub async fn attach(inspector: &dyn Inspector, record: &mut Record, logs_to_keep: &[LogToKeep]) {
    let reads = logs_to_keep
        .iter()
        .map(|wanted| read_tail(inspector, &wanted.pod, &wanted.container));
    let logs = join_all(reads).await;
    for (wanted, log) in logs_to_keep.iter().zip(logs) {
        let entry = record.stores.find_mut(&wanted.store);
        if let Some(failure) = entry.and_then(|entry| entry.failure.as_mut()) {
            failure.log = log;
        }
    }
}

async fn read_tail(
    inspector: &dyn Inspector,
    pod: &Pod,
    container: &ContainerStatus,
) -> Vec<String> {
    let request = LogRequest {
        pod: pod.meta.name.clone(),
        container: container.name.clone(),
        previous: container.restarts > 0 && container.state != ContainerState::Running,
        follow: false,
        tail: Some(LINES_KEPT),
    };
    let lines = inspector.logs(&request).take_until(sleep(LOG_TIMEOUT));
    let lines: Vec<_> = lines.take(LINES_KEPT).collect().await;
    lines
        .into_iter()
        .flatten()
        .map(|line| text::shorten(&line, LONGEST_LINE))
        .collect()
}
