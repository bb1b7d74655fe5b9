//! Seeded random runs of the engine. `ROLLWAVE_SEEDS=FROM..TO` runs other seeds than the quick set.

use std::ops::Range;

use jiff::{SignedDuration, Timestamp};

use super::oracle::Verdict;
use super::trial::Trial;
use crate::rollout::settings::{Overrides, Strategy};
use crate::rollout::{Intent, Target};
use crate::sim::World;

const STEPS: usize = 400;

fn seeds(quick: Range<u64>) -> Range<u64> {
    let Ok(given) = std::env::var("ROLLWAVE_SEEDS") else {
        return quick;
    };
    let (from, to) = given.split_once("..").expect("ROLLWAVE_SEEDS is FROM..TO");
    from.parse().unwrap()..to.parse().unwrap()
}

/// Starts a good release and takes it to every store.
pub fn roll_out(trial: &mut Trial, overrides: Overrides) -> Verdict {
    trial.insist(|trial, _| trial.new_release("", overrides))?;
    trial.calm(Timestamp::MAX)?;
    trial.insist(|_, seen| Intent::Promote {
        target: Target::Stage(seen.unwrap().waves),
        force: false,
    })?;
    trial.calm(Timestamp::MAX)
}

fn chaos(trial: &mut Trial) -> Verdict {
    let settings = Overrides {
        stages: "1,3,50%".parse().ok(),
        max_in_flight: trial.random.usize(1..6).to_string().parse().ok(),
        max_failed: ["0", "2", "30%"][trial.random.usize(..3)].parse().ok(),
        strategy: Some(if trial.random.u8(..4) == 0 {
            Strategy::KillFirst
        } else {
            Strategy::Auto
        }),
        deadline: "90s".parse().ok(),
        offline_grace: "45s".parse().ok(),
        ..Overrides::default()
    };
    if trial.random.u8(..4) > 0 {
        roll_out(trial, settings.clone())?;
    }
    trial.insist(|trial, _| trial.new_release("", settings))?;
    for _ in 0..STEPS {
        match trial.random.u8(..20) {
            0..3 => trial.ask(Trial::any_intent),
            3 | 4 => trial.mishap(),
            _ => {}
        }
        trial.work()?;
        let millis = if trial.random.u8(..60) == 0 {
            60_000
        } else {
            trial.random.i64(0..700)
        };
        trial.pass(SignedDuration::from_millis(millis))?;
    }
    trial.wake_all()?;
    trial.mend_accidents();
    (1..=trial.world.fleet.nodes.len())
        .for_each(|number| trial.world.set_online(&World::store_name(number), true));
    trial.insist(|_, _| Intent::Unhold(None))?;
    trial.calm(Timestamp::MAX)?;
    roll_out(trial, Overrides::default())?;
    trial.oracle.finished(&trial.world)
}

pub fn run_seeds(quick: Range<u64>, stores: fn(u64) -> usize, run: fn(&mut Trial) -> Verdict) {
    let mut broken = Vec::new();
    for seed in seeds(quick) {
        let mut trial = Trial::new(seed, stores(seed));
        if let Err(why) = run(&mut trial) {
            if broken.is_empty() {
                println!("{}", trial.story);
            }
            broken.push(format!("seed {seed}: {why}"));
        }
    }
    assert!(broken.is_empty(), "{}", broken.join("\n"));
}

#[test]
fn a_sleepers_create_that_lands_after_the_store_was_emptied_is_taken_out_again() {
    let mut trial = Trial::new(1, 3);
    trial
        .insist(|trial, _| trial.new_release("", Overrides::default()))
        .unwrap();
    trial
        .insist(|_, _| Intent::Promote {
            target: Target::Stage(1),
            force: false,
        })
        .unwrap();
    let create = trial.intercept().unwrap();
    trial.calm(Timestamp::MAX).unwrap();
    trial.insist(|_, _| Intent::RollBackRelease).unwrap();
    trial.calm(Timestamp::MAX).unwrap();
    trial.land(&create);
    assert_eq!(trial.world.fleet.deployments.len(), 1);
    trial.calm(Timestamp::MAX).unwrap();
    assert_eq!(
        (
            trial.world.fleet.deployments.len(),
            trial.world.fleet.pods.len()
        ),
        (0, 0)
    );
}

#[test]
fn no_kill_outage_or_race_breaks_a_promise() {
    run_seeds(0..30, |seed| 4 + seed as usize % 12, chaos);
}
