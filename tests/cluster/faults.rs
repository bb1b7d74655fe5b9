//! Kills, races, restarts and dead links. None may move a store that was not released, or restart one twice.

mod waiting;

use harness::support::{App, ERROR, NAMESPACE, NOT_YET, STOPPED};
use harness::{Cluster, Signal, User, store, wait_for};
use serde_json::json;

/// Of the stores 1 to `all`, those of the released waves went from tag 1 to `tag` once, and the rest never moved.
#[track_caller]
fn assert_moved_once(app: &App, all: usize, tag: &str, stage: u64) {
    let status = app.status();
    assert_eq!(status["stage"], stage);
    wait_for("the old pods to stop", || app.running().len() == all);
    for number in 1..=all {
        let released = status.store(number)["wave"].as_u64() <= Some(stage);
        assert_eq!(
            app.story(number),
            if released {
                format!("+1 +{tag} -1")
            } else {
                "+1".to_owned()
            },
            "{number}"
        );
    }
}

/// Spares a test the wait for a dead driver's Lease to run out.
pub fn drop_lease(cluster: &Cluster, rollout: &str) {
    // The count always changes the Lease, so that a claim which is still on its way fails.
    let spec = json!({"holderIdentity": null, "leaseTransitions": fastrand::i32(0..)});
    cluster.patch(
        "leases",
        NAMESPACE,
        &format!("rollwave.{rollout}"),
        &json!({"spec": spec}),
    );
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn drivers_that_are_killed_one_after_another_still_update_each_released_store_once() {
    let cluster = Cluster::start(30);
    let app = App::installed(&cluster, "pos", "--stages 2,24,all");
    app.ok("start --image pos:2 --max-in-flight 3");
    let writes = |resource: &str| {
        cluster
            .audit(User::Admin)
            .iter()
            .filter(|entry| entry.is_write() && entry.resource == resource)
            .count()
    };
    // After the intent, after the Lease, after an admission, and among the writes to the stores.
    let points = [
        ("configmaps", 1),
        ("leases", 1),
        ("configmaps", 1),
        ("deployments", 1),
        ("configmaps", 2),
    ];
    for (resource, more) in points
        .into_iter()
        .chain([("deployments", 2), ("deployments", 4)])
    {
        drop_lease(&cluster, "pos");
        let enough = writes(resource) + more;
        let mut driver = app.call("promote --to 2").spawn();
        wait_for(&format!("{more} more writes to {resource}"), || {
            writes(resource) >= enough || !driver.is_running()
        });
        driver.kill();
    }
    // The last one's Lease has to run out.
    app.ok("run --once");
    assert_moved_once(&app, 30, "2", 2);
    assert!(app.most_surging_to("2") <= 3);
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn a_driver_that_wakes_after_a_rollback_changes_nothing() {
    let cluster = Cluster::start(10);
    let app = App::installed(&cluster, "pos", "--stages all");
    app.ok("start --image pos:2-unready --max-in-flight 2");
    // The last store keeps the release from finishing before the signal comes.
    (1..10).for_each(|number| cluster.cure(&store(number), "2-unready"));
    let sleeper = app
        .as_user(User::SecondAdmin)
        .call("promote --to all")
        .spawn();
    wait_for("a first store to start the release", || {
        !app.started_on("2-unready").is_empty()
    });
    sleeper.signal(Signal::STOP);
    drop_lease(&cluster, "pos");
    app.ok("rollback");
    app.wait_for_tags("1 1 1 1 1 1 1 1 1 1");
    let generations = || {
        app.objects("deployments")
            .iter()
            .map(|d| d["metadata"]["generation"].clone())
            .collect::<Vec<_>>()
    };
    let before = generations();

    sleeper.signal(Signal::CONT);
    sleeper.exits(STOPPED).says("rolled back");
    assert_eq!(generations(), before);
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn racing_operators_a_retried_job_and_evicted_pods_advance_nothing_twice() {
    let cluster = Cluster::start(10);
    let app = App::installed(
        &cluster,
        "pos",
        "--stages 1,4,7,all --wave 1=store-0001 --wave 3=store-0002",
    );
    let operators = [app.clone(), app.as_user(User::SecondAdmin), app.clone()];
    for step in ["start --image pos:2", "promote --to 1", "promote --to 2"] {
        for job in operators
            .each_ref()
            .map(|operator| operator.call(step).spawn())
        {
            job.exits(0);
        }
    }
    let again = app.ok("start --image pos:2 -o json").json();
    assert_eq!(
        (&again["release"], &again["created"]),
        (&json!(2), &json!(false))
    );
    app.ok("promote --to 1");
    app.ok("promote --to 2");
    assert_moved_once(&app, 10, "2", 2);
    assert_eq!(
        app.events("promote")
            .iter()
            .filter(|event| event["release"] == 2)
            .count(),
        2
    );

    for run in &app.running()[..2] {
        let eviction =
            json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": run.pod}});
        let path = format!("/api/v1/namespaces/{NAMESPACE}/pods/{}/eviction", run.pod);
        cluster.request("POST", &path, Some(&eviction)).unwrap();
    }
    wait_for("both pods to be replaced", || {
        app.started().len() == 16 && app.running().len() == 10
    });
    app.ok("run --once");
    let last: Vec<_> = app.running()[..2]
        .iter()
        .map(|run| run.tag().to_owned())
        .collect();
    assert_eq!(
        last,
        ["2", "1"],
        "an evicted pod comes back on its store's own release"
    );
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn a_promotion_rides_out_a_restart_of_the_api_server() {
    let cluster = Cluster::start(12);
    let app = App::installed(&cluster, "pos", "--stages 8,all");
    app.ok("start --image pos:2 --max-in-flight 2");
    let promotion = app.call("promote --to 1").spawn();
    wait_for("a first store to start the release", || {
        !app.started_on("2").is_empty()
    });
    cluster.stop_api_server();
    app.exits(ERROR, "status")
        .says("cannot reach the API server at https://127.0.0.1:");
    cluster.start_api_server();
    promotion.exits(0);
    assert_moved_once(&app, 12, "2", 1);
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn a_silently_dead_link_goes_stale_refuses_promotion_and_recovers() {
    let cluster = Cluster::start(3);
    let app = App::new(&cluster, "pos");
    app.ok("start --image pos:1 --stages 1,all --wave 1=store-0001");
    let [drivers_link, operators_link] = [User::SecondAdmin; 2].map(|user| cluster.relay(user));
    let driver = app.through(drivers_link.kubeconfig()).call("run").spawn();
    driver.wait_for_text("driving", 1);
    let mut operator = app
        .through(operators_link.kubeconfig())
        .on_terminal("promote");
    operator.wait_for_text("[y/N]");

    operators_link.silence();
    drivers_link.silence();
    driver.wait_for_text("the view is stale", 1);
    operator.send("y\r");
    assert_eq!(
        operator.wait_for_exit().exit_code(),
        NOT_YET.unsigned_abs(),
        "{}",
        operator.text()
    );
    assert_eq!(app.status()["stage"], 0);

    app.ok("promote --to 1 --no-wait");
    drivers_link.mend();
    driver.wait_for_text("the view is live", 2);
    app.wait_for_tags("1 - -");
    assert_eq!(app.started_on("1"), [store(1)]);
}
