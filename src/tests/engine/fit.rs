//! Whether a release fits a store, and whether the old pod must stop first.

use serde_json::{Value, json};

use super::shop::{CANARY, Shop, THIRD, assert_says, plain};
use crate::fleet::{Change, Event, OnDemand, Template};
use crate::placement::preview::Verdict;
use crate::rollout::engine::{State, preview};
use crate::rollout::spec::Strategy;

/// A store has four cores, and its old pod takes one.
fn taking(cores: &str, mut spec: Value) -> Template {
    let requests = json!({"requests": {"cpu": cores}});
    spec["containers"] = json!([{"name": "pos", "image": "pos:2", "resources": requests}]);
    json!({"metadata": {"labels": {"app": "pos"}}, "spec": spec}).into()
}

impl Shop {
    /// The rollout's own pods are among those of all namespaces, as a cluster lists them.
    fn list_own_pods(&mut self) {
        for pod in self.world.fleet.pods.clone().iter() {
            self.world
                .fleet
                .apply(Event::Neighbour(Change::Put(pod.clone())));
        }
    }

    fn verdict(&self, store: &str) -> Verdict {
        let preview = preview::of(&self.stored(), &self.world.fleet);
        preview.verdict(store).unwrap().clone()
    }
}

#[test]
fn the_old_pod_stops_first_only_where_both_do_not_fit_and_the_strategy_allows_it() {
    let crowded = "beside the old pod, not enough cpu: needs 4, 3 free";
    for (cores, strategy, gap, refusal) in [
        ("3", "auto", None, None),
        ("4", "auto", Some(crowded), None),
        ("3", "kill-first", Some("the strategy is kill-first"), None),
        ("3", "surge", None, None),
        (
            "4",
            "surge",
            None,
            Some(format!("the strategy is surge, and {crowded}")),
        ),
        (
            "5",
            "auto",
            None,
            Some("not enough cpu: needs 5, 4 free".to_owned()),
        ),
        (
            "5",
            "surge",
            None,
            Some("not enough cpu: needs 5, 4 free".to_owned()),
        ),
    ] {
        let mut shop = Shop::installed(Strategy::Auto);
        shop.list_own_pods();
        let words = shop.start(taking(cores, json!({})), &format!("--strategy {strategy}"));
        let verdict = shop.verdict(CANARY);
        assert_eq!(
            (verdict.gap.as_deref(), verdict.reasons.first()),
            (gap, refusal.as_ref())
        );
        assert_eq!(shop.canary().reason, refusal);
        assert_eq!(words.contains("3 stores will have a gap"), gap.is_some());
        assert_eq!(
            shop.promote(1).contains("1 store with a gap"),
            gap.is_some()
        );
        let pending = preview::of(&shop.stored(), &shop.world.fleet).pending;
        assert_eq!(pending, if refusal.is_some() { 3 } else { 0 });

        let has_a_gap = shop.drive_until(20, |shop| !shop.canary().serving);
        assert_eq!(has_a_gap, gap.is_some());
    }
}

#[test]
fn no_gap_is_foretold_for_a_first_install_or_an_unchanged_template() {
    let mut first = Shop::empty(1);
    first.start(plain("pos:1"), "--strategy kill-first");
    let mut unchanged = Shop::installed(Strategy::Auto);
    unchanged.start(plain("pos:1"), "--strategy kill-first");
    assert_eq!(
        [first.verdict(CANARY).gap, unchanged.verdict(CANARY).gap],
        [None, None]
    );
}

#[test]
fn a_pod_with_a_priority_names_those_that_it_preempts_and_one_without_is_blocked() {
    let mut shop = Shop::installed(Strategy::Auto);
    shop.world.set_squatter(CANARY, true);
    shop.start(plain("pos:2"), "");
    assert_eq!(
        (shop.canary().state, shop.verdict(CANARY).preempts),
        (State::Blocked, vec![])
    );

    let critical = json!({"priorityClassName": "system-node-critical"});
    assert_says(&shop.start(taking("1", critical), ""), "others/squatter");
    let verdict = shop.verdict(CANARY);
    assert_eq!((verdict.fits, verdict.gap), (true, None));
    assert_eq!(verdict.preempts, ["others/squatter"]);
    assert!(shop.verdict(THIRD).preempts.is_empty());
}

#[test]
fn a_view_without_other_teams_pods_shows_what_a_driver_found_in_the_way() {
    let mut shop = Shop::installed(Strategy::Auto);
    shop.world.set_squatter(CANARY, true);
    shop.release("pos:2", "");
    shop.drive(10);
    let neighbours = std::mem::replace(&mut shop.world.fleet.neighbours, OnDemand::NotLoaded);
    shop.drive(10);
    assert_eq!(shop.reason(), "not enough cpu: needs 1, 0 free");
    let unchecked = preview::of(&shop.stored(), &shop.world.fleet).unchecked;
    assert_says(&unchecked[0], "other pods: still loading");

    shop.world.fleet.neighbours = neighbours;
    shop.world.set_squatter(CANARY, false);
    shop.complete();
}

#[test]
fn a_node_outside_the_fleet_says_so_and_is_not_pending() {
    let mut shop = Shop::empty(3);
    shop.start(plain("pos:1"), "--fleet example.com/hardware=mk3");
    assert_eq!(
        shop.verdict(THIRD).reasons,
        ["it is outside the fleet example.com/hardware=mk3"]
    );
    assert_eq!(preview::of(&shop.stored(), &shop.world.fleet).pending, 0);
}
