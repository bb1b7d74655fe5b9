//! All that is stored about a rollout.

use std::collections::BTreeSet;
use std::iter;

use jiff::Timestamp;

use super::admission::Admission;
use super::adoption::Adoption;
use super::brake::Brake;
use super::by_store::ByStore;
use super::entry::{Course, Entry};
use super::event::{Action, Event};
use super::history::History;
use super::pull::Pull;
use super::release::Release;
use super::stage::{Checked, Goal, Soak};
use super::storage::Storage;
use crate::fleet::{Fleet, Node, ReleaseNumber};
use crate::rollout::spec::{
    MinUptime, Period, Policy, Settings, Site, Sites, Spec, Stage, Traits, names,
};

const DEFAULT_UPTIME: Period = Period::seconds(30);
const EARLIER_RELEASES_KEPT: usize = 10;

#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    pub name: String,
    pub namespace: String,
    /// It tells this record from an earlier one of the same name.
    pub id: String,
    pub release: Release,
    /// The oldest comes first.
    pub earlier: Vec<Release>,
    pub stores: ByStore<Entry>,

    /// The stage that is promoted. The waves up to it are released.
    pub stage: Stage,
    pub last_stage: Stage,
    pub goal: Option<Goal>,
    /// When each stage was promoted.
    pub promoted: Vec<Timestamp>,
    /// The stages that a person has asked for by number.
    pub approved: BTreeSet<Stage>,
    pub soak: Soak,
    pub checked: Option<Checked>,

    pub brake: Option<Brake>,
    /// Somebody has paused since the last retry. A halt takes the place of a pause, and must not undo it.
    pub retries_paused: bool,

    pub adoption: Option<Adoption>,
    pub history: History,
    /// What happened to single stores, such as an admission or a failure.
    pub steps: History,
    pub storage: Storage,
}

impl Record {
    /// A record of a first release. It has no stores yet.
    pub fn new(name: &str, namespace: &str, release: Release) -> Self {
        let origin = format!("{} {}", release.started, release.by);
        Self {
            name: name.to_owned(),
            namespace: namespace.to_owned(),
            id: names::digest(origin.as_bytes(), 8),
            storage: Storage::unwritten(release.started),
            release,
            earlier: Vec::new(),
            stores: ByStore::default(),
            stage: Stage::NONE,
            last_stage: Stage::FIRST,
            goal: None,
            promoted: Vec::new(),
            approved: BTreeSet::new(),
            soak: Soak::Settling,
            checked: None,
            brake: None,
            retries_paused: false,
            adoption: None,
            history: History::default(),
            steps: History::default(),
        }
    }

    /// Whether a store would be judged alike under either record, if it had the same entry in both.
    pub fn has_the_terms_of(&self, other: &Self) -> bool {
        // Every field is named, so that a new one cannot be overlooked.
        let Self {
            name,
            namespace,
            id,
            release,
            earlier,
            stage,
            last_stage,
            goal,
            promoted,
            approved,
            soak,
            checked,
            brake,
            retries_paused,
            adoption,
            history,
            stores: _,
            steps: _,
            storage: _,
        } = self;
        (name, namespace, id) == (&other.name, &other.namespace, &other.id)
            && (stage, last_stage, goal) == (&other.stage, &other.last_stage, &other.goal)
            && (promoted, approved) == (&other.promoted, &other.approved)
            && (soak, checked) == (&other.soak, &other.checked)
            && (brake, retries_paused) == (&other.brake, &other.retries_paused)
            && history.lost_release == other.history.lost_release
            && (release, earlier, adoption) == (&other.release, &other.earlier, &other.adoption)
    }

