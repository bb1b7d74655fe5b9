//! The writes that keep an adopted workload on exactly the stores that have not changed hands.
//!
//! Each is worked out afresh from the record and the live objects, so a driver can die between any two.

use super::adoption::{Adoption, CLAIM, RELEASE, RESTRICTED};
use super::record::{Entry, Method, Progress, Record};
use super::site::{Site, Sites};
use super::{Store, Survey, names};
use crate::fleet::selector::{NAME_FIELD, NodeTerm, NodeTerms, Operator, Requirement};
use crate::fleet::spec::PodTerm;
use crate::fleet::template::Rule;
use crate::fleet::write::Kind;
use crate::fleet::{Fleet, Meta, PlainWorkload, Pod, Write, labels};

/// On a DaemonSet that has been given a release's template, and so need not be given it again.
const EJECTED: &str = "rollwave.dev/ejected";
/// A DaemonSet's pod is up to date if this label of it equals this annotation of the DaemonSet.
const POD_GENERATION: &str = "pod-template-generation";
const TEMPLATE_GENERATION: &str = "deprecated.daemonset.template.generation";
/// On a pod that passes for up to date, although its revision is not the template's.
pub const RELABELLED: &str = "rollwave.dev/relabelled";
/// On an adopted Deployment's pods: which list of stores they were made with.
const STORES: &str = "rollwave.dev/stores";

pub fn template_generation(daemon_set: &PlainWorkload) -> i64 {
    daemon_set
        .annotation(TEMPLATE_GENERATION)
        .and_then(|number| number.parse().ok())
        .unwrap_or(0)
}

/// `None` when the adopted workload is as it should be. The list is empty while its controller has to act first.
pub fn writes(survey: &Survey, fleet: &Fleet, sites: &Sites) -> Option<Vec<Write>> {
    let record = &survey.record;
    let adoption = record.adoption.as_ref()?;
    let (mut kept, mut taken, mut evicted) = (Vec::new(), Vec::new(), Vec::new());
    for (entry, store) in record.stores.iter().zip(&survey.stores) {
        let site = sites.of(record, &entry.name);
        match keeps(entry, store, &site) {
            Some(true) => kept.push(&*entry.name),
            Some(false) => taken.push(&*entry.name),
            None => {}
        }
        evicted.extend(
            site.lent
                .iter()
                .filter(|lent| !lent.allowed)
                .flat_map(|lent| &lent.pods)
                .filter(|pod| pod.is_live())
                .copied(),
        );
    }
    let Some(live) = adoption.object(fleet) else {
        let created = || {
            claim(
                &blank(record, adoption),
                narrow_daemon_set(&blank(record, adoption), adoption, &taken, record),
            )
        };
        return adoption.ejecting.then(|| vec![created()]);
    };
    let pods: Vec<&Pod> = fleet
        .plain_pods
        .iter()
        .filter(|pod| pod.is_live() && live.owns(pod))
        .collect();
    match adoption.placer(fleet)? {
        _ if taken.is_empty() && live.annotation(CLAIM).is_none() => None,
        set if set.kind == Kind::ReplicaSet => {
            deployment(live, set, adoption, [&kept, &taken], &pods, &evicted)
        }
        _ => daemon_set(live, adoption, &taken, &pods, record),
    }
}

/// Whether the adopted workload should run on a store. `None` for one that is neither's.
fn keeps(entry: &Entry, store: &Store, site: &Site) -> Option<bool> {
    // A recovery has left it on a lost release, with a Deployment of its own and no admission.
    if entry.order.is_none() && entry.inherited && site.deployment.is_some() {
        return Some(false);
    }
    let (order, lent) = (entry.order.as_ref()?, site.lent.as_ref()?);
    let has_own = site.deployment.is_some() || lent.own_pods;
    Some(match (order.aim?, &order.progress, order.method) {
        (RELEASE, Progress::Done, _) | (RELEASE, _, Method::Surge) => true,
        (RELEASE, ..) => !has_own,
        (_, Progress::Done, _) => false,
        (_, Progress::Void | Progress::Refused(_), _) if !has_own => {
            return (order.previous == Some(RELEASE)).then_some(true);
        }
        // A store that it never had must not be given to it.
        _ if order.previous != Some(RELEASE) && lent.pods.is_empty() => false,
        _ if entry.held || entry.recalled => lent.allowed,
        (.., Method::KillFirst) => false,
        (.., Method::Surge) => lent.allowed && !store.verdict.up,
    })
}

