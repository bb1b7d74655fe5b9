//! When rollwave takes a store or a release back without being asked, and when it leaves one alone.

use super::shop::{
    CANARY, SECOND, Shop, THIRD, WAVES, assert_says, by_name, only, plain, start_of, to_stage,
};
use crate::demo;
use crate::fleet::{Change, Event, Pod, Write};
use crate::rollout::engine::{self, Phase, State};
use crate::rollout::intent::Intent;
use crate::rollout::record::Transition;
use crate::rollout::spec::Strategy;

/// The canary runs release 2, on which the next stage rests.
fn soaking(flags: &str) -> Shop {
    let mut shop = Shop::installed(Strategy::Surge);
    shop.release("pos:2", &format!("--soak 1h {flags}"));
    shop.until_updated();
    shop
}

#[test]
fn a_store_that_is_held_kept_or_scaled_to_zero_is_not_reverted() {
    let mut held = soaking("");
    held.ask(Intent::Hold(only(CANARY)));
    let mut stopped = soaking("");
    let mut deployment = stopped
        .world
        .fleet
        .deployments
        .iter()
        .next()
        .unwrap()
        .clone();
    deployment.replicas = 0;
    deployment.generation += 1;
    stopped
        .world
        .fleet
        .apply(Event::Deployment(Change::Put(deployment)));
    for (mut shop, is_reverted) in [
        (soaking(""), true),
        (held, false),
        (soaking("--on-failure keep"), false),
        (stopped, false),
    ] {
        shop.world.set_crashing(CANARY, "2", true);
        shop.drive(30);
        assert_eq!((shop.failed(), shop.canary().reverted), (1, is_reverted));
        assert_eq!(shop.canary().is_down(), !is_reverted);
    }
}

#[test]
fn a_store_that_fails_on_a_release_that_it_completed_or_on_its_first_is_left_on_it() {
    let mut completed = Shop::installed(Strategy::Surge);
    completed.release("pos:2", "");
    completed.complete();
    let mut first = Shop::empty(1);
    first.release("pos:2", "--soak 1h");
    first.until_updated();
    for mut shop in [completed, first] {
        shop.world.set_crashing(CANARY, "2", true);
        shop.drive(60);
        assert_eq!(
            (shop.canary().state, shop.canary().reverted),
            (State::Failing, false)
        );
    }
}

#[test]
fn a_way_back_that_is_refused_is_tried_again_each_minute_while_the_tills_are_down() {
    let mut shop = soaking("");
    shop.refuses = |write| matches!(write, Write::Deployment { .. });
    shop.world.set_crashing(CANARY, "2", true);
    shop.drive(150);
    assert_eq!(shop.evidence.refusals.len(), 3);
    shop.refuses = |_| false;
    shop.drive(60);
    assert_eq!(shop.releases(), "1 1 1");
}

#[test]
fn a_rollback_that_is_refused_on_a_store_that_serves_waits_for_a_person() {
    let mut shop = soaking("");
    shop.refuses = |write| matches!(write, Write::Deployment { .. });
    shop.ask(Intent::RollBackRelease);
    shop.drive(300);
    assert_eq!(shop.evidence.refusals.len(), 1);
    shop.refuses = |_| false;
    assert_says(&shop.ask(Intent::RollBackRelease), "1 store yet to go back");
    shop.drive(30);
    assert_eq!(shop.releases(), "1 1 1");
}

#[test]
fn a_halt_rolls_the_release_back_only_if_that_was_asked_for_and_a_pause_never_does() {
    for (how, phase, releases) in [
        ("rollback", Phase::RolledBack, "1 1 1"),
        ("revert", Phase::Halted, "2 1 1"),
    ] {
        let mut shop = Shop::installed(Strategy::Surge);
        shop.world.set_crashing(SECOND, "2", true);
        shop.release("pos:2", &format!("--on-failure {how}"));
        shop.ask(Intent::Pause);
        shop.drive(10);
        shop.ask(Intent::Resume { force: false });
        shop.until(SECOND, State::Failing);
        assert_eq!(shop.status().is_mending(), how == "rollback");
        shop.drive(60);
        assert_eq!(
            (shop.status().phase, shop.releases().as_str()),
            (phase, releases)
        );
        assert!(!shop.status().is_mending());
    }
}

