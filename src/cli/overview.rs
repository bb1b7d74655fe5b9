//! What `status`, `list` and `report` all say of a rollout.

use jiff::Timestamp;
use serde::Serialize;

use crate::fleet::Lease;
use crate::rollout::ahead::Ahead;
use crate::rollout::policy::Policy;
use crate::rollout::record::Brake;
use crate::rollout::survey::Tally;
use crate::rollout::{Phase, Survey};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Overview<'a> {
    name: &'a str,
    namespace: &'a str,
    release: u32,
    /// The same, unless that was rolled back. The images are this one's.
    release_in_force: Option<u32>,
    images: Vec<&'a str>,
    stage: usize,
    goal: Option<usize>,
    phase: Phase,
    brake: Option<&'a Brake>,
    /// Set when the cluster is ahead of the record.
    ahead: Option<&'a Ahead>,
    driver: Option<Driver<'a>>,
    waiting_for_driver: bool,
    pub failed: usize,
    pub failures_allowed: usize,
    pub not_serving: usize,
    behind: usize,
    /// What keeps the next stage from being promoted.
    pub gate: Option<String>,
    next_promotion: Option<Timestamp>,
    policy: &'a Policy,
    pub stages: Vec<Tally>,
}

#[derive(Serialize)]
struct Driver<'a> {
    holder: Option<&'a str>,
    renewed: Timestamp,
}

impl<'a> Overview<'a> {
    pub fn new(survey: &'a Survey, driver: Option<&'a Lease>) -> Self {
        let record = &survey.record;
        let in_force = record.release_in_force();
        let images = in_force
            .map(|release| release.workload.template.images())
            .unwrap_or_default();
        Self {
            name: &record.name,
            namespace: &record.namespace,
            release: record.release.number,
            release_in_force: in_force.map(|release| release.number),
            images: images.into_iter().map(|(_, image)| image).collect(),
            stage: record.stage,
            goal: record.goal.as_ref().map(|goal| goal.stage),
            phase: survey.phase,
            brake: record.brake.as_ref(),
            ahead: survey.ahead(),
            driver: driver.map(|lease| Driver {
                holder: lease.holder.as_deref(),
                renewed: lease.renewed,
            }),
            waiting_for_driver: driver.is_none() && survey.wants_driver(),
            failed: record.failed(),
            failures_allowed: record.failures_allowed(),
            not_serving: survey.not_serving(),
            behind: survey.behind(),
            gate: survey.gate().map(|gate| gate.to_string()),
            next_promotion: survey.scheduled(),
            policy: record.policy(),
            stages: survey.tallies(),
        }
    }

    pub fn driver(&self) -> &str {
        let nobody = if self.waiting_for_driver {
            "none, and work is waiting for one"
        } else {
            "none"
        };
        self.driver
            .as_ref()
            .and_then(|driver| driver.holder)
            .unwrap_or(nobody)
    }
}
