//! What a recovery makes of each store.

use super::shop::{CANARY, SECOND, Shop, THIRD, assert_says, by_name, only, plain};
use crate::demo;
use crate::fleet::{Change, Event};
use crate::rollout::engine::{Phase, State};
use crate::rollout::intent::Intent;
use crate::rollout::record::Record;
use crate::rollout::spec::{Stage, Strategy, names};

impl Shop {
    fn lose_the_record(&mut self) {
        let head = self
            .world
            .fleet
            .records
            .get(&names::head(demo::ROLLOUT))
            .unwrap()
            .clone();
        self.world.fleet.apply(Event::Record(Change::Gone(head)));
    }

    /// Returns what the recovery says.
    fn restore_and_recover(&mut self, backup: Record) -> String {
        let now = std::mem::replace(&mut self.world.now, backup.storage.written);
        demo::store(&mut self.world, backup).unwrap();
        self.world.now = now;
        self.wait(60);
        self.is_refused(Intent::Pause, "changed since: store-000");
        let started = self.world.started.clone();
        let words = self.ask(Intent::Recover);
        self.drive(60);
        assert_eq!(self.world.started, started);
        words
    }
}

#[test]
fn each_store_keeps_what_it_runs_its_hold_and_its_way_back() {
    let mut shop = Shop::installed(Strategy::Surge);
    shop.start(plain("pos:2"), "");
    shop.promote(1);
    shop.drive(60);
    shop.ask(Intent::Hold(only(THIRD)));
    let backup = shop.stored();
    shop.ask(Intent::Unhold(None));
    for intent in [
        by_name(SECOND),
        by_name(THIRD),
        Intent::RollBack(only(CANARY)),
    ] {
        shop.ask(intent);
        shop.drive(30);
    }
    shop.restore_and_recover(backup);
    shop.ask(Intent::Resume { force: false });
    shop.drive(60);
    assert_eq!(
        (shop.states().as_str(), shop.releases().as_str()),
        ("rolled-back updated held", "1 2 2")
    );
    assert!(shop.store(SECOND).released);
    assert_eq!(shop.stored().stores[1].wave, Stage(2));
    shop.ask(Intent::RollBackRelease);
    shop.drive(30);
    assert_eq!(shop.releases(), "1 1 2");
}

#[test]
fn what_the_backup_was_about_to_do_is_called_off() {
    let mut shop = Shop::installed(Strategy::Surge);
    shop.start(plain("pos:2"), "");
    shop.promote(1);
    shop.drive(60);
    shop.ask(by_name(SECOND));
    shop.until_admitted(SECOND);
    let before = shop.stored();
    shop.ask(Intent::RollBack(only(CANARY)));
    let backup = shop.stored();

    demo::store(&mut shop.world, before).unwrap();
    shop.ask(Intent::Hold(only(SECOND)));
    shop.ask(by_name(THIRD));
    shop.drive(30);
    let words = shop.restore_and_recover(backup);
    assert_says(
        &words,
        "2 stores whose unfinished update or rollback is called off: store-0001, store-0002",
    );
    assert_eq!(
        (shop.releases().as_str(), shop.status().phase),
        ("2 1 2", Phase::Paused)
    );
}

#[test]
fn a_store_that_was_handed_back_since_stays_with_the_adopted_workload() {
    let mut shop = Shop::adopted("pos:1", true);
    shop.promote(2);
    shop.drive(60);
    let backup = shop.stored();
    shop.ask(Intent::RollBack(only(CANARY)));
    shop.drive(30);
    shop.restore_and_recover(backup);
    shop.ask(Intent::Resume { force: false });
    shop.drive(60);
    assert_eq!(
        (shop.releases().as_str(), shop.canary().state),
        ("0 1 0", State::RolledBack)
    );
}

#[test]
fn a_start_after_a_recovery_says_what_it_builds_on() {
    let mut shop = Shop::installed(Strategy::Surge);
    let backup = shop.stored();
    shop.release("pos:2", "");
    shop.complete();
    assert_says(
        &shop.restore_and_recover(backup),
        "3 stores on a release that is not on record",
    );
    assert_says(
        &shop.start(plain("pos:3"), ""),
        "whatever you did not give comes from release 1",
    );
    assert!(!shop.start(plain("pos:4"), "").contains("the record lost"));
}

#[test]
fn a_rollback_empties_no_store_that_ran_something_before_its_record() {
    let mut shop = Shop::installed(Strategy::Surge);
    shop.lose_the_record();
    assert_says(
        &shop.start(plain("pos:2"), ""),
        "3 stores with a Deployment from an earlier record",
    );
    assert_eq!(shop.releases(), "- - -");
    shop.promote(2);
    shop.complete();
    assert_says(
        &shop.ask(Intent::RollBackRelease),
        "3 stores skipped, as what ran there before is not on record",
    );
    shop.drive(30);
    assert_eq!(shop.releases(), "1 1 1");
}

#[test]
fn a_store_from_an_earlier_record_is_not_emptied_when_its_first_admission_is_superseded() {
    let mut shop = Shop::installed(Strategy::Surge);
    shop.lose_the_record();
    shop.release("pos:2", "");
    shop.until_admitted(CANARY);
    shop.start(plain("pos:3"), "");
    shop.drive(30);
    assert!(shop.canary().serving);
}
