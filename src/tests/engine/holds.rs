//! Who holds a store, why, and until when.

use super::shop::*;
use crate::rollout::engine::State;
use crate::rollout::intent::Intent;
use crate::rollout::spec::Strategy;

fn hold_until(until: &str) -> Intent {
    Intent::HoldUntil {
        stores: only(CANARY),
        until: until.to_owned(),
    }
}

#[test]
fn a_hold_says_who_and_why_and_locks_out_no_older_driver() {
    let mut shop = Shop::installed(Strategy::Auto);
    shop.ask(Intent::Hold(only(CANARY)));
    assert_eq!(shop.canary().remarks(), "held by sre: why");
    assert_eq!(shop.requires(), [""; 0]);
}

#[test]
fn a_hold_ends_by_itself_on_the_record_and_the_store_catches_up() {
    let mut shop = Shop::installed(Strategy::Auto);
    shop.ask(hold_until("11:00"));
    assert_eq!(
        shop.canary().remarks(),
        "held by sre until 2027-03-01T11:00:00Z: why"
    );
    assert_eq!(shop.requires(), ["timed-holds"]);
    shop.start(plain("pos:2"), "");
    shop.promote(1);
    shop.drive(3600);
    assert_eq!(shop.canary().state, State::Held);
    assert_eq!(shop.releases(), "1 1 1");

    shop.drive(3600);
    assert_eq!(shop.releases(), "2 1 1");
    assert_eq!(
        shop.last_event(),
        "The hold on 1 store has ended: store-0001"
    );
    assert_eq!(shop.requires(), [""; 0]);
}

#[test]
fn a_later_hold_replaces_the_end_and_warns_if_it_shortens_one() {
    let mut shop = Shop::installed(Strategy::Auto);
    shop.ask(Intent::Hold(only(CANARY)));
    assert_says(
        &shop.ask(hold_until("2h")),
        "1 store held for longer until now",
    );
    shop.ask(Intent::Hold(only(CANARY)));
    shop.drive(3 * 3600);
    assert_eq!(shop.canary().state, State::Held);
}

#[test]
fn an_end_that_is_no_time_or_has_passed_is_refused() {
    let shop = Shop::installed(Strategy::Auto);
    shop.is_refused(
        hold_until("soon"),
        "--until: `soon` is not a time such as 02:00",
    );
    shop.is_refused(
        hold_until("2027-02-01T02:00"),
        "--until: 2027-02-01T02:00:00Z has passed",
    );
}
