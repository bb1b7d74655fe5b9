//! How many stores are written at once, in which order, and how often the record is stored.

use super::shop::{CANARY, SECOND, Shop, THIRD, assert_says, by_name, only, plain, to_stage};
use crate::demo;
use crate::fleet::{OnDemand, Write, labels};
use crate::rollout::engine::{Phase, State};
use crate::rollout::intent::Intent;
use crate::rollout::spec::Strategy;

const ONE_BY_ONE: &str = "--stages all --max-in-flight 1 --max-failed 9";

#[test]
fn a_store_keeps_its_slot_until_it_is_up_or_has_failed_even_while_it_is_offline() {
    let mut shop = Shop::installed(Strategy::Surge);
    shop.release("pos:2-unready", ONE_BY_ONE);
    shop.drive(30);
    assert_eq!(shop.states(), "updating queued queued");
    shop.world.set_online(CANARY, false);
    shop.drive(295);
    assert_eq!(shop.states(), "offline queued queued");
    shop.drive(10);
    assert_eq!(shop.states(), "failing updating queued");
    assert_eq!(shop.reason(), "went offline after its admission");
}

#[test]
fn a_store_that_has_lost_readiness_slows_the_release_down_and_no_rollback() {
    let mut shop = Shop::installed(Strategy::Surge);
    shop.start(plain("pos:2"), "--max-in-flight 1");
    shop.promote(2);
    shop.drive(100);
    shop.set_ready(CANARY, false);
    shop.ask(to_stage(3, true));
    shop.drive(30);
    assert_eq!(shop.states(), "updating updated queued");
    shop.ask(Intent::RollBack(only(SECOND)));
    shop.drive(30);
    assert_eq!(shop.states(), "updating rolled-back queued");
}

#[test]
fn a_rollback_goes_ahead_of_the_queue_and_through_the_slots() {
    let mut shop = Shop::installed(Strategy::Surge);
    shop.start(plain("pos:2"), "--max-in-flight 1");
    shop.ask(by_name(THIRD));
    shop.drive(100);
    shop.promote(1);
    shop.ask(Intent::RollBack(only(THIRD)));
    shop.step();
    assert_eq!(shop.states(), "queued waiting updating");

    shop.release("pos:3", "");
    shop.complete();
    shop.ask(Intent::RollBackRelease);
    shop.step();
    assert_eq!(shop.states(), "updating queued queued");
    assert_eq!(shop.status().phase, Phase::RollingBack);
}

#[test]
fn a_store_whose_tills_are_down_is_reverted_although_every_slot_is_taken() {
    let mut shop = Shop::installed(Strategy::Surge);
    shop.release("pos:2", ONE_BY_ONE);
    shop.until(SECOND, State::Updating);
    shop.step();
    shop.world.set_online(SECOND, false);
    shop.world.set_crashing(CANARY, "2", true);
    shop.drive(30);
    assert_eq!(shop.states(), "failing offline queued");
    assert_eq!(shop.releases(), "1 1 1");
    assert_says(&shop.last_event(), "Repair 1 store, back to its baseline");
}

#[test]
fn until_other_teams_pods_are_loaded_a_store_gets_only_what_it_ran_last() {
    let mut shop = Shop::installed(Strategy::Surge);
    shop.release("pos:2-unready", ONE_BY_ONE);
    shop.drive(30);
    shop.world.fleet.neighbours = OnDemand::NotLoaded;
    shop.ask(Intent::RollBack(only(CANARY)));
    shop.drive(30);
    assert_eq!(shop.states(), "rolled-back queued queued");
}

