//! Taking stores over from a DaemonSet, and handing them back. `tests/cluster` shows it on the real controller.

use serde_json::json;

use super::shop::{
    CANARY, SECOND, Shop, THIRD, WAVES, assert_says, only, plain, start_of, template,
};
use crate::demo::ROLLOUT;
use crate::fleet::write::Kind;
use crate::fleet::{Change, Event, PlainWorkload, Pod, Write};
use crate::rollout::engine::handover::Premise;
use crate::rollout::engine::{self, Phase, State};
use crate::rollout::intent::{Intent, Start};
use crate::rollout::record::{CLAIM, FENCE};
use crate::rollout::spec::Strategy;
use crate::tests::daemon_set::DaemonSet;

fn adopting(image: &str, name: &str) -> Start {
    Start {
        adopt: Some((Kind::DaemonSet, name.to_owned())),
        ..start_of(plain(image), &format!("{WAVES} --min-uptime off"))
    }
}

fn eject() -> Intent {
    Intent::Eject(ROLLOUT.to_owned())
}

fn tamper(daemon_set: &mut PlainWorkload) {
    daemon_set.set_replicas(7);
}

fn remove_claim(daemon_set: &mut PlainWorkload) {
    daemon_set.annotate(CLAIM, None);
}

impl Shop {
    /// Release 1 is planned, on three stores that run a DaemonSet.
    pub fn adopted(image: &str, surges: bool) -> Self {
        let mut shop = Self::empty(3);
        let daemon_set = DaemonSet::new(&shop.world, surges);
        daemon_set.show_in(&mut shop.world.fleet);
        shop.daemon_set = Some(daemon_set);
        assert_says(
            &shop.ask(adopting(image, ROLLOUT)),
            "daemonset/pos is release 0 on 3 nodes",
        );
        shop
    }

    fn daemon_set(&mut self) -> &mut DaemonSet {
        self.daemon_set.as_mut().unwrap()
    }

    fn edit_daemon_set(&mut self, edit: fn(&mut PlainWorkload)) {
        let daemon_set = self.daemon_set.as_mut().unwrap();
        daemon_set.edit(edit);
        daemon_set.show_in(&mut self.world.fleet);
    }

    fn delete_daemon_set(&mut self) {
        self.daemon_set = None;
        self.world
            .fleet
            .apply(Event::DaemonSet(Change::Listed(Vec::new())));
        self.world
            .fleet
            .apply(Event::PlainPod(Change::Listed(Vec::new())));
    }

    /// Under surge no store is ever without a pod that serves. Otherwise none ever has two pods.
    #[track_caller]
    fn drive_safely(&mut self, surges: bool) {
        let is_harmed = |shop: &Self, store: &str| {
            let mut pods = shop.pods_on(store);
            pods.extend(shop.daemon_set.as_ref().unwrap().pods.get(store).cloned());
            if surges {
                !pods.iter().any(Pod::is_serving)
            } else {
                pods.len() > 1
            }
        };
        let harm = |shop: &Self| {
            [CANARY, SECOND, THIRD]
                .iter()
                .any(|store| is_harmed(shop, store))
        };
        assert!(!self.drive_until(60, harm), "{}", self.states());
    }
}

#[test]
fn stores_change_hands_one_stage_at_a_time_and_a_rollback_restores_the_daemon_set() {
    for surges in [true, false] {
        let mut shop = Shop::adopted("pos:1", surges);
        assert_eq!(shop.writes(), []);
        for (stage, releases) in [(1, "1 0 0"), (2, "1 1 0")] {
            shop.promote(stage);
            shop.drive_safely(surges);
            assert_eq!(
                (shop.releases().as_str(), shop.daemon_set().pods.len()),
                (releases, 3 - stage)
            );
        }
        shop.ask(Intent::RollBackRelease);
        shop.drive_safely(surges);
        assert_eq!(
            (shop.releases().as_str(), shop.status().phase),
            ("0 0 0", Phase::RolledBack)
        );
        assert!(shop.daemon_set().is_restored() && !shop.status().wants_driver());
        assert_eq!(shop.daemon_set().started, [CANARY, SECOND]);
        assert_eq!(shop.world.fleet.deployments.len(), 0);
    }
}

#[test]
fn a_pod_that_was_made_during_the_adoption_is_not_restarted_at_its_end() {
    let mut shop = Shop::adopted("pos:1", true);
    shop.promote(1);
    shop.drive(30);
    shop.daemon_set().evict(THIRD);
    shop.drive(10);
    shop.ask(Intent::RollBackRelease);
    shop.drive_safely(true);
    assert_eq!(shop.daemon_set().started, [THIRD, CANARY]);
}

#[test]
fn the_adopted_pod_stays_beside_a_surge_that_fails_and_returns_after_a_gap_that_does() {
    for (surges, restarts) in [(true, 0), (false, 1)] {
        let mut shop = Shop::adopted("pos:1-crash", surges);
        shop.promote(3);
        shop.drive_safely(surges);
        assert_eq!(
            (shop.releases().as_str(), shop.status().phase),
            ("0 0 0", Phase::Halted)
        );
        assert_eq!(shop.daemon_set().started.len(), restarts);
    }
}

