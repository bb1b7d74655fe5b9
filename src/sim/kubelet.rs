//! The simulated kubelets, which report what real ones do.
//!
//! Words in an image's tag say how it behaves: `crash` exits at once, `late` after 20 s, `unready` never becomes ready,
//! `nopull` is not in the registry, and the pull of `stall` never ends. One that ends in `-not-mk2` crashes on that
//! hardware alone. A pod that sets a `net.core` sysctl is rejected.

use jiff::{SignedDuration, Timestamp};

use super::controller::owner;
use super::registry::tag;
use super::world::{HARDWARE, Job, Run, Started, World};
use crate::fleet::node::Pressure;
use crate::fleet::pod::{CRASH_LOOP, Cause, ContainerState, ContainerStatus, Exit, ExitKind};
use crate::fleet::{Change, Event, Meta, Pod, Template};

const LATE: SignedDuration = SignedDuration::from_secs(20);
const FIRST_BACK_OFF: SignedDuration = SignedDuration::from_secs(10);
/// A real crash loop never ends. This one then stays in its back-off, so that the world can come to rest.
const MOST_RESTARTS: u32 = 3;

impl World {
    pub(super) fn create_pod(&mut self, set: &str) {
        let name = format!("{set}-{}", self.serial());
        self.launch(&name, set, &self.sets[set].template.clone());
    }

    /// With no `set`, it is a pod that fetches images and ends.
    pub(super) fn launch(&mut self, name: &str, set: &str, template: &Template) {
        let owner = self
            .fleet
            .replica_sets
            .get(set)
            .map(|object| owner("ReplicaSet", &object.meta));
        let needs = template.needs(&self.namespace).unwrap_or_default();
        let terms = needs
            .spec
            .affinity
            .node_affinity
            .required
            .iter()
            .flat_map(|terms| &terms.node_selector_terms);
        let node = terms
            .flat_map(|term| &term.match_fields)
            .flat_map(|field| &field.values)
            .last();
        let run = Run {
            set: set.to_owned(),
            node: node.cloned().unwrap_or_default(),
            images: template
                .images()
                .into_iter()
                .map(|(name, image)| (name.to_owned(), image.to_owned()))
                .collect(),
            is_gated: !needs.spec.scheduling_gates.is_empty(),
            tolerations: needs.spec.tolerations,
            forbidden_sysctl: forbidden_sysctl(template),
            started: false,
            due: self.now,
        };
        let meta = Meta {
            owner,
            ..self.new_meta(name, needs.labels)
        };
        self.runs.insert(meta.uid.clone(), run);
        self.sets
            .get_mut(set)
            .into_iter()
            .for_each(|set| set.pods.push(meta.uid.clone()));
        self.soon(Job::Tend(meta.uid.clone()), 20..100);
        self.emit(Event::Pod(Change::Put(Pod {
            meta,
            footprint: needs.footprint,
            ..Pod::default()
        })));
    }

    pub fn stop_pod(&mut self, uid: &str) {
        let Some(mut pod) = self
            .fleet
            .pods
            .get(uid)
            .filter(|pod| !pod.meta.deleting)
            .cloned()
        else {
            return;
        };
        pod.meta.deleting = true;
        self.soon(Job::Tend(uid.to_owned()), 100..400);
        self.report(pod);
    }

    pub(super) fn remove_pod(&mut self, uid: &str) {
        let (Some(pod), Some(run)) = (self.fleet.pods.get(uid).cloned(), self.runs.remove(uid))
        else {
            return;
        };
        self.wake_controller(&run);
        self.sets
            .get_mut(&run.set)
            .into_iter()
            .for_each(|set| set.pods.retain(|other| other != uid));
        self.emit(Event::Pod(Change::Gone(pod)));
    }

