//! Prints a line for each thing that changes while `run` runs.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use crate::cli::out;
use crate::ops::supervisor::Change;
use crate::ops::{Duty, Error, Link, Role, Rollout, Snapshot};
use crate::port::Clock;
use crate::rollout::record::{Record, format};
use crate::rollout::status::decisions;

/// The counts change with every pod, so a summary is printed at most this often.
const SUMMARY_EVERY: Duration = Duration::from_secs(1);

pub struct Journal {
    clock: Arc<dyn Clock>,
    link: String,
    rollouts: HashMap<String, Printed>,
}

/// What was last printed of a rollout.
#[derive(Default)]
struct Printed {
    record: Option<Arc<Record>>,
    summary: String,
    summary_at: Option<Instant>,
}

impl Journal {
    pub fn new(clock: Arc<dyn Clock>) -> Self {
        Self {
            clock,
            link: String::new(),
            rollouts: HashMap::new(),
        }
    }

    pub fn print(&self, subject: &str, text: &str) {
        out::line(format!("{:.0} {subject}: {text}", self.clock.now()));
    }

    pub fn note_link(&mut self, snapshot: &Snapshot) {
        let link = match &snapshot.link {
            Link::Stale { cause, .. } => format!("the view is stale: {cause}"),
            _ => "the view is live".to_owned(),
        };
        if link != self.link {
            self.print(&snapshot.namespace, &link);
            self.link = link;
        }
    }

    pub fn note_change(&self, duty: &Duty, change: &Change) {
        let text = match change {
            Change::Role(Role::Standby) => "standing by for the Lease",
            Change::Role(Role::Driving) => "driving",
            Change::Role(Role::Failed(error)) => {
                &format!("cannot drive, and will try again: {error}")
            }
            Change::Ended => "nothing is left to drive",
        };
        self.print(duty.label(), text);
    }

    pub fn note_rollouts(&mut self, snapshot: &Snapshot) {
        self.rollouts
            .retain(|name, _| snapshot.rollouts.contains_key(name));
        for name in snapshot.rollouts.keys() {
            let printed = self.rollouts.entry(name.clone()).or_default();
            for line in printed.catch_up(writable_rollout(snapshot, name)) {
                self.print(name, &line);
            }
        }
    }
}

impl Printed {
    /// Returns the lines that are new.
    fn catch_up(&mut self, found: Result<&Rollout, Error>) -> Vec<String> {
        let mut lines = Vec::new();
        if let Ok(found) = &found
            && let Some(before) = self.record.replace(Arc::clone(&found.stored))
            && !Arc::ptr_eq(&before, &found.stored)
        {
            lines = decisions::between(&before, &found.stored);
        }
        if self
            .summary_at
            .is_some_and(|at| at.elapsed() < SUMMARY_EVERY)
        {
            return lines;
        }
        let summary = match found {
            Ok(found) => found.status.summary(),
            Err(error) => error.to_string(),
        };
        if summary != self.summary {
            lines.push(summary.clone());
            self.summary = summary;
            self.summary_at = Some(Instant::now());
        }
        lines
    }
}

fn writable_rollout<'a>(snapshot: &'a Snapshot, name: &str) -> Result<&'a Rollout, Error> {
    let found = snapshot.rollout(name)?;
    format::check_writable(&found.stored)?;
    Ok(found)
}
