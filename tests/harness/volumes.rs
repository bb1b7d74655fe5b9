//! A store's own disks. No provisioner runs, so a test makes the volumes that its claims are to get.

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;

use super::cluster::Cluster;

const CLASS: &str = "apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: local, annotations: {storageclass.kubernetes.io/is-default-class: 'true'}}
provisioner: kubernetes.io/no-provisioner
volumeBindingMode: WaitForFirstConsumer
";

impl Cluster {
    /// They hold 10 GiB each, are of the default storage class, and lie in `/var/lib` under their names.
    pub fn add_volumes(&self, store: &str, count: usize) {
        static MADE: AtomicUsize = AtomicUsize::new(0);
        self.apply("", CLASS);
        let on_the_store =
            json!({"key": "kubernetes.io/hostname", "operator": "In", "values": [store]});
        for _ in 0..count {
            let name = format!("volume-{}", MADE.fetch_add(1, Ordering::Relaxed));
            let spec = json!({
                "storageClassName": "local",
                "capacity": {"storage": "10Gi"},
                "accessModes": ["ReadWriteOnce"],
                "hostPath": {"path": format!("/var/lib/{name}"), "type": "DirectoryOrCreate"},
                "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [on_the_store]}]}},
            });
            let volume = json!({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": name}, "spec": spec});
            self.create("", &volume);
        }
    }

    /// Where a test finds a real store's `/var/lib`.
    pub fn disk(&self, store: &str) -> PathBuf {
        let machine = self.machine(store).expect("a stand-in has no disk");
        machine.var_lib()
    }
}
