//! What keeps a pod down through no fault of its release: a reboot, a shortage on its node, or a person.

use jiff::{SignedDuration, Timestamp};

use super::case::Case;
use crate::fleet::objects::Fingerprint;
use crate::fleet::{Node, Pod, text};
use crate::rollout::record::{Interruption, InterruptionKind, Observations};
use crate::rollout::spec::{Site, later};

const REBOOT: &str = "starting again after its node rebooted";
/// For this long after a node shows a new boot id, a pod that looks untouched may just not have been reported yet.
const REPORT_DELAY: SignedDuration = SignedDuration::from_secs(20);
/// How the scheduler says that other pods are in the way.
const NO_ROOM: [&str; 4] = [
    "Insufficient ",
    "Too many pods",
    "free ports",
    "anti-affinity",
];
const ROOM_TAKEN: &str = "its room was taken by ";
const RIVALS_NAMED: usize = 3;

pub fn boot_of(node: &Node) -> Option<Fingerprint> {
    (!node.boot_id.is_empty()).then(|| Fingerprint::of(&*node.boot_id))
}

pub fn note_offline(seen: &mut Observations, now: Timestamp) {
    seen.offline_since.get_or_insert(now);
    // A lost link makes a pod unready too.
    seen.readiness = None;
    seen.error_since = None;
}

/// Notes what has happened to a pod's node, and returns whether its link has been down since the last look.
pub fn note_site(case: &Case, pod: Option<&Pod>, seen: &mut Observations) -> bool {
    let is_another_pod = seen.pod != pod.map(|pod| Fingerprint::of(&pod.meta.uid));
    // Among several nodes, the last pod's may have been another.
    if is_another_pod && case.site.lone_node().is_none() {
        seen.boot = None;
        seen.link = None;
    }
    let Some(node) = case.site.node_of(pod) else {
        let was_offline = seen.offline_since.take().is_some();
        if was_offline {
            seen.waiting_since = Some(case.now);
        }
        return was_offline;
    };
    note_node(node, seen, case.now)
}

fn note_node(node: &Node, seen: &mut Observations, now: Timestamp) -> bool {
    let link = Fingerprint::of_time(node.since);
    let offline_since = seen.offline_since.take();
    let was_offline = seen.link.replace(link) != Some(link) || offline_since.is_some();
    if was_offline {
        seen.readiness = None;
        seen.waiting_since = Some(now);
    }
    let Some(boot) = boot_of(node) else {
        return was_offline;
    };
    if seen.boot.replace(boot).is_some_and(|before| before != boot) {
        // A release that brings the machine down must not hide behind the time that it takes to boot.
        if let Some(since) = offline_since.filter(|_| seen.interruption.is_none()) {
            seen.interrupted_seconds += now.duration_since(since).as_secs();
        }
        // The kubelet's report on the pod may have come first.
        if seen
            .interruption
            .as_ref()
            .is_none_or(|known| known.kind != InterruptionKind::Reboot)
        {
            begin(seen, InterruptionKind::RebootUnreported, REBOOT, now);
        }
    }
    was_offline
}

/// Notes that the kubelet has reported on a pod since a reboot, or has lost a container as only a reboot explains.
pub fn note_reboot(seen: &mut Observations, now: Timestamp) {
    begin(seen, InterruptionKind::Reboot, REBOOT, now);
}

/// Until when a ready pod is not believed.
pub fn awaits_report(seen: &Observations, now: Timestamp) -> Option<Timestamp> {
    let unreported = seen
        .interruption
        .as_ref()
        .filter(|known| known.kind == InterruptionKind::RebootUnreported)?;
    Some(later(unreported.since, REPORT_DELAY)).filter(|until| now < *until)
}

pub fn is_rebooting(seen: &Observations) -> bool {
    seen.interruption
        .as_ref()
        .is_some_and(|known| known.kind != InterruptionKind::Shortage)
}

pub fn begin(seen: &mut Observations, kind: InterruptionKind, reason: &str, now: Timestamp) {
    let since = seen
        .interruption
        .as_ref()
        .map_or(now, |earlier| earlier.since);
    seen.interruption = Some(Interruption {
        kind,
        since,
        reason: reason.to_owned(),
    });
}

/// The deadline starts afresh, since the release has had no chance meanwhile.
pub fn end(seen: &mut Observations, now: Timestamp) {
    if let Some(interruption) = seen.interruption.take() {
        seen.interrupted_seconds += now.duration_since(interruption.since).as_secs();
        seen.waiting_since = Some(now);
    }
}

