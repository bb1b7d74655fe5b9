//! Going below a store's floor, which takes `--force --reason`.

use harness::Cluster;
use harness::support::stack::{Migration, till};
use harness::support::{App, NOT_YET, STOPPED, USAGE};

use super::roll_out;

const PAST_THE_JOB: &str = "till:1 migrate:2 till:2";

fn past_a_one_way_job(cluster: &Cluster) -> App<'_> {
    let app = App::new(cluster, "shop");
    roll_out(&app, &[till("1", "")], "");
    let one_way = Migration {
        annotations: "argocd.argoproj.io/sync-wave: '-1', rollwave.dev/one-way: 'true'",
        ..Migration::of("2")
    };
    roll_out(&app, &[one_way.yaml(), till("2", "")], "");
    app
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn a_rollback_goes_below_the_floor_only_by_force_and_with_a_reason() {
    let cluster = Cluster::start(1);
    let app = past_a_one_way_job(&cluster);
    app.exits(STOPPED, "rollback").says("store-0001");
    app.exits(USAGE, "rollback --force").says("--reason");
    assert_eq!(app.stack_story(1), PAST_THE_JOB);

    app.ok("rollback --force --reason restored");
    assert_eq!(app.stack_story(1), format!("{PAST_THE_JOB} till:1"));
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn an_older_release_goes_below_the_floor_only_by_force_and_with_a_reason() {
    let cluster = Cluster::start(1);
    let app = past_a_one_way_job(&cluster);
    app.ok("start --from-release 1")
        .says("to be skipped without --force --reason");
    app.exits(NOT_YET, "promote --to all").says("one-way");
    app.exits(USAGE, "start --from-release 1 --replace --force")
        .says("--reason");
    assert_eq!(app.stack_story(1), PAST_THE_JOB);

    app.ok("start --from-release 1 --replace --force --reason restored")
        .says("OLD CODE");
    app.ok("promote --to all");
    assert_eq!(app.stack_story(1), format!("{PAST_THE_JOB} till:1"));
}
