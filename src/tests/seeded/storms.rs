//! Random runs. `ROLLWAVE_SEEDS` is `standard` or `FROM..TO`, and `ROLLWAVE_STORES=N` gives another fleet.

use std::ops::Range;
use std::time::Duration;

use tokio::time::Instant;

use super::ask::Ask;
use super::coverage::{Coverage, Seen};
use super::link::Life;
use super::oracle::Verdict;
use super::stack;
use super::trial::{Stores, Trial};

const STEPS: usize = 300;
/// Plain `cargo test` runs only these, to stay quick.
const FEW_SEEDS: Range<u64> = 0..4;
const CHECK: &str = "--prometheus http://prometheus.invalid --check pos_errors>0";

#[derive(Clone, Copy)]
enum Storm {
    /// A few minutes in which operators and accidents follow each other within seconds.
    Minutes,
    /// The same, in which they also restart stores and set their details.
    Amendments,
    /// The same again, with a whole stack on each store.
    Stacks(Stores),
    /// A scheduled release, across Europe's change to summer time.
    FourDays,
}

struct Report {
    verdict: Verdict,
    story: String,
    coverage: Coverage,
}

/// Has the stores run a DaemonSet, a first release or nothing. Returns the flags that the next release needs.
async fn prepare(trial: &mut Trial, flags: &str) -> Result<&'static str, String> {
    match trial.random.u8(..6) {
        0 => Ok(""),
        1 | 2 if !trial.is_of_stacks() => {
            let surges = trial.random.bool();
            trial.add_daemon_set(surges);
            Ok("--adopt daemonset/pos")
        }
        _ => {
            trial.roll_out(flags).await?;
            Ok("")
        }
    }
}

fn any_settings(trial: &mut Trial) -> String {
    let stores = trial.scene.sim.with(|world| world.fleet.nodes.len());
    let slots = trial.random.usize(1..5) * stores.div_ceil(50);
    let budget = trial.pick(&["0", "2", "30%"]);
    let strategy = trial.pick(&["auto", "auto", "kill-first"]);
    format!("--stages 1,3,50% --max-in-flight {slots} --max-failed {budget} --strategy {strategy}")
}

/// Each flag has an even chance.
fn some_of(trial: &mut Trial, flags: &[&str]) -> String {
    let chosen = flags.iter().copied().filter(|_| trial.random.bool());
    chosen.collect::<Vec<_>>().join(" ")
}

fn begin_storm(trial: &mut Trial) {
    trial.drivers_wanted = trial.random.usize(1..=2);
    trial.scene.state().is_stormy = true;
}

/// Lets every sleeper's late writes land, and leaves one driver in a sound cluster.
async fn end_storm(trial: &mut Trial) -> Verdict {
    trial.scene.state().is_stormy = false;
    trial.wake_drivers();
    trial.mend_all();
    trial.settle().await?;
    trial.drivers_wanted = 1;
    for process in &trial.drivers[1..] {
        process.link.set_life(Life::Killed);
    }
    trial
        .run_for(Duration::from_mins(30), Duration::from_mins(5))
        .await
}

async fn stormy_minutes(trial: &mut Trial, amends: bool) -> Verdict {
    let settings = any_settings(trial) + " --deadline 60s --offline-grace 30s --min-uptime 3s";
    let adoption = prepare(trial, &settings).await?;
    let gates = some_of(trial, &["--approve 3", CHECK]);
    // Few of the later releases get as far as their migration.
    let flaw = if trial.is_of_stacks() {
        trial.pick(&stack::FLAWS)
    } else {
        ""
    };
    trial
        .start(flaw, &format!("{settings} {adoption} {gates}"))
        .await?;
    begin_storm(trial);
    for _ in 0..STEPS {
        match trial.random.u8(..60) {
            0..7 => trial.any_request(),
            7..13 => trial.any_accident(),
            13 => trial.upset_a_driver(),
            14 => trial.wake_drivers(),
            15..20 if amends => trial.any_amendment(),
            _ => {}
        }
        let step = Duration::from_millis(trial.random.u64(..2000));
        trial.pass(step).await?;
    }
    end_storm(trial).await?;
    trial.check_none_is_down()?;
    trial.command(Ask::Unhold).await?;
    trial.settle().await?;
    if amends {
        finish_amendments(trial).await?;
    }
    trial.roll_out("--approve off").await?;
    trial.check_finished()
}

