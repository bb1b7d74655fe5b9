//! Laying a group's pods out over several nodes.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::iter;

use super::filters::resources;
use super::group::{Group, Member, Stay};
use super::reason::Reason;
use crate::fleet::{Node, Pod, text};

/// A search that has tried this many places gives up. A store's few nodes take far fewer.
const MOST_TRIES: usize = 20_000;
const NODES_NAMED: usize = 3;

pub struct Packing<'a> {
    members: Vec<&'a Member>,
    nodes: &'a [&'a Node],
    /// For each node, the pods that stay there.
    residents: Vec<Vec<&'a Pod>>,
    /// For each member, the positions of the nodes that it could go to if there were room, or why there is none.
    candidates: Vec<Result<Vec<usize>, Reason>>,
}

/// One pod to place: its member's position, and the positions of the nodes that may take it.
type Wanted<'a> = (usize, &'a [usize]);

impl<'a> Packing<'a> {
    /// The `leaving` pods make way. `reaches` tells whether the volumes of the member at a position reach a node.
    pub fn new(
        group: &'a Group<'a>,
        nodes: &'a [&'a Node],
        leaving: &[&Pod],
        reaches: impl Fn(usize, &Node) -> bool,
    ) -> Self {
        let is_leaving = |pod: &&Pod| leaving.iter().any(|it| it.meta.uid == pod.meta.uid);
        let (mut residents, mut leavers) = (Vec::new(), Vec::new());
        for node in nodes {
            let (gone, staying): (Vec<&Pod>, Vec<&Pod>) = group
                .scene
                .pods_on(node)
                .iter()
                .copied()
                .partition(is_leaving);
            residents.push(staying);
            leavers.push(gone);
        }
        let mut candidates = Vec::new();
        for (position, (member, probe)) in group.members.iter().enumerate() {
            let obstacle = |(node, gone): (&&Node, &Vec<&Pod>)| {
                let mut reasons = probe.check(node, gone).into_iter();
                let lasting =
                    reasons.find(|reason| !reason.is_about_room() && !reason.follows_link());
                let out_of_reach = || Reason::Conflict("its volumes are out of reach".to_owned());
                lasting.or_else(|| (!reaches(position, node)).then(out_of_reach))
            };
            let obstacles: Vec<Option<Reason>> = nodes.iter().zip(&leavers).map(obstacle).collect();
            candidates.push(open_nodes(member, nodes, &obstacles));
        }
        Self {
            members: group.members.iter().map(|(member, _)| member).collect(),
            nodes,
            residents,
            candidates,
        }
    }

    /// Why its members do not all fit at once. Those that pass, such as Jobs, count only `with_passing`.
    pub fn check(&self, with_passing: bool) -> Option<Reason> {
        let mut stays: Vec<Stay> = self.members.iter().map(|member| member.stay).collect();
        stays.retain(|stay| with_passing && *stay != Stay::ForGood);
        let mut turns = iter::once(Stay::ForGood).chain(stays);
        turns.find_map(|stay| self.lay_out(stay, &[]).err())
    }

    /// Why those that run for good do not fit with one more pod of each of the members at these positions.
    pub fn check_surge(&self, surging: &[usize]) -> Option<Reason> {
        self.lay_out(Stay::ForGood, surging).err()
    }

    fn lay_out(&self, stay: Stay, surging: &[usize]) -> Result<(), Reason> {
        let mut pods: Vec<Wanted> = Vec::new();
        for (position, member) in self.members.iter().enumerate() {
            if member.replicas == 0 || (member.stay != Stay::ForGood && member.stay != stay) {
                continue;
            }
            let open = self.candidates[position]
                .as_deref()
                .map_err(Reason::clone)?;
            if member.is_on_every_node {
                pods.extend(open.chunks(1).map(|only| (position, only)));
            } else {
                pods.extend(iter::repeat_n((position, open), member.replicas as usize));
            }
            if surging.contains(&position) {
                pods.push((position, open));
            }
        }
        // The pods with the least choice, and the largest, go first.
        pods.sort_by_key(|(position, open)| {
            let requests = &self.members[*position].needs.footprint.requests;
            (
                open.len(),
                Reverse((requests.get("cpu"), requests.get("memory"))),
                *position,
            )
        });
        let mut search = Search {
            packing: self,
            placed: Vec::new(),
            tries: 0,
            stuck: None,
        };
        if search.place(&pods) {
            return Ok(());
        }
        let why = search.stuck.map(|(_, why)| why).unwrap_or_default();
        Err(Reason::NoLayout(format!(
            "{} cannot hold every pod: {why}",
            text::count(self.nodes.len(), "node")
        )))
    }
}