#[test]
fn an_admission_is_called_off_if_a_hold_an_outage_or_its_windows_end_comes_before_its_write() {
    let overtakers: [fn(&mut Shop); 3] = [
        |shop| drop(shop.ask(Intent::Hold(only(CANARY)))),
        |shop| shop.world.set_online(CANARY, false),
        |shop| shop.wait(3600),
    ];
    for overtake in overtakers {
        let mut shop = Shop::installed(Strategy::Surge);
        shop.release("pos:2", "--window 09:00-10:00");
        shop.until_admitted(CANARY);
        let [late_write] = shop.writes().try_into().unwrap();
        overtake(&mut shop);
        shop.drive(10);
        assert!(!shop.stored().stores[0].is_in_flight());
        assert!(shop.world.write(&late_write).is_err());
        assert_eq!(shop.pods_on(CANARY).len(), 1);
        assert_eq!(shop.writes(), []);
    }
}

#[test]
fn a_write_keeps_its_stamp_in_step_with_the_generation_that_it_makes() {
    let mut shop = Shop::installed(Strategy::Surge);
    shop.release("pos:2", "");
    shop.complete();
    for deployment in shop.world.fleet.deployments.iter() {
        assert_eq!(deployment.stamp.as_ref().unwrap().generation, 2);
        assert_eq!(deployment.meta.labels.get(labels::FENCE), None);
    }
}

#[test]
fn a_zone_that_was_away_sends_one_store_first() {
    let mut shop = Shop::running(11, plain("pos:1"), "--min-uptime off");
    let zone = [THIRD, "store-0008"];
    let beside_the_canary = ["store-0006", "store-0011"];
    let away = [zone, beside_the_canary].concat();
    away.iter()
        .for_each(|store| shop.world.set_online(store, false));
    shop.release("pos:2", "");
    shop.complete();
    away.iter()
        .for_each(|store| shop.world.set_online(store, true));
    shop.drive(1);
    let states: Vec<State> = away.iter().map(|store| shop.store(store).state).collect();
    assert_eq!(
        states,
        [
            State::Updating,
            State::Queued,
            State::Updating,
            State::Updating
        ]
    );
    let reason = shop.store(zone[1]).reason.unwrap();
    assert_eq!(
        reason,
        "its zone has no updated store, so store-0003 goes first"
    );
    shop.drive(30);
    assert_eq!(shop.status().count(State::Updated), 11);
}

#[test]
fn a_failure_is_stored_at_once_and_lesser_news_waits_for_more() {
    let mut shop = Shop::installed(Strategy::Surge);
    shop.release("pos:2", "--stages all --max-failed 9 --on-failure keep");
    shop.until_admitted(CANARY);
    shop.refuses = |write| matches!(write, Write::Deployment { body, .. } if body.metadata.name.ends_with('3'));
    shop.step();
    shop.evidence.refusals.clear();
    shop.wait(20);
    let record = shop.stored();
    demo::store(&mut shop.world, record).unwrap();

    let sequence = shop.stored().storage.sequence;
    shop.step();
    assert_eq!(shop.states(), "updated updated updating");
    assert_eq!(shop.stored().storage.sequence, sequence);
    shop.step();
    assert_eq!(shop.stored().failed(), 1);
    assert_eq!(shop.store(THIRD).reason.unwrap(), "denied");
}

#[test]
fn a_rollback_between_an_admission_and_its_write_keeps_the_release_off_the_store() {
    let mut shop = Shop::installed(Strategy::Surge);
    shop.release("pos:2", "");
    shop.until_admitted(CANARY);
    shop.ask(Intent::RollBackRelease);
    assert_eq!(shop.writes(), []);
}

#[test]
fn a_store_whose_link_has_just_come_back_waits_for_its_taint_to_go() {
    for strategy in [Strategy::Surge, Strategy::KillFirst] {
        let mut shop = Shop::installed(strategy);
        shop.world.set_online(CANARY, false);
        shop.world.edit_node(CANARY, |node| node.ready = true);
        shop.release("pos:2", "");
        shop.drive(30);
        assert_eq!(
            (shop.canary().state, shop.pull_pods().len()),
            (State::Queued, 0)
        );
    }
}
