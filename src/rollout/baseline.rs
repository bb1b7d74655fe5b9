//! A way back for a store that never ran the release before the current one: it joined later, or was offline or
//! blocked all through it. It goes back with its neighbours, since only undoing a first install may empty a store.

use super::adoption;
use super::record::Record;
use super::release::Release;
use crate::fleet::{Fleet, Node};

/// Gives each admitted store that has no baseline the release that the current one takes over from.
pub fn fill_missing(record: &mut Record, fleet: &Fleet) {
    let Some(number) = record.predecessor().map(|release| release.number) else {
        return;
    };
    // An adopted workload takes back only the stores that it had.
    if number == adoption::RELEASE && record.adoption.is_some() {
        return;
    }
    for at in 0..record.stores.len() {
        let entry = &record.stores[at];
        if !entry.admitted || entry.inherited || entry.baseline.is_some() {
            continue;
        }
        let Some(node) = fleet.nodes.get(&entry.name) else {
            continue;
        };
        // For a store outside that release's fleet, the current release is the first install.
        if record
            .find_release(number)
            .is_some_and(|earlier| earlier.covers(node, &record.namespace))
        {
            record.stores[at].baseline = Some(number);
            lend_details(record, number, node);
        }
    }
}

/// Copies the store's row of the current inventory into an earlier release that has none. A row that
/// would not be enough stays out, so that `enroll` can add a whole one.
fn lend_details(record: &mut Record, number: u32, node: &Node) {
    let Some(earlier) = record.find_release(number) else {
        return;
    };
    let current = &record.release.inventory;
    if earlier.inventory.rows.contains_key(&node.name) || !current.rows.contains_key(&node.name) {
        return;
    }
    let mut completed: Release = earlier.clone();
    completed.inventory.edit().take_row(&node.name, current);
    let is_enough = completed.needs(node, &record.namespace).is_ok();
    if is_enough && let Some(earlier) = record.release_mut(number) {
        *earlier = completed;
    }
}
