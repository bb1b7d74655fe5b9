//! Keeping a DaemonSet off the stores that have changed hands.

use super::claim::{Handover, claimed, own_terms};
use crate::fleet::selector::{NAME_FIELD, NodeTerms, Operator, Requirement};
use crate::fleet::write::Kind;
use crate::fleet::{Fleet, Meta, PlainWorkload, Pod, Write};
use crate::rollout::record::{Adoption, CLAIM, Entry, Record};
use crate::rollout::spec::Method;

/// An annotation on a DaemonSet that has been given a release's template, and so need not be given it again.
const EJECTED: &str = "rollwave.dev/ejected";
/// A DaemonSet's pod is up to date if this label of it equals this annotation of the DaemonSet.
const POD_GENERATION: &str = "pod-template-generation";
const TEMPLATE_GENERATION: &str = "deprecated.daemonset.template.generation";
/// A label on a pod that passes for up to date, although its revision is not the template's.
pub const RELABELLED: &str = "rollwave.dev/relabelled";

pub fn next(
    record: &Record,
    adoption: &Adoption,
    live: &PlainWorkload,
    taken: &[&str],
    pods: &[&Pod],
) -> Handover {
    let narrowed = narrow_daemon_set(live, adoption, taken, record);
    if narrowed != *live || live.annotation(CLAIM).is_none() {
        return Handover::write(claimed(live, narrowed));
    }
    if !taken.is_empty() {
        return Handover::InLine;
    }

    // It has every store back, and gets its own strategy again once that would restart no pod.
    let relabels = relabel_as_current(live, adoption, pods);
    if !relabels.is_empty() {
        return Handover::Writes(relabels);
    }
    let is_in_its_gap = |entry: &Entry| {
        entry.has_admission(|admission| {
            admission.is_in_flight() && admission.method == Method::KillFirst
        })
    };
    let awaits_a_pod =
        record.stores.iter().any(is_in_its_gap) && pods.iter().any(|pod| pod.node.is_none());
    if !live.is_observed() || awaits_a_pod {
        return Handover::AwaitsController;
    }
    let mut restored = live.clone();
    restored.set_strategy(adoption.restored(live).strategy());
    restored.annotate(CLAIM, None);
    Handover::write(restored)
}

/// Its template's image never changes, and with OnDelete no change to the template restarts a pod.
pub fn narrow_daemon_set(
    live: &PlainWorkload,
    adoption: &Adoption,
    taken: &[&str],
    record: &Record,
) -> PlainWorkload {
    let original = adoption.restored(live);
    let mut next = live.clone();
    let mark = format!("{}/{}", record.id, record.release.number);
    if adoption.ejecting && live.annotation(EJECTED) != Some(&mark) {
        next = original.clone();
        next.annotate(EJECTED, Some(&mark));
    }
    let mut template = next.template();
    template.set_node_terms(terms_without(&original, taken));
    next.set_template(&template);
    next.set_on_delete();
    next
}

/// The DaemonSet that an eject creates.
pub fn created(record: &Record, adoption: &Adoption, taken: &[&str]) -> PlainWorkload {
    let meta = Meta {
        name: adoption.name.clone(),
        namespace: record.namespace.clone(),
        labels: record
            .release
            .spec
            .workload()
            .map(|workload| workload.labels.clone())
            .unwrap_or_default(),
        ..Meta::default()
    };
    let blank = PlainWorkload::blank(Kind::DaemonSet, meta);
    claimed(&blank, narrow_daemon_set(&blank, adoption, taken, record))
}

/// It is for the API server to check.
pub fn first_write_of_an_eject(record: &Record, fleet: &Fleet) -> Option<Write> {
    let adoption = record.adoption.as_ref()?;
    let stores: Vec<&str> = record.stores.iter().map(|entry| &*entry.name).collect();
    let daemon_set = match adoption.object(fleet) {
        Some(live) => claimed(live, narrow_daemon_set(live, adoption, &stores, record)),
        None => created(record, adoption, &stores),
    };
    Some(Write::PlainWorkload(Box::new(daemon_set)))
}

pub fn template_generation(daemon_set: &PlainWorkload) -> i64 {
    let annotation = daemon_set.annotation(TEMPLATE_GENERATION);
    annotation
        .and_then(|number| number.parse().ok())
        .unwrap_or(0)
}

fn terms_without(original: &PlainWorkload, stores: &[&str]) -> Option<NodeTerms> {
    if stores.is_empty() {
        return original.template().node_terms();
    }
    let mut terms = own_terms(original);
    for term in &mut terms {
        for store in stores {
            term.match_fields
                .push(Requirement::new(NAME_FIELD, Operator::NotIn, [*store]));
        }
    }
    Some(NodeTerms {
        node_selector_terms: terms,
    })
}

/// Pods made during the adoption differ from the template in nothing but its list of nodes. Unless they are labelled as
/// current, restoring a rolling strategy would restart them.
fn relabel_as_current(live: &PlainWorkload, adoption: &Adoption, pods: &[&Pod]) -> Vec<Write> {
    let generation = template_generation(live);
    let marks = [
        (POD_GENERATION, generation.to_string()),
        (RELABELLED, "true".to_owned()),
    ];
    let mut writes = Vec::new();
    for pod in pods {
        let made_at = pod
            .meta
            .labels
            .get(POD_GENERATION)
            .and_then(|number| number.parse().ok());
        // One from before an eject really is out of date, and is the DaemonSet's to replace.
        let is_from_before_the_eject = adoption.outdated.is_some() && made_at <= adoption.outdated;
        let looks_current =
            made_at == Some(generation) || Some(pod.revision()) == adoption.revision.as_deref();
        if !is_from_before_the_eject && !looks_current {
            writes.push(Write::Relabel {
                pod: pod.meta.clone(),
                labels: marks.iter().cloned().collect(),
            });
        }
    }
    writes
}
