//! The simulated stores: their nodes, their links and their clocks.

use jiff::Timestamp;

use super::world::{Job, World};
use crate::fleet::node::{Effect, Taint, UNREACHABLE};
use crate::fleet::resources::{Quantities, Resources};
use crate::fleet::{Change, Event, Node, labels};

const ZONES: [&str; 5] = ["central", "east", "north", "south", "west"];
pub(super) const HARDWARE: &str = "example.com/hardware";

impl World {
    pub fn store_name(number: usize) -> String {
        format!("store-{number:04}")
    }

    pub fn open_store(&mut self, number: usize) {
        let name = Self::store_name(number);
        let arch = if number.is_multiple_of(50) {
            "arm64"
        } else {
            "amd64"
        };
        let hardware = if number % 7 == 3 { "mk2" } else { "mk3" };
        let labels = [
            (labels::HOSTNAME, name.as_str()),
            (labels::ARCH, arch),
            (labels::ZONE, ZONES[number % ZONES.len()]),
            (HARDWARE, hardware),
        ];
        let node = Node {
            labels: labels.into_iter().collect(),
            name,
            ready: true,
            since: Some(self.now),
            boot_id: format!("boot-{number}").into(),
            allocatable: allocatable(),
            max_pods: 110,
            ..Node::default()
        };
        self.emit(Event::Node(Change::Put(node)));
    }

    pub fn edit_node(&mut self, store: &str, edit: impl FnOnce(&mut Node)) {
        let Some(mut node) = self.fleet.nodes.get(store).cloned() else {
            return;
        };
        edit(&mut node);
        self.emit(Event::Node(Change::Put(node)));
        self.wake_pods(store);
    }

    pub fn set_online(&mut self, store: &str, online: bool) {
        if self.is_online(store) == online {
            return;
        }
        // The control plane notes a silence, and the kubelet its own return.
        let since = if online {
            self.time_on(store)
        } else {
            self.now
        };
        self.edit_node(store, |node| {
            node.ready = online;
            node.since = Some(since);
            node.taints.retain(|taint| !taint.follows_link());
            if !online {
                node.taints.push(no_schedule(UNREACHABLE));
            }
        });
    }

    pub(super) fn is_online(&self, store: &str) -> bool {
        self.fleet.nodes.get(store).is_some_and(|node| node.ready)
    }

    /// What a store's own clock shows.
    pub(super) fn time_on(&self, store: &str) -> Timestamp {
        let skew = self.skews.get(store).copied().unwrap_or_default();
        self.now.checked_add(skew).unwrap_or(self.now)
    }

    pub(super) fn wake_pods(&mut self, store: &str) {
        let there = self.pods.iter().filter(|(_, state)| state.node == store);
        let uids: Vec<String> = there.map(|(uid, _)| uid.clone()).collect();
        for uid in uids {
            self.soon(Job::Tend(uid), 1..50);
        }
    }
}

pub(super) fn no_schedule(key: &str) -> Taint {
    Taint {
        key: key.to_owned(),
        value: String::new(),
        effect: Effect::NoSchedule,
    }
}

fn allocatable() -> Resources {
    let mut quantities = Quantities::new();
    for (name, amount) in [("cpu", "4"), ("memory", "16Gi")] {
        quantities.insert(name.to_owned(), amount.parse().unwrap_or_default());
    }
    Resources::from(&quantities)
}
