//! A rollback empties a store only when it undoes a first install, and never claims what it has not done.

use super::*;
use crate::rollout::engine::State;
use crate::rollout::intent::Origin;
use crate::rollout::spec::Inventory;
use crate::rollout::status::next_step::{Command, NextStep};

fn join(world: &mut World, number: usize) {
    world.open_store(number);
    demo::drive(world).unwrap();
}

#[test]
fn a_store_that_joined_after_the_release_goes_back_like_its_neighbours() {
    for (rollback, after) in [
        (Intent::RollBackRelease, "1 1 1 1 1 1 1"),
        (Intent::RollBack(stores(&[7])), "2 2 2 2 2 2 1"),
    ] {
        let mut world = at_stage(Stage(3));
        join(&mut world, 7);
        assert_eq!(running(&world), "2 2 2 2 2 2 2");
        let ending = command(&mut world, rollback);
        ending.is(DONE, "back to release 1");
        assert!(!ending.words.contains("REMOVES"), "{ending:?}");
        assert_eq!(running(&world), after);
    }
}

#[test]
fn a_store_that_missed_the_whole_first_release_goes_back_to_it() {
    let mut world = World::new(3, 1, Timestamp::UNIX_EPOCH);
    world.set_online(&store(2), false);
    set_cordoned(&mut world, &[3], true);
    run(
        &mut world,
        start(
            "1",
            SettingsPatch {
                stages: "all".parse().ok(),
                ..SettingsPatch::default()
            },
        ),
    );
    command(&mut world, to(Stage(1))).is(DONE, "2 stores left behind");
    run(&mut world, start("2", SettingsPatch::default()));
    demo::request(&mut world, to(Stage(1))).unwrap();
    world.set_online(&store(2), true);
    set_cordoned(&mut world, &[3], false);
    command(&mut world, to(Stage(1))).is(DONE, "");
    command(&mut world, Intent::RollBackRelease).is(DONE, "3 stores back to release 1");
    assert_eq!(running(&world), "1 1 1");
}

#[test]
fn a_joiner_on_which_the_release_crashes_is_reverted_to_the_one_before() {
    let mut world = at_stage(Stage(3));
    world.set_crashing(&store(7), "2", true);
    join(&mut world, 7);
    assert_eq!(
        (running(&world).as_str(), status(&world).stores[6].reverted),
        ("2 2 2 2 2 2 1", true)
    );
}

#[test]
fn a_store_that_the_release_brought_into_the_fleet_is_emptied_again() {
    let mut world = World::new(2, 1, Timestamp::UNIX_EPOCH);
    let only = |fleet: &str| SettingsPatch {
        stages: "all".parse().ok(),
        fleet: fleet.parse().ok(),
        ..SettingsPatch::default()
    };
    for (tag, fleet) in [
        ("1", "kubernetes.io/hostname=store-0001"),
        ("2", "kubernetes.io/hostname"),
    ] {
        run(&mut world, start(tag, only(fleet)));
        command(&mut world, to(Stage(1))).is(DONE, "");
    }
    command(&mut world, Intent::RollBackRelease).is(DONE, "REMOVES the workload: store-0002");
    assert_eq!(running(&world), "1 -");
}

fn sheet(columns: &[&str], numbers: &[usize]) -> Inventory {
    let row = |number: &usize| {
        (
            World::store_name(*number),
            vec![number.to_string(); columns.len()],
        )
    };
    Inventory {
        columns: columns.iter().map(|it| it.to_string()).collect(),
        rows: numbers.iter().map(row).collect(),
        ..Inventory::default()
    }
}

/// Two releases are complete on store 1, and each uses the first column of its inventory.
fn with_details(inventories: [Inventory; 2]) -> World {
    let mut world = World::new(1, 1, Timestamp::UNIX_EPOCH);
    for (tag, inventory) in ["1", "2"].into_iter().zip(inventories) {
        let Intent::Start(mut release) = start(tag, SettingsPatch::default()) else {
            unreachable!()
        };
        release.env = vec![(
            "DETAIL".to_owned(),
            format!("${{store.data.{}}}", inventory.columns[0]),
        )];
        release.inventory = Some(inventory);
        run(&mut world, Intent::Start(release));
        command(&mut world, to(Stage(1))).is(DONE, "");
    }
    world
}

#[test]
fn a_joiner_takes_its_details_back_with_it() {
    let mut from_the_start = with_details([sheet(&["till"], &[1]), sheet(&["till"], &[1, 2])]);
    join(&mut from_the_start, 2);
    let mut enrolled = with_details([sheet(&["till"], &[1]), sheet(&["till"], &[1])]);
    join(&mut enrolled, 2);
    assert_eq!(
        NextStep::find(&status(&enrolled), false).command,
        Command::Enroll
    );
    run(&mut enrolled, Intent::Enroll(sheet(&["till"], &[2])));

    for mut world in [from_the_start, enrolled] {
        assert_eq!(running(&world), "2 2");
        command(&mut world, Intent::RollBackRelease).is(DONE, "");
        assert_eq!(running(&world), "1 1");
        assert_eq!(
            record(&world)
                .find_release(ReleaseNumber(1))
                .unwrap()
                .spec
                .inventory
                .cell(&store(2), "till"),
            Some("2")
        );
    }
}

