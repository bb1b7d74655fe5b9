//! What the other verbs refuse, and what they say that they will do.

use super::shop::{CANARY, SECOND, Shop, THIRD, assert_says, by_name, only, plain};
use crate::demo::ROLLOUT;
use crate::fleet::write::Kind;
use crate::fleet::{ReleaseNumber, Write};
use crate::rollout::engine::{Gate, State};
use crate::rollout::intent::Intent;
use crate::rollout::spec::{Stage, Strategy};

#[test]
fn a_request_for_another_release_than_the_current_one_is_refused() {
    let mut shop = Shop::installed(Strategy::Auto);
    shop.start(plain("pos:2"), "");
    for (release, cause) in [
        (None, "sre started release 2 of pos meanwhile"),
        (Some(1), "release 1 of pos was replaced by release 2"),
        (Some(3), "pos has no release 3"),
    ] {
        let mut request = shop.request(Intent::RollBackRelease);
        request.release = release.map(ReleaseNumber);
        assert_says(&shop.dry_run(&request).unwrap_err().to_string(), cause);
    }
}

#[test]
fn a_prune_forgets_only_the_named_stores_that_are_gone() {
    let mut shop = Shop::installed(Strategy::Auto);
    shop.remove_node(SECOND);
    shop.remove_node(THIRD);
    shop.is_refused(Intent::RollBack(only(THIRD)), "is gone or held");
    shop.ask(Intent::Prune(vec![CANARY.into(), THIRD.into()]));
    assert_eq!(shop.last_event(), "Prune 1 store: store-0003 (why)");
    assert_eq!(shop.states(), "updated gone");
}

#[test]
fn a_store_that_is_released_by_name_or_taken_back_from_its_wave_cannot_be_moved() {
    let mut shop = Shop::running(4, plain("pos:1"), "");
    shop.start(plain("pos:2"), "");
    shop.promote(1);
    shop.drive(60);
    shop.ask(by_name(THIRD));
    shop.ask(Intent::RollBack(only(CANARY)));
    for store in [CANARY, THIRD] {
        shop.is_refused(
            Intent::Move {
                stores: only(store),
                wave: Stage(2),
            },
            "1 store already released",
        );
    }
}

#[test]
fn a_hold_and_its_lifting_say_what_is_under_way_and_what_follows() {
    let mut shop = Shop::installed(Strategy::Auto);
    shop.start(plain("pos:2"), "");
    shop.ask(Intent::Hold(only(CANARY)));
    assert_says(
        &shop.promote(1),
        "1 store held, to be left alone: store-0001",
    );
    assert_eq!(
        shop.ask(Intent::Unhold(None)),
        "Lift the hold on 1 store\n1 store behind, to be updated by the next driver: store-0001"
    );
    shop.drive(1);
    assert_says(
        &shop.ask(Intent::Hold(only(CANARY))),
        "1 store already updating",
    );
    shop.drive(30);
    shop.ask(Intent::RollBackRelease);
    shop.drive(30);
    assert_eq!(
        (shop.releases().as_str(), shop.status().behind()),
        ("2 1 1", 0)
    );
    assert_eq!(
        shop.ask(Intent::Unhold(None)),
        "Lift the hold on 1 store\n1 store to be rolled back by the next driver: store-0001"
    );
}

#[test]
fn a_rollback_says_where_it_makes_a_gap_and_where_it_empties_a_store() {
    for (strategy, has_a_gap) in [(Strategy::KillFirst, true), (Strategy::Surge, false)] {
        let mut shop = Shop::installed(strategy);
        shop.release("pos:2", "--soak 1h");
        shop.until_updated();
        let words = shop.ask(Intent::RollBack(only(CANARY)));
        assert_says(
            &words,
            "they stay off release 2 until they are promoted by name",
        );
        assert_eq!(words.contains("1 store with a gap"), has_a_gap);
        shop.is_refused(
            Intent::RollBack(only(THIRD)),
            "release 2 has not reached store-0003",
        );
    }
    let mut shop = Shop::installed(Strategy::Auto);
    assert_says(
        &shop.ask(Intent::RollBack(only(THIRD))),
        "this REMOVES the workload",
    );
    shop.drive(30);
    assert_eq!(shop.releases(), "1 1 -");
}

#[test]
fn a_store_that_is_queued_can_be_rolled_back_before_it_is_admitted() {
    let mut shop = Shop::installed(Strategy::Auto);
    shop.release("pos:2", "");
    shop.ask(Intent::RollBack(only(CANARY)));
    shop.drive(30);
    assert_eq!(
        (shop.canary().state, shop.releases().as_str()),
        (State::RolledBack, "1 1 1")
    );
}

#[test]
fn an_edit_is_overwritten_only_by_a_retry_that_names_its_store_and_a_deletion_by_a_promotion_too() {
    let mut shop = Shop::installed(Strategy::Auto);
    shop.world.edit_by_hand(ROLLOUT, CANARY);
    let deleted = shop
        .world
        .fleet
        .deployments
        .get("pos-store-0002")
        .unwrap()
        .meta
        .clone();
    shop.world
        .write(&Write::delete(Kind::Deployment, &deleted))
        .unwrap();
    shop.drive(30);
    assert_eq!(
        (shop.states().as_str(), shop.status().behind()),
        ("drifted drifted updated", 2)
    );
    assert_says(
        &shop.ask(Intent::Retry(None)),
        "2 stores changed by hand, to retry with --nodes",
    );
    assert_says(
        &shop.ask(by_name(CANARY)),
        "which only `retry --nodes` overwrites",
    );
    assert_says(
        &shop.ask(by_name(SECOND)),
        "1 store whose Deployment was deleted",
    );
    shop.drive(30);
    assert_eq!(shop.states(), "drifted updated updated");
    assert_says(
        &shop.ask(Intent::Retry(Some(only(CANARY)))),
        "1 store edited by hand, to be overwritten",
    );
    shop.drive(30);
    assert_eq!(shop.states(), "updated updated updated");
}

#[test]
fn a_retry_brings_a_reverted_store_back_into_its_wave_and_its_stage_soaks_again() {
    let mut shop = Shop::installed(Strategy::KillFirst);
    shop.release("pos:2", "--soak 10m --max-failed 1");
    shop.drive(500);
    shop.world.set_crashing(CANARY, "2", true);
    shop.drive(30);
    shop.world.set_crashing(CANARY, "2", false);
    assert_eq!(shop.ask(Intent::Retry(None)), "Retry 1 store");
    shop.drive(500);
    assert_eq!(shop.releases(), "2 1 1");
    assert!(matches!(shop.status().gate(), Some(Gate::Soaking { .. })));
}
