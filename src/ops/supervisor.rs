//! Keeps a driver on every rollout in view, and a zone guard while any Deployment counts on one.

use std::collections::BTreeMap;
use std::time::Duration;

use futures::future::join_all;
use tokio::time::Instant;

use super::driver::Driver;
use super::duty::Duty;
use super::error::Error;
use super::guard::ZoneGuard;
use super::lease::{Leaseholder, Role};
use super::session::Session;
use super::snapshot::Snapshot;
use super::view::Subject;
use crate::placement::placed::Placed;

/// How long a driver that gave up rests, since a missing right may be granted.
const RESTART_AFTER: Duration = Duration::from_secs(15);

pub fn spawn(session: &Session, duty: &Duty) -> Leaseholder {
    match duty {
        Duty::Rollout(name) => Driver::spawn(session, name),
        Duty::ZoneGuard => ZoneGuard::spawn(session),
    }
}

pub enum Change {
    Role(Role),
    /// The rollout is gone, or no Deployment needs the guard any more.
    Ended,
}

pub struct Supervisor {
    session: Session,
    /// A supervisor of one rollout ends when its driver gives up. One of many serves the others, and tries again.
    ends_on_failure: bool,
    children: BTreeMap<Duty, Child>,
}

struct Child {
    holder: Leaseholder,
    reported_role: Option<Role>,
    failed_at: Option<Instant>,
}

impl Supervisor {
    pub fn new(session: Session, subject: &Subject) -> Self {
        let is_one_rollout = matches!(subject, Subject::Rollout(_));
        if !is_one_rollout {
            session.view.load_workloads();
        }
        Self {
            session,
            ends_on_failure: is_one_rollout,
            children: BTreeMap::new(),
        }
    }

    /// Starts, restarts and stops drivers to suit the snapshot, and returns what has changed since the last call.
    pub fn reconcile(&mut self, snapshot: &Snapshot) -> Result<Vec<(Duty, Change)>, Error> {
        let wanted = duties(snapshot);
        let ended = self
            .children
            .extract_if(.., |duty, _| !wanted.contains(duty));
        let mut changes: Vec<_> = ended.map(|(duty, _)| (duty, Change::Ended)).collect();
        for duty in wanted {
            let child = self
                .children
                .entry(duty.clone())
                .or_insert_with(|| Child::start(&self.session, &duty));
            let role = child.holder.role();
            if let Role::Failed(error) = &role {
                if self.ends_on_failure {
                    return Err(error.clone().into());
                }
                child.failed_at.get_or_insert_with(Instant::now);
            }
            if child.reported_role.as_ref() != Some(&role) {
                child.reported_role = Some(role.clone());
                changes.push((duty.clone(), Change::Role(role)));
            }
            if child
                .failed_at
                .is_some_and(|at| at.elapsed() >= RESTART_AFTER)
            {
                *child = Child::start(&self.session, &duty);
            }
        }
        Ok(changes)
    }

    pub fn roles(&self) -> BTreeMap<Duty, Role> {
        self.children
            .iter()
            .map(|(duty, child)| (duty.clone(), child.holder.role()))
            .collect()
    }

    /// Gives up every Lease.
    pub async fn stop(self) {
        join_all(self.children.into_values().map(|child| child.holder.stop())).await;
    }
}

impl Child {
    fn start(session: &Session, duty: &Duty) -> Self {
        Self {
            holder: spawn(session, duty),
            reported_role: None,
            failed_at: None,
        }
    }
}

fn duties(snapshot: &Snapshot) -> Vec<Duty> {
    let mut duties: Vec<_> = snapshot
        .rollouts
        .keys()
        .cloned()
        .map(Duty::Rollout)
        .collect();
    if snapshot
        .fleet
        .plain_deployments
        .iter()
        .any(Placed::is_guarded)
    {
        duties.push(Duty::ZoneGuard);
    }
    duties
}