#[test]
fn a_store_that_is_held_or_refused_before_its_write_keeps_the_adopted_pod() {
    let mut held = Shop::adopted("pos:1", false);
    held.promote(1);
    held.until_admitted(CANARY);
    held.ask(Intent::Hold(only(CANARY)));
    let mut refused = Shop::adopted("pos:1", true);
    refused.refuses = |write| write.target().0 == Kind::Deployment;
    refused.promote(1);
    for mut shop in [held, refused] {
        shop.drive_safely(true);
        assert_eq!(shop.releases(), "0 0 0");
    }
}

#[test]
fn a_node_that_joins_gets_the_daemon_sets_pod_until_its_wave() {
    let mut shop = Shop::adopted("pos:1", true);
    shop.promote(1);
    shop.drive(30);
    shop.world.open_store(4);
    shop.drive(30);
    assert_eq!(
        (shop.releases().as_str(), shop.world.fleet.deployments.len()),
        ("1 0 0 0", 1)
    );
    shop.promote(3);
    shop.complete();
    shop.ask(Intent::RollBackRelease);
    shop.drive(60);
    assert_eq!(shop.releases(), "0 0 0 0");
}

#[test]
fn somebody_elses_change_halts_the_rollout_until_a_person_accepts_it() {
    for (stage, change) in [(0, tamper as fn(&mut _)), (1, tamper), (1, remove_claim)] {
        let mut shop = Shop::adopted("pos:1", true);
        if stage > 0 {
            shop.promote(stage);
        }
        shop.drive(30);
        shop.edit_daemon_set(change);
        shop.drive(10);
        assert_eq!(
            shop.last_event(),
            "Halt: daemonset/pos was changed by someone else"
        );
        assert!(shop.status().is_stuck_on_tampering() && shop.writes().is_empty());
        shop.is_refused(
            Intent::Resume { force: false },
            "roll back, or go on with --force",
        );
        shop.ask(Intent::Resume { force: true });
        shop.promote(3);
        shop.complete();
    }
}

#[test]
fn a_store_keeps_its_own_pod_while_a_changed_daemon_set_cannot_take_it_back() {
    for surges in [true, false] {
        let mut shop = Shop::adopted("pos:1", surges);
        shop.promote(1);
        shop.drive(30);
        shop.ask(Intent::RollBackRelease);
        shop.until_admitted(CANARY);
        shop.edit_daemon_set(tamper);
        shop.drive(700);
        assert_says(&shop.reason(), "cannot take it back");
        assert_eq!(shop.releases(), "1 0 0");
        assert!(shop.status().is_stuck_on_tampering());
    }
}

#[test]
fn deleting_the_daemon_set_halts_a_rollout_that_relies_on_it_and_ends_an_adoption_that_is_complete()
{
    let mut shop = Shop::adopted("pos:1", true);
    shop.delete_daemon_set();
    shop.drive(10);
    assert_eq!(shop.last_event(), "Halt: daemonset/pos was deleted");

    let mut shop = Shop::adopted("pos:1", true);
    shop.promote(3);
    shop.complete();
    shop.ask(adopting("pos:1", ROLLOUT));
    shop.is_refused(adopting("pos:2", "other"), "only a first release can adopt");
    shop.delete_daemon_set();
    shop.complete();
    assert_eq!(shop.stored().adoption, None);
}

#[test]
fn an_eject_hands_every_store_to_the_daemon_set_and_lets_nothing_else_in_between() {
    let mut shop = Shop::adopted("pos:1", true);
    shop.is_refused(eject(), "only a complete one is handed over");
    shop.world.set_online(THIRD, false);
    shop.promote(3);
    shop.complete();
    shop.is_refused(eject(), "the stores that never got it: store-0003");
    shop.world.set_online(THIRD, true);
    shop.complete();
    shop.is_refused(
        Intent::Eject("other".to_owned()),
        "pos still has daemonset/pos",
    );
    shop.ask(Intent::Hold(only(SECOND)));
    shop.is_refused(eject(), "the drifted or failing: store-0002");
    shop.ask(Intent::Unhold(None));

    assert_says(&shop.ask(eject()), "Hand release 1 of pos to daemonset/pos");
    shop.is_refused(Intent::RollBackRelease, "pos is being ejected");
    shop.is_refused(start_of(plain("pos:2"), ""), "pos is being ejected");
    shop.drive_safely(true);
    assert_eq!(
        (shop.releases().as_str(), shop.world.fleet.deployments.len()),
        ("0 0 0", 0)
    );
    let object = shop.world.fleet.daemon_sets.get(ROLLOUT).unwrap();
    assert_eq!(object.template().images(), [("pos", "pos:1")]);
    assert_eq!(object.annotation(CLAIM), None);
}

