//! A workload of the user's that a rollout takes its stores over from, or hands them to. It is release 0.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::codec::Chunked;
use super::record::{Entry, Order, Progress, Record};
use super::tampering;
use crate::fleet::selector::Operator;
use crate::fleet::template::Fragment;
use crate::fleet::write::Kind;
use crate::fleet::{Fleet, PlainWorkload, Pod, labels};

pub const RELEASE: u32 = 0;
/// On an object that rollwave has changed: the generation that its last write gave it.
pub const CLAIM: &str = "rollwave.dev/adopted";
/// On a ReplicaSet whose template lists the stores that it still has.
pub const RESTRICTED: &str = "rollwave.dev/restricted";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Adoption {
    pub name: String,
    /// A Deployment's one ReplicaSet. A DaemonSet has none.
    pub replica_set: Option<String>,
    /// The revision of a DaemonSet's template when it was adopted, if any pod bore it.
    pub revision: Option<String>,
    /// The spec to restore.
    pub original: Chunked<Fragment>,
    /// A generation that somebody else made, and that an operator has accepted.
    pub accepted: Option<i64>,
    /// Every store is on its way to it for good.
    pub ejecting: bool,
    /// The last generation of a DaemonSet's template before an eject gave it the release's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outdated: Option<i64>,
}

impl Adoption {
    pub fn kind(&self) -> Kind {
        if self.replica_set.is_some() {
            Kind::Deployment
        } else {
            Kind::DaemonSet
        }
    }

    pub fn title(&self) -> String {
        format!("{:?}/", self.kind()).to_lowercase() + &self.name
    }

    pub fn object<'a>(&self, fleet: &'a Fleet) -> Option<&'a PlainWorkload> {
        fleet
            .workload(self.kind(), &self.name)
            .filter(|object| !object.meta.deleting)
    }

    /// The object whose template decides where the pods go.
    pub fn placer<'a>(&self, fleet: &'a Fleet) -> Option<&'a PlainWorkload> {
        self.replica_set
            .as_ref()
            .map_or_else(|| self.object(fleet), |set| fleet.plain_sets.get(set))
    }
}

/// Whether it can be seen at all. If not, nothing may be concluded from its absence.
pub fn is_visible(record: &Record, fleet: &Fleet) -> bool {
    let gaps = [
        fleet.daemon_sets.gap(),
        fleet.plain_deployments.gap(),
        fleet.plain_sets.gap(),
        fleet.plain_pods.gap(),
    ];
    record.adoption.is_none() || gaps == [None; 4]
}

/// Records that a store runs the adopted workload, which so becomes its baseline.
pub fn lend(entry: &mut Entry) {
    entry.order = Some(Order {
        aim: Some(RELEASE),
        progress: Progress::Done,
        ..Order::default()
    });
    entry.standing = entry.standing.or(Some(RELEASE));
}

/// One store, as far as the adopted workload goes.
#[derive(Clone, Default)]
pub struct Lent<'a> {
    /// Its pods there, terminating ones too.
    pub pods: Vec<&'a Pod>,
    pub allowed: bool,
    /// Whether its controller has seen the latest template.
    pub observed: bool,
    /// Whether any of the rollout's own pods is there, even one whose Deployment is gone.
    pub own_pods: bool,
    /// Whether it has never run two pods on a node.
    pub exclusive: bool,
    /// Whether somebody else has changed it, so that rollwave writes nothing to it and it takes no store back.
    pub barred: bool,
}

impl Lent<'_> {
    pub fn is_vacated(&self) -> bool {
        !self.allowed && self.observed && self.pods.is_empty()
    }
}

/// The adopted workload, indexed by store.
pub struct Lender<'a> {
    pods: HashMap<&'a str, Vec<&'a Pod>>,
    own: HashSet<&'a str>,
    /// The stores that its template names, and whether those are the ones that it may use.
    listed: (HashSet<String>, bool),
    /// What is the same for every store.
    everywhere: Lent<'a>,
}

impl<'a> Lender<'a> {
    pub fn new(record: &Record, fleet: &'a Fleet) -> Option<Self> {
        let adoption = record.adoption.as_ref()?;
        let (object, placer) = (adoption.object(fleet), adoption.placer(fleet));
        let mut pods: HashMap<_, Vec<_>> = HashMap::new();
        for pod in fleet
            .plain_pods
            .iter()
            .filter(|pod| !pod.ended && object.is_some_and(|object| object.owns(pod)))
        {
            pod.node
                .iter()
                .for_each(|node| pods.entry(node.as_str()).or_default().push(pod));
        }
        let is_app = |pod: &&Pod| {
            pod.meta.owner.is_some() && pod.meta.labels.get(labels::ROLLOUT) == Some(&record.name)
        };
        let own = fleet
            .pods
            .iter()
            .filter(is_app)
            .filter(|pod| !pod.ended)
            .filter_map(|pod| pod.node.as_deref())
            .collect();
        let only = placer.is_none_or(|placer| {
            placer.annotation(RESTRICTED).is_some() && placer.kind == Kind::ReplicaSet
        });
        let terms = placer
            .and_then(|placer| placer.template().node_terms())
            .unwrap_or_default()
            .node_selector_terms;
        let fields = terms.into_iter().flat_map(|term| term.match_fields);
        let named = fields
            .filter(|field| (field.operator == Operator::In) == only)
            .flat_map(|field| field.values);
        let everywhere = Lent {
            observed: placer.is_none_or(PlainWorkload::is_observed),
            exclusive: record
                .find_release(RELEASE)
                .is_some_and(|release| release.workload.asks_kill_first),
            barred: tampering::find(record, fleet).is_some(),
            ..Lent::default()
        };
        Some(Self {
            pods,
            own,
            listed: (named.collect(), only),
            everywhere,
        })
    }

    pub fn of(&self, store: &str) -> Lent<'a> {
        Lent {
            pods: self.pods.get(store).cloned().unwrap_or_default(),
            allowed: self.listed.0.contains(store) == self.listed.1,
            own_pods: self.own.contains(store),
            ..self.everywhere.clone()
        }
    }
}
