//! The loop that guards every one-zone Deployment in the namespace.

use std::collections::HashMap;
use std::time::Duration;

use jiff::Timestamp;
use tokio::time::sleep;

use super::duty::Duty;
use super::lease::{Leadership, Leaseholder};
use super::session::Session;
use crate::fleet::write::{Kind, Notice};
use crate::fleet::{Change, Fleet, PlainWorkload, Write};
use crate::placement::guard::{self, Decision, NodeHistory};
use crate::port::{PortError, Writer};
use crate::rollout::spec::names;

const LOOK_EVERY: Duration = Duration::from_millis(500);

#[derive(Default)]
struct Guarded {
    /// When its zone was first seen to be unable to serve.
    failing_since: Option<Timestamp>,
    last_remark: String,
}

pub struct ZoneGuard {
    session: Session,
    deployments: HashMap<String, Guarded>,
    /// What it has seen since it last began to watch without a break.
    history: Option<NodeHistory>,
}

impl ZoneGuard {
    /// Guards the namespace whenever the guard's Lease can be had.
    pub fn spawn(session: &Session) -> Leaseholder {
        let guard = Self {
            session: session.clone(),
            deployments: HashMap::new(),
            history: None,
        };
        Leaseholder::spawn(session, Duty::ZoneGuard, |leadership| guard.run(leadership))
    }

    async fn run(mut self, leadership: Leadership) -> PortError {
        self.session.view.load_neighbours();
        self.session.view.load_workloads();
        loop {
            sleep(LOOK_EVERY).await;
            let snapshot = self.session.view.snapshot();
            let can_judge = snapshot.is_live() && snapshot.fleet.knows_surroundings();
            if !leadership.is_held() || !can_judge {
                self.deployments.clear();
                self.history = None;
            } else if let Err(fatal) = self.guard_all(&snapshot.fleet).await {
                return fatal;
            }
        }
    }

    async fn guard_all(&mut self, observed: &Fleet) -> Result<(), PortError> {
        let session = &self.session;
        let began = session.now();
        let history = self.history.get_or_insert_with(|| NodeHistory::new(began));
        history.look(observed, began);
        self.deployments
            .retain(|name, _| observed.plain_deployments.get(name).is_some());
        // This copy also gets the moves of this round, which the watch has yet to show.
        let mut fleet = observed.clone();
        for deployment in observed.plain_deployments.iter() {
            let state = self
                .deployments
                .entry(deployment.meta.name.clone())
                .or_default();
            let now = session.now();
            let decision = guard::decide(deployment, &fleet, history, state.failing_since, now);
            if decision == Decision::Stay {
                state.failing_since = None;
            } else {
                state.failing_since.get_or_insert(now);
            }
            let remark = match decision {
                Decision::Stay if state.last_remark.is_empty() => continue,
                Decision::Stay => "its zone can serve".to_owned(),
                Decision::Wait(due) => {
                    format!("its zone cannot serve; it moves at {due:.0} unless that passes")
                }
                Decision::Stuck(why) => why,
                Decision::Move { next, why } => {
                    fleet
                        .plain_deployments
                        .apply(Change::Put(PlainWorkload::clone(&next)));
                    let writer = &*session.ports.writer;
                    match writer.write(&Write::PlainWorkload(next)).await {
                        Ok(()) => record_move(writer, deployment, why, now).await,
                        Err(fatal @ (PortError::Forbidden { .. } | PortError::ReadOnly)) => {
                            return Err(fatal);
                        }
                        Err(PortError::Conflict(_)) => continue,
                        Err(error) => format!("it could not be moved: {error}"),
                    }
                }
            };
            if remark != state.last_remark {
                session.remarks.add(&deployment.title(), &remark);
                state.last_remark = remark;
            }
        }
        Ok(())
    }
}

/// Creates the Event for a move, and returns what to tell the operator.
async fn record_move(
    writer: &dyn Writer,
    deployment: &PlainWorkload,
    why: String,
    at: Timestamp,
) -> String {
    match writer.write(&event(deployment, &why, at)).await {
        Ok(()) => why,
        Err(error) => format!("{why}; its Event could not be recorded: {error}"),
    }
}

fn event(deployment: &PlainWorkload, why: &str, at: Timestamp) -> Write {
    let meta = &deployment.meta;
    Write::Event(Box::new(Notice {
        name: format!(
            "rollwave.{}",
            names::digest(format!("{} {}", meta.uid, meta.version).as_bytes(), 20)
        ),
        about: (Kind::Deployment, meta.clone()),
        at,
        reason: "ZoneFailover".to_owned(),
        message: why.to_owned(),
        warning: true,
    }))
}
