//! A random fleet on the real control plane. Its nodes have no kubelets, so a deleted pod stays terminating.

use harness::{Cluster, wait_for};
use serde_json::{Value, json};

use super::dice::{
    DISK, Dice, EFFECTS, FLOOR, GPU, HOST, RACK, TAINTS, TEAMS, ZONE, tidy, values_of,
};
use super::rules::Rules;

/// Each is bound in every namespace. The last allows only one pod.
pub const CLAIMS: [&str; 4] = ["first", "second", "zoned", "sole"];

/// Every name holds the seed, so that nothing cached from an earlier fleet applies.
pub struct Fleet {
    pub seed: u64,
    /// Before 1.34, the rules leave out what docs/clusters.md lists as differing.
    pub is_old: bool,
    pub nodes: Vec<String>,
    pub namespaces: Vec<String>,
}

impl Fleet {
    pub fn build(cluster: &Cluster, dice: &Dice, seed: u64, size: usize) -> Self {
        let minor = cluster.request("GET", "/version", None).unwrap()["minor"].clone();
        let fleet = Self {
            seed,
            is_old: minor
                .as_str()
                .unwrap()
                .trim_end_matches('+')
                .parse::<u32>()
                .is_ok_and(|minor| minor < 34),
            nodes: (0..size)
                .map(|number| format!("node-{seed}-{number}"))
                .collect(),
            namespaces: ["plain", "limited", "other"]
                .map(|name| format!("{name}-{seed}"))
                .into(),
        };
        let rules = Rules {
            dice,
            fleet: &fleet,
        };
        let class = json!({
            "apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": {"name": format!("heavy-{seed}")},
            "handler": "heavy", "overhead": {"podFixed": {"cpu": "250m", "memory": "128Mi"}},
        });
        cluster.create("", &class);
        cluster.create_all(
            "",
            &fleet
                .nodes
                .iter()
                .map(|name| node(cluster, dice, name))
                .collect::<Vec<_>>(),
        );
        let mut claims = Vec::new();
        for namespace in &fleet.namespaces {
            cluster.create_namespace(namespace);
            let labels = json!({"team": dice.maybe(80, || dice.pick(&TEAMS))});
            cluster.patch(
                "namespaces",
                "",
                namespace,
                &json!({"metadata": {"labels": labels}}),
            );
            let (volumes, its_claims): (Vec<_>, Vec<_>) = CLAIMS
                .iter()
                .map(|claim| volume(&rules, namespace, claim))
                .unzip();
            cluster.create_all("", &volumes);
            claims.extend(its_claims);
        }
        cluster.create(&fleet.namespaces[1], &limit_range(dice));
        fleet.settle_residents(cluster, &rules);
        // Last, because the controller takes 15 s over a claim that it sees before its volume.
        cluster.create_all("", &claims);
        wait_for("no claim to be lost", || {
            let claims = fleet
                .namespaces
                .iter()
                .flat_map(|name| cluster.list("persistentvolumeclaims", name, ""));
            claims
                .into_iter()
                .all(|claim| claim["status"]["phase"] != "Lost")
        });
        fleet
    }

    pub fn remove(self, cluster: &Cluster) {
        for namespace in &self.namespaces {
            let pods = format!("/api/v1/namespaces/{namespace}/pods?gracePeriodSeconds=0");
            cluster.request("DELETE", &pods, None).unwrap();
            let claims = format!("/api/v1/namespaces/{namespace}/persistentvolumeclaims");
            cluster.request("DELETE", &claims, None).unwrap();
        }
        cluster
            .request("DELETE", "/api/v1/persistentvolumes", None)
            .unwrap();
        cluster.request("DELETE", "/api/v1/nodes", None).unwrap();
    }

    fn settle_residents(&self, cluster: &Cluster, rules: &Rules) {
        let dice = rules.dice;
        // A sparse fleet is where the first-pod exception and empty domains show.
        let count = self.nodes.len() * dice.pick(&[20, 70, 130]) / 100;
        let pods: Vec<_> = (0..count)
            .map(|number| self.resident(rules, number, count))
            .collect();
        cluster.create_all("", &pods);
        for pod in &pods {
            let [namespace, name] =
                ["namespace", "name"].map(|field| pod["metadata"][field].as_str().unwrap());
            if dice.chance(12) {
                cluster.delete("pods", namespace, name);
            } else if dice.chance(8) {
                let status = json!({"status": {"phase": dice.pick(&["Succeeded", "Failed"])}});
                cluster.patch("pods", namespace, &format!("{name}/status"), &status);
            }
        }
    }

