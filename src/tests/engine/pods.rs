//! Reports of a kubelet that come at an awkward moment, or in an awkward order.

use jiff::SignedDuration;

use serde_json::json;

use super::shop::{CANARY, Shop, THIRD, assert_says, plain, start_with, template};
use crate::demo::{self, ROLLOUT};
use crate::fleet::node::{Effect, Pressure, Taint};
use crate::fleet::pod::{Cause, Exit};
use crate::fleet::{Change, Event};
use crate::rollout::engine::State;
use crate::rollout::health::Fault;
use crate::rollout::intent::{Intent, Origin, Start};
use crate::rollout::spec::{Strategy, Workload};

fn soaking() -> Shop {
    let mut shop = Shop::installed(Strategy::Surge);
    shop.release("pos:2", "--soak 1h --on-failure keep");
    shop.until_updated();
    shop
}

fn restart(shop: &mut Shop, exit: Exit) {
    shop.report(CANARY, |pod| {
        pod.containers[0].restarts += 1;
        pod.containers[0].last_exit = Some(exit);
    });
}

#[test]
fn a_loss_of_readiness_fails_a_store_during_its_soak_even_if_no_driver_saw_it() {
    for is_seen in [true, false] {
        let mut shop = soaking();
        shop.set_ready(CANARY, !is_seen);
        shop.drive(5);
        assert_eq!(shop.reason(), "lost readiness during the soak");
    }
}

#[test]
fn outside_a_soak_a_store_that_loses_readiness_has_the_deadline_from_when_that_happened() {
    let mut shop = Shop::installed(Strategy::Surge);
    shop.set_ready(CANARY, false);
    let mut deployment = shop.world.fleet.deployments.iter().next().unwrap().clone();
    deployment.unavailable_since = Some(shop.world.now);
    shop.world
        .fleet
        .apply(Event::Deployment(Change::Put(deployment)));
    shop.wait(595);
    assert_eq!(
        (shop.canary().state, shop.canary().is_down()),
        (State::Updating, true)
    );
    shop.drive(10);
    assert_eq!(shop.reason(), "not updated within 10m: not ready");
    shop.set_ready(CANARY, true);
    shop.drive(5);
    assert_eq!((shop.canary().state, shop.failed()), (State::Updated, 0));
}

#[test]
fn a_lost_link_is_no_loss_of_readiness() {
    let mut shop = soaking();
    shop.world.set_online(CANARY, false);
    let since = shop.world.now;
    shop.drive(60);
    let canary = shop.canary();
    assert_eq!(
        (canary.fault, canary.since, canary.serving),
        (Some(Fault::Unknown), Some(since), true)
    );
    shop.world.set_online(CANARY, true);
    shop.drive(60);
    assert_eq!(
        (shop.canary().state, shop.canary().since),
        (State::Updated, None)
    );
}

#[test]
fn a_reboot_excuses_a_restart_whether_the_node_or_the_pod_tells_of_it_first() {
    let new_boot = |shop: &mut Shop| {
        let mut node = shop.world.fleet.nodes.get(CANARY).unwrap().clone();
        node.boot_id = "again".into();
        shop.world.fleet.apply(Event::Node(Change::Put(node)));
    };
    let mut shop = soaking();
    new_boot(&mut shop);
    shop.drive(10);
    assert_eq!(shop.reason(), "starting again after its node rebooted");
    restart(&mut shop, Exit::new(137, "Error"));
    shop.drive(1);
    assert_eq!((shop.canary().state, shop.failed()), (State::Updated, 0));

    let mut shop = soaking();
    restart(&mut shop, Exit::new(255, "Unknown"));
    shop.drive(5);
    new_boot(&mut shop);
    shop.drive(30);
    assert_eq!((shop.canary().state, shop.failed()), (State::Updated, 0));
    restart(&mut shop, Exit::new(137, "OOMKilled"));
    assert_eq!(shop.reason(), "OOMKilled");
}

#[test]
fn the_time_that_a_store_is_dark_before_a_reboot_counts_towards_its_grace() {
    let mut shop = soaking();
    for failed in [0, 1] {
        shop.world.set_online(CANARY, false);
        shop.drive(200);
        shop.world.set_online(CANARY, true);
        shop.world.cut_power(CANARY);
        shop.drive(30);
        assert_eq!(shop.failed(), failed);
    }
}

#[test]
fn what_a_pod_did_before_its_admission_is_not_held_against_the_release() {
    let mut shop = Shop::installed(Strategy::Surge);
    shop.start(plain("pos:1"), "--deadline 5m");
    restart(&mut shop, Exit::new(1, "Error"));
    shop.promote(3);
    shop.complete();
}

#[test]
fn a_pod_that_is_evicted_for_a_limit_of_its_own_fails_its_store_and_one_for_its_nodes_does_not() {
    for (message, fault) in [
        ("Usage of EmptyDir volume exceeds the limit", Fault::Release),
        ("The node was low on resource: memory", Fault::Store),
    ] {
        let mut shop = soaking();
        shop.report(CANARY, |pod| {
            (pod.ended, pod.ready, pod.worked) = (true, false, false);
            pod.end_cause = Some(Box::new(Cause::new("Evicted", message)));
        });
        assert_eq!(shop.reason(), format!("Evicted: {message}"));
        assert_eq!(shop.canary().fault, Some(fault));
    }
}