#[test]
fn under_a_brake_a_driver_is_needed_until_a_store_that_it_has_begun_on_serves_again() {
    for (how, is_needed_in_the_gap) in [("revert", true), ("keep", false)] {
        let mut shop = Shop::installed(Strategy::KillFirst);
        shop.release(
            "pos:2-unready",
            &format!("--pre-pull never --on-failure {how}"),
        );
        shop.until_admitted(CANARY);
        assert!(!shop.status().is_mending());
        assert_says(
            &shop.ask(Intent::Pause),
            "1 store already updating, to finish: store-0001",
        );
        assert!(shop.status().is_mending());
        shop.drive(10);
        assert_eq!(shop.status().is_mending(), is_needed_in_the_gap);
        shop.ask(Intent::Hold(only(CANARY)));
        assert!(!shop.status().is_mending());
    }
}

#[test]
fn a_revert_keeps_the_last_lines_of_the_container_that_crashed() {
    let mut shop = soaking("");
    shop.world.set_crashing(CANARY, "2", true);
    shop.wait(5);
    assert!(shop.status().is_mending());
    let step = engine::step(
        &shop.stored(),
        &shop.world.fleet,
        &shop.evidence,
        shop.world.now,
    );
    let [log] = step.logs_to_keep.try_into().unwrap();
    let container = crate::rollout::health::container_to_blame(log.pod.as_ref().unwrap()).unwrap();
    assert_eq!((&*log.store, &*container.image), (CANARY, "pos:2"));
}

#[test]
fn a_retry_replaces_the_pod_that_never_came_up_and_leaves_the_one_that_serves() {
    let mut shop = Shop::installed(Strategy::Surge);
    let serving = shop.newest_pod(CANARY);
    shop.release("pos:2-unready", "");
    shop.drive(610);
    let failed = shop.newest_pod(CANARY);
    shop.is_refused(Intent::Resume { force: false }, "1 store failed, 0 allowed");
    shop.ask(Intent::Retry(None));
    shop.drive(10);
    let pods = shop.pods_on(CANARY);
    assert!(pods.len() == 2 && pods.contains(&serving) && !pods.contains(&failed));
}

#[test]
fn a_surge_is_withdrawn_from_an_offline_store_before_it_returns() {
    let mut shop = Shop::installed(Strategy::Surge);
    let serving = shop.newest_pod(CANARY).meta.uid;
    shop.release("pos:2-unready", "");
    shop.drive(10);
    shop.world.set_online(CANARY, false);
    assert_says(
        &shop.ask(Intent::RollBackRelease),
        "1 store offline, to finish on return",
    );
    assert!(shop.drive_until(30, |shop| !shop.status().wants_driver()));
    assert_eq!(
        (shop.status().phase, shop.releases().as_str()),
        (Phase::RolledBack, "1 1 1")
    );
    let pods = shop.pods_on(CANARY).into_iter();
    let live: Vec<String> = pods
        .filter(|pod| pod.is_live())
        .map(|pod| pod.meta.uid)
        .collect();
    assert_eq!(live, [serving]);
}

#[test]
fn a_new_release_withdraws_an_unfinished_surge_and_leaves_every_other_store_as_it_is() {
    for (strategy, pods) in [
        (Strategy::Surge, "pos:1"),
        (Strategy::KillFirst, "pos:2-unready"),
    ] {
        let mut shop = Shop::installed(strategy);
        shop.release("pos:2-unready", "");
        shop.drive(30);
        let words = shop.start(plain("pos:3"), "");
        assert_eq!(
            words.contains("1 store still to be taken back"),
            strategy == Strategy::Surge
        );
        shop.drive(30);
        let [pod] = shop.pods_on(CANARY).try_into().unwrap();
        assert_eq!(pod.containers[0].image, pods);
    }

    let mut shop = soaking("");
    shop.ask(to_stage(2, true));
    shop.until_admitted(SECOND);
    let started = shop.world.started.clone();
    shop.start(plain("pos:3"), "");
    shop.drive(30);
    assert_eq!(
        (shop.releases().as_str(), &shop.world.started),
        ("2 1 1", &started)
    );
    assert_says(
        &shop.ask(Intent::RollBack(only(CANARY))),
        "1 store back to release 1",
    );
}

