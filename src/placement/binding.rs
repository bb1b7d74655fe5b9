//! Whether claims that are yet to be made can be bound on a store's nodes.

use std::collections::HashMap;

use super::filters::volumes;
use super::reason::Reason;
use crate::fleet::quantity::Quantity;
use crate::fleet::selector::Operator;
use crate::fleet::stack::{ClaimRequest, StorageClass};
use crate::fleet::surroundings::Disk;
use crate::fleet::{Fleet, Node, labels};

pub struct Binder<'a> {
    fleet: &'a Fleet,
    /// The free volumes, under the one host that reaches each. The others are under the empty name.
    free: HashMap<&'a str, Vec<&'a Disk>>,
}

impl<'a> Binder<'a> {
    pub fn new(fleet: &'a Fleet) -> Self {
        let mut free: HashMap<&str, Vec<&Disk>> = HashMap::new();
        for disk in fleet.disks.iter().filter(|disk| disk.offer.is_some()) {
            free.entry(only_host(disk).unwrap_or_default())
                .or_default()
                .push(disk);
        }
        Self { fleet, free }
    }

    /// For a claim that is bound to this volume already.
    pub fn check_bound(&self, claim: &str, volume: &str, node: &Node) -> Option<Reason> {
        let unmet = volumes::unmet(self.fleet.disks.get(volume)?, node).next()?;
        let claim = claim.to_owned();
        Some(Reason::VolumeOutOfReach { claim, unmet })
    }

    /// For claims that are not bound, each with its namespace. No two of them get the same volume.
    pub fn check(&self, claims: &[(&str, ClaimRequest)], nodes: &[&Node]) -> Vec<Reason> {
        if self.why_unchecked().is_some() {
            return Vec::new();
        }
        let mut taken = Vec::new();
        let mut check = |(namespace, claim): &(&str, ClaimRequest)| {
            let why = self.bind(claim, namespace, nodes, &mut taken).err()?;
            Some(Reason::ClaimUnusable {
                claim: claim.name.clone(),
                why: format!("cannot be bound: {why}").into(),
            })
        };
        claims.iter().filter_map(&mut check).collect()
    }

    pub fn why_unchecked(&self) -> Option<&'a str> {
        self.fleet
            .stacks
            .storage_classes
            .gap()
            .or(self.fleet.disks.gap())
    }

    fn bind(
        &self,
        claim: &ClaimRequest,
        namespace: &str,
        nodes: &[&Node],
        taken: &mut Vec<&'a str>,
    ) -> Result<(), String> {
        let class = self.class_of(claim);
        let class_name = claim
            .class
            .as_deref()
            .or(class.map(|class| &*class.meta.name))
            .unwrap_or_default();
        let suits = |disk: &&&Disk| suits(disk, claim, class_name, namespace);
        let is_in_reach = |disk: &Disk| {
            nodes
                .iter()
                .any(|node| volumes::unmet(disk, node).next().is_none())
        };
        let hosts = nodes
            .iter()
            .map(|node| node.labels.get(labels::HOSTNAME).unwrap_or(&node.name));
        let mut candidates = hosts
            .chain([""])
            .filter_map(|host| self.free.get(host))
            .flatten()
            .filter(suits);
        let found = candidates.find(|disk| is_in_reach(disk) && !taken.contains(&&*disk.meta.name));

        let Some(&disk) = found else {
            return match class.filter(|class| class.provisions && claim.volume.is_none()) {
                Some(class) => check_provisions_on(class, nodes),
                None => Err(why_no_volume(claim, class_name, class.is_some())),
            };
        };
        taken.push(&disk.meta.name);
        let is_its_own = disk
            .offer
            .as_ref()
            .is_some_and(|offer| offer.reserved_for.is_some());
        let is_bound_blindly = !is_its_own && !class.is_some_and(|class| class.waits_for_a_pod);
        if is_bound_blindly
            && self
                .free
                .values()
                .flatten()
                .filter(suits)
                .any(|disk| !is_in_reach(disk))
        {
            return Err(
                "it may get another store's volume, unless its storage class has \
                        volumeBindingMode: WaitForFirstConsumer"
                    .to_owned(),
            );
        }
        Ok(())
    }

    fn class_of(&self, claim: &ClaimRequest) -> Option<&'a StorageClass> {
        let classes = &self.fleet.stacks.storage_classes;
        match &claim.class {
            Some(name) => classes.get(name),
            None => classes
                .iter()
                .filter(|class| class.is_default)
                .max_by_key(|class| class.meta.created),
        }
    }
}

fn suits(disk: &Disk, claim: &ClaimRequest, class: &str, namespace: &str) -> bool {
    let Some(offer) = &disk.offer else {
        return false;
    };
    let bytes = claim.size.parse().map_or(0, Quantity::units);
    let reserved = offer.reserved_for.as_ref();
    offer.class == class
        && offer.bytes >= bytes
        && claim
            .access_modes
            .iter()
            .all(|mode| offer.access_modes.contains(mode))
        && claim
            .volume
            .as_ref()
            .is_none_or(|wanted| *wanted == disk.meta.name)
        && claim.selector.matches(&disk.meta.labels)
        && reserved
            .is_none_or(|(its_namespace, name)| its_namespace == namespace && *name == claim.name)
}

fn check_provisions_on(class: &StorageClass, nodes: &[&Node]) -> Result<(), String> {
    let allowed = class.allowed_nodes.as_ref();
    if allowed.is_none_or(|terms| {
        nodes
            .iter()
            .any(|node| terms.matches(&node.name, &node.labels))
    }) {
        return Ok(());
    }
    Err(format!(
        "the storage class {} makes no volume for this node",
        class.meta.name
    ))
}

fn why_no_volume(claim: &ClaimRequest, class: &str, class_exists: bool) -> String {
    let none_free = format!("no free volume of {} is in reach", claim.size);
    match (class, &claim.class) {
        _ if class_exists => format!("{none_free}, and the storage class {class} makes none"),
        ("", None) => format!("{none_free}, and the cluster has no default storage class"),
        ("", Some(_)) => none_free,
        _ => format!("{none_free}, and there is no storage class {class}"),
    }
}

/// A local volume names its one node so.
fn only_host(disk: &Disk) -> Option<&str> {
    let [term] = disk.affinity.as_ref()?.node_selector_terms.as_slice() else {
        return None;
    };
    let mut requirements = term.match_expressions.iter();
    let on_host =
        requirements.find(|it| it.key == labels::HOSTNAME && it.operator == Operator::In)?;
    match on_host.values.as_slice() {
        [host] => Some(host),
        _ => None,
    }
}
