//! What a kubelet reports. The same checks run on real kubelets and on stand-ins, so that these cannot drift.
//!
//! Those that harm their store need one to themselves.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::api::{items, text};
use super::cluster::Cluster;
use super::nodes::store;
use super::registry::Outage;
use super::wait::wait_for_some;

/// A pod in the namespace `default`, whose image's repository is the pod's name.
struct Probe<'a> {
    cluster: &'a Cluster,
    name: &'a str,
}

impl<'a> Probe<'a> {
    /// `spec` and `container` are more fields for those.
    fn start(
        cluster: &'a Cluster,
        store: &str,
        image: &'a str,
        mut spec: Value,
        mut container: Value,
    ) -> Self {
        let name = image.split_once(':').unwrap().0;
        container["name"] = "app".into();
        container["image"] = image.into();
        spec["nodeName"] = store.into();
        spec["containers"] = json!([container]);
        cluster.create(
            "default",
            &json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec}),
        );
        Self { cluster, name }
    }

    fn plain(cluster: &'a Cluster, store: &str, image: &'a str) -> Self {
        Self::start(cluster, store, image, json!({}), json!({}))
    }

    fn pod(&self) -> Option<Value> {
        self.cluster.get("pods", "default", self.name)
    }

    /// Waits for a status that has each of these values, by JSON pointer. Null means that the field is absent.
    /// `app` is short for the container's status.
    #[track_caller]
    fn wait_for(&self, wanted: Value) -> Value {
        self.wait_until(&format!("to report {wanted}"), |status| {
            let has = |(pointer, value): (&String, &Value)| {
                status.pointer(pointer).unwrap_or(&Value::Null) == value
            };
            wanted.as_object().unwrap().iter().all(has)
        })
    }

    #[track_caller]
    fn wait_until(&self, what: &str, is_wanted: impl Fn(&Value) -> bool) -> Value {
        wait_for_some(&format!("the pod {} {what}", self.name), || {
            let mut status = self.pod()?["status"].take();
            status["app"] = status["containerStatuses"][0].clone();
            is_wanted(&status).then_some(status)
        })
    }

    #[track_caller]
    fn wait_until_ready(&self) -> Value {
        self.wait_for(json!({"/app/ready": true}))
    }

    #[track_caller]
    fn wait_for_message(&self, reason: &str) -> String {
        let status = self.wait_for(
            json!({"/phase": "Pending", "/app/state/waiting/reason": reason, "/app/imageID": ""}),
        );
        text(&status["app"]["state"]["waiting"]["message"]).to_owned()
    }
}

fn condition<'a>(status: &'a Value, kind: &str) -> &'a Value {
    items(&status["conditions"])
        .iter()
        .find(|condition| condition["type"] == kind)
        .unwrap_or(&Value::Null)
}

pub fn crashes(cluster: &Cluster, store: &str) {
    let crash = Probe::plain(cluster, store, "probe-crash:crash");
    let quit = Probe::plain(cluster, store, "probe-quit:quit");
    let late = Probe::plain(cluster, store, "probe-late:late");
    for (probe, code, reason) in [(&crash, 1, "Error"), (&quit, 0, "Completed")] {
        let status = probe.wait_for(json!({
            "/phase": "Running",
            "/app/state/waiting/reason": "CrashLoopBackOff",
            "/app/lastState/terminated/exitCode": code,
            "/app/lastState/terminated/reason": reason,
        }));
        assert_eq!(condition(&status, "Ready")["reason"], "ContainersNotReady");
        assert!(
            status["app"]["restartCount"].as_u64() >= Some(1),
            "the first restart has no back-off: {status}"
        );
    }

    let status =
        late.wait_for(json!({"/app/ready": true, "/app/lastState/terminated/reason": "Error"}));
    let time = |field: &str| {
        text(&status["app"]["lastState"]["terminated"][field])
            .parse::<Timestamp>()
            .unwrap()
    };
    assert!(
        time("finishedAt")
            .duration_since(time("startedAt"))
            .as_secs()
            >= 19,
        "{status}"
    );
    wait_for_some("the restarts to go on", || {
        crash
            .pod()
            .filter(|pod| pod["status"]["containerStatuses"][0]["restartCount"].as_u64() >= Some(2))
    });
}

pub fn pull_errors(cluster: &Cluster, store: &str) {
    cluster.registry.fail("probe-busy", Outage::Status(503));
    let busy = Probe::plain(cluster, store, "probe-busy:1");
    let missing = Probe::plain(cluster, store, "probe-missing:nopull");

    let error = busy.wait_for_message("ImagePullBackOff");
    assert!(
        error.starts_with("Back-off pulling image \"probe-busy:1\""),
        "{error}"
    );
    assert!(
        error.contains("failed to resolve reference \"docker.io/library/probe-busy:1\""),
        "{error}"
    );
    assert!(error.ends_with("503 Service Unavailable"), "{error}");
    let error = missing.wait_for_message("ImagePullBackOff");
    assert!(
        error.contains("ErrImagePull: rpc error: code = NotFound"),
        "{error}"
    );
    assert!(
        error.ends_with("docker.io/library/probe-missing:nopull: not found"),
        "{error}"
    );

    cluster.registry.mend("probe-busy");
    let status = busy.wait_until_ready();
    assert_eq!(status["app"]["restartCount"], 0);
    assert_eq!(status["app"]["image"], "docker.io/library/probe-busy:1");
    let digest =
        text(&status["app"]["imageID"]).strip_prefix("docker.io/library/probe-busy@sha256:");
    assert_eq!(digest.map(str::len), Some(64), "{status}");
}