#[test]
fn a_persons_taint_blocks_a_store_and_its_deadline_begins_when_that_is_lifted() {
    let mut shop = Shop::installed(Strategy::Surge);
    shop.release("pos:2-unready", "");
    shop.until_admitted(CANARY);
    let taint = Taint {
        key: "repairs".into(),
        value: String::new(),
        effect: Effect::NoSchedule,
    };
    shop.world.edit_node(CANARY, |node| node.taints.push(taint));
    shop.drive(3600);
    assert_says(&shop.reason(), "its node has the taint repairs");
    shop.world.edit_node(CANARY, |node| node.taints.clear());
    shop.drive(590);
    assert_eq!(shop.failed(), 0);
    shop.drive(20);
    assert_eq!(shop.failed(), 1);
}

#[test]
fn a_store_is_updated_only_once_its_pod_has_been_ready_for_min_ready_seconds() {
    let mut shop = Shop::installed(Strategy::KillFirst);
    let workload = Workload {
        template: plain("pos:2"),
        min_ready_seconds: 60,
        ..Workload::default()
    };
    shop.ask(Start {
        origin: Origin::Manifest(workload.into()),
        ..start_with("")
    });
    shop.promote(1);
    shop.drive(55);
    assert_eq!(shop.reason(), "ready, but not yet for minReadySeconds");
    shop.drive(20);
    assert_eq!(shop.canary().state, State::Updated);
}

#[test]
fn an_old_pod_that_the_controller_keeps_past_min_ready_seconds_is_stopped() {
    let mut shop = Shop::installed(Strategy::Surge);
    let workload = Workload {
        template: plain("pos:2-unready"),
        min_ready_seconds: 60,
        ..Workload::default()
    };
    shop.ask(Start {
        origin: Origin::Manifest(workload.into()),
        ..start_with("")
    });
    shop.promote(1);
    shop.drive(10);
    shop.world
        .set_clock_skew(CANARY, SignedDuration::from_hours(2));
    shop.set_ready(CANARY, true);
    shop.drive(68);
    assert_eq!(
        (shop.reason().as_str(), shop.pods_on(CANARY).len()),
        ("the old pod is still there", 2)
    );
    shop.drive(10);
    assert_eq!(
        (shop.canary().state, shop.pods_on(CANARY).len()),
        (State::Updated, 1)
    );
}

#[test]
fn an_edit_frees_the_slot_and_has_no_deadline_while_the_store_serves() {
    let mut shop = Shop::installed(Strategy::Surge);
    shop.release("pos:2-unready", "");
    shop.drive(10);
    shop.world.edit_by_hand(ROLLOUT, CANARY);
    shop.drive(700);
    let canary = shop.canary();
    assert_eq!(
        (canary.state, canary.fault, shop.failed()),
        (State::Drifted, Some(Fault::Person), 0)
    );
    assert!(!shop.stored().stores[0].is_in_flight());
}

#[test]
fn a_waived_store_shows_as_failing_only_while_its_failure_can_be_seen() {
    let mut shop = soaking();
    shop.world.set_crashing(CANARY, "2", true);
    shop.drive(5);
    assert_says(
        &shop.ask(Intent::Resume { force: true }),
        "waiving 1 failure",
    );
    assert_eq!((shop.canary().state, shop.failed()), (State::Failing, 0));
    shop.world.set_online(CANARY, false);
    assert_eq!(
        (shop.canary().state, shop.canary().fault),
        (State::Offline, Some(Fault::Store))
    );
    shop.world.set_online(CANARY, true);
    shop.world.set_crashing(CANARY, "2", false);
    shop.drive(60);
    assert_eq!(shop.canary().state, State::Updated);
}

#[test]
fn a_pod_that_ended_before_the_admission_is_not_held_against_it() {
    let mut shop = Shop::installed(Strategy::Surge);
    shop.release("pos:1", "--deadline 5m");
    shop.complete();
    let mut long_ago = shop.newest_pod(CANARY);
    long_ago.meta.created -= SignedDuration::from_hours(1);
    shop.add_dead_pod(&long_ago, "dead", "its volume exceeds the limit");
    assert_eq!(shop.canary().state, State::Updated);
}

#[test]
fn a_pod_that_is_unready_while_its_containers_are_not_has_only_lost_its_link() {
    let mut shop = soaking();
    shop.report(CANARY, |pod| pod.ready = false);
    shop.drive(5);
    shop.set_ready(CANARY, true);
    shop.drive(5);
    assert_eq!((shop.canary().state, shop.failed()), (State::Updated, 0));
}

#[test]
fn a_reboot_excuses_a_crash_loop_only_for_the_grace() {
    let mut shop = Shop::installed(Strategy::Surge);
    shop.world.cut_power(CANARY);
    shop.world.set_crashing(CANARY, "1", true);
    shop.drive(295);
    assert_eq!(shop.canary().fault, Some(Fault::Store));
    shop.drive(10);
    assert_eq!(shop.reason(), "CrashLoopBackOff");
}

