//! One case: a rollout of its own, on stores that it shares with the other cases or has to itself.

use std::ops::Deref;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use harness::support::{App, Call, NAMESPACE, Outcome, Status, deployment};
use harness::{Cluster, Options, store};
use jiff::SignedDuration;
use serde_json::{Value, json};

/// No case harms these stores, or takes up their room.
pub const SHARED: [usize; 3] = [1, 2, 3];

/// All cases start at once, on what may be two cores. This runs out only in a case that fails anyway.
pub const PATIENCE: Duration = Duration::from_mins(3);

/// It is never dropped. Its processes and files go when the tests' process ends.
pub static CLUSTER: LazyLock<Cluster> = LazyLock::new(|| {
    let cluster = Cluster::start_with(
        SHARED.len(),
        Options {
            real_kubelets: true,
            ..Options::default()
        },
    );
    cluster.create_namespace(NAMESPACE);
    cluster
});

/// Cases boot their stores and record their first releases in turn, which spreads the rush at the start.
fn take_turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

pub struct Case {
    app: App<'static>,
    /// Also the repository of its images. No case's name may begin with another's and a dash.
    pub name: &'static str,
    /// In the order of their waves.
    stores: Vec<usize>,
}

impl Deref for Case {
    type Target = App<'static>;

    fn deref(&self) -> &Self::Target {
        &self.app
    }
}

