//! Single turns of a rollout that take hours or an exact instant. Each begins at 09:00 UTC, outside every night window.

use std::time::Duration;

use super::ask::Ask;
use super::coverage::Seen;
use super::oracle::Trouble;
use super::scene::{Fate, Prometheus, Trap};
use super::stored::{Course, Outcome, Progress, Store};
use super::trial::{Stores, Trial};
use crate::fleet::Write;
use crate::sim::World;

const BY_NIGHT: &str = "--window 22:00-04:00";

/// Ten stores run release 1, and nothing drives.
async fn installed(strategy: &str) -> Trial {
    let mut trial = Trial::new(1, 10);
    let flags =
        format!("--stages 1,3,50% --max-in-flight 3 --max-failed 30% --strategy {strategy}");
    trial.roll_out(&flags).await.unwrap();
    trial.stop_drivers().await;
    trial
}

/// A driver runs for that long.
async fn drive(trial: &mut Trial, minutes: u64) {
    let span = Duration::from_mins(minutes);
    let stride = Duration::from_mins(minutes.div_ceil(60));
    trial.drivers_wanted = 1;
    trial.run_for(span, stride).await.unwrap();
    trial.stop_drivers().await;
}

async fn promote(trial: &mut Trial, stage: usize) {
    trial.command(Ask::promote_to(stage)).await.unwrap();
}

fn first_of_wave(trial: &Trial, wave: usize) -> String {
    let mut stores = trial.head().stores.into_iter();
    stores.find(|store| store.wave == wave).unwrap().name
}

fn store(trial: &Trial, name: &str) -> Store {
    trial.head().store(name).unwrap().clone()
}

fn failed(trial: &Trial) -> usize {
    let head = trial.head();
    trial.scene.state().oracle.budget.failed(&head)
}

fn pod_on(trial: &Trial, store: &str) -> String {
    trial.scene.sim.with(|world| {
        let mut pods = world.fleet.pods.iter().filter(|it| it.meta.owner.is_some());
        let pod = pods.find(|pod| pod.is_on(store));
        pod.unwrap().meta.uid.clone()
    })
}

fn count_deployments(trial: &Trial) -> usize {
    trial.scene.sim.with(|world| world.fleet.deployments.len())
}

fn set_trap(trial: &Trial, picks: fn(&Write) -> bool, fate: Fate, times: usize) {
    trial.scene.state().trap = Some(Trap { picks, fate, times });
}

async fn drive_into_trap(trial: &mut Trial) {
    trial.drivers_wanted = 1;
    for _ in 0..600 {
        trial.pass(Duration::from_millis(100)).await.unwrap();
        if trial.scene.state().trap.as_ref().unwrap().times == 0 {
            return;
        }
    }
    panic!("the driver never made the write");
}

