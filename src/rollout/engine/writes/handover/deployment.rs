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
