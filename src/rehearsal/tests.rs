//! Rehearsals of simulated fleets. `tests/cluster/rehearsal.rs` holds them to the real control plane.

use jiff::{SignedDuration, Timestamp};

use super::*;
use crate::demo::{self, Content, ROLLOUT, Scene};
use crate::fleet::{Change, Event};
use crate::rollout::engine::Phase;
use crate::rollout::intent::{Intent, Start, Target};
use crate::rollout::spec::{Period, Stage, StoreId};
use crate::sim::World;

/// A Monday.
const NOON: &str = "2027-01-04T12:00:00Z";

fn time(text: &str) -> Timestamp {
    text.parse().unwrap()
}

fn installed(stores: usize) -> World {
    let mut world = World::new(stores, 1, time(NOON) - SignedDuration::from_hours(24));
    let mut start = demo::first_release(stores).unwrap();
    start.settings.read("stages", "all").unwrap();
    demo::request(&mut world, Intent::Start(Box::new(start))).unwrap();
    promote(&mut world, 1);
    world.advance_to(time(NOON));
    world
}

fn promote(world: &mut World, stage: usize) {
    let target = Target::Stage(Stage(stage));
    demo::request(
        world,
        Intent::Promote {
            target,
            force: false,
        },
    )
    .unwrap();
    demo::drive(world).unwrap();
}

/// Each flag is its name and its value.
fn start(world: &mut World, image: &str, flags: &str) {
    let mut start = Start {
        namespace: world.namespace.clone(),
        images: vec![image.to_owned()],
        replace: true,
        fresh_waves: true,
        ..Start::default()
    };
    let words: Vec<&str> = flags.split_whitespace().collect();
    for flag in words.chunks(2) {
        start
            .settings
            .read(flag[0].trim_start_matches('-'), flag[1])
            .unwrap();
    }
    demo::request(world, Intent::Start(Box::new(start))).unwrap();
}

fn plot_of(world: &World) -> Plot {
    let record = demo::record(world).unwrap().unwrap();
    Plot {
        fleet: demo::view(world, record.has_clusters(), Some(&record)),
        record,
        begins: world.now,
        pod_start: Period::seconds(20),
        mishaps: Mishaps::default(),
    }
}

fn planned(stores: usize, flags: &str) -> Plot {
    let mut world = installed(stores);
    start(&mut world, "pos:2", &format!("--stages 1,4,10,all {flags}"));
    plot_of(&world)
}

fn failing(mut plot: Plot, stores: &str, after: Option<&str>) -> Plot {
    plot.mishaps.failing = plot.find(&[stores.parse().unwrap()]).unwrap();
    plot.mishaps.after = after.map(|after| after.parse().unwrap());
    plot
}

fn admitted(report: &Report) -> Vec<usize> {
    report
        .stages
        .iter()
        .map(|stage| stage.admitted.len())
        .collect()
}

#[test]
fn a_sound_release_reaches_every_store_wave_by_wave() {
    let plot = planned(20, "");
    let report = rehearse(&plot);

    assert_eq!(
        (report.end, report.given, report.not_serving),
        (Phase::Complete, 20, 0)
    );
    assert!(report.never.is_empty() && report.gaps.stores.is_empty());
    for stage in &report.stages {
        assert_eq!(
            stage.admitted,
            plot.record.stores.names(|entry| entry.wave == stage.stage)
        );
        let took = stage.settles.unwrap().duration_since(stage.begins.unwrap());
        assert!((20..30).contains(&took.as_secs()), "{took}");
    }
}

#[test]
fn the_words_that_steer_the_demos_pods_mean_nothing_in_a_real_tag() {
    let mut world = installed(3);
    start(&mut world, "pos:latest-installer-crashdump", "");
    assert_eq!(rehearse(&plot_of(&world)).end, Phase::Complete);
}

#[test]
fn stages_wait_for_the_schedule_the_soak_the_window_and_the_freeze() {
    let flags =
        "--every 24h --soak 2h --window 22:00-04:00 --freeze 2027-01-06..2027-01-07 --approve 4";
    let report = rehearse(&planned(20, flags));

    let minute = |time: Option<Timestamp>| time.unwrap().strftime("%d %H:%M").to_string();
    let promoted: Vec<String> = report.stages.iter().map(|it| minute(it.promoted)).collect();
    let begins: Vec<String> = report.stages.iter().map(|it| minute(it.begins)).collect();
    assert_eq!(promoted, ["04 12:00", "05 12:00", "06 12:00", "08 02:00"]);
    assert_eq!(begins, ["04 22:00", "05 22:00", "08 00:00", "08 02:00"]);
    let approvals: Vec<bool> = report.stages.iter().map(|it| it.needs_approval).collect();
    assert_eq!(approvals, [false, false, false, true]);
    assert_eq!(report.end, Phase::Complete);
}

