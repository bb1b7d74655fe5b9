//! What an intent says and does at turns that take several releases to reach.

mod exit_codes;
mod gates;
mod hints;
mod pressure;
mod restores;
mod rollbacks;
mod short_waves;

use jiff::Timestamp;

use crate::demo::{self, ROLLOUT};
use crate::fleet::write::Kind;
use crate::fleet::{Change, Event, ReleaseNumber, Write};
use crate::rollout::intent;
use crate::rollout::intent::{Effect, Intent, Rejection, Request, Start, Target};
use crate::rollout::record::{BrakeKind, Course, Pull, PullState, Record, format};
use crate::rollout::spec::{PolicyPatch, SettingsPatch, Stage, StoreId, Strategy, names};
use crate::rollout::status::{Awaited, Status};
use crate::sim::World;

fn record(world: &World) -> Record {
    demo::record(world).unwrap().unwrap()
}

fn store(number: usize) -> StoreId {
    World::store_name(number).into()
}

fn run(world: &mut World, intent: Intent) {
    demo::request(world, intent).unwrap();
    demo::drive(world).unwrap();
}

fn effect(world: &World, intent: Intent) -> Effect {
    let (record, rollout, by) = (record(world), ROLLOUT.into(), "sre".into());
    let request = Request {
        rollout,
        release: Some(record.release.number),
        intent,
        reason: None,
        by,
        check_results: None,
        vault: Some(demo::VAULT.clone()),
    };
    intent::apply(Some(&record), &world.fleet, &request, world.now)
        .unwrap()
        .effect
}

fn start(tag: &str, settings: SettingsPatch) -> Intent {
    let (namespace, images) = ("retail".into(), vec![format!("pos:{tag}")]);
    Intent::Start(Box::new(Start {
        namespace,
        images,
        settings,
        replace: true,
        ..Start::default()
    }))
}

fn to(stage: Stage) -> Intent {
    Intent::Promote {
        target: Target::Stage(stage),
        force: false,
    }
}

fn installed(stores: usize, settings: SettingsPatch) -> World {
    let mut world = World::new(stores, 1, Timestamp::UNIX_EPOCH);
    run(
        &mut world,
        start(
            "1",
            SettingsPatch {
                stages: "1,3,6,all".parse().ok(),
                ..settings
            },
        ),
    );
    let last = record(&world).last_stage;
    run(&mut world, to(last));
    world
}

const DONE: u8 = 0;
const STOPPED: u8 = 3;
const NOT_YET: u8 = 4;

/// How a command ended: its exit code, and what it said.
#[derive(Debug)]
struct Ending {
    code: u8,
    words: String,
}

impl Ending {
    fn refused(why: &Rejection) -> Self {
        let code = match why {
            Rejection::Stopped(_) => STOPPED,
            Rejection::NotYet(_) => NOT_YET,
            other => panic!("{other}"),
        };
        Self {
            code,
            words: why.to_string(),
        }
    }

    #[track_caller]
    fn is(&self, code: u8, words: &str) {
        assert!(
            self.code == code && self.words.contains(words),
            "expected {code} and `{words}`, but {self:?}"
        );
    }
}

fn status(world: &World) -> Status {
    Status::of(&record(world), &world.fleet, world.now)
}

/// Records an intent and waits for its work, as a command does.
fn command(world: &mut World, intent: Intent) -> Ending {
    command_with(world, intent, Awaited::after)
}

fn command_with(
    world: &mut World,
    intent: Intent,
    after: fn(&Intent, &[StoreId]) -> Option<Awaited>,
) -> Ending {
    // No two commands run in the same instant.
    world.advance_to(world.now + jiff::SignedDuration::from_secs(1));
    let effect = match demo::request(world, intent.clone()) {
        Ok(effect) => effect,
        Err(error) => return Ending::refused(error.downcast_ref().unwrap()),
    };
    let mut ending = match after(&intent, &effect.stores) {
        Some(awaited) => wait_for(world, &awaited),
        None => Ending {
            code: DONE,
            words: String::new(),
        },
    };
    if let (DONE, Some(shortfall)) = (ending.code, &effect.shortfall) {
        ending = Ending::refused(shortfall);
    }
    ending.words = [
        vec![effect.title],
        effect.notes,
        effect.warnings,
        vec![ending.words],
    ]
    .concat()
    .join("\n");
    ending
}

fn wait_for(world: &mut World, awaited: &Awaited) -> Ending {
    let release = record(world).release.number;
    for _ in 0..100 {
        let before = status(world);
        let verdict = awaited.verdict(&before, release);
        if verdict.is_some() && before.is_record_current() && before.record != record(world) {
            demo::store(world, before.record.clone()).unwrap();
        }
        match verdict {
            Some(Ok(())) => {
                return Ending {
                    code: DONE,
                    words: awaited.left_behind(&before).unwrap_or_default(),
                };
            }
            Some(Err(why)) => return Ending::refused(&why),
            None => demo::drive(world).unwrap(),
        }
        let after = status(world);
        if awaited.verdict(&after, release).is_none() {
            world.advance_to(after.due.unwrap_or(world.now));
        }
    }
    panic!(
        "it waits for ever for {}",
        awaited.waiting_for(&status(world))
    );
}