    pub(super) fn tend(&mut self, uid: &str) {
        let (Some(mut pod), Some(mut run)) = (
            self.fleet.pods.get(uid).cloned(),
            self.runs.get(uid).cloned(),
        ) else {
            return;
        };
        let online = self
            .fleet
            .nodes
            .get(&run.node)
            .is_some_and(|node| node.ready);
        let is_pulling = !pod.containers.is_empty()
            && run
                .images
                .iter()
                .any(|(_, image)| tag(image).contains("stall"));
        if pod.meta.deleting && (pod.node.is_none() || pod.ended || (online && !is_pulling)) {
            return self.remove_pod(uid);
        }
        if pod.ended {
            return;
        }
        let was_ready = pod.ready;
        if pod.node.is_none() {
            self.schedule(&mut pod, &run);
        } else if !online {
            pod.ready = false;
        } else if pod.containers.is_empty() {
            self.admit(&mut pod, &mut run);
        } else {
            self.run_pod(&mut pod, &mut run);
        }
        if pod.ready != was_ready || pod.since.is_none() {
            pod.since = Some(self.time_on(&run.node));
        }
        self.runs.insert(uid.to_owned(), run);
        self.report(pod);
    }

    fn admit(&mut self, pod: &mut Pod, run: &mut Run) {
        let pressure = self
            .fleet
            .nodes
            .get(&run.node)
            .and_then(|node| node.pressure);
        let rejection = if pressure == Some(Pressure::Disk) {
            Some((
                "Evicted",
                "The node had condition: [DiskPressure]. ".to_owned(),
            ))
        } else {
            let forbidden = run.forbidden_sysctl.as_ref();
            forbidden.map(|name| {
                (
                    "SysctlForbidden",
                    format!("forbidden sysctl: \"{name}\" not allowlisted"),
                )
            })
        };
        if let Some((reason, why)) = rejection {
            return end(pod, Cause::new(reason, &format!("Pod was rejected: {why}")));
        }
        let status = |(name, image): &(String, String)| ContainerStatus {
            name: name.clone(),
            image: image.clone(),
            state: ContainerState::waiting("ContainerCreating", ""),
            ..ContainerStatus::default()
        };
        pod.containers = run.images.iter().map(status).collect();
        run.due = self.soon(Job::Tend(pod.meta.uid.clone()), 480..1700);
    }

    fn run_pod(&mut self, pod: &mut Pod, run: &mut Run) {
        let is_due = run.due <= self.now;
        let mut next_change = None;
        for container in &mut pod.containers {
            next_change = next_change.max(self.run_container(container, run, is_due));
        }
        if let Some(delay) = next_change {
            run.due = self.after(Job::Tend(pod.meta.uid.clone()), delay);
        }
        if run.set.is_empty() {
            pod.ended = pod.has_its_images();
            return;
        }
        let works = |it: &ContainerStatus| {
            it.state == ContainerState::Running && !tag(&it.image).contains("unready")
        };
        pod.ready = pod.containers.iter().all(works);
        pod.worked = pod.ready;
        if is_due && !std::mem::replace(&mut run.started, true) {
            let started = run.images.first().map(|(_, image)| Started {
                store: run.node.clone(),
                image: image.clone(),
            });
            self.started.extend(started);
        }
    }

    /// Takes a container one step on, and returns when it will next change by itself.
    fn run_container(
        &mut self,
        container: &mut ContainerStatus,
        run: &Run,
        is_due: bool,
    ) -> Option<SignedDuration> {
        let crashes = self.crashes_on(&run.node, &container.image);
        let is_late = tag(&container.image).contains("late");
        match container.state {
            ContainerState::Running if crashes || (is_late && is_due) => Some(exit(container)),
            ContainerState::Running => None,
            _ if !is_due => None,
            ContainerState::Exited(exit) => {
                container.last_exit = Some(exit);
                if container.restarts == 0 || exit == POWER_CUT {
                    return self.start(container, run);
                }
                container.state =
                    ContainerState::waiting(CRASH_LOOP, "back-off restarting failed container");
                (container.restarts < MOST_RESTARTS)
                    .then(|| FIRST_BACK_OFF * container.restarts.cast_signed())
            }
            _ if container.restarts >= MOST_RESTARTS && (crashes || is_late) => None,
            _ => self.start(container, run),
        }
    }

