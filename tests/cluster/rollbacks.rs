//! Going back: a release, some stores, or a first install.

use crate::harness::{Cluster, store};
use crate::support::{App, STOPPED};

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn a_stores_rollback_sticks_and_the_releases_skips_the_held() {
    let cluster = Cluster::start(4);
    let app = App::installed(&cluster, "pos", "--stages 2,3,all --wave 1=store-0001,store-0002 --wave 2=store-0003");
    app.ok("start --image pos:2");
    app.ok("promote --to 1");
    app.ok("rollback --nodes store-0002");
    app.ok("promote --to 2");
    app.wait_for_tags("2 1 2 1");
    assert_eq!(app.status().states(), "updated rolled-back updated waiting");
    app.ok("promote --nodes store-0002");
    app.wait_for_tags("2 2 2 1");

    app.ok("hold --nodes store-0003");
    app.ok("rollback").says("held, and so skipped until the hold is lifted: store-0003");
    app.wait_for_tags("1 1 2 1");
    assert_eq!(app.status()["phase"], "rolled-back");
    assert_eq!(app.story(4), "+1");
    app.exits(STOPPED, "promote --to all").says("rolled back");

    app.ok("unhold");
    app.ok("run --once");
    app.wait_for_tags("1 1 1 1");
    assert_eq!(app.ok("start --image pos:2 -o json").json()["release"], 3);
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn a_rollback_with_no_baseline_says_that_it_removes_the_workload_and_stops_a_waiting_promotion() {
    let cluster = Cluster::start(3);
    let app = App::new(&cluster, "pos");
    app.ok("start --image pos:1-unready --stages 2,all --wave 1=store-0001,store-0002");
    cluster.cure(&store(1), "1-unready");
    let promotion = app.call("promote --to all").spawn();
    app.wait_for_states("updated updating waiting");

    app.ok("rollback --dry-run").says("REMOVES the workload: store-0001, store-0002");
    app.ok("rollback").says("REMOVES");
    promotion.exits(STOPPED).says("rolled back");
    app.wait_for_tags("- - -");
    assert!(app.objects("deployments").is_empty());
    assert_eq!(app.story(3), "");
}
