//! Following the advice that ends a command cures the case.

use super::*;
use crate::rollout::status::next_step::{Command, NextStep};

/// Runs the advised command, which must be this one.
#[track_caller]
fn follow(world: &mut World, expected: Command) {
    let NextStep {
        why,
        command: advised,
    } = NextStep::find(&status(world), false);
    assert_eq!(advised, expected, "{why}");
    let ending = match advised {
        Command::Promote(stage) => command(world, to(stage)),
        Command::PromoteStores(names) => command(
            world,
            Intent::Promote {
                target: Target::Stores(names),
                force: false,
            },
        ),
        Command::Resume => command(world, Intent::Resume { force: false }),
        Command::Retry => command(world, Intent::Retry(None)),
        Command::RetryStores(names) => command(world, Intent::Retry(Some(names))),
        Command::Rollback => command(world, Intent::RollBackRelease),
        Command::RunOnce => wait_for(world, &Awaited::Everything),
        Command::Unhold(names) => command(world, Intent::Unhold(Some(names))),
        other => panic!("{other:?} needs more than an intent"),
    };
    ending.is(DONE, "");
}

fn advised(world: &World) -> Command {
    NextStep::find(&status(world), false).command
}

#[test]
fn a_deleted_deployment_is_put_back_in_every_phase() {
    let mut rolled_back = at_stage(Stage(2));
    command(&mut rolled_back, Intent::RollBackRelease).is(DONE, "");
    for before in [
        planned(SettingsPatch::default()),
        at_stage(Stage(1)),
        at_stage(Stage(3)),
        rolled_back,
    ] {
        for number in [1, 6] {
            let mut world = before.clone();
            delete_deployment(&mut world, number);
            follow(&mut world, Command::RetryStores(stores(&[number])));
            assert_eq!(running(&world), running(&before));
        }
    }
}

#[test]
fn promoting_a_store_whose_deployment_was_deleted_gives_it_one() {
    for stage in [1, 3] {
        for number in [1, 6] {
            let mut world = at_stage(Stage(stage));
            delete_deployment(&mut world, number);
            command(&mut world, by_name(&[number]))
                .is(DONE, "whose Deployment was deleted, to get a new one");
            assert_eq!(
                status(&world).stores[number - 1].running,
                Some(ReleaseNumber(2))
            );
        }
    }
}

#[test]
fn a_wave_that_proves_nothing_is_told_what_it_lacks() {
    let mut world = planned(SettingsPatch::default());
    run(&mut world, Intent::Hold(stores(&[1])));
    run(&mut world, to(Stage(1)));
    follow(&mut world, Command::Unhold(stores(&[1])));
    follow(&mut world, Command::RunOnce);

    run(&mut world, Intent::RollBack(stores(&[1])));
    follow(&mut world, Command::PromoteStores(stores(&[1])));

    set_cordoned(&mut world, &[2, 3], true);
    command(&mut world, to(Stage(2))).is(NOT_YET, "");
    assert!(
        NextStep::find(&status(&world), false)
            .why
            .contains("store-0002, store-0003 (blocked: the node is cordoned")
    );
    set_cordoned(&mut world, &[2, 3], false);
    follow(&mut world, Command::RunOnce);
    follow(&mut world, Command::Promote(Stage(3)));
    assert_eq!(
        (running(&world).as_str(), advised(&world)),
        ("2 2 2 2 2 2", Command::StartImage)
    );
}

#[test]
fn a_rollback_is_advised_to_its_end() {
    let mut world = at_stage(Stage(1));
    world.set_crashing(&store(3), "2", true);
    command(&mut world, to(Stage(2))).is(STOPPED, "halted");
    run(&mut world, Intent::Hold(stores(&[1])));
    follow(&mut world, Command::Rollback);
    follow(&mut world, Command::Unhold(stores(&[1])));
    follow(&mut world, Command::RunOnce);
    assert_eq!(
        (running(&world).as_str(), advised(&world)),
        ("1 1 1 1 1 1", Command::StartImage)
    );
}

#[test]
fn a_store_that_fails_on_its_way_back_is_retried() {
    let mut world = at_stage(Stage(1));
    world.set_crashing(&store(1), "1", true);
    command(&mut world, Intent::RollBackRelease)
        .is(STOPPED, "has not come up everywhere: store-0001");
    assert_eq!(advised(&world), Command::Retry);
    demo::request(&mut world, Intent::Retry(None)).unwrap();
    world.set_crashing(&store(1), "1", false);
    follow(&mut world, Command::RunOnce);
    assert_eq!(running(&world), "1 1 1 1 1 1");
}

#[test]
fn a_resume_is_advised_only_where_it_is_accepted() {
    let mut world = at_stage(Stage(1));
    run(&mut world, Intent::Pause);
    follow(&mut world, Command::Resume);
    run(&mut world, Intent::Pause);
    world.set_crashing(&store(1), "2", true);
    demo::drive(&mut world).unwrap();
    command(&mut world, Intent::Resume { force: false }).is(STOPPED, "1 store failed, 0 allowed");
    assert_eq!(advised(&world), Command::Rollback);
}

#[test]
fn a_prune_is_advised_only_for_stores_that_it_would_forget() {
    let mut world = at_stage(Stage(3));
    let node = world.fleet.nodes.get(&store(6)).unwrap().clone();
    world.fleet.apply(Event::Node(Change::Gone(node)));
    assert_eq!(advised(&world), Command::Prune);
    run(&mut world, Intent::Hold(stores(&[6])));
    assert_eq!(advised(&world), Command::StartImage);
}