#[test]
fn checks_are_taken_to_pass_and_that_is_said() {
    let report = rehearse(&planned(
        12,
        "--prometheus http://prometheus.invalid --check errors>0 --soak 10m",
    ));
    assert_eq!(report.end, Phase::Complete);
    assert!(report.assumed.contains(&"the checks pass".to_owned()));
}

#[test]
fn a_crash_at_once_halts_at_the_first_store_whose_old_pod_serves_on() {
    let report = rehearse(&failing(planned(20, ""), "all", None));

    assert_eq!(
        (report.end, report.given, report.not_serving),
        (Phase::Halted, 1, 0)
    );
    assert_eq!(report.halt.unwrap().stage, Stage(1));
    assert_eq!(
        (report.never[0].stores.len(), &*report.never[0].reason),
        (19, "the release halts first")
    );
    assert_eq!(report.stages[1].begins, None);
}

#[test]
fn under_kill_first_a_crash_stops_a_store_until_it_is_reverted_and_a_sound_release_has_gaps() {
    let plot = planned(12, "--strategy kill-first");
    let sound = rehearse(&plot);
    assert_eq!((sound.gaps.stores.len(), sound.not_serving), (12, 0));
    assert!((20..25).contains(&sound.gaps.longest_seconds));

    let faulty = rehearse(&failing(plot, "all", None));
    assert_eq!((faulty.not_serving, faulty.outages.lasting.len()), (1, 0));
    assert!(
        (40..55).contains(&faulty.outages.longest_seconds),
        "{}",
        faulty.outages.longest_seconds
    );
}

#[test]
fn a_late_crash_is_caught_by_a_longer_soak_and_hits_every_store_after_a_shorter_one() {
    let caught = rehearse(&failing(planned(12, "--soak 3h"), "all", Some("2h")));
    assert_eq!(
        (caught.end, caught.given, caught.not_serving),
        (Phase::Halted, 1, 1)
    );

    let missed = rehearse(&failing(planned(12, "--soak 10m"), "all", Some("2h")));
    assert_eq!((missed.given, missed.not_serving), (12, 12));
    // Nothing reverts a store from a release that is complete.
    assert_eq!(missed.outages.lasting.len(), 12);
}

#[test]
fn a_release_that_rolls_itself_back_ends_so_and_its_halt_is_told() {
    let report = rehearse(&failing(planned(12, "--on-failure rollback"), "all", None));
    assert_eq!(report.end, Phase::RolledBack);
    assert_eq!(report.halt.unwrap().stage, Stage(1));
}

#[test]
fn stores_that_are_offline_held_or_full_never_get_it_and_each_says_why() {
    let mut world = installed(12);
    world.set_squatter("store-0003", true);
    world.set_online("store-0004", false);
    demo::request(&mut world, Intent::Hold(vec!["store-0005".into()])).unwrap();
    start(&mut world, "pos:2", "--stages 1,all");
    let mut plot = plot_of(&world);
    let late = plot
        .record
        .stores
        .names(|entry| entry.wave == Stage(2) && *entry.name > *"store-0005");
    plot.mishaps.offline = vec![late[0].clone()];

    let report = rehearse(&plot);
    assert_eq!((report.end, report.given), (Phase::Complete, 8));
    let why = |store: &str| {
        let group = report
            .never
            .iter()
            .find(|group| group.stores.contains(&StoreId::from(store)));
        group.unwrap().reason.clone()
    };
    assert!(why("store-0003").starts_with("blocked") && why("store-0003").contains("cpu"));
    assert_eq!([why("store-0004"), why(&late[0])], ["offline", "offline"]);
    assert!(why("store-0005").starts_with("held by you"));
}

#[test]
fn a_canary_that_is_cut_off_leaves_the_rollout_waiting_for_good() {
    let mut plot = planned(12, "");
    plot.mishaps.offline = plot.record.stores.names(|entry| entry.wave == Stage(1));
    let report = rehearse(&plot);
    assert_eq!((report.end, report.given), (Phase::Waiting, 0));
    assert!(report.waits_for.unwrap().contains("nothing is proven"));
}

#[test]
fn a_rollout_that_is_under_way_and_paused_goes_on_from_where_it_is() {
    let mut world = installed(12);
    start(&mut world, "pos:2", "--stages 1,4,all");
    promote(&mut world, 2);
    demo::request(&mut world, Intent::Pause).unwrap();

    let report = rehearse(&plot_of(&world));
    assert_eq!(
        (report.end, admitted(&report)),
        (Phase::Complete, vec![1, 3, 8])
    );
    assert!(report.stages[1].settles.unwrap() <= report.begins);
    assert!(
        report
            .assumed
            .contains(&"the pause is lifted now".to_owned())
    );

    let faulty = rehearse(&failing(plot_of(&world), "all", None));
    assert_eq!((faulty.end, faulty.not_serving), (Phase::Halted, 4));
}