#[test]
fn a_store_that_was_away_catches_up_with_the_last_release_that_was_not_rolled_back() {
    for (intent, releases) in [
        (start_of(plain("pos:3"), "").into(), "2 2 2 2"),
        (Intent::RollBackRelease, "1 1 1 1"),
    ] {
        let mut shop = Shop::installed(Strategy::Surge);
        shop.world.set_online(THIRD, false);
        shop.release("pos:2", "");
        shop.complete();
        shop.world.open_store(4);
        shop.ask(intent);
        shop.world.set_online(THIRD, true);
        shop.drive(60);
        assert_eq!(shop.releases(), releases);
    }
}

/// The canary has its earlier template back, and both pods. Also returns the old one, which is not ready.
fn withdrawing_a_surge() -> (Shop, Pod) {
    let mut shop = Shop::installed(Strategy::Surge);
    let mut old = shop.newest_pod(CANARY);
    shop.release("pos:2-unready", "");
    shop.drive(10);
    // The controller stops nothing while the old pod is not ready.
    old.ready = false;
    shop.world.fleet.pods.apply(Change::Put(old.clone()));
    shop.ask(Intent::RollBackRelease);
    shop.step();
    shop.step();
    shop.wait(1);
    (shop, old)
}

#[test]
fn a_rollback_stops_the_withdrawn_pod_only_if_it_does_not_work_or_its_offline_store_has_another() {
    for (is_online, old_works, is_stopped) in [
        (true, true, false),
        (true, false, false),
        (false, true, true),
        (false, false, false),
    ] {
        let (mut shop, mut old) = withdrawing_a_surge();
        shop.set_ready(CANARY, true);
        old.worked = old_works;
        shop.world.fleet.pods.apply(Change::Put(old));
        shop.world.set_online(CANARY, is_online);
        let scales = |write: &Write| matches!(write, Write::ScaleToZero { .. });
        assert_eq!(
            shop.writes().iter().any(scales),
            is_stopped,
            "{is_online} {old_works}"
        );
    }
}

#[test]
fn a_retry_comes_before_a_revert_only_if_it_can_be_made_now() {
    for (seconds, is_reverted) in [(5, false), (3600, true)] {
        let mut shop = soaking("--window 09:00-09:30");
        shop.world.set_crashing(CANARY, "2", true);
        shop.wait(30);
        let mut record = shop.stored();
        let admission = record.stores.find_mut(CANARY).unwrap().admission.as_mut();
        admission.unwrap().advance(Transition::Retry);
        record.release.spec.settings.max_failed = "9".parse().unwrap();
        demo::store(&mut shop.world, record).unwrap();
        shop.wait(seconds);
        assert_eq!(shop.canary().reverted, is_reverted);
    }
}

#[test]
fn a_superseded_release_reaches_no_store_that_it_had_not_been_written_to() {
    let mut shop = Shop::installed(Strategy::KillFirst);
    shop.world.set_online(THIRD, false);
    shop.release("pos:2", "--stages all --pre-pull never");
    shop.until_admitted(CANARY);
    let started = shop.world.started.clone();
    shop.start(plain("pos:3"), "");
    shop.world.set_online(THIRD, true);
    shop.drive(30);
    assert_eq!(
        (shop.releases().as_str(), &shop.world.started),
        ("1 1 1", &started)
    );
}

