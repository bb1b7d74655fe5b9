//! What `start` refuses, what it keeps of the last release, and what it says.

use serde_json::json;

use super::shop::{
    CANARY, SECOND, Shop, THIRD, assert_says, only, plain, start_of, start_with, template,
};
use crate::demo::ROLLOUT;
use crate::fleet::{Change, Event, Lease, Meta, ReleaseNumber, labels};
use crate::rollout::intent::{Intent, Origin, Start};
use crate::rollout::spec::{Inventory, Stage, Strategy, names};

fn waves(shop: &Shop) -> String {
    shop.each_store(|store| store.wave.to_string())
}

fn with_tills(rows: &[(&str, &str)]) -> Start {
    let rows = rows
        .iter()
        .map(|(store, tills)| (store.to_string(), vec![tills.to_string()]));
    Start {
        inventory: Some(Inventory {
            columns: vec!["tills".to_owned()],
            rows: rows.collect(),
            ..Inventory::default()
        }),
        ..start_of(
            template("pos:2", json!({"hostname": "${store.data.tills}"})),
            "",
        )
    }
}

#[test]
fn a_start_that_cannot_work_names_the_cause() {
    let mut shop = Shop::installed(Strategy::Auto);
    for (flags, cause) in [
        (
            "--approve 4",
            "--approve 4: it takes a stage's ordinal, from 1 to 3",
        ),
        (
            "--cover example.com/hardwear",
            "no store has the label example.com/hardwear",
        ),
        (
            "--fleet tier=gold",
            "the fleet is empty: none of the cluster's 3 nodes matches",
        ),
    ] {
        shop.is_refused(start_of(plain("pos:2"), flags), cause);
    }
    shop.is_refused(
        with_tills(&[(SECOND, "2")]),
        "on 2 stores: store-0001, store-0003",
    );
    shop.is_refused(
        Start {
            inventory: None,
            ..with_tills(&[])
        },
        "it needs an --inventory",
    );
    let misspelt = Start {
        inventory: with_tills(&[]).inventory,
        ..start_of(
            template("pos:2", json!({"hostname": "${store.data.till}"})),
            "",
        )
    };
    shop.is_refused(misspelt, "the inventory's columns are tills");

    shop.start(plain("pos:2"), "");
    shop.is_refused(
        Start {
            replace: false,
            ..start_of(plain("pos:3"), "")
        },
        "release 2 is unfinished",
    );
}

#[test]
fn a_control_plane_node_is_named_as_left_out() {
    let role = "node-role.kubernetes.io/control-plane";
    for (stores, words) in [
        (1, "only control-plane nodes match"),
        (2, "1 control-plane node left out"),
    ] {
        let mut shop = Shop::empty(stores);
        shop.world
            .edit_node(CANARY, |node| node.labels.set(role, ""));
        let outcome = shop.dry_run(&shop.request(start_of(plain("pos:1"), "")));
        let text = outcome.map_or_else(
            |why| why.to_string(),
            |applied| applied.effect.notes.concat(),
        );
        assert_says(&text, words);
        assert_says(&text, "stores: store-0001");
    }
}

#[test]
fn a_pod_with_the_same_labels_on_a_store_needs_adopt_or_alongside() {
    for (namespace, labels, is_a_twin) in [
        ("retail", &[("app", "pos")][..], true),
        ("retail", &[("app", "pos"), ("tier", "front")], true),
        ("retail", &[("app", "web")], false),
        ("retail", &[], false),
        ("others", &[("app", "pos")], false),
    ] {
        let mut shop = Shop::empty(1);
        shop.world.set_squatter(CANARY, true);
        let mut pod = shop.world.fleet.neighbours.iter().next().unwrap().clone();
        pod.meta.namespace = namespace.to_owned();
        pod.meta.labels = labels.iter().copied().collect();
        shop.world.fleet.apply(Event::Neighbour(Change::Put(pod)));
        let outcome = shop.dry_run(&shop.request(start_of(plain("pos:1"), "")));
        assert_eq!(outcome.is_err(), is_a_twin, "{namespace} {labels:?}");
        shop.start(plain("pos:1"), "--alongside on");
    }
}

#[test]
fn the_same_start_again_changes_nothing_unless_its_release_was_rolled_back_or_a_store_has_changed()
{
    let in_its_zone = || template("pos:2", json!({"hostname": "${store.zone}"}));
    let mut shop = Shop::installed(Strategy::Auto);
    shop.start(in_its_zone(), "");
    assert_eq!(
        shop.start(in_its_zone(), ""),
        "Release 2 of pos is already this"
    );
    shop.ask(Intent::RollBackRelease);
    assert_says(&shop.start(in_its_zone(), ""), "Start release 3");
    shop.promote(3);
    shop.complete();
    assert_eq!(
        shop.start(in_its_zone(), ""),
        "Release 3 of pos is already this"
    );
    shop.world
        .edit_node(THIRD, |node| node.labels.set(labels::ZONE, "moon"));
    assert_eq!(&*shop.store(THIRD).zone, "moon");
    let words = shop.start(in_its_zone(), "");
    assert_says(
        &words,
        "2 stores the same as in release 3, and so not to restart",
    );

    let back = Start {
        origin: Origin::Release(ReleaseNumber(3)),
        ..start_with("")
    };
    assert_says(&shop.ask(back.clone()), "Start release 5");
    assert_eq!(shop.ask(back), "Release 5 of pos is already this");
    let started = shop.world.started.clone();
    shop.promote(3);
    shop.complete();
    assert_eq!(
        shop.world.started, started,
        "an earlier release comes back with the details that it had"
    );
}