/// Details that still wait would fail on the bad releases that stores are left with, and so halt the last one.
async fn finish_amendments(trial: &mut Trial) -> Verdict {
    while trial.head().brake.is_some() {
        trial.command(Ask::Resume { force: true }).await?;
        trial
            .run_for(Duration::from_mins(5), Duration::from_mins(1))
            .await?;
    }
    Ok(())
}

async fn four_stormy_days(trial: &mut Trial) -> Verdict {
    let settings = any_settings(trial);
    let adoption = prepare(trial, &settings).await?;
    let schedule = "--every 12h --soak 1h --window 22:00-04:00";
    let options = [
        "--approve 2",
        "--freeze 2027-03-27..2027-03-28",
        "--pre-pull always",
        CHECK,
    ];
    let options = some_of(trial, &options);
    let on_failure = trial.pick(&["revert", "revert", "rollback"]);
    let flags = format!("{settings} {adoption} {schedule} {options} --on-failure {on_failure}");
    let flaw = if trial.random.bool() {
        ""
    } else {
        trial.any_flaw()
    };
    trial.start(flaw, &flags).await?;
    begin_storm(trial);
    let end = Instant::now() + Duration::from_hours(4 * 24);
    while Instant::now() < end {
        // What follows then meets the updates that the time has made due.
        let moment = Duration::from_millis(trial.random.u64(..6000));
        trial.pass(moment).await?;
        match trial.random.u8(..40) {
            0..10 => trial.any_accident(),
            10 => trial.set_zone_offline(true),
            11..15 => trial.mend_all(),
            15..21 => trial.any_request(),
            21..24 => trial.ask(Ask::Resume { force: true }, Duration::ZERO),
            24 | 25 => trial.upset_a_driver(),
            26..30 => trial.wake_drivers(),
            _ => {}
        }
        trial.settle().await?;
        let lull = Duration::from_mins(trial.random.u64(1..180));
        trial.skip(lull).await?;
    }
    end_storm(trial).await?;
    trial.check_none_is_down()
}

#[tokio::main(flavor = "current_thread", start_paused = true)]
async fn run(storm: Storm, seed: u64) -> Report {
    let stores = match std::env::var("ROLLWAVE_STORES") {
        Ok(stores) => stores.parse().unwrap(),
        // A stack is ten times the objects.
        Err(_) if matches!(storm, Storm::Stacks(_)) => 5,
        Err(_) => 5 + seed as usize % 12,
    };
    let mut trial = Trial::new(seed, stores);
    let verdict = match storm {
        Storm::Minutes => stormy_minutes(&mut trial, false).await,
        Storm::Amendments => stormy_minutes(&mut trial, true).await,
        Storm::Stacks(stores) => {
            trial.stage_stacks(stores);
            stormy_minutes(&mut trial, true).await
        }
        Storm::FourDays => four_stormy_days(&mut trial).await,
    };
    let mut state = trial.scene.state();
    Report {
        verdict,
        story: std::mem::take(&mut state.story),
        coverage: std::mem::take(&mut state.oracle.coverage),
    }
}

fn seeds(standard: &Range<u64>) -> Range<u64> {
    match std::env::var("ROLLWAVE_SEEDS").as_deref() {
        Err(_) => FEW_SEEDS,
        Ok("standard") => standard.clone(),
        Ok(given) => {
            let (from, to) = given
                .split_once("..")
                .expect("ROLLWAVE_SEEDS is `standard` or FROM..TO");
            from.parse().unwrap()..to.parse().unwrap()
        }
    }
}

/// The standard seeds must go through all that is `wanted`. Others need not.
#[track_caller]
fn run_seeds(storm: Storm, standard: Range<u64>, wanted: &[Seen]) {
    let mut broken = Vec::new();
    let mut coverage = Coverage::default();
    for seed in seeds(&standard) {
        let report = run(storm, seed);
        coverage.add(&report.coverage);
        if let Err(why) = report.verdict {
            if broken.is_empty() {
                println!("{}", report.story);
            }
            broken.push(format!("seed {seed}: {why}"));
        }
    }
    println!("How many runs saw each thing: {coverage:?}");
    assert!(broken.is_empty(), "{}", broken.join("\n"));
    if seeds(&standard) == standard {
        coverage.assert_has(wanted);
    }
}

