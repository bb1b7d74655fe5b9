//! `promote --ignore-window`, `promote --cancel` and `--approver other`.

use super::shop::*;
use crate::rollout::intent::{Intent, Rejection, Request};
use crate::rollout::spec::{Stage, Strategy};
use crate::rollout::status::Awaited;

fn planned(flags: &str) -> Shop {
    let mut shop = Shop::installed(Strategy::Auto);
    shop.start(plain("pos:2"), &format!("--min-uptime off {flags}"));
    shop
}

fn ignore_window(store: &str) -> Intent {
    Intent::IgnoreWindow {
        stores: only(store),
        force: false,
    }
}

#[test]
fn an_exception_is_for_the_named_store_and_one_update_and_is_on_the_record() {
    for calendar in ["--window 01:00-05:00", "--freeze 2027-03-01..2027-03-05"] {
        let mut shop = planned(calendar);
        shop.command(ignore_window(SECOND)).unwrap();
        assert_eq!(
            shop.last_event(),
            "Promote 1 store to release 2, ignoring the window: store-0002 (why)"
        );
        shop.promote(1);
        shop.drive(600);
        assert_eq!(shop.releases(), "1 2 1");

        // The stage has not settled, but that is because this very store waits for its window.
        shop.command(ignore_window(CANARY)).unwrap();
        shop.start(plain("pos:3"), "");
        shop.promote(1);
        shop.drive(600);
        assert_eq!(shop.releases(), "2 2 1");
    }
}

#[test]
fn an_exception_needs_a_reason_and_lapses_if_the_store_is_away() {
    let mut shop = planned("--window 01:00-05:00");
    let request = Request {
        reason: Some(" ".to_owned()),
        ..shop.request(ignore_window(CANARY))
    };
    assert_says(
        &shop.dry_run(&request).unwrap_err().to_string(),
        "--ignore-window needs a --reason",
    );

    shop.world.edit_node(CANARY, |node| node.ready = false);
    assert!(matches!(
        shop.command(ignore_window(CANARY)),
        Err(Rejection::NotYet(_))
    ));
    assert!(shop.requires().contains(&"window-exceptions".to_owned()));
    shop.drive(2 * 3600);
    shop.world.edit_node(CANARY, |node| node.ready = true);
    shop.drive(600);
    assert_eq!(shop.releases(), "1 1 1");
    assert!(!shop.requires().contains(&"window-exceptions".to_owned()));
}

#[test]
fn a_withdrawn_goal_promotes_nothing_more_and_ends_the_command_that_waits_for_it() {
    let mut shop = planned("--soak 1h");
    shop.promote(3);
    shop.drive(600);
    assert_says(
        &shop.ask(Intent::CancelGoal),
        "Withdraw the goal of stage 3 that sre set, and stay at stage 1",
    );
    let verdict = Awaited::Stage(Stage(3)).verdict(&shop.status(), shop.stored().release.number);
    assert_eq!(
        verdict,
        Some(Err(Rejection::Stopped(
            "the goal of stage 3 was withdrawn".to_owned()
        )))
    );
    shop.drive(3 * 3600);
    assert_eq!(shop.releases(), "2 1 1");
    assert_says(&shop.ask(Intent::CancelGoal), "has no goal to withdraw");
}

#[test]
fn a_withdrawn_goal_takes_its_approval_along_so_that_a_schedule_does_not_pass_it() {
    let mut shop = planned("--every 1h --approve 3");
    shop.promote(3);
    assert_says(
        &shop.ask(Intent::CancelGoal),
        "the schedule still promotes stage 2",
    );
    shop.drive(5 * 3600);
    assert_eq!(shop.releases(), "2 2 1");
}

#[test]
fn the_starter_takes_no_store_past_an_approval_by_any_verb_and_another_user_does() {
    let mut shop = Shop::running(4, plain("pos:1"), "--min-uptime off");
    shop.start(plain("pos:2"), "--approve 3 --approver other");
    assert!(shop.requires().contains(&"approver".to_owned()));
    let moved = Intent::Move {
        stores: only(THIRD),
        wave: Stage(2),
    };
    for intent in [
        to_stage(3, false),
        to_stage(3, true),
        by_name(THIRD),
        ignore_window(THIRD),
        moved,
    ] {
        shop.is_refused(
            intent,
            "sre started release 2, so somebody else must approve stage 3",
        );
    }
    shop.command(by_name(SECOND)).unwrap();
    shop.command(to_stage(2, false)).unwrap();

    shop.user = "ann";
    shop.command(to_stage(3, false)).unwrap();
    assert_eq!(shop.releases(), "2 2 2 2");
}

#[test]
fn the_starters_goal_waits_at_the_approval_and_force_does_not_jump_it() {
    let mut shop = planned("--approve 2 --approver other");
    shop.is_refused(to_stage(3, true), "somebody else must approve stage 2");
    assert!(matches!(
        shop.command(to_stage(3, false)),
        Err(Rejection::NotYet(_))
    ));
    shop.user = "ann";
    shop.promote(2);
    shop.complete();
}

#[test]
fn a_move_says_what_the_stages_will_be() {
    let mut shop = Shop::running(4, plain("pos:1"), "");
    shop.start(plain("pos:2"), "");
    let said = shop.ask(Intent::Move {
        stores: only(THIRD),
        wave: Stage(2),
    });
    assert_says(
        &said,
        "the stages will have 1, 3, 4 stores; now they have 1, 2, 4",
    );
}
