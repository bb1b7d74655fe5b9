//! Bad releases, on two stores.

use serde_json::json;
use tokio::time::timeout;

use super::ground::Ground;
use super::scenario::{PATIENCE, Scenario};
use crate::ops::Snapshot;
use crate::ops::removal::Removal;
use crate::ops::remove::remove;
use crate::rollout::engine::State;
use crate::rollout::health::Fault;
use crate::rollout::intent::Intent;
use crate::rollout::spec::{SettingsPatch, Stage, Strategy};

pub async fn that_never_come_up(ground: &Ground<'_>) {
    a_delete_takes_what_a_driver_made_after_it_was_worked_out(ground).await;
    a_crashing_surge_keeps_the_old_pod(ground).await;
    kill_first_survives_a_bad_tag_and_is_repaired_after_a_crash(ground).await;
    a_rejected_pod_is_reverted(ground).await;
}

pub async fn that_seem_to_work(ground: &Ground<'_>) {
    a_late_crash_stops_at_the_first_store(ground).await;
    an_outage_of_the_registry_passes_but_a_moved_tag_closes_the_gate(ground).await;
}

async fn a_delete_takes_what_a_driver_made_after_it_was_worked_out(ground: &Ground<'_>) {
    let scenario = Scenario::begin(ground, "swept", Strategy::Surge).await;
    let session = &scenario.session;
    let mut earlier = Snapshot::clone(&session.view.snapshot());
    earlier.fleet.deployments = Default::default();
    remove(
        session,
        &Removal::whole(&earlier, scenario.name).unwrap(),
        None,
    )
    .await
    .unwrap();
    let is_empty =
        |snapshot: &Snapshot| snapshot.fleet.deployments.len() + snapshot.fleet.pods.len() == 0;
    assert!(
        timeout(PATIENCE, session.view.until(is_empty))
            .await
            .is_ok(),
        "Deployments or pods are left"
    );
}

async fn a_crashing_surge_keeps_the_old_pod(ground: &Ground<'_>) {
    let scenario = Scenario::begin(ground, "surge", Strategy::Surge).await;
    scenario.start("2-crash", SettingsPatch::default()).await;
    scenario.promote(Stage(2)).await;
    assert_eq!(
        scenario.outcome(),
        ["1 2-crash > failing Some(1)", "1 > waiting Some(1)"]
    );
    scenario.carry_out(Intent::RollBackRelease).await;
    assert_eq!(
        scenario.outcome(),
        ["1 2-crash > rolled-back Some(1)", "1 > waiting Some(1)"]
    );
}

async fn kill_first_survives_a_bad_tag_and_is_repaired_after_a_crash(ground: &Ground<'_>) {
    let scenario = Scenario::begin(ground, "kill", Strategy::KillFirst).await;
    scenario.start("2-nopull", SettingsPatch::default()).await;
    scenario.promote(Stage(1)).await;
    assert_eq!(scenario.outcome()[0], "1 > failing Some(1)");
    scenario.start("3-crash", SettingsPatch::default()).await;
    scenario.promote(Stage(1)).await;
    assert_eq!(scenario.outcome()[0], "1 3-crash 1 > failing Some(1)");
}

async fn a_rejected_pod_is_reverted(ground: &Ground<'_>) {
    let scenario = Scenario::begin(ground, "sysctl", Strategy::KillFirst).await;
    let sysctls = json!([{"name": "net.core.somaxconn", "value": "1024"}]);
    let spec = json!({"containers": [{"name": "app"}], "securityContext": {"sysctls": sysctls}});
    scenario
        .start_pod("2", spec, SettingsPatch::default())
        .await;
    scenario.promote(Stage(2)).await;
    assert_eq!(
        scenario.outcome(),
        ["1 1 > failing Some(1)", "1 > waiting Some(1)"]
    );
    let reason = scenario.status().stores[0].reason.clone().unwrap();
    assert!(
        reason.starts_with("SysctlForbidden: forbidden sysctl: \"net.core.somaxconn\""),
        "{reason}"
    );
}

async fn a_late_crash_stops_at_the_first_store(ground: &Ground<'_>) {
    let scenario = Scenario::begin(ground, "dies", Strategy::Surge).await;
    scenario
        .start_pod(
            "2-late",
            json!({"containers": [{"name": "app"}]}),
            SettingsPatch::default(),
        )
        .await;
    scenario.promote(Stage(2)).await;
    scenario
        .until_first(|store| store.state == State::Failing && store.fault == Some(Fault::Release))
        .await;
    assert_eq!(scenario.outcome()[1], "1 > waiting Some(1)");
}

async fn an_outage_of_the_registry_passes_but_a_moved_tag_closes_the_gate(ground: &Ground<'_>) {
    let scenario = Scenario::begin(ground, "blip", Strategy::Surge).await;
    scenario.start("2", SettingsPatch::default()).await;
    ground.set_registry_down("blip", true);
    scenario.ask_for_stage(Stage(1)).await;
    scenario
        .until_first(|store| store.fault == Some(Fault::Unknown))
        .await;
    let reason = scenario.status().stores[0].reason.clone();
    assert_eq!(
        reason.as_deref(),
        Some("ImagePullBackOff: 503 Service Unavailable")
    );
    ground.set_registry_down("blip", false);
    scenario.until_first_is_updated().await;
    assert_eq!(
        scenario.outcome(),
        ["1 2 > updated Some(2)", "1 > waiting Some(1)"]
    );

    ground.push_again("blip:2");
    scenario.ask_for_stage(Stage(2)).await;
    scenario
        .until(|status| {
            status
                .gate()
                .is_some_and(|gate| gate.to_string().matches("sha256:").count() == 2)
        })
        .await;
}