fn original(live: &PlainWorkload, adoption: &Adoption) -> PlainWorkload {
    live.clone().with_spec(&adoption.original)
}

/// The DaemonSet that an eject creates, before it exists.
fn blank(record: &Record, adoption: &Adoption) -> PlainWorkload {
    let labels = record.release.workload.labels.clone();
    let meta = Meta {
        name: adoption.name.clone(),
        namespace: record.namespace.clone(),
        labels,
        ..Meta::default()
    };
    PlainWorkload::blank(Kind::DaemonSet, meta)
}

fn claim(live: &PlainWorkload, mut next: PlainWorkload) -> Write {
    // A Deployment's generation also grows with an annotation.
    let grows = next.kind == Kind::Deployment || next.spec() != live.spec();
    next.annotate(
        CLAIM,
        Some(&(live.generation() + i64::from(grows)).to_string()),
    );
    Write::PlainWorkload(Box::new(next))
}

fn own_terms(original: &PlainWorkload) -> Vec<NodeTerm> {
    original.template().node_terms().map_or_else(
        || vec![NodeTerm::default()],
        |terms| terms.node_selector_terms,
    )
}

/// Its template's image never changes, and with OnDelete no change to the template restarts a pod.
pub fn narrow_daemon_set(
    live: &PlainWorkload,
    adoption: &Adoption,
    taken: &[&str],
    record: &Record,
) -> PlainWorkload {
    let original = original(live, adoption);
    let mark = format!("{}/{}", record.id, record.release.number);
    let mut next = if adoption.ejecting && live.annotation(EJECTED) != Some(&mark) {
        original.clone()
    } else {
        live.clone()
    };
    if adoption.ejecting {
        next.annotate(EJECTED, Some(&mark));
    }
    let mut terms = own_terms(&original);
    for term in &mut terms {
        term.match_fields.extend(
            taken
                .iter()
                .map(|store| Requirement::new(NAME_FIELD, Operator::NotIn, [*store])),
        );
    }
    let mut template = next.template();
    template.set_node_terms(if taken.is_empty() {
        original.template().node_terms()
    } else {
        Some(NodeTerms {
            node_selector_terms: terms,
        })
    });
    next.set_template(&template);
    next.set_on_delete();
    next
}

fn daemon_set(
    live: &PlainWorkload,
    adoption: &Adoption,
    taken: &[&str],
    pods: &[&Pod],
    record: &Record,
) -> Option<Vec<Write>> {
    let next = narrow_daemon_set(live, adoption, taken, record);
    if next != *live || live.annotation(CLAIM).is_none() {
        return Some(vec![claim(live, next)]);
    }
    if !taken.is_empty() {
        return None;
    }
    // Pods made meanwhile differ from the template in nothing but its node list. Unless they are labelled as
    // current, restoring a rolling strategy would restart them.
    let generation = template_generation(live);
    let is_stale = |pod: &&&Pod| {
        let made_at = pod
            .meta
            .labels
            .get(POD_GENERATION)
            .and_then(|number| number.parse().ok());
        // One from before an eject really is out of date, and is the DaemonSet's to replace.
        let is_current = adoption.outdated.is_none() || made_at > adoption.outdated;
        is_current
            && made_at != Some(generation)
            && Some(pod.revision()) != adoption.revision.as_deref()
    };
    let marks = [
        (POD_GENERATION, generation.to_string()),
        (RELABELLED, "true".to_owned()),
    ];
    let relabel = |pod: &&Pod| Write::Relabel {
        pod: pod.meta.clone(),
        labels: marks.iter().cloned().collect(),
    };
    let relabels: Vec<_> = pods.iter().filter(is_stale).map(relabel).collect();
    let is_returning = |entry: &Entry| {
        entry.order.as_ref().is_some_and(|order| {
            order.progress == Progress::Open && order.method == Method::KillFirst
        })
    };
    if !relabels.is_empty()
        || !live.is_observed()
        || record.stores.iter().any(is_returning) && pods.iter().any(|pod| pod.node.is_none())
    {
        return Some(relabels);
    }
    let mut restored = live.clone();
    restored.set_strategy(original(live, adoption).strategy());
    restored.annotate(CLAIM, None);
    Some(vec![Write::PlainWorkload(Box::new(restored))])
}

