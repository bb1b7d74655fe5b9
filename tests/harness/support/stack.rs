//! The objects of small stacks. Each `more` is further fields, in YAML's flow style.

use serde_json::Value;

use super::App;
use crate::{PodRun, store};

/// Without it, a container that crashes can be ready for a moment.
pub const PROBE: &str = "readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 2}";

pub fn manifest(objects: &[String]) -> String {
    objects.join("---\n")
}

pub fn object(api_version: &str, kind: &str, metadata: &str, more: &str) -> String {
    format!("{{apiVersion: {api_version}, kind: {kind}, metadata: {{{metadata}}}, {more}}}\n")
}

/// The Deployment `till`, in wave 0. `more` is for its container.
pub fn till(tag: &str, more: &str) -> String {
    super::deployment("till", more, "").replace("till:1", &format!("till:{tag}"))
}

/// The StatefulSet `db`, in wave -2. Each of its pods adds a line to the file `starts` on its claim, `data-db-0`.
pub fn database(tag: &str) -> String {
    format!(
        "apiVersion: apps/v1
kind: StatefulSet
metadata: {{name: db, annotations: {{argocd.argoproj.io/sync-wave: '-2'}}}}
spec:
  serviceName: db
  selector: {{matchLabels: {{app: db}}}}
  template:
    metadata: {{labels: {{app: db}}}}
    spec:
      initContainers:
        - name: note
          image: note:1
          command: [sh, -c, 'echo {tag} >>/data/starts']
          volumeMounts: [{{name: data, mountPath: /data}}]
      containers: [{{name: db, image: 'db:{tag}', {PROBE}}}]
  volumeClaimTemplates:
    - metadata: {{name: data}}
      spec: {{accessModes: [ReadWriteOnce], resources: {{requests: {{storage: 1Gi}}}}}}
"
    )
}

/// The Job `migrate`.
#[derive(Clone, Copy)]
pub struct Migration<'a> {
    pub tag: &'a str,
    pub annotations: &'a str,
    pub spec: &'a str,
    pub pod: &'a str,
    pub container: &'a str,
}

impl<'a> Migration<'a> {
    /// It comes after the database and before the till.
    pub fn of(tag: &'a str) -> Self {
        Self {
            tag,
            annotations: "argocd.argoproj.io/sync-wave: '-1'",
            spec: "",
            pod: "",
            container: "",
        }
    }

    pub fn yaml(self) -> String {
        let Self {
            tag,
            annotations,
            spec,
            pod,
            container,
        } = self;
        let container = format!("{{name: migrate, image: 'migrate:{tag}', {container}}}");
        let template =
            format!("{{spec: {{restartPolicy: Never, containers: [{container}], {pod}}}}}");
        object(
            "batch/v1",
            "Job",
            &format!("name: migrate, annotations: {{{annotations}}}"),
            &format!("spec: {{backoffLimit: 0, template: {template}, {spec}}}"),
        )
    }
}

pub fn service(name: &str, more: &str) -> String {
    let spec = format!("spec: {{selector: {{app: {name}}}, {more}}}");
    object("v1", "Service", &format!("name: {name}"), &spec)
}

/// Its one key is `password`.
pub fn secret(name: &str, password: &str) -> String {
    let data = format!("stringData: {{password: '{password}'}}");
    object("v1", "Secret", &format!("name: {name}"), &data)
}

pub fn claim(name: &str) -> String {
    let spec = "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}";
    object(
        "v1",
        "PersistentVolumeClaim",
        &format!("name: {name}"),
        spec,
    )
}

impl App<'_> {
    /// Saves a stack, and returns the flags of `start` that stage it.
    pub fn stack(&self, objects: &[String]) -> String {
        let file = format!("{}.yaml", self.name);
        self.write(&file, &manifest(objects));
        format!("--stack -f {file}")
    }

    pub fn namespace(&self, number: usize) -> String {
        format!("{}-{}", self.name, store(number))
    }

    /// An object of one store's stack.
    #[track_caller]
    pub fn object(&self, number: usize, resource: &str, name: &str) -> Option<Value> {
        self.cluster.get(resource, &self.namespace(number), name)
    }

    /// The image of each pod that a store's stack has ever started, in order, such as `db:1 migrate:1 till:1`.
    pub fn stack_story(&self, number: usize) -> String {
        let mut runs = self.cluster.started();
        runs.retain(|run| run.namespace == self.namespace(number));
        images_of(&runs).join(" ")
    }

    /// The same for the pods that run now, sorted.
    pub fn stack_running(&self, number: usize) -> String {
        let mut runs = self.cluster.running();
        runs.retain(|run| run.namespace == self.namespace(number));
        let mut images = images_of(&runs);
        images.sort_unstable();
        images.join(" ")
    }
}

fn images_of(runs: &[PodRun]) -> Vec<&str> {
    runs.iter().map(|run| run.images[0].as_str()).collect()
}
