//! A DaemonSet for a rollout to adopt, with its controller and its pods. The simulator itself has none.

use std::collections::BTreeMap;

use futures::StreamExt;
use futures::channel::mpsc::{UnboundedSender, unbounded};
use serde_json::{Value, json};

use crate::demo::ROLLOUT;
use crate::fleet::objects::Owner;
use crate::fleet::pod::{ContainerState, ContainerStatus};
use crate::fleet::write::Kind;
use crate::fleet::{Change, Event, Fleet, Meta, Node, PlainWorkload, Pod, Template, Write, labels};
use crate::port::{Events, Feed, PortError};
use crate::sim::World;

pub const ADOPTED_TAG: &str = "0";
const TEMPLATE_GENERATION: &str = "deprecated.daemonset.template.generation";
const POD_GENERATION: &str = "pod-template-generation";

/// The word `sysctl` in the tag makes a pod that the kubelet rejects.
pub fn pod_template(tag: &str) -> Value {
    let mut template = json!({
        "metadata": {"labels": {"app": ROLLOUT}},
        "spec": {"containers": [{
            "name": ROLLOUT,
            "image": format!("pos:{tag}"),
            "resources": {"requests": {"cpu": "100m"}},
        }]},
    });
    if tag.contains("sysctl") {
        let sysctl = json!({"name": "net.core.somaxconn", "value": "1024"});
        template["spec"]["securityContext"] = json!({"sysctls": [sysctl]});
    }
    template
}

pub struct DaemonSet {
    object: PlainWorkload,
    /// A pod's revision is its template's position here.
    revisions: Vec<Template>,
    /// By store.
    pub pods: BTreeMap<String, Pod>,
    /// The stores on which a pod has started, since they were last taken.
    pub started: Vec<String>,
    watchers: Vec<(Feed, UnboundedSender<Event>)>,
    versions: u64,
}

impl DaemonSet {
    /// It runs on every store already.
    pub fn new(world: &World, surges: bool) -> Self {
        let pace = json!({"maxSurge": u8::from(surges), "maxUnavailable": u8::from(!surges)});
        let document = json!({
            "metadata": {"name": ROLLOUT, "generation": 1, "annotations": {TEMPLATE_GENERATION: "1"}},
            "spec": {
                "selector": {"matchLabels": {"app": ROLLOUT}},
                "updateStrategy": {"type": "RollingUpdate", "rollingUpdate": pace},
                "template": pod_template(ADOPTED_TAG),
            },
        });
        let meta = Meta {
            name: ROLLOUT.to_owned(),
            namespace: world.namespace.clone(),
            uid: "daemon-set".to_owned(),
            ..Meta::default()
        };
        let object = PlainWorkload::new(Kind::DaemonSet, meta, document);
        let mut daemon_set = Self {
            revisions: vec![object.template()],
            object,
            pods: BTreeMap::new(),
            started: Vec::new(),
            watchers: Vec::new(),
            versions: 0,
        };
        // The first turn creates the pods, and the second starts them.
        daemon_set.take_turn(world);
        daemon_set.take_turn(world);
        daemon_set.started.clear();
        daemon_set
    }

    /// Answers for its own two feeds.
    pub fn watch(&mut self, feed: &Feed) -> Option<Events> {
        let listed = match feed {
            Feed::DaemonSets => Event::DaemonSet(Change::listed([self.object.clone()])),
            Feed::PlainPods => Event::PlainPod(Change::listed(self.pods.values().cloned())),
            _ => return None,
        };
        let (watcher, events) = unbounded();
        watcher.unbounded_send(listed).unwrap();
        self.watchers.push((feed.clone(), watcher));
        Some(events.map(Ok).boxed())
    }

    /// For a test that has no watch.
    pub fn show_in(&self, fleet: &mut Fleet) {
        fleet.apply(Event::DaemonSet(Change::listed([self.object.clone()])));
        let pods = self.pods.values().cloned();
        fleet.apply(Event::PlainPod(Change::listed(pods)));
    }

    /// Somebody else changes it.
    pub fn edit(&mut self, edit: impl FnOnce(&mut PlainWorkload)) {
        let mut next = self.object.clone();
        edit(&mut next);
        self.replace(next);
    }

    /// Answers for the writes to itself and to its pods.
    pub fn write(&mut self, write: &Write) -> Option<Result<(), PortError>> {
        let conflict = Some(Err(PortError::Conflict("it has changed".to_owned())));
        match write {
            Write::PlainWorkload(next) => {
                if next.meta.seen() != self.object.meta.seen() {
                    return conflict;
                }
                self.replace(PlainWorkload::clone(next));
            }
            Write::Relabel { pod: seen, labels } => {
                let found = self.pods.values().find(|it| it.meta.seen() == seen.seen());
                let Some(mut pod) = found.cloned() else {
                    return conflict;
                };
                for (key, value) in labels.iter() {
                    pod.meta.labels.set(key, value);
                }
                self.put_pod(pod);
            }
            _ => return None,
        }
        Some(Ok(()))
    }

    /// Whether its spec is all that it was before it was adopted.
    pub fn is_restored(&self) -> bool {
        self.object.template() == self.revisions[0] && self.replaces_old_pods()
    }

