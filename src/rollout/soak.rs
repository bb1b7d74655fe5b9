//! How long a stage's stores must stay up before the next stage: the soak, and the minimum uptime.

use jiff::Timestamp;

use super::health::later;
use super::record::Proving;
use super::release::Outcome;
use super::survey::{State, Store, Survey};

impl Survey {
    /// The stores that the next stage rests on, and that are healthy now, each with the time since when.
    fn proving_stores(&self) -> impl Iterator<Item = (&Store, Timestamp)> {
        self.record
            .stores
            .iter()
            .zip(&self.stores)
            .filter_map(|(entry, store)| {
                let is_proving = self.record.is_proving(entry.order.as_ref()?)
                    && entry.failure.is_none()
                    && !entry.held;
                Some((store, store.verdict.healthy_since().filter(|_| is_proving)?))
            })
    }

    /// When the last of this stage's stores will have been up for the minimum uptime, if that is yet to come.
    pub fn uptime_ends(&self) -> Option<Timestamp> {
        let last_up = self.proving_stores().map(|(_, since)| since).max()?;
        Some(later(last_up, self.record.min_uptime()?.get())).filter(|ends| self.at < *ends)
    }

    pub fn soak_ends(&self) -> Option<Timestamp> {
        let Proving::Soaking(since) = self.record.proving else {
            return None;
        };
        Some(later(since, self.record.policy().soak?.get()))
            .filter(|_| self.record.release.outcome == Outcome::Open)
    }

    /// Starts, restarts and ends the soak. With checks and no soak, it only marks when the stage settled.
    pub(super) fn keep_soak(&mut self) {
        let (record, policy) = (&self.record, self.record.policy());
        if (policy.soak.is_none() && policy.checks.is_empty())
            || record.release.outcome != Outcome::Open
        {
            return;
        }
        // Or the soak would end on the few that are there, and the rest go through it as they return.
        if self.too_dark().is_some() {
            self.record.proving = Proving::Settling;
            return;
        }
        // A soak on which no store is updated would prove nothing when one at last is.
        let is_last = record.stage >= record.waves;
        let proves = |store: &Store| {
            store.state == State::Updated && (is_last || store.wave >= record.stage)
        };
        let is_settled = record.stage > 0 && self.unsettled() == 0;
        let since = match record.proving {
            Proving::Settling if is_settled && self.stores.iter().any(proves) => self.at,
            Proving::Soaking(since) => self
                .last_comeback()
                .map_or(since, |comeback| comeback.max(since)),
            Proving::Settling | Proving::Soaked(_) => return,
        };
        let ends = policy.soak.map_or(since, |soak| later(since, soak.get()));
        // A store that is down just now begins again when it is back.
        let is_over = ends <= self.at && is_settled && self.stores.iter().any(proves);
        self.record.proving = if is_over {
            Proving::Soaked(ends)
        } else {
            Proving::Soaking(since)
        };
    }

    /// When a store that had been interrupted, or had its pod replaced, last came up again.
    fn last_comeback(&self) -> Option<Timestamp> {
        let went_down = |store: &Store| {
            store
                .verdict
                .watch
                .as_ref()
                .is_some_and(|watch| watch.went_down)
        };
        self.proving_stores()
            .filter(|(store, _)| went_down(store))
            .map(|(_, since)| since)
            .max()
    }
}
