//! Starting and stopping a cluster.

use std::collections::HashMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use serde_json::{Value, json};
use tokio::runtime::{Builder, Runtime};

use super::api::Api;
use super::audit;
use super::control_plane::{ControlPlane, PROGRAMS};
use super::credentials::{Credentials, HARNESS, User};
use super::kubelets::Kubelets;
use super::logs::Logs;
use super::objects::Resource;
use super::process::{Load, Scratch, free_ports, locate, lock_machine};
use super::real::{Images, Machine};
use super::registry::Registry;
use super::wait::wait_for;

const MOST_STORES_OF_A_LIGHT_CLUSTER: usize = 100;

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Leave the rate limits as a real cluster has them: 20 requests a second for each controller.
    pub default_qps: bool,
    /// Label zones with `failure-domain.beta.kubernetes.io/zone` only.
    pub legacy_zones: bool,
    /// Every store runs the real kubelet, and real containers. That needs root.
    pub real_kubelets: bool,
    /// It belongs with a cluster that this process has already, and so does not wait for the machine.
    pub beside_another: bool,
}

/// A cluster of its own for one test. A large one waits until all others are dropped, in the same test too.
pub struct Cluster {
    pub(super) api: Api,
    pub(super) kubelets: Kubelets,
    pub(super) logs: Logs,
    pub(super) credentials: Credentials,
    pub(super) resources: Mutex<Vec<Resource>>,
    pub(super) options: Options,
    pub(super) port: u16,
    pub registry: Registry,
    images: OnceLock<Images>,
    // These are dropped in order: the real stores, the clients, the servers, their files, and only then the lock.
    pub(super) machines: Mutex<HashMap<String, Arc<Machine>>>,
    _tasks: Tasks,
    plane: Mutex<ControlPlane>,
    scratch: Scratch,
    _lock: Option<File>,
}

impl Cluster {
    /// A cluster with the nodes `store-0001` to `stores`, and the namespace `default` ready for pods.
    pub fn start(stores: usize) -> Self {
        Self::start_with(stores, Options::default())
    }

    pub fn start_with(stores: usize, options: Options) -> Self {
        // Name a missing program before waiting for the lock.
        for program in PROGRAMS {
            locate(program);
        }
        let is_heavy = stores > MOST_STORES_OF_A_LIGHT_CLUSTER || options.real_kubelets;
        let load = if is_heavy { Load::Heavy } else { Load::Light };
        let lock = (!options.beside_another).then(|| lock_machine(load));
        let scratch = Scratch::new();
        let credentials = Credentials::write(scratch.path());
        audit::write_policy(scratch.path());

        let runtime = Builder::new_multi_thread()
            .worker_threads(2)
            .enable_all()
            .build()
            .unwrap();
        let [port] = free_ports();
        let api = Api::new(
            runtime.handle().clone(),
            port,
            &credentials.authority(),
            credentials.token(HARNESS),
        );
        let tasks = Tasks(Some(runtime));
        let mut plane = ControlPlane::start(scratch.path(), port, &api, options);
        plane.start_controllers(&credentials.kubeconfig(HARNESS, port), options);

        let registry = Registry::default();
        let kubelets = Kubelets::start(&api, &registry);
        let logs = Logs::start(scratch.path(), kubelets.clone());
        let cluster = Self {
            api,
            kubelets,
            logs,
            credentials,
            resources: Mutex::default(),
            options,
            port,
            registry,
            images: OnceLock::new(),
            machines: Mutex::default(),
            _tasks: tasks,
            plane: Mutex::new(plane),
            scratch,
            _lock: lock,
        };
        cluster.add_stores(1..=stores);
        cluster.wait_for_account("default");
        cluster
    }

    /// A kubeconfig whose context is `test`, with no namespace set.
    pub fn kubeconfig(&self, user: User) -> PathBuf {
        self.credentials.kubeconfig(user.name(), self.port)
    }

    /// A kubeconfig in [`Self::dir`] with this user, and with the fields of `server` over the usual ones.
    pub fn custom_kubeconfig(&self, mut server: Value, user: &Value) -> PathBuf {
        let fields = server.as_object_mut().unwrap();
        fields.entry("server").or_insert(self.url().into());
        fields
            .entry("certificate-authority")
            .or_insert("ca.crt".into());
        let config = json!({
            "clusters": [{"name": "test", "cluster": server}],
            "users": [{"name": "test", "user": user}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        });
        let path = self
            .dir()
            .join(format!("{:x}.kubeconfig", fastrand::u64(..)));
        std::fs::write(&path, config.to_string()).unwrap();
        path
    }

    pub fn url(&self) -> String {
        format!("https://127.0.0.1:{}", self.port)
    }

    pub fn token(&self, user: User) -> String {
        self.credentials.token(user.name())
    }

    /// Holds the programs' logs. A test may keep its own files here.
    pub fn dir(&self) -> &Path {
        self.scratch.path()
    }

    /// Kills the scheduler and the controller manager, for good.
    pub fn stop_controllers(&self) {
        self.plane.lock().unwrap().stop_controllers();
    }

    /// Kills the API server, so that its clients get no goodbye.
    pub fn stop_api_server(&self) {
        self.plane.lock().unwrap().kill_api_server();
    }

    /// Returns once it is ready. The controllers back off, and can take some seconds more to find it.
    pub fn start_api_server(&self) {
        self.plane.lock().unwrap().start_api_server(&self.api);
    }

    pub fn restart_api_server(&self) {
        self.stop_api_server();
        self.start_api_server();
    }

    /// Built on first use, since stand-ins need none.
    pub(super) fn images(&self) -> Images {
        self.images
            .get_or_init(|| Images::build(self.dir(), self.registry.clone()))
            .clone()
    }

    /// Pods are refused in a namespace until the controllers have made its default account.
    pub(super) fn wait_for_account(&self, namespace: &str) {
        let path = format!("/api/v1/namespaces/{namespace}/serviceaccounts/default");
        wait_for(
            &format!("the default account of the namespace {namespace}"),
            || {
                self.plane.lock().unwrap().assert_alive();
                self.api.request("GET", &path, None).is_ok()
            },
        );
    }
}

/// A plain drop of a runtime panics inside an async test.
struct Tasks(Option<Runtime>);

impl Drop for Tasks {
    fn drop(&mut self) {
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}
