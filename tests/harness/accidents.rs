//! What can befall a store. Each call works on real kubelets and on stand-ins.

use jiff::SignedDuration;
use serde_json::json;

use super::api::{must, text};
use super::cluster::Cluster;
use super::kubelets::tag;
use super::nodes::store;
use super::pod_status::Fate;
use super::wait::wait_for;

impl Cluster {
    /// Makes the containers with exactly this tag crash on one store, from now on. On a real kubelet it reaches only
    /// the pods that run now.
    pub fn crash(&self, store: &str, wanted: &str) {
        match self.machine(store) {
            Some(_) => self.run_in_pods(store, "crash-for-good", |image| tag(image) == wanted),
            None => self.kubelets.set_fate(store, wanted, Fate::Crash),
        }
    }

    /// Makes images with exactly this tag healthy on one stand-in, whatever words the tag holds.
    pub fn cure(&self, store: &str, tag: &str) {
        assert!(self.machine(store).is_none(), "a real image cannot be cured");
        self.kubelets.set_fate(store, tag, Fate::Healthy);
    }

    /// The containers that run on one store exit with code 1, and are restarted at once.
    pub fn restart_containers(&self, store: &str) {
        match self.machine(store) {
            Some(_) => self.run_in_pods(store, "crash-once", |_| true),
            None => self.kubelets.restart_containers(store),
        }
    }

    /// A power cut too short for the cluster to miss the node. Returns once the node reports its new boot.
    pub fn cut_power(&self, store: &str) {
        let boot = || self.node(store)["status"]["nodeInfo"]["bootID"].take();
        let before = boot();
        let machine = self.machine(store).unwrap();
        machine.power_off();
        machine.power_on();
        wait_for(&format!("{store} to boot again"), || {
            machine.assert_alive();
            boot() != before
        });
    }

    /// Returns once the node reports disk pressure. Its kubelet then evicts its pods, and rejects new ones.
    pub fn fill_disk(&self, store: &str) {
        self.machine(store).unwrap().fill_disk();
        wait_for(&format!("disk pressure on {store}"), || self.condition(store, "DiskPressure") == "True");
    }

    pub fn free_disk(&self, store: &str) {
        self.machine(store).unwrap().free_disk();
        wait_for(&format!("the end of disk pressure on {store}"), || self.condition(store, "DiskPressure") == "False");
    }

    /// Adds a store whose clock is ahead by `offset`, or behind if that is negative.
    pub fn add_store_with_wrong_clock(&self, number: usize, offset: SignedDuration) {
        self.boot_real_store(number, offset);
        self.wait_until_ready(&store(number));
    }

    /// As `kubectl drain`: a cordon, and then an eviction of each pod. It does not wait for them to go.
    pub fn drain(&self, store: &str) {
        self.cordon(store);
        for pod in self.pods_on(store) {
            let [namespace, name] = ["namespace", "name"].map(|field| text(&pod["metadata"][field]));
            let eviction = json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}});
            match self.request("POST", &format!("/api/v1/namespaces/{namespace}/pods/{name}/eviction"), Some(&eviction))
            {
                Err(error) if error.code == 404 => {}
                answer => drop(must(answer)),
            }
        }
    }
}