pub fn unused_store_number() -> usize {
    static NEXT: AtomicUsize = AtomicUsize::new(11);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

impl Case {
    pub fn on_shared_stores(name: &'static str, count: usize) -> Self {
        Self::on(name, SHARED[..count].to_vec())
    }

    /// Its first store is its own, and `others` shared ones follow.
    pub fn with_own_store(name: &'static str, others: usize) -> Self {
        Self::with_wrong_clock(name, others, SignedDuration::ZERO)
    }

    pub fn with_wrong_clock(name: &'static str, others: usize, offset: SignedDuration) -> Self {
        let _turn = take_turn();
        let own = unused_store_number();
        CLUSTER.add_store_with_wrong_clock(own, offset);
        // From the other end, to spread the load.
        Self::on(
            name,
            [own]
                .into_iter()
                .chain(SHARED.into_iter().rev().take(others))
                .collect(),
        )
    }

    fn on(name: &'static str, stores: Vec<usize>) -> Self {
        for &number in &stores {
            CLUSTER.label(
                &store(number),
                &format!("case.example.com/{name}"),
                Some("yes"),
            );
        }
        Self {
            app: App::new(&CLUSTER, name),
            name,
            stores,
        }
    }

    /// The number of the store of a wave, counted from 1.
    pub fn number(&self, wave: usize) -> usize {
        self.stores[wave - 1]
    }

    pub fn store(&self, wave: usize) -> String {
        store(self.number(wave))
    }

    /// The flags of `start` that choose its stores, and give each a wave.
    pub fn fleet_flags(&self) -> String {
        let early = 1..self.stores.len();
        let stages: String = early.clone().map(|wave| format!("{wave},")).collect();
        let waves: String = early
            .map(|wave| format!(" --wave {wave}={}", self.store(wave)))
            .collect();
        format!(
            "--fleet case.example.com/{}=yes --stages {stages}all{waves}",
            self.name
        )
    }

    /// Writes the manifest of [`deployment`], and returns the flag that names it.
    pub fn manifest(&self, container: &str, pod: &str) -> String {
        self.file(&deployment(self.name, container, pod))
    }

    pub fn file(&self, manifest: &str) -> String {
        let file = format!("{}.yaml", self.name);
        self.write(&file, manifest);
        format!("-f {file}")
    }

    /// Puts release 1, the image `NAME:1`, on every store. `flags` go to `start`.
    #[track_caller]
    pub fn install(&self, flags: &str) {
        let turn = take_turn();
        self.ok(&format!(
            "start --image {}:1 {} {flags}",
            self.name,
            self.fleet_flags()
        ));
        drop(turn);
        self.call("promote --to all").patience(PATIENCE).ok();
    }

    /// Puts a stack on every store, as release 1.
    #[track_caller]
    pub fn install_stack(&self, objects: &[String], flags: &str) {
        self.start_stack(objects, flags);
        self.promote().ok();
    }

    #[track_caller]
    pub fn start_stack(&self, objects: &[String], flags: &str) -> Outcome {
        let _turn = take_turn();
        let (stack, fleet) = (self.stack(objects), self.fleet_flags());
        self.ok(&format!("start {stack} {fleet} {flags}"))
    }

    pub fn promote(&self) -> Call {
        self.call("promote --to all").patience(PATIENCE)
    }

    /// Waits until the first store's stack runs just these images.
    #[track_caller]
    pub fn wait_for_stack(&self, images: &str) {
        wait_until(&format!("{} to run {images}", self.name), || {
            (self.stack_running(self.number(1)) == images).then_some(())
        });
    }

    /// Whenever a case looks, there is one count of failures.
    #[track_caller]
    pub fn status(&self) -> Status {
        let status = self.app.status();
        assert_eq!(
            status["failed"],
            status.names(|store| store["state"] == "failing").len(),
            "{}",
            *status
        );
        status
    }

    /// Waits until the first store has these fields in `status -o json`.
    #[track_caller]
    pub fn wait_for_first_store(&self, wanted: Value) -> Status {
        self.wait_for_status(&format!("{} to have {wanted}", self.store(1)), |status| {
            let store = status.store(self.number(1));
            wanted
                .as_object()
                .unwrap()
                .iter()
                .all(|(field, value)| store[field] == *value)
        })
    }

    #[track_caller]
    pub fn wait_for_status(&self, what: &str, is_done: impl Fn(&Status) -> bool) -> Status {
        Status::wait_for(what, PATIENCE, || self.status(), is_done)
    }

    /// The app's pods on the first store, dead ones too. Those that only fetch images are left out.
    pub fn first_pods(&self) -> Vec<Value> {
        let mut pods = CLUSTER.list("pods", NAMESPACE, &format!("app={}", self.name));
        pods.retain(|pod| pod["spec"]["nodeName"] == self.store(1));
        pods
    }

    /// Waits for a pod of this tag on the first store, whose container's status `is_wanted`.
    #[track_caller]
    pub fn wait_for_container(
        &self,
        tag: &str,
        what: &str,
        is_wanted: impl Fn(&Value) -> bool,
    ) -> Value {
        let image = format!("{}:{tag}", self.name);
        wait_until(&format!("a container of {image} that {what}"), || {
            let mut pods = self.first_pods();
            pods.retain(|pod| pod["spec"]["containers"][0]["image"] == image);
            pods.retain(|pod| pod["metadata"]["deletionTimestamp"].is_null());
            pods.iter()
                .map(|pod| pod["status"]["containerStatuses"][0].clone())
                .find(&is_wanted)
        })
    }

    #[track_caller]
    pub fn wait_until_serving(&self, tag: &str) -> Value {
        self.wait_for_container(tag, "is ready", |container| container["ready"] == true)
    }

    /// When a wave's store took on a pod of this tag. It waits for that.
    #[track_caller]
    pub fn start_of(&self, wave: usize, tag: &str) -> Instant {
        wait_until(&format!("{} to start {tag}", self.store(wave)), || {
            let run = self
                .started()
                .into_iter()
                .find(|run| run.store == self.store(wave) && run.tag() == tag)?;
            Some(run.started)
        })
    }

    /// More than half of the first store's processors, whose number is the machine's.
    pub fn most_of_the_cpu(&self) -> Value {
        let node = CLUSTER.get("nodes", "", &self.store(1)).unwrap();
        let cores: u32 = node["status"]["allocatable"]["cpu"]
            .as_str()
            .unwrap()
            .parse()
            .unwrap();
        json!({"requests": {"cpu": format!("{}m", cores * 600)}})
    }
}

/// A finished case leaves the processors to the others.
impl Drop for Case {
    fn drop(&mut self) {
        let selector = format!("labelSelector=rollwave.dev/rollout%3D{}", self.name);
        let _ = CLUSTER.request(
            "DELETE",
            &format!("/apis/apps/v1/namespaces/{NAMESPACE}/deployments?{selector}"),
            None,
        );
        for &number in &self.stores {
            let path = format!("/api/v1/namespaces/{}", self.namespace(number));
            let _ = CLUSTER.request("DELETE", &path, None);
        }
        if !SHARED.contains(&self.number(1)) {
            CLUSTER.remove_node(&self.store(1));
        }
    }
}

/// As the harness's wait, but it looks less often, since many cases are looking.
#[track_caller]
pub fn wait_until<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(began.elapsed() < PATIENCE, "waited in vain for {what}");
        std::thread::sleep(Duration::from_millis(500));
    }
}