    /// The entries that differ from those of `stored`. Each comes after the one that is stored, which a joiner lacks.
    pub fn changed_entries<'a>(
        &'a self,
        stored: &'a Self,
    ) -> impl Iterator<Item = (Option<&'a Entry>, &'a Entry)> {
        let positions = self.stores.differences(&stored.stores);
        let entries = positions.map(|position| &self.stores[position]);
        entries.map(|entry| (stored.stores.find(&entry.name), entry))
    }

    pub fn settings(&self) -> &Settings {
        &self.release.spec.settings
    }

    pub fn policy(&self) -> &Policy {
        &self.settings().policy
    }

    pub fn sites<'a>(&self, fleet: &'a Fleet) -> Sites<'a> {
        self.release.spec.sites(fleet, &self.name, &self.namespace)
    }

    /// The name of each pod of a store's pull, with the node that it is for.
    pub fn pull_pods<'a>(&self, pull: &Pull, site: &Site<'a>) -> Vec<(String, &'a Node)> {
        let release = self.find_release(pull.release).unwrap_or(&self.release);
        pull.pods(&self.name, &release.spec, site)
    }

    /// The stores' labels, and their columns in the release that is in force.
    pub fn traits<'a>(&'a self, fleet: &'a Fleet) -> Traits<'a> {
        Traits::new(&self.spec_in_force().inventory, self.sites(fleet))
    }

    /// That of the release in force or, where a rollback has left none, of the current one.
    pub fn spec_in_force(&self) -> &Spec {
        &self.release_in_force().unwrap_or(&self.release).spec
    }

    pub fn is_ejecting(&self) -> bool {
        self.adoption
            .as_ref()
            .is_some_and(|adoption| adoption.ejecting)
    }

    /// Whether it has an adopted workload that this view cannot see.
    pub fn is_adoption_unseen(&self, fleet: &Fleet) -> bool {
        self.adoption.is_some() && Adoption::why_unseen(fleet).is_some()
    }

    /// An event of the current release, for `log`.
    pub fn event(&self, at: Timestamp, by: &str, action: Action, text: String) -> Event {
        Event::new(at, by, self.release.number, action, text)
    }

    pub fn log(&mut self, event: Event) {
        self.history.push(event);
    }
}

/// The releases.
impl Record {
    /// The newest comes first.
    pub fn releases(&self) -> impl Iterator<Item = &Release> {
        iter::once(&self.release).chain(self.earlier.iter().rev())
    }

    pub fn find_release(&self, number: ReleaseNumber) -> Option<&Release> {
        self.releases().find(|release| release.number == number)
    }

    pub fn find_release_mut(&mut self, number: ReleaseNumber) -> Option<&mut Release> {
        let mut releases = iter::once(&mut self.release).chain(&mut self.earlier);
        releases.find(|release| release.number == number)
    }

    pub fn has_completed(&self, number: ReleaseNumber) -> bool {
        self.find_release(number).is_some_and(Release::is_complete)
    }

    pub fn newest_complete(&self) -> Option<&Release> {
        self.releases().find(|release| release.is_complete())
    }

    /// The release that the current one takes over from.
    pub fn predecessor(&self) -> Option<&Release> {
        self.earlier.iter().rfind(|release| release.is_complete())
    }

    /// The current release or, once that is rolled back, the one that its stores return to.
    pub fn release_in_force(&self) -> Option<&Release> {
        if !self.release.is_rolled_back() {
            return Some(&self.release);
        }
        self.predecessor().or_else(|| {
            let newest_fallback = self.stores.iter().filter_map(|entry| entry.fallback).max();
            self.find_release(newest_fallback?)
                .filter(|release| release.is_superseded())
        })
    }

    /// The highest number that was ever given out, as far as this record knows.
    pub fn highest_release(&self) -> ReleaseNumber {
        let current = self.release.number;
        self.history
            .lost_release
            .map_or(current, |lost| lost.max(current))
    }

    /// Drops old releases that no store could be sent to.
    pub fn drop_old_releases(&mut self) {
        let recent = self.earlier.iter().rev().take(EARLIER_RELEASES_KEPT);
        let recent = recent.chain(self.predecessor());
        let mut kept: BTreeSet<ReleaseNumber> = recent.map(|release| release.number).collect();
        for entry in &self.stores {
            kept.extend(entry.fallback);
            kept.extend(entry.baseline);
            if let Some(admission) = &entry.admission {
                kept.extend(admission.release);
                kept.extend(admission.previous);
            }
        }
        self.earlier
            .retain(|release| kept.contains(&release.number));
    }
}

/// The stages.
impl Record {
    pub fn stages(&self) -> impl DoubleEndedIterator<Item = Stage> + Clone + use<> {
        Stage::FIRST.through(self.last_stage)
    }

    pub fn has_stage(&self, stage: Stage) -> bool {
        (Stage::FIRST..=self.last_stage).contains(&stage)
    }

    pub fn is_at_last_stage(&self) -> bool {
        self.stage >= self.last_stage
    }

