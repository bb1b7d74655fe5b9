//! Single turns of an unattended rollout that take hours, in virtual time. Each begins at 09:00 UTC, when every
//! store's window is closed.

use jiff::{SignedDuration, Timestamp};

use super::four_days::{by_night, install, start};
use super::seeded::roll_out;
use super::trial::Trial;
use crate::rollout::policy::{Amendments, PrePull};
use crate::rollout::record::{Course, Entry, Record};
use crate::rollout::settings::{Overrides, Strategy};
use crate::rollout::{Intent, Target};
use crate::sim::World;

fn installed(strategy: Strategy) -> Trial {
    let mut trial = Trial::new(1, 10);
    install(&mut trial, strategy).unwrap();
    trial
}

fn record(trial: &Trial) -> &Record {
    trial.oracle.record.as_ref().unwrap()
}

fn of_wave(trial: &Trial, wave: usize) -> Vec<String> {
    record(trial)
        .stores
        .iter()
        .filter(|entry| entry.wave == wave)
        .map(|entry| entry.name.to_string())
        .collect()
}

fn entry<'a>(trial: &'a Trial, store: &str) -> &'a Entry {
    &record(trial).stores[record(trial).position(store).unwrap()]
}

fn pod_on(trial: &Trial, store: &str) -> String {
    let mut pods = trial
        .world
        .fleet
        .pods
        .iter()
        .filter(|pod| pod.meta.owner.is_some());
    pods.find(|pod| pod.node.as_deref() == Some(store))
        .unwrap()
        .meta
        .uid
        .clone()
}

fn promote(trial: &mut Trial, stage: usize) {
    trial
        .insist(|_, _| Intent::Promote {
            target: Target::Stage(stage),
            force: false,
        })
        .unwrap();
}

fn drive(trial: &mut Trial, minutes: i64) {
    let end = trial.world.now + SignedDuration::from_mins(minutes);
    trial.calm(end).unwrap();
    trial
        .pass(
            end.duration_since(trial.world.now)
                .max(SignedDuration::ZERO),
        )
        .unwrap();
}

#[test]
fn a_store_that_was_rolled_back_and_then_missed_a_release_catches_up_only_in_its_window() {
    let (mut trial, late) = (installed(Strategy::Auto), World::store_name(10));
    roll_out(&mut trial, Overrides::default()).unwrap();
    trial.insist(|_, _| Intent::RollBackRelease).unwrap();
    drive(&mut trial, 5);
    trial
        .insist(|_, _| Intent::Hold(vec![late.as_str().into()]))
        .unwrap();
    trial
        .insist(|trial, _| {
            trial.new_release(
                "",
                Overrides {
                    stages: "all".parse().ok(),
                    ..Overrides::default()
                },
            )
        })
        .unwrap();
    promote(&mut trial, 1);
    drive(&mut trial, 5);
    start(&mut trial, "", by_night()).unwrap();
    trial.insist(|_, _| Intent::Unhold(None)).unwrap();
    drive(&mut trial, 60);
    assert_eq!(entry(&trial, &late).ran(), Some(1));
    trial.calm(Timestamp::MAX).unwrap();
    assert_eq!(entry(&trial, &late).ran(), Some(3));
}

#[test]
fn a_store_that_has_only_just_returned_keeps_its_pod_through_a_bad_tag() {
    let mut trial = installed(Strategy::KillFirst);
    let canary = of_wave(&trial, 1).remove(0);
    let serving = pod_on(&trial, &canary);
    start(&mut trial, "-nopull", Amendments::default()).unwrap();
    trial.set_online(&canary, false);
    drive(&mut trial, 1);
    promote(&mut trial, 1);
    trial.set_online(&canary, true);
    drive(&mut trial, 1);
    assert_eq!(
        (record(&trial).failed(), pod_on(&trial, &canary)),
        (1, serving)
    );
}

