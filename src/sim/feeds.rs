//! What each watch of the simulated cluster shows.

use crate::fleet::{Change, Event, Fleet, Meta, OnDemand, Selector};
use crate::port::Feed;
use std::sync::Arc;

/// The event with which a watch begins.
pub fn first_event(feed: &Feed, fleet: &Fleet) -> Event {
    let all = list_all(feed, fleet);
    select(feed, &all).unwrap_or(all)
}

fn list_all(feed: &Feed, fleet: &Fleet) -> Event {
    match feed {
        Feed::Nodes => Event::Node(listed(fleet.nodes.iter())),
        Feed::Deployments(_) => Event::Deployment(listed(fleet.deployments.iter())),
        Feed::ReplicaSets(_) => Event::ReplicaSet(listed(fleet.replica_sets.iter())),
        Feed::Pods(_) => Event::Pod(listed(fleet.pods.iter())),
        Feed::Neighbours => {
            Event::Neighbour(listed(fleet.pods.iter().chain(fleet.neighbours.iter())))
        }
        Feed::Records(_) => Event::Record(listed(fleet.records.iter())),
        Feed::Leases(_) => Event::Lease(listed(fleet.leases.iter())),
        Feed::Namespaces => Event::Namespace(listed(fleet.namespaces.iter())),
        Feed::StackObjects(kind, _) => Event::StackObject(
            Arc::clone(kind),
            listed(
                fleet
                    .stacks
                    .table(kind)
                    .into_iter()
                    .flat_map(OnDemand::iter),
            ),
        ),
        Feed::StackPods(_) => Event::StackPod(listed(fleet.stacks.pods.iter())),
        Feed::StorageClasses => Event::StorageClass(listed(fleet.stacks.storage_classes.iter())),
        Feed::Named(kind, ..) => Event::StackObject(Arc::clone(kind), Change::Listed(Vec::new())),
        Feed::LimitRanges => Event::LimitRange(listed(fleet.limit_ranges.iter())),
        Feed::Claims => Event::Claim(listed(fleet.claims.iter())),
        Feed::Disks => Event::Disk(listed(fleet.disks.iter())),
        Feed::PriorityClasses => Event::PriorityClass(listed(fleet.priority_classes.iter())),
        Feed::PlainDeployments => Event::PlainDeployment(listed(fleet.plain_deployments.iter())),
        Feed::DaemonSets => Event::DaemonSet(listed(fleet.daemon_sets.iter())),
        Feed::PlainSets => Event::PlainSet(listed(fleet.plain_sets.iter())),
        Feed::PlainPods => Event::PlainPod(listed(fleet.plain_pods.iter())),
    }
}

fn listed<'a, T: Clone + 'a>(items: impl Iterator<Item = &'a T>) -> Change<T> {
    Change::listed(items.cloned())
}

/// As much of an event as a feed shows.
pub fn select(feed: &Feed, event: &Event) -> Option<Event> {
    match (feed, event) {
        (Feed::Nodes, Event::Node(_))
        | (Feed::Namespaces, Event::Namespace(_))
        | (Feed::PlainDeployments, Event::PlainDeployment(_))
        | (Feed::DaemonSets, Event::DaemonSet(_))
        | (Feed::PlainSets, Event::PlainSet(_))
        | (Feed::PlainPods, Event::PlainPod(_))
        | (Feed::StackPods(_), Event::StackPod(_)) => Some(event.clone()),
        (Feed::StackObjects(wanted, _), Event::StackObject(kind, _)) => {
            wanted.is_same_kind(kind).then(|| event.clone())
        }
        (Feed::Deployments(selector), Event::Deployment(change)) => {
            matching(selector, change, |item| &item.meta).map(Event::Deployment)
        }
        (Feed::ReplicaSets(selector), Event::ReplicaSet(change)) => {
            matching(selector, change, |item| &item.meta).map(Event::ReplicaSet)
        }
        (Feed::Pods(selector), Event::Pod(change)) => {
            matching(selector, change, |item| &item.meta).map(Event::Pod)
        }
        (Feed::Neighbours, Event::Pod(change)) => Some(Event::Neighbour(change.clone())),
        (Feed::Neighbours, Event::Neighbour(_)) => Some(event.clone()),
        (Feed::Records(selector), Event::Record(change)) => {
            matching(selector, change, |item| &item.meta).map(Event::Record)
        }
        (Feed::Leases(selector), Event::Lease(change)) => {
            matching(selector, change, |item| &item.meta).map(Event::Lease)
        }
        _ => None,
    }
}

fn matching<T: Clone>(
    selector: &Selector,
    change: &Change<T>,
    meta: fn(&T) -> &Meta,
) -> Option<Change<T>> {
    let is_shown = |item: &T| selector.matches(&meta(item).labels);
    match change {
        Change::Listed(all) => {
            let shown = all.iter().filter(|item| is_shown(item));
            Some(Change::Listed(shown.cloned().collect()))
        }
        Change::Put(item) | Change::Gone(item) => is_shown(item).then(|| change.clone()),
    }
}
