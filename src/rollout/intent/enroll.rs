//! Adding the details of new stores to the releases that they may get.

use std::collections::BTreeSet;

use super::{Edit, Effect, Rejection, list};
use crate::fleet::text;
use crate::rollout::Name;
use crate::rollout::inventory::Inventory;

const MOST_WARNINGS: usize = 5;

impl Edit<'_> {
    pub(super) fn enroll(&mut self, given: &Inventory) -> Effect {
        let record = &self.survey.record;
        // A store that has been admitted keeps its details, or a rollback would not bring back what it ran.
        let is_fixed = |store: &str| {
            record
                .position(store)
                .is_some_and(|at| record.stores[at].order.is_some())
        };
        let mut added = BTreeSet::<Name>::new();
        let mut kept: Vec<Name> = Vec::new();
        // A store gets the release before while it waits for its wave, and after a rollback.
        for release in std::iter::once(&record.release).chain(record.predecessor()) {
            for store in given
                .rows
                .keys()
                .filter(|store| !release.inventory.agrees(store, given))
            {
                if is_fixed(store) && release.inventory.rows.contains_key(store) {
                    kept.extend(
                        (release.number == record.release.number).then(|| store.as_str().into()),
                    );
                } else if let Some(release) = self.next.release_mut(release.number) {
                    release.inventory.edit().take_row(store, given);
                    added.insert(store.as_str().into());
                }
            }
        }
        let added: Vec<Name> = added.into_iter().collect();
        let title = match added.len() {
            0 => "Every store there is enrolled already".to_owned(),
            count => format!("Enroll {}", text::count(count, "store")),
        };
        let mut effect = Effect::new(title, added.clone());
        let absent: Vec<Name> = added
            .iter()
            .filter(|store| self.fleet.nodes.get(store).is_none())
            .cloned()
            .collect();
        effect.note(&absent, "with no node yet");
        if added.is_empty() && !kept.is_empty() {
            effect.fall_short(Rejection::Stopped(format!(
                "the details of {} differ and stay; `start {} --inventory CSV` changes them, as a new release",
                list(&kept),
                record.name
            )));
        } else {
            effect.warn(
                &kept,
                "whose details differ and stay, as only a new release changes them",
            );
        }
        self.tell_of_missing_details(given, &mut effect);
        effect
    }

    fn tell_of_missing_details(&self, given: &Inventory, effect: &mut Effect) {
        let Some(release) = self.next.release_in_force() else {
            return;
        };
        let stores = given
            .rows
            .keys()
            .filter(|store| self.next.position(store).is_some());
        let mut blocked: Vec<Name> = Vec::new();
        for node in stores.filter_map(|store| self.fleet.nodes.get(store)) {
            let Err(why) = release.needs(node, &self.next.namespace) else {
                continue;
            };
            if blocked.len() < MOST_WARNINGS {
                effect
                    .warnings
                    .push(format!("{} is still blocked: {why}", node.name));
            }
            blocked.push(node.name.as_str().into());
        }
        if !blocked.is_empty() {
            effect.shortfall = Some(Rejection::NotYet(format!(
                "the details are not enough for {}",
                list(&blocked)
            )));
        }
    }
}
