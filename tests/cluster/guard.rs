//! `place --one-zone`, and the driver that moves the pin.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use harness::support::{NAMESPACE, Placed, USAGE};
use harness::{Cluster, User, store, wait_for, wait_for_some};
use serde_json::{Value, json};

const FAILOVER: Duration = Duration::from_secs(3);

/// Three replicas in the east, which may move to `others`.
fn guarded<'a>(cluster: &'a Cluster, name: &'a str, others: &[&str]) -> Placed<'a> {
    let placed = Placed::new(cluster, name, 3, "");
    placed.place("--only-zones east");
    placed.place(&format!(
        "--one-zone --only-zones east,{} --failover-after 3s",
        others.join(",")
    ));
    assert_eq!(
        placed.zones(),
        ["east"].into(),
        "the pin belongs where the pods already are"
    );
    placed
}

/// The one zone in which all three replicas are ready, once that is not `old`.
#[track_caller]
fn wait_for_move(placed: &Placed, old: &str) -> &'static str {
    let zones = wait_for_some("every replica to be ready elsewhere", || {
        Some(placed.ready_zones()).filter(|zones| zones.len() == 3 && !zones.contains(&old))
    });
    assert_eq!(zones, [zones[0]; 3]);
    zones[0]
}

fn moves(cluster: &Cluster) -> Vec<Value> {
    let is_ours = |event: &Value| {
        let reporters = [&event["source"]["component"], &event["reportingComponent"]];
        reporters
            .iter()
            .any(|reporter| reporter.to_string().contains("rollwave"))
    };
    cluster
        .list("events", NAMESPACE, "")
        .into_iter()
        .filter(is_ours)
        .collect()
}

/// Gives the guard time to do wrong.
#[track_caller]
fn assert_stays(placed: &Placed, generation: u64, why: &str) {
    std::thread::sleep(2 * FAILOVER);
    assert_eq!(
        placed.generation(),
        generation,
        "the pin moved although {why}"
    );
}

#[test]
#[ignore = "needs a control plane"]
fn all_replicas_leave_a_dead_zone_for_one_other_and_do_not_move_back() {
    let cluster = Cluster::start(10);
    let web = guarded(&cluster, "web", &["north", "west"]);
    let again = "place --one-zone --only-zones east,north,west --failover-after 3s";
    let is_unguarded = || {
        web.call(again)
            .ok()
            .text()
            .to_lowercase()
            .contains("no driver")
    };
    assert!(is_unguarded());
    let _driver = web.app.bare("run").spawn();
    wait_for("`place` to see the driver", || !is_unguarded());

    cluster.offline(&["east"]);
    let second = wait_for_move(&web, "east");
    assert!(["north", "west"].contains(&second));
    let event = wait_for_some("the Event", || moves(&cluster).pop());
    assert_eq!(
        event["involvedObject"]["uid"],
        web.live()["metadata"]["uid"]
    );
    assert!(
        ["east", second]
            .iter()
            .all(|zone| event["message"].to_string().contains(zone)),
        "{event}"
    );

    let generation = web.generation();
    cluster.online(&["east"]);
    assert_stays(&web, generation, "its new zone serves");
    web.place(&again["place ".len()..]);
    assert_eq!(
        (web.generation(), web.zones()),
        (generation, [second].into())
    );

    cluster.offline(&[second]);
    wait_for_move(&web, second);
    wait_for("an Event for each move", || moves(&cluster).len() == 2);
}

#[test]
#[ignore = "needs a control plane"]
fn two_apps_leave_a_half_dead_zone_for_different_room_and_an_undo_does_not_bring_one_back() {
    let cluster = Cluster::start(0);
    // Three nodes in the east, and one each in the north and the west.
    cluster.add_stores([1, 2, 4, 6, 11]);
    cluster.cordon("store-0011");
    let apps = ["web", "api"].map(|name| {
        let placed = Placed::new(&cluster, name, 1, "");
        placed.place("--only-zones east");
        placed
    });
    for placed in &apps {
        let ports = json!([{"containerPort": 80, "hostPort": 80}]);
        placed.patch(
            json!({"template": {"spec": {"containers": [{"name": "app", "ports": ports}]}}}),
        );
        placed.place("--kill-first");
        placed
            .place("--one-zone --only-zones east,north,west --failover-after 3s")
            .says("it would move to");
    }
    cluster.uncordon("store-0011");
    let in_the_east = apps[0].live();
    let _driver = apps[0].app.bare("run").spawn();
    cluster.offline(&["store-0001", "store-0006"]);
    let zones = || {
        apps.iter()
            .flat_map(Placed::ready_zones)
            .collect::<BTreeSet<_>>()
    };
    wait_for("each to have a zone of its own", || {
        zones() == ["north", "west"].into()
    });

    cluster.offline(&["store-0011"]);
    // As `kubectl rollout undo`.
    let (annotations, template) = (
        &in_the_east["metadata"]["annotations"],
        &in_the_east["spec"]["template"],
    );
    cluster.patch(
        "deployments",
        NAMESPACE,
        "web",
        &json!({"metadata": {"annotations": annotations}, "spec": {"template": template}}),
    );
    wait_for("a third move", || moves(&cluster).len() == 3);
    wait_for("both to serve again", || {
        zones() == ["north", "west"].into()
    });
}

