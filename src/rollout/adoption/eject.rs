//! The plain DaemonSet that a rollout hands every store to.

use std::collections::HashSet;
use std::sync::Arc;

use super::obstacle::Obstacle;
use super::release_zero;
use crate::fleet::selector::{NodeTerm, NodeTerms, Operator, Requirement};
use crate::fleet::write::Kind;
use crate::fleet::{Fleet, Meta, Node, PlainWorkload, ReleaseNumber, Selector, Template, text};
use crate::placement;
use crate::rollout::engine::handover;
use crate::rollout::record::{Adoption, Course, Record};
use crate::rollout::render::config_map;
use crate::rollout::spec::{Components, is_the_users};

pub struct Ejection<'a> {
    name: &'a str,
    live: Option<&'a PlainWorkload>,
    /// The DaemonSet as its user last had it. It is blank if there is none yet.
    before: PlainWorkload,
    after: PlainWorkload,
    /// The nodes that are no stores, and on which the DaemonSet has a pod.
    pub outsiders: Vec<&'a str>,
}

impl<'a> Ejection<'a> {
    /// A DaemonSet of that name, if there is one, must be the one that the rollout has adopted.
    pub fn plan(record: &Record, name: &'a str, fleet: &'a Fleet) -> Result<Self, Obstacle> {
        let live = fleet.daemon_sets.get(name);
        let before = match (&record.adoption, live) {
            (Some(adoption), Some(live)) => adoption.restored(live),
            _ => PlainWorkload::blank(Kind::DaemonSet, Meta::default()),
        };
        let mut template = plain_template(record);
        // An adopted DaemonSet may serve other nodes too, and would drop their pods at once.
        if live.is_none() {
            keep_to(&record.settings().fleet, &mut template);
        }
        let mut after = before.clone();
        after.set_template(&template);
        after.default_selector(&template.labels().into());

        let outsiders = live
            .map(|live| outsiders(live, record, fleet))
            .unwrap_or_default();
        let needs = after
            .template()
            .needs(&record.namespace)
            .unwrap_or_default();
        let lost = outsiders
            .iter()
            .filter(|node| !placement::keeps(&needs, node));
        let lost: Vec<&str> = lost.map(|node| node.name.as_str()).collect();
        if !lost.is_empty() {
            return Err(Obstacle::Lasting(format!(
                "with the template of release {}, daemonset/{name} would leave nodes that are no stores: {}",
                record.release.number,
                text::some_of(&lost, 6)
            )));
        }
        Ok(Self {
            name,
            live,
            before,
            after,
            outsiders: outsiders.iter().map(|node| node.name.as_str()).collect(),
        })
    }

    /// An eject is a rollback of every store to a release 0 that is the current release.
    pub fn record_in(&self, record: &mut Record) {
        record.adoption = Some(Adoption {
            name: self.name.to_owned(),
            replica_set: None,
            revision: None,
            original: Arc::new(self.after.spec()),
            accepted: record.adoption.as_ref().and_then(|old| old.accepted),
            ejecting: true,
            outdated: self.live.map(handover::template_generation),
        });
        let components = Components::clone(record.release.spec.components());
        release_zero::put(record, components);
        for entry in record.stores.iter_mut() {
            entry.course = Course::RolledBack;
            entry.send_back_to(Some(ReleaseNumber::ADOPTED));
        }
    }

    pub fn diff(&self) -> Vec<String> {
        self.before.diff(&self.after)
    }
}

/// The ConfigMaps that the namespace's other workloads name, such as a DaemonSet that a rollout was ejected to.
pub fn config_maps_of_other_workloads(fleet: &Fleet) -> HashSet<String> {
    let others = fleet
        .daemon_sets
        .iter()
        .chain(fleet.plain_deployments.iter());
    others
        .flat_map(|workload| config_map::referenced(&workload.template()))
        .collect()
}

/// The current release's template, without rollwave's labels. It goes on using the copies of the ConfigMaps.
fn plain_template(record: &Record) -> Template {
    let components = record
        .release
        .spec
        .components()
        .single()
        .cloned()
        .unwrap_or_default();
    let mut template = components.workload.template;
    config_map::attach(
        &components.config_maps,
        &record.name,
        &record.namespace,
        &mut template,
    );
    let mut labels = template.labels();
    labels.retain(is_the_users);
    template.set_labels(&labels);
    template
}

fn keep_to(fleet: &Selector, template: &mut Template) {
    let pairs = fleet.match_labels.iter();
    let mut within: Vec<_> = pairs
        .map(|(key, value)| Requirement::new(key, Operator::In, [value]))
        .collect();
    within.extend_from_slice(&fleet.match_expressions);
    if within.is_empty() {
        return;
    }
    let mut terms = template.node_terms().unwrap_or_else(|| NodeTerms {
        node_selector_terms: vec![NodeTerm::default()],
    });
    for term in &mut terms.node_selector_terms {
        term.match_expressions.extend_from_slice(&within);
    }
    template.set_node_terms(Some(terms));
}

fn outsiders<'a>(live: &PlainWorkload, record: &Record, fleet: &'a Fleet) -> Vec<&'a Node> {
    let sites = record.sites(fleet);
    let pods = fleet
        .plain_pods
        .iter()
        .filter(|pod| pod.is_live() && live.owns(pod));
    let outside = pods
        .filter_map(|pod| sites.of_pod(pod))
        .filter(|site| !record.stores.has(site.store()));
    let mut nodes: Vec<&Node> = outside.flat_map(|site| site.nodes()).collect();
    nodes.sort_by(|a, b| text::natural(&a.name, &b.name));
    nodes
}
