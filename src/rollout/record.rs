//! All that is stored about a rollout.

use std::collections::BTreeSet;
use std::ops::Not;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Name;
use super::adoption::Adoption;
use super::codec::Chunked;
use super::history::{Action, Event, History};
use super::policy::{MinUptime, Policy};
use super::release::{Outcome, Release};
use super::settings::{Period, Settings};
use super::watch::Watch;
use crate::fleet::text;

/// The author of what nobody asked for: a halt, a completion.
pub const ITSELF: &str = "rollwave";
const DEFAULT_UPTIME: Period = Period::seconds(30);
const EARLIER_RELEASES_KEPT: usize = 10;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    pub format: u32,
    /// Features without which a binary must not write.
    pub requires: BTreeSet<String>,
    pub name: String,
    #[serde(skip)]
    pub namespace: String,
    /// Tells this record from an earlier one of the same name.
    pub id: String,
    /// Counts the writes of the head.
    pub sequence: u64,
    pub written: Timestamp,
    pub release: Release,
    /// Oldest first.
    pub earlier: Vec<Release>,
    pub waves: usize,
    /// How many waves are released.
    pub stage: usize,
    /// A stage to go on to, gate by gate.
    pub goal: Option<Goal>,
    pub brake: Option<Brake>,
    /// Somebody has paused since the last retry. A halt takes the place of a pause, and must not undo it.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub retries_paused: bool,
    /// When each stage was promoted.
    pub promoted: Vec<Timestamp>,
    /// The stages that a person has asked for by number.
    pub approved: BTreeSet<usize>,
    pub proving: Proving,
    pub checked: Option<Checked>,
    pub adoption: Option<Adoption>,
    pub history: History,
    /// The names and zones of `stores`, which change so seldom that they stay out of the head.
    pub(super) roster: Chunked<Vec<(Name, Name)>>,
    /// In natural name order.
    #[serde(skip)]
    pub stores: Vec<Entry>,
}

/// How far the promoted stage has got. It is kept only for a release with a soak or checks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Proving {
    Settling,
    /// Since then.
    Soaking(Timestamp),
    Soaked(Timestamp),
}

impl Proving {
    pub fn soaked(self) -> Option<Timestamp> {
        if let Self::Soaked(since) = self {
            Some(since)
        } else {
            None
        }
    }
}

/// The last run of the checks that was news.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Checked {
    pub stage: usize,
    pub at: Timestamp,
    pub failure: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Goal {
    pub stage: usize,
    pub by: String,
}

