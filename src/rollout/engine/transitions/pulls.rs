//! Following the pod that pulls a release's images onto a store.
//!
//! The pod stays until the store has started the release, because the kubelet may collect an image that no container
//! refers to.

use jiff::Timestamp;

use crate::fleet::{Node, Pod, ReleaseNumber, text};
use crate::rollout::health::errors::{self, Ending};
use crate::rollout::health::{Index, Observed};
use crate::rollout::record::{Cause, Entry, Failure, Progress, Pull, PullState, Record};
use crate::rollout::spec::{Period, later};

const LONGEST_CAUSE: usize = 250;

/// What a running pull's pod says.
enum Finding {
    Done,
    Failed(String),
    /// It has until then.
    Running(Timestamp),
}

/// Notes how a store's pull is going, and returns when it will be overdue.
pub fn follow(
    record: &Record,
    entry: &mut Entry,
    observed: &Observed,
    index: &Index,
    now: Timestamp,
) -> Option<Timestamp> {
    let pull = entry.pull.as_ref()?;
    let wanted = observed
        .site
        .iter()
        .flat_map(|site| record.pull_pods(pull, site));
    let pods: Vec<(Option<&Pod>, &Node)> = wanted
        .map(|(name, node)| (index.pull_pod(&name), node))
        .collect();
    let is_over = match pull.state {
        PullState::Running => {
            !is_wanted(record, entry, pull, observed)
                || pods
                    .iter()
                    .any(|(pod, node)| pod.is_some_and(|pod| is_hindered(pod, node)))
        }
        PullState::Done => {
            pods.iter().all(|(pod, _)| pod.is_none()) || is_spent(record, entry, pull, observed)
        }
        PullState::Failed(_) => false,
    };
    if is_over {
        entry.pull = None;
    }

    let pull = entry.pull.as_mut().filter(|pull| pull.is_running())?;
    let mut dues = Vec::new();
    for pod in pods.iter().filter_map(|(pod, _)| *pod) {
        match examine(pull, pod, record.settings().deadline, now) {
            Finding::Running(due) => dues.push(due),
            Finding::Done => {}
            Finding::Failed(cause) => {
                fail(entry, &cause, record.release.number, now);
                return None;
            }
        }
    }
    // With no pod, nothing has been tried: its driver died before it could create one.
    if dues.is_empty() && pods.iter().all(|(pod, _)| pod.is_some()) {
        pull.state = PullState::Done;
    }
    dues.into_iter().min()
}

/// A failed pull of the `current` release counts against that release.
pub fn fail(entry: &mut Entry, cause: &str, current: ReleaseNumber, now: Timestamp) {
    let Some(pull) = &mut entry.pull else {
        return;
    };
    let reason = format!(
        "its images were not fetched: {}",
        text::shorten(cause, LONGEST_CAUSE)
    );
    if pull.release == current {
        entry.failure = Some(Failure::new(Cause::Pull, &reason, now));
        entry.retry_due = false;
    }
    pull.state = PullState::Failed(reason);
}

fn examine(pull: &mut Pull, pod: &Pod, deadline: Period, now: Timestamp) -> Finding {
    if pod.has_its_images() {
        return Finding::Done;
    }
    let due = later(pull.since.max(pod.meta.created), deadline.get());
    let errors = pod
        .containers
        .iter()
        .filter_map(|container| Some((errors::of_pull(container)?, container)));
    if let Some((error, container)) = errors.min_by_key(|(error, _)| error.may_pass) {
        let error_since = *pull.error_since.get_or_insert(now);
        let due = due.min(later(error_since, errors::patience(deadline)));
        if error.may_pass && !pod.ended && now < due {
            return Finding::Running(due);
        }
        return Finding::Failed(format!("{} for {}", error.reason, container.image));
    }
    if pod.ended {
        return Finding::Failed("its pod ended first".to_owned());
    }
    if now >= due {
        return Finding::Failed(format!("not within {deadline}: {}", pod.holdup()));
    }
    Finding::Running(due)
}

fn is_wanted(record: &Record, entry: &Entry, pull: &Pull, observed: &Observed) -> bool {
    record.target(entry) == Some(pull.release)
        && !entry.is_held()
        && record.lets_through(entry)
        && observed.is_online()
}

/// Whether the store or a person keeps a pull from finishing. It is then made again once the store can take it.
fn is_hindered(pod: &Pod, node: &Node) -> bool {
    if pod.has_its_images() {
        return false;
    }
    let is_evicted = matches!(errors::ending(pod), Some(Ending::ByTheStore(_)));
    let is_shut_out = node.pressure.is_some() || (node.cordoned && pod.unschedulable.is_some());
    is_evicted || is_shut_out
}

/// Whether a finished pull has served its purpose.
fn is_spent(record: &Record, entry: &Entry, pull: &Pull, observed: &Observed) -> bool {
    let release = Some(pull.release);
    let has_started =
        |pod: &&Pod| pod.has_its_images() && observed.release_of(pod, record) == release;
    let has_failed = entry.is_admitted_to(release)
        && entry.has_admission(|admission| *admission.progress() == Progress::Failed);
    if record.target(entry) != release {
        return true;
    }
    // A stack's later steps need their images too.
    let is_finished = record.is_stack() && entry.ran() == release;
    // A store that still queues, as for a retry, would only pull again.
    !record.needs_an_admission(entry)
        && (has_failed || is_finished || observed.pods.iter().any(has_started))
}
