//! Whole scheduled rollouts in virtual time, across Europe's change to summer time.

use jiff::{SignedDuration, Timestamp};

use super::oracle::Verdict;
use super::seeded::{roll_out, run_seeds};
use super::trial::Trial;
use crate::rollout::Intent;
use crate::rollout::inventory::Inventory;
use crate::rollout::policy::{Amendments, OnFailure, PrePull};
use crate::rollout::release::Outcome;
use crate::rollout::settings::{Overrides, Settings, Strategy};
use crate::sim::World;

const TIME_ZONES: [&str; 3] = ["Europe/Berlin", "Europe/Lisbon", "America/New_York"];
/// Optimised, a run of 1000 stores costs about a hundred small ones.
const ONE_WHOLE_FLEET_IN: u64 = 500;

pub fn install(trial: &mut Trial, strategy: Strategy) -> Verdict {
    let small = trial.world.fleet.nodes.len() < 1000;
    let overrides = Overrides {
        stages: if small { "1,3,50%" } else { "1,10,100" }.parse().ok(),
        max_in_flight: if small { "3" } else { "50" }.parse().ok(),
        max_failed: if small { "30%" } else { "2%" }.parse().ok(),
        strategy: Some(strategy),
        ..Overrides::default()
    };
    roll_out(trial, overrides)
}

/// The one window that the oracle knows.
pub fn by_night() -> Amendments {
    let (windows, time_zone) = (
        Vec::from_iter("22:00-04:00".parse()),
        "${store.data.tz}".parse().ok(),
    );
    Amendments {
        windows,
        time_zone,
        ..Amendments::default()
    }
}

fn schedule(trial: &mut Trial, flaw: &str, on_failure: OnFailure) -> Verdict {
    let policy = Amendments {
        every: "24h".parse().ok(),
        soak: "1h".parse().ok(),
        pre_pull: Some(if trial.random.bool() {
            PrePull::Always
        } else {
            PrePull::Auto
        }),
        on_failure: Some(on_failure),
        ..by_night()
    };
    start(trial, flaw, policy)
}

pub fn start(trial: &mut Trial, flaw: &str, policy: Amendments) -> Verdict {
    // With rows to spare, for the stores that open meanwhile.
    let rows = (1..trial.world.fleet.nodes.len() + 99)
        .map(|n| (World::store_name(n), vec![TIME_ZONES[n % 3].to_owned()]));
    let inventory = Inventory {
        columns: vec!["tz".to_owned()],
        rows: rows.collect(),
    };
    trial.insist(|trial, _| {
        let Intent::Start(mut start) = trial.new_release(
            flaw,
            Overrides {
                policy,
                ..Overrides::default()
            },
        ) else {
            unreachable!()
        };
        start.inventory = Some(inventory);
        Intent::Start(start)
    })
}

fn four_stormy_days(trial: &mut Trial) -> Verdict {
    let strategy = if trial.random.bool() {
        Strategy::KillFirst
    } else {
        Strategy::Auto
    };
    install(trial, strategy)?;
    let flaw = ["", "", "", "", "", "-crash", "-nopull", "-unready"][trial.random.usize(..8)];
    let on_failure = if trial.random.u8(..4) == 0 {
        OnFailure::Rollback
    } else {
        OnFailure::Revert
    };
    schedule(trial, flaw, on_failure)?;
    let end = trial.world.now + SignedDuration::from_hours(4 * 24);
    while trial.world.now < end {
        let zone = trial.random.usize(..5);
        match trial.random.u8(..100) {
            0..8 => trial.mishap(),
            8 => trial.set_zone_online(zone, false),
            9..15 => trial.set_zone_online(zone, true),
            15..18 => trial.ask(Trial::any_intent),
            18..21 => trial.ask(|_, _| Intent::Resume { force: true }),
            _ => {}
        }
        trial.work()?;
        let lull = trial
            .lull()
            .min(SignedDuration::from_mins(trial.random.i64(1..360)));
        let moment = SignedDuration::from_millis(trial.random.i64(0..3000));
        trial.pass(lull.max(moment))?;
    }
    trial.wake_all()?;
    trial.mend_accidents();
    (0..5).for_each(|zone| trial.set_zone_online(zone, true));
    trial.calm(Timestamp::MAX)?;
    trial.oracle.none_is_dark(&trial.world)
}

#[test]
fn four_days_of_mishaps_break_no_promise_and_leave_no_store_dark() {
    let stores = |seed: u64| match std::env::var("ROLLWAVE_STORES") {
        Ok(stores) => stores.parse().unwrap(),
        Err(_) if seed % ONE_WHOLE_FLEET_IN == ONE_WHOLE_FLEET_IN - 1 => 1000,
        Err(_) => 6 + seed as usize % 15,
    };
    run_seeds(0..20, stores, four_stormy_days);
}

fn four_calm_days(flaw: &str, sabotage: Option<fn(&mut Settings)>) -> Result<Trial, String> {
    let mut trial = Trial::new(1, 30);
    install(&mut trial, Strategy::KillFirst)?;
    trial.sabotage = sabotage;
    schedule(&mut trial, flaw, OnFailure::Revert)?;
    trial.calm(Timestamp::MAX)?;
    trial.oracle.none_is_dark(&trial.world).map(|()| trial)
}

#[test]
fn with_nobody_watching_a_release_completes_a_stage_a_day() {
    let trial = four_calm_days("", None).unwrap();
    trial.oracle.finished(&trial.world).unwrap();
    let promoted = &trial.oracle.record.as_ref().unwrap().promoted;
    assert_eq!(
        promoted
            .windows(2)
            .map(|pair| pair[1].duration_since(pair[0]).as_hours())
            .collect::<Vec<_>>(),
        [24; 3]
    );
}

#[test]
fn a_driver_that_was_away_for_three_days_promotes_one_stage() {
    let mut trial = Trial::new(1, 10);
    install(&mut trial, Strategy::Auto).unwrap();
    schedule(&mut trial, "", OnFailure::Revert).unwrap();
    trial
        .calm(trial.world.now + SignedDuration::from_hours(23))
        .unwrap();
    trial.pass(SignedDuration::from_hours(72)).unwrap();
    trial
        .calm(trial.world.now + SignedDuration::from_hours(23))
        .unwrap();
    let record = trial.oracle.record.unwrap();
    assert_eq!((record.stage, record.release.outcome), (2, Outcome::Open));
}

#[test]
fn the_oracle_notices_each_rule_that_is_broken_on_purpose() {
    let noticed = |flaw, sabotage| four_calm_days(flaw, Some(sabotage)).err().unwrap();
    assert!(noticed("", |settings| settings.policy.windows.clear()).contains("outside its window"));
    assert!(
        noticed("", |settings| settings.policy.every = "1h".parse().ok())
            .contains("neither asked for nor due")
    );
    assert!(
        noticed("", |settings| settings.max_in_flight =
            "99".parse().unwrap())
        .contains("at once, in 3 slots")
    );
    assert!(
        noticed("-crash", |settings| settings.policy.on_failure =
            OnFailure::Keep)
        .contains("left dark")
    );
    four_calm_days("-crash", None).unwrap();
}
