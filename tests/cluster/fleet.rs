//! A fleet that changes under a rollout: joiners, leavers, hand edits and unusual nodes.

use harness::support::{App, NAMESPACE, USAGE};
use harness::{Cluster, Options, store, wait_for};
use serde_json::json;

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn a_joiner_gets_the_completed_release_until_the_last_wave_or_is_blocked_without_details() {
    let cluster = Cluster::start(2);
    App::new(&cluster, "pos").write(
        "stores.csv",
        "node,till\nstore-0001,a\nstore-0002,b\nstore-0003,c\n",
    );
    let flags =
        "--env TILL=${store.data.till} --inventory stores.csv --stages 1,all --wave 1=store-0001";
    let app = App::installed(&cluster, "pos", flags);
    app.ok("start --image pos:2");
    app.ok("promote --to 1");

    app.ok("pause");
    cluster.add_stores([3, 4]);
    app.call("run --once").spawn().finish().says("paused");
    assert_eq!(
        app.objects("deployments").len(),
        2,
        "a brake holds joiners too"
    );
    app.ok("resume");
    app.wait_for_tags("2 1 1 -");
    let status = app.status();
    assert_eq!(status.column("wave"), "1 2 2 2");
    assert_eq!(status.store(4)["state"], "blocked");
    assert!(
        status.reason(4).contains("data.till"),
        "{}",
        status.reason(4)
    );

    app.ok("promote --to all");
    app.wait_for_tags("2 2 2 -");
    assert_eq!(app.running()[2].env["TILL"], "c");

    app.write(
        "stores.csv",
        "node,till\nstore-0001,a\nstore-0002,b\nstore-0003,c\nstore-0004,d\n",
    );
    let serving = app.pods();
    app.ok("start --inventory stores.csv");
    app.ok("promote --to all");
    app.wait_for_tags("2 2 2 2");
    assert_eq!(
        app.pods()[..3],
        serving,
        "a store whose details are the same must not restart"
    );
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn a_hand_edit_shows_as_drift_and_stays_until_the_next_admission() {
    let cluster = Cluster::start(3);
    let app = App::installed(&cluster, "pos", "--stages all");
    let hotfix = json!({"spec": {"template": {"spec": {"containers": [{"name": "pos", "image": "pos:hotfix"}]}}}});
    cluster.patch_strategic("deployments", NAMESPACE, &app.deployment_name(1), &hotfix);
    cluster.delete("deployments", NAMESPACE, &app.deployment_name(2));
    app.wait_for_tags("hotfix - 1");
    app.ok("run --once");
    assert_eq!(app.status().states(), "drifted drifted updated");
    assert_eq!(app.objects("deployments").len(), 2);

    app.ok("start --image pos:2");
    app.ok("promote --to all")
        .says("edited by hand, to be overwritten");
    app.wait_for_tags("2 2 2");
    assert_eq!(app.story(1), "+1 +hotfix -1 +2 -hotfix");
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn only_prune_and_delete_remove_workloads_and_only_the_rollouts_own() {
    let cluster = Cluster::start(4);
    let app = App::installed(&cluster, "pos", "--stages all --fleet !closed");
    let other = App::installed(&cluster, "kiosk", "--stages all");
    cluster.remove_node(&store(1));
    cluster.label(&store(2), "closed", Some("yes"));
    app.ok("run --once");
    assert_eq!(app.status().states(), "gone gone updated updated");
    assert_eq!(app.objects("deployments").len(), 4);

    app.exits(USAGE, "prune").says("--yes");
    app.ok("prune --yes")
        .says("still serving, to be stopped: store-0002");
    app.wait_for_tags("- - 1 1");
    assert_eq!(app.status().column("name"), "store-0003 store-0004");
    assert_eq!(app.objects("deployments").len(), 2);

    app.exits(USAGE, "delete");
    app.exits(USAGE, "delete --confirm kiosk");
    app.ok("delete --confirm pos")
        .says("STOPS the workload on 2 stores");
    app.wait_for_tags("- - - -");
    for resource in ["deployments", "configmaps", "leases"] {
        assert!(app.objects(resource).is_empty(), "{resource} are left");
    }
    app.exits(USAGE, "status").says("there is no rollout pos");
    other.wait_for_tags("- 1 1 1");
    assert_eq!(other.objects("deployments").len(), 4);
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn long_names_old_zone_labels_and_misleading_hostnames_each_get_their_own_pod() {
    let cluster = Cluster::start_with(
        1,
        Options {
            legacy_zones: true,
            ..Options::default()
        },
    );
    let long = |end: &str| format!("{}{end}", format!("{}.", "x".repeat(62)).repeat(4));
    let node = |number, name: &str| {
        let mut node = cluster.store_node(number);
        node["metadata"]["name"] = name.into();
        node["metadata"]["labels"]["kubernetes.io/hostname"] = store(1).into();
        node
    };
    let mut master = node(4, "master");
    master["metadata"]["labels"]["node-role.kubernetes.io/control-plane"] = "".into();
    let mut nowhere = node(5, "nowhere");
    nowhere["metadata"]["labels"] = json!({});
    cluster.add_nodes(&[node(2, &long("a")), node(3, &long("b")), master, nowhere]);
    assert_eq!(long("a").len(), 253);

    let app = App::installed(&cluster, "pos", "--stages 1,all --env STORE=${store.name}");
    assert_eq!(app.status().column("zone"), "(none) east north south");
    wait_for("a pod on each store", || app.running().len() == 4);
    let stores: Vec<_> = app
        .running()
        .into_iter()
        .map(|run| (run.env["STORE"].clone(), run.store))
        .collect();
    assert_eq!(
        stores,
        ["nowhere".to_owned(), store(1), long("a"), long("b")].map(|name| (name.clone(), name))
    );

    app.ok("start --image pos:2 --zone-label example.com/store-id");
    assert_eq!(app.status().column("zone"), "(none) 1 2 3");

    app.exits(USAGE, "start --replace --fleet example.com/store-id=4")
        .says("--control-plane")
        .says("master");
    app.ok("start --replace --zone-label off")
        .says("1 control-plane node left out")
        .says("master");
    assert_eq!(app.status().column("zone"), "(none) east north south");
    app.ok("preview").says("--control-plane").says("master");
    app.ok("start --replace --control-plane");
    app.ok("promote --to all");
    assert!(app.started_on("2").contains(&"master".to_owned()));
    app.ok("start --control-plane=off")
        .says("no longer in the fleet, to be left alone until a prune: master");
}