    fn replaces_old_pods(&self) -> bool {
        self.object.document()["spec"]["updateStrategy"]["type"] == "RollingUpdate"
    }

    fn template_generation(&self) -> &str {
        self.object.annotation(TEMPLATE_GENERATION).unwrap()
    }

    fn revision(&self) -> String {
        let template = self.object.template();
        let position = self.revisions.iter().position(|it| *it == template);
        position.unwrap().to_string()
    }

    fn replace(&mut self, mut next: PlainWorkload) {
        let template = next.template();
        if template != self.object.template() {
            let generation = self.template_generation().parse::<u32>().unwrap() + 1;
            next.annotate(TEMPLATE_GENERATION, Some(&generation.to_string()));
        }
        if !self.revisions.contains(&template) {
            self.revisions.push(template);
        }
        let mut document = next.document().clone();
        if next.spec() != self.object.spec() {
            document["metadata"]["generation"] = json!(self.object.generation() + 1);
        }
        self.put_object(document);
    }

    /// Takes each pod one step on, and returns whether anything changed.
    pub fn take_turn(&mut self, world: &World) -> bool {
        let versions = self.versions;
        let excluded = self.excluded_stores();
        let revision = self.revision();
        for node in world.fleet.nodes.iter() {
            let is_wanted = !excluded.contains(&node.name);
            match self.pods.get(&node.name).cloned() {
                Some(pod) => self.tend(world, node, pod, is_wanted, &revision),
                None if is_wanted && node.ready => self.create_pod(world, node, &revision),
                None => {}
            }
        }
        if !self.object.is_observed() {
            let mut document = self.object.document().clone();
            document["status"] = json!({"observedGeneration": self.object.generation()});
            self.put_object(document);
        }
        self.versions != versions
    }

    /// rollwave keeps it off a store with a `NotIn` entry, and this DaemonSet has no other.
    fn excluded_stores(&self) -> Vec<String> {
        let terms = self.object.template().node_terms().unwrap_or_default();
        let terms = terms.node_selector_terms.into_iter();
        let fields = terms.flat_map(|term| term.match_fields);
        fields.flat_map(|field| field.values).collect()
    }

    fn create_pod(&mut self, world: &World, node: &Node, revision: &str) {
        let name = format!("{ROLLOUT}-{}", self.versions);
        let labels = [
            ("app", ROLLOUT),
            (labels::REVISION_HASH, revision),
            (POD_GENERATION, self.template_generation()),
        ];
        let meta = Meta {
            uid: name.clone(),
            name,
            namespace: world.namespace.clone(),
            labels: labels.into_iter().collect(),
            owner: Some(
                Owner {
                    kind: "DaemonSet".to_owned(),
                    name: ROLLOUT.to_owned(),
                    uid: self.object.meta.uid.clone(),
                }
                .into(),
            ),
            created: world.now,
            ..Meta::default()
        };
        self.put_pod(Pod {
            meta,
            node: Some(node.name.as_str().into()),
            ..Pod::default()
        });
    }

    fn tend(&mut self, world: &World, node: &Node, mut pod: Pod, is_wanted: bool, revision: &str) {
        let is_current = pod.revision() == revision
            || pod.meta.labels.get(POD_GENERATION) == Some(self.template_generation());
        if pod.meta.deleting {
            if node.ready {
                self.pods.remove(&node.name);
                self.versions += 1;
                self.publish(&Feed::PlainPods, &Event::PlainPod(Change::Gone(pod)));
            }
            return;
        }
        if !is_wanted || (!is_current && self.replaces_old_pods()) {
            pod.meta.deleting = true;
            return self.put_pod(pod);
        }
        if pod.containers.is_empty() && node.ready {
            pod.containers = Box::new([ContainerStatus {
                name: ROLLOUT.to_owned(),
                image: format!("pos:{ADOPTED_TAG}"),
                state: ContainerState::Running,
                ..ContainerStatus::default()
            }]);
            pod.worked = true;
            self.started.push(node.name.clone());
        }
        let is_ready = pod.worked && node.ready;
        if pod.ready != is_ready {
            pod.ready = is_ready;
            pod.since = Some(world.now);
            self.put_pod(pod);
        }
    }

    pub fn evict(&mut self, store: &str) {
        if let Some(mut pod) = self.pods.get(store).cloned() {
            pod.meta.deleting = true;
            self.put_pod(pod);
        }
    }

    fn next_version(&mut self) -> String {
        self.versions += 1;
        self.versions.to_string()
    }

    fn put_object(&mut self, document: Value) {
        let mut meta = self.object.meta.clone();
        meta.version = self.next_version();
        self.object = PlainWorkload::new(Kind::DaemonSet, meta, document);
        let event = Event::DaemonSet(Change::Put(self.object.clone()));
        self.publish(&Feed::DaemonSets, &event);
    }

    fn put_pod(&mut self, mut pod: Pod) {
        pod.meta.version = self.next_version();
        self.pods
            .insert(pod.node.as_deref().unwrap().to_owned(), pod.clone());
        self.publish(&Feed::PlainPods, &Event::PlainPod(Change::Put(pod)));
    }

    fn publish(&mut self, feed: &Feed, event: &Event) {
        self.watchers.retain(|(watched, watcher)| {
            watched != feed || watcher.unbounded_send(event.clone()).is_ok()
        });
    }
}
