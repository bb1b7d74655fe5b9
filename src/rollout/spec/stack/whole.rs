//! A stack's components, and the steps in which a store gets them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::component::{Component, Scope};
use super::timing::Occasion;
use crate::fleet::stack::{ApiResource, Category, ClaimRequest, Live};
use crate::fleet::template::{Reference, Referent};
use crate::rollout::spec::placeholder::{Detail, Holes};

#[derive(Clone, Debug, PartialEq)]
pub struct Stack {
    /// They are sorted, so that the order of a manifest's documents makes no difference.
    components: Vec<Component>,
    /// Each step holds positions in `components`.
    install_steps: Vec<Vec<usize>>,
    upgrade_steps: Vec<Vec<usize>>,
    /// For each component, the positions of the ConfigMaps and Secrets whose copies its pods use.
    copies: Vec<Vec<usize>>,
}

impl Stack {
    pub fn new(mut components: Vec<Component>) -> Self {
        components.sort_by(|a, b| {
            (&a.resource, &a.name, &a.scope).cmp(&(&b.resource, &b.name, &b.scope))
        });
        let copies_of = |component: &Component| {
            let references = component.references.iter();
            let used: BTreeSet<usize> = references
                .filter_map(|it| position_of_copy(&components, component, it))
                .collect();
            used.into_iter().collect()
        };
        Self {
            install_steps: steps(&components, Occasion::Install),
            upgrade_steps: steps(&components, Occasion::Upgrade),
            copies: components.iter().map(copies_of).collect(),
            components,
        }
    }

    pub fn components(&self) -> &[Component] {
        &self.components
    }

    pub fn steps(&self, occasion: Occasion) -> &[Vec<usize>] {
        match occasion {
            Occasion::Install => &self.install_steps,
            Occasion::Upgrade => &self.upgrade_steps,
        }
    }

    pub fn copies_used_by(&self, position: usize) -> &[usize] {
        &self.copies[position]
    }

    /// The positions of all that some pod uses a copy of.
    pub fn copied(&self) -> impl Iterator<Item = usize> {
        (0..self.components.len())
            .filter(|position| self.copies.iter().any(|used| used.contains(position)))
    }

    pub fn find(&self, live: &Live) -> Option<&Component> {
        self.components
            .iter()
            .find(|component| component.describes(live))
    }

    /// Its own component for an object that another release has.
    pub fn counterpart(&self, other: &Component) -> Option<&Component> {
        self.components
            .iter()
            .find(|component| component.is_the_same_as(other))
    }

    pub fn position(&self, scope: &Scope, category: Category, name: &str) -> Option<usize> {
        position(&self.components, scope, category, name)
    }

    pub fn position_of(&self, own: &Component) -> Option<usize> {
        self.components
            .iter()
            .position(|component| component.is_the_same_as(own))
    }

    /// Whether one of its objects is the definition of this kind.
    pub fn defines(&self, resource: &ApiResource) -> bool {
        let mut defined = self
            .components
            .iter()
            .flat_map(|it| it.object.defined_kinds());
        defined.any(|(kind, _)| kind.is_same_kind(resource))
    }

    /// The namespaces that its objects go into.
    pub fn namespaces<'a>(&'a self, of_the_store: &'a str) -> BTreeSet<&'a str> {
        let all = self
            .components
            .iter()
            .map(|it| it.scope.namespace_or(of_the_store));
        all.filter(|namespace| !namespace.is_empty()).collect()
    }

    pub fn of(&self, category: Category) -> impl Iterator<Item = &Component> {
        self.components
            .iter()
            .filter(move |component| component.category() == category)
    }

    /// The components that run pods. The app is likeliest to be the last Deployment, which so comes first.
    pub fn with_pods(&self) -> Vec<&Component> {
        let mut found: Vec<&Component> = self
            .components
            .iter()
            .filter(|it| it.template.is_some())
            .collect();
        found.sort_by_key(|it| {
            (
                it.category(),
                it.has_a_claim(),
                Reverse(it.timing.turn(Occasion::Upgrade)),
            )
        });
        found
    }

    /// The claims that tie all of a workload's pods to where their volumes are. Several replicas of a StatefulSet
    /// each have their own.
    pub fn claims_shared_by_the_pods_of<'a>(
        &'a self,
        workload: &'a Component,
    ) -> Vec<(&'a Scope, &'a ClaimRequest)> {
        let mounted = workload
            .references
            .iter()
            .filter(|it| it.to == Referent::Claim);
        let positions =
            mounted.filter_map(|it| self.position(&workload.scope, Category::Claim, &it.name));
        let own = workload.claims.iter().filter(|_| workload.replicas == 1);
        positions
            .flat_map(|at| &self.components[at].claims)
            .chain(own)
            .map(|claim| (&workload.scope, claim))
            .collect()
    }

    /// The stack as its manifest has it, without the Secrets that `--copy` added.
    pub fn without_copied_in(&self) -> Vec<Component> {
        self.components
            .iter()
            .filter(|it| !it.is_copied_in())
            .cloned()
            .collect()
    }

    pub fn holes(&self) -> Holes {
        let mut holes = Holes::default();
        for component in &self.components {
            holes.absorb(component.holes());
        }
        holes
    }

    /// The first component that takes a column into a Secret's data.
    pub fn secret_that_uses(&self, column: &str) -> Option<&Component> {
        let detail = Detail::Data(column.to_owned());
        self.of(Category::Secret)
            .find(|secret| secret.inner.details.contains(&detail))
    }

    /// The first component that takes a column to where anybody can read it.
    pub fn shows(&self, column: &str) -> Option<&Component> {
        let detail = Detail::Data(column.to_owned());
        self.components.iter().find(|component| {
            let uses_it = component.whole.details.contains(&detail);
            uses_it
                && (component.category() != Category::Secret
                    || component.names_in_metadata(&detail))
        })
    }
}

fn steps(components: &[Component], occasion: Occasion) -> Vec<Vec<usize>> {
    let mut by_turn: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for (position, component) in components.iter().enumerate() {
        if let Some(turn) = component.timing.turn(occasion) {
            by_turn.entry(turn).or_default().push(position);
        }
    }
    by_turn.into_values().collect()
}

fn position(
    components: &[Component],
    scope: &Scope,
    category: Category,
    name: &str,
) -> Option<usize> {
    components
        .iter()
        .position(|it| it.category() == category && *it.name == *name && it.scope == *scope)
}

/// An object with no data is one that something in the store fills in, so pods get the object itself.
fn position_of_copy(
    components: &[Component],
    user: &Component,
    reference: &Reference,
) -> Option<usize> {
    let category = match reference.to {
        Referent::ConfigMap => Category::ConfigMap,
        Referent::Secret => Category::Secret,
        Referent::PullSecret | Referent::ServiceAccount | Referent::Claim => return None,
    };
    let found = position(components, &user.scope, category, &reference.name)?;
    let config = &components[found];
    let has_data = !config.values.is_empty() || config.object.keys().next().is_some();
    (has_data && !config.object.is_account_token()).then_some(found)
}
