//! A record that is restored from a backup older than the Deployments.

use std::time::Duration;

use jiff::SignedDuration;

use super::*;
use crate::fleet::Blob;
use crate::ops::{Session, Subject};
use crate::rollout::engine;
use crate::rollout::engine::{Evidence, State};
use crate::rollout::spec::names;
use crate::rollout::status::next_step::{Command, NextStep};
use crate::sim::Sim;

fn back_up(world: &World) -> Vec<Blob> {
    world.fleet.records.iter().cloned().collect()
}

/// Deletes and creates each ConfigMap of the backup, so that it has a new uid.
fn restore(world: &mut World, backup: &[Blob]) {
    for blob in backup {
        if let Some(live) = world.fleet.records.get(&blob.meta.name).cloned() {
            world
                .write(&Write::delete(Kind::ConfigMap, &live.meta))
                .unwrap();
        }
        world.write(&Write::Chunk(blob.clone())).unwrap();
    }
}

fn wait_out_lag(world: &mut World) {
    world.advance_to(world.now + SignedDuration::from_mins(1));
}

/// A life of a rollout, and a backup from after each of its steps and from the midst of some.
fn life() -> Vec<(World, Vec<Vec<Blob>>)> {
    let mut world = planned(SettingsPatch::default());
    let mut backups = vec![back_up(&world)];
    let mut moments = Vec::new();
    let steps = [
        to(Stage(1)),
        to(Stage(2)),
        Intent::RollBack(stores(&[2])),
        by_name(&[2]),
        to(Stage(3)),
        start("3", SettingsPatch::default()),
        to(Stage(2)),
        Intent::RollBackRelease,
        start("4", SettingsPatch::default()),
        to(Stage(3)),
    ];
    for intent in steps {
        demo::request(&mut world, intent.clone()).unwrap();
        backups.push(back_up(&world));
        // The admissions are stored, and no store is written yet.
        let mut admitting = world.clone();
        let plan = engine::step(
            &record(&world),
            &world.fleet,
            &Evidence::default(),
            world.now,
        );
        if let Some(next) = plan.next {
            let encoded = format::encode(&next, world.now).unwrap();
            restore(
                &mut admitting,
                &[encoded.chunks, vec![encoded.head]].concat(),
            );
            backups.push(back_up(&admitting));
        }
        if let Some(awaited) = Awaited::after(&intent, &[]) {
            wait_for(&mut world, &awaited).is(DONE, "");
        }
        backups.push(back_up(&world));
        moments.push((world.clone(), backups.clone()));
    }
    moments
}

#[test]
fn whatever_the_backups_age_nothing_is_written_and_the_recovery_restarts_no_store() {
    let mut noticed = 0;
    for (moment, backups) in life() {
        let highest = status(&moment)
            .stores
            .iter()
            .filter_map(|store| store.running)
            .max()
            .unwrap();
        for backup in &backups {
            let mut world = moment.clone();
            restore(&mut world, backup);
            wait_out_lag(&mut world);
            let restored = status(&world);
            if restored.ahead().is_none() {
                assert!(restored.record.release.number >= highest);
                continue;
            }
            noticed += 1;
            let plan = engine::step(
                &record(&world),
                &world.fleet,
                &Evidence::default(),
                world.now,
            );
            assert!(plan.next.is_none() && plan.writes.is_empty() && !restored.wants_driver());
            assert_eq!(NextStep::find(&restored, false).command, Command::Recover);

            run(&mut world, Intent::Recover);
            assert!(status(&world).is_record_current());
            assert_eq!(
                (&world.started, running(&world)),
                (&moment.started, running(&moment))
            );

            run(&mut world, start("9", SettingsPatch::default()));
            assert_eq!(world.started, moment.started);
            assert!(record(&world).release.number > highest);
            command(&mut world, to(Stage(3))).is(DONE, "");
            assert_eq!(status(&world).count(State::Updated), 6);
        }
    }
    assert!(noticed > 100, "only {noticed} restores were noticed");
}

