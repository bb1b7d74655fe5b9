//! Pulling a release's images before a store's old pod is stopped.

use super::shop::{CANARY, Shop, assert_says, only, plain};
use crate::fleet::Write;
use crate::rollout::engine::{State, sample_pull_pod};
use crate::rollout::intent::Intent;
use crate::rollout::spec::Strategy;

/// The canary's pull has begun, and will never end.
fn stalled() -> Shop {
    let mut shop = Shop::installed(Strategy::KillFirst);
    shop.release("pos:2-stall", "");
    shop.drive(10);
    assert!(shop.canary().awaits_images());
    assert_eq!(
        (shop.reason().as_str(), shop.pull_pods().len()),
        ("fetching its images", 1)
    );
    shop
}

#[test]
fn a_store_pulls_first_only_for_a_new_image_and_by_default_only_where_a_pod_must_stop() {
    for (strategy, image, flags, pulls) in [
        (Strategy::KillFirst, "pos:2", "", true),
        (Strategy::KillFirst, "pos:2", "--pre-pull never", false),
        (Strategy::KillFirst, "pos:1", "--pre-pull always", false),
        (Strategy::Surge, "pos:2", "", false),
        (Strategy::Surge, "pos:2", "--pre-pull always", true),
    ] {
        let mut shop = Shop::installed(strategy);
        shop.release(image, flags);
        assert_eq!(
            shop.canary().awaits_images(),
            pulls,
            "{strategy} {image} {flags}"
        );
        assert_eq!(
            sample_pull_pod(&shop.stored(), &shop.world.fleet).is_some(),
            pulls
        );
    }
}

#[test]
fn a_store_with_no_pod_to_lose_does_not_wait_for_a_pull() {
    let mut shop = Shop::empty(1);
    shop.release("pos:1-nopull", "--strategy kill-first");
    assert!(!shop.canary().awaits_images());
    shop.drive(30);
    shop.release("pos:2", "");
    assert!(!shop.canary().awaits_images());
}

#[test]
fn no_more_stores_pull_than_there_are_slots() {
    let mut shop = Shop::installed(Strategy::KillFirst);
    shop.release("pos:2-stall", "--stages all --max-in-flight 2");
    shop.drive(10);
    assert_eq!(shop.pull_pods().len(), 2);
    assert_eq!(shop.writes(), []);
}

#[test]
fn a_pull_that_never_ends_fails_its_store_at_the_deadline_and_a_retry_makes_another() {
    let mut shop = stalled();
    shop.drive(600);
    assert_says(
        &shop.reason(),
        "its images were not fetched: not within 10m",
    );
    assert_eq!((shop.failed(), shop.releases().as_str()), (1, "1 1 1"));
    shop.ask(Intent::Retry(None));
    shop.drive(10);
    assert!(shop.canary().awaits_images());
}

#[test]
fn a_pull_that_a_person_or_the_store_gets_in_the_way_of_is_dropped_and_fails_nothing() {
    let interruptions: [fn(&mut Shop); 5] = [
        |shop| drop(shop.ask(Intent::Hold(only(CANARY)))),
        |shop| drop(shop.ask(Intent::Pause)),
        |shop| drop(shop.ask(Intent::RollBackRelease)),
        |shop| shop.world.set_online(CANARY, false),
        |shop| shop.world.set_disk_pressure(CANARY, true),
    ];
    for interrupt in interruptions {
        let mut shop = stalled();
        interrupt(&mut shop);
        shop.drive(700);
        assert_eq!(
            (shop.stored().stores[0].pull.clone(), shop.failed()),
            (None, 0)
        );
        assert!(shop.pull_pods().iter().all(|pod| pod.meta.deleting));
    }
}

#[test]
fn a_pull_whose_pod_is_refused_fails_its_store_and_stops_nothing() {
    let mut shop = Shop::installed(Strategy::KillFirst);
    shop.refuses = |write| matches!(write, Write::Pod(_));
    shop.release("pos:2", "");
    shop.drive(10);
    assert_eq!(shop.reason(), "its images were not fetched: denied");
    shop.refuses = |_| false;
    shop.ask(Intent::Retry(None));
    shop.until(CANARY, State::Updated);
}

#[test]
fn the_pod_that_pulled_stays_until_the_store_has_started_the_release_or_is_not_to_get_it() {
    let mut shop = Shop::installed(Strategy::KillFirst);
    shop.release("pos:2", "--soak 1h");
    shop.until_admitted(CANARY);
    shop.drive(1);
    assert_eq!(shop.pull_pods().len(), 1);
    shop.drive(20);
    assert_eq!(shop.pull_pods().len(), 0);

    shop.start(plain("pos:3"), "--window 12:00-13:00");
    shop.promote(1);
    shop.drive(60);
    assert_eq!(shop.pull_pods().len(), 1);
    shop.ask(Intent::RollBackRelease);
    shop.drive(10);
    assert_eq!(shop.pull_pods().len(), 0);
}

#[test]
fn a_retry_that_waits_for_its_window_pulls_only_once() {
    let mut shop = Shop::installed(Strategy::Surge);
    shop.release("pos:2-crash", "--window 09:00-10:00 --pre-pull always");
    shop.until(CANARY, State::Failing);
    shop.drive(3600);
    shop.ask(Intent::Retry(None));
    shop.drive(30);
    let pulling = shop.pull_pods();
    assert!(pulling.iter().any(|pod| pod.meta.name.contains(CANARY)));
    shop.drive(60);
    assert_eq!(shop.pull_pods(), pulling);
}
