//! Whose fault it is, case by case. `tests/kubelet` shows the same on real kubelets.

use jiff::SignedDuration;
use serde_json::json;

use super::shop::{CANARY, Shop, TICK, template};
use crate::demo::ROLLOUT;
use crate::fleet::write::Kind;
use crate::fleet::{ReleaseNumber, Template, Write};
use crate::rollout::engine::{Gate, Phase, State};
use crate::rollout::health::Fault;
use crate::rollout::intent::Intent;
use crate::rollout::spec::{Stage, Strategy};

impl Shop {
    fn dead_pods(&self) -> usize {
        self.world.fleet.pods.iter().filter(|pod| pod.ended).count()
    }

    /// Whether the cluster makes no pod for a while, with no driver.
    fn is_quiet(&mut self) -> bool {
        self.wait(2);
        let pods = self.world.fleet.pods.len();
        self.wait(10);
        self.world.fleet.pods.len() == pods && self.dead_pods() < 10
    }
}

#[test]
fn a_release_with_no_probe_that_exits_after_20_seconds_stops_at_the_first_store() {
    let mut shop = Shop::installed(Strategy::Auto);
    shop.release("pos:2-late", "");
    shop.drive(10);
    assert!(matches!(
        shop.status().gate(),
        Some(Gate::Uptime {
            stage: Stage(1),
            ..
        })
    ));
    shop.drive(120);
    assert_eq!(
        (shop.states().as_str(), shop.status().phase),
        ("failing waiting waiting", Phase::Halted)
    );
    assert_eq!(
        (shop.canary().running, shop.canary().fault),
        (Some(ReleaseNumber(1)), Some(Fault::Release))
    );
}

#[test]
fn a_first_install_a_probe_or_off_needs_no_minimum_uptime() {
    let uptime = |shop: &Shop| {
        shop.status()
            .record
            .min_uptime()
            .map(|uptime| uptime.to_string())
    };
    let mut shop = Shop::installed(Strategy::Auto);
    assert_eq!(uptime(&shop), None);
    shop.start(template("pos:2", json!({})), "");
    assert_eq!(
        (
            uptime(&shop).as_deref(),
            shop.status().record.storage.requires.len()
        ),
        (Some("30s"), 0)
    );
    let probed =
        json!({"spec": {"containers": [{"name": "pos", "image": "pos:3", "readinessProbe": {}}]}});
    shop.start(probed.into(), "");
    assert_eq!(uptime(&shop), None);
    shop.start(template("pos:4", json!({})), "--min-uptime off");
    assert_eq!(
        (uptime(&shop), shop.status().record.storage.requires.clone()),
        (None, ["min-uptime".to_owned()].into())
    );
}

#[test]
fn a_crash_after_completion_shows_with_no_driver_although_the_pod_is_ready_again() {
    let mut shop = Shop::installed(Strategy::Auto);
    shop.release("pos:2-late", "--min-uptime off");
    assert!(shop.drive_until(19, |shop| {
        shop.stored().newest_complete().unwrap().number == ReleaseNumber(2)
    }));
    shop.wait(25);
    let canary = shop.canary();
    assert_eq!(
        (canary.state, canary.serving, canary.counted),
        (State::Failing, true, true)
    );
    shop.start(template("pos:3", json!({})), "");
    assert_eq!(shop.canary().state, State::Failing);
    assert!(
        shop.status()
            .failures()
            .to_string()
            .ends_with("failing on another release")
    );
}

#[test]
fn one_restart_stands_until_a_retry_and_after_completion_until_the_store_has_long_been_up() {
    let crash_once = |shop: &mut Shop| {
        shop.world.set_crashing(CANARY, "2", true);
        shop.world.advance_to(shop.world.now + TICK);
        shop.world.set_crashing(CANARY, "2", false);
        shop.wait(2);
    };
    let mut shop = Shop::installed(Strategy::Auto);
    shop.release("pos:2", "");
    shop.until_updated();
    crash_once(&mut shop);
    shop.drive(3600);
    assert_eq!(
        (shop.reason().as_str(), shop.canary().serving),
        ("restarted after exit code 1", true)
    );
    shop.ask(Intent::Retry(None));
    shop.drive(10);
    let brake = shop.status().record.brake.clone().unwrap().to_string();
    assert_eq!(
        brake,
        "halted: 1 store failed, 0 allowed: store-0001 (restarted after exit code 1); store-0001 has since come up"
    );
    shop.ask(Intent::Resume { force: false });
    shop.drive(200);
    assert_eq!(shop.status().phase, Phase::Complete);

    let pod = shop.newest_pod(CANARY);
    shop.world.stop_pod(&pod.meta.uid);
    shop.drive(10);
    crash_once(&mut shop);
    shop.drive(590);
    assert_eq!(shop.failed(), 1);
    shop.drive(20);
    assert_eq!((shop.failed(), shop.canary().state), (0, State::Updated));
}