impl Goal {
    /// For an intent that leads further than it says.
    pub(super) fn warning(&self) -> String {
        format!(
            "it then goes on to stage {}, as {} asked",
            self.stage, self.by
        )
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Brake {
    pub kind: BrakeKind,
    pub at: Timestamp,
    pub by: String,
    pub reason: Option<String>,
    /// The stores whose failure caused a halt.
    #[serde(default)]
    pub stores: Vec<Name>,
    /// Those of them that have come up since.
    #[serde(default)]
    pub recovered: Vec<Name>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum BrakeKind {
    Paused,
    Halted,
}

impl Brake {
    pub fn new(kind: BrakeKind, at: Timestamp, by: &str, reason: Option<String>) -> Self {
        Self {
            kind,
            at,
            by: by.to_owned(),
            reason,
            stores: Vec::new(),
            recovered: Vec::new(),
        }
    }
}

impl std::fmt::Display for Brake {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.kind {
            BrakeKind::Paused => write!(f, "paused by {}", self.by)?,
            BrakeKind::Halted => f.write_str("halted")?,
        }
        if let Some(reason) = &self.reason {
            write!(f, ": {reason}")?;
        }
        match self.recovered.as_slice() {
            [] => Ok(()),
            [store] => write!(f, "; {store} has since come up"),
            stores => write!(f, "; {} have since come up", text::some_of(stores, 3)),
        }
    }
}

/// One store. A release of `None` stands for no workload at all.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Entry {
    #[serde(skip)]
    pub name: Name,
    /// Where it was when it joined, to keep its place on the screen once its node is gone.
    #[serde(skip)]
    pub zone: Name,
    pub wave: usize,
    pub course: Course,
    #[serde(skip_serializing_if = "Not::not")]
    pub held: bool,
    /// An operator put it in its wave with `move`, so it is never drawn into another.
    #[serde(skip_serializing_if = "Not::not")]
    pub moved: bool,
    /// What it is to run unless it is released.
    pub standing: Option<u32>,
    /// It is to go back to `standing`, and has not been admitted for that yet. No brake stops this.
    #[serde(skip_serializing_if = "Not::not")]
    pub recalled: bool,
    /// Whether it has ever been admitted to the current release.
    #[serde(skip_serializing_if = "Not::not")]
    pub admitted: bool,
    /// It had a Deployment before this record knew it, which no rollback can bring back.
    #[serde(skip_serializing_if = "Not::not")]
    pub inherited: bool,
    /// It was offline, or not there, when its wave was released.
    #[serde(skip_serializing_if = "Not::not")]
    pub late: bool,
    pub baseline: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub order: Option<Order>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<Failure>,
    /// What a driver found in the way, for views that have not loaded other teams' pods.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blocked: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pull: Option<Pull>,
    /// An operator asked for another try, which a halt does not stop.
    #[serde(skip_serializing_if = "Not::not")]
    pub retried: bool,
}

/// The fetching of a release's images. Like an admission, it is stored before its pod is created.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pull {
    pub release: u32,
    /// Gives each try's pod a name of its own.
    pub serial: u64,
    pub since: Timestamp,
    /// When its pod first reported an error that the kubelet will try again after.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub faulted: Option<Timestamp>,
    pub state: Fetch,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fetch {
    Running,
    Done,
    Failed(String),
}

/// How the current release reaches a store.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Course {
    #[default]
    WithWave,
    ByName,
    RolledBack,
    /// Rolled back by rollwave itself, as it was left with no serving pod.
    Reverted,
}

impl Course {
    pub fn is_onward(self) -> bool {
        matches!(self, Self::WithWave | Self::ByName)
    }
}

/// A store's latest admission. It is stored before anything is written to the store.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Order {
    pub aim: Option<u32>,
    /// What the store ran before.
    pub previous: Option<u32>,
    /// Grows with each admission, and is stamped on the Deployment by the write.
    pub serial: u32,
    /// The record's stage at the time.
    pub stage: usize,
    pub method: Method,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub recall: bool,
    /// The uid of the failed pod that a retry replaces.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evicts: Option<String>,
    pub progress: Progress,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub watch: Option<Watch>,
    /// How its pod stood as a soak began, in a record that has no `watch`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub vitals: Option<Vitals>,
    /// When it was admitted back to an adopted workload, where no Deployment's stamp will say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at: Option<Timestamp>,
    /// When its write was refused.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub refused: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Vitals {
    /// When its readiness, or its node's, last changed.
    pub since: Timestamp,
    pub restarts: u32,
    pub works: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    #[default]
    Surge,
    KillFirst,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Progress {
    /// Holds a slot.
    #[default]
    Open,
    Done,
    Failed,
    Refused(String),
    /// Overtaken by a hold or an outage before it was written. The store must be admitted again.
    Void,
    /// An operator asked for it to be admitted again.
    Retry,
}

/// A failure in the current release. It stands until the store is updated after all.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub reason: String,
    pub since: Timestamp,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub waived: bool,
    #[serde(default)]
    pub cause: Cause,
    /// The last lines of the pod that a repair removed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub log: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    #[default]
    Pod,
    Pull,
    /// A pod that is ready again does not clear these two.
    #[serde(rename = "soak")]
    Crash,
    Check,
}

impl Failure {
    pub fn new(cause: Cause, reason: &str, since: Timestamp) -> Self {
        Self {
            reason: reason.to_owned(),
            since,
            waived: false,
            cause,
            log: Vec::new(),
        }
    }
}

