//! What keeps a stage back, and the phase that shows meanwhile.

use super::shop::{
    CANARY, SECOND, Shop, THIRD, assert_says, by_name, only, plain, start_of, to_stage,
};
use crate::rollout::engine::{Gate, State};
use crate::rollout::intent::Intent;
use crate::rollout::spec::{Stage, Strategy};

#[test]
fn the_phase_follows_a_release_from_its_plan_to_its_rollback() {
    let mut shop = Shop::installed(Strategy::Surge);
    let phase = |shop: &Shop| {
        (
            shop.status().phase.to_string(),
            shop.status().wants_driver(),
        )
    };
    shop.start(plain("pos:2"), "--min-uptime off");
    assert_eq!(phase(&shop), ("planned".into(), false));
    for intent in [by_name(THIRD), to_stage(1, false)] {
        shop.ask(intent);
        assert_eq!(phase(&shop), ("rolling".into(), true));
        shop.drive(1);
        assert_eq!(phase(&shop), ("rolling".into(), true));
        shop.drive(30);
        assert_eq!(phase(&shop), ("waiting".into(), false));
    }
    shop.promote(2);
    shop.ask(Intent::Pause);
    assert_eq!(phase(&shop), ("paused".into(), false));
    shop.ask(Intent::RollBackRelease);
    assert_eq!(phase(&shop), ("rolling-back".into(), true));
    shop.drive(30);
    assert_eq!(phase(&shop), ("rolled-back".into(), false));
}

#[test]
fn a_soak_or_an_uptime_wants_a_driver_until_its_start_is_stored() {
    for flags in ["--soak 1h --min-uptime off", "--min-uptime 1h"] {
        let mut shop = Shop::installed(Strategy::Surge);
        shop.start(plain("pos:2"), flags);
        shop.promote(1);
        shop.drive(1);
        shop.wait(30);
        assert!(shop.canary().state == State::Updated && shop.status().wants_driver());
        shop.drive(5);
        assert!(!shop.status().wants_driver());
        assert_says(&shop.promote(2), "it waits, because stage 1");
        shop.drive(3590);
        assert_eq!(shop.stage(), 1);
        shop.drive(10);
        assert_eq!(shop.stage(), 2);
    }
}

#[test]
fn only_naming_a_stage_approves_it() {
    let mut shop = Shop::installed(Strategy::Surge);
    shop.release("pos:2", "--approve 2");
    shop.drive(100);
    assert_eq!(
        shop.status().gate(),
        Some(Gate::Approval { stage: Stage(2) })
    );
    shop.is_refused(to_stage(3, false), "stage 2 waits for a person");
    assert_says(&shop.promote(2), "it then goes on to stage 3, as sre asked");
    shop.complete();
}

#[test]
fn too_many_offline_stores_close_the_gate_and_keep_the_soak_from_beginning() {
    let mut shop = Shop::installed(Strategy::Surge);
    shop.world.set_online(SECOND, false);
    let waves = "--stages 2,all --wave 1=store-0001,store-0002";
    shop.release("pos:2", &format!("{waves} --max-offline 0 --soak 60s"));
    shop.drive(600);
    shop.is_refused(to_stage(2, false), "wave 1 has 1 store offline, 0 allowed");
    shop.world.set_online(SECOND, true);
    shop.drive(55);
    assert_eq!(shop.stage(), 1);
    shop.drive(20);
    assert_eq!(shop.stage(), 2);
}

#[test]
fn a_schedule_promotes_at_its_pace_and_stops_at_the_last_stage() {
    let mut shop = Shop::installed(Strategy::Surge);
    let start = start_of(plain("pos:2"), "--every 1h");
    let effect = shop.dry_run(&shop.request(start.clone())).unwrap().effect;
    assert_eq!(effect.stores, only(CANARY));
    assert_says(&shop.ask(start), "stage 1 is promoted NOW");
    for stage in 1..=3 {
        shop.drive(1800);
        assert_eq!(shop.stage(), stage);
        shop.drive(1800);
    }
    assert_eq!(shop.status().scheduled(), None);
}

#[test]
fn a_store_waits_for_its_window_and_a_rollback_does_not() {
    let mut shop = Shop::installed(Strategy::Surge);
    shop.start(plain("pos:2"), "--window 10:00-10:30");
    assert_says(&shop.promote(1), "each store waits for its window");
    shop.drive(60);
    assert_eq!(
        shop.reason(),
        "outside its window until Mon 1 Mar 10:00 UTC"
    );
    shop.drive(7200);
    assert_eq!(shop.releases(), "2 1 1");
    shop.ask(Intent::RollBackRelease);
    shop.drive(30);
    assert_eq!(shop.releases(), "1 1 1");
}

#[test]
fn force_needs_a_reason_says_what_it_passes_and_passes_no_brake() {
    let mut shop = Shop::installed(Strategy::Surge);
    shop.start(plain("pos:2"), "");
    let mut request = shop.request(to_stage(2, true));
    request.reason = Some(" ".to_owned());
    assert_says(
        &shop.dry_run(&request).unwrap_err().to_string(),
        "--force needs a --reason",
    );
    assert_eq!(
        shop.ask(to_stage(2, true)),
        "Promote release 2 to stage 2 of 3, by force\nstages 1 to 2 are released together"
    );
    shop.ask(Intent::Pause);
    shop.is_refused(to_stage(3, true), "pos is paused by sre");
    shop.ask(Intent::RollBackRelease);
    shop.is_refused(to_stage(3, true), "release 2 was rolled back");
}

#[test]
fn a_promotion_leaves_a_goal_only_for_what_it_cannot_reach_now() {
    let mut shop = Shop::installed(Strategy::Surge);
    let goal = |shop: &Shop| shop.stored().goal.map(|goal| goal.stage.0);
    shop.start(plain("pos:2"), "");
    assert_eq!(shop.promote(1), "Promote release 2 to stage 1 of 3");
    assert_eq!(goal(&shop), None);
    shop.promote(2);
    assert_eq!(goal(&shop), Some(2));
    assert_says(
        &shop.promote(3),
        "each stage follows once the one before has settled",
    );
    shop.promote(2);
    assert_eq!(goal(&shop), Some(3));
}