#[test]
fn every_verb_stops_at_once_and_the_stores_say_why() {
    let mut world = planned(SettingsPatch::default());
    let backup = back_up(&world);
    command(&mut world, to(Stage(2))).is(DONE, "");
    restore(&mut world, &backup);
    wait_out_lag(&mut world);
    let before = record(&world);
    let intents = [
        to(Stage(1)),
        by_name(&[4]),
        Intent::RollBackRelease,
        Intent::Retry(None),
        Intent::Pause,
    ];
    for intent in intents.into_iter().chain([
        start("3", SettingsPatch::default()),
        Intent::Hold(stores(&[1])),
    ]) {
        command(&mut world, intent).is(STOPPED, "the cluster is ahead of the record");
    }
    wait_for(&mut world, &Awaited::Everything).is(STOPPED, "`recover pos`");
    assert_eq!(record(&world), before);
    let reason = Some("its Deployment is ahead of the record");
    assert_eq!(
        status(&world).names(|store| store.reason.as_deref() == reason),
        stores(&[1, 2, 3])
    );

    // A release that the record knows goes on, and can still be rolled back.
    command(&mut world, Intent::Recover).is(DONE, "every store keeps what it runs");
    command(&mut world, Intent::Recover).is(DONE, "is not behind the cluster");
    assert_eq!(
        NextStep::find(&status(&world), false).command,
        Command::Resume
    );
    command(&mut world, Intent::Resume { force: false }).is(DONE, "");
    let started = world.started.len();
    command(&mut world, to(Stage(3))).is(DONE, "");
    assert_eq!(world.started.len(), started + 3);
    command(&mut world, Intent::RollBackRelease).is(DONE, "6 stores back to release 1");
}

#[test]
fn a_lost_release_is_put_on_record_again_without_a_restart_and_under_a_new_number() {
    let mut world = at_stage(Stage(3));
    let backup = back_up(&world);
    run(&mut world, start("3", SettingsPatch::default()));
    command(&mut world, to(Stage(3))).is(DONE, "");
    let started = world.started.clone();
    restore(&mut world, &backup);
    command(&mut world, Intent::Recover).is(DONE, "the next release will be number 4");
    assert_eq!(status(&world).count(State::Drifted), 6);
    assert_eq!(
        NextStep::find(&status(&world), false).command,
        Command::StartManifest { replace: false }
    );

    command(&mut world, start("2", SettingsPatch::default())).is(STOPPED, "run a later one");
    command(&mut world, start("3", SettingsPatch::default())).is(DONE, "Start release 4");
    command(&mut world, to(Stage(3))).is(DONE, "");
    assert_eq!(
        (running(&world).as_str(), &world.started),
        ("4 4 4 4 4 4", &started)
    );

    run(&mut world, start("5", SettingsPatch::default()));
    command(&mut world, to(Stage(1))).is(DONE, "");
    command(&mut world, Intent::RollBackRelease).is(DONE, "1 store back to release 4, pos:3");
}

#[test]
fn the_number_of_a_lost_release_that_was_rolled_back_is_not_used_again() {
    let mut world = at_stage(Stage(3));
    let backup = back_up(&world);
    run(&mut world, start("3", SettingsPatch::default()));
    command(&mut world, to(Stage(1))).is(DONE, "");
    command(&mut world, Intent::RollBackRelease).is(DONE, "");
    restore(&mut world, &backup);
    run(&mut world, Intent::Recover);
    command(&mut world, start("4", SettingsPatch::default())).is(DONE, "Start release 4");
}

#[tokio::test(start_paused = true)]
async fn a_watch_that_lags_behind_another_driver_is_not_taken_for_a_restore() {
    let mut world = planned(SettingsPatch::default());
    let backup = back_up(&world);
    demo::request(&mut world, to(Stage(1))).unwrap();
    demo::drive(&mut world).unwrap();
    let mut restored = world.clone();
    restore(&mut restored, &backup);
    let doubtful = status(&restored);
    assert!(doubtful.ahead().is_none() && !doubtful.is_record_current());
    assert_eq!(
        Awaited::Stage(Stage(1)).verdict(&doubtful, ReleaseNumber(2)),
        None
    );

    // The same view of an old head, once on a cluster that has a newer one and once on a cluster that has not.
    let open = |world: World| {
        Session::open(
            Sim::start(world, false),
            &Subject::Rollout(ROLLOUT.to_owned()),
        )
    };
    assert_ne!(
        world.fleet.records.get(&names::head(ROLLOUT)),
        restored.fleet.records.get(&names::head(ROLLOUT))
    );
    let (lagging, restored) = (open(world), open(restored));
    let view = restored.view.ready().await.unwrap();
    for (session, is_ahead) in [(lagging, false), (restored, true)] {
        let settled = tokio::time::timeout(
            Duration::from_secs(10),
            session.view.rule_out_lag(view.clone()),
        )
        .await;
        assert_eq!(
            settled
                .unwrap()
                .unwrap()
                .rollout(ROLLOUT)
                .unwrap()
                .status
                .ahead()
                .is_some(),
            is_ahead
        );
    }
}
