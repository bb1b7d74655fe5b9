//! What befalls the stores of a good release.

use std::time::Duration;

use tokio::time::Instant;

use super::ground::Ground;
use super::scenario::Scenario;
use crate::rollout::engine::{State, Store};
use crate::rollout::health::Fault;
use crate::rollout::intent::Intent;
use crate::rollout::spec::{PolicyPatch, SettingsPatch, Stage, Strategy};

fn soak(duration: &str) -> SettingsPatch {
    SettingsPatch {
        policy: PolicyPatch {
            soak: duration.parse().ok(),
            ..PolicyPatch::default()
        },
        ..SettingsPatch::default()
    }
}

/// On three stores.
pub async fn a_surge_is_withdrawn_from_an_offline_store_and_another_catches_up(
    ground: &Ground<'_>,
) {
    let scenario = Scenario::begin(ground, "dark", Strategy::Surge).await;
    let (first, second) = (&ground.stores[0], &ground.stores[1]);
    scenario.start("2-crash", SettingsPatch::default()).await;
    scenario.promote(Stage(1)).await;
    scenario.set_online(first, false).await;
    scenario.carry_out(Intent::RollBackRelease).await;
    scenario.set_online(first, true).await;
    scenario
        .until_first(|store| store.state == State::RolledBack)
        .await;

    scenario.set_online(second, false).await;
    scenario.start("3", SettingsPatch::default()).await;
    scenario.promote(Stage(2)).await;
    assert_eq!(
        scenario.outcome()[..2],
        ["1 2-crash 3 > updated Some(3)", "1 > offline Some(1)"]
    );
    scenario.set_online(second, true).await;
    scenario
        .until(|status| status.count(State::Updated) == ground.stores.len())
        .await;
    assert_eq!(scenario.outcome()[1], "1 3 > updated Some(3)");
}

/// On two stores, of which the first has a wrong clock.
pub async fn none_is_held_against_the_release_or_shortens_its_soak(ground: &Ground<'_>) {
    let scenario = Scenario::begin(ground, "luck", Strategy::KillFirst).await;
    let store = scenario.first_store();
    scenario.start("2", soak("15s")).await;
    scenario.ask_for_stage(Stage(1)).await;
    scenario.until_first_is_updated().await;

    ground.cut_power(store);
    scenario
        .until_first(|store| store.fault == Some(Fault::Store))
        .await;
    scenario.until_first_is_updated().await;

    ground.set_disk_pressure(store, true);
    scenario
        .until_first(|store| is_blocked_by(store, Fault::Store))
        .await;
    ground.set_disk_pressure(store, false);
    scenario.until_first_is_updated().await;

    ground.set_drained(store, true);
    scenario
        .until_first(|store| is_blocked_by(store, Fault::Person))
        .await;
    let reopened = Instant::now();
    ground.set_drained(store, false);
    scenario.until_first_is_updated().await;

    scenario.ask_for_stage(Stage(2)).await;
    scenario
        .until(|status| status.record.stage == Stage(2))
        .await;
    assert!(
        reopened.elapsed() >= Duration::from_secs(14),
        "the soak lasted {:?}",
        reopened.elapsed()
    );
    assert_eq!(scenario.status().failures().counted, 0);
    assert!(
        !scenario.outcome()[0].contains("2 1"),
        "it was reverted: {:?}",
        scenario.outcome()
    );
}

fn is_blocked_by(store: &Store, fault: Fault) -> bool {
    store.state == State::Blocked && store.fault == Some(fault) && !store.serving
}
