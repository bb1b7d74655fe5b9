//! Waves, gates and slots.

use std::ops::RangeInclusive;

use harness::support::{App, NOT_YET, STOPPED, USAGE};
use harness::{Cluster, store};

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn waves_are_as_named_or_moved_and_only_released_stores_run() {
    let cluster = Cluster::start(7);
    let app = App::new(&cluster, "pos");
    app.exits(USAGE, "start --image pos:1 --wave 1=store-9999")
        .says("no store store-9999");
    app.ok(
        "start --image pos:1 --stages 1,3,4,all --wave 1=store-0003 --wave 2=zone:east \
        --wave 3=label:example.com/size=large",
    );
    assert_eq!(app.status().column("wave"), "2 4 1 4 4 2 3");
    app.ok("promote --to 1");

    app.exits(USAGE, "move --wave 3 --nodes store-0003")
        .says("already released");
    app.exits(USAGE, "move --wave 1 --nodes store-0002")
        .says("already released");
    app.ok("move --wave 2 --nodes store-0002");
    app.ok("move --wave 4 --nodes store-0006");
    app.ok("promote --to 2");
    app.wait_for_tags("1 1 1 - - - -");

    app.write("ahead.txt", "store-0005\nstore-0050\n");
    app.exits(USAGE, "promote --nodes @ahead.txt")
        .says("ahead.txt:2")
        .says("no store store-0050");
    app.write("ahead.txt", "store-0005\n");
    app.ok("promote --nodes @ahead.txt");
    app.ok("promote --zones west");
    assert_eq!(app.status()["stage"], 2);
    app.wait_for_tags("1 1 1 1 1 - -");

    app.ok("promote --to all");
    assert_eq!(app.started_on("1"), (1..=7).map(store).collect::<Vec<_>>());
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn no_more_stores_update_at_once_than_there_are_slots() {
    let cluster = Cluster::start(5);
    let app = App::installed(&cluster, "pos", "--stages all --max-in-flight 2");
    app.ok("start --image pos:2-unready");
    let promotion = app.call("promote --to all").spawn();
    app.wait_for_tags("1+2-unready 1+2-unready 1 1 1");
    app.wait_for_states("updating updating queued queued queued");

    cluster.cure(&store(2), "2-unready");
    app.wait_for_states("updating updated updating queued queued");
    (1..=5).for_each(|number| cluster.cure(&store(number), "2-unready"));
    promotion.exits(0);
    assert_eq!(app.most_surging_to("2-unready"), 2);
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn a_stage_waits_for_the_one_before_to_settle_and_prove_something_unless_forced() {
    let cluster = Cluster::start(3);
    let app = App::new(&cluster, "pos");
    app.ok("start --image pos:1-unready --stages 1,2,all --wave 1=store-0001 --wave 2=store-0002");
    app.exits(NOT_YET, "promote --to 2 --timeout 2s")
        .says("the intent stands");
    app.exits(NOT_YET, "promote --nodes store-0003")
        .says("has not settled");
    assert_eq!(app.status()["stage"], 1);

    (1..=3).for_each(|number| cluster.cure(&store(number), "1-unready"));
    app.ok("run --once");
    assert_eq!(app.status().states(), "updated updated waiting");

    app.ok("hold --nodes store-0002");
    app.exits(NOT_YET, "promote --to 3")
        .says("nothing is proven");
    app.exits(USAGE, "promote --to 3 --force").says("--reason");
    app.ok("promote --to 3 --force --reason CHG-7");
    assert_eq!(app.status().states(), "updated held updated");
    assert_eq!(app.events("promote").last().unwrap()["reason"], "CHG-7");
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn a_replacement_withdraws_failed_surges_and_leaves_the_rest_until_their_wave() {
    let cluster = Cluster::start(4);
    let app = App::installed(
        &cluster,
        "pos",
        "--stages 2,all --wave 1=store-0001,store-0002",
    );
    cluster.crash(&store(2), "2");
    app.ok("hold --nodes store-0004");
    app.ok("start --image pos:2");
    app.exits(STOPPED, "promote --to 1");
    app.wait_for_tags("2 1+2 1 1");

    app.exits(USAGE, "start --image pos:3").says("--replace");
    app.ok("start --image pos:3 --replace");
    app.exits(STOPPED, "promote --to 1 --release 2")
        .says("replaced by release 3");
    app.ok("run --once");
    app.wait_for_tags("2 1 1 1");
    let status = app.status();
    assert_eq!(
        (&status["failed"], &status["brake"]),
        (&0.into(), &().into())
    );

    app.ok("promote --to all");
    app.wait_for_tags("3 3 3 1");
    assert_eq!(app.story(2), "+1 +2 -2 +3 -1");
    assert_eq!(
        app.status().column("baseline"),
        "1 1 1 1",
        "a superseded release is no baseline"
    );
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn stages_keep_their_sizes_when_no_store_is_fit_at_the_start() {
    let cluster = Cluster::start(12);
    let app = App::new(&cluster, "pos");
    let untaint = |numbers: RangeInclusive<usize>| {
        numbers.for_each(|number| cluster.untaint(&store(number), "closed"))
    };
    (1..=12).for_each(|number| cluster.taint(&store(number), "closed", "yes", "NoSchedule"));
    app.ok("start --image pos:1 --stages 1,4,all")
        .says("wave 1 is 1 store short")
        .says("wave 2 is 3 stores short");
    assert_eq!(app.status().column("wave"), ["3"; 12].join(" "));
    app.ok("move --wave 2 --nodes store-0001");
    app.ok("promote --to 1 --no-wait");

    untaint(1..=3);
    app.ok("run --once");
    assert_eq!(app.started_on("1").len(), 1);
    assert_eq!(app.status().store(1)["wave"], 2, "it was moved by hand");
    app.ok("promote --to 2");
    assert_eq!(app.started_on("1"), [1, 2, 3].map(store));

    untaint(4..=12);
    app.ok("run --once");
    assert_eq!(
        app.started_on("1").len(),
        4,
        "the promoted stage is filled up, and no further"
    );
    app.ok("promote --to 3");
    assert_eq!(app.started_on("1").len(), 12);
}

/// These need the last released binary.
mod released {
    use harness::support::{ERROR, NAMESPACE, deployment};

    use super::*;

    #[test]
    #[ignore = "needs a control plane"]
    fn stages_that_it_collapsed_are_restored_and_no_store_restarts_to_lose_a_toleration() {
        let cluster = Cluster::start(3);
        let app = App::new(&cluster, "pos");
        let daemon_set = deployment(
            "pos",
            "env: [{name: TILL, value: '${store.data.till}'}]",
            "",
        );
        app.write("pos.yaml", &daemon_set.replace("Deployment", "DaemonSet"));
        let set_second_till = |till: &str| {
            app.write(
                "stores.csv",
                &format!("node,till\nstore-0001,a\nstore-0002,{till}\nstore-0003,c\n"),
            );
        };
        // `App` would turn the minimum uptime off, and so make it another input.
        let start = |flags: &str| {
            app.ok(&format!(
                "start -f pos.yaml --inventory stores.csv --stages 1,all --min-uptime auto {flags}"
            ))
        };
        let tolerates_pressure = |number| {
            let deployment = cluster
                .get("deployments", NAMESPACE, &app.deployment_name(number))
                .unwrap();
            deployment["spec"]["template"]["spec"]["tolerations"]
                .to_string()
                .contains("-pressure")
        };
        set_second_till("b");
        (1..=3).for_each(|number| cluster.taint(&store(number), "closed", "yes", "NoSchedule"));
        app.released("start -f pos.yaml --inventory stores.csv --stages 1,all")
            .ok()
            .says("stage 0 of 1");
        (1..=3).for_each(|number| cluster.untaint(&store(number), "closed"));
        start("").says("Release 1 of pos is already this");
        app.ok("promote --to 1");
        assert_eq!(app.started_on("1").len(), 1);
        app.released("promote --to all").ok();

        start("--max-failed 1");
        app.released("promote --to all").ok();
        assert_eq!(
            (app.started().len(), [1, 2, 3].map(tolerates_pressure)),
            (3, [true; 3])
        );

        set_second_till("B");
        app.ok("start --inventory stores.csv");
        app.released("promote --to all")
            .exits(ERROR)
            .says("pressure-tolerations-by-store");
        app.ok("promote --to all");
        assert_eq!(
            [1, 2, 3].map(|number| app.story(number)),
            ["+1", "+1 +1 -1", "+1"]
        );
        assert_eq!([1, 2, 3].map(tolerates_pressure), [true, false, true]);

        app.ok("start --image pos:2 --min-uptime auto")
            .says("--min-uptime");
        app.ok("start --image pos:2 --replace");
        app.ok("promote --to all");
        assert_eq!([1, 2, 3].map(tolerates_pressure), [false; 3]);
    }
}