    fn start(&mut self, container: &mut ContainerStatus, run: &Run) -> Option<SignedDuration> {
        match self.registry.pull(&run.node, &container.image) {
            Ok(id) => container.image_id = Some(id),
            Err(state) => {
                container.state = state;
                return None;
            }
        }
        if run.set.is_empty() {
            container.state = ContainerState::Exited(Exit::new(128, "StartError"));
            return None;
        }
        container.restarts += u32::from(container.last_exit.is_some());
        if self.crashes_on(&run.node, &container.image) {
            return Some(exit(container));
        }
        container.state = ContainerState::Running;
        tag(&container.image).contains("late").then_some(LATE)
    }

    fn crashes_on(&self, store: &str, image: &str) -> bool {
        let tag = tag(image);
        let hardware = self
            .fleet
            .nodes
            .get(store)
            .and_then(|node| node.labels.get(HARDWARE));
        let is_unsuited = tag
            .split_once("-not-")
            .is_some_and(|(_, model)| Some(model) == hardware);
        tag.contains("crash")
            || is_unsuited
            || self.crashes.contains(&(store.to_owned(), tag.to_owned()))
    }

    /// What a store's own clock shows.
    pub(super) fn time_on(&self, store: &str) -> Timestamp {
        let skew = self.skews.get(store).copied().unwrap_or_default();
        self.now.checked_add(skew).unwrap_or(self.now)
    }

    pub(super) fn report(&mut self, mut pod: Pod) {
        if self.fleet.pods.get(&pod.meta.uid) != Some(&pod) {
            self.runs
                .get(&pod.meta.uid)
                .cloned()
                .inspect(|run| self.wake_controller(run));
            pod.meta.version = self.serial();
            self.emit(Event::Pod(Change::Put(pod)));
        }
    }

    fn wake_controller(&mut self, run: &Run) {
        if let Some(set) = self.sets.get(&run.set) {
            self.soon(Job::Reconcile(set.deployment.clone()), 20..100);
        }
    }
}

/// What a runtime says of a container that it finds dead after a boot.
pub(super) const POWER_CUT: Exit = Exit {
    code: 255,
    kind: ExitKind::Lost,
};

/// Returns how long the kubelet takes to act on it.
fn exit(container: &mut ContainerStatus) -> SignedDuration {
    container.state = ContainerState::Exited(Exit::new(1, "Error"));
    SignedDuration::from_millis(800)
}

/// Containers that run exit with 0 when they are told to stop. Their pod has then succeeded, and is not called evicted.
#[cfg(test)]
pub(super) fn evict(pod: &mut Pod) {
    let has_run = pod
        .containers
        .iter()
        .any(|container| container.state == ContainerState::Running);
    let (reason, exit) = if has_run {
        ("TerminationByKubelet", Exit::new(0, "Completed"))
    } else {
        ("Evicted", Exit::new(137, "ContainerStatusUnknown"))
    };
    end(
        pod,
        Cause::new(reason, "The node was low on resource: ephemeral-storage. "),
    );
    for container in &mut pod.containers {
        container.state = ContainerState::Exited(exit);
    }
}

fn end(pod: &mut Pod, cause: Cause) {
    pod.ended = true;
    pod.end_cause = Some(Box::new(cause));
    pod.ready = false;
    pod.worked = false;
}

fn forbidden_sysctl(template: &Template) -> Option<String> {
    let mut found = None;
    template.clone().edit_strings(&mut |spot, text| {
        if spot.field.starts_with("spec.securityContext.sysctls") && text.starts_with("net.core.") {
            found = Some(text.clone());
        }
    });
    found
}
