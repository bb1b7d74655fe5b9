//! What a rollout file does to a rollout: a release, a change of policy, or nothing.

use super::shop::*;
use crate::rollout::engine::{Gate, Phase};
use crate::rollout::intent::{AskedBy, Intent, Start};
use crate::rollout::record::Action;
use crate::rollout::spec::Settings;

const BASE: &str = "--stages 1,2,all --wave 1=store-0001 --wave 2=store-0002 --min-uptime off";

fn file(image: &str, flags: &str) -> Start {
    Start {
        asked_by: AskedBy::File { again: false },
        replace: false,
        ..start_of(plain(image), &format!("{BASE} {flags}"))
    }
}

/// Release 1 is complete, and the file for release 2 is applied.
fn applied(flags: &str) -> Shop {
    let mut shop = Shop::empty(3);
    shop.ask(file("pos:1", ""));
    shop.promote(3);
    shop.complete();
    shop.ask(file("pos:2", flags));
    shop
}

fn changes_nothing(shop: &Shop, start: Start) -> bool {
    shop.dry_run(&shop.request(start)).unwrap().next.is_none()
}

#[test]
fn the_same_file_again_changes_nothing() {
    let mut shop = applied("--soak 1h");
    shop.command(to_stage(1, false)).unwrap();
    assert!(changes_nothing(&shop, file("pos:2", "--soak 60m")));
}

#[test]
fn what_a_file_leaves_out_is_not_inherited() {
    let mut shop = Shop::empty(3);
    let first = start_of(
        plain("pos:1"),
        "--soak 1h --strategy surge --stages 1,all --wave 1=store-0003",
    );
    shop.ask(Start {
        inventory: Some(sheet("city", &["Ulm"])),
        ..first
    });
    let bare = start_of(plain("pos:2"), "");
    shop.ask(Start {
        asked_by: AskedBy::File { again: false },
        ..bare
    });
    let record = shop.stored();
    assert_eq!(*record.settings(), Settings::default());
    assert!(record.release.spec.inventory.rows.is_empty());
    assert_eq!(record.wave_flags(&record.release), [""; 0]);
}

#[test]
fn a_change_of_policy_makes_no_release_and_is_on_record_as_before_and_after() {
    let mut shop = applied("--soak 1h");
    shop.command(to_stage(1, false)).unwrap();
    let pods = shop.pod_uids();
    shop.ask(file("pos:2", "--max-failed 5 --soak 2h"));
    shop.drive(60);

    let record = shop.stored();
    assert_eq!((record.release.number.0, record.stage.0), (2, 1));
    assert_eq!(shop.replaced_since(&pods), [false; 3]);
    let event = record.history.iter().next_back().unwrap();
    assert_eq!(event.action, Action::Policy);
    assert_eq!(
        event.in_full(),
        "Change the policy of release 2 of pos: max-failed: 2% -> 5; soak: 1h -> 2h (why)"
    );
}

#[test]
fn a_release_that_changes_the_policy_has_that_on_record_too() {
    let record = applied("--soak 1h").stored();
    let event = record.history.iter().next_back().unwrap();
    assert_eq!(
        event.in_full(),
        "Start release 2 of pos, pos:2 (why); soak: off -> 1h"
    );
}

#[test]
fn a_stage_that_has_soaked_soaks_on_when_the_soak_is_made_longer() {
    let mut shop = applied("--soak 1h");
    shop.promote(1);
    shop.drive(2 * 3600);
    assert_eq!(shop.status().gate(), None);
    shop.ask(file("pos:2", "--soak 3h"));
    assert!(matches!(shop.status().gate(), Some(Gate::Soaking { .. })));
    shop.drive(3700);
    assert_eq!(shop.status().gate(), None);
}

#[test]
fn a_change_of_policy_warns_of_what_it_sets_going() {
    let mut shop = applied("--window 01:00-05:00 --approve 3");
    let said = |shop: &Shop, flags| {
        let effect = shop
            .dry_run(&shop.request(file("pos:2", flags)))
            .unwrap()
            .effect;
        effect.warnings.join("\n")
    };
    assert_says(
        &said(&shop, "--window 01:00-05:00 --every 1h"),
        "stage 1 is then due NOW",
    );
    shop.promote(1);
    assert_says(
        &said(&shop, ""),
        "1 store no longer outside the window, to be updated NOW: store-0001",
    );
    assert_says(&said(&shop, ""), "stage 3 no longer waits for a person");
    shop.is_refused(file("pos:2", "--approve 9"), "--approve 9");
}

#[test]
fn a_smaller_budget_halts_and_a_larger_one_waits_for_a_resume() {
    let mut shop = Shop::empty(3);
    shop.ask(file("pos:crash", "--max-failed 1"));
    shop.command(to_stage(1, false)).unwrap_err();
    assert_says(
        &shop.ask(file("pos:crash", "--max-failed 0")),
        "pos is then halted",
    );
    assert_says(
        &shop.ask(file("pos:crash", "--max-failed 1")),
        "pos stays halted until a resume",
    );
    assert_eq!(shop.status().phase, Phase::Halted);
}

#[test]
fn other_stages_or_waves_are_no_policy_and_need_a_release() {
    let shop = applied("");
    for flags in [
        "--strategy kill-first",
        "--wave 1=store-0003",
        "--cover kubernetes.io/arch",
    ] {
        shop.is_refused(file("pos:2", flags), "release 2 is unfinished");
    }
}

#[test]
fn what_was_rolled_back_comes_back_only_with_again() {
    let mut shop = applied("");
    shop.command(to_stage(1, false)).unwrap();
    shop.command(Intent::RollBackRelease).unwrap();
    let with_a_new_column = Start {
        inventory: Some(sheet("city", &["Ulm"])),
        ..file("pos:2", "")
    };
    for start in [
        file("pos:2", ""),
        file("pos:2", "--soak 1h"),
        file("pos:2", "--strategy surge"),
        with_a_new_column,
    ] {
        shop.is_refused(start, "this is release 2 again, which was rolled back");
    }
    // Reverting the commit asks for what the stores already run.
    assert!(changes_nothing(&shop, file("pos:1", "")));

    shop.ask(file("pos:3", ""));
    shop.is_refused(
        Start {
            replace: true,
            ..file("pos:2", "")
        },
        "this is release 2 again",
    );
    shop.ask(Start {
        asked_by: AskedBy::File { again: true },
        replace: true,
        ..file("pos:2", "")
    });
    assert_eq!(shop.stored().release.number.0, 4);
    assert!(changes_nothing(&shop, file("pos:2", "")));
}

#[test]
fn a_mended_detail_is_new_input() {
    let with_tag = |tag| Start {
        inventory: Some(sheet("tag", &[tag; 3])),
        ..file("pos:${store.data.tag}", "")
    };
    let mut shop = applied("");
    shop.ask(Start {
        replace: true,
        ..with_tag("crash")
    });
    shop.command(to_stage(1, false)).unwrap_err();
    shop.command(Intent::RollBackRelease).unwrap();
    shop.is_refused(with_tag("crash"), "which was rolled back");
    assert_says(&shop.ask(with_tag("good")), "Start release 4");
}
