//! A command exits 0 only if its work was done, and otherwise says why not.

use super::*;
use crate::rollout::spec::{Inventory, Stage};

fn forced(stage: Stage) -> Intent {
    Intent::Promote {
        target: Target::Stage(stage),
        force: true,
    }
}

#[test]
fn a_stage_whose_whole_wave_is_blocked_is_not_done_however_often_it_is_asked_for() {
    let waves: [&[usize]; 3] = [&[1], &[2, 3], &[4, 5, 6]];
    for (stage, wave) in (1..).map(Stage).zip(waves) {
        for promotion in [to(stage), forced(stage)] {
            let mut world = planned(SettingsPatch::default());
            set_cordoned(&mut world, wave, true);
            command(&mut world, promotion.clone()).is(NOT_YET, "(blocked: the node is cordoned");
            command(&mut world, promotion.clone())
                .is(NOT_YET, &format!("no store of wave {stage} has release 2"));
            set_cordoned(&mut world, wave, false);
            command(&mut world, promotion.clone()).is(DONE, "");
            command(&mut world, promotion).is(DONE, "already promoted");
        }
    }
}

#[test]
fn a_stage_is_not_done_when_its_only_store_is_offline_held_or_failing_within_the_budget() {
    let mut world = planned(SettingsPatch::default());
    world.set_online(&store(1), false);
    command(&mut world, to(Stage(1))).is(NOT_YET, "store-0001 (offline)");
    command(&mut world, to(Stage(2))).is(NOT_YET, "nothing is proven: store-0001 (offline)");
    wait_for(&mut world, &Awaited::Everything).is(NOT_YET, "store-0001 (offline)");

    let mut world = planned(SettingsPatch::default());
    run(&mut world, Intent::Hold(stores(&[1])));
    command(&mut world, to(Stage(1))).is(STOPPED, "store-0001 (held)");

    let mut world = planned(SettingsPatch {
        max_failed: "1".parse().ok(),
        ..SettingsPatch::default()
    });
    world.set_crashing(&store(1), "2", true);
    command(&mut world, to(Stage(1))).is(STOPPED, "store-0001 (failing");
}

#[test]
fn a_wave_goes_on_without_some_of_its_stores_and_names_them() {
    let mut world = at_stage(Stage(2));
    set_cordoned(&mut world, &[4], true);
    world.set_online(&store(5), false);
    let ending = command(&mut world, to(Stage(3)));
    ending.is(
        DONE,
        "2 stores left behind: store-0004 (blocked: the node is cordoned",
    );
    ending.is(DONE, "store-0005 (offline)");
}

#[test]
fn an_offline_last_wave_fails_only_the_promotion_that_had_nothing_else_to_do() {
    for (stage_before, code) in [(1, DONE), (2, NOT_YET)] {
        let mut world = at_stage(Stage(stage_before));
        (4..=6).for_each(|number| world.set_online(&store(number), false));
        for _ in 0..2 {
            command(&mut world, to(Stage(3)))
                .is(code, "store-0004, store-0005, store-0006 (offline)");
        }
    }
}

#[test]
fn each_named_store_must_get_the_release_but_a_zone_may_leave_some() {
    let mut world = planned(SettingsPatch::default());
    set_cordoned(&mut world, &[4], true);
    run(&mut world, Intent::Hold(stores(&[6])));
    command(&mut world, by_name(&[4, 5])).is(
        NOT_YET,
        "1 store did not get release 2: store-0004 (blocked",
    );
    command(&mut world, by_name(&[4])).is(NOT_YET, "already promoted");
    command(&mut world, by_name(&[5])).is(DONE, "already have release 2");
    command(&mut world, by_name(&[6])).is(STOPPED, "store-0006 (held)");
    command_with(&mut world, by_name(&[3, 4]), Awaited::after_zones)
        .is(DONE, "1 store left behind: store-0004");
    command_with(&mut world, by_name(&[4, 6]), Awaited::after_zones)
        .is(NOT_YET, "2 stores did not get");
}

#[test]
fn a_retry_that_cannot_be_made_is_not_done() {
    let mut world = planned(SettingsPatch::default());
    world.set_crashing(&store(1), "2", true);
    command(&mut world, to(Stage(1))).is(STOPPED, "halted");
    command(&mut world, Intent::Retry(None)).is(STOPPED, "the retry failed: store-0001");

    run(&mut world, Intent::Hold(stores(&[1])));
    for names in [None, Some(stores(&[1]))] {
        command(&mut world, Intent::Retry(names))
            .is(STOPPED, "failing, but held: store-0001; `unhold pos`");
    }
    run(&mut world, Intent::Unhold(None));
    set_cordoned(&mut world, &[1], true);
    command(&mut world, Intent::Retry(Some(stores(&[1])))).is(NOT_YET, "store-0001");

    let mut world = at_stage(Stage(3));
    command(&mut world, Intent::Retry(Some(stores(&[1])))).is(DONE, "No store there is failing");
    delete_deployment(&mut world, 1);
    set_cordoned(&mut world, &[1], true);
    command(&mut world, Intent::Retry(Some(stores(&[1])))).is(NOT_YET, "store-0001");
}

#[test]
fn an_enrolment_that_changes_nothing_or_is_not_enough_says_so() {
    let sheet = |column: &str, number: usize, cell: &str| Inventory {
        columns: vec![column.to_owned()],
        rows: [(World::store_name(number), vec![cell.to_owned()])].into(),
        ..Inventory::default()
    };
    let mut world = World::new(1, 1, Timestamp::UNIX_EPOCH);
    let Intent::Start(mut first) = start("1", SettingsPatch::default()) else {
        unreachable!()
    };
    first.env = vec![("TILL".to_owned(), "${store.data.till}".to_owned())];
    first.inventory = Some(sheet("till", 1, "a"));
    run(&mut world, Intent::Start(first));
    command(&mut world, to(Stage(1))).is(DONE, "");
    world.open_store(2);

    command(&mut world, Intent::Enroll(sheet("till", 1, "a"))).is(DONE, "enrolled already");
    command(&mut world, Intent::Enroll(sheet("till", 1, "b")))
        .is(STOPPED, "store-0001 differ and stay");
    command(&mut world, Intent::Enroll(sheet("tills", 2, "b")))
        .is(NOT_YET, "not enough for store-0002");
    command(&mut world, Intent::Enroll(sheet("till", 2, "b"))).is(DONE, "Enroll 1 store");
}

#[test]
fn a_waiting_command_names_the_stores_or_the_gate_that_it_waits_for() {
    let mut world = planned(with_a_soak());
    demo::request(&mut world, to(Stage(2))).unwrap();
    assert_eq!(
        Awaited::Stage(Stage(2)).waiting_for(&status(&world)),
        "store-0001 (queued)"
    );
    demo::drive(&mut world).unwrap();
    let waiting_for = Awaited::Stage(Stage(2)).waiting_for(&status(&world));
    assert!(
        waiting_for.starts_with("the gate: stage 1 soaks until"),
        "{waiting_for}"
    );
}