#[test]
fn a_joiner_that_lacks_a_detail_of_the_earlier_release_keeps_serving_until_it_is_enrolled() {
    let mut world = with_details([sheet(&["old"], &[1]), sheet(&["new"], &[1, 2])]);
    join(&mut world, 2);
    command(&mut world, Intent::RollBackRelease).is(
        NOT_YET,
        "store-0002 (blocked: no value for ${store.data.old})",
    );
    assert_eq!(
        (
            running(&world).as_str(),
            NextStep::find(&status(&world), false).command
        ),
        ("1 2", Command::Enroll)
    );
    run(&mut world, Intent::Enroll(sheet(&["old"], &[2])));
    assert_eq!(running(&world), "1 1");
}

#[test]
fn a_rollback_is_not_done_while_a_store_is_blocked_or_none_can_be_reached() {
    for rollback in [
        Intent::RollBackRelease,
        Intent::RollBack(stores(&[1, 2, 3])),
    ] {
        for cordoned in [&[1, 2, 3][..], &[2]] {
            let mut world = at_stage(Stage(2));
            set_cordoned(&mut world, cordoned, true);
            for _ in 0..2 {
                command(&mut world, rollback.clone()).is(NOT_YET, "(blocked: the node is cordoned");
            }
            wait_for(&mut world, &Awaited::Everything).is(NOT_YET, "not rolled back");
            set_cordoned(&mut world, cordoned, false);
            for _ in 0..2 {
                command(&mut world, rollback.clone()).is(DONE, "");
            }
            assert_eq!(running(&world), "1 1 1 1 1 1");
        }
        let mut world = at_stage(Stage(2));
        (1..=3).for_each(|number| world.set_online(&store(number), false));
        command(&mut world, rollback).is(NOT_YET, "3 stores not rolled back");
    }
    let mut world = at_stage(Stage(2));
    world.set_online(&store(2), false);
    command(&mut world, Intent::RollBackRelease)
        .is(DONE, "1 store left behind: store-0002 (offline)");
}

#[test]
fn a_held_store_is_not_rolled_back_and_that_is_no_success() {
    let mut world = at_stage(Stage(2));
    run(&mut world, Intent::Hold(stores(&[1])));
    command(&mut world, Intent::RollBack(stores(&[1]))).is(STOPPED, "`unhold pos`");
    command(&mut world, Intent::RollBack(stores(&[1, 2])))
        .is(STOPPED, "1 store not rolled back: store-0001 (held)");
    let zone = Intent::RollBack(stores(&[1, 3]));
    command_with(&mut world, zone, Awaited::after_zones).is(DONE, "left behind: store-0001 (held)");
    assert_eq!(running(&world), "2 1 1 1 1 1");

    let mut world = at_stage(Stage(1));
    run(&mut world, Intent::Hold(stores(&[1])));
    command(&mut world, Intent::RollBackRelease).is(STOPPED, "store-0001 (held)");
}

#[test]
fn a_planned_release_does_not_pass_for_the_live_one() {
    let mut world = at_stage(Stage(3));
    run(&mut world, start("3", SettingsPatch::default()));
    let before = record(&world);
    let way_back =
        "they still run release 2; to go back to release 1, run `start pos --from-release 1";
    command(&mut world, Intent::RollBack(stores(&[1])))
        .is(STOPPED, &format!("{way_back} --replace`"));
    assert_eq!(record(&world), before);
    for _ in 0..2 {
        command(&mut world, Intent::RollBackRelease).is(STOPPED, &format!("{way_back}`"));
    }
    assert_eq!(status(&world).count(State::RolledBack), 0);

    let origin = Origin::Release(ReleaseNumber(1));
    run(
        &mut world,
        Intent::Start(Box::new(Start {
            namespace: "retail".into(),
            origin,
            ..Start::default()
        })),
    );
    command(&mut world, to(Stage(3))).is(DONE, "");
    assert_eq!(world.started.last().unwrap().image, "pos:1");
}

#[test]
fn a_plan_is_withdrawn_without_fuss_where_the_live_release_has_no_way_back() {
    let mut world = planned(SettingsPatch::default());
    command(&mut world, Intent::RollBack(stores(&[1])))
        .is(STOPPED, "release 2 has not reached store-0001");
    command(&mut world, Intent::RollBackRelease).is(DONE, "Roll back release 2");
}
