//! A whole stack, tried on one store.

use super::outcome::Fit;
use crate::fleet::stack::{Category, ClaimRequest, Live, LiveState};
use crate::fleet::{Needs, Node, Pod, text};
use crate::placement::binding::Binder;
use crate::placement::group::{Group, Member, Stay};
use crate::placement::packing::Packing;
use crate::placement::{Reason, overlap};
use crate::rollout::health::{Observed, StackObjects};
use crate::rollout::render::stack::Plan;
use crate::rollout::spec::stack::{Component, Occasion, Scope};
use crate::rollout::spec::{Site, Stack, Strategy, placeholder};
use std::ptr;

pub struct StackTrial<'a> {
    pub plan: &'a Plan<'a>,
    pub strategy: Strategy,
    pub may_adopt: bool,
    /// They are in the order of `Stack::with_pods`.
    pub needs: &'a [Needs],
    pub group: &'a Group<'a>,
    pub binder: &'a Binder<'a>,
    pub site: &'a Site<'a>,
    pub observed: &'a Observed<'a>,
    pub objects: &'a StackObjects<'a>,
}

/// The stack's workloads and Jobs, as the scheduler's rules see them.
pub fn members(stack: &Stack, needs: &[Needs]) -> Vec<Member> {
    let step_of = |job: &Component| {
        let position = stack.position_of(job).unwrap_or_default();
        let steps = [Occasion::Upgrade, Occasion::Install]
            .into_iter()
            .flat_map(|it| stack.steps(it));
        steps.take_while(|step| !step.contains(&position)).count()
    };
    let member = |(component, needs): (&Component, &Needs)| Member {
        title: component.title(),
        needs: needs.clone(),
        replicas: component.replicas,
        is_on_every_node: component.category() == Category::DaemonSet,
        stay: if component.category().keeps_running() {
            Stay::ForGood
        } else {
            Stay::During(step_of(component))
        },
    };
    stack
        .with_pods()
        .into_iter()
        .zip(needs)
        .map(member)
        .collect()
}

