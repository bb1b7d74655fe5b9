//! What can befall a store. Each call works on real kubelets and on stand-ins.

use jiff::SignedDuration;
use serde_json::json;

use super::api::{must, text};
use super::cluster::Cluster;
use super::kubelets::{Image, Sandbox};
use super::nodes::{new_boot_id, status_patch, store};
use super::registry::Fate;
use super::wait::wait_for;

impl Cluster {
    /// Makes the containers with exactly this tag crash on one store, from now on. On a real kubelet it reaches only
    /// the pods that run now.
    pub fn crash(&self, store: &str, wanted: &str) {
        match self.machine(store) {
            Some(_) => self.run_in_pods(store, "crash-for-good", |image| {
                Image::parse(image).tag == wanted
            }),
            None => self.set_fate(store, wanted, Fate::Crash),
        }
    }

    /// Makes images with exactly this tag healthy on one stand-in, whatever words the tag holds.
    pub fn cure(&self, store: &str, tag: &str) {
        assert!(
            self.machine(store).is_none(),
            "a real image cannot be cured"
        );
        self.set_fate(store, tag, Fate::Healthy);
        self.kubelets
            .change_pods(store, |pod, _| pod.retry_now(tag));
    }

    fn set_fate(&self, store: &str, tag: &str, fate: Fate) {
        self.kubelets.change_host(store, |host| {
            host.fates.insert(tag.to_owned(), fate);
        });
    }

    /// The containers that run on one store exit with code 1, and are restarted at once.
    pub fn restart_containers(&self, store: &str) {
        match self.machine(store) {
            Some(_) => self.run_in_pods(store, "crash-once", |_| true),
            None => self.kubelets.change_pods(store, Sandbox::restart_unseen),
        }
    }

    /// A power cut too short for the cluster to miss the node. Returns once the node reports its new boot.
    pub fn cut_power(&self, store: &str) {
        let Some(machine) = self.machine(store) else {
            must(self.api.call(status_patch(
                store,
                json!({"nodeInfo": {"bootID": new_boot_id()}}),
            )));
            return self.kubelets.change_pods(store, Sandbox::lose_power);
        };
        let boot = || self.node(store)["status"]["nodeInfo"]["bootID"].take();
        let before = boot();
        machine.power_off();
        machine.power_on();
        wait_for(&format!("{store} to boot again"), || {
            machine.assert_alive();
            boot() != before
        });
    }

    /// Returns once the node reports disk pressure. Its kubelet then evicts its pods, and rejects new ones.
    pub fn fill_disk(&self, store: &str) {
        match self.machine(store) {
            Some(machine) => machine.fill_disk(),
            None => self.set_disk_pressure(store, true),
        }
        wait_for(&format!("disk pressure on {store}"), || {
            self.condition(store, "DiskPressure") == "True"
        });
    }

    pub fn free_disk(&self, store: &str) {
        match self.machine(store) {
            Some(machine) => machine.free_disk(),
            None => self.set_disk_pressure(store, false),
        }
        wait_for(&format!("the end of disk pressure on {store}"), || {
            self.condition(store, "DiskPressure") == "False"
        });
    }

    /// As on a real kubelet, the pods feel it before the node says so.
    fn set_disk_pressure(&self, store: &str, is_pressed: bool) {
        self.kubelets
            .change_host(store, |host| host.has_disk_pressure = is_pressed);
        let (status, reason, message) = if is_pressed {
            (
                "True",
                "KubeletHasDiskPressure",
                "kubelet has disk pressure",
            )
        } else {
            (
                "False",
                "KubeletHasNoDiskPressure",
                "kubelet has no disk pressure",
            )
        };
        let since = self.kubelets.time_on(store);
        let condition = json!({
            "type": "DiskPressure", "status": status, "reason": reason, "message": message, "lastTransitionTime": since,
        });
        must(
            self.api
                .call(status_patch(store, json!({"conditions": [condition]}))),
        );
    }

    /// Adds a store whose clock is ahead by `offset`, or behind if that is negative.
    pub fn add_store_with_wrong_clock(&self, number: usize, offset: SignedDuration) {
        let name = store(number);
        if self.options.real_kubelets {
            self.boot_real_store(number, offset);
            return self.wait_until_ready(&name);
        }
        self.add_stores([number]);
        self.kubelets
            .change_host(&name, |host| host.clock_offset = offset);
        // This dates the node's conditions anew.
        self.online(&[&name]);
    }

    /// As `kubectl drain`: a cordon, and then an eviction of each pod. It does not wait for them to go.
    pub fn drain(&self, store: &str) {
        self.cordon(store);
        for pod in self.pods_on(store) {
            let [namespace, name] =
                ["namespace", "name"].map(|field| text(&pod["metadata"][field]));
            let eviction =
                json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}});
            match self.request(
                "POST",
                &format!("/api/v1/namespaces/{namespace}/pods/{name}/eviction"),
                Some(&eviction),
            ) {
                Err(error) if error.code == 404 => {}
                answer => drop(must(answer)),
            }
        }
    }
}
