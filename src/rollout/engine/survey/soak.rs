//! How long a stage's stores must stay up before the next stage: the soak, and the minimum uptime.

use jiff::Timestamp;

use super::news::ClusterNews;
use super::store::{State, Store};
use super::totals::Counted;
use super::whole::Survey;
use crate::rollout::health::Sight;
use crate::rollout::record::{Entry, Soak};
use crate::rollout::spec::{Stage, later};
use jiff::SignedDuration;

/// How old a visit may be for a gate. Visiting many stores takes a while, in which the first must not go stale.
const RECENT: SignedDuration = SignedDuration::from_secs(15);
const RECENT_PER_STORE: SignedDuration = SignedDuration::from_millis(100);

impl Survey {
    /// When the last of this stage's stores will have been up for the minimum uptime, if that is yet to come.
    pub fn uptime_ends(&self) -> Option<Timestamp> {
        self.end_of_the_uptime().filter(|ends| self.at < *ends)
    }

    fn end_of_the_uptime(&self) -> Option<Timestamp> {
        let last_up = self.totals.last_up()?;
        Some(later(last_up, self.record.min_uptime()?.get()))
    }

    /// The clusters with the current release whose news is too old for a gate: it is not recent, or is from before
    /// the end of a soak or of the minimum uptime. One that cannot be reached counts as offline instead.
    pub(super) fn unvisited(&self, now: Timestamp) -> Vec<&Store> {
        if !self.record.has_clusters() || !self.record.release.is_open() {
            return Vec::new();
        }
        let is_judged = |entry: &Entry, store: &Store| {
            let is_in_reach = store
                .cluster
                .as_ref()
                .is_some_and(|news| matches!(news.sight, Sight::Clear | Sight::Awaited));
            is_in_reach
                && entry.is_admitted_to(Some(self.record.release.number))
                && !entry.is_held()
                && store.state != State::Gone
        };
        let mut stores = self.select(is_judged).stores();
        let recent = later(now, -(RECENT + RECENT_PER_STORE * stores.len() as i32));
        let ends = [self.end_of_the_uptime(), self.soak_ends()]
            .into_iter()
            .flatten();
        let earliest = ends.filter(|end| *end <= now).chain([recent]).max();
        let is_fresh = |news: &ClusterNews| news.sight == Sight::Clear && news.seen >= earliest;
        stores.retain(|store| !store.cluster.as_deref().is_some_and(is_fresh));
        stores
    }

    pub fn soak_ends(&self) -> Option<Timestamp> {
        let Soak::Running(since) = self.record.soak else {
            return None;
        };
        let soak = self.record.policy().soak?;
        self.record
            .release
            .is_open()
            .then(|| later(since, soak.get()))
    }

    /// Starts, restarts and ends the soak. Returns whether one has begun, or begun again.
    pub(in crate::rollout::engine) fn keep_soak(&mut self) -> bool {
        let before = self.record.soak;
        self.record.soak = self.next_soak();
        self.record.is_soaking() && self.record.soak != before
    }

    /// With checks and no soak, this only marks when the stage settled.
    fn next_soak(&self) -> Soak {
        let record = &self.record;
        let policy = record.policy();
        let is_kept = policy.soak.is_some() || !policy.checks.is_empty();
        if !is_kept || !record.release.is_open() {
            return record.soak;
        }
        // Or the soak would end on the few that are there, and the rest go through it as they return.
        if self.offline_gate().is_some() {
            return Soak::Settling;
        }
        let is_proving = self.is_settled_with_an_updated_store();
        let since = match record.soak {
            Soak::Settling if is_proving => self.at,
            Soak::Running(since) => self
                .totals
                .last_comeback()
                .map_or(since, |comeback| comeback.max(since)),
            Soak::Settling | Soak::Over(_) => return record.soak,
        };
        let ends = policy.soak.map_or(since, |soak| later(since, soak.get()));
        // A store that is down just now begins again when it is back.
        if ends <= self.at && is_proving && self.unvisited(self.at).is_empty() {
            Soak::Over(ends)
        } else {
            Soak::Running(since)
        }
    }

    /// A soak on which no store is updated would prove nothing when one at last is.
    fn is_settled_with_an_updated_store(&self) -> bool {
        let record = &self.record;
        let proof = if record.is_at_last_stage() {
            Counted::Updated
        } else {
            Counted::UpdatedFromTheWaveOn
        };
        record.stage > Stage::NONE && self.unsettled() == 0 && self.totals.has(proof)
    }
}