#[test]
fn a_start_with_no_manifest_builds_on_the_last_release_that_was_not_rolled_back() {
    let mut shop = Shop::installed(Strategy::Auto);
    shop.start(plain("pos:2"), "");
    shop.ask(Intent::RollBackRelease);
    let words = shop.ask(start_with("--deadline 5m"));
    assert_says(&words, "Start release 3 of pos, pos:1\n");
    assert_says(&words, "3 stores the same as in release 1");
}

#[test]
fn the_waves_are_kept_until_what_they_were_drawn_from_changes() {
    for (flags, is_kept) in [
        ("", true),
        ("--wave 1=store-0001", true),
        ("--wave 1=store-0004", false),
        ("--cover example.com/hardware", false),
        ("--zone-label example.com/hardware", false),
        ("--fleet example.com/hardware", false),
    ] {
        let mut shop = Shop::running(4, plain("pos:1"), "");
        shop.start(plain("pos:2"), "");
        shop.ask(Intent::Move {
            stores: only(THIRD),
            wave: Stage(2),
        });
        shop.start(plain("pos:3"), flags);
        assert_eq!(
            waves(&shop) == "1 2 2 3",
            is_kept,
            "{flags}: {}",
            waves(&shop)
        );
    }
}

#[test]
fn no_store_that_is_offline_or_held_is_drawn_for_an_early_wave_and_a_failing_one_can_be_named() {
    let mut shop = Shop::installed(Strategy::Auto);
    shop.world.set_online(CANARY, false);
    shop.ask(Intent::Hold(only(SECOND)));
    let words = shop.start(plain("pos:2"), "--stages 1,all");
    assert_eq!(waves(&shop), "2 2 1");
    assert_says(
        &words,
        "1 store offline: store-0001\n1 store held: store-0002",
    );
    let words = shop.start(plain("pos:3"), "--wave 1=store-0001");
    assert_says(
        &words,
        "1 store in the first wave but unable to prove anything now: store-0001",
    );

    let mut shop = Shop::installed(Strategy::Auto);
    shop.world.set_crashing(SECOND, "1", true);
    shop.drive(10);
    shop.start(plain("pos:2"), "--stages 1,all --wave 1=state:failing");
    assert_eq!(waves(&shop), "2 1 2");
}

#[test]
fn a_store_that_leaves_the_fleet_is_kept_only_if_it_was_ever_written() {
    let mut installed = Shop::installed(Strategy::Auto);
    let words = installed.start(plain("pos:2"), "--fleet example.com/hardware=mk3");
    assert_says(
        &words,
        "1 store no longer in the fleet, to be left alone until a prune: store-0003",
    );
    assert_eq!(installed.states(), "waiting waiting gone");

    let mut planned = Shop::empty(3);
    planned.start(plain("pos:1"), "");
    planned.start(plain("pos:2"), "--fleet example.com/hardware=mk3");
    assert_eq!(planned.states(), "waiting waiting");
}

#[test]
fn a_start_tells_of_changed_and_stray_rows_the_uptime_and_an_image_that_needs_the_registry() {
    let mut shop = Shop::installed(Strategy::Auto);
    assert_eq!(
        shop.start(plain("pos:2"), ""),
        "Start release 2 of pos, pos:2\nwith no readiness probe and no minReadySeconds, each wave stays up for 30s \
         before the next stage (--min-uptime)"
    );
    assert_says(
        &shop.start(plain("pos:latest"), ""),
        "imagePullPolicy is Always for pos:latest",
    );
    shop.ask(with_tills(&[(CANARY, "a"), (SECOND, "b"), (THIRD, "c")]));
    let words = shop.ask(with_tills(&[
        (CANARY, "a"),
        (SECOND, "x"),
        (THIRD, "c"),
        ("new", "d"),
    ]));
    assert_says(
        &words,
        "1 store with a changed row in the inventory: store-0002",
    );
    assert_says(
        &words,
        "no node matches 1 inventory row, kept for stores that join: new",
    );
}

#[test]
fn a_live_driver_that_lacks_a_feature_is_warned_of() {
    for (features, seconds, flags, warning) in [
        (
            &[][..],
            15,
            "--min-uptime 1m",
            Some("without min-uptime, and will stop"),
        ),
        (&[], 15, "", Some("which keeps no minimum uptime")),
        (&[], 0, "--min-uptime 1m", None),
        (&["min-uptime"], 15, "--min-uptime 1m", None),
    ] {
        let mut shop = Shop::installed(Strategy::Auto);
        shop.world.fleet.leases.apply(Change::Put(Lease {
            meta: Meta {
                name: names::head(ROLLOUT),
                ..Meta::default()
            },
            holder: Some("bastion".to_owned()),
            renewed: shop.world.now,
            seconds,
            features: features.iter().map(ToString::to_string).collect(),
        }));
        let words = shop.start(plain("pos:2"), flags);
        assert_eq!(words.contains("older rollwave"), warning.is_some());
        assert_says(&words, warning.unwrap_or_default());
    }
}