fn stores(numbers: &[usize]) -> Vec<StoreId> {
    numbers.iter().copied().map(store).collect()
}

fn by_name(numbers: &[usize]) -> Intent {
    Intent::Promote {
        target: Target::Stores(stores(numbers)),
        force: false,
    }
}

/// Release 1 is complete and release 2 is planned, with the waves 1, 2 to 3, and 4 to 6.
fn planned(settings: SettingsPatch) -> World {
    let mut world = World::new(6, 1, Timestamp::UNIX_EPOCH);
    let Intent::Start(mut first) = start(
        "1",
        SettingsPatch {
            stages: "1,3,all".parse().ok(),
            ..SettingsPatch::default()
        },
    ) else {
        unreachable!()
    };
    first.waves = ["1=store-0001", "2=store-0002,store-0003"]
        .map(|wave| wave.parse().unwrap())
        .into();
    run(&mut world, Intent::Start(first));
    command(&mut world, to(Stage(3))).is(DONE, "");
    run(&mut world, start("2", settings));
    world
}

fn with_a_soak() -> SettingsPatch {
    SettingsPatch {
        policy: PolicyPatch {
            soak: "1h".parse().ok(),
            ..PolicyPatch::default()
        },
        ..SettingsPatch::default()
    }
}

/// The same, with release 2 promoted to this stage.
fn at_stage(stage: Stage) -> World {
    let mut world = planned(SettingsPatch::default());
    command(&mut world, to(stage)).is(DONE, "");
    world
}

fn set_cordoned(world: &mut World, numbers: &[usize], cordoned: bool) {
    for name in stores(numbers) {
        world.edit_node(&name, |node| node.cordoned = cordoned);
    }
}

fn delete_deployment(world: &mut World, number: usize) {
    let name = names::deployment(ROLLOUT, &store(number));
    let meta = world.fleet.deployments.get(&name).unwrap().meta.clone();
    world
        .write(&Write::delete(Kind::Deployment, &meta))
        .unwrap();
    demo::drive(world).unwrap();
}

/// The release that serves each store, such as `2 1 -`.
fn running(world: &World) -> String {
    let word =
        |number: Option<ReleaseNumber>| number.map_or("-".to_owned(), |number| number.to_string());
    status(world)
        .stores
        .iter()
        .map(|store| word(store.running))
        .collect::<Vec<_>>()
        .join(" ")
}

fn wave_sizes(world: &World) -> Vec<usize> {
    let record = record(world);
    let present = || {
        record
            .stores
            .iter()
            .filter(|entry| world.fleet.nodes.get(&entry.name).is_some())
    };
    record
        .stages()
        .map(|wave| present().filter(|entry| entry.wave == wave).count())
        .collect()
}

#[test]
fn a_stage_keeps_its_size_when_the_canary_closes_and_when_a_pilot_grows() {
    let mut world = installed(2, SettingsPatch::default());
    assert_eq!(wave_sizes(&world), [1, 1]);
    (3..=12).for_each(|number| world.open_store(number));
    run(&mut world, start("2", SettingsPatch::default()));
    assert_eq!(wave_sizes(&world), [1, 2, 3, 6]);

    let before = record(&world);
    let canary = before
        .stores
        .iter()
        .find(|entry| entry.wave == Stage(1))
        .unwrap();
    let node = world.fleet.nodes.get(&canary.name).unwrap().clone();
    world.fleet.apply(Event::Node(Change::Gone(node)));
    run(&mut world, start("3", SettingsPatch::default()));
    assert_eq!(wave_sizes(&world), [1, 2, 3, 5]);
    let middle = |record: &Record| {
        record
            .stores
            .iter()
            .map(|entry| matches!(entry.wave, Stage(2) | Stage(3)))
            .collect::<Vec<_>>()
    };
    assert_eq!(middle(&record(&world)), middle(&before));
}

#[test]
fn a_store_that_was_named_for_last_does_not_become_the_canary() {
    let mut world = World::new(6, 1, Timestamp::UNIX_EPOCH);
    let Intent::Start(mut first) = start(
        "1",
        SettingsPatch {
            stages: "1,100%,all".parse().ok(),
            ..SettingsPatch::default()
        },
    ) else {
        unreachable!()
    };
    first.waves = ["1=store-0001", "3=store-0006"]
        .map(|wave| wave.parse().unwrap())
        .into();
    run(&mut world, Intent::Start(first));
    let node = world.fleet.nodes.get(&store(1)).unwrap().clone();
    world.fleet.apply(Event::Node(Change::Gone(node)));
    run(&mut world, start("2", SettingsPatch::default()));
    assert_eq!(
        (
            wave_sizes(&world),
            record(&world).stores.iter().next_back().unwrap().wave
        ),
        (vec![1, 3, 1], Stage(3))
    );
}