/// A replacement can land only on a store that is kept and has no pod, and is otherwise Pending.
pub fn narrow_replica_set(
    set: &PlainWorkload,
    original: &PlainWorkload,
    kept: Option<&[&str]>,
) -> PlainWorkload {
    let mut selector = original.selector();
    selector.match_expressions.push(Requirement::new::<&str>(
        labels::ROLLOUT,
        Operator::DoesNotExist,
        [],
    ));
    let apart = Rule::Repel(PodTerm {
        label_selector: Some(selector),
        topology_key: labels::HOSTNAME.to_owned(),
        ..PodTerm::default()
    });
    let (mut next, mut template) = (set.clone(), set.template());
    let mut marks = template.labels();
    marks.retain(|key| key != STORES);
    if let Some(kept) = kept {
        marks.set(STORES, &names::digest(kept.join(",").as_bytes(), 10));
        let on = |mut term: NodeTerm, store: &str| {
            term.match_fields
                .push(Requirement::new(NAME_FIELD, Operator::In, [store]));
            term
        };
        let (own, stores) = (
            own_terms(original),
            if kept.is_empty() {
                &["no-store.rollwave.dev"]
            } else {
                kept
            },
        );
        let terms = stores
            .iter()
            .flat_map(|store| own.iter().map(|term| on(term.clone(), store)))
            .collect();
        template.set_node_terms(Some(NodeTerms {
            node_selector_terms: terms,
        }));
        template.add(&apart);
    } else {
        template.set_node_terms(original.template().node_terms());
        template.remove(&apart, None);
    }
    template.set_labels(&marks);
    next.set_template(&template);
    next.annotate(RESTRICTED, kept.map(|_| "true"));
    next
}

fn deployment(
    live: &PlainWorkload,
    set: &PlainWorkload,
    adoption: &Adoption,
    [kept, taken]: [&[&str]; 2],
    pods: &[&Pod],
    evicted: &[&Pod],
) -> Option<Vec<Write>> {
    let mut next = live.clone();
    // Paused, its controller leaves an edited ReplicaSet alone.
    if !live.is_paused() || live.annotation(CLAIM).is_none() {
        next.set_paused(true);
        return Some(vec![claim(live, next)]);
    }
    let pending = pods.iter().filter(|pod| pod.node.is_none()).count();
    let whole = live.replicas() == pods.len() && set.replicas() == pods.len();
    let is_home = taken.is_empty() && whole && pods.len() == kept.len() && pending == 0;
    let is_restored =
        taken.is_empty() && set.annotation(RESTRICTED).is_none() && live.replicas() == kept.len();
    let narrowed = narrow_replica_set(
        set,
        &original(live, adoption),
        Some(kept).filter(|_| !is_home && !is_restored),
    );
    // A replica that has been Pending since an earlier list could still land on a store that is given up.
    let list = set.template().labels();
    let is_stray =
        |pod: &&Pod| pod.node.is_none() && pod.meta.labels.get(STORES) != list.get(STORES);
    let strays: Vec<&Pod> = pods.iter().copied().filter(is_stray).collect();
    let doomed = if strays.is_empty() { evicted } else { &strays };
    match live.replicas() {
        _ if !live.is_observed() || !set.is_observed() => return Some(Vec::new()),
        _ if narrowed != *set => return Some(vec![Write::PlainWorkload(Box::new(narrowed))]),
        _ if is_restored => {
            next.set_paused(false);
            next.annotate(CLAIM, None);
            return Some(vec![Write::PlainWorkload(Box::new(next))]);
        }
        _ if !doomed.is_empty() => {
            return Some(
                doomed
                    .iter()
                    .map(|pod| Write::delete(Kind::Pod, &pod.meta))
                    .collect(),
            );
        }
        replicas if replicas < kept.len() => next.set_replicas(kept.len()),
        // Scaling down removes Pending pods first, so it goes no further than there are of those.
        replicas if replicas > kept.len() && whole && pending > 0 => {
            next.set_replicas(kept.len().max(replicas - pending))
        }
        replicas => {
            return (replicas > kept.len() || (taken.is_empty() && pending == 0)).then(Vec::new);
        }
    }
    Some(vec![claim(live, next)])
}

/// The write with which an eject begins, for the API server to check.
pub fn first_of_an_eject(record: &Record, fleet: &Fleet) -> Option<Write> {
    let adoption = record.adoption.as_ref()?;
    let live = adoption
        .object(fleet)
        .cloned()
        .unwrap_or_else(|| blank(record, adoption));
    let stores: Vec<&str> = record.stores.iter().map(|entry| &*entry.name).collect();
    Some(claim(
        &live,
        narrow_daemon_set(&live, adoption, &stores, record),
    ))
}