#[test]
fn a_store_that_the_next_stage_does_not_rest_on_may_lose_readiness_during_a_soak() {
    let mut shop = soaking();
    shop.set_ready(THIRD, false);
    shop.drive(5);
    assert_eq!(shop.store(THIRD).fault, None);
}

#[test]
fn pressure_excuses_a_pod_that_has_run_and_not_one_that_never_got_its_image() {
    for (image, state) in [
        ("pos:2-unready", State::Blocked),
        ("pos:2-stall", State::Updating),
    ] {
        let mut shop = Shop::installed(Strategy::Surge);
        shop.release(image, "");
        shop.drive(10);
        shop.world
            .edit_node(CANARY, |node| node.pressure = Some(Pressure::Memory));
        assert_eq!(shop.canary().state, state);
        assert_eq!(shop.status().unsettled(), 1);
    }
}

#[test]
fn an_image_that_the_last_release_had_too_may_differ_between_stores() {
    let mut shop = Shop::installed(Strategy::Surge);
    shop.world.push_again("pos:1");
    shop.world.open_store(4);
    shop.drive(30);
    shop.release_of(template("pos:1", json!({"hostname": "till"})), "");
    shop.complete();
}

#[test]
fn a_crash_that_version_0_1_0_recorded_still_stands() {
    let mut shop = soaking();
    restart(&mut shop, Exit::new(1, "Error"));
    shop.drive(5);
    let mut record = shop.stored();
    record
        .stores
        .find_mut(CANARY)
        .unwrap()
        .admission
        .as_mut()
        .unwrap()
        .observations = None;
    demo::store(&mut shop.world, record).unwrap();
    shop.drive(5);
    assert_eq!(
        (shop.failed(), shop.reason().as_str()),
        (1, "restarted after exit code 1")
    );
}

#[test]
fn a_view_that_has_yet_to_see_the_pod_come_up_finds_no_loss_of_readiness() {
    let mut shop = Shop::installed(Strategy::Surge);
    shop.release("pos:2-slow", "--soak 1h");
    let is_starting = |shop: &Shop| shop.pods_on(CANARY).len() == 2;
    assert!(shop.drive_until(30, is_starting));
    let as_it_was = shop.newest_pod(CANARY);
    assert!(!as_it_was.ready);
    shop.until_updated();
    let before = shop.stored();

    shop.world.fleet.apply(Event::Pod(Change::Put(as_it_was)));
    shop.drive(5);
    assert_eq!(shop.stored(), before);
}

#[test]
fn a_crash_that_is_due_to_lapse_wakes_no_driver_while_its_pod_is_unready() {
    let mut shop = Shop::installed(Strategy::Surge);
    restart(&mut shop, Exit::new(1, "Error"));
    shop.drive(5);
    shop.report(CANARY, |pod| pod.ready = false);
    shop.wait(3600);
    assert_eq!(shop.canary().state, State::Failing);
    assert!(shop.status().due.is_none_or(|due| due > shop.world.now));
}

#[test]
fn a_store_that_is_edited_before_it_comes_up_is_still_reverted_at_its_deadline() {
    let mut shop = Shop::installed(Strategy::KillFirst);
    shop.release("pos:2-unready", "--deadline 1m");
    shop.drive(30);
    shop.world.edit_by_hand(ROLLOUT, CANARY);
    shop.drive(120);
    assert_eq!((shop.releases().as_str(), shop.failed()), ("1 1 1", 1));
}

#[test]
fn a_store_that_was_scaled_to_zero_has_its_whole_deadline_once_it_is_scaled_up() {
    let scale_to = |shop: &mut Shop, replicas| {
        let mut deployment = shop.world.fleet.deployments.iter().next().unwrap().clone();
        deployment.replicas = replicas;
        deployment.generation += 1;
        shop.world.fleet.deployments.apply(Change::Put(deployment));
    };
    let mut shop = Shop::installed(Strategy::Surge);
    let pod = shop.newest_pod(CANARY);
    scale_to(&mut shop, 0);
    shop.world.fleet.pods.apply(Change::Gone(pod));
    shop.drive(3600);
    assert_eq!((shop.canary().state, shop.failed()), (State::Drifted, 0));

    scale_to(&mut shop, 1);
    shop.drive(590);
    assert_eq!(shop.failed(), 0, "{}", shop.reason());
    shop.drive(20);
    assert_says(&shop.reason(), "not updated within 10m");
}

#[test]
fn a_pods_version_leaves_the_record_once_no_view_can_lag_that_far() {
    let mut shop = soaking();
    let readiness = |shop: &Shop| {
        let admission = shop.stored().stores[0].admission.clone().unwrap();
        admission.observations.unwrap().readiness.unwrap()
    };
    assert!(readiness(&shop).version.is_some());
    shop.wait(30);
    shop.step();
    assert_eq!(readiness(&shop).version, None);
}