#[test]
#[ignore = "needs a control plane"]
fn a_pod_that_is_never_evicted_from_its_dead_node_leaves_with_the_pin() {
    let cluster = Cluster::start(15);
    let web = Placed::new(&cluster, "web", 1, "");
    web.place("--only-zones east");
    web.place("--one-zone --only-zones east,west --failover-after 3s");
    let (host, generation) = (web.app.running().remove(0).store, web.generation());
    let _driver = web.app.bare("run").spawn();
    cluster.offline(&[&host]);
    assert_stays(
        &web,
        generation,
        "an eviction would soon put the pod elsewhere in its zone",
    );

    let since = jiff::Timestamp::now() - Duration::from_mins(7);
    let status = json!({"status": {"conditions": [{"type": "Ready", "lastTransitionTime": format!("{since:.0}")}]}});
    cluster.patch_strategic("nodes", "", &format!("{host}/status"), &status);
    wait_for("the pod to serve in the west", || {
        web.zones() == ["west"].into()
    });
}

#[test]
#[ignore = "needs a control plane"]
fn the_pin_stays_for_a_crash_a_stale_view_or_a_dark_fleet_and_waits_for_a_steady_zone() {
    let cluster = Cluster::start(5);
    let web = guarded(&cluster, "web", &["west"]);
    let relay = cluster.relay(User::Admin);
    let driver = web.app.through(relay.kubeconfig()).bare("run").spawn();
    driver.wait_for_text("driving", 1);
    let generation = web.generation();

    cluster.crash("store-0001", "1");
    wait_for("the crash", || web.ready_zones().is_empty());
    assert_stays(&web, generation, "only the app was failing");
    cluster.cure("store-0001", "1");

    // The driver's last sight is of a dead zone, which comes back while it cannot see.
    cluster.offline(&["east"]);
    wait_for("the pods to be marked", || web.ready_zones().is_empty());
    relay.cut();
    driver.wait_for_text("stale", 1);
    cluster.online(&["east"]);
    std::thread::sleep(FAILOVER);
    relay.mend();
    driver.wait_for_text("the view is live", 2);
    assert_stays(&web, generation, "the view was stale");

    cluster.offline(&["west", "north", "south", "central", "east"]);
    assert_stays(&web, generation, "every zone was dead");

    let returned = Instant::now();
    cluster.online(&["west"]);
    // Its clock is two hours behind, which must not make it look steady.
    let behind = format!("{:.0}", jiff::Timestamp::now() - Duration::from_hours(2));
    let status =
        json!({"status": {"conditions": [{"type": "Ready", "lastTransitionTime": behind}]}});
    cluster.patch_strategic("nodes", "", "store-0004/status", &status);
    wait_for("the pin to move", || web.generation() > generation);
    // Kubernetes keeps its times in whole seconds.
    assert!(
        returned.elapsed() + Duration::from_secs(1) >= FAILOVER,
        "the west had only just come back"
    );
    assert_eq!(wait_for_move(&web, "east"), "west");
}

#[test]
#[ignore = "needs a control plane"]
fn a_recipe_is_refused_for_a_zonal_volume_for_want_of_room_and_one_zone_under_recreate() {
    let cluster = Cluster::start(5);
    let refused = |placed: &Placed, cause: &str| {
        let generation = placed.generation();
        placed.call("place --one-zone").exits(USAGE).says(cause);
        assert_eq!(placed.generation(), generation);
    };
    let web = Placed::new(&cluster, "web", 2, "");
    web.patch(json!({"strategy": {"type": "Recreate", "rollingUpdate": null}}));
    refused(&web, "Recreate");

    let itself =
        "{topologyKey: topology.kubernetes.io/zone, labelSelector: {matchLabels: {app: tied}}}";
    let affinity = format!(
        "affinity: {{podAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: [{itself}]}}}}"
    );
    refused(
        &Placed::new(&cluster, "tied", 1, &affinity),
        "affinity to itself",
    );

    let lone = Placed::new(&cluster, "lone", 1, "");
    lone.place("--only-zones east");
    refused(&lone, "could never move");

    let api = Placed::new(&cluster, "api", 2, "");
    api.place("--spread one-per-node");
    refused(&api, "room");

    cluster.apply(
        NAMESPACE,
        "apiVersion: v1
kind: PersistentVolume
metadata: {name: disk}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  csi: {driver: disk.example.com, volumeHandle: disk}
  claimRef: {namespace: retail, name: ledger}
  nodeAffinity:
    required:
      nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [east]}]}]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: ledger}
spec: {accessModes: [ReadWriteOnce], volumeName: disk, resources: {requests: {storage: 1Gi}}}
",
    );
    let db = Placed::new(
        &cluster,
        "db",
        1,
        "volumes: [{name: data, persistentVolumeClaim: {claimName: ledger}}]",
    );
    refused(&db, "ledger");
    // As on k3s, whose servers run pods like any other node.
    (1..=5).for_each(|number| {
        cluster.label(
            &store(number),
            "node-role.kubernetes.io/control-plane",
            Some("true"),
        )
    });
    refused(&db, "ledger");

    let nowhere = |placed: &Placed, flags: &str, cause: &str| {
        let generation = placed.generation();
        let outcome = placed.call(&format!("place {flags}")).exits(USAGE);
        assert!(
            !outcome
                .says("would fit no node")
                .says(cause)
                .text()
                .contains("--kill-first"),
            "{outcome}"
        );
        assert_eq!(placed.generation(), generation);
    };
    nowhere(&db, "--only-zones west", "the volume of claim ledger");
    nowhere(
        &db,
        "--only-zones west --kill-first",
        "the volume of claim ledger",
    );
    assert_eq!(db.preview("--only-zones west")["pending"], 1);
    cluster.cordon(&store(4));
    nowhere(
        &lone,
        "--only-zones west",
        "on store-0004, the node is cordoned",
    );

    let crowded = api.call("place --only-zones north --dry-run").ok();
    assert!(
        !crowded
            .says("1 would stay Pending")
            .text()
            .contains("add --kill-first"),
        "{crowded}"
    );
}