pub fn pulls(cluster: &Cluster, store: &str) {
    let never = json!({"restartPolicy": "Never"});
    let fetch = Probe::start(
        cluster,
        store,
        "probe-tag:1",
        never,
        json!({"command": ["/no-such-command"]}),
    );
    let fetched = fetch.wait_for(json!({
        "/phase": "Failed",
        "/reason": null,
        "/app/state/terminated/reason": "StartError",
        "/app/state/terminated/exitCode": 128,
    }));

    cluster.registry.push_again("probe-tag:1");
    let id_under = |policy: &str| {
        cluster.delete("pods", "default", "probe-tag");
        wait_for_some("the pod to go", || fetch.pod().is_none().then_some(()));
        let probe = Probe::start(
            cluster,
            store,
            "probe-tag:1",
            json!({}),
            json!({"imagePullPolicy": policy}),
        );
        probe.wait_until_ready()["app"]["imageID"].take()
    };
    assert_eq!(id_under("IfNotPresent"), fetched["app"]["imageID"]);
    assert_ne!(id_under("Always"), fetched["app"]["imageID"]);
}

pub fn rejections(cluster: &Cluster, store: &str) {
    let sysctls =
        json!({"securityContext": {"sysctls": [{"name": "net.core.somaxconn", "value": "1024"}]}});
    Probe::start(cluster, store, "probe-sysctl:1", sysctls, json!({})).wait_for(json!({
        "/phase": "Failed",
        "/reason": "SysctlForbidden",
        "/message": "Pod was rejected: forbidden sysctl: \"net.core.somaxconn\" not allowlisted",
        "/conditions": null,
        "/containerStatuses": null,
    }));
}

/// The store's clock is two hours behind as well.
pub fn power_cuts(cluster: &Cluster, number: usize) {
    let behind = SignedDuration::from_hours(-2);
    cluster.add_store_with_wrong_clock(number, behind);
    let store = store(number);
    let init = json!({"initContainers": [{"name": "prepare", "image": "prepare:quit"}]});
    let probe = Probe::start(cluster, &store, "probe-power:1", init, json!({}));
    let status = probe.wait_until_ready();
    for time in [
        &status["app"]["state"]["running"]["startedAt"],
        &condition(&status, "Ready")["lastTransitionTime"],
    ] {
        let error = text(time)
            .parse::<Timestamp>()
            .unwrap()
            .duration_since(Timestamp::now() + behind);
        assert!(error.abs() < SignedDuration::from_mins(10), "{status}");
    }

    for cuts in 1..=2 {
        cluster.cut_power(&store);
        probe.wait_for(json!({
            "/phase": "Running",
            "/app/ready": true,
            "/app/restartCount": cuts,
            "/app/lastState/terminated/exitCode": 255,
            "/app/lastState/terminated/reason": "Unknown",
            "/initContainerStatuses/0/restartCount": cuts,
            "/initContainerStatuses/0/state/terminated/reason": "Completed",
        }));
    }
}

pub fn disk_pressure(cluster: &Cluster, store: &str) {
    let evicted = Probe::plain(cluster, store, "probe-evicted:1");
    evicted.wait_until_ready();
    cluster.fill_disk(store);
    // It exits with 0 when it is told to stop, and a real kubelet then mostly reports `Succeeded` with no reason. Only
    // the condition tells of the eviction for certain.
    let status = evicted.wait_until("to end", |status| {
        matches!(text(&status["phase"]), "Succeeded" | "Failed")
    });
    let disruption = condition(&status, "DisruptionTarget");
    assert_eq!(disruption["reason"], "TerminationByKubelet", "{status}");
    assert!(
        text(&disruption["message"])
            .starts_with("The node was low on resource: ephemeral-storage."),
        "{status}"
    );

    Probe::plain(cluster, store, "probe-rejected:1").wait_for(json!({
        "/phase": "Failed",
        "/reason": "Evicted",
        "/message": "Pod was rejected: The node had condition: [DiskPressure]. ",
    }));
    wait_for_some("the taint", || {
        cluster
            .taints(store)
            .into_iter()
            .find(|taint| taint.contains("disk-pressure"))
    });
    cluster.free_disk(store);
    Probe::plain(cluster, store, "probe-after:1").wait_until_ready();
}