/// What a person has done to a node that keeps a pod from being scheduled there.
pub fn by_a_person(site: &Site, pod: Option<&Pod>) -> Option<String> {
    let complaint = pod
        .filter(|pod| pod.node.is_none())?
        .unschedulable
        .as_ref()?;
    if let Some(cordoned) = site.nodes().find(|node| node.cordoned) {
        return Some(format!("{} is cordoned", title(site, cordoned)));
    }
    // Among several nodes, a taint is most likely there to keep one for other work.
    let node = site.lone_node()?;
    // The control plane's own taints follow the node's conditions.
    let taint = node
        .taints
        .iter()
        .find(|taint| !taint.key.starts_with("node.kubernetes.io/"))?;
    let is_in_the_way = node.pressure.is_none() && complaint.contains("untolerated taint");
    is_in_the_way.then(|| format!("its node has the taint {taint}"))
}

/// What the node lacks, for a pod that is not ready.
pub fn shortage(
    case: &Case,
    pod: Option<&Pod>,
    has_lost_a_pod: bool,
    seen: &Observations,
) -> Option<String> {
    let is_held_up =
        has_lost_a_pod || pod.is_some_and(|pod| pod.unschedulable.is_some() || has_run(pod));
    for node in case.site.nodes_for(pod) {
        if let Some(pressure) = node.pressure.filter(|_| is_held_up) {
            return Some(format!("{} is under {pressure}", title(case.site, node)));
        }
    }
    let pod = pod.filter(|pod| pod.node.is_none())?;
    let complaint = pod
        .unschedulable
        .as_deref()
        .filter(|words| NO_ROOM.iter().any(|lack| words.contains(lack)))?;
    // The store's own old pod gives its room back as it goes.
    if case
        .observed
        .pods
        .iter()
        .any(|own| own.meta.deleting && !own.ended && own.node.is_some())
    {
        return None;
    }
    // The first wording that names a pod is kept: other views have not loaded other teams' pods.
    let known = seen
        .interruption
        .as_ref()
        .filter(|known| known.reason.starts_with(ROOM_TAKEN));
    Some(known.map_or_else(
        || describe_lack_of_room(case, pod, complaint),
        |known| known.reason.clone(),
    ))
}

fn title(site: &Site, node: &Node) -> String {
    match site.lone_node() {
        Some(_) => "its node".to_owned(),
        None => format!("its node {}", node.name),
    }
}

fn has_run(pod: &Pod) -> bool {
    pod.containers
        .iter()
        .any(|container| !container.runs_once && container.image_id.is_some())
}

fn describe_lack_of_room(case: &Case, pod: &Pod, complaint: &str) -> String {
    let is_here = |other: &&Pod| {
        case.site.nodes().any(|node| other.is_on(&node.name))
            && !other.ended
            && !case.observed.has_pod(other)
    };
    let mut rivals: Vec<&Pod> = case
        .fleet
        .neighbours
        .iter()
        .filter(is_here)
        .filter(|other| competes(other, pod, complaint))
        .collect();
    let arrival = |other: &Pod| other.scheduled.max(Some(other.meta.created));
    rivals.sort_by_key(|other| std::cmp::Reverse((arrival(other), &other.meta.name)));
    // The pod fitted when it was admitted, so those that came since took its room. If none did, the newest is likeliest.
    let admitted = case.observed.stamp.map(|stamp| stamp.at);
    let newcomers = rivals
        .iter()
        .take_while(|other| arrival(other) >= admitted)
        .count();
    let name = |other: &&Pod| format!("pod {}/{}", other.meta.namespace, other.meta.name);
    let names: Vec<String> = rivals.iter().take(newcomers.max(1)).map(name).collect();
    if names.is_empty() {
        return "its node has no room for its pod".to_owned();
    }
    format!("{ROOM_TAKEN}{}", text::some_of(&names, RIVALS_NAMED))
}

/// Whether `other` holds any of what the scheduler says that `pod` lacks.
fn competes(other: &Pod, pod: &Pod, complaint: &str) -> bool {
    let mut held = other.footprint.requests.iter();
    let has_resource =
        held.any(|(resource, _)| complaint.contains(&format!("Insufficient {resource}")));
    let has_port = other
        .footprint
        .ports
        .iter()
        .any(|port| pod.footprint.ports.iter().any(|own| own.clashes(port)));
    has_resource
        || has_port
        || complaint.contains("Too many pods")
        || complaint.contains("anti-affinity")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fleet::resources::{Quantities, Resources};

    #[test]
    fn a_pod_is_blamed_only_for_what_it_holds() {
        let mut other = Pod::default();
        let cpu = Quantities::from([("cpu".to_owned(), "1".parse().unwrap())]);
        std::sync::Arc::make_mut(&mut other.footprint).requests = Resources::from(&cpu);
        for (complaint, is_blamed) in [
            ("1 Insufficient cpu", true),
            ("1 Insufficient memory", false),
            ("1 node(s) didn't have free ports", false),
            ("1 Too many pods", true),
            ("1 node(s) didn't match pod anti-affinity rules", true),
        ] {
            assert_eq!(
                competes(&other, &Pod::default(), complaint),
                is_blamed,
                "{complaint}"
            );
        }
    }
}
