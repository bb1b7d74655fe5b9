//! Taking over what already runs, and leaving again.

use std::collections::BTreeMap;

use harness::support::{App, NAMESPACE, STOPPED, USAGE, deployment};
use harness::{Cluster, PodEvent, User, store, wait_for};
use serde_json::{Value, json};

use crate::access::{grant, grant_neighbours};

pub const HOST_PORT: &str = "ports: [{containerPort: 80, hostPort: 80}]";

pub fn run_daemon_set(cluster: &Cluster, name: &str, container: &str) {
    cluster.apply(
        NAMESPACE,
        &deployment(name, container, "").replace("kind: Deployment", "kind: DaemonSet"),
    );
}

pub fn run_deployment(cluster: &Cluster, name: &str, replicas: usize, container: &str) {
    let manifest = deployment(name, container, "").replace(
        "spec:\n  selector",
        &format!("spec:\n  replicas: {replicas}\n  selector"),
    );
    cluster.apply(NAMESPACE, &manifest);
}

pub fn settled(cluster: &Cluster, resource: &str, name: &str, pods: usize) -> Value {
    let look = || cluster.get(resource, NAMESPACE, name).unwrap();
    wait_for("the workload to settle", || {
        let (object, is_all) = (look(), |count: &Value| {
            count.as_u64().unwrap_or(0) == pods as u64
        });
        let status = &object["status"];
        let updated =
            is_all(&status["updatedNumberScheduled"]) || is_all(&status["updatedReplicas"]);
        updated && status["observedGeneration"] == object["metadata"]["generation"]
    });
    look()["spec"].clone()
}

pub fn most_at_once_on_a_store(cluster: &Cluster) -> usize {
    let mut running: BTreeMap<String, usize> = BTreeMap::new();
    let step = |event| match event {
        PodEvent::Start(run) => *running
            .entry(run.store)
            .and_modify(|count| *count += 1)
            .or_insert(1),
        PodEvent::Stop(run) => *running
            .entry(run.store)
            .and_modify(|count| *count -= 1)
            .or_default(),
    };
    cluster.journal().into_iter().map(step).max().unwrap()
}

/// Kills a driver as soon as it has written anything, several times over, and each time the next carries on.
fn kill_drivers(cluster: &Cluster, app: &App) {
    for _ in 0..6 {
        let (before, mut driver) = (
            cluster.audit(User::Operator).len(),
            app.call("run --once").spawn(),
        );
        let wrote = || {
            cluster.audit(User::Operator)[before..]
                .iter()
                .any(|it| it.is_write() && it.resource != "leases")
        };
        wait_for("a write", || wrote() || !driver.is_running());
        driver.kill();
        app.objects("leases").iter().for_each(|lease| {
            cluster.delete(
                "leases",
                NAMESPACE,
                lease["metadata"]["name"].as_str().unwrap(),
            )
        });
    }
}