#[test]
fn a_registry_that_is_away_for_a_moment_fails_nothing_and_one_that_stays_away_does() {
    for strategy in [Strategy::Surge, Strategy::KillFirst] {
        let mut shop = Shop::installed(strategy);
        shop.world.set_registry_down(true);
        shop.release("pos:2", "");
        shop.drive(6);
        shop.world.set_registry_down(false);
        shop.drive(200);
        assert_eq!(shop.status().phase, Phase::Complete);

        shop.world.set_registry_down(true);
        shop.release("pos:3", "");
        shop.drive(115);
        assert_eq!(shop.failed(), 0);
        shop.drive(15);
        assert!(
            shop.reason().contains("503") && shop.failed() == 1 && shop.canary().serving,
            "{}",
            shop.reason()
        );
    }
}

#[test]
fn a_missing_tag_fails_at_once() {
    let mut shop = Shop::installed(Strategy::Surge);
    shop.release("pos:2-nopull", "");
    shop.drive(5);
    assert_eq!(
        (shop.failed(), shop.reason().as_str()),
        (1, "ImagePullBackOff: not found")
    );
}

fn with_sysctl() -> Template {
    template(
        "pos:2",
        json!({"securityContext": {"sysctls": [{"name": "net.core.somaxconn", "value": "1024"}]}}),
    )
}

#[test]
fn a_rejected_pod_fails_its_store_which_is_reverted_and_cleared_of_dead_pods() {
    for strategy in [Strategy::Surge, Strategy::KillFirst] {
        let mut shop = Shop::installed(strategy);
        shop.start(with_sysctl(), "");
        shop.promote(3);
        shop.drive(15);
        let canary = shop.canary();
        assert!(
            shop.reason().starts_with("SysctlForbidden") && canary.reverted,
            "{canary:#?}"
        );
        assert_eq!(
            (canary.running, shop.dead_pods(), shop.failed()),
            (Some(ReleaseNumber(1)), 0, 1)
        );
    }
}

#[test]
fn rejections_are_stopped_on_a_store_that_is_not_to_be_reverted() {
    for strategy in [Strategy::Surge, Strategy::KillFirst] {
        let mut shop = Shop::installed(strategy);
        shop.start(with_sysctl(), "--on-failure keep");
        shop.promote(3);
        shop.drive(15);
        assert!(
            shop.is_quiet() && shop.reason().starts_with("SysctlForbidden"),
            "{:#?}",
            shop.canary()
        );
        assert_eq!(
            (shop.canary().serving, shop.dead_pods()),
            (strategy == Strategy::Surge, 0)
        );
        shop.ask(Intent::RollBackRelease);
        shop.drive(15);
        assert_eq!(
            (shop.canary().state, shop.canary().running),
            (State::RolledBack, Some(ReleaseNumber(1)))
        );
    }
}

#[test]
fn three_power_cuts_are_not_the_releases_fault_and_restart_the_soak() {
    let mut shop = Shop::installed(Strategy::KillFirst);
    shop.release("pos:2", "--soak 60s");
    shop.until_updated();
    for _ in 0..3 {
        shop.drive(20);
        shop.world.cut_power(CANARY);
        shop.drive(1);
        assert_eq!(
            (shop.canary().fault, shop.status().not_serving()),
            (Some(Fault::Store), 1)
        );
    }
    shop.drive(58);
    assert_eq!(
        (shop.stage(), shop.failed(), shop.canary().running),
        (1, 0, Some(ReleaseNumber(2)))
    );
    shop.drive(15);
    assert_eq!(shop.stage(), 2);
}

#[test]
fn a_power_cut_that_no_driver_saw_is_no_crash() {
    let mut shop = Shop::installed(Strategy::Auto);
    shop.world.cut_power(CANARY);
    shop.wait(30);
    assert_eq!(shop.states(), "updated updated updated");
}

#[test]
fn interruptions_count_once_they_add_up_to_the_grace() {
    let mut shop = Shop::installed(Strategy::KillFirst);
    shop.release("pos:2", "--soak 1h");
    shop.until_updated();
    for (seconds, failed) in [(170, 0), (140, 1)] {
        shop.world.set_disk_pressure(CANARY, true);
        shop.drive(seconds);
        assert_eq!(shop.failed(), failed);
        shop.world.set_disk_pressure(CANARY, false);
        shop.drive(30);
    }
    assert_eq!(
        shop.reason(),
        "down for 5m in all since its admission, last its node is under disk pressure"
    );
}

#[test]
fn a_driver_ends_the_loop_of_a_template_that_tolerates_pressure_and_the_pod_returns_without_one() {
    let tolerations = json!({"tolerations": [{"operator": "Exists"}]});
    let mut shop = Shop::running(3, template("pos:1", tolerations), "");
    shop.world.set_disk_pressure(CANARY, true);
    shop.wait(5);
    assert!(shop.dead_pods() > 10 && shop.status().wants_driver());
    shop.drive(15);
    assert!(shop.is_quiet());
    let canary = shop.canary();
    assert_eq!(
        (canary.state, canary.fault, canary.serving),
        (State::Blocked, Some(Fault::Store), false)
    );
    shop.world.set_disk_pressure(CANARY, false);
    shop.wait(10);
    assert_eq!(
        (shop.states().as_str(), shop.failed()),
        ("updated updated updated", 0)
    );
}

