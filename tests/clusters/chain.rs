//! One test's chain of stores: a rollout, a namespace and links of its own, on the control planes that all share.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use harness::support::stack::{PROBE, manifest, till};
use harness::support::{Call, Outcome, Status, rollwave};
use harness::{Cluster, Options, Program, Relay, Terminal, User, store};
use serde_json::{Value, json};

/// It runs out only in a test that fails anyway.
pub const PATIENCE: Duration = Duration::from_mins(3);
/// The position of the one with the real kubelet.
pub const REAL: usize = 4;

/// They are never dropped. Their processes and files go when the tests' process ends.
static PLANES: LazyLock<Vec<Cluster>> = LazyLock::new(|| {
    let real = Cluster::start_with(
        1,
        Options {
            real_kubelets: true,
            ..Options::default()
        },
    );
    let beside = Options {
        beside_another: true,
        ..Options::default()
    };
    let mut planes: Vec<Cluster> = (1..REAL).map(|_| Cluster::start_with(1, beside)).collect();
    // Their images have other digests than the real registry's, which among like runtimes means a moved tag.
    let runtime = json!({"status": {"nodeInfo": {"containerRuntimeVersion": "stand-in://1"}}});
    for plane in &planes {
        plane
            .request(
                "PATCH",
                &format!("/api/v1/nodes/{}/status", store(1)),
                Some(&runtime),
            )
            .unwrap();
    }
    planes.push(real);
    planes
});

/// They count from 1.
pub fn plane(number: usize) -> &'static Cluster {
    &PLANES[number - 1]
}

pub fn home() -> &'static Cluster {
    plane(1)
}

pub struct Chain {
    /// That of its rollout, and of its stack's namespace.
    pub name: &'static str,
    links: Vec<Relay>,
    /// The link to the records' cluster.
    pub home_link: Relay,
    dir: PathBuf,
}

impl Chain {
    /// The stores `store-0001` and so on, each the plane of its number.
    pub fn of(name: &'static str, stores: usize) -> Self {
        let chain = Self {
            name,
            links: (1..=REAL)
                .map(|number| plane(number).relay(User::Admin))
                .collect(),
            home_link: home().relay(User::Admin),
            dir: home().dir().join(name),
        };
        fs::create_dir_all(chain.folder()).unwrap();
        home().create_namespace(&chain.home_namespace());
        (1..=stores).for_each(|number| chain.lead(&store(number), number));
        chain
    }

    /// The same, once a till of the tag 1 is on every store.
    #[track_caller]
    pub fn installed(name: &'static str, stores: usize, flags: &str) -> Self {
        let chain = Self::of(name, stores);
        chain.start(&[till("1", PROBE)], flags);
        chain.ok("promote --to all");
        chain
    }

    /// That of its record.
    pub fn home_namespace(&self) -> String {
        format!("home-{}", self.name)
    }

    pub fn link(&self, number: usize) -> &Relay {
        &self.links[number - 1]
    }

    pub fn folder(&self) -> PathBuf {
        self.dir.join("stores")
    }

    pub fn write(&self, file: &str, text: &str) -> PathBuf {
        let (draft, path) = (self.dir.join("draft"), self.dir.join(file));
        fs::write(&draft, text).unwrap();
        fs::rename(draft, &path).unwrap();
        path
    }

    /// Has a store's kubeconfig lead to this plane.
    pub fn lead(&self, store: &str, number: usize) {
        self.lead_as(store, number, &plane(number).user_with_a_token(User::Admin));
    }

    pub fn lead_as(&self, store: &str, number: usize, user: &Value) {
        let kubeconfig = plane(number).kubeconfig_of_a_store(self.link(number).port(), user);
        self.write(&format!("stores/{store}.yaml"), &kubeconfig);
    }

    /// Saves a stack whose objects are in the chain's namespace unless they name one, and returns the flag for it.
    pub fn file(&self, objects: &[String]) -> String {
        let place = |object: &String| match object.contains("namespace:") {
            true => object.clone(),
            false => object.replacen(
                "metadata: {",
                &format!("metadata: {{namespace: {}, ", self.name),
                1,
            ),
        };
        self.write(
            "stack.yaml",
            &manifest(&objects.iter().map(place).collect::<Vec<_>>()),
        );
        "-f stack.yaml".to_owned()
    }

    #[track_caller]
    pub fn start(&self, objects: &[String], flags: &str) -> Outcome {
        self.ok(&format!(
            "start {} --clusters store-* {flags}",
            self.file(objects)
        ))
    }

    /// A command that names no rollout, on a machine that has this folder of kubeconfigs.
    pub fn bare_with(&self, folder: &Path, words: &str) -> Call {
        let call = Call::new(&self.dir, words)
            .flag("-n", self.home_namespace())
            .flag("--clusters-from", folder);
        call.env("KUBECONFIG", self.home_link.kubeconfig())
            .patience(PATIENCE)
    }

    pub fn bare(&self, words: &str) -> Call {
        self.bare_with(&self.folder(), words)
    }

    pub fn call_with(&self, folder: &Path, words: &str) -> Call {
        let (verb, rest) = words.split_once(' ').unwrap_or((words, ""));
        self.bare_with(folder, &format!("{verb} {} {rest}", self.name))
    }

    pub fn call(&self, words: &str) -> Call {
        self.call_with(&self.folder(), words)
    }

    #[track_caller]
    pub fn ok(&self, words: &str) -> Outcome {
        self.call(words).ok()
    }

    pub fn console(&self) -> Terminal {
        self.in_a_terminal(&["console"])
    }

    pub fn in_a_terminal(&self, verb: &[&str]) -> Terminal {
        let program = Program::new(rollwave()).args(verb).args([
            self.name,
            "-n",
            &self.home_namespace(),
            "--clusters-from",
            "stores",
        ]);
        program
            .env("KUBECONFIG", self.home_link.kubeconfig())
            .cwd(&self.dir)
            .spawn()
    }

    #[track_caller]
    pub fn status(&self) -> Status {
        Status(self.ok("status -o json").json())
    }

    #[track_caller]
    pub fn wait_for_states(&self, states: &str) -> Status {
        self.wait_for(states, |status| status.states() == states)
    }

    #[track_caller]
    pub fn wait_for(&self, what: &str, is_done: impl Fn(&Status) -> bool) -> Status {
        Status::wait_for(what, PATIENCE, || self.status(), is_done)
    }

    pub fn object(&self, number: usize, resource: &str, name: &str) -> Option<Value> {
        plane(number).get(resource, self.name, name)
    }

    /// The image of each pod that the chain's namespace has ever started on a plane, in order.
    pub fn story(&self, number: usize) -> String {
        let runs = plane(number).started();
        let own = runs.iter().filter(|run| run.namespace == self.name);
        own.map(|run| run.images[0].as_str())
            .collect::<Vec<_>>()
            .join(" ")
    }

    /// The same for the pods that run now, sorted.
    pub fn running(&self, number: usize) -> String {
        let runs = plane(number).running();
        let own = runs.iter().filter(|run| run.namespace == self.name);
        let mut images: Vec<&str> = own.map(|run| run.images[0].as_str()).collect();
        images.sort_unstable();
        images.join(" ")
    }

    #[track_caller]
    pub fn wait_until_running(&self, number: usize, images: &str) {
        harness::wait_within(PATIENCE, &format!("plane {number} to run {images}"), || {
            self.running(number) == images
        });
    }
}