fn open_nodes(
    member: &Member,
    nodes: &[&Node],
    obstacles: &[Option<Reason>],
) -> Result<Vec<usize>, Reason> {
    let open: Vec<usize> = (0..nodes.len())
        .filter(|at| obstacles[*at].is_none())
        .collect();
    if !open.is_empty() {
        return Ok(open);
    }
    let each = nodes
        .iter()
        .zip(obstacles.iter().flatten())
        .take(NODES_NAMED);
    let each: Vec<String> = each
        .map(|(node, reason)| format!("on {}, {reason}", node.name))
        .collect();
    let why = format!("{} fits no node: {}", member.title, each.join("; "));
    if obstacles.iter().flatten().all(Reason::is_on_the_node) {
        Err(Reason::Conflict(why))
    } else {
        Err(Reason::NoLayout(why))
    }
}

struct Search<'a> {
    packing: &'a Packing<'a>,
    /// Each pod so far, as the positions of its member and of its node.
    placed: Vec<(usize, usize)>,
    tries: usize,
    /// How many pods the furthest try had placed, and what stopped the next.
    stuck: Option<(usize, String)>,
}

impl Search<'_> {
    fn place(&mut self, pods: &[Wanted]) -> bool {
        let Some((&(member, open), rest)) = pods.split_first() else {
            return true;
        };
        for &node in open {
            self.tries += 1;
            if self.tries > MOST_TRIES {
                return false;
            }
            if let Some(why) = self.obstacle(member, node) {
                self.note(member, node, &why);
                continue;
            }
            self.placed.push((member, node));
            if self.place(rest) {
                return true;
            }
            self.placed.pop();
        }
        false
    }

    fn note(&mut self, member: usize, node: usize, why: &str) {
        let depth = self.placed.len();
        if self
            .stuck
            .as_ref()
            .is_none_or(|(furthest, _)| *furthest < depth)
        {
            let (title, name) = (
                &self.packing.members[member].title,
                &self.packing.nodes[node].name,
            );
            self.stuck = Some((depth, format!("for {title} on {name}, {why}")));
        }
    }

    fn obstacle(&self, member: usize, at: usize) -> Option<String> {
        let Packing { members, nodes, .. } = self.packing;
        let own = members[member];
        let mut here = vec![own];
        for &(other, there) in &self.placed {
            let other = members[other];
            let shares = |key: &str| {
                let domain = nodes[at].labels.get(key);
                domain.is_some() && domain == nodes[there].labels.get(key)
            };
            if own
                .terms_against(other)
                .chain(other.terms_against(own))
                .any(|term| shares(&term.topology_key))
            {
                return Some(format!(
                    "required anti-affinity to a pod of {}",
                    other.title
                ));
            }
            if there != at {
                continue;
            }
            if let Some(port) = own.port_shared_with(other) {
                return Some(format!("a pod of {} has the host port {port}", other.title));
            }
            here.push(other);
        }
        let mut requests: BTreeMap<&str, i64> = BTreeMap::new();
        for (resource, amount) in here
            .iter()
            .flat_map(|member| member.needs.footprint.requests.iter())
        {
            let total = requests.entry(resource).or_default();
            *total = total.saturating_add(amount);
        }
        let lack = resources::lack(
            nodes[at],
            &self.packing.residents[at],
            here.len() as i64,
            requests.into_iter(),
        );
        lack.first().map(Reason::to_string)
    }
}