#[test]
fn the_worst_blind_spot_is_named_and_the_cover_that_it_advises_closes_it() {
    let mut world = installed(40);
    start(&mut world, "pos:2", "--stages 1,8,all");
    let late = plot_of(&world)
        .record
        .stores
        .names(|entry| entry.wave == Stage(3));
    for number in 1..=40 {
        let mut node = world
            .fleet
            .nodes
            .get(&World::store_name(number))
            .unwrap()
            .clone();
        let is_old = late[..15].contains(&node.name.as_str().into());
        node.versions
            .set("kernel", if is_old { "4.19" } else { "6.1" });
        world.fleet.apply(Event::Node(Change::Put(node)));
    }

    let spot = rehearse(&plot_of(&world)).blind_spot.unwrap();
    assert_eq!(
        (spot.shared.to_string(), spot.stage, spot.stores),
        ("kernel 4.19".to_owned(), Stage(3), 15)
    );
    assert_eq!((spot.failed, spot.halts), (15, true));
    let cover = spot.cover.unwrap();

    start(&mut world, "pos:3", &format!("--cover {}", cover.key));
    let covered = rehearse(&failing(plot_of(&world), "label:kernel=4.19", None));
    assert_eq!(covered.halt.unwrap().stage, cover.stage);
    assert!(cover.stage < Stage(3));
}

#[test]
fn a_mishap_for_no_store_is_an_error_that_names_it() {
    let plot = planned(12, "");
    let error = |text: &str| plot.find(&[text.parse().unwrap()]).unwrap_err();
    assert!(error("zone:nort").contains("no zone nort") && error("zone:nort").contains("north"));
    assert!(error("data:town=Oslo").contains("no such column"));
    assert_eq!(
        error("label:size=huge"),
        "label:size=huge: it matches no store"
    );
    assert!(
        "zones:north"
            .parse::<Where>()
            .unwrap_err()
            .contains("expected all")
    );
    assert_eq!(
        plot.find(&["data:city=Oslo".parse().unwrap()]).unwrap()[0],
        "store-0002".into()
    );
}

#[test]
fn stacks_are_played_on_nodes_and_in_clusters() {
    for content in [Content::Stack, Content::StackInACluster] {
        let scene = Scene {
            stores: 14,
            seed: 1,
            content,
        };
        let plot = plot_of(&scene.build(time(NOON)).unwrap());
        let sound = rehearse(&plot);
        // The demo has one store offline.
        assert_eq!(
            (sound.end, admitted(&sound)),
            (Phase::Complete, vec![1, 9, 3])
        );

        let faulty = rehearse(&failing(plot, "all", None));
        assert_eq!((faulty.end, faulty.given), (Phase::Halted, 1));
    }
}

#[tokio::test(start_paused = true)]
async fn a_console_sees_it_play_to_its_end_and_time_stands_while_it_is_stopped() {
    let plot = planned(12, "--soak 1h");
    let place = crate::port::Place {
        context: "prod".to_owned(),
        namespace: plot.record.namespace.clone(),
        read_only: false,
        simulated: false,
    };
    let playback = Playback::open(&plot, &place).unwrap();
    let (session, remote) = (playback.session.clone(), playback.remote.clone());
    assert!(session.place().simulated && session.place().read_only);
    let playing = tokio::spawn(playback.play());

    remote.send_modify(|controls| controls.speed = controls.speed.slower().slower());
    tokio::time::sleep(std::time::Duration::from_secs(5)).await;
    assert_eq!(session.now(), plot.begins);

    remote.send_modify(|controls| (0..6).for_each(|_| controls.speed = controls.speed.faster()));
    playing.await.unwrap().unwrap();
    let is_complete = |seen: &crate::ops::Snapshot| {
        seen.rollout(ROLLOUT)
            .is_ok_and(|it| it.stored.release.is_complete())
    };
    let snapshot = session.view.until(is_complete).await;
    assert_eq!(
        snapshot.rollout(ROLLOUT).unwrap().stored.promoted,
        super::run::Run::to_the_end(&plot).record.promoted
    );
}

mod bench {
    use std::time::Instant;

    use super::*;

    #[test]
    #[ignore = "a benchmark"]
    fn four_days() {
        let flags = "--stages 1,10,100,all --every 24h --soak 12h --window 01:00-05:00 --time-zone ${store.data.tz}";
        for (what, content) in [
            ("nodes", Content::OneWorkload),
            ("stacks", Content::Stack),
            ("clusters", Content::StackInACluster),
        ] {
            let mut world = Scene {
                stores: 1000,
                seed: 1,
                content,
            }
            .build(time(NOON))
            .unwrap();
            crate::tests::bench::crowd(&mut world.fleet);
            start(&mut world, "registry.example.com/retail/pos:2", flags);
            let plot = plot_of(&world);

            let began = Instant::now();
            let report = rehearse(&plot);
            let (took, played) = (began.elapsed(), report.ends.duration_since(report.begins));
            assert_eq!((report.end, report.given), (Phase::Complete, 995));
            println!(
                "{what}: {} hours of 1000 stores in {took:.2?}, with{} a blind spot played too",
                played.as_hours(),
                if report.blind_spot.is_some() {
                    ""
                } else {
                    "out"
                },
            );
        }
    }
}
