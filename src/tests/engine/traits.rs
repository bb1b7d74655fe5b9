//! Inventory columns in the place of labels, and columns that must not be kept.

use super::shop::*;
use crate::rollout::intent::{Intent, Start};
use crate::rollout::spec::{Inventory, Stage};

const STORES: usize = 40;

/// Only store 17 has the old scanner.
fn scanners() -> Inventory {
    let mut rows = vec!["new,x"; STORES];
    rows[16] = "Model 5,x";
    sheet("scanner,wifi password", &rows)
}

fn start(flags: &str) -> Start {
    Start {
        inventory: Some(scanners()),
        ..start_of(plain("pos:1"), flags)
    }
}

fn wave(shop: &Shop, wave: usize) -> String {
    shop.stored()
        .stores
        .names(|entry| entry.wave == Stage(wave))
        .join(",")
}

#[test]
fn cover_takes_a_column() {
    let mut shop = Shop::empty(STORES);
    shop.ask(start("--stages 2,all"));
    assert!(!wave(&shop, 1).contains("store-0017"));
    shop.ask(start("--stages 6,all --cover Scanner"));
    assert_says(&wave(&shop, 1), "store-0017");
    shop.is_refused(start("--cover scaner"), "did you mean scanner?");
}

#[test]
fn a_wave_is_named_by_a_column_in_a_selector_or_with_any_text() {
    for flag in [
        "1=label:scanner!=new",
        "1=label:data.scanner notin (new)",
        "1=data:scanner=Model 5",
    ] {
        let mut shop = Shop::empty(STORES);
        shop.ask(Start {
            waves: vec![flag.parse().unwrap()],
            ..start("")
        });
        assert_eq!(wave(&shop, 1), "store-0017", "{flag}");
    }
    Shop::empty(STORES).is_refused(
        start("--wave 1=data:scaner=new"),
        "the inventory has no such column",
    );
}

#[test]
fn a_comma_is_refused_unless_a_store_has_it_in_its_value() {
    let mut shop = Shop::empty(2);
    let start_with = |wave: &str| Start {
        inventory: Some(sheet("city", &["Oslo", "Ulm"])),
        waves: vec![wave.parse().unwrap()],
        ..start_of(plain("pos:1"), "--stages 1,all")
    };
    shop.is_refused(start_with("1=data:city!=Oslo,Ulm"), "makes no list");

    let mut start = start_with("1=data:city!=Washington, DC");
    let inventory = start.inventory.as_mut().unwrap();
    inventory.set("store-0001", "city", "Washington, DC");
    shop.ask(start);
    assert_eq!(wave(&shop, 1), SECOND);
}

#[test]
fn a_column_with_a_labels_name_does_not_widen_a_selector() {
    let mut shop = Shop::empty(STORES);
    shop.world
        .edit_node(SECOND, |node| node.labels.set("scanner", "new"));
    shop.ask(start("--wave 1=label:scanner=new"));
    assert_eq!(wave(&shop, 1), SECOND);
}

fn has_passwords(shop: &Shop) -> bool {
    let record = shop.stored();
    let mut releases = record.releases();
    releases.any(|release| release.spec.inventory.column("wifi password").is_some())
}

fn dropping(column: &str) -> Start {
    let mut start = start("");
    start.settings.read("drop-column", column).unwrap();
    start
}

#[test]
fn a_column_that_looks_secret_is_warned_of_and_once_dropped_stays_out() {
    let mut shop = Shop::empty(STORES);
    let said = shop.ask(start(""));
    assert_says(&said, "the column wifi password looks secret");
    assert_says(&said, "--drop-column 'wifi password'");
    assert!(has_passwords(&shop));

    assert!(!shop.ask(dropping("WiFi Password")).contains("looks secret"));
    assert!(!has_passwords(&shop));
    assert_eq!(shop.requires(), ["drop-column"]);
    shop.ask(Start {
        images: vec!["pos:3".to_owned()],
        ..start("")
    });
    shop.ask(Intent::Enroll(sheet(
        "scanner,wifi password",
        &vec!["newer,y"; STORES + 1],
    )));
    assert!(!has_passwords(&shop));
}

#[test]
fn a_column_is_not_dropped_if_it_is_misspelt_or_in_use_or_names_the_stores() {
    let shop = Shop::empty(STORES);
    shop.is_refused(
        dropping("wifi pasword"),
        "no such column; did you mean wifi password?",
    );
    shop.is_refused(dropping("node"), "it holds the stores' names");
    let origin = start_of(plain("pos:${store.data.scanner}"), "").origin;
    shop.is_refused(
        Start {
            origin,
            ..dropping("scanner")
        },
        "the release uses ${store.data.scanner}",
    );
}
