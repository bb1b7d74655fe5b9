//! Several workloads that must all run at once, in a namespace of their own. `packing` is for more than one node.

use std::collections::BTreeMap;

use super::filters::attempt::stays;
use super::filters::resources;
use super::probe::Probe;
use super::reason::Reason;
use super::scene::Scene;
use crate::fleet::needs::{Footprint, HostPort};
use crate::fleet::spec::PodTerm;
use crate::fleet::{Needs, Node, Pod};

/// No namespace has this name, so nothing in the scene is taken for the group's own.
const OWN_NAMESPACE: &str = "(its own)";

pub struct Member {
    pub title: String,
    pub needs: Needs,
    pub replicas: u32,
    /// A DaemonSet has a pod on each node that allows one.
    pub is_on_every_node: bool,
    pub stay: Stay,
}

impl Member {
    /// The terms of its required anti-affinity that select the other's pods.
    pub(super) fn terms_against<'a>(
        &'a self,
        other: &'a Self,
    ) -> impl Iterator<Item = &'a PodTerm> {
        let terms = self.needs.spec.affinity.pod_anti_affinity.required.iter();
        terms.filter(|term| {
            let selector = term.label_selector.as_ref();
            is_about_its_own(term) && selector.is_some_and(|it| it.matches(&other.needs.labels))
        })
    }

    pub(super) fn port_shared_with(&self, other: &Self) -> Option<&HostPort> {
        let is_taken = |port: &&HostPort| {
            other
                .needs
                .footprint
                .ports
                .iter()
                .any(|theirs| theirs.clashes(port))
        };
        self.needs.footprint.ports.iter().find(is_taken)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stay {
    ForGood,
    /// It ends before the members with another number begin.
    During(usize),
}

/// Why a member cannot share a node with another, or with its own replicas.
pub struct Conflict {
    /// The member's position.
    pub member: usize,
    /// The field of its pod template that says so.
    pub field: &'static str,
    pub why: String,
}

pub struct Group<'a> {
    pub(super) scene: Scene<'a>,
    pub(super) members: Vec<(Member, Probe<'a>)>,
    /// Why its members cannot share any node.
    pub conflicts: Vec<String>,
}

impl<'a> Group<'a> {
    pub fn new(scene: &Scene<'a>, members: Vec<Member>) -> Self {
        let conflicts = conflicts(&members).into_iter().map(|it| it.why).collect();
        let with_probe = |member: Member| {
            let probe = Probe::new(scene, &towards_others(&member.needs)).pinned();
            (member, probe)
        };
        Self {
            scene: scene.clone(),
            members: members.into_iter().map(with_probe).collect(),
            conflicts,
        }
    }

    pub fn looks_at_other_nodes(&self) -> bool {
        self.members
            .iter()
            .any(|(_, probe)| probe.looks_at_other_nodes())
    }

    /// Every reason why they do not all fit the node at once, in place of the `leaving` pods.
    pub fn check(&self, node: &Node, leaving: &[&Pod], with_passing: bool) -> Vec<Reason> {
        let mut reasons: Vec<Reason> = self
            .conflicts
            .iter()
            .cloned()
            .map(Reason::Conflict)
            .collect();
        for (member, probe) in &self.members {
            if member.replicas == 0 || (member.stay != Stay::ForGood && !with_passing) {
                continue;
            }
            for reason in probe.check(node, leaving) {
                if !reason.is_about_room() && !reasons.contains(&reason) {
                    reasons.push(reason);
                }
            }
        }
        let mut stays: Vec<Stay> = self.members.iter().map(|(member, _)| member.stay).collect();
        stays.retain(|stay| with_passing && *stay != Stay::ForGood);
        let lack_during = |stay: Stay| {
            let passing = self
                .members
                .iter()
                .filter(move |(member, _)| member.stay == stay && stay != Stay::ForGood);
            self.lack_of_room(
                node,
                leaving,
                passing.map(|(member, _)| (&member.needs.footprint, member.replicas)),
            )
        };
        let mut lacks = stays.into_iter().chain([Stay::ForGood]).map(lack_during);
        reasons.extend(lacks.find(|lack| !lack.is_empty()).unwrap_or_default());
        reasons
    }

    /// What the node lacks for those that run for good, and for so many more pods of each of these.
    pub fn lack_of_room<'f>(
        &'f self,
        node: &Node,
        leaving: &[&Pod],
        more: impl Iterator<Item = (&'f Footprint, u32)>,
    ) -> Vec<Reason> {
        let lasting = self
            .members
            .iter()
            .filter(|(member, _)| member.stay == Stay::ForGood);
        let mut pods = 0;
        let mut requests: BTreeMap<&str, i64> = BTreeMap::new();
        for (footprint, count) in lasting
            .map(|(member, _)| (&member.needs.footprint, member.replicas))
            .chain(more)
        {
            pods += i64::from(count);
            for (resource, amount) in footprint.requests.iter() {
                let total = requests.entry(resource).or_default();
                *total = total.saturating_add(amount.saturating_mul(count.into()));
            }
        }
        let mut residents = self.scene.pods_on(node).to_vec();
        residents.retain(|pod| stays(pod, leaving));
        resources::lack(node, &residents, pods, requests.into_iter())
    }

    /// The members' rules that no preview can judge.
    pub fn unchecked(&self) -> Vec<String> {
        let mut doubts = Vec::new();
        for doubt in self.members.iter().flat_map(|(_, probe)| probe.unchecked()) {
            if !doubts.contains(&doubt) {
                doubts.push(doubt);
            }
        }
        doubts
    }
}

/// The pod without its claims and its rules about its own namespace, which are judged apart.
fn towards_others(needs: &Needs) -> Needs {
    let mut spec = needs.spec.clone();
    spec.volumes
        .retain(|volume| volume.persistent_volume_claim.is_none());
    spec.affinity
        .pod_affinity
        .required
        .retain(|term| !is_about_its_own(term));
    spec.affinity
        .pod_anti_affinity
        .required
        .retain(|term| !is_about_its_own(term));
    Needs::new(OWN_NAMESPACE, needs.labels.clone(), spec)
}

fn is_about_its_own(term: &PodTerm) -> bool {
    term.namespaces.is_empty() && term.namespace_selector.is_none()
}

pub fn conflicts(members: &[Member]) -> Vec<Conflict> {
    let mut conflicts = Vec::new();
    for (index, member) in members.iter().enumerate().filter(|(_, it)| it.replicas > 0) {
        let others = members.iter().enumerate().filter(|(other_index, other)| {
            let are_there_together =
                member.stay == other.stay || member.stay.min(other.stay) == Stay::ForGood;
            are_there_together && other.replicas > u32::from(*other_index == index)
        });
        conflicts.extend(
            others
                .filter_map(|(_, other)| conflict(index, member, other))
                .next(),
        );
    }
    conflicts
}

fn conflict(position: usize, member: &Member, other: &Member) -> Option<Conflict> {
    let title = &member.title;
    let whom = if *title == other.title {
        "its other replicas"
    } else {
        &other.title
    };
    if member.terms_against(other).next().is_some() {
        return Some(Conflict {
            member: position,
            field: "spec.affinity.podAntiAffinity",
            why: format!("{title} has required anti-affinity to {whom}"),
        });
    }
    let port = member.port_shared_with(other)?;
    Some(Conflict {
        member: position,
        field: "spec.containers",
        why: format!("{title} shares the host port {port} with {whom}"),
    })
}