#[test]
fn a_fetch_whose_driver_died_before_it_began_is_no_failure() {
    let mut trial = installed(Strategy::KillFirst);
    let canary = of_wave(&trial, 1).remove(0);
    start(&mut trial, "", Amendments::default()).unwrap();
    promote(&mut trial, 1);
    while entry(&trial, &canary).pull.is_none() {
        trial.pass(SignedDuration::from_secs(1)).unwrap();
        trial.work().unwrap();
    }
    trial.pass(SignedDuration::from_hours(1)).unwrap();
    drive(&mut trial, 5);
    assert_eq!(
        (record(&trial).failed(), entry(&trial, &canary).ran()),
        (0, Some(2))
    );
}

#[test]
fn a_store_that_has_only_fetched_adds_nothing_to_the_failure_budget() {
    let mut trial = installed(Strategy::Auto);
    start(
        &mut trial,
        "",
        Amendments {
            pre_pull: Some(PrePull::Always),
            ..by_night()
        },
    )
    .unwrap();
    let all = record(&trial)
        .stores
        .iter()
        .map(|entry| entry.name.clone())
        .collect();
    trial
        .insist(|_, _| Intent::Promote {
            target: Target::Stores(all),
            force: false,
        })
        .unwrap();
    drive(&mut trial, 30);
    assert!(
        record(&trial)
            .stores
            .iter()
            .all(|entry| entry.pull.is_some())
    );
    assert_eq!(record(&trial).failures_allowed(), 0);
}

#[test]
fn a_retry_that_must_wait_for_the_window_does_not_hold_up_a_repair() {
    let mut trial = installed(Strategy::KillFirst);
    let canary = of_wave(&trial, 1).remove(0);
    start(
        &mut trial,
        "",
        Amendments {
            soak: "48h".parse().ok(),
            ..by_night()
        },
    )
    .unwrap();
    promote(&mut trial, 1);
    drive(&mut trial, 27 * 60);
    trial.oracle.made_to_crash(&canary);
    trial.world.set_crashing(&canary, "2", true);
    trial.pass(SignedDuration::from_millis(400)).unwrap();
    trial.world.set_crashing(&canary, "2", false);
    trial.pass(SignedDuration::from_secs(2)).unwrap();
    trial.insist(|_, _| Intent::Retry(None)).unwrap();
    assert_eq!(
        record(&trial).history.iter().next_back().unwrap().text,
        format!("Retry 1 store: {canary}")
    );
    trial.world.set_crashing(&canary, "2", true);
    drive(&mut trial, 2);
    assert_eq!(
        (entry(&trial, &canary).course, entry(&trial, &canary).ran()),
        (Course::Reverted, Some(1))
    );
}

#[test]
fn stores_that_kept_the_gate_closed_by_being_offline_are_soaked_when_they_return() {
    let mut trial = installed(Strategy::Auto);
    let policy = Amendments {
        soak: "1h".parse().ok(),
        max_offline: "0".parse().ok(),
        ..Amendments::default()
    };
    start(&mut trial, "", policy).unwrap();
    let late = of_wave(&trial, 2).remove(0);
    trial.set_online(&late, false);
    promote(&mut trial, 3);
    drive(&mut trial, 5 * 60);
    trial.set_online(&late, true);
    drive(&mut trial, 55);
    assert_eq!(
        (record(&trial).stage, entry(&trial, &late).ran()),
        (2, Some(2))
    );
    drive(&mut trial, 10);
    assert_eq!(record(&trial).stage, 3);
}

#[test]
fn a_repair_that_is_refused_is_tried_again_a_minute_later() {
    let mut trial = installed(Strategy::KillFirst);
    start(&mut trial, "-crash", Amendments::default()).unwrap();
    promote(&mut trial, 1);
    trial.refuse_a_recall().unwrap();
    trial
        .calm(trial.world.now + SignedDuration::from_secs(50))
        .unwrap();
    assert!(trial.oracle.none_is_dark(&trial.world).is_err());
    trial.calm(Timestamp::MAX).unwrap();
    trial.oracle.none_is_dark(&trial.world).unwrap();
    assert_eq!(record(&trial).failed(), 1);
}