impl Entry {
    /// The last release that is known to have come up on it.
    pub fn ran(&self) -> Option<u32> {
        self.order.as_ref().and_then(|order| {
            if order.progress == Progress::Done {
                order.aim
            } else {
                order.previous
            }
        })
    }

    /// The release to return to first, when a recall would put a third template on top of an unfinished surge.
    /// The controller then removes the oldest pod that is not ready, and in an outage that is the good one.
    pub(super) fn detour(&self) -> Option<u32> {
        let order = self
            .order
            .as_ref()
            .filter(|order| order.progress != Progress::Done)?;
        // An update that is being withdrawn counts as unfinished too. A retry of what already ran has no surge.
        let surging =
            order.method == Method::Surge && order.recall == (order.previous == order.aim);
        order
            .previous
            .filter(|_| surging && self.recalled && self.standing.is_some())
    }

    pub(super) fn awaits_retry(&self) -> bool {
        self.retried
            || self
                .order
                .as_ref()
                .is_some_and(|order| order.progress == Progress::Retry)
    }

    pub fn counts_as_failed(&self) -> bool {
        self.failure.as_ref().is_some_and(|failure| {
            !failure.waived && (self.admitted || failure.cause == Cause::Pull)
        })
    }

    /// Sends it back to a release, unless that is where it is heading already.
    pub(super) fn recall(&mut self, to: Option<u32>) {
        self.standing = to;
        self.recalled = self
            .order
            .as_ref()
            .is_some_and(|order| order.aim != to || matches!(order.progress, Progress::Refused(_)));
    }
}

impl Record {
    pub fn settings(&self) -> &Settings {
        &self.release.settings
    }

    pub fn is_ejecting(&self) -> bool {
        self.adoption
            .as_ref()
            .is_some_and(|adoption| adoption.ejecting)
    }

    /// A retry is an operator's answer to a halt, so only a pause stops it.
    pub fn lets_retries_through(&self) -> bool {
        self.brake
            .as_ref()
            .is_none_or(|brake| brake.kind == BrakeKind::Halted && !self.retries_paused)
    }

    pub fn policy(&self) -> &Policy {
        &self.settings().policy
    }

    /// Whether the next stage rests on how this admission does.
    pub fn is_proving(&self, order: &Order) -> bool {
        self.release.outcome == Outcome::Open
            && order.aim == Some(self.release.number)
            && order.stage == self.stage
    }

    pub fn is_soaking(&self) -> bool {
        self.policy().soak.is_some() && matches!(self.proving, Proving::Soaking(_))
    }

    /// How long each store of a stage must have been up before the next. Without a probe, ready only means started.
    pub fn min_uptime(&self) -> Option<Period> {
        let workload = &self.release.workload;
        match self.policy().min_uptime {
            MinUptime::For(uptime) => Some(uptime),
            MinUptime::Off => None,
            MinUptime::Auto => {
                let is_upgrade = self
                    .earlier
                    .iter()
                    .any(|release| release.outcome != Outcome::RolledBack);
                let is_unprobed =
                    workload.min_ready_seconds == 0 && !workload.template.has_readiness_probe();
                (is_upgrade && is_unprobed).then_some(DEFAULT_UPTIME)
            }
        }
    }

    /// Tells of a minimum uptime that nobody asked for.
    pub fn uptime_note(&self) -> Option<String> {
        let uptime = self
            .min_uptime()
            .filter(|_| self.policy().min_uptime == MinUptime::Auto)?;
        Some(format!(
            "with no readiness probe and no minReadySeconds, each wave stays up for {uptime} before the next stage \
             (--min-uptime)"
        ))
    }

    pub(super) fn reach_stage(&mut self, stage: usize, now: Timestamp) {
        (self.stage, self.proving, self.checked) = (stage, Proving::Settling, None);
        self.promoted.resize(stage, now);
        self.goal.take_if(|goal| goal.stage <= stage);
    }

    /// Newest first.
    pub fn releases(&self) -> impl Iterator<Item = &Release> {
        std::iter::once(&self.release).chain(self.earlier.iter().rev())
    }