#[tokio::test(start_paused = true)]
async fn drivers_that_die_after_every_write_take_a_daemon_set_over_and_hand_it_back() {
    for surges in [false, true] {
        let mut trial = Trial::new(1, 3);
        trial.add_daemon_set(surges);
        let is_work = |write: &Write| !matches!(write, Write::Lease { .. } | Write::Chunk(_));
        set_trap(&trial, is_work, Fate::KillsAfter, usize::MAX);
        let flags = "--adopt daemonset/pos --stages 1 --max-in-flight 1";
        trial.roll_out(flags).await.unwrap();
        trial.check_finished().unwrap();

        trial.command(Ask::RollBackRelease).await.unwrap();
        drive(&mut trial, 5).await;
        assert_eq!(count_deployments(&trial), 0);
        let state = trial.scene.state();
        let daemon_set = state.daemon_set.as_ref().unwrap();
        assert_eq!(daemon_set.pods.values().filter(|pod| pod.ready).count(), 3);
        assert!(daemon_set.is_restored());
        state
            .oracle
            .coverage
            .assert_has(&[Seen::KilledAfterAWrite, Seen::HandedBack]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_sleepers_create_that_lands_after_the_store_was_emptied_is_taken_out_again() {
    let mut trial = Trial::new(1, 3);
    trial.start("", "").await.unwrap();
    promote(&mut trial, 1).await;
    let is_create = |write: &Write| matches!(write, Write::Deployment { over: None, .. });
    set_trap(&trial, is_create, Fate::Suspends, 1);
    drive_into_trap(&mut trial).await;
    trial.settle().await.unwrap();
    assert_eq!(count_deployments(&trial), 1);
    trial.command(Ask::RollBackRelease).await.unwrap();
    trial.settle().await.unwrap();
    assert_eq!(count_deployments(&trial), 0);

    trial.wake_drivers();
    trial.pass(Duration::from_millis(15)).await.unwrap();
    assert_eq!(count_deployments(&trial), 1);
    trial.settle().await.unwrap();
    assert_eq!(count_deployments(&trial), 0);
    assert_eq!(trial.scene.sim.with(|world| world.fleet.pods.len()), 0);
}

#[tokio::test(start_paused = true)]
async fn with_nobody_watching_a_release_completes_a_stage_a_day() {
    let mut trial = installed("kill-first").await;
    let flags = format!("--every 24h --soak 1h {BY_NIGHT}");
    trial.start("", &flags).await.unwrap();
    for _ in 0..5 {
        drive(&mut trial, 20 * 60).await;
    }
    trial.check_finished().unwrap();
    let promoted = trial.scene.state().oracle.stages.promoted.clone();
    let hours = promoted
        .windows(2)
        .map(|pair| pair[1].duration_since(pair[0]).as_hours());
    assert_eq!(hours.collect::<Vec<_>>(), [24; 3]);
}

#[tokio::test(start_paused = true)]
async fn a_driver_that_was_away_for_three_days_promotes_one_stage() {
    let mut trial = installed("auto").await;
    let flags = format!("--every 24h --soak 1h {BY_NIGHT}");
    trial.start("", &flags).await.unwrap();
    drive(&mut trial, 23 * 60).await;
    trial.skip(Duration::from_hours(72)).await.unwrap();
    drive(&mut trial, 23 * 60).await;
    let head = trial.head();
    assert_eq!((head.stage, head.release.outcome), (2, Outcome::Open));
}

#[tokio::test(start_paused = true)]
async fn a_schedule_waits_for_a_freeze_then_for_the_checks_and_then_for_a_person() {
    let mut trial = installed("auto").await;
    let canary = first_of_wave(&trial, 1);
    let gates = "--freeze 2027-03-26 --approve 3 --check errors>0";
    let flags = format!("--every 1h {gates} --prometheus http://prometheus.invalid");
    trial.start("", &flags).await.unwrap();
    trial.scene.state().prometheus = Prometheus::Fails;
    drive(&mut trial, 12 * 60).await;
    assert_eq!(store(&trial, &canary).runs(), Some(1));
    drive(&mut trial, 12 * 60).await;
    assert_eq!(store(&trial, &canary).runs(), Some(2));
    assert_eq!(trial.head().stage, 1);
    trial.scene.state().prometheus = Prometheus::Passes;
    drive(&mut trial, 5 * 60).await;
    assert_eq!(trial.head().stage, 2);
    promote(&mut trial, 3).await;
    drive(&mut trial, 2 * 60).await;
    trial.check_finished().unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_store_that_was_rolled_back_and_then_missed_a_release_catches_up_only_in_its_window() {
    let mut trial = installed("auto").await;
    let late = World::store_name(10);
    trial.drivers_wanted = 1;
    trial.roll_out("").await.unwrap();
    trial.command(Ask::RollBackRelease).await.unwrap();
    drive(&mut trial, 5).await;
    trial.command(Ask::Hold(vec![late.clone()])).await.unwrap();
    trial.start("", "--stages all").await.unwrap();
    promote(&mut trial, 1).await;
    drive(&mut trial, 5).await;
    trial.start("", BY_NIGHT).await.unwrap();
    trial.command(Ask::Unhold).await.unwrap();
    drive(&mut trial, 60).await;
    assert_eq!(store(&trial, &late).runs(), Some(1));
    drive(&mut trial, 24 * 60).await;
    assert_eq!(store(&trial, &late).runs(), Some(3));
}

#[tokio::test(start_paused = true)]
async fn a_store_that_has_only_just_returned_keeps_its_pod_through_a_bad_tag() {
    let mut trial = installed("kill-first").await;
    let canary = first_of_wave(&trial, 1);
    let serving = pod_on(&trial, &canary);
    trial.start("nopull", "").await.unwrap();
    trial.set_trouble(&canary, Trouble::Offline, true);
    drive(&mut trial, 1).await;
    promote(&mut trial, 1).await;
    trial.set_trouble(&canary, Trouble::Offline, false);
    drive(&mut trial, 1).await;
    assert_eq!((failed(&trial), pod_on(&trial, &canary)), (1, serving));
}

#[tokio::test(start_paused = true)]
async fn a_fetch_whose_driver_died_before_it_began_is_no_failure() {
    let mut trial = installed("kill-first").await;
    let canary = first_of_wave(&trial, 1);
    trial.start("", "").await.unwrap();
    promote(&mut trial, 1).await;
    set_trap(
        &trial,
        |write| matches!(write, Write::Pod(_)),
        Fate::KillsBefore,
        1,
    );
    drive_into_trap(&mut trial).await;
    trial.stop_drivers().await;
    assert!(store(&trial, &canary).pull.is_some());
    trial.skip(Duration::from_hours(1)).await.unwrap();
    drive(&mut trial, 5).await;
    assert_eq!(
        (failed(&trial), store(&trial, &canary).runs()),
        (0, Some(2))
    );
}

#[tokio::test(start_paused = true)]
async fn a_store_that_has_only_fetched_adds_nothing_to_the_failure_budget() {
    let mut trial = installed("auto").await;
    let flags = format!("--pre-pull always {BY_NIGHT}");
    trial.start("", &flags).await.unwrap();
    let stores = (1..=10).map(World::store_name).collect();
    let force = false;
    trial
        .command(Ask::PromoteStores { stores, force })
        .await
        .unwrap();
    drive(&mut trial, 30).await;
    assert!(trial.head().stores.iter().all(|it| it.pull.is_some()));

    // Only these three are in their window at 21:00 UTC. They would be within 30% of all ten.
    for number in [3, 6, 9] {
        trial.set_crashing(&World::store_name(number), true);
    }
    drive(&mut trial, 12 * 60).await;
    assert_eq!(failed(&trial), 3);
    assert!(trial.head().brake.is_some());
}

#[tokio::test(start_paused = true)]
async fn a_retry_that_must_wait_for_the_window_does_not_hold_up_a_repair() {
    let mut trial = installed("kill-first").await;
    let canary = first_of_wave(&trial, 1);
    trial
        .start("", &format!("--soak 48h {BY_NIGHT}"))
        .await
        .unwrap();
    promote(&mut trial, 1).await;
    drive(&mut trial, 27 * 60).await;
    trial.set_crashing(&canary, true);
    trial.pass(Duration::from_millis(400)).await.unwrap();
    trial.set_crashing(&canary, false);
    trial.pass(Duration::from_secs(2)).await.unwrap();
    trial.command(Ask::Retry).await.unwrap();
    assert!(store(&trial, &canary).is_at(&Progress::Retry));
    trial.set_crashing(&canary, true);
    drive(&mut trial, 2).await;
    let repaired = store(&trial, &canary);
    assert_eq!(
        (repaired.course, repaired.runs()),
        (Course::Reverted, Some(1))
    );
}

#[tokio::test(start_paused = true)]
async fn stores_that_kept_the_gate_closed_by_being_offline_are_soaked_when_they_return() {
    let mut trial = installed("auto").await;
    trial.start("", "--soak 1h --max-offline 0").await.unwrap();
    let late = first_of_wave(&trial, 2);
    trial.set_trouble(&late, Trouble::Offline, true);
    promote(&mut trial, 3).await;
    drive(&mut trial, 5 * 60).await;
    trial.set_trouble(&late, Trouble::Offline, false);
    drive(&mut trial, 55).await;
    assert_eq!(
        (trial.head().stage, store(&trial, &late).runs()),
        (2, Some(2))
    );
    drive(&mut trial, 10).await;
    assert_eq!(trial.head().stage, 3);
}

#[tokio::test(start_paused = true)]
async fn a_repair_that_is_refused_is_tried_again_a_minute_later() {
    let mut trial = installed("kill-first").await;
    trial.start("crash", "").await.unwrap();
    promote(&mut trial, 1).await;
    let is_way_back = |write: &Write| match write {
        Write::Deployment { body, .. } => body.spec.template.images()[0].1 == "pos:1",
        _ => false,
    };
    set_trap(&trial, is_way_back, Fate::Refused, 1);
    drive_into_trap(&mut trial).await;
    trial.pass(Duration::from_secs(55)).await.unwrap();
    assert!(trial.check_none_is_down().is_err());
    trial.pass(Duration::from_secs(15)).await.unwrap();
    trial.check_none_is_down().unwrap();
    assert_eq!(failed(&trial), 1);
}

#[tokio::test(start_paused = true)]
async fn a_new_store_that_goes_back_repeats_no_migration_that_has_succeeded_there() {
    let mut trial = Trial::new(1, 3);
    trial.stage_stacks(Stores::Nodes);
    let new = World::store_name(3);
    let flags = "--stages all --max-failed 3";
    trial.start("plain", flags).await.unwrap();
    // Only the app has that tag, so the migration succeeds.
    let crash = |trial: &Trial, does| {
        trial
            .scene
            .sim
            .with(|world| world.set_crashing(&new, "1-plain", does))
    };
    crash(&trial, true);
    promote(&mut trial, 1).await;
    drive(&mut trial, 10).await;
    assert_eq!(store(&trial, &new).runs(), None);

    trial
        .start("crash", &format!("{flags} --on-failure keep"))
        .await
        .unwrap();
    promote(&mut trial, 1).await;
    drive(&mut trial, 10).await;
    crash(&trial, false);
    trial.command(Ask::RollBackRelease).await.unwrap();
    drive(&mut trial, 10).await;
    assert_eq!(store(&trial, &new).runs(), Some(1));
}

#[tokio::test(start_paused = true)]
async fn a_new_driver_visits_a_cluster_before_it_counts_it_as_updated() {
    let mut trial = Trial::new(1, 3);
    trial.stage_stacks(Stores::Clusters);
    trial.start("", "--stages 1").await.unwrap();
    promote(&mut trial, 1).await;
    // The first driver stores the news that the store is up, but never the record that says so.
    let ends_an_update = |write: &Write| {
        let is_done = |store: &Store| store.is_at(&Progress::Done);
        matches!(write, Write::Head { blob, .. } if Store::all_in(blob).iter().any(is_done))
    };
    set_trap(&trial, ends_an_update, Fate::Lost, usize::MAX);
    drive(&mut trial, 3).await;
    assert!(trial.scene.state().trap.take().unwrap().times < usize::MAX);

    let first = first_of_wave(&trial, 1);
    trial.set_crashing(&first, true);
    trial.skip(Duration::from_mins(1)).await.unwrap();
    drive(&mut trial, 1).await;
    assert!(!store(&trial, &first).is_at(&Progress::Done));
}