/// `ROLLWAVE_STORES=1000` runs it on a whole fleet.
fn takes_over_and_hands_back(kind: &str, run: fn(&Cluster, usize)) {
    let stores = std::env::var("ROLLWAVE_STORES").map_or(8, |stores| stores.parse().unwrap());
    let (cluster, resource) = (Cluster::start(stores), format!("{kind}s"));
    let app = App::new(&cluster, "pos").as_user(User::Operator);
    grant(&cluster, User::Operator, "operator");
    grant(&cluster, User::Operator, "adopter");
    grant_neighbours(&cluster, User::Operator);
    let tags = |first: &str, rest: &str| {
        format!(
            "{first}{}",
            format!(" {rest}").repeat(stores - first.split(' ').count())
        )
    };
    run(&cluster, stores);
    app.wait_for_tags(&tags("1", "1"));
    let (original, pods) = (settled(&cluster, &resource, "pos", stores), app.pods());

    app.exits(USAGE, "start --image pos:2").says("--adopt");
    let start = format!(
        "start --adopt {kind}/pos --image pos:2 --stages 1,3,all --wave 1=store-0001 --wave 2=store-0002,store-0003"
    );
    app.ok(&format!("{start} --dry-run")).says("metadata.name");
    app.ok(&start);
    app.ok(&start).says("already");
    assert_eq!(settled(&cluster, &resource, "pos", stores), original);

    cluster.offline(&["store-0003"]);
    app.ok("promote --to 2");
    app.wait_for_tags(&tags("2 2", "1"));
    assert_eq!(app.pods()[2..], pods[2..]);
    cluster.delete("pods", NAMESPACE, &app.running()[3].pod);
    wait_for("the old version to come back", || {
        app.story(4) == "+1 -1 +1"
    });
    cluster.online(&["store-0003"]);
    wait_for("store 3 to be back", || {
        app.status().store(3)["state"] == "queued"
    });

    app.ok("promote --to 3 --no-wait");
    kill_drivers(&cluster, &app);
    app.call("promote --to 3")
        .patience(std::time::Duration::from_mins(20))
        .ok();
    app.wait_for_tags(&tags("2", "2"));
    assert_eq!(
        app.started_on("2"),
        (1..=stores).map(store).collect::<Vec<_>>()
    );

    app.ok("rollback --no-wait");
    kill_drivers(&cluster, &app);
    app.call("rollback")
        .patience(std::time::Duration::from_mins(20))
        .ok();
    app.wait_for_tags(&tags("1", "1"));
    assert_eq!(settled(&cluster, &resource, "pos", stores), original);
    assert_eq!(
        (app.story(1), app.objects("deployments").len()),
        ("+1 -1 +2 -2 +1".to_owned(), 0)
    );
    assert_eq!(
        (app.started().len(), most_at_once_on_a_store(&cluster)),
        (3 * stores + 1, 1)
    );

    // What was handed back can be taken over again.
    app.ok("eject");
    app.ok(&format!("{start} --dry-run"));
}

#[test]
#[ignore = "needs a control plane"]
fn a_daemon_set_is_taken_over_store_by_store_and_handed_back() {
    takes_over_and_hands_back("daemonset", |cluster, _| {
        run_daemon_set(cluster, "pos", HOST_PORT)
    });
}

#[test]
#[ignore = "needs a control plane"]
fn a_deployment_is_taken_over_store_by_store_and_handed_back() {
    takes_over_and_hands_back("deployment", |cluster, stores| {
        run_deployment(cluster, "pos", stores, HOST_PORT)
    });
}

#[test]
#[ignore = "needs a control plane"]
fn a_bad_surge_keeps_the_adopted_pod_a_foreign_change_halts_and_an_eject_returns_the_daemon_set() {
    let cluster = Cluster::start(4);
    let app = App::new(&cluster, "agent");
    run_daemon_set(&cluster, "agent", "");
    app.wait_for_tags("1 1 1 1");
    let (original, pods) = (settled(&cluster, "daemonsets", "agent", 4), app.pods());
    app.ok("start --adopt daemonset/agent --image agent:2-crash --strategy surge --stages 1,all --wave 1=store-0001");
    app.exits(STOPPED, "promote --to 2");
    app.ok("rollback");
    app.wait_for_tags("1 1 1 1");
    assert_eq!(
        (app.pods(), settled(&cluster, "daemonsets", "agent", 4)),
        (pods, original.clone())
    );

    app.ok("start --image agent:3");
    app.ok("promote --to 1");
    app.wait_for_tags("3 1 1 1");
    cluster.patch(
        "daemonsets",
        NAMESPACE,
        "agent",
        &json!({"spec": {"minReadySeconds": 1}}),
    );
    app.exits(STOPPED, "promote --to 2")
        .says("daemonset/agent was changed by someone else");
    app.exits(USAGE, "eject --to daemonset/agent")
        .says("only a complete one");
    app.ok("resume --force --reason mine");
    app.ok("promote --to 2");

    app.ok("eject --to daemonset/agent");
    app.wait_for_tags("3 3 3 3");
    let spec = settled(&cluster, "daemonsets", "agent", 4);
    assert_eq!(
        (
            &spec["updateStrategy"],
            &spec["template"]["spec"]["affinity"]
        ),
        (&original["updateStrategy"], &Value::Null)
    );
    assert_eq!(
        (
            app.story(2),
            app.objects("configmaps").len(),
            app.objects("pods").len()
        ),
        ("+1 +3 -1 +3 -3".to_owned(), 0, 0)
    );
}

