//! What an intent says and does at turns that take several releases to reach.

use jiff::Timestamp;

use crate::demo::{self, ROLLOUT};
use crate::fleet::{Change, Event};
use crate::rollout::record::{BrakeKind, Course, Record};
use crate::rollout::settings::{Overrides, Strategy};
use crate::rollout::{self, Effect, Intent, Name, Request, Start, Target};
use crate::sim::World;

fn record(world: &World) -> Record {
    demo::record(world).unwrap().unwrap()
}

fn store(number: usize) -> Name {
    World::store_name(number).into()
}

fn run(world: &mut World, intent: Intent) {
    demo::request(world, intent).unwrap();
    demo::drive(world).unwrap();
}

fn effect(world: &World, intent: Intent) -> Effect {
    let (record, rollout, by) = (record(world), ROLLOUT.into(), "sre".into());
    let request = Request { rollout, release: Some(record.release.number), intent, reason: None, by, findings: None };
    rollout::apply(Some(&record), &world.fleet, &request, world.now).unwrap().effect
}

fn start(tag: &str, overrides: Overrides) -> Intent {
    let (namespace, images) = ("retail".into(), vec![format!("pos:{tag}")]);
    Intent::Start(Box::new(Start { namespace, images, overrides, replace: true, ..Start::default() }))
}

fn to(stage: usize) -> Intent {
    Intent::Promote { target: Target::Stage(stage), force: false }
}

fn installed(stores: usize, overrides: Overrides) -> World {
    let mut world = World::new(stores, 1, Timestamp::UNIX_EPOCH);
    run(&mut world, start("1", Overrides { stages: "1,3,6,all".parse().ok(), ..overrides }));
    let last = record(&world).waves;
    run(&mut world, to(last));
    world
}

fn wave_sizes(world: &World) -> Vec<usize> {
    let record = record(world);
    let present = || record.stores.iter().filter(|entry| world.fleet.nodes.get(&entry.name).is_some());
    (1..=record.waves).map(|wave| present().filter(|entry| entry.wave == wave).count()).collect()
}

#[test]
fn a_stage_keeps_its_size_when_the_canary_closes_and_when_a_pilot_grows() {
    let mut world = installed(2, Overrides::default());
    assert_eq!(wave_sizes(&world), [1, 1]);
    (3..=12).for_each(|number| world.open_store(number));
    run(&mut world, start("2", Overrides::default()));
    assert_eq!(wave_sizes(&world), [1, 2, 3, 6]);

    let before = record(&world);
    let canary = before.stores.iter().find(|entry| entry.wave == 1).unwrap();
    let node = world.fleet.nodes.get(&canary.name).unwrap().clone();
    world.fleet.apply(Event::Node(Change::Gone(node)));
    run(&mut world, start("3", Overrides::default()));
    assert_eq!(wave_sizes(&world), [1, 2, 3, 5]);
    let middle = |record: &Record| record.stores.iter().map(|entry| matches!(entry.wave, 2 | 3)).collect::<Vec<_>>();
    assert_eq!(middle(&record(&world)), middle(&before));
}

#[test]
fn a_store_that_was_named_for_last_does_not_become_the_canary() {
    let mut world = World::new(6, 1, Timestamp::UNIX_EPOCH);
    let Intent::Start(mut first) = start("1", Overrides { stages: "1,100%,all".parse().ok(), ..Overrides::default() })
    else {
        unreachable!()
    };
    first.waves = ["1=store-0001", "3=store-0006"].map(|wave| wave.parse().unwrap()).into();
    run(&mut world, Intent::Start(first));
    let node = world.fleet.nodes.get(&store(1)).unwrap().clone();
    world.fleet.apply(Event::Node(Change::Gone(node)));
    run(&mut world, start("2", Overrides::default()));
    assert_eq!((wave_sizes(&world), record(&world).stores.last().unwrap().wave), (vec![1, 3, 1], 3));
}

