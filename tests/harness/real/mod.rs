//! Stores that run the real kubelet, containerd and runc. They need root.
//!
//! Each is a [`Machine`] in namespaces of its own, whose only way out is its [`link::Link`].

mod clock;
mod http;
mod images;
mod link;
mod machine;
mod settings;

use std::sync::Arc;

use jiff::SignedDuration;
use serde_json::json;

pub use self::images::Images;
pub use self::machine::Machine;
use super::api::{must, text};
use super::cluster::Cluster;
use super::kubelets::Link;
use super::nodes::{store, zone_of};
use super::wait::wait_for;
use std::path::Path;

impl Cluster {
    /// Has real kubelets get the image of an OCI layout under a name such as `rollwave:1`.
    pub fn push_image(&self, image: &str, layout: &Path) {
        self.images().push(image, layout);
    }

    /// Boots them all at once, and returns when they are ready.
    pub(super) fn add_real_stores(&self, numbers: &[usize]) {
        for &number in numbers {
            self.boot_real_store(number, SignedDuration::ZERO);
        }
        for &number in numbers {
            self.wait_until_ready(&store(number));
        }
    }

    pub(super) fn boot_real_store(&self, number: usize, clock_offset: SignedDuration) {
        let name = store(number);
        // The kubelet leaves the address to a cloud provider, so this one stays, and the API server calls loopback.
        let node = json!({
            "metadata": {"name": name, "labels": {self.zone_label(): zone_of(number)}},
            "status": {"addresses": [{"type": "InternalIP", "address": "127.0.0.1"}]},
        });
        must(self.request("POST", "/api/v1/nodes", Some(&node)));
        self.kubelets.set_link(&name, Some(Link::Real));
        let machine = Machine::build(self, &name, clock_offset);
        machine.power_on();
        self.machines
            .lock()
            .unwrap()
            .insert(name, Arc::new(machine));
    }

    /// `None` for a stand-in.
    pub(super) fn machine(&self, store: &str) -> Option<Arc<Machine>> {
        self.machines.lock().unwrap().get(store).cloned()
    }

    pub(super) fn wait_until_ready(&self, store: &str) {
        wait_for(&format!("{store} to be ready"), || {
            if let Some(machine) = self.machine(store) {
                machine.assert_alive();
            }
            self.condition(store, "Ready") == "True"
                && self.taints(store).iter().all(|taint| !is_about_link(taint))
        });
    }

    /// Returns once the cluster knows.
    pub(super) fn set_real_link(&self, store: &str, link: Link) {
        let machine = self.machine(store).unwrap();
        if link == Link::Online {
            machine.link.mend();
            self.wait_until_ready(store);
        } else {
            machine.link.cut();
            wait_for(&format!("{store} to be missed"), || {
                self.condition(store, "Ready") == "Unknown"
            });
        }
    }

    /// Runs one of the image's own programs in the first container of each of the store's pods whose image `is_chosen`.
    pub(super) fn run_in_pods(&self, store: &str, program: &str, is_chosen: impl Fn(&str) -> bool) {
        let machine = self.machine(store).unwrap();
        for pod in self.pods_on(store) {
            let container = &pod["status"]["containerStatuses"][0];
            if container["state"]["running"].is_object() && is_chosen(text(&container["image"])) {
                machine.run_in_container(
                    text(&container["containerID"]).trim_start_matches("containerd://"),
                    program,
                );
            }
        }
    }
}

fn is_about_link(taint: &str) -> bool {
    taint.starts_with("node.kubernetes.io/not-ready")
        || taint.starts_with("node.kubernetes.io/unreachable")
}