#[test]
#[ignore = "needs a control plane"]
fn what_cannot_be_taken_over_is_refused_and_an_eject_stops_no_pod() {
    let cluster = Cluster::start(2);
    let (crowded, scaled) = (App::new(&cluster, "crowded"), App::new(&cluster, "scaled"));
    run_deployment(&cluster, "crowded", 3, "");
    run_deployment(&cluster, "scaled", 2, HOST_PORT);
    wait_for("their pods", || {
        crowded.running().len() + scaled.running().len() == 5
    });
    settled(&cluster, "deployments", "crowded", 3);
    settled(&cluster, "deployments", "scaled", 2);
    crowded
        .exits(USAGE, "start --adopt deployment/crowded")
        .says("several pods on the node");
    cluster.apply(NAMESPACE, "{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: b}, spec: {minAvailable: 2, selector: {matchLabels: {app: scaled}}}}");
    cluster.patch(
        "deployments",
        NAMESPACE,
        "scaled",
        &json!({"metadata": {"labels": {"app.kubernetes.io/managed-by": "Helm"}}}),
    );
    scaled
        .ok("start --adopt deployment/scaled --dry-run")
        .says("Helm manages")
        .says("disruption budget b");
    cluster.apply(
        NAMESPACE,
        "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: h},
        spec: {minReplicas: 2, maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: scaled}}}",
    );
    scaled
        .exits(USAGE, "start --adopt deployment/scaled")
        .says("the autoscaler h");

    let kept = App::installed(&cluster, "kept", "");
    let pods = kept.pods();
    assert_eq!(
        kept.ok("render --all")
            .stdout
            .matches("kind: Deployment")
            .count(),
        2
    );
    kept.ok("eject");
    assert_eq!(
        (
            kept.pods(),
            kept.objects("configmaps").len(),
            kept.objects("deployments").len()
        ),
        (pods, 0, 2)
    );

    let fresh = App::installed(&cluster, "fresh", "--strategy kill-first");
    fresh.ok("eject --to daemonset/fresh");
    assert_eq!(
        settled(&cluster, "daemonsets", "fresh", 2)["updateStrategy"]["type"],
        "RollingUpdate"
    );
    assert_eq!([fresh.story(1), fresh.story(2)], ["+1 -1 +1"; 2]);
}

#[test]
#[ignore = "needs a control plane"]
fn config_is_staged_and_rolled_back_with_the_release_and_a_secret_goes_nowhere() {
    let cluster = Cluster::start(3);
    let app = App::new(&cluster, "pos");
    let start = |tax: &str| {
        let others = format!(
            "---\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: shared}}, data: {{tax: '{tax}'}}}}
---\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: own}}, data: {{till: '${{store.name}}'}}}}
---\n{{apiVersion: v1, kind: Secret, metadata: {{name: key}}, stringData: {{pin: hunter2}}}}"
        );
        let workload = deployment(
            "pos",
            "envFrom: [{configMapRef: {name: shared}}]",
            "volumes: [{name: v, configMap: {name: own}}]",
        );
        app.write("pos.yaml", &(workload + &others));
        assert!(
            !app.ok("start -f pos.yaml --stages 1,all --wave 1=store-0001")
                .says("Secret/key")
                .text()
                .contains("hunter2")
        );
    };
    let copies = || {
        let maps = cluster.list("configmaps", NAMESPACE, "rollwave.dev/record=config");
        let mut values: Vec<_> = maps
            .iter()
            .flat_map(|map| map["data"].as_object().unwrap().values())
            .map(|it| it.as_str().unwrap())
            .collect();
        values.sort();
        values.join(" ")
    };
    start("19");
    app.ok("promote --to all");
    assert_eq!(copies(), "19 store-0001 store-0002 store-0003");
    start("21");
    app.ok("promote --to 1");
    assert_eq!(
        (copies(), app.started().len()),
        ("19 21 store-0001 store-0002 store-0003".to_owned(), 4)
    );
    app.ok("promote --to all");
    assert_eq!(copies(), "21 store-0001 store-0002 store-0003");
    app.ok("rollback");
    assert_eq!(copies(), "19 store-0001 store-0002 store-0003");
    let rendered = app.ok("render --all").says("tax: \"19\"").text();
    assert!(
        !rendered.contains("hunter2") && !rendered.contains("\"21\""),
        "{rendered}"
    );
}
