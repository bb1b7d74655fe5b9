//! What the visits for one rollout look for.

use std::sync::Arc;

use crate::fleet::Selector;
use crate::fleet::stack::{ApiResource, Category};
use crate::rollout::record::Record;
use crate::rollout::spec::stack::Component;
use crate::rollout::spec::{Stack, names};

#[derive(Clone, Default)]
pub struct Brief {
    pub rollout: String,
    /// The namespace of the record.
    pub home: String,
    pub kinds: Vec<Arc<ApiResource>>,
    pub record: Option<Arc<Record>>,
    /// A stack that is yet to be on record.
    pub draft: Option<Stack>,
}

impl Brief {
    pub fn of(record: &Arc<Record>) -> Self {
        Self {
            rollout: record.name.clone(),
            home: record.namespace.clone(),
            kinds: record.stack_resources(),
            record: Some(Arc::clone(record)),
            draft: None,
        }
    }

    /// It names the store too, so that what a cloned disk or an earlier name has left is nobody's.
    pub(super) fn own(&self, store: &str) -> Selector {
        names::of_stack(&self.rollout, &self.home, store).into()
    }

    /// Whether a claim, which may have anybody's labels, is in one of the stack's namespaces.
    pub(super) fn has_namespace(&self, namespace: &str) -> bool {
        let on_record = self.record.iter().flat_map(|record| record.releases());
        let mut stacks = on_record
            .filter_map(|release| release.spec.stack())
            .chain(&self.draft);
        stacks.any(|stack| {
            stack
                .components()
                .iter()
                .any(|it| it.scope.holds(namespace))
        })
    }

    /// The objects that a store has or may be about to get, and that somebody else may have made there.
    pub(super) fn components(&self, store: &str) -> Vec<&Component> {
        let mut stacks = Vec::from_iter(&self.draft);
        if let Some(record) = &self.record {
            let entry = record.stores.find(store);
            let admitted = entry.and_then(|entry| entry.admission.as_ref()?.release);
            let numbers = [
                Some(record.release.number),
                admitted,
                entry.and_then(|entry| record.next_release(entry)),
            ];
            stacks.extend(
                numbers
                    .into_iter()
                    .filter_map(|number| record.find_release(number?)?.spec.stack()),
            );
        }
        let mut found: Vec<&Component> = Vec::new();
        for component in stacks.into_iter().flat_map(Stack::components) {
            if component.category() != Category::Claim
                && !found.iter().any(|known| known.is_the_same_as(component))
            {
                found.push(component);
            }
        }
        found
    }
}
