//! What every verb works with.

use jiff::Timestamp;

use super::effect::Effect;
use super::rejection::Rejection;
use super::request::Request;
use crate::fleet::Fleet;
use crate::rollout::engine::{Fitter, Hours, Selection, State, Store, Survey};
use crate::rollout::health::{Delivery, Index};
use crate::rollout::record::{Entry, Record};
use crate::rollout::spec::{StoreId, names};

/// A verb reads how things stand from the survey, and changes `next`.
pub struct Edit<'a> {
    pub survey: &'a Survey,
    /// The survey's record.
    pub before: &'a Record,
    pub next: Record,
    pub fleet: &'a Fleet,
    pub request: &'a Request,
    pub now: Timestamp,
}

impl<'a> Edit<'a> {
    pub fn new(survey: &'a Survey, fleet: &'a Fleet, request: &'a Request) -> Self {
        Self {
            survey,
            before: &survey.record,
            next: survey.record.clone(),
            fleet,
            request,
            now: survey.at,
        }
    }

    /// The stores of these names. It fails on one that the rollout does not have.
    pub fn named(&self, names: &[StoreId]) -> Result<Selection<'a>, Rejection> {
        let find = |name: &StoreId| {
            let found = self.before.stores.find(name).zip(self.survey.store(name));
            found.ok_or_else(|| {
                Rejection::Invalid(format!("{} has no store {name}", self.before.name))
            })
        };
        names.iter().map(find).collect()
    }

    /// With no names, it is every store.
    pub fn named_or_all(&self, names: Option<&[StoreId]>) -> Result<Selection<'a>, Rejection> {
        match names {
            Some(names) => self.named(names),
            None => Ok(self.survey.entries().collect()),
        }
    }

    pub fn change(&mut self, stores: &Selection, mut change: impl FnMut(&mut Entry)) {
        for (_, store) in stores.iter() {
            if let Some(entry) = self.next.stores.find_mut(&store.name) {
                change(entry);
            }
        }
    }

    pub fn check_not_ejecting(&self) -> Result<(), Rejection> {
        if self.next.is_ejecting() {
            return Err(Rejection::Stopped(format!(
                "{} is being ejected",
                self.next.name
            )));
        }
        Ok(())
    }

    /// Those of the stores whose window is closed, or that are under a freeze.
    pub fn outside_their_window(&self, stores: &Selection<'a>) -> Selection<'a> {
        let sites = self.before.sites(self.fleet);
        let mut hours = Hours::new(&self.before.release.spec, self.now);
        let mut is_closed = |store: &Store| {
            let site = sites.of(&store.name);
            site.is_some_and(|site| hours.closed(&site).is_some())
        };
        stores
            .iter()
            .filter(|(_, store)| is_closed(store))
            .collect()
    }

    pub fn has_a_deployment(&self, store: &Store) -> bool {
        if store.verdict.stack.is_some() {
            return store.verdict.delivery != Delivery::Deleted;
        }
        let name = names::deployment(&self.before.name, &store.name);
        self.fleet
            .deployments
            .get(&name)
            .is_some_and(|deployment| !deployment.meta.deleting)
    }

    /// Says what awaits stores whose pods are to be replaced on the release that they run.
    pub fn tell_of_new_pods(&self, stores: &Selection, effect: &mut Effect) {
        let offline = stores.names_of(|store| !store.online);
        effect.note(&offline, "offline, to catch up on return");
        self.tell_of_drift(stores, effect);

        let index = Index::new(&self.next, self.fleet);
        let fitter = Fitter::new(self.fleet);
        let gap_on = |entry: &Entry| {
            let spec = &self.next.find_release(entry.ran()?)?.spec;
            let observed = index.observe(&entry.name);
            fitter
                .fit(spec, observed.site.as_ref()?, &observed)
                .why_gap()
                .cloned()
        };
        let with_a_gap = stores.only(|entry, store| store.serving && gap_on(entry).is_some());
        effect.warn(
            &with_a_gap.names(),
            "with a gap, as the old pod must stop first",
        );
    }

    /// Says which of the stores that are about to be written somebody has changed by hand.
    pub fn tell_of_drift(&self, stores: &Selection, effect: &mut Effect) {
        let drifted = stores
            .only(|_, store| store.verdict.drift().is_some() || store.state == State::Drifted);
        let deleted = drifted.names_of(|store| !self.has_a_deployment(store));
        let what = if self.before.is_stack() {
            "with an object that"
        } else {
            "whose Deployment"
        };
        effect.note(&deleted, &format!("{what} was deleted, to get a new one"));
        let edited = drifted.names_of(|store| self.has_a_deployment(store));
        effect.warn(&edited, "edited by hand, to be overwritten");
    }
}
