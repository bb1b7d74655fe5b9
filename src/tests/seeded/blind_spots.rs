//! Shows that the oracle can fail. It is told of a rule that the engine was never given, and must notice the breach.

use std::time::Duration;

use super::oracle::{Trouble, Verdict};
use super::stack::UNTOLD;
use super::stored::Settings;
use super::trial::{Stores, Trial};
use crate::sim::World;

const STORES: usize = 8;

/// Every store has been offline once, which must excuse nothing later.
#[tokio::main(flavor = "current_thread", start_paused = true)]
async fn release(flaw: &str, flags: &str, tighten: fn(&mut Settings)) -> Verdict {
    let mut trial = Trial::new(1, STORES);
    trial
        .roll_out("--stages 3 --max-in-flight 3 --strategy kill-first")
        .await
        .unwrap();
    for number in 1..=STORES {
        trial.set_trouble(&World::store_name(number), Trouble::Offline, true);
    }
    trial.settle().await.unwrap();
    trial.mend_all();
    trial
        .run_for(Duration::from_mins(1), Duration::from_mins(1))
        .await
        .unwrap();
    trial.scene.state().oracle.tighten = Some(tighten);
    trial.start(flaw, &format!("--every 1h {flags}")).await?;
    trial
        .run_for(Duration::from_hours(2), Duration::from_mins(30))
        .await?;
    trial.check_none_is_down()
}

#[track_caller]
fn assert_noticed(flaw: &str, flags: &str, tighten: fn(&mut Settings), words: &str) {
    let broken = release(flaw, flags, tighten).unwrap_err();
    assert!(broken.contains(words), "{broken}");
}

#[test]
fn a_slot_too_many_is_noticed() {
    let tighten = |settings: &mut Settings| settings.max_in_flight = "2".to_owned();
    assert_noticed("", "", tighten, "at once, in 2 slots");
}

#[test]
fn a_budget_that_is_ignored_is_noticed() {
    let flags = "--max-failed 100% --max-in-flight 1";
    release("crash", flags, |_| {}).unwrap();
    let tighten = |settings: &mut Settings| settings.max_failed = "1".to_owned();
    assert_noticed(
        "crash",
        flags,
        tighten,
        "over its budget: 2 failed, 1 allowed",
    );
}

#[test]
fn a_calendar_that_is_ignored_is_noticed() {
    let window = |settings: &mut Settings| settings.policy.windows.push("22:00-04:00".to_owned());
    assert_noticed("", "", window, "outside its window");
    let freeze = |settings: &mut Settings| settings.policy.freezes.push("2027-03-26".to_owned());
    assert_noticed("", "", freeze, "during a freeze");
}

#[test]
fn a_gate_that_is_ignored_is_noticed() {
    release("", "", |_| {}).unwrap();
    let schedule = |settings: &mut Settings| settings.policy.every = Some("2h".to_owned());
    assert_noticed("", "", schedule, "stage 2 was neither asked for nor due");
    let approval = |settings: &mut Settings| settings.policy.approve.push(2);
    assert_noticed("", "", approval, "stage 2 had no approval");
    let soak = |settings: &mut Settings| settings.policy.soak = Some("2h".to_owned());
    assert_noticed("", "", soak, "stage 2 cut a soak short");
    let check = |settings: &mut Settings| settings.policy.checks.push("errors>0".to_owned());
    assert_noticed("", "", check, "stage 2 had no fresh pass");
}

#[test]
fn a_store_that_is_not_repaired_is_noticed() {
    release("crash", "", |_| {}).unwrap();
    assert_noticed(
        "crash",
        "--on-failure keep",
        |_| {},
        "left with no working pod",
    );
}

#[tokio::main(flavor = "current_thread", start_paused = true)]
async fn release_of_a_stack(flaw: &str) -> Verdict {
    let mut trial = Trial::new(1, 2);
    trial.stage_stacks(Stores::Nodes);
    trial
        .roll_out("--stages all --strategy kill-first")
        .await
        .unwrap();
    trial.start(flaw, "--every 1h").await?;
    trial
        .run_for(Duration::from_mins(10), Duration::from_mins(5))
        .await
}

#[test]
fn a_step_out_of_its_turn_is_noticed() {
    release_of_a_stack("").unwrap();
    let broken = release_of_a_stack(UNTOLD).unwrap_err();
    assert!(
        broken.contains("before its migration had succeeded"),
        "{broken}"
    );
}

#[test]
fn a_revert_past_a_one_way_job_is_noticed() {
    release_of_a_stack("oneway-crash").unwrap();
    let broken = release_of_a_stack(&format!("oneway-{UNTOLD}-crash")).unwrap_err();
    assert!(broken.contains("past a one-way Job"), "{broken}");
}
