//! The days between releases: `stores`, a store's history, `set`, `restart`, timed holds and exceptions.

use std::io::Read;

use base64::Engine;
use harness::support::{App, NOT_YET, STOPPED, USAGE, deployment};
use harness::{Cluster, Signal, User, store, wait_for};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

const INVENTORY: &str = "node,printer,city,wifi password
store-0001,10.0.0.1,New York,hunter2
store-0002,10.0.0.2,Ulm,hunter2
store-0003,10.0.0.3,New York,hunter2
store-0004,10.0.0.4,Ulm,hunter2
";

/// Release 1 is complete on four stores, whose pods have the variable `PRINTER`.
fn with_printers<'a>(cluster: &'a Cluster, flags: &str) -> App<'a> {
    let app = App::new(cluster, "pos");
    let env = "env: [{name: PRINTER, value: '${store.data.printer}'}]";
    app.write("pos.yaml", &deployment("pos", env, ""));
    app.write("stores.csv", INVENTORY);
    app.ok(&format!(
        "start -f pos.yaml --inventory stores.csv --stages 1,all --wave 1=store-0001 {flags}"
    ));
    app.ok("promote --to all");
    app
}

fn printers(app: &App) -> Vec<String> {
    app.running()
        .iter()
        .map(|run| run.env["PRINTER"].clone())
        .collect()
}