#[test]
fn a_rollback_gives_nothing_to_a_joiner_that_only_the_withdrawn_release_was_for() {
    let mut shop = Shop::running(4, plain("pos:1"), "--fleet example.com/hardware=mk3");
    shop.world.set_online(THIRD, false);
    shop.release("pos:2", "--fleet off --stages all");
    shop.complete();
    shop.world.open_store(10);
    shop.ask(Intent::RollBackRelease);
    shop.world.set_online(THIRD, true);
    shop.drive(30);
    assert_eq!(shop.releases(), "1 1 - 1 -");
}

#[test]
fn a_rollback_names_the_stores_that_it_leaves_on_a_superseded_release() {
    let mut shop = soaking("");
    shop.start(plain("pos:3"), "");
    shop.ask(by_name(THIRD));
    shop.drive(30);
    let words = shop.ask(Intent::RollBackRelease);
    assert_says(
        &words,
        "1 store left on a superseded release, to roll back with --nodes: store-0001",
    );
    assert!(!words.contains("no store is rolled back"));
}

/// Release 1 serves on two of the three stores, and never completes.
fn half_installed(flags: &str) -> Shop {
    let mut shop = Shop::empty(3);
    shop.start(plain("pos:1"), &format!("{WAVES} {flags}"));
    shop.promote(2);
    shop.drive(60);
    assert_eq!(shop.releases(), "1 1 -");
    shop
}

#[test]
fn a_rollback_returns_a_store_to_the_superseded_release_where_none_has_completed() {
    let mut shop = half_installed("");
    shop.release("pos:2", "");
    shop.complete();
    let words = shop.ask(Intent::RollBackRelease);
    assert_says(&words, "2 stores back to release 1");
    assert_says(&words, "REMOVES the workload: store-0003");
    shop.drive(60);
    assert_eq!(shop.releases(), "1 1 -");
    assert_eq!(shop.stored().release_in_force().unwrap().number.0, 1);
}

#[test]
fn a_store_returns_to_the_last_of_the_superseded_releases_that_it_ran() {
    let mut shop = half_installed("");
    for (image, stage) in [("pos:2", 1), ("pos:3", 2)] {
        shop.start(plain(image), WAVES);
        shop.promote(stage);
        shop.drive(120);
    }
    assert_eq!(shop.releases(), "3 3 -");
    shop.ask(Intent::RollBackRelease);
    shop.drive(60);
    assert_eq!(shop.releases(), "2 1 -");
}

#[test]
fn a_bad_release_stops_no_till_that_served_on_an_unfinished_first_one() {
    for flags in ["--strategy kill-first", "--on-failure rollback"] {
        let mut shop = half_installed(flags);
        shop.world.set_crashing(CANARY, "2", true);
        shop.release("pos:2", WAVES);
        shop.drive(120);
        assert_eq!(shop.releases(), "1 1 -", "{flags}");
        assert!(shop.canary().serving, "{flags}");
    }
}

#[test]
fn a_rollback_does_not_advise_emptying_a_store_that_the_release_never_reached() {
    let mut shop = half_installed("");
    shop.start(plain("pos:2"), WAVES);
    shop.promote(1);
    shop.until_updated();
    let words = shop.ask(Intent::RollBackRelease);
    assert_says(&words, "1 store back to release 1");
    assert!(!words.contains("--nodes"), "{words}");
}

#[test]
fn a_rollback_leaves_the_withdrawn_pod_to_the_controller_while_the_old_one_seems_ready() {
    let (mut shop, mut old) = withdrawing_a_surge();
    let scales = |write: &Write| matches!(write, Write::ScaleToZero { .. });
    assert!(shop.writes().iter().any(scales));

    old.ready = true;
    shop.world.fleet.pods.apply(Change::Put(old));
    assert!(!shop.writes().iter().any(scales));
}

#[test]
fn a_rollback_stops_no_pod_while_the_view_lacks_the_pod_that_is_to_take_its_place() {
    let (mut shop, old_pod) = withdrawing_a_surge();
    shop.world.fleet.apply(Event::Pod(Change::Gone(old_pod)));
    assert_eq!(shop.writes(), []);
}
