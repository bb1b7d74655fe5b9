//! Keeping a Deployment's pods to the stores that it still has, by pausing it and editing its ReplicaSet.

use super::claim::{Handover, claimed, own_terms};
use super::division::Division;
use crate::fleet::selector::{NAME_FIELD, NodeTerms, Operator, Requirement};
use crate::fleet::spec::PodTerm;
use crate::fleet::template::Rule;
use crate::fleet::write::Kind;
use crate::fleet::{PlainWorkload, Pod, Write, labels};
use crate::rollout::record::{Adoption, CLAIM, RESTRICTED};
use crate::rollout::spec::names;

/// A label on an adopted Deployment's pods. It tells which list of stores they were made with.
const STORES: &str = "rollwave.dev/stores";
/// An empty list of terms would match every node.
const NO_STORE: &str = "no-store.rollwave.dev";

pub fn next(
    live: &PlainWorkload,
    set: &PlainWorkload,
    adoption: &Adoption,
    division: &Division,
    pods: &[&Pod],
) -> Handover {
    let mut next = live.clone();
    // Paused, its controller leaves an edited ReplicaSet alone.
    if !live.is_paused() || live.annotation(CLAIM).is_none() {
        next.set_paused(true);
        return Handover::write(claimed(live, next));
    }
    if !live.is_observed() || !set.is_observed() {
        return Handover::AwaitsController;
    }

    let replicas = live.replicas();
    let kept = division.kept.len();
    let has_every_store = division.taken.is_empty();
    let has_all_its_pods = replicas == pods.len() && set.replicas() == pods.len();
    let pending = pods.iter().filter(|pod| pod.node.is_none()).count();
    let is_back_on_every_store =
        has_every_store && has_all_its_pods && pods.len() == kept && pending == 0;
    let is_restored = has_every_store && set.annotation(RESTRICTED).is_none() && replicas == kept;

    let allowed = if is_back_on_every_store || is_restored {
        None
    } else {
        Some(division.kept.as_slice())
    };
    let narrowed = narrow_replica_set(set, &adoption.restored(live), allowed);
    if narrowed != *set {
        return Handover::write(narrowed);
    }
    if is_restored {
        next.set_paused(false);
        next.annotate(CLAIM, None);
        return Handover::write(next);
    }
    let deletes = delete_misplaced_pods(set, division, pods);
    if !deletes.is_empty() {
        return Handover::Writes(deletes);
    }

    if replicas < kept {
        next.set_replicas(kept);
        return Handover::write(claimed(live, next));
    }
    // Scaling down removes Pending pods first, so it goes no further than there are of those.
    if replicas > kept && has_all_its_pods && pending > 0 {
        next.set_replicas(kept.max(replicas - pending));
        return Handover::write(claimed(live, next));
    }
    if replicas > kept || (has_every_store && pending == 0) {
        return Handover::AwaitsController;
    }
    Handover::InLine
}

/// A replica that has been Pending since an earlier list could still land on a store that is given up, so it goes first.
fn delete_misplaced_pods(set: &PlainWorkload, division: &Division, pods: &[&Pod]) -> Vec<Write> {
    let current = set.template().labels();
    let mut misplaced = pods.to_vec();
    misplaced
        .retain(|pod| pod.node.is_none() && pod.meta.labels.get(STORES) != current.get(STORES));
    if misplaced.is_empty() {
        misplaced.clone_from(&division.leftover_pods);
    }
    misplaced
        .into_iter()
        .map(|pod| Write::delete(Kind::Pod, &pod.meta))
        .collect()
}

/// A replacement can land only on an `allowed` store that has no pod, and is otherwise Pending. `None` lifts that.
pub fn narrow_replica_set(
    set: &PlainWorkload,
    original: &PlainWorkload,
    allowed: Option<&[&str]>,
) -> PlainWorkload {
    let mut template = set.template();
    let mut pod_labels = template.labels();
    pod_labels.retain(|key| key != STORES);
    if let Some(stores) = allowed {
        pod_labels.set(STORES, &names::digest(stores.join(",").as_bytes(), 10));
        template.set_node_terms(Some(terms_for(original, stores)));
        template.add(&one_pod_a_node(original));
    } else {
        template.set_node_terms(original.template().node_terms());
        template.remove(&one_pod_a_node(original), None);
    }
    template.set_labels(&pod_labels);
    let mut next = set.clone();
    next.set_template(&template);
    next.annotate(RESTRICTED, allowed.map(|_| "true"));
    next
}

/// A field selector takes one name, so each store needs terms of its own.
fn terms_for(original: &PlainWorkload, stores: &[&str]) -> NodeTerms {
    let stores = if stores.is_empty() {
        &[NO_STORE]
    } else {
        stores
    };
    let own = own_terms(original);
    let mut terms = Vec::new();
    for store in stores {
        for mut term in own.iter().cloned() {
            term.match_fields
                .push(Requirement::new(NAME_FIELD, Operator::In, [*store]));
            terms.push(term);
        }
    }
    NodeTerms {
        node_selector_terms: terms,
    }
}

