//! The loop that guards every one-zone Deployment in the namespace.

use std::collections::HashMap;
use std::time::Duration;

use jiff::Timestamp;
use tokio::time::sleep;

use super::lease::Tenure;
use super::{Link, Session};
use crate::fleet::write::{Kind, Notice};
use crate::fleet::{Change, PlainWorkload, Write};
use crate::placement::guard::{self, Decision, NodeHistory};
use crate::port::PortError;
use crate::rollout::names;

/// Stands for a rollout's name on the guards' one Lease. No rollout has a dot in its name.
pub const GUARD: &str = "zone.guard";
const LOOK: Duration = Duration::from_millis(500);

#[derive(Default)]
struct Watched {
    noticed: Option<Timestamp>,
    said: String,
}

pub(super) async fn run(session: &Session, tenure: &Tenure) -> PortError {
    let mut watched: HashMap<String, Watched> = HashMap::new();
    let mut unbroken: Option<NodeHistory> = None;
    session.load_neighbours();
    session.load_workloads();
    loop {
        sleep(LOOK).await;
        let snapshot = session.snapshot();
        if !tenure.is_held() || snapshot.link != Link::Live || !snapshot.fleet.knows_surroundings()
        {
            watched.clear();
            unbroken = None;
            continue;
        }
        let looked = session.now();
        let history = unbroken.get_or_insert_with(|| NodeHistory::new(looked));
        history.look(&snapshot.fleet, looked);
        watched.retain(|name, _| snapshot.fleet.plain_deployments.get(name).is_some());
        // With the moves of this round, which the watch has yet to show.
        let mut fleet = snapshot.fleet.clone();
        for deployment in snapshot.fleet.plain_deployments.iter() {
            let (state, now) = (
                watched.entry(deployment.meta.name.clone()).or_default(),
                session.now(),
            );
            let decision = guard::decide(deployment, &fleet, history, state.noticed, now);
            if let Decision::Move { next, .. } = &decision {
                fleet
                    .plain_deployments
                    .apply(Change::Put(PlainWorkload::clone(next)));
            }
            state.noticed = (decision != Decision::Stay).then(|| state.noticed.unwrap_or(now));
            let words = match decision {
                Decision::Stay if state.said.is_empty() => continue,
                Decision::Stay => "its zone can serve".to_owned(),
                Decision::Wait(due) => {
                    format!("its zone cannot serve; it moves at {due:.0} unless that passes")
                }
                Decision::Stuck(why) => why,
                Decision::Move { next, why } => {
                    match session.port.write(&Write::PlainWorkload(next)).await {
                        Ok(()) => match session.port.write(&event(deployment, &why, now)).await {
                            Ok(()) => why,
                            Err(error) => {
                                format!("{why}; its Event could not be recorded: {error}")
                            }
                        },
                        Err(fatal @ (PortError::Forbidden { .. } | PortError::ReadOnly)) => {
                            return fatal;
                        }
                        Err(PortError::Conflict(_)) => continue,
                        Err(error) => format!("it could not be moved: {error}"),
                    }
                }
            };
            if std::mem::replace(&mut state.said, words) != state.said {
                session.remark(&deployment.title(), &state.said);
            }
        }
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