#[test]
fn an_eject_makes_a_new_daemon_set_but_takes_no_strangers_and_no_store_details() {
    let mut shop = Shop::installed(Strategy::Surge);
    DaemonSet::new(&shop.world, true).show_in(&mut shop.world.fleet);
    shop.is_refused(eject(), "daemonset/pos exists, and is not this rollout's");
    shop.ask(Intent::Eject("tills".to_owned()));
    let [write] = shop.writes().try_into().unwrap();
    assert_eq!(
        (write.target(), write.over()),
        ((Kind::DaemonSet, "tills"), None)
    );

    let with_a_detail = template("pos:1", json!({"hostname": "${store.name}"}));
    Shop::running(3, with_a_detail, "").is_refused(eject(), "uses ${store.name}");
}

#[test]
fn the_first_store_that_fails_stops_an_eject() {
    let mut shop = Shop::running(3, plain("pos:1"), "--max-in-flight 1");
    shop.ask(eject());
    shop.drive(700);
    assert_eq!(shop.status().count(State::Failing), 1);
    assert_eq!(
        (shop.status().count(State::Queued), shop.releases().as_str()),
        (2, "1 1 1")
    );
}

#[test]
fn a_store_whose_deployment_is_refused_is_handed_back_only_once_that_is_stored() {
    let mut shop = Shop::adopted("pos:1", false);
    shop.refuses = |write| matches!(write, Write::Deployment { .. });
    shop.promote(1);
    assert!(shop.drive_until(60, |shop| !shop.evidence.refusals.is_empty()));
    let hands_back = |write: &Write| matches!(write, Write::PlainWorkload(_));
    assert!(!shop.writes().iter().any(hands_back));
    shop.step();
    assert!(shop.writes().iter().any(hands_back));
    shop.drive(30);
    assert_eq!(shop.releases(), "0 0 0");
}

#[test]
fn a_late_report_of_its_own_pod_does_not_take_a_store_that_was_handed_back() {
    let mut shop = Shop::adopted("pos:1", false);
    shop.promote(1);
    shop.until_updated();
    let own = shop.newest_pod(CANARY);
    shop.ask(Intent::RollBackRelease);
    let is_back = |shop: &Shop| shop.daemon_set.as_ref().unwrap().pods.contains_key(CANARY);
    assert!(shop.drive_until(60, is_back));
    shop.world.fleet.pods.apply(Change::Put(own));
    let adopted_pod = shop.daemon_set().pods[CANARY].meta.uid.clone();
    shop.drive(10);
    assert_eq!(shop.daemon_set().pods[CANARY].meta.uid, adopted_pod);
}

#[test]
fn a_surge_is_withdrawn_only_once_no_earlier_write_can_take_the_store_from_the_daemon_set() {
    let mut shop = Shop::adopted("pos:1", true);
    let takes_the_store = |write: &Write| matches!(write, Write::PlainWorkload(_));
    shop.refuses = takes_the_store;
    shop.promote(1);
    assert!(shop.drive_until(60, |shop| shop.writes().iter().any(takes_the_store)));
    let late = shop.writes().into_iter().find(takes_the_store).unwrap();

    shop.ask(Intent::RollBackRelease);
    assert!(!shop.drive_until(10, |shop| shop.pods_on(CANARY).is_empty()));
    shop.refuses = |_| false;
    assert!(shop.drive_until(60, |shop| shop.pods_on(CANARY).is_empty()));
    assert!(shop.daemon_set().write(&late).unwrap().is_err());

    shop.drive_safely(true);
    assert_eq!(shop.releases(), "0 0 0");
    let daemon_set = shop.world.fleet.daemon_sets.get(ROLLOUT).unwrap();
    assert_eq!(daemon_set.annotation(FENCE), None);
}

#[test]
fn the_last_write_of_a_handover_rests_on_the_pods_that_its_plan_saw() {
    let premise = |shop: &Shop| {
        let (fleet, now) = (&shop.world.fleet, shop.world.now);
        let step = engine::step(&shop.stored(), fleet, &shop.evidence, now);
        step.writes.into_iter().find_map(|task| task.premise)
    };
    for surges in [true, false] {
        let mut shop = Shop::adopted("pos:1", surges);
        let mut adopted_pod = shop.daemon_set().pods[CANARY].clone();
        shop.promote(1);
        if surges {
            shop.until_updated();
            shop.ask(Intent::RollBackRelease);
        }
        assert!(shop.drive_until(60, |shop| premise(shop).is_some()));
        let planned = premise(&shop).unwrap();
        let in_view = |shop: &Shop| Premise::in_view(CANARY, &shop.stored(), &shop.world.fleet);
        assert_eq!(planned, in_view(&shop));

        // The watch has not shown that the DaemonSet's pod is stopping there.
        if let Some(pod) = shop.daemon_set().pods.get(CANARY) {
            adopted_pod = pod.clone();
        }
        adopted_pod.meta.deleting = true;
        shop.world.fleet.plain_pods.apply(Change::Put(adopted_pod));
        assert_ne!(planned, in_view(&shop));
    }
}
