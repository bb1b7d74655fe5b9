//! Replacing the stores' pods with no other change.

use super::*;

fn restart(store: &str) -> Intent {
    Intent::Restart(Some(only(store)))
}

#[test]
fn a_restart_replaces_each_pod_once_through_the_slots_with_no_gap() {
    let mut shop = running(8, "--max-in-flight 2");
    let pods = shop.pod_uids();
    shop.ask(Intent::Restart(None));
    let mut most = 0;
    for _ in 0..200 {
        shop.drive(1);
        most = most.max(shop.in_flight());
        assert_eq!(shop.status().not_serving(), 0);
    }
    assert_eq!(most, 2);
    assert_eq!(shop.replaced_since(&pods), [true; 8]);

    // Neither time nor a release with the same template restarts them again.
    let pods = shop.pod_uids();
    shop.ask(start_with("--max-in-flight 3"));
    shop.command(to_stage(3, false)).unwrap();
    assert_eq!(shop.replaced_since(&pods), [false; 8]);
    shop.command(restart(SECOND)).unwrap();
    assert_eq!(
        shop.replaced_since(&pods).iter().filter(|it| **it).count(),
        1
    );
}

#[test]
fn a_restart_waits_for_the_window_also_on_a_store_that_was_rolled_back() {
    let mut shop = running(3, "");
    shop.ask(with_tags("2", ""));
    shop.command(to_stage(1, false)).unwrap();
    shop.command(Intent::RollBackRelease).unwrap();
    shop.ask(with_tags("3", AT_NIGHT));
    let pods = shop.pod_uids();
    assert_says(
        &shop.ask(Intent::Restart(None)),
        "3 stores to wait for the window",
    );
    shop.drive(3600);
    assert_eq!(shop.replaced_since(&pods), [false; 3]);
    shop.drive(16 * 3600);
    assert_eq!(shop.replaced_since(&pods), [true; 3]);
    assert_eq!(shop.releases(), "1 1 1");
}

#[test]
fn restarts_that_fail_halt_the_rest_whatever_became_of_the_current_release() {
    let plan = |shop: &mut Shop| drop(shop.ask(with_tags("2", "")));
    let roll_back = |shop: &mut Shop| {
        shop.ask(with_tags("2", ""));
        shop.command(to_stage(1, false)).unwrap();
        shop.command(Intent::RollBackRelease).unwrap();
    };
    let turns: [fn(&mut Shop); 3] = [|_| (), plan, roll_back];
    for turn in turns {
        let mut shop = running(8, "--max-in-flight 2");
        turn(&mut shop);
        let pods = shop.pod_uids();
        shop.refuses = |write| matches!(write, crate::fleet::Write::Deployment { .. });
        assert_stopped(shop.command(Intent::Restart(None)), "pos is halted");
        assert!(shop.stored().stores.count(|entry| entry.restart_due) >= 4);
        shop.is_refused(restart(THIRD), "pos is halted");

        shop.refuses = |_| false;
        assert_says(
            &shop.ask(Intent::CancelRestart(None)),
            "Call off the restart of",
        );
        shop.command(Intent::Retry(None)).unwrap();
        shop.command(Intent::Resume { force: false }).unwrap();
        let replaced = shop.replaced_since(&pods);
        assert_eq!((replaced[0], replaced[7]), (true, false));
    }
}

#[test]
fn a_restart_leaves_held_and_edited_stores_alone_and_fails_if_it_named_one() {
    let mut shop = running(3, "");
    shop.ask(Intent::Hold(only(CANARY)));
    shop.world.edit_by_hand("pos", SECOND);
    shop.drive(60);
    assert_eq!(shop.store(SECOND).state, State::Drifted);
    let pods = shop.pod_uids();
    shop.command(Intent::Restart(None)).unwrap();
    assert_eq!(shop.replaced_since(&pods), [false, false, true]);

    assert_stopped(
        shop.command(restart(CANARY)),
        "nothing was restarted: 1 store held",
    );
    let both = Intent::Restart(Some(vec![CANARY.into(), THIRD.into()]));
    let effect = shop.dry_run(&shop.request(both)).unwrap().effect;
    assert_says(&effect.shortfall.unwrap().to_string(), "1 store held");
}

#[test]
fn a_new_release_calls_off_the_restarts_that_have_not_begun() {
    let mut shop = running(3, "");
    let pods = shop.pod_uids();
    shop.ask(Intent::Restart(None));
    assert_says(
        &shop.ask(with_tags("2", "")),
        "3 stores whose restart has not begun, and is called off",
    );
    shop.drive(60);
    assert_eq!(shop.replaced_since(&pods), [false; 3]);
}

#[test]
fn a_restart_of_the_fleet_does_not_widen_the_budget_of_the_release_that_is_planned() {
    let mut shop = running(8, "--max-failed 25%");
    shop.ask(with_tags("2-crash", ""));
    shop.command(Intent::Restart(None)).unwrap();
    assert_stopped(
        shop.command(to_stage(1, false)),
        "1 store failed, 0 allowed",
    );
}
