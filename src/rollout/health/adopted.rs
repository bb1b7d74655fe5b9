//! What an adopted workload has on each store.

use std::collections::{HashMap, HashSet};

use super::tampering;
use crate::fleet::selector::Operator;
use crate::fleet::write::Kind;
use crate::fleet::{Fleet, PlainWorkload, Pod, ReleaseNumber, Serial, labels};
use crate::rollout::record::{RESTRICTED, Record, read_fence};
use crate::rollout::spec::Sites;

/// One store, as far as the adopted workload goes.
#[derive(Clone, Default)]
pub struct Adopted<'a> {
    /// Its pods there, terminating ones too.
    pub pods: Vec<&'a Pod>,
    /// Whether its template lets it run there.
    pub is_allowed: bool,
    /// Whether its controller has seen the latest template.
    pub is_observed: bool,
    /// The admission that it has been written for, so that no write from before that one can land.
    pub fenced_for: Option<Serial>,
    /// Whether any of the rollout's own pods is there, even one whose Deployment is gone.
    pub has_own_pods: bool,
    /// Whether it has never run two pods on a node.
    pub is_exclusive: bool,
    /// Whether somebody else has changed it, so that rollwave writes nothing to it and it takes no store back.
    pub is_tampered_with: bool,
}

impl Adopted<'_> {
    pub fn has_left(&self) -> bool {
        !self.is_allowed && self.is_observed && self.pods.is_empty()
    }

    pub fn has_a_live_pod(&self) -> bool {
        self.pods.iter().any(|pod| pod.is_live())
    }
}

/// The stores that the adopted workload's template lets it run on.
enum Allowed {
    Only(HashSet<String>),
    AllBut(HashSet<String>),
}

impl Allowed {
    fn by(pod_owner: Option<&PlainWorkload>) -> Self {
        let Some(owner) = pod_owner else {
            return Self::Only(HashSet::new());
        };
        let terms = owner.template().node_terms().unwrap_or_default();
        let mut wanted = HashSet::new();
        let mut unwanted = HashSet::new();
        for field in terms
            .node_selector_terms
            .into_iter()
            .flat_map(|term| term.match_fields)
        {
            if field.operator == Operator::In {
                wanted.extend(field.values);
            } else {
                unwanted.extend(field.values);
            }
        }
        if owner.kind == Kind::ReplicaSet && owner.annotation(RESTRICTED).is_some() {
            Self::Only(wanted)
        } else {
            Self::AllBut(unwanted)
        }
    }

    fn has(&self, store: &str) -> bool {
        match self {
            Self::Only(stores) => stores.contains(store),
            Self::AllBut(stores) => !stores.contains(store),
        }
    }
}

/// The adopted workload, indexed by store.
pub struct AdoptedIndex<'a> {
    pods: HashMap<&'a str, Vec<&'a Pod>>,
    stores_with_own_pods: HashSet<&'a str>,
    allowed: Allowed,
    fenced_for: HashMap<&'a str, Serial>,
    /// What is the same for every store.
    everywhere: Adopted<'a>,
}

impl<'a> AdoptedIndex<'a> {
    pub fn new(record: &Record, fleet: &'a Fleet) -> Option<Self> {
        let adoption = record.adoption.as_ref()?;
        let object = adoption.object(fleet);
        let mut pods: HashMap<_, Vec<_>> = HashMap::new();
        for pod in fleet.plain_pods.iter().filter(|pod| !pod.ended) {
            if let Some(store) = Sites::store_of(pod)
                && object.is_some_and(|object| object.owns(pod))
            {
                pods.entry(store).or_default().push(pod);
            }
        }
        let is_own = |pod: &&Pod| {
            let is_of_the_rollout = pod.meta.labels.get(labels::ROLLOUT) == Some(&record.name);
            is_of_the_rollout && pod.meta.owner.is_some() && !pod.ended
        };
        let own_pods = fleet.pods.iter().filter(is_own);
        let pod_owner = adoption.pod_owner(fleet);
        let release = record.find_release(ReleaseNumber::ADOPTED);
        Some(Self {
            pods,
            stores_with_own_pods: own_pods.filter_map(Sites::store_of).collect(),
            allowed: Allowed::by(pod_owner),
            fenced_for: pod_owner.map(read_fence).unwrap_or_default(),
            everywhere: Adopted {
                is_observed: pod_owner.is_none_or(PlainWorkload::is_observed),
                is_exclusive: release
                    .and_then(|release| release.spec.workload())
                    .is_some_and(|workload| workload.asks_kill_first),
                is_tampered_with: tampering::find(record, fleet).is_some(),
                ..Adopted::default()
            },
        })
    }

    pub fn on(&self, store: &str) -> Adopted<'a> {
        Adopted {
            pods: self.pods.get(store).cloned().unwrap_or_default(),
            is_allowed: self.allowed.has(store),
            fenced_for: self.fenced_for.get(store).copied(),
            has_own_pods: self.stores_with_own_pods.contains(store),
            ..self.everywhere.clone()
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::fleet::Meta;

    #[test]
    fn only_a_replica_set_that_rollwave_has_restricted_lists_the_stores_that_it_has() {
        let field = json!({"key": "metadata.name", "operator": "In", "values": ["a"]});
        let terms = json!({"nodeSelectorTerms": [{"matchFields": [field]}]});
        let affinity =
            json!({"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}});
        let document = json!({"spec": {"template": {"spec": {"affinity": affinity}}}});
        let mut set = PlainWorkload::new(Kind::ReplicaSet, Meta::default(), document);
        assert!(Allowed::by(Some(&set)).has("b"));
        set.annotate(RESTRICTED, Some("true"));
        let allowed = Allowed::by(Some(&set));
        assert!(allowed.has("a") && !allowed.has("b"));
    }

    #[test]
    fn it_has_left_once_its_controller_knows_that_it_may_not_return_and_its_pod_is_gone() {
        let pod = Pod::default();
        for (is_allowed, is_observed, pods, has_left) in [
            (false, true, vec![], true),
            (true, true, vec![], false),
            (false, false, vec![], false),
            (false, true, vec![&pod], false),
        ] {
            let adopted = Adopted {
                is_allowed,
                is_observed,
                pods,
                ..Adopted::default()
            };
            assert_eq!(adopted.has_left(), has_left);
        }
    }
}
