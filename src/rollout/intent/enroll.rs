//! Adding the details of new stores to the releases that they may get.

use std::collections::BTreeSet;

use super::{Edit, Effect};
use crate::fleet::text;
use crate::rollout::Name;
use crate::rollout::inventory::Inventory;

impl Edit<'_> {
    pub(super) fn enroll(&mut self, given: &Inventory) -> Effect {
        let record = &self.survey.record;
        // A store that has been admitted keeps its details, or a rollback would not bring back what it ran.
        let is_fixed = |store: &str| record.position(store).is_some_and(|at| record.stores[at].order.is_some());
        let (mut added, mut kept) = (BTreeSet::<Name>::new(), BTreeSet::<Name>::new());
        for release in [Some(&record.release), record.newest_complete()].into_iter().flatten() {
            for (store, _) in given.rows.iter().filter(|(store, _)| !release.inventory.agrees(store, given)) {
                if is_fixed(store) && release.inventory.rows.contains_key(store) {
                    kept.extend((release.number == record.release.number).then(|| store.as_str().into()));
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
        let absent: Vec<Name> = added.iter().filter(|store| self.fleet.nodes.get(store).is_none()).cloned().collect();
        effect.note(&absent, "with no node yet");
        for node in added.iter().filter_map(|store| self.fleet.nodes.get(store)) {
            let unfit = self.next.release.needs(node, &record.namespace).err();
            effect.warnings.extend(
                unfit.filter(|_| effect.warnings.len() < 5).map(|why| format!("{} is still blocked: {why}", node.name)),
            );
        }
        effect.warn(&Vec::from_iter(kept), "whose details differ and stay, as only a new release changes them");
        effect
    }
}