    pub fn find_release(&self, number: u32) -> Option<&Release> {
        self.releases().find(|release| release.number == number)
    }

    pub(super) fn release_mut(&mut self, number: u32) -> Option<&mut Release> {
        std::iter::once(&mut self.release)
            .chain(&mut self.earlier)
            .find(|release| release.number == number)
    }

    pub fn newest_complete(&self) -> Option<&Release> {
        self.releases()
            .find(|release| release.outcome == Outcome::Complete)
    }

    /// The current release or, once that is rolled back, the one that its stores return to.
    pub fn release_in_force(&self) -> Option<&Release> {
        if self.release.outcome == Outcome::RolledBack {
            self.predecessor()
        } else {
            Some(&self.release)
        }
    }

    /// The release that the current one takes over from.
    pub fn predecessor(&self) -> Option<&Release> {
        self.earlier
            .iter()
            .rev()
            .find(|release| release.outcome == Outcome::Complete)
    }

    pub fn position(&self, store: &str) -> Option<usize> {
        self.stores
            .binary_search_by(|entry| text::natural(&entry.name, store))
            .ok()
    }

    pub fn is_released(&self, entry: &Entry) -> bool {
        self.release.outcome != Outcome::RolledBack
            && match entry.course {
                Course::WithWave => entry.wave <= self.stage,
                Course::ByName => true,
                Course::RolledBack | Course::Reverted => false,
            }
    }

    /// Whether a store's next admission is part of a rollback.
    pub(super) fn is_returning(&self, entry: &Entry) -> bool {
        // A store that was rolled back and has since missed a whole release goes forward, like any that catches up.
        let goes_back = |order: &Order| order.recall && entry.standing <= order.aim;
        entry.recalled || (entry.order.as_ref().is_some_and(goes_back) && !self.is_released(entry))
    }

    /// What a store that is not held should run.
    pub fn target(&self, entry: &Entry) -> Option<u32> {
        if self.is_released(entry) && !entry.recalled {
            Some(self.release.number)
        } else {
            entry.standing
        }
    }

    /// Where a rollback takes a store: fixed once it is admitted, and until then what it would be fixed to.
    pub fn baseline(&self, entry: &Entry) -> Option<u32> {
        let complete = |number: &u32| {
            self.find_release(*number)
                .is_some_and(|release| release.outcome == Outcome::Complete)
        };
        if entry.admitted {
            entry.baseline
        } else {
            entry.ran().filter(complete).or(entry.baseline)
        }
    }

    pub fn failed(&self) -> usize {
        self.stores
            .iter()
            .filter(|entry| entry.counts_as_failed())
            .count()
    }

    pub fn failures_allowed(&self) -> usize {
        let tried = |entry: &&Entry| {
            entry.admitted
                || entry
                    .failure
                    .as_ref()
                    .is_some_and(|it| it.cause == Cause::Pull)
        };
        self.settings()
            .max_failed
            .rounded_down(self.stores.iter().filter(tried).count())
    }

    pub(super) fn log(
        &mut self,
        at: Timestamp,
        by: &str,
        action: Action,
        text: String,
        reason: Option<&str>,
    ) {
        let (by, reason) = (by.to_owned(), reason.map(str::to_owned));
        self.history.push(Event {
            at,
            by,
            release: self.release.number,
            action,
            text,
            reason,
        });
    }

    /// Drops old releases that no store could be sent to.
    pub(super) fn trim(&mut self) {
        let of_entry = |entry: &Entry| {
            let order = entry.order.as_ref();
            [
                entry.standing,
                entry.baseline,
                order.and_then(|order| order.aim),
                order.and_then(|order| order.previous),
            ]
        };
        let mut kept: BTreeSet<u32> = self.stores.iter().flat_map(of_entry).flatten().collect();
        kept.extend(self.predecessor().map(|release| release.number));
        kept.extend(
            self.earlier
                .iter()
                .rev()
                .take(EARLIER_RELEASES_KEPT)
                .map(|release| release.number),
        );
        self.earlier
            .retain(|release| kept.contains(&release.number));
    }
}
