//! Room, volumes, pre-pull, offline stores, soaks and windows, for a stack.

use harness::support::stack::{database, till};
use harness::support::{App, NOT_YET, STOPPED};
use harness::{Cluster, store, wait_for};

use super::{cluster_with_volumes, roll_out, shop};
use jiff::{Timestamp, ToSpan};

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn a_store_is_blocked_if_the_whole_stack_does_not_fit_or_a_claim_cannot_bind() {
    let cluster = Cluster::start(3);
    let app = App::new(&cluster, "shop");
    cluster.add_volumes(&store(1), 1);
    cluster.add_volumes(&store(2), 1);
    cluster.create("default", &harness::support::squatter(2, "1500m"));
    // Each fits beside the squatter, and the two together do not.
    let hungry = "resources: {requests: {cpu: 1500m}}";
    let db = database("1").replace("{name: db, image", &format!("{{name: db, {hungry}, image"));
    let stack = app.stack(&[db, till("1", hungry)]);
    let preview = app.bare(&format!("preview {stack}")).ok();
    preview
        .says("The stack fits 1 of 3")
        .says("cpu")
        .says("claim data-db-0 cannot be bound");

    app.ok(&format!("start {stack} --stages all"));
    app.ok("promote --to all").says("2 stores left behind");
    assert_eq!(app.status().states(), "updated blocked blocked");
    assert_eq!([2, 3].map(|number| app.stack_story(number)), ["", ""]);
    cluster.add_volumes(&store(3), 1);
    app.ok("run --once");
    assert_eq!(app.stack_running(3), "db:1 till:1");
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn every_image_is_fetched_first_and_one_that_is_missing_changes_nothing() {
    let cluster = cluster_with_volumes(1);
    let app = App::new(&cluster, "shop");
    roll_out(&app, &shop("1"), "--pre-pull");
    let mut pulled = cluster.pulls().remove(0).images;
    pulled.sort();
    assert_eq!(pulled, ["db:1", "migrate:1", "note:1", "till:1"]);

    let mut next = shop("2");
    next[4] = till("2-nopull", "");
    app.ok(&format!("start {}", app.stack(&next)));
    app.exits(STOPPED, "promote --to all");
    assert_eq!(app.stack_story(1), "db:1 migrate:1 till:1");
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn a_store_that_was_offline_catches_up_step_by_step() {
    let cluster = cluster_with_volumes(2);
    let app = App::new(&cluster, "shop");
    roll_out(&app, &shop("1"), "--stages all --max-offline 50%");
    cluster.offline(&[&store(2)]);
    app.ok(&format!("start {}", app.stack(&shop("2"))));
    let _driver = app.call("run").spawn();
    app.ok("promote --to all --no-wait");
    app.wait_for_states("updated offline");
    assert_eq!(app.stack_story(2), "db:1 migrate:1 till:1");
    cluster.online(&[&store(2)]);
    app.wait_for_states("updated updated");
    wait_for("the old till to stop", || {
        app.stack_running(2) == "db:1 till:2"
    });
    assert_eq!(app.stack_story(2), "db:1 migrate:1 till:1 migrate:2 till:2");
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn a_stack_soaks_as_a_whole_and_a_restart_of_its_unchanged_database_counts() {
    let cluster = cluster_with_volumes(2);
    let app = App::new(&cluster, "shop");
    roll_out(&app, &shop("1"), "--stages 1,all --wave 1=store-0001");
    app.ok(&format!(
        "start {} --min-uptime auto",
        app.stack(&shop("2"))
    ));
    app.ok("promote --to 1");
    app.exits(NOT_YET, "promote --to 2 --timeout 1s")
        .says("--min-uptime");

    app.ok(&format!(
        "start {} --replace --soak 1h",
        app.stack(&shop("3"))
    ));
    app.ok("promote --to 1");
    app.exits(NOT_YET, "promote --to 2 --timeout 1s")
        .says("soak");
    let waiting = app.call("promote --to 2").spawn();
    cluster.restart_containers(&store(1));
    waiting.exits(STOPPED).says("StatefulSet/db");
    assert_eq!(app.stack_story(2), "db:1 migrate:1 till:1");
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn no_step_begins_outside_the_stores_window() {
    let cluster = cluster_with_volumes(2);
    let app = App::new(&cluster, "shop");
    roll_out(&app, &shop("1"), "--stages all");
    app.write(
        "zones.csv",
        "node,tz\nstore-0001,UTC\nstore-0002,Asia/Tokyo\n",
    );
    let now = Timestamp::now();
    let [opens, closes] = [now - 1.hour(), now + 1.hour()].map(|at| at.strftime("%H:%M"));
    let window =
        format!("--inventory zones.csv --time-zone ${{store.data.tz}} --window {opens}-{closes}");
    app.ok(&format!("start {} {window}", app.stack(&shop("2"))));
    app.ok("promote --to all --no-wait");
    let _driver = app.call("run").spawn();
    app.wait_for_states("updated queued");
    assert_eq!(app.stack_story(1), "db:1 migrate:1 till:1 migrate:2 till:2");
    assert_eq!(app.stack_story(2), "db:1 migrate:1 till:1");
}
