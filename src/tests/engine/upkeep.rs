//! The writes that no admission asks for, and what they must leave alone.

use super::shop::{CANARY, Shop, only};
use crate::fleet::pod::Cause;
use crate::fleet::{Blob, Change, Event, Meta, Pod, Write, labels};
use crate::rollout::intent::Intent;
use crate::rollout::render::config_map;
use crate::rollout::spec::Strategy;

impl Shop {
    /// The ReplicaSet of `sibling` has had a pod evicted.
    pub fn add_dead_pod(&mut self, sibling: &Pod, name: &str, message: &str) {
        let mut pod = sibling.clone();
        pod.meta.uid = name.to_owned();
        pod.meta.name = name.to_owned();
        (pod.ended, pod.ready, pod.worked) = (true, false, false);
        pod.end_cause = Some(Box::new(Cause::new("Evicted", message)));
        self.world.fleet.apply(Event::Pod(Change::Put(pod)));
    }
}

#[test]
fn only_the_rollouts_own_spent_pull_pods_and_unused_copies_are_deleted() {
    for (rollout, deletes) in [("pos", 2), ("loyalty", 0)] {
        let mut shop = Shop::installed(Strategy::Surge);
        let marks = [
            (labels::ROLLOUT, rollout),
            (labels::PULL, "1"),
            (labels::RECORD, config_map::ROLE),
        ];
        let meta = Meta {
            name: "spent".to_owned(),
            labels: marks.into_iter().collect(),
            ..Meta::default()
        };
        let fleet = &mut shop.world.fleet;
        fleet.pods.apply(Change::Put(Pod {
            meta: meta.clone(),
            ..Pod::default()
        }));
        fleet.records.apply(Change::Put(Blob {
            meta,
            ..Blob::default()
        }));
        assert_eq!(shop.writes().len(), deletes);
    }
}

#[test]
fn a_dead_pod_is_deleted_once_its_crash_is_on_record_and_never_on_a_held_store() {
    for (is_held, deletes) in [(false, 1), (true, 0)] {
        let mut shop = Shop::installed(Strategy::Surge);
        if is_held {
            shop.ask(Intent::Hold(only(CANARY)));
        }
        shop.wait(10);
        shop.add_dead_pod(
            &shop.newest_pod(CANARY),
            "dead",
            "its volume exceeds the limit",
        );
        assert_eq!(shop.writes(), []);
        shop.step();
        assert_eq!((shop.writes().len(), shop.failed()), (deletes, 1));
    }
}

#[test]
fn an_old_replica_set_is_scaled_down_only_if_it_loops_and_has_no_pod_that_has_started() {
    for (dead, has_started, is_scaled_down) in
        [(3, false, true), (2, false, false), (3, true, false)]
    {
        let mut shop = Shop::installed(Strategy::Surge);
        let mut old = shop.newest_pod(CANARY);
        shop.release("pos:2-unready", "");
        shop.drive(10);
        for number in 0..dead {
            shop.add_dead_pod(
                &old,
                &format!("dead-{number}"),
                "The node was low on memory",
            );
        }
        if !has_started {
            old.containers = Box::default();
        }
        shop.world.fleet.pods.apply(Change::Put(old));
        let scales = |write: &Write| matches!(write, Write::ScaleToZero { .. });
        assert_eq!(
            shop.writes().iter().any(scales),
            is_scaled_down,
            "{dead} {has_started}"
        );
    }
}

#[test]
fn a_pod_that_is_stopping_in_a_pull_is_forced_out_only_for_a_rollback() {
    let mut shop = Shop::installed(Strategy::KillFirst);
    shop.release("pos:2-stall", "--pre-pull never");
    shop.drive(10);
    let stalled = shop.newest_pod(CANARY).meta.uid;
    shop.world.stop_pod(&stalled);
    assert_eq!(shop.writes(), []);
    shop.ask(Intent::RollBackRelease);
    shop.drive(20);
    assert_eq!(shop.releases(), "1 1 1");
}
