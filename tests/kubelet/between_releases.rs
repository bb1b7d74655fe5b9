//! `set` and `restart`.

use harness::support::STOPPED;
use serde_json::json;

use crate::case::{Case, PATIENCE, wait_until};
use harness::support::stack::PROBE;

#[test]
#[ignore = "needs real kubelets: run tests/run as root"]
fn a_restart_starts_the_new_pod_before_the_old_one_stops_and_touches_no_other_store() {
    let case = Case::on_shared_stores("restarted", 2);
    case.install("");
    case.call(&format!("restart --nodes {}", case.store(1)))
        .patience(PATIENCE)
        .ok();
    wait_until("the old pod to stop", || {
        (case.story(case.number(1)) == "+1 +1 -1").then_some(())
    });
    assert_eq!(case.story(case.number(2)), "+1");
    case.wait_for_first_store(json!({"state": "updated", "serving": true}));
}

#[test]
#[ignore = "needs real kubelets: run tests/run as root"]
fn details_that_crash_a_kill_first_store_are_taken_back_unasked() {
    let case = Case::on_shared_stores("detailed", 1);
    case.write("detailed.csv", &format!("node,tag\n{},1\n", case.store(1)));
    let flags = "--image detailed:${store.data.tag} --inventory detailed.csv --strategy kill-first";
    let (manifest, fleet) = (case.manifest(PROBE, ""), case.fleet_flags());
    case.ok(&format!("start {manifest} {flags} {fleet}"));
    case.call("promote --to all").patience(PATIENCE).ok();
    case.call(&format!("set --nodes {} tag=1-crash", case.store(1)))
        .patience(PATIENCE)
        .exits(STOPPED)
        .says("its new details were taken back");
    case.wait_until_serving("1");
    case.wait_for_first_store(json!({"state": "failing", "reverted": true, "serving": true}));
}
