//! What `status`, `list` and `report` all say of a rollout.

use jiff::Timestamp;
use serde::Serialize;

use crate::fleet::{Lease, ReleaseNumber};
use crate::rollout::engine::Phase;
use crate::rollout::health::ahead::Ahead;
use crate::rollout::record::Brake;
use crate::rollout::spec::{Policy, Stage};
use crate::rollout::status::{Status, Tally};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Overview<'a> {
    name: &'a str,
    namespace: &'a str,
    release: ReleaseNumber,
    /// The same, unless that was rolled back. The images are this one's.
    release_in_force: Option<ReleaseNumber>,
    images: Vec<&'a str>,
    stage: Stage,
    goal: Option<Stage>,
    phase: Phase,
    brake: Option<&'a Brake>,
    /// Set when the cluster is ahead of the record.
    ahead: Option<&'a Ahead>,
    driver: Option<Driver<'a>>,
    waiting_for_driver: bool,
    /// It names the released stores for which the driver has no kubeconfig.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub beyond_the_driver: Option<String>,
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
    pub fn new(status: &'a Status, driver: Option<&'a Lease>) -> Self {
        let record = &status.record;
        let in_force = record.release_in_force();
        let images = in_force
            .map(|release| release.spec.components().images())
            .unwrap_or_default();
        Self {
            name: &record.name,
            namespace: &record.namespace,
            release: record.release.number,
            release_in_force: in_force.map(|release| release.number),
            images: images.into_iter().map(|(_, image)| image).collect(),
            stage: record.stage,
            goal: record.goal.as_ref().map(|goal| goal.stage),
            phase: status.phase,
            brake: record.brake.as_ref(),
            ahead: status.ahead(),
            driver: driver.map(|lease| Driver {
                holder: lease.holder.as_deref(),
                renewed: lease.renewed,
            }),
            waiting_for_driver: driver.is_none() && status.wants_driver(),
            beyond_the_driver: status.beyond_the_driver(),
            failed: record.failed(),
            failures_allowed: record.failures_allowed(),
            not_serving: status.not_serving(),
            behind: status.behind(),
            gate: status.gate().map(|gate| gate.to_string()),
            next_promotion: status.scheduled(),
            policy: record.policy(),
            stages: status.tallies(),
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
