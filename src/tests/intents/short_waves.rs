use jiff::Timestamp;

use crate::demo;
use crate::rollout::engine::waves::{fill_short_waves, shortfall};
use crate::rollout::intent::{Intent, Start, Target};
use crate::rollout::record::{Course, Record};
use crate::rollout::spec::{SettingsPatch, Stage, StoreId};
use crate::sim::World;

/// Twelve stores, of which only the first `fit` are not cordoned.
fn world(fit: usize) -> World {
    let mut world = World::new(12, 1, Timestamp::UNIX_EPOCH);
    cordon(&mut world, fit + 1..=12, true);
    world
}

fn cordon(world: &mut World, numbers: impl IntoIterator<Item = usize>, cordoned: bool) {
    for number in numbers {
        world.edit_node(&World::store_name(number), |node| node.cordoned = cordoned);
    }
}

fn store(number: usize) -> StoreId {
    World::store_name(number).into()
}

fn release(tag: &str, stages: &str) -> Start {
    let settings = SettingsPatch {
        stages: stages.parse().ok(),
        ..SettingsPatch::default()
    };
    let images = vec![format!("pos:{tag}")];
    Start {
        namespace: "retail".into(),
        images,
        settings,
        replace: true,
        ..Start::default()
    }
}

fn start(world: &mut World, start: Start) -> Record {
    ask(world, Intent::Start(Box::new(start)))
}

fn ask(world: &mut World, intent: Intent) -> Record {
    demo::request(world, intent).unwrap();
    demo::record(world).unwrap().unwrap()
}

fn sizes(record: &Record) -> Vec<usize> {
    record.stages().map(|wave| record.stores_in(wave)).collect()
}

fn fill(record: &mut Record, world: &World) -> Vec<usize> {
    fill_short_waves(record, &world.fleet);
    sizes(record)
}

#[test]
fn waves_fill_in_order_as_stores_become_fit_and_then_stay_as_they_are() {
    let mut world = world(0);
    let mut record = start(&mut world, release("1", "1,4,all"));
    assert_eq!(fill(&mut record, &world), [0, 0, 12]);
    assert!(
        shortfall(&record, Stage(2))
            .unwrap()
            .starts_with("wave 2 is 3 stores short")
    );

    cordon(&mut world, [5, 6], false);
    assert_eq!(fill(&mut record, &world), [1, 1, 10]);
    assert_eq!(shortfall(&record, Stage(1)), None);

    cordon(&mut world, 1..=12, false);
    assert_eq!(fill(&mut record, &world), [1, 3, 8]);
    assert!(record.release.short_waves.is_empty());
    assert!(record.stores[4].wave < Stage(3) && record.stores[5].wave < Stage(3));
}

#[test]
fn no_store_is_drawn_that_is_offline_held_moved_named_or_released() {
    let mut world = world(0);
    let waves = vec!["4=store-0001".parse().unwrap()];
    let mut record = start(
        &mut world,
        Start {
            waves,
            ..release("1", "1,4,100%,all")
        },
    );
    cordon(&mut world, 1..=6, false);
    world.set_online(&store(2), false);
    record.stores.find_mut(&store(3)).unwrap().hold = Some(Default::default());
    record.stores.find_mut(&store(4)).unwrap().moved = true;
    record.stores.find_mut(&store(5)).unwrap().course = Course::ByName;
    assert_eq!(fill(&mut record, &world), [1, 0, 10, 1]);
    assert_eq!(record.stores[5].wave, Stage(1));
}

#[test]
fn a_store_that_is_moved_into_a_short_wave_takes_one_of_its_places() {
    let mut world = world(0);
    start(&mut world, release("1", "2,4,all"));
    let mut record = ask(
        &mut world,
        Intent::Move {
            stores: vec![store(1), store(2), store(3)],
            wave: Stage(2),
        },
    );
    cordon(&mut world, 1..=12, false);
    assert_eq!(fill(&mut record, &world), [1, 3, 8]);
}

#[test]
fn the_promoted_wave_gets_the_first_fit_store_so_that_its_gate_can_open() {
    let mut world = world(1);
    let mut record = start(&mut world, release("1", "3,5,all"));
    record.stage = Stage(2);
    cordon(&mut world, [2], false);
    assert_eq!(fill(&mut record, &world), [1, 1, 10]);
    cordon(&mut world, 1..=12, false);
    assert_eq!(fill(&mut record, &world), [3, 2, 7]);
}

#[test]
fn the_next_release_keeps_short_waves_and_fills_what_it_can() {
    let mut world = world(2);
    let first = start(&mut world, release("1", "1,4,8,all"));
    let second = start(&mut world, release("2", "1,4,8,all"));
    assert_eq!(
        (sizes(&first), sizes(&second)),
        (vec![1, 1, 0, 10], vec![1, 1, 0, 10])
    );

    ask(&mut world, Intent::RollBackRelease);
    cordon(&mut world, 1..=12, false);
    let third = start(&mut world, release("3", "1,4,8,all"));
    assert_eq!(sizes(&third), [1, 3, 4, 4]);
    assert_eq!(
        (third.stores[0].wave, third.stores[1].wave),
        (first.stores[0].wave, first.stores[1].wave)
    );
}

#[test]
fn a_planned_release_whose_waves_collapsed_gets_its_stages_back() {
    let mut world = world(12);
    let mut collapsed = start(&mut world, release("1", "1,4,all"));
    collapsed.last_stage = Stage::FIRST;
    collapsed
        .stores
        .iter_mut()
        .for_each(|entry| entry.wave = Stage(1));
    let mut promoted = Record {
        stage: Stage(1),
        ..collapsed.clone()
    };
    assert_eq!(fill(&mut collapsed, &world), [1, 3, 8]);
    assert_eq!(
        fill(&mut promoted, &world),
        [12],
        "what is released stays released"
    );
}

#[test]
fn a_joiner_can_fill_a_wave() {
    let mut world = world(0);
    start(&mut world, release("1", "1,4,all"));
    world.open_store(13);
    let mut record = ask(
        &mut world,
        Intent::Promote {
            target: Target::Stage(Stage(1)),
            force: false,
        },
    );
    assert_eq!(
        (fill(&mut record, &world), record.stores[12].wave),
        (vec![1, 0, 12], Stage(1))
    );
}

#[test]
fn named_waves_are_kept_until_they_are_cleared() {
    let mut world = world(12);
    let waves = vec!["1=store-0001,store-0002".parse().unwrap()];
    start(
        &mut world,
        Start {
            waves,
            ..release("1", "1,4,all")
        },
    );
    assert_eq!(
        sizes(&start(&mut world, release("2", "1,4,all"))),
        [2, 2, 8]
    );
    assert_eq!(
        sizes(&start(
            &mut world,
            Start {
                fresh_waves: true,
                ..release("2", "1,4,all")
            }
        )),
        [1, 3, 8]
    );
}