impl StackTrial<'_> {
    pub fn fit(&self, with_jobs: bool) -> Fit {
        let nodes = self.usable_nodes();
        let all: Vec<(&Component, &Needs)> = self
            .plan
            .stack
            .with_pods()
            .into_iter()
            .zip(self.needs)
            .collect();
        let changing: Vec<_> = all
            .iter()
            .copied()
            .filter(|(component, _)| self.is_changing(component))
            .collect();
        let mut fit = Fit {
            reasons: self.check_pods(&nodes, with_jobs),
            rests_on_other_stores: self.group.looks_at_other_nodes(),
            brings_images: changing
                .iter()
                .any(|(_, needs)| self.lacks_an_image_of(needs)),
            ..Fit::default()
        };
        let components = self.plan.stack.components().iter();
        let claims = components.flat_map(|it| it.claims.iter().map(|claim| (&it.scope, claim)));
        fit.reasons.extend(self.check_claims(claims, &nodes));

        // With no template changing, it is a restart that is being weighed.
        let mut replaced = if changing.is_empty() { all } else { changing };
        replaced.retain(|(it, _)| {
            it.category().keeps_running()
                && self
                    .objects
                    .find(it)
                    .or(self.objects.find_existing(it))
                    .is_some()
        });
        fit.gap = replaced
            .iter()
            .find_map(|(component, needs)| self.why_gap(component, needs));
        replaced.retain(|(component, needs)| self.surges(component, needs));
        let crowded = self
            .check_surge(&nodes, &replaced)
            .filter(|_| fit.reasons.is_empty())
            .map(|reason| format!("beside the old pods, {reason}"));
        match self.strategy {
            Strategy::KillFirst if !replaced.is_empty() => {
                fit.kill_first = Some("the strategy is kill-first".to_owned())
            }
            Strategy::KillFirst => {}
            Strategy::Auto => fit.kill_first = crowded,
            Strategy::Surge => {
                fit.unfit = crowded.map(|why| format!("the strategy is surge, and {why}"))
            }
        }
        fit.unfit = self.why_taken().or(fit.unfit);
        fit
    }

    fn why_taken(&self) -> Option<String> {
        let titles: Vec<String> = self
            .objects
            .in_the_way(self.plan.stack)
            .into_iter()
            .map(Live::title)
            .collect();
        (!titles.is_empty() && !self.may_adopt).then(|| {
            format!(
                "it has {} already, which `start --adopt existing` takes over",
                text::some_of(&titles, 3)
            )
        })
    }

    /// A store that is offline is judged as it will be when it is back.
    fn usable_nodes(&self) -> Vec<&Node> {
        let is_online = self.site.is_online();
        self.site
            .nodes()
            .filter(|node| node.ready || !is_online)
            .collect()
    }

    fn check_pods(&self, nodes: &[&Node], with_jobs: bool) -> Vec<Reason> {
        match self.site.lone_node() {
            Some(node) => self.group.check(node, &self.observed.pods, with_jobs),
            None => Vec::from_iter(self.packing(nodes).check(with_jobs)),
        }
    }

    fn check_surge(&self, nodes: &[&Node], surging: &[(&Component, &Needs)]) -> Option<Reason> {
        if let Some(node) = self.site.lone_node() {
            let surge = surging.iter().map(|(_, needs)| (&needs.footprint, 1));
            return self
                .group
                .lack_of_room(node, &self.observed.pods, surge)
                .into_iter()
                .next();
        }
        let all = self.plan.stack.with_pods();
        let surges = |at: &usize| {
            surging
                .iter()
                .any(|(component, _)| ptr::eq(*component, all[*at]))
        };
        let positions: Vec<usize> = (0..all.len()).filter(surges).collect();
        self.packing(nodes).check_surge(&positions)
    }

    fn packing<'n>(&'n self, nodes: &'n [&'n Node]) -> Packing<'n> {
        let members = self.plan.stack.with_pods();
        // A claim that binds nowhere has a reason of its own.
        let reaches = |member: usize, node: &Node| {
            let claims = self
                .plan
                .stack
                .claims_shared_by_the_pods_of(members[member]);
            let binds_on =
                |nodes: &[&Node]| self.check_claims(claims.iter().copied(), nodes).is_empty();
            binds_on(&[node]) || !binds_on(nodes)
        };
        let mut leaving = self.observed.pods.clone();
        let is_to_be_adopted =
            |pod: &&Pod| self.objects.existing.iter().any(|live| live.has_made(pod));
        leaving.extend(
            self.site
                .look()
                .iter()
                .flat_map(|look| look.fleet.neighbours.iter())
                .filter(is_to_be_adopted),
        );
        Packing::new(self.group, nodes, &leaving, reaches)
    }

    fn is_changing(&self, component: &Component) -> bool {
        let position = self.plan.stack.position_of(component);
        let wanted = position.map(|position| self.plan.marks(position).template);
        let live = self.objects.find(component);
        live.map(|live| live.marks.template) != wanted
    }

    fn lacks_an_image_of(&self, needs: &Needs) -> bool {
        let is_there = |image: &str| {
            let mut containers = self.observed.pods.iter().flat_map(|pod| &pod.containers);
            containers.any(|container| container.image == image && container.image_id.is_some())
        };
        let mut wanted = needs
            .spec
            .containers
            .iter()
            .chain(&needs.spec.init_containers);
        wanted.any(|container| !is_there(&container.image))
    }

    fn surges(&self, component: &Component, needs: &Needs) -> bool {
        component.object.surges(component.category())
            && self.why_no_overlap(component, needs).is_none()
    }

    fn why_no_overlap(&self, component: &Component, needs: &Needs) -> Option<String> {
        let is_left_to_rollwave =
            self.strategy == Strategy::Auto && component.category() == Category::Deployment;
        overlap::forbidden_by(needs).filter(|_| is_left_to_rollwave)
    }

    /// Why the workload has no ready pod for a while, however much room there is.
    fn why_gap(&self, component: &Component, needs: &Needs) -> Option<String> {
        let title = component.title();
        if let Some(why) = self.why_no_overlap(component, needs) {
            return Some(format!("{title}: {why}"));
        }
        let has_another_pod = component.replicas > 1 && !component.object.asks_to_recreate();
        let has_a_gap = !component.object.surges(component.category())
            && !has_another_pod
            && component.replicas > 0;
        has_a_gap.then(|| format!("{title} stops its pod before it starts the next"))
    }

    fn check_claims<'c>(
        &self,
        claims: impl Iterator<Item = (&'c Scope, &'c ClaimRequest)>,
        nodes: &[&Node],
    ) -> Vec<Reason> {
        let mut reasons = Vec::new();
        let mut unbound = Vec::new();
        for (scope, claim) in claims {
            let live = self
                .objects
                .of(Category::Claim)
                .find(|live| live.meta.name == claim.name && scope.holds(&live.meta.namespace));
            let Some(LiveState::Claim {
                volume: Some(volume),
                ..
            }) = live.map(|live| &live.state)
            else {
                unbound.push((
                    scope.namespace_or(self.site.namespace()),
                    self.filled(claim),
                ));
                continue;
            };
            let on_each = nodes
                .iter()
                .map(|node| self.binder.check_bound(&claim.name, volume, node));
            let on_all: Option<Vec<Reason>> = on_each.collect();
            reasons.extend(on_all.into_iter().flatten().next());
        }
        reasons.extend(self.binder.check(&unbound, nodes));
        reasons
    }

    fn filled(&self, claim: &ClaimRequest) -> ClaimRequest {
        let fill = |text: &str| placeholder::fill(text, false, &|detail| self.plan.value(detail));
        let mut filled = claim.clone();
        filled.class = claim.class.as_deref().map(fill);
        filled.volume = claim.volume.as_deref().map(fill);
        filled.size = fill(&claim.size);
        filled.selector.match_labels = claim
            .selector
            .match_labels
            .iter()
            .map(|(key, text)| (key, fill(text)))
            .collect();
        for value in filled
            .selector
            .match_expressions
            .iter_mut()
            .flat_map(|it| &mut it.values)
        {
            *value = fill(value);
        }
        filled
    }
}