#[test]
fn a_paused_retry_does_not_take_a_store_off_a_release_that_has_completed() {
    let mut world = installed(3, Overrides::default());
    run(&mut world, start("2", Overrides { stages: "all".parse().ok(), ..Overrides::default() }));
    run(&mut world, to(1));
    world.set_crashing(&store(1), "2", true);
    demo::drive(&mut world).unwrap();
    demo::request(&mut world, Intent::Retry(None)).unwrap();
    run(&mut world, Intent::Pause);
    let record = record(&world);
    assert_eq!((record.stores[0].course, record.target(&record.stores[0])), (Course::WithWave, Some(2)));
}

#[test]
fn a_promotion_and_a_resume_count_the_stores_that_an_earlier_goal_will_reach() {
    let mut world = installed(12, Overrides::default());
    run(&mut world, start("2", Overrides::default()));
    demo::request(&mut world, to(4)).unwrap();
    let promotion = effect(&world, to(2));
    assert_eq!((promotion.stores.len(), promotion.warnings[0].contains("goes on to stage 4")), (11, true));
    demo::request(&mut world, Intent::Pause).unwrap();
    assert_eq!(effect(&world, Intent::Resume { force: false }).stores.len(), 12);
}

#[test]
fn retrying_a_catch_up_does_not_release_the_store() {
    let mut world = installed(12, Overrides { strategy: Some(Strategy::KillFirst), ..Overrides::default() });
    let late = record(&world).stores.iter().rfind(|entry| entry.wave == 4).unwrap().name.clone();
    world.set_online(&late, false);
    run(&mut world, start("2", Overrides::default()));
    run(&mut world, to(4));
    run(&mut world, start("3", Overrides::default()));
    let mut record = record(&world);
    let at = record.position(&late).unwrap();
    let state = rollout::record::Fetch::Failed("ErrImagePull".into());
    record.stores[at].pull =
        Some(rollout::record::Pull { release: 2, serial: 1, since: world.now, faulted: None, state });
    world.set_online(&late, true);
    let (rollout, intent) = (ROLLOUT.into(), Intent::Retry(None));
    let request = Request { rollout, release: Some(3), intent, reason: None, by: "sre".into(), findings: None };
    let next = rollout::apply(Some(&record), &world.fleet, &request, world.now).unwrap().next.unwrap();
    assert_eq!((next.stores[at].course, next.target(&next.stores[at])), (Course::WithWave, Some(2)));
}

#[test]
fn a_pause_holds_up_retries_under_a_halt_and_a_waived_store_is_retried_without_one() {
    let mut world = installed(12, Overrides::default());
    world.set_crashing(&store(5), "2", true);
    run(&mut world, start("2", Overrides { stages: "all".parse().ok(), ..Overrides::default() }));
    run(&mut world, to(1));
    assert_eq!(record(&world).brake.map(|brake| brake.kind), Some(BrakeKind::Halted));
    let serial = |world: &World| record(world).stores[4].order.as_ref().unwrap().serial;
    let before = serial(&world);
    demo::request(&mut world, Intent::Retry(None)).unwrap();
    run(&mut world, Intent::Pause);
    assert_eq!(serial(&world), before);
    run(&mut world, Intent::Retry(None));
    assert_eq!(serial(&world), before + 1);

    demo::request(&mut world, Intent::Resume { force: true }).unwrap();
    demo::request(&mut world, Intent::Retry(None)).unwrap();
    assert_eq!(record(&world).brake, None);
    demo::drive(&mut world).unwrap();
    assert_eq!((serial(&world), record(&world).failed()), (before + 2, 1));
}

#[test]
fn lifting_a_hold_says_so_when_it_removes_the_workload() {
    let mut world = installed(3, Overrides::default());
    run(&mut world, Intent::Hold(vec![store(1)]));
    run(&mut world, Intent::RollBackRelease);
    assert!(effect(&world, Intent::Unhold(None)).warnings[0].contains("REMOVES the workload"));
}
