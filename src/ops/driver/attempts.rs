//! Remembers which writes were sent, so that a plan made before the watch shows one does not send it again.

use std::collections::HashMap;
use std::time::Duration;

use tokio::time::Instant;

use crate::fleet::Write;
use crate::fleet::stack::Edit;
use crate::fleet::write::Kind;
use crate::ops::snapshot::Rollout;
use crate::rollout::engine::Task;
use crate::rollout::spec::names;

/// How long a write is not sent again, which gives the watch time to show it.
const RESEND_AFTER: Duration = Duration::from_secs(3);
const FORGET_AFTER: Duration = Duration::from_secs(30);

/// Two writes with the same key are the same write.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct WriteKey {
    pub kind: Kind,
    pub title: String,
    /// The version that it was planned against, and the admission that it carries out.
    basis: String,
}

impl WriteKey {
    pub fn of_task(task: &Task) -> Self {
        let (kind, _) = task.write.target();
        let version = match &task.write {
            Write::Delete { uid, version, .. } => Some(version.as_ref().unwrap_or(uid).clone()),
            // Two different edits may be planned against the same version.
            Write::Stack(write) if !matches!(write.edit, Edit::Apply { .. }) => {
                Some(format!("{:?}/{:?}", write.edit, write.over))
            }
            write => write.over().map(|over| over.version),
        };
        let ticket = task.ticket.as_ref().map(|(_, ticket)| ticket);
        Self {
            kind,
            title: task.write.title(),
            basis: format!("{}/{ticket:?}", version.unwrap_or_default()),
        }
    }

    /// The key of any write over this head.
    pub fn of_head(found: &Rollout) -> Self {
        Self {
            kind: Kind::ConfigMap,
            title: format!("ConfigMap {}", names::head(&found.stored.name)),
            basis: found.head.version.clone(),
        }
    }
}

#[derive(Default)]
struct Attempt {
    /// It is `None` while the write is in flight.
    ended: Option<Instant>,
    failures: u32,
}

#[derive(Default)]
pub struct Attempts(HashMap<WriteKey, Attempt>);

impl Attempts {
    /// Whether the write is to be sent now. If so, it counts as in flight.
    pub fn begin(&mut self, key: &WriteKey) -> bool {
        let Some(attempt) = self.0.get_mut(key) else {
            self.0.insert(key.clone(), Attempt::default());
            return true;
        };
        let is_due = attempt
            .ended
            .is_some_and(|ended| ended.elapsed() >= RESEND_AFTER);
        if is_due {
            attempt.ended = None;
        }
        is_due
    }

    /// Notes that the write has ended, and returns how often it has failed so far.
    pub fn end(&mut self, key: &WriteKey, failed: bool) -> u32 {
        let attempt = self.0.entry(key.clone()).or_default();
        attempt.ended = Some(Instant::now());
        attempt.failures += u32::from(failed);
        attempt.failures
    }

    /// For a write that was never sent.
    pub fn forget(&mut self, key: &WriteKey) {
        self.0.remove(key);
    }

    pub fn forget_old(&mut self) {
        self.0.retain(|_, attempt| {
            attempt
                .ended
                .is_none_or(|ended| ended.elapsed() < FORGET_AFTER)
        });
    }
}
