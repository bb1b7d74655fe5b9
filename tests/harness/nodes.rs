//! The stores, and what can happen to one.

use serde_json::{Value, json};

use super::api::{Call, STRATEGIC, items, must, now, text};
use super::cluster::Cluster;
use super::kubelets::Link;
use super::wait::wait_for;

pub const ZONES: [&str; 5] = ["central", "east", "north", "south", "west"];

/// `store(7)` is `store-0007`.
pub fn store(number: usize) -> String {
    format!("store-{number:04}")
}

pub fn zone_of(number: usize) -> &'static str {
    ZONES[number % ZONES.len()]
}

impl Cluster {
    pub fn add_stores(&self, numbers: impl IntoIterator<Item = usize>) {
        let numbers: Vec<_> = numbers.into_iter().collect();
        if self.options.real_kubelets {
            return self.add_real_stores(&numbers);
        }
        self.add_nodes(
            &numbers
                .into_iter()
                .map(|number| self.store_node(number))
                .collect::<Vec<_>>(),
        );
    }

    /// The node that `add_stores` would add, for a test to alter and give to `add_nodes`.
    pub fn store_node(&self, number: usize) -> Value {
        let name = store(number);
        let arch = if number.is_multiple_of(50) {
            "arm64"
        } else {
            "amd64"
        };
        let room =
            json!({"cpu": "4", "memory": "16Gi", "ephemeral-storage": "120Gi", "pods": "110"});
        // The image list is most of a real node's bytes, and so of a client's work.
        let image = |index: u64| {
            let repository = format!("registry.example.com/platform/service-{index}");
            let digest =
                format!("{:016x}", (index + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15)).repeat(4);
            let names = [
                format!("{repository}@sha256:{digest}"),
                format!("{repository}:2.{index}.1"),
            ];
            json!({"names": names, "sizeBytes": 300_000_000 - index * 11_000_000})
        };
        let mut node = json!({
            "apiVersion": "v1",
            "kind": "Node",
            "metadata": {"name": name, "labels": {
                "kubernetes.io/hostname": name,
                "kubernetes.io/os": "linux",
                "kubernetes.io/arch": arch,
                self.zone_label(): zone_of(number),
                "example.com/store-id": number.to_string(),
                "example.com/size": if number.is_multiple_of(7) { "large" } else { "small" },
            }},
            "status": {
                "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
                "daemonEndpoints": {"kubeletEndpoint": {"Port": self.logs.server.port}},
                "capacity": room,
                "allocatable": room,
                "conditions": conditions(Link::Online, &now()),
                "nodeInfo": {
                    "architecture": arch,
                    "bootID": new_boot_id(),
                    "operatingSystem": "linux",
                    "containerRuntimeVersion": "containerd://2.1.4",
                    "kubeletVersion": "v1.34.3",
                },
            },
        });
        node["status"]["images"] = (0..25).map(image).collect();
        node
    }

    /// Creates the nodes, each with a kubelet. A node made by `create` has none.
    pub fn add_nodes(&self, nodes: &[Value]) {
        for node in nodes {
            self.kubelets
                .set_link(text(&node["metadata"]["name"]), Some(Link::Online));
        }
        for answer in self.api.call_all(
            nodes
                .iter()
                .map(|node| Call::new("POST", "/api/v1/nodes", Some(node)))
                .collect(),
        ) {
            must(answer);
        }
    }

    /// Its pods stop at once. Their objects stay until the real garbage collector takes them, about a minute later.
    pub fn remove_node(&self, name: &str) {
        self.kubelets.set_link(name, None);
        self.machines.lock().unwrap().remove(name);
        self.delete("nodes", "", name);
    }

    /// Cuts off stores, by name or by zone. The real node controller adds the taints within a second or two, except
    /// that it withholds NoExecute when the whole fleet is dark. It takes half a minute to miss a real kubelet.
    pub fn offline(&self, stores_or_zones: &[&str]) {
        self.set_links(stores_or_zones, Link::Offline);
    }

    /// Their kubelets stall, and nobody notices: a pod that is deleted there lingers until they are online again.
    pub fn stall(&self, stores: &[&str]) {
        stores
            .iter()
            .for_each(|name| self.kubelets.set_link(name, Some(Link::Silent)));
    }

    pub fn online(&self, stores_or_zones: &[&str]) {
        self.set_links(stores_or_zones, Link::Online);
    }

    /// Reports the store's status with nothing new in it but the time.
    pub fn send_heartbeat(&self, name: &str) {
        let ready = json!({"type": "Ready", "lastHeartbeatTime": now()});
        must(
            self.api
                .call(status_patch(name, json!({"conditions": [ready]}))),
        );
    }

    pub fn cordon(&self, name: &str) {
        self.patch("nodes", "", name, &json!({"spec": {"unschedulable": true}}));
    }

    pub fn uncordon(&self, name: &str) {
        self.patch("nodes", "", name, &json!({"spec": {"unschedulable": null}}));
    }

    /// Sets a label, or with `None` removes it.
    pub fn label(&self, name: &str, key: &str, value: Option<&str>) {
        self.patch(
            "nodes",
            "",
            name,
            &json!({"metadata": {"labels": {key: value}}}),
        );
    }

    pub fn annotate(&self, name: &str, key: &str, value: Option<&str>) {
        self.patch(
            "nodes",
            "",
            name,
            &json!({"metadata": {"annotations": {key: value}}}),
        );
    }