#[test]
fn a_paused_retry_does_not_take_a_store_off_a_release_that_has_completed() {
    let mut world = installed(3, SettingsPatch::default());
    run(
        &mut world,
        start(
            "2",
            SettingsPatch {
                stages: "all".parse().ok(),
                ..SettingsPatch::default()
            },
        ),
    );
    run(&mut world, to(Stage(1)));
    world.set_crashing(&store(1), "2", true);
    demo::drive(&mut world).unwrap();
    demo::request(&mut world, Intent::Retry(None)).unwrap();
    run(&mut world, Intent::Pause);
    let record = record(&world);
    assert_eq!(
        (record.stores[0].course, record.target(&record.stores[0])),
        (Course::WithWave, Some(ReleaseNumber(2)))
    );
}

#[test]
fn a_promotion_and_a_resume_count_the_stores_that_an_earlier_goal_will_reach() {
    let mut world = installed(12, SettingsPatch::default());
    run(&mut world, start("2", SettingsPatch::default()));
    demo::request(&mut world, to(Stage(4))).unwrap();
    let promotion = effect(&world, to(Stage(2)));
    assert_eq!(
        (
            promotion.stores.len(),
            promotion.warnings[0].contains("goes on to stage 4")
        ),
        (11, true)
    );
    demo::request(&mut world, Intent::Pause).unwrap();
    assert_eq!(
        effect(&world, Intent::Resume { force: false }).stores.len(),
        12
    );
}

#[test]
fn retrying_a_catch_up_does_not_release_the_store() {
    let mut world = installed(
        12,
        SettingsPatch {
            strategy: Some(Strategy::KillFirst),
            ..SettingsPatch::default()
        },
    );
    let late = record(&world)
        .stores
        .iter()
        .rfind(|entry| entry.wave == Stage(4))
        .unwrap()
        .name
        .clone();
    world.set_online(&late, false);
    run(&mut world, start("2", SettingsPatch::default()));
    command(&mut world, to(Stage(4))).is(DONE, "");
    run(&mut world, start("3", SettingsPatch::default()));
    let mut record = record(&world);
    let at = record.stores.position(&late).unwrap();
    let state = PullState::Failed("ErrImagePull".into());
    record.stores.find_mut(&late).unwrap().pull = Some(Pull {
        release: ReleaseNumber(2),
        sequence: 1,
        since: world.now,
        error_since: None,
        state,
    });
    world.set_online(&late, true);
    let (rollout, intent) = (ROLLOUT.into(), Intent::Retry(None));
    let request = Request {
        rollout,
        release: Some(ReleaseNumber(3)),
        intent,
        reason: None,
        by: "sre".into(),
        check_results: None,
        vault: Some(demo::VAULT.clone()),
    };
    let next = intent::apply(Some(&record), &world.fleet, &request, world.now)
        .unwrap()
        .next
        .unwrap();
    assert_eq!(
        (next.stores[at].course, next.target(&next.stores[at])),
        (Course::WithWave, Some(ReleaseNumber(2)))
    );
}

#[test]
fn a_pause_holds_up_retries_under_a_halt_and_a_waived_store_is_retried_without_one() {
    let mut world = installed(12, SettingsPatch::default());
    world.set_crashing(&store(5), "2", true);
    run(
        &mut world,
        start(
            "2",
            SettingsPatch {
                stages: "all".parse().ok(),
                ..SettingsPatch::default()
            },
        ),
    );
    run(&mut world, to(Stage(1)));
    assert_eq!(
        record(&world).brake.map(|brake| brake.kind),
        Some(BrakeKind::Halted)
    );
    let serial = |world: &World| record(world).stores[4].admission.as_ref().unwrap().serial;
    let before = serial(&world);
    demo::request(&mut world, Intent::Retry(None)).unwrap();
    run(&mut world, Intent::Pause);
    assert_eq!(serial(&world), before);
    run(&mut world, Intent::Retry(None));
    assert_eq!(serial(&world), before.next());

    demo::request(&mut world, Intent::Resume { force: true }).unwrap();
    demo::request(&mut world, Intent::Retry(None)).unwrap();
    assert_eq!(record(&world).brake, None);
    demo::drive(&mut world).unwrap();
    assert_eq!(
        (serial(&world), record(&world).failed()),
        (before.next().next(), 1)
    );
}

#[test]
fn lifting_a_hold_says_so_when_it_removes_the_workload() {
    let mut world = installed(3, SettingsPatch::default());
    run(&mut world, Intent::Hold(vec![store(1)]));
    run(&mut world, Intent::RollBackRelease);
    assert!(effect(&world, Intent::Unhold(None)).warnings[0].contains("REMOVES the workload"));
}