#[test]
fn no_kill_outage_or_race_breaks_a_promise() {
    use Seen::*;
    let drivers = [
        KilledBeforeAWrite,
        KilledAfterAWrite,
        ReplyLost,
        WriteRefused,
        SleepersWrite,
        TwoDriversAtOnce,
    ];
    let adoption = [TakenOverBySurge, TakenOverByKillFirst, HandedBack];
    let gates = [
        PassedAnApproval,
        CheckFailed,
        CheckNamedAStore,
        PassedTheChecks,
    ];
    let limits = [
        SlotsFull,
        TroubledStoreHeldASlot,
        FailureWithinBudget,
        Halt,
        Repair,
        Rollback,
    ];
    let flaws = [Crash, PodRejected, ImageNotFound, DeadlinePassed];
    let accidents = [
        RegistryError,
        Offline,
        Reboot,
        Pressure,
        RoomTaken,
        Drain,
        Eviction,
    ];
    let meddling = [WrongClock, Annotation, EditByHand, TagPushedAgain];
    let wanted = [
        &drivers[..],
        &adoption,
        &gates,
        &limits,
        &flaws,
        &accidents,
        &meddling,
    ];
    run_seeds(Storm::Minutes, 0..30, &wanted.concat());
}

#[test]
fn restarts_and_new_details_break_no_promise_and_each_store_ends_with_its_last_details() {
    let wanted = [
        Seen::Amended,
        Seen::AmendmentFailed,
        Seen::SurgeWithdrawnWithOldDetails,
    ];
    run_seeds(Storm::Amendments, 0..20, &wanted);
}

#[test]
fn stacks_keep_the_order_of_their_steps_and_run_no_migration_twice() {
    use Seen::*;
    let wanted = [
        MigrationFailed,
        JobVanished,
        OneWayJob,
        LastStepRolledBack,
        KilledAfterAWrite,
        SleepersWrite,
        Repair,
    ];
    run_seeds(Storm::Stacks(Stores::Nodes), 30..40, &wanted);
}

#[test]
fn groups_of_nodes_keep_the_same_promises() {
    run_seeds(
        Storm::Stacks(Stores::Groups),
        40..46,
        &[Seen::Offline, Seen::KilledAfterAWrite, Seen::Repair],
    );
}

#[test]
fn clusters_keep_the_same_promises() {
    run_seeds(
        Storm::Stacks(Stores::Clusters),
        40..46,
        &[Seen::Offline, Seen::KilledAfterAWrite],
    );
}

#[test]
fn four_days_of_mishaps_break_no_promise_and_leave_no_store_down() {
    use Seen::*;
    let waits = [
        WaitedForAWindow,
        WaitedForAFreeze,
        WaitedForApproval,
        CheckFailed,
    ];
    let progress = [
        PassedAnApproval,
        PassedTheChecks,
        TakenOverByKillFirst,
        Halt,
        Repair,
    ];
    run_seeds(Storm::FourDays, 0..20, &[&waits[..], &progress].concat());
}

/// In these runs a second driver sees the DaemonSet change before it sees the record that led to that.
#[test]
fn a_driver_with_an_old_record_undoes_no_handover() {
    for (storm, seed) in [(Storm::Minutes, 580), (Storm::FourDays, 783)] {
        assert_eq!(run(storm, seed).verdict, Ok(()), "seed {seed}");
    }
}

#[test]
fn a_seed_tells_the_same_story_each_time() {
    // Clusters are left out: their visits wait for the same snapshots as the driver, and tokio wakes them in any order.
    for storm in [
        Storm::Minutes,
        Storm::FourDays,
        Storm::Stacks(Stores::Groups),
    ] {
        let first = run(storm, 1).story;
        let second = run(storm, 1).story;
        assert!(first.lines().count() > 100);
        let difference = first.lines().zip(second.lines()).find(|(a, b)| a != b);
        assert_eq!(difference, None);
    }
}