    pub fn taint(&self, name: &str, key: &str, value: &str, effect: &str) {
        self.edit_taints(name, &|taints| {
            taints.retain(|taint| taint["key"] != key || taint["effect"] != effect);
            taints.push(json!({"key": key, "value": value, "effect": effect}));
        });
    }

    pub fn untaint(&self, name: &str, key: &str) {
        self.edit_taints(name, &|taints| taints.retain(|taint| taint["key"] != key));
    }

    /// Each as `key:Effect`.
    pub fn taints(&self, name: &str) -> Vec<String> {
        let node = self.node(name);
        let taints = items(&node["spec"]["taints"]).iter();
        taints
            .map(|taint| format!("{}:{}", text(&taint["key"]), text(&taint["effect"])))
            .collect()
    }

    /// Of every namespace.
    pub fn pods_on(&self, name: &str) -> Vec<Value> {
        let pods = must(self.request(
            "GET",
            &format!("/api/v1/pods?fieldSelector=spec.nodeName%3D{name}"),
            None,
        ));
        items(&pods["items"]).to_vec()
    }

    /// `True`, `False` or `Unknown`, and empty before the kubelet's first report.
    pub fn condition(&self, name: &str, kind: &str) -> String {
        let node = self.node(name);
        let condition = items(&node["status"]["conditions"])
            .iter()
            .find(|condition| condition["type"] == kind);
        condition
            .map(|condition| text(&condition["status"]).to_owned())
            .unwrap_or_default()
    }

    pub(super) fn node(&self, name: &str) -> Value {
        must(self.request("GET", &format!("/api/v1/nodes/{name}"), None))
    }

    /// The node controller writes the same list, hence the compare-and-swap.
    fn edit_taints(&self, name: &str, edit: &dyn Fn(&mut Vec<Value>)) {
        wait_for(&format!("a turn to write the taints of {name}"), || {
            let node = self.node(name);
            let mut taints = items(&node["spec"]["taints"]).to_vec();
            edit(&mut taints);
            let version = &node["metadata"]["resourceVersion"];
            let patch =
                json!({"metadata": {"resourceVersion": version}, "spec": {"taints": taints}});
            match self.request("PATCH", &format!("/api/v1/nodes/{name}"), Some(&patch)) {
                Err(error) if error.code == 409 => false,
                answer => must(answer).is_object(),
            }
        });
    }

    fn set_links(&self, stores_or_zones: &[&str], link: Link) {
        let mut names = Vec::new();
        for &wanted in stores_or_zones {
            if self.kubelets.link(wanted).is_some() {
                names.push(wanted.to_owned());
            } else {
                let nodes = self.list("nodes", "", &format!("{}={wanted}", self.zone_label()));
                assert!(
                    !nodes.is_empty(),
                    "`{wanted}` is neither a store nor a zone"
                );
                names.extend(
                    nodes
                        .iter()
                        .map(|node| text(&node["metadata"]["name"]).to_owned()),
                );
            }
        }
        if self.options.real_kubelets {
            return names.iter().for_each(|name| self.set_real_link(name, link));
        }
        // In the order of real life: a kubelet falls silent before anyone notices, and reports its node before its pods.
        if link == Link::Offline {
            names
                .iter()
                .for_each(|name| self.kubelets.set_link(name, Some(Link::Silent)));
        }
        let calls = names.iter().map(|name| {
            // It is the node controller that marks a store as offline, by its own clock.
            let time = if link == Link::Online {
                self.kubelets.time_on(name)
            } else {
                now()
            };
            status_patch(name, json!({"conditions": conditions(link, &time)}))
        });
        for answer in self.api.call_all(calls.collect()) {
            must(answer);
        }
        names
            .iter()
            .for_each(|name| self.kubelets.set_link(name, Some(link)));
    }

    pub(super) fn zone_label(&self) -> &'static str {
        if self.options.legacy_zones {
            "failure-domain.beta.kubernetes.io/zone"
        } else {
            "topology.kubernetes.io/zone"
        }
    }
}

pub(super) fn new_boot_id() -> String {
    format!("{:032x}", fastrand::u128(..))
}

pub(super) fn status_patch(name: &str, status: Value) -> Call {
    Call::patch(
        STRATEGIC,
        &format!("/api/v1/nodes/{name}/status"),
        &json!({"status": status}),
    )
}

fn conditions(link: Link, now: &str) -> Value {
    let healthy = [
        (
            "MemoryPressure",
            "False",
            "KubeletHasSufficientMemory",
            "kubelet has sufficient memory available",
        ),
        (
            "DiskPressure",
            "False",
            "KubeletHasNoDiskPressure",
            "kubelet has no disk pressure",
        ),
        (
            "PIDPressure",
            "False",
            "KubeletHasSufficientPID",
            "kubelet has sufficient PID available",
        ),
        (
            "Ready",
            "True",
            "KubeletReady",
            "kubelet is posting ready status",
        ),
    ];
    let condition = |(kind, status, reason, message)| {
        let (status, reason, message) = match link {
            Link::Online | Link::Real => (status, reason, message),
            Link::Silent | Link::Offline => (
                "Unknown",
                "NodeStatusUnknown",
                "Kubelet stopped posting node status.",
            ),
        };
        json!({
            "type": kind, "status": status, "reason": reason, "message": message,
            "lastHeartbeatTime": now, "lastTransitionTime": now,
        })
    };
    healthy.into_iter().map(condition).collect()
}