/// A window that is closed for the next hours.
fn closed_window() -> String {
    let hour =
        |from_now| (Timestamp::now() + SignedDuration::from_hours(from_now)).strftime("%H:00");
    format!("--window {}-{}", hour(6), hour(8))
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn set_changes_one_store_now_and_later_releases_keep_it_until_an_inventory_says_otherwise() {
    let cluster = Cluster::start(4);
    let app = with_printers(&cluster, "");
    app.exits(USAGE, "set --nodes store-0002 pritner=x")
        .says("did you mean printer?");
    app.exits(USAGE, "set printer=x").says("say which stores");
    app.ok("set --nodes store-0002 printer=10.9.9.9")
        .says("printer: 10.0.0.2 -> 10.9.9.9");
    assert_eq!(
        printers(&app),
        ["10.0.0.1", "10.9.9.9", "10.0.0.3", "10.0.0.4"]
    );
    assert_eq!(
        [1, 2, 3].map(|number| app.story(number)),
        ["+1", "+1 +1 -1", "+1"]
    );
    assert_eq!(app.status()["release"], 1);
    assert_eq!(
        app.events("set")[0]["changes"],
        json!([{"key": "printer", "before": "10.0.0.2", "after": "10.9.9.9"}])
    );

    app.ok("start --image pos:2");
    app.ok("promote --to all");
    assert_eq!(printers(&app)[1], "10.9.9.9");
    app.ok("start --inventory stores.csv")
        .says("OVERWRITES 1 detail");
    app.ok("promote --to all");
    assert_eq!(printers(&app)[1], "10.0.0.2");
    assert_eq!(app.story(3), "+1 +2 -1");
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn restart_goes_through_the_slots_the_window_and_the_budget() {
    let cluster = Cluster::start(4);
    let app = with_printers(&cluster, "--max-in-flight 1");
    app.call("restart").flag("--where", "city=New York").ok();
    assert_eq!(
        [1, 2, 3].map(|number| app.story(number)),
        ["+1 +1 -1", "+1", "+1 +1 -1"]
    );
    assert_eq!(app.status().states(), "updated updated updated updated");

    // A restart is no drift, and a release with the same template undoes none.
    let pods = app.pods();
    app.ok("start --deadline 9m");
    app.ok("promote --to all");
    app.ok(&format!("start {}", closed_window()));
    app.exits(NOT_YET, "restart --timeout 3s")
        .says("outside its window");
    app.ok("restart --cancel")
        .says("Call off the restart of 4 stores");
    assert_eq!(app.pods(), pods);

    app.ok("start --window off --replace");
    cluster.crash(&store(1), "1");
    app.exits(STOPPED, "restart").says("pos is halted");
    assert_eq!(app.pods().last(), pods.last());
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn where_picks_by_label_or_column_on_every_verb_that_takes_nodes() {
    let cluster = Cluster::start(4);
    cluster.label(&store(4), "tier", Some("gold"));
    let app = with_printers(&cluster, "");
    app.ok(
        "start --image pos:2 --stages 1,2,all --wave 1=data:printer=10.0.0.1 --wave 2=store-0003",
    );
    app.ok("move --where tier=gold --wave 2")
        .says("the stages will have 1, 3, 4 stores");
    app.ok("hold --where city=Ulm")
        .says("store-0002, store-0004");
    app.ok("unhold --where city=Ulm --where tier!=gold")
        .says("1 store: store-0002");
    app.ok("promote --where city=Ulm")
        .says("1 store left behind: store-0004");
    app.wait_for_tags("1 2 1 1");
    app.ok("retry --where city=Ulm")
        .says("No store there is failing");
    app.ok("rollback --nodes store-0001,store-0002 --where city=Ulm")
        .says("Roll back 1 store");
    let preview = app.ok("preview --where city=Ulm -o json").json();
    assert_eq!(preview["nodes"].as_array().unwrap().len(), 2);

    let history = app.ok("history").text();
    app.exits(USAGE, "rollback --where city=Bonn")
        .says("it leaves no store");
    app.exits(USAGE, "rollback --where cty=Ulm")
        .says("did you mean city?");
    app.exits(USAGE, "rollback --where city!=Ulm,tier=gold")
        .says("makes no list");
    app.exits(USAGE, "rollback --where city=")
        .says("neither KEY=VALUE");
    assert_eq!(app.ok("history").text(), history);
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn a_hold_says_why_and_by_whom_and_ends_by_itself_and_the_stores_history_tells_it_all() {
    let cluster = Cluster::start(4);
    let app = with_printers(&cluster, "");
    app.ok("start --image pos:2");
    app.ok("hold --nodes store-0002 --until 1h --reason stocktaking");
    app.ok("promote --to all");
    app.ok("status")
        .says("held by admin until")
        .says(": stocktaking");
    let hold = app.status().store(2)["hold"].clone();
    assert_eq!([&hold["by"], &hold["reason"]], ["admin", "stocktaking"]);

    let driver = app.call("run").spawn();
    app.ok("hold --nodes store-0002 --until 2s");
    app.wait_for_tags("2 2 2 2");
    driver.wait_for_text("store-0002: updated to release 2", 1);
    driver.signal(Signal::TERM);
    driver.exits(0);

    let history = app.ok("history --node store-0002 -o json").json();
    let actions: Vec<&Value> = history["events"]
        .as_array()
        .unwrap()
        .iter()
        .map(|event| &event["action"])
        .collect();
    let second_release = [
        "start", "hold", "promote", "promote", "hold", "unhold", "step", "step",
    ];
    assert_eq!(
        actions[actions.len() - second_release.len()..],
        second_release,
        "{history}"
    );
    assert!(!app.ok("history --node store-0003").text().contains("Hold"));
    app.exits(USAGE, "history --node store-0020")
        .says("did you mean");
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn one_store_passes_the_window_and_a_goal_is_withdrawn_from_the_command_that_waits_for_it() {
    let cluster = Cluster::start(4);
    let app = with_printers(&cluster, "");
    app.ok(&format!("start --image pos:2 {}", closed_window()));
    app.exits(USAGE, "promote --nodes store-0003 --ignore-window");
    app.exits(USAGE, "promote --ignore-window --reason x");
    app.ok("promote --nodes store-0003 --ignore-window --reason tills-are-down")
        .says("to be updated NOW");
    app.ok("history")
        .says("ignoring the window: store-0003 (tills-are-down)");

    let waiting = app.call("promote --to all").spawn();
    wait_for("the goal", || app.status()["goal"] == 2);
    app.ok("promote --cancel").says("stay at stage 1");
    waiting
        .exits(STOPPED)
        .says("the goal of stage 2 was withdrawn");
    app.wait_for_tags("1 1 2 1");
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn only_another_user_approves_and_a_dry_run_says_so() {
    let cluster = Cluster::start(4);
    let app = with_printers(&cluster, "");
    app.ok("start --image pos:2 --approve 2 --approver other");
    app.ok("promote --to 1")
        .says("Next, for somebody other than admin to approve stage 2");
    for flags in [
        "--to 2 --dry-run",
        "--to 2",
        "--to 2 --force --reason x",
        "--nodes store-0004",
    ] {
        app.exits(STOPPED, &format!("promote {flags}"))
            .says("somebody else must approve stage 2");
    }
    app.wait_for_tags("2 1 1 1");
    app.as_user(User::SecondAdmin).ok("promote --to 2");
    app.wait_for_tags("2 2 2 2");
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn stores_shows_every_store_against_every_rollout_and_no_cell_is_a_formula() {
    let cluster = Cluster::start(4);
    let pos = with_printers(&cluster, "");
    pos.ok("hold --nodes store-0002 --reason x;=1+1");
    let scale = App::new(&cluster, "scale");
    scale.ok("start --image scale:7 --stages 1,all --wave 1=store-0001");
    scale.ok("promote --to 1");
    cluster.create_namespace("billing");
    let elsewhere = |words: &str| {
        let call = harness::support::Call::new(cluster.dir(), &format!("{words} -n billing"));
        call.env("KUBECONFIG", cluster.kubeconfig(User::Admin)).ok()
    };
    elsewhere("stores").says("There is no rollout");
    elsewhere("start ledger --image ledger=-x:3 --fleet kubernetes.io/hostname=store-0001");
    elsewhere("promote ledger --to all");

    let text = pos.bare("stores").ok().stdout;
    let rows: Vec<String> = text
        .lines()
        .map(|row| row.split_whitespace().collect::<Vec<_>>().join(" "))
        .collect();
    assert_eq!(
        rows[..3],
        [
            "STORE ZONE pos scale",
            "store-0001 east pos:1 updated scale:7 updated",
            "store-0002 north pos:1 held waiting, NOT SERVING",
        ]
    );
    let all = pos.bare("stores -A -o json").ok().json();
    assert_eq!(
        all["stores"][0]["rollouts"][0],
        json!({
            "namespace": "billing", "name": "ledger", "release": 1, "version": "-x:3", "target": 1,
            "state": "updated", "serving": true, "reason": null,
        })
    );
    assert_eq!(all["stores"][3]["rollouts"].as_array().unwrap().len(), 2);
    pos.bare("stores -A -o csv")
        .ok()
        .says("store,zone,namespace,rollout,release,version,target,state,serving,reason\n")
        .says("store-0001,east,billing,ledger,1,'-x:3,1,updated,true,\n")
        .says("held by admin: x;'=1+1");
}

/// All that the rollout's ConfigMaps hold, unpacked.
fn stored_text(app: &App) -> String {
    let mut text = String::new();
    for config_map in app.objects("configmaps") {
        text += &config_map["data"].to_string();
        let packed = config_map["binaryData"]["data.json.gz"].as_str().unwrap();
        let packed = base64::prelude::BASE64_STANDARD.decode(packed).unwrap();
        flate2::read::GzDecoder::new(&packed[..])
            .read_to_string(&mut text)
            .unwrap();
    }
    text
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn a_column_that_looks_secret_is_warned_of_and_dropping_it_takes_it_out_of_the_cluster() {
    let cluster = Cluster::start(4);
    let app = with_printers(&cluster, "");
    assert!(stored_text(&app).contains("hunter2"));
    app.ok("start --image pos:2 --dry-run")
        .says("the column wifi password looks secret");

    let pods = app.pods();
    app.call("start")
        .flag("--drop-column", "wifi password")
        .ok();
    app.ok("promote --to all");
    app.ok("start --inventory stores.csv --image pos:2");
    app.ok("run --once");
    assert!(!stored_text(&app).contains("hunter2"));
    assert_eq!(app.pods(), pods);
}