/// It repels the Deployment's own pods, and not the rollout's, which have the same labels.
fn one_pod_a_node(original: &PlainWorkload) -> Rule {
    let mut selector = original.selector();
    let not_the_rollouts = Requirement::new::<&str>(labels::ROLLOUT, Operator::DoesNotExist, []);
    selector.match_expressions.push(not_the_rollouts);
    Rule::Repel(PodTerm {
        label_selector: Some(selector),
        topology_key: labels::HOSTNAME.to_owned(),
        ..PodTerm::default()
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::fleet::Meta;

    /// An adopted Deployment that rollwave has paused. Its stores are `a` and `b`.
    struct Case {
        adoption: Adoption,
        live: PlainWorkload,
        set: PlainWorkload,
    }

    impl Case {
        fn new(replicas: usize, allowed: Option<&[&str]>) -> Self {
            let labels = json!({"app": "pos"});
            let spec = json!({"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": {}}});
            let mut live =
                PlainWorkload::new(Kind::Deployment, Meta::default(), json!({"spec": spec}));
            live.set_replicas(replicas);
            let set = PlainWorkload::new(
                Kind::ReplicaSet,
                Meta::default(),
                json!({"spec": live.spec()}),
            );
            let set = narrow_replica_set(&set, &live, allowed);
            let adoption = Adoption {
                name: "pos".to_owned(),
                replica_set: None,
                revision: None,
                original: live.spec().into(),
                accepted: None,
                ejecting: false,
                outdated: None,
            };
            live.set_paused(true);
            live.annotate(CLAIM, Some("0"));
            Self {
                adoption,
                live,
                set,
            }
        }

        /// Each word of `pods` is a pod's store. `pending` has none, and nor has `stale`, which is from an earlier list.
        fn next(&self, kept: &[&str], pods: &str) -> String {
            let pods: Vec<Pod> = pods.split(' ').map(|word| self.pod(word)).collect();
            let pods: Vec<&Pod> = pods.iter().collect();
            let mut division = Division {
                kept: kept.to_vec(),
                taken: vec!["a", "b"],
                leftover_pods: pods.clone(),
            };
            division.taken.retain(|store| !kept.contains(store));
            division
                .leftover_pods
                .retain(|pod| division.taken.contains(&&*pod.meta.name));
            match next(&self.live, &self.set, &self.adoption, &division, &pods) {
                Handover::InLine => "in line".to_owned(),
                Handover::AwaitsController => "wait".to_owned(),
                Handover::Writes(writes) => writes.iter().map(describe).collect(),
            }
        }

        fn pod(&self, word: &str) -> Pod {
            let mut pod = Pod::default();
            pod.meta.name = word.to_owned();
            pod.node = (!matches!(word, "pending" | "stale")).then(|| word.into());
            if word == "pending" {
                pod.meta.labels = self.set.template().labels();
            }
            pod
        }
    }

    fn describe(write: &Write) -> String {
        let Write::PlainWorkload(object) = write else {
            return format!("delete {}", write.target().1);
        };
        if object.kind == Kind::Deployment {
            let state = if object.is_paused() {
                "paused"
            } else {
                "released"
            };
            return format!("{state} at {}", object.replicas());
        }
        let terms = object.template().node_terms().unwrap_or_default();
        let fields = terms
            .node_selector_terms
            .into_iter()
            .flat_map(|term| term.match_fields);
        format!(
            "allow {:?}",
            Vec::from_iter(fields.flat_map(|field| field.values))
        )
    }

    #[test]
    fn a_store_is_taken_by_pausing_narrowing_deleting_its_pod_and_only_then_scaling_down() {
        let mut untouched = Case::new(2, None);
        untouched.live.set_paused(false);
        assert_eq!(untouched.next(&["b"], "a b"), "paused at 2");
        assert_eq!(Case::new(2, None).next(&["b"], "a b"), r#"allow ["b"]"#);
        let narrowed = Case::new(2, Some(&["b"]));
        assert_eq!(narrowed.next(&["b"], "a stale"), "delete stale");
        assert_eq!(narrowed.next(&["b"], "a b"), "delete a");
        assert_eq!(narrowed.next(&["b"], "b"), "wait");
        assert_eq!(narrowed.next(&["b"], "pending"), "wait");
        assert_eq!(narrowed.next(&["b"], "b pending"), "paused at 1");
        assert_eq!(narrowed.next(&["b"], "pending pending"), "paused at 1");
        assert_eq!(Case::new(1, Some(&["b"])).next(&["b"], "b"), "in line");
        assert_eq!(
            Case::new(1, Some(&["b"])).next(&["b"], "pending"),
            "in line"
        );
        assert_eq!(narrowed.next(&[], "b"), format!("allow [{NO_STORE:?}]"));
    }

    #[test]
    fn scaling_down_goes_no_further_than_there_are_pending_pods() {
        assert_eq!(
            Case::new(3, Some(&["b"])).next(&["b"], "b c pending"),
            "paused at 2"
        );
        assert_eq!(Case::new(2, Some(&["b"])).next(&["b"], "b c"), "wait");
    }

    #[test]
    fn its_list_of_stores_is_lifted_only_once_each_of_them_has_a_pod_again() {
        let both = ["a", "b"];
        assert_eq!(
            Case::new(1, Some(&["b"])).next(&both, "b"),
            r#"allow ["a", "b"]"#
        );
        assert_eq!(Case::new(1, Some(&both)).next(&both, "b"), "paused at 2");
        assert_eq!(Case::new(2, Some(&both)).next(&both, "b"), "wait");
        assert_eq!(
            Case::new(2, Some(&both)).next(&both, "b pending"),
            "in line"
        );
        assert_eq!(Case::new(2, Some(&both)).next(&both, "a b"), "allow []");
        assert_eq!(Case::new(2, None).next(&both, "a b"), "released at 2");
    }

    #[test]
    fn nothing_is_decided_until_both_controllers_have_seen_the_last_write() {
        let unobserved = |object: &PlainWorkload| {
            let mut document = object.document().clone();
            document["metadata"]["generation"] = json!(1);
            PlainWorkload::new(object.kind, Meta::default(), document)
        };
        let (mut first, mut second) = (Case::new(2, None), Case::new(2, None));
        first.live = unobserved(&first.live);
        second.set = unobserved(&second.set);
        assert_eq!(
            [first.next(&["b"], "a b"), second.next(&["b"], "a b")],
            ["wait"; 2]
        );
    }
}
