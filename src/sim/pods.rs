//! How simulated pods are created, changed and deleted.

use super::replica_sets::owner;
use super::world::{Job, PodState, Purpose, World};
use crate::fleet::objects::Owner;
use crate::fleet::selector::Operator;
use crate::fleet::{Change, Event, Meta, Needs, Pod, ReleaseNumber, Template};
use std::sync::Arc;

impl World {
    pub(super) fn create_pod(&mut self, name: &str, set: Option<&str>, template: &Template) {
        let mut meta = self.new_meta(name, template.labels());
        if let Some(set) = set {
            let object = self.fleet.replica_sets.get(set);
            meta.owner = object.map(|object| owner("ReplicaSet", &object.meta));
            if let Some(parent) = self.sets.get_mut(set) {
                parent.pods.push(meta.uid.clone());
            }
        }
        self.start_pod(meta, set, template);
    }

    /// `place` has its name and its namespace.
    pub(super) fn create_stack_pod(
        &mut self,
        place: &Meta,
        owner: Option<Arc<Owner>>,
        template: &Template,
    ) {
        let mut meta = self.new_meta(&place.name, template.labels());
        meta.namespace.clone_from(&place.namespace);
        if let Some(parent) = owner
            .as_ref()
            .and_then(|owner| self.stack_objects.get_mut(&owner.uid))
        {
            parent.pods.push(meta.uid.clone());
        }
        meta.owner = owner;
        self.start_pod(meta, None, template);
    }

    fn start_pod(&mut self, meta: Meta, set: Option<&str>, template: &Template) {
        let needs = template.needs(&meta.namespace).unwrap_or_default();
        let images = template.images().into_iter();
        let state = PodState {
            purpose: Purpose::of(&meta),
            set: set.map(str::to_owned),
            node: pinned_node(&needs).unwrap_or_else(|| self.pick_a_node(&needs, &meta)),
            release: self.release_of(&meta),
            keeps_its_fault: false,
            up_since: None,
            images: images
                .map(|(name, image)| (name.to_owned(), image.to_owned()))
                .collect(),
            is_gated: !needs.spec.scheduling_gates.is_empty(),
            tolerations: needs.spec.tolerations,
            forbidden_sysctl: forbidden_sysctl(template).filter(|_| self.assumed.is_none()),
            has_started: false,
            due: self.now,
        };

        self.pods.insert(meta.uid.clone(), state);
        self.soon(Job::Tend(meta.uid.clone()), 20..100);
        self.emit(Event::Pod(Change::Put(Pod {
            meta,
            footprint: needs.footprint.into(),
            ..Pod::default()
        })));
    }

    /// The release that the pod's owner was last written for.
    pub(super) fn release_of(&self, pod: &Meta) -> Option<ReleaseNumber> {
        let owner = pod.owner.as_ref()?;
        let stamp = match self.live(&owner.uid) {
            Some(live) => &live.stamp,
            None => &self.fleet.replica_sets.get(&owner.name)?.stamp,
        };
        Some(stamp.as_ref()?.release)
    }

    /// Asks for a pod to be deleted. It stays until its kubelet has stopped it.
    pub fn stop_pod(&mut self, uid: &str) {
        let Some(mut pod) = self.fleet.pods.get(uid).cloned() else {
            return;
        };
        if pod.meta.deleting {
            return;
        }
        pod.meta.deleting = true;
        self.soon(Job::Tend(uid.to_owned()), 100..400);
        self.update_pod(pod);
    }

    pub(super) fn remove_pod(&mut self, uid: &str) {
        let Some(state) = self.pods.remove(uid) else {
            return;
        };
        let Some(pod) = self.fleet.pods.get(uid).cloned() else {
            return;
        };
        if let Some(set) = &state.set {
            self.wake_controller(set);
            if let Some(parent) = self.sets.get_mut(set) {
                parent.pods.retain(|other| other != uid);
            }
        }
        if let Some(parent) = pod
            .meta
            .owner
            .as_ref()
            .and_then(|owner| self.stack_objects.get_mut(&owner.uid))
        {
            parent.pods.retain(|other| other != uid);
        }
        self.wake_stack_controller(&pod);
        self.emit(Event::Pod(Change::Gone(pod)));
    }

    pub(super) fn update_pod(&mut self, mut pod: Pod) {
        if self.fleet.pods.get(&pod.meta.uid) == Some(&pod) {
            return;
        }
        if let Some(state) = self.pods.get(&pod.meta.uid)
            && let Some(set) = state.set.clone()
        {
            self.wake_controller(&set);
        }
        self.wake_stack_controller(&pod);
        pod.meta.version = self.serial();
        self.emit(Event::Pod(Change::Put(pod)));
    }

    fn wake_stack_controller(&mut self, pod: &Pod) {
        if let Some(owner) = pod
            .meta
            .owner
            .as_ref()
            .filter(|owner| self.stack_objects.contains_key(&owner.uid))
        {
            self.soon(Job::Manage(owner.uid.clone()), 20..100);
        }
    }
}

pub(super) fn pinned_node(needs: &Needs) -> Option<String> {
    let required = needs.spec.affinity.node_affinity.required.as_ref()?;
    let terms = required.node_selector_terms.iter();
    let fields = terms.flat_map(|term| &term.match_fields);
    let pins = fields.filter(|field| field.operator == Operator::In);
    pins.flat_map(|field| &field.values).last().cloned()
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