    /// Whether the stage is promoted, or a goal leads to it.
    pub fn is_heading_for(&self, stage: Stage) -> bool {
        let furthest = self.goal.as_ref().map_or(self.stage, |goal| goal.stage);
        stage <= furthest
    }

    pub fn stores_in(&self, wave: Stage) -> usize {
        self.stores.count(|entry| entry.wave == wave)
    }

    /// The size of a stage, which counts the waves before it too.
    pub fn stores_up_to(&self, stage: Stage) -> usize {
        self.stores.count(|entry| entry.wave <= stage)
    }

    pub fn reach_stage(&mut self, stage: Stage, now: Timestamp) {
        self.stage = stage;
        self.soak = Soak::Settling;
        self.checked = None;
        self.promoted.resize(stage.0, now);
        self.goal.take_if(|goal| goal.stage <= stage);
    }

    /// Whether the next stage rests on how this admission does.
    pub fn is_proving(&self, admission: &Admission) -> bool {
        self.release.is_open()
            && admission.release == Some(self.release.number)
            && admission.stage == self.stage
    }

    pub fn is_soaking(&self) -> bool {
        self.policy().soak.is_some() && matches!(self.soak, Soak::Running(_))
    }

    /// The last run of the checks, if it was for the stage that is promoted.
    pub fn checked_at_this_stage(&self) -> Option<&Checked> {
        self.checked
            .as_ref()
            .filter(|checked| checked.stage == self.stage)
    }

    /// How long each store of a stage must have been up before the next. Without a probe, ready only means started.
    pub fn min_uptime(&self) -> Option<Period> {
        match self.policy().min_uptime {
            MinUptime::For(uptime) => Some(uptime),
            MinUptime::Off => None,
            MinUptime::Auto => {
                let is_upgrade = self.settings().adopt_existing
                    || !self.earlier.iter().all(Release::is_rolled_back);
                let is_unprobed = self.release.spec.components().has_an_unprobed_workload();
                (is_upgrade && is_unprobed).then_some(DEFAULT_UPTIME)
            }
        }
    }
}

/// Where each store is heading.
impl Record {
    /// Whether the current release is for this store.
    pub fn is_released(&self, entry: &Entry) -> bool {
        if self.release.is_rolled_back() {
            return false;
        }
        match entry.course {
            Course::WithWave => entry.wave <= self.stage,
            Course::ByName => true,
            Course::RolledBack | Course::Reverted => false,
        }
    }

    /// What a store that is not held should run.
    pub fn target(&self, entry: &Entry) -> Option<ReleaseNumber> {
        if self.is_released(entry) && !entry.rollback_due {
            Some(self.release.number)
        } else {
            entry.fallback
        }
    }

    /// Where a rollback takes a store. It is fixed once the store is admitted, and until then what it would be fixed to.
    pub fn baseline(&self, entry: &Entry) -> Option<ReleaseNumber> {
        if entry.admitted {
            return entry.baseline;
        }
        let completed = entry.ran().filter(|number| self.has_completed(*number));
        completed.or(entry.baseline)
    }

    pub fn needs_an_admission(&self, entry: &Entry) -> bool {
        self.is_short_of_its_target(entry) || entry.awaits_amendment()
    }

    fn is_short_of_its_target(&self, entry: &Entry) -> bool {
        if entry.rollback_due {
            return true;
        }
        let target = self.target(entry);
        match &entry.admission {
            Some(admission) => {
                admission.release != target || admission.progress().needs_a_new_admission()
            }
            None => target.is_some(),
        }
    }

    /// Only then is there anything to retry.
    pub fn has_tried_its_target(&self, entry: &Entry) -> bool {
        entry.is_admitted_to(self.target(entry))
            || entry.has_failed_to_pull()
            || entry.course == Course::Reverted
    }

    /// Whether a store's next admission is part of a rollback.
    pub fn is_returning(&self, entry: &Entry) -> bool {
        // A store that was rolled back and has since missed a whole release goes forward, like any that catches up.
        let goes_back =
            |admission: &Admission| admission.is_rollback && entry.fallback <= admission.release;
        let is_only_amended = entry.awaits_amendment() && !self.is_short_of_its_target(entry);
        let is_on_its_way_back = entry.has_admission(goes_back) && !self.is_released(entry);
        entry.rollback_due || (is_on_its_way_back && !is_only_amended)
    }
}
