//! All that a release asks for.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::components::Components;
use super::inventory::Inventory;
use super::memo::{Analysis, Memo};
use super::moment::Moment;
use super::placeholder::{Detail, Holes};
use super::settings::Settings;
use super::site::Site;
use super::sites::Sites;
use super::stack::Stack;
use super::store_namespace::StoreNamespaces;
use super::workload::Workload;
use crate::fleet::{Fleet, node};

/// The inventory's column for the zone of a store that is a cluster.
const ZONE_COLUMN: &str = "zone";

/// By store, the details that came from its site, as they were when the release first met the store.
pub type Facts = BTreeMap<String, BTreeMap<String, String>>;

/// The cells that an operator gave with `set`, each as its store and its column.
pub type SetCells = BTreeSet<(String, String)>;

/// A release as it was asked for. It is complete: nothing in it refers to an earlier release or to a default.
#[derive(Clone, Debug, PartialEq)]
pub struct Spec {
    pub settings: Settings,
    /// It is private, because the memo must be dropped when it changes.
    components: Arc<Components>,
    pub inventory: Arc<Inventory>,
    /// Later releases keep these, unless their inventory has a value there.
    pub set_cells: Arc<SetCells>,
    pub facts: Arc<Facts>,
    /// The digests of its `--wave` flags, to know the same input again.
    pub named_waves: Vec<String>,
    /// The waves that an operator named, for it or for a release whose waves it kept. Each is as `--wave` takes it.
    pub wave_flags: Arc<Vec<String>>,
    /// When its first stage is due.
    pub at: Option<Moment>,
    /// Whether the workload's tolerations of pressure are only for the stores whose facts say so.
    pub pressure_tolerations_by_store: bool,
    /// Whether it goes onto a full store by preempting. It must name a priority class, and `start` must have said so.
    pub may_preempt: bool,
    memo: Memo,
}

impl Spec {
    pub fn new(components: Arc<Components>, settings: Settings) -> Self {
        Self {
            settings,
            components,
            inventory: Arc::default(),
            set_cells: Arc::default(),
            facts: Arc::default(),
            named_waves: Vec::new(),
            wave_flags: Arc::default(),
            at: None,
            pressure_tolerations_by_store: false,
            may_preempt: false,
            memo: Memo::default(),
        }
    }

    pub fn components(&self) -> &Arc<Components> {
        &self.components
    }

    pub fn set_components(&mut self, components: Components) {
        self.components = Arc::new(components);
        self.memo = Memo::default();
    }

    /// Takes the policy of `other`, with the facts that its time zone needs. No store's template changes by that.
    pub fn take_policy(&mut self, other: &Self) {
        let newly_used = other.holes().used.difference(&self.holes().used);
        let newly_used: Vec<String> = newly_used.map(Detail::to_string).collect();
        for detail in newly_used {
            for (store, facts) in Arc::make_mut(&mut self.facts) {
                let value = other.facts.get(store).and_then(|known| known.get(&detail));
                facts.extend(value.map(|value| (detail.clone(), value.clone())));
            }
        }
        self.settings = self.settings.with_policy_of(&other.settings);
        self.memo = Memo::default();
    }

    /// It is `None` for a stack.
    pub fn workload(&self) -> Option<&Workload> {
        Some(&self.components.single()?.workload)
    }

    pub fn stack(&self) -> Option<&Stack> {
        self.components.stack()
    }

    /// The sites of a rollout whose record is in `home`.
    pub fn sites<'a>(&self, fleet: &'a Fleet, rollout: &str, home: &str) -> Sites<'a> {
        let has_namespaces = self.stack().is_some() && self.settings.clusters.is_none();
        let namespaces = has_namespaces.then(|| StoreNamespaces {
            rollout: rollout.into(),
            pattern: self.settings.store_namespace.as_deref().map(Arc::from),
            inventory: Arc::clone(&self.inventory),
        });
        Sites::new(fleet, home)
            .of_rollout(rollout, self.settings.store_kind())
            .in_namespaces(namespaces)
    }

    pub fn zone<'a>(&'a self, site: &Site<'a>) -> &'a str {
        let given = site
            .cluster()
            .and_then(|_| self.inventory.cell(site.store(), ZONE_COLUMN));
        given.unwrap_or_else(|| node::zone(site.labels(), self.settings.zone_label.as_deref()))
    }

    /// The store details that the components and the time zone ask for.
    pub fn holes(&self) -> &Holes {
        &self.analysis().holes
    }

    pub fn names_namespaces_by(&self, column: &str) -> bool {
        let mut holes = Holes::default();
        holes.scan(
            None,
            self.settings.store_namespace.as_deref().unwrap_or_default(),
        );
        holes.used.contains(&Detail::Data(column.to_owned()))
    }

    pub fn uses_column(&self, column: &str) -> bool {
        self.holes().used.contains(&Detail::Data(column.to_owned()))
    }

    /// Saves working out again what an earlier copy of this spec has worked out.
    pub fn reuse_memo(&mut self, earlier: &Self) {
        let is_same = Arc::ptr_eq(&self.components, &earlier.components)
            && self.settings.policy.time_zone == earlier.settings.policy.time_zone;
        if is_same {
            self.memo = earlier.memo.clone();
        }
    }

    pub(super) fn analysis(&self) -> &Analysis {
        self.memo.get(&self.components, &self.settings)
    }
}