    fn resident(&self, rules: &Rules, number: usize, count: usize) -> Value {
        let dice = rules.dice;
        let mut labels = rules.labels();
        labels["pod-template-hash"] = dice.maybe(60, || dice.pick(&["aaa", "bbb"]));
        let mut spec = json!({
            "nodeName": dice.pick(&self.nodes),
            "containers": [{"name": "app", "image": "resident:1"}],
            // An eviction would change the fleet between the two answers.
            "tolerations": [{"operator": "Exists"}],
            "runtimeClassName": dice.maybe(10, || format!("heavy-{}", self.seed)),
        });
        if dice.chance(60) {
            rules.resources(&mut spec);
        }
        if dice.chance(50) {
            rules.ports(&mut spec);
        }
        if dice.number(1..=count) <= 2 {
            spec["volumes"] =
                json!([{"name": "data", "persistentVolumeClaim": {"claimName": "sole"}}]);
        }
        // Only a few reach beyond their node, or they would shut every zone.
        let key = if dice.number(1..=count) <= 3 {
            Some(dice.pick(&[ZONE, RACK]))
        } else {
            None
        };
        if let Some(key) = key.or(dice.chance(25).then_some(HOST)) {
            let kind = if dice.chance(85) {
                "podAntiAffinity"
            } else {
                "podAffinity"
            };
            spec["affinity"][kind]["requiredDuringSchedulingIgnoredDuringExecution"] =
                json!([rules.pod_term(key)]);
        }
        let namespace = dice.pick(&self.namespaces);
        let metadata =
            json!({"name": format!("resident-{number}"), "namespace": namespace, "labels": labels});
        tidy(json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}))
    }
}

fn node(cluster: &Cluster, dice: &Dice, name: &str) -> Value {
    let taint = |key: &&str| json!({"key": key, "value": dice.pick(&["yes", "no", ""]), "effect": dice.pick(&EFFECTS)});
    let mut taints: Vec<_> = if dice.chance(15) {
        dice.some(&TAINTS, 2).iter().map(taint).collect()
    } else {
        vec![]
    };
    let cordoned = dice.chance(6);
    if cordoned {
        // The node controller would add it at a moment of its own.
        taints.push(json!({"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"}));
    }
    let room = json!({
        "cpu": dice.pick(&["1", "1500m", "2", "4", "4"]),
        "memory": dice.pick(&["1Gi", "2G", "4Gi", "8Gi"]),
        "ephemeral-storage": dice.maybe(90, || dice.pick(&["2Gi", "10Gi"])),
        "pods": dice.pick(&["1", "2", "3", "110", "110", "110", "110", "110"]),
        GPU: dice.maybe(50, || dice.pick(&["1", "2"])),
    });
    let labels = json!({
        HOST: dice.maybe(96, || name),
        ZONE: dice.label(90, ZONE),
        RACK: dice.label(80, RACK),
        DISK: dice.label(70, DISK),
        FLOOR: dice.label(80, FLOOR),
    });
    tidy(json!({
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name, "labels": labels},
        "spec": {"unschedulable": cordoned, "taints": taints},
        "status": {"capacity": room, "allocatable": room, "conditions": cluster.store_node(1)["status"]["conditions"]},
    }))
}

/// Its default limits are above every request, since the API server refuses a pod that asks for more.
fn limit_range(dice: &Dice) -> Value {
    let limit = json!({
        "type": "Container",
        "default": {"cpu": dice.maybe(50, || "2"), "memory": dice.maybe(30, || "2Gi")},
        "defaultRequest": {"cpu": dice.maybe(80, || "100m"), "memory": dice.maybe(70, || "128Mi")},
    });
    tidy(
        json!({"apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": "defaults"}, "spec": {"limits": [limit]}}),
    )
}

/// A volume, and a claim that is born bound to it.
fn volume(rules: &Rules, namespace: &str, claim: &str) -> (Value, Value) {
    let (dice, name) = (rules.dice, format!("{namespace}-{claim}"));
    let modes = [if claim == "sole" {
        "ReadWriteOncePod"
    } else {
        "ReadWriteMany"
    }];
    let terms = || {
        dice.list(
            1..=2,
            || json!({"matchExpressions": dice.list(1..=2, || rules.node_expression())}),
        )
    };
    let zones = (claim == "zoned").then(|| dice.some(values_of(ZONE), 2).join("__"));
    let volume = json!({
        "apiVersion": "v1",
        "kind": "PersistentVolume",
        "metadata": {"name": name, "labels": {ZONE: zones}},
        "spec": {
            "capacity": {"storage": "1Gi"},
            "accessModes": modes,
            "csi": {"driver": "disk.example.com", "volumeHandle": name},
            "nodeAffinity": CLAIMS[..2].contains(&claim).then(|| json!({"required": {"nodeSelectorTerms": terms()}})),
        },
    });
    let claim = json!({
        "apiVersion": "v1",
        "kind": "PersistentVolumeClaim",
        "metadata": {"name": claim, "namespace": namespace, "annotations": {"pv.kubernetes.io/bind-completed": "yes"}},
        "spec": {"accessModes": modes, "volumeName": name, "resources": {"requests": {"storage": "1Gi"}}},
    });
    (tidy(volume), claim)
}
