//! The whole story at full size, with the example manifest and inventory.

use std::collections::BTreeSet;
use std::time::Duration;

use harness::support::{App, STOPPED, project_file};
use harness::{Cluster, store, wait_for, zone_of};

const STAGES: [usize; 4] = [1, 10, 100, 1000];
const IMAGE: &str = "registry.example.com/retail/pos";

/// After each stage, the tag was started on exactly that stage's stores, and once on each.
fn promote_by_stages(app: &App, tag: &str) {
    for (stage, size) in (1..).zip(STAGES) {
        app.call(&format!("promote --to {stage}"))
            .patience(Duration::from_mins(15))
            .ok();
        let status = app.status();
        let released = status.names(|entry| entry["wave"].as_u64() <= Some(stage));
        assert_eq!(released.len(), size);
        assert_eq!(app.started_on(tag), released);
        assert_eq!(status.names(|entry| entry["state"] == "updated"), released);
        assert_eq!(
            status["phase"],
            if size == 1000 { "complete" } else { "waiting" }
        );
    }
    wait_for("one pod on each store", || app.running().len() == 1000);
    let inventory = std::fs::read_to_string(project_file("assets/examples/stores.csv")).unwrap();
    for ((number, row), run) in (1..).zip(inventory.lines().skip(1)).zip(app.running()) {
        let details =
            ["STORE", "STORE_ID", "CITY", "TILLS", "TZ"].map(|name| run.env[name].as_str());
        // An empty cell of tills takes the manifest's default.
        assert_eq!(details.join(","), row.replace(",,", ",2,"));
        assert_eq!(
            (&*run.store, &*run.env["ZONE"], run.tag()),
            (&*store(number), zone_of(number), tag)
        );
    }
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn a_thousand_stores_get_two_releases_by_stages_and_keep_their_pods_through_a_bad_third() {
    let cluster = Cluster::start(1000);
    let app = App::new(&cluster, "pos");
    app.call("start --stages 1,10,100,all --wave 1=store-0421")
        .flag("-f", project_file("assets/examples/pos.yaml"))
        .flag("--inventory", project_file("assets/examples/stores.csv"))
        .ok();
    let planned = app.status();
    assert_eq!(planned.names(|entry| entry["wave"] == 1), [store(421)]);
    let early: Vec<_> = (1..=1000)
        .filter(|number| planned.store(*number)["wave"].as_u64() <= Some(2))
        .collect();
    assert_eq!(
        early
            .iter()
            .map(|number| zone_of(*number))
            .collect::<BTreeSet<_>>()
            .len(),
        5
    );
    assert!(
        early.iter().any(|number| number % 50 == 0),
        "no arm64 store is among {early:?}"
    );
    assert!(app.objects("deployments").is_empty());
    promote_by_stages(&app, "1.4.2");

    app.ok(&format!("start --image {IMAGE}:1.5.0"));
    assert_eq!(app.status().column("wave"), planned.column("wave"));
    promote_by_stages(&app, "1.5.0");

    let serving = app.pods();
    app.ok(&format!("start --image {IMAGE}:1.6.0-crash"));
    app.exits(STOPPED, "promote --to all").says("halted");
    assert_eq!(app.status()["phase"], "halted");
    app.ok("rollback");
    wait_for("the crashing pod to stop", || app.running().len() == 1000);
    assert_eq!(app.status()["phase"], "rolled-back");
    assert_eq!(app.started_on("1.6.0-crash"), [store(421)]);
    assert_eq!(app.pods(), serving);
}
