//! Handing every store to one plain DaemonSet.

use super::{Edit, Effect, Rejection};
use crate::fleet::selector::{NodeTerm, NodeTerms, Operator, Requirement};
use crate::fleet::write::Kind;
use crate::fleet::{Meta, PlainWorkload, Selector, text};
use crate::placement;
use crate::rollout::adoption::{self, Adoption};
use crate::rollout::codec::Chunked;
use crate::rollout::record::Course;
use crate::rollout::release::Outcome;
use crate::rollout::workload::{Workload, is_the_users};
use crate::rollout::{State, configs, handover, start};

impl Edit<'_> {
    pub(super) fn eject(&mut self, name: &str) -> Result<Effect, Rejection> {
        let (record, invalid) = (&self.survey.record, |cause: String| {
            Err(Rejection::Invalid(cause))
        });
        let (release, adopted) = (&record.release, record.adoption.as_ref());
        let live = self.fleet.daemon_sets.get(name);
        let unhanded = self.survey.names(|store| {
            matches!(
                store.state,
                State::Gone | State::Held | State::Drifted | State::Failing
            )
        });
        let behind =
            self.all(|entry, _| adopted.is_some() && entry.ran() == Some(adoption::RELEASE));
        match adopted {
            Some(old) if old.name != name || old.kind() != Kind::DaemonSet => {
                return invalid(format!(
                    "{} still has {}: eject to that if it is a DaemonSet, or delete it first",
                    record.name,
                    old.title()
                ));
            }
            Some(old) if old.ejecting => {
                return Ok(Effect::new(
                    format!("{} is already on its way to {}", record.name, old.title()),
                    Vec::new(),
                ));
            }
            None if live.is_some() => {
                return invalid(format!(
                    "daemonset/{name} exists, and is not this rollout's"
                ));
            }
            _ if let Some(why) = self.fleet.daemon_sets.gap() => return invalid(why.to_owned()),
            _ if release.outcome != Outcome::Complete || record.brake.is_some() => {
                return invalid(format!(
                    "release {} is {}, and only a complete one is handed over",
                    release.number, self.survey.phase
                ));
            }
            _ if let Some(detail) = release.workload.holes().used.first() => {
                return invalid(format!(
                    "release {} uses ${{store.{detail}}}, and a DaemonSet gives every store the same pod",
                    release.number
                ));
            }
            _ if !unhanded.is_empty() => {
                return invalid(format!(
                    "first `prune` the stores that are gone, `unhold` the held, and `retry --nodes` the drifted or failing: {}",
                    text::some_of(&unhanded, 6)
                ));
            }
            _ if !behind.is_empty() => {
                return Err(Rejection::NotYet(format!(
                    "first `run --once`, to bring release {} to the stores that never got it: {}",
                    release.number,
                    text::some_of(&self.names(&behind, |_| true), 6)
                )));
            }
            _ => {}
        }
        let blank = PlainWorkload::blank(Kind::DaemonSet, Meta::default());
        let restored = adopted
            .zip(live)
            .map(|(old, live)| live.clone().with_spec(&old.original));
        let mut plain = restored.unwrap_or_else(|| blank.clone());
        // An adopted DaemonSet may serve other nodes too, and would drop their pods at once.
        self.fill(
            &mut plain,
            &if live.is_some() {
                Selector::default()
            } else {
                record.settings().fleet.clone()
            },
        );
        let (outside, lost) = self.outsiders(live, &plain);
        if !lost.is_empty() {
            return invalid(format!(
                "with the template of release {}, daemonset/{name} would leave nodes that are no stores: {}",
                release.number,
                text::some_of(&lost, 6)
            ));
        }
        let original = Chunked::new(plain.spec());
        self.next.adoption = Some(Adoption {
            name: name.to_owned(),
            replica_set: None,
            revision: None,
            original,
            accepted: adopted.and_then(|old| old.accepted),
            ejecting: true,
            outdated: live.map(handover::template_generation),
        });
        self.next
            .earlier
            .retain(|earlier| earlier.number != adoption::RELEASE);
        self.next.earlier.insert(
            0,
            start::release_zero(release, Workload::clone(&release.workload)),
        );
        for entry in &mut self.next.stores {
            entry.course = Course::RolledBack;
            entry.recall(Some(adoption::RELEASE));
        }
        let mut effect = Effect::new(
            format!(
                "Hand release {} of {} to daemonset/{name}",
                release.number, record.name
            ),
            self.survey.names(|_| true),
        );
        let before = adopted
            .zip(live)
            .map_or(blank, |(old, live)| live.clone().with_spec(&old.original));
        effect.diff = before.diff(&plain);
        effect.notes.push(format!(
            "each store's pod is replaced, {} at a time; then the records are dropped",
            record.settings().max_in_flight
        ));
        effect.note(
            &self.survey.names(|store| !store.online),
            "offline, which it waits for",
        );
        effect.warnings.extend((!outside.is_empty()).then(|| {
            format!(
                "in the end the DaemonSet's own strategy replaces its pods on nodes that are no stores: {}",
                text::some_of(&outside, 6)
            )
        }));
        Ok(effect)
    }

    /// The nodes outside the fleet on which `live` has a pod, and those of them that `next` may not stay on.
    fn outsiders(
        &self,
        live: Option<&PlainWorkload>,
        next: &PlainWorkload,
    ) -> (Vec<String>, Vec<String>) {
        let record = &self.survey.record;
        let pods = self
            .fleet
            .plain_pods
            .iter()
            .filter(|pod| pod.is_live() && live.is_some_and(|live| live.owns(pod)));
        let nodes = pods.filter_map(|pod| self.fleet.nodes.get(pod.node.as_ref()?));
        let mut nodes: Vec<_> = nodes
            .filter(|node| record.position(&node.name).is_none())
            .collect();
        nodes.sort_by(|a, b| text::natural(&a.name, &b.name));
        let needs = next.template().needs(&record.namespace).unwrap_or_default();
        let lost = nodes.iter().filter(|node| !placement::keeps(&needs, node));
        (
            nodes.iter().map(|node| node.name.clone()).collect(),
            lost.map(|node| node.name.clone()).collect(),
        )
    }

    /// Gives a DaemonSet the release's template, kept to `fleet`.
    fn fill(&self, plain: &mut PlainWorkload, fleet: &Selector) {
        let (record, workload) = (&self.survey.record, &self.survey.record.release.workload);
        let mut template = workload.template.clone();
        configs::attach(
            &workload.configs,
            &record.name,
            &record.namespace,
            &mut template,
        );
        let mut labels = template.labels();
        labels.retain(is_the_users);
        template.set_labels(&labels);
        let pairs = fleet
            .match_labels
            .iter()
            .map(|(key, value)| Requirement::new(key, Operator::In, [value]));
        let within: Vec<_> = pairs
            .chain(fleet.match_expressions.iter().cloned())
            .collect();
        if !within.is_empty() {
            let mut terms = template.node_terms().map_or_else(
                || vec![NodeTerm::default()],
                |terms| terms.node_selector_terms,
            );
            terms
                .iter_mut()
                .for_each(|term| term.match_expressions.extend(within.clone()));
            template.set_node_terms(Some(NodeTerms {
                node_selector_terms: terms,
            }));
        }
        plain.set_template(&template);
        plain.default_selector(&labels.into());
    }
}
