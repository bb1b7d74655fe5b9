//! Links that go silent or are cut, a driver that is killed, and a clock that is wrong.

use std::fs;
use std::time::Duration;

use harness::support::stack::{Migration, PROBE, till};
use harness::support::{NOT_YET, STOPPED};
use harness::{User, store, wait_within};
use jiff::{SignedDuration, Timestamp};

use crate::chain::{Chain, PATIENCE, REAL, home, plane};
use harness::Signal;

#[test]
#[ignore = "needs four control planes and a real kubelet: run tests/run as root"]
fn a_cluster_that_never_answers_is_offline_and_no_other_waits_for_it() {
    let chain = Chain::installed("silent", 3, "--stages all");
    chain.link(2).silence();
    chain.ok("start --image till:2");
    let promotion = chain.call("promote --to all").spawn();
    chain.wait_until_running(1, "till:2");
    chain.wait_until_running(3, "till:2");
    promotion.exits(0).says("store-0002 (offline: ");
    let status = chain.status();
    assert_eq!(
        (status.states().as_str(), &status["failed"]),
        ("updated offline updated", &0.into())
    );
    chain.ok("status").says("seen ");

    chain.link(2).mend();
    let once = chain.ok("run --once");
    assert_eq!(chain.story(2), "till:1 till:2", "{once}");
}

/// A migration on the real kubelet that notes its run on the store's disk, and ends when the test lets it.
fn slow_migration(chain: &Chain) -> String {
    let script = "echo run >>/notes/runs; until [ -e /notes/end ]; do sleep 1; done";
    let container = format!(
        "command: [sh, -c, '{script}'], volumeMounts: [{{name: notes, mountPath: /notes}}]"
    );
    let volume = format!(
        "{{name: notes, hostPath: {{path: /var/lib/{}, type: DirectoryOrCreate}}}}",
        chain.name
    );
    Migration {
        container: &container,
        pod: &format!("volumes: [{volume}]"),
        ..Migration::of("2")
    }
    .yaml()
}

#[test]
#[ignore = "needs four control planes and a real kubelet: run tests/run as root"]
fn a_store_that_is_cut_off_in_its_migration_is_judged_afresh_by_another_driver_and_goes_on_only_after_the_halt()
 {
    let chain = Chain::of("midway", 0);
    chain.lead(&store(REAL), REAL);
    chain.start(&[till("1", PROBE)], "--offline-grace 5s");
    chain.ok("promote --to all");
    chain.start(&[slow_migration(&chain), till("2", PROBE)], "");
    let notes = plane(REAL).disk(&store(1)).join(chain.name);
    let first = chain.call("promote --to all").spawn();
    wait_within(PATIENCE, "the migration", || notes.join("runs").exists());
    chain.link(REAL).cut();
    first.kill();
    fs::write(notes.join("end"), "").unwrap();

    let second = chain.call("run").spawn();
    let status = chain.wait_for("the halt", |status| status["phase"] == "halted");
    assert_eq!(status.reason(REAL), "went offline after its admission");
    second.signal(Signal::TERM);
    second.exits(0);
    chain.link(REAL).mend();
    chain.call("run --once").exits(STOPPED);
    assert_eq!(chain.story(REAL), "till:1 migrate:2");

    chain.ok("resume --force --reason back");
    chain.ok("run --once");
    assert_eq!(chain.status().states(), "updated");
    assert_eq!(chain.story(REAL), "till:1 migrate:2 till:2");
    assert_eq!(fs::read_to_string(notes.join("runs")).unwrap(), "run\n");
}

#[test]
#[ignore = "needs four control planes and a real kubelet: run tests/run as root"]
fn a_store_that_returns_outside_its_window_waits_for_it() {
    let chain = Chain::installed("late", 2, "--stages all");
    chain.write(
        "zones.csv",
        "node,tz,zone\nstore-0001,UTC,west\nstore-0002,Asia/Tokyo,east\n",
    );
    let hour = SignedDuration::from_hours(1);
    let [opens, closes] =
        [Timestamp::now() - hour, Timestamp::now() + hour].map(|at| at.strftime("%H:%M"));
    chain.link(2).cut();
    chain.ok(&format!("start --image till:2 --inventory zones.csv --time-zone ${{store.data.tz}} --window {opens}-{closes}"));
    chain.ok("promote --to all");
    chain.link(2).mend();
    let _driver = chain.call("run").spawn();
    let status = chain.wait_for_states("updated queued");
    assert!(status.store(2)["until"].is_string(), "{}", *status);
    assert_eq!(status.column("zone"), "west east");
    assert_eq!(chain.story(2), "till:1");
}

#[test]
#[ignore = "needs four control planes and a real kubelet: run tests/run as root"]
fn nothing_is_admitted_while_the_records_cluster_is_away() {
    let chain = Chain::of("homeless", 0);
    [2, 3]
        .into_iter()
        .for_each(|number| chain.lead(&store(number), number));
    chain.start(
        &[till("1", PROBE)],
        "--stages 1,all --wave 1=store-0002 --soak 10s",
    );
    let _driver = chain.call("run").spawn();
    chain.ok("promote --to all --no-wait");
    chain.wait_until_running(2, "till:1");
    chain.home_link.cut();
    std::thread::sleep(Duration::from_secs(20));
    assert_eq!([2, 3].map(|number| chain.running(number)), ["till:1", ""]);

    chain.home_link.mend();
    chain.wait_for_states("updated updated");
    assert_eq!(
        [2, 3].map(|number| chain.story(number)),
        ["till:1", "till:1"]
    );
}

#[test]
#[ignore = "needs four control planes and a real kubelet: run tests/run as root"]
fn a_gate_opens_only_after_a_fresh_visit() {
    let chain = Chain::of("fresh", 0);
    [2, 3]
        .into_iter()
        .for_each(|number| chain.lead(&store(number), number));
    chain.start(&[till("1", PROBE)], "--stages 1,all --wave 1=store-0002");
    chain.ok("promote --to 1");
    // Its stored news still says that it is well, and the link is too slow for a command's own brief visit.
    chain.link(2).silence();
    std::thread::sleep(Duration::from_secs(16));
    chain.call("promote --to 2").exits(NOT_YET).says("offline");
    assert_eq!(chain.story(3), "");
}

#[test]
#[ignore = "needs four control planes and a real kubelet: run tests/run as root"]
fn a_clock_that_is_wrong_neither_hurries_a_deadline_nor_stretches_a_soak() {
    let chain = Chain::of("clocks", 0);
    let user = home().user_with_a_token(User::Admin);
    for (number, hours) in [(11, -2), (12, 2), (13, 0)] {
        home().add_stores([number]);
        home().taint(&store(number), "front", "yes", "NoSchedule");
        let front = home().front(number, Duration::ZERO, SignedDuration::from_hours(hours));
        chain.write(
            &format!("stores/{}", store(number)),
            &home().kubeconfig_of_a_store(front.port(), &user),
        );
    }
    let in_the_shop = |object: String| {
        let object = object.replacen("metadata: {", "metadata: {namespace: shop, ", 1);
        object.replace(
            "containers:",
            "tolerations: [{key: front, operator: Exists}], containers:",
        )
    };
    let stack = [Migration::of("1").yaml(), till("1", PROBE)].map(in_the_shop);
    chain.start(
        &stack,
        "--stages 2,all --wave 1=store-0011,store-0012 --soak 3s --deadline 5m --max-failed 0",
    );
    chain.ok("promote --to 2");
    let status = chain.status();
    assert_eq!(
        (status.states().as_str(), &status["failed"]),
        ("updated updated updated", &0.into())
    );
}