#[test]
fn a_drained_store_is_blocked_for_as_long_as_it_takes_and_then_soaks_afresh() {
    let mut shop = Shop::installed(Strategy::Auto);
    shop.release("pos:2", "--soak 60s");
    shop.until_updated();
    shop.world.set_drained(CANARY, true);
    shop.drive(3600);
    let canary = shop.canary();
    assert_eq!(
        (canary.state, canary.fault, canary.serving),
        (State::Blocked, Some(Fault::Person), false)
    );
    assert_eq!((shop.failed(), shop.status().not_serving()), (0, 1));
    shop.world.set_drained(CANARY, false);
    shop.drive(55);
    assert_eq!((shop.stage(), shop.failed()), (1, 0));
    shop.drive(15);
    assert_eq!(shop.stage(), 2);
}

#[test]
fn a_pod_that_takes_the_room_between_stop_and_start_is_named() {
    let mut shop = Shop::installed(Strategy::KillFirst);
    shop.release("pos:2", "");
    assert!(shop.drive_until(30, |shop| shop.canary().state == State::Updating));
    shop.world.set_squatter(CANARY, true);
    shop.drive(60);
    assert_eq!(
        (shop.reason().as_str(), shop.failed()),
        ("its room was taken by pod others/squatter", 0)
    );
    assert_eq!(
        (shop.canary().state, shop.canary().fault),
        (State::Blocked, Some(Fault::Store))
    );
    shop.world.set_squatter(CANARY, false);
    shop.drive(200);
    assert_eq!(shop.status().phase, Phase::Complete);
}

#[test]
fn an_annotation_is_no_drift_and_a_drifted_store_is_still_judged() {
    for (is_edited, state) in [(false, State::Updated), (true, State::Drifted)] {
        let mut shop = Shop::installed(Strategy::KillFirst);
        shop.release("pos:2", "--soak 60s");
        shop.until_updated();
        if is_edited {
            shop.world.edit_by_hand(ROLLOUT, CANARY);
        } else {
            shop.world.annotate(ROLLOUT, CANARY);
        }
        shop.drive(20);
        assert_eq!((shop.canary().state, shop.stage()), (state, 1));
        shop.world.set_crashing(CANARY, "2", true);
        shop.drive(20);
        assert_eq!(
            (shop.failed(), shop.canary().reverted, shop.canary().running),
            (1, true, Some(ReleaseNumber(1)))
        );
    }
}

#[test]
fn no_nodes_clock_shortens_or_stretches_a_soak_or_a_deadline() {
    for hours in [-2, 2] {
        let mut shop = Shop::installed(Strategy::Auto);
        shop.world
            .set_clock_skew(CANARY, SignedDuration::from_hours(hours));
        shop.release("pos:2", "--soak 60s");
        shop.until_updated();
        shop.drive(50);
        assert_eq!(shop.stage(), 1);
        shop.drive(15);
        assert_eq!(shop.stage(), 2);

        shop.release("pos:3-unready", "");
        shop.drive(10);
        for online in [false, true] {
            shop.world.set_online(CANARY, online);
            shop.drive(10);
        }
        shop.drive(580);
        assert_eq!(shop.failed(), 0);
        shop.drive(20);
        assert_eq!(shop.reason(), "not updated within 10m: not ready");
    }
}

#[test]
fn a_tag_that_is_pushed_again_closes_the_gate_and_reaches_no_further_store() {
    let mut shop = Shop::installed(Strategy::KillFirst);
    shop.release("pos:2", "");
    shop.until_updated();
    shop.world.push_again("pos:2");
    shop.drive(300);
    let Some(Gate::TagMoved(moved)) = shop.status().gate() else {
        panic!("{:?}", shop.status().gate())
    };
    let stores: Vec<&str> = moved.digests.iter().map(|(_, store)| &**store).collect();
    assert_eq!(
        (stores, shop.states().as_str()),
        (vec![CANARY, "store-0002"], "updated blocked waiting")
    );
}

#[test]
fn a_fetched_image_stays_in_use_until_its_store_has_started_it() {
    let mut shop = Shop::installed(Strategy::KillFirst);
    shop.release("pos:2", "--window 10:00-11:00");
    shop.drive(600);
    let [first] = shop.pull_pods().try_into().unwrap();
    shop.world
        .write(&Write::delete(Kind::Pod, &first.meta))
        .unwrap();
    shop.drive(600);
    let [second] = shop.pull_pods().try_into().unwrap();
    assert!(second.has_its_images() && second.meta.uid != first.meta.uid);
    shop.drive(3600);
    assert_eq!(
        (shop.status().phase, shop.pull_pods().len()),
        (Phase::Complete, 0)
    );
}

#[test]
fn a_pod_that_is_stuck_in_its_pull_does_not_hold_up_the_way_back() {
    let mut shop = Shop::installed(Strategy::KillFirst);
    shop.release("pos:2-stall", "--pre-pull never");
    shop.drive(590);
    assert!(!shop.canary().serving);
    shop.drive(25);
    assert_eq!(
        (shop.canary().reverted, shop.canary().running),
        (true, Some(ReleaseNumber(1)))
    );
}
