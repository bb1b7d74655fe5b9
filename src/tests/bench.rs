//! Benchmarks of the engine. `tests/bench/run` builds them optimised; they print figures and assert no speed.

use std::time::{Duration, Instant};

use jiff::Timestamp;

use crate::demo;
use crate::fleet::needs::Footprint;
use crate::fleet::{Change, Event, Fleet, Meta, Needs, Node, OnDemand, Pace, Pod, Template};
use crate::ops::{Driver, Session, Subject};
use crate::placement::Scene;
use crate::placement::preview::{Preview, Replicas};
use crate::rollout::engine;
use crate::rollout::engine::{Evidence, preview};
use crate::rollout::spec::Stage;
use crate::rollout::status::Status;
use crate::sim::{Sim, World};

const TEMPLATE: &str = "
metadata: {labels: {app: web}}
spec:
  containers: [{resources: {requests: {cpu: 100m, memory: 64Mi}}}]
  topologySpreadConstraints:
    - {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, labelSelector: {matchLabels: {app: web}}}
  affinity:
    podAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        - {topologyKey: topology.kubernetes.io/zone, labelSelector: {matchLabels: {app: team-1}}}
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}";

fn needs() -> Needs {
    serde_saphyr::from_str::<Template>(TEMPLATE)
        .unwrap()
        .needs("retail")
        .unwrap()
}

/// Ten other teams' pods on each store.
pub fn crowd(fleet: &mut Fleet) {
    let footprint = std::sync::Arc::new(Footprint::of(&needs().spec));
    let pods = fleet
        .nodes
        .iter()
        .flat_map(|node| (0..10).map(move |team| (node, team)))
        .map(|(node, team)| {
            let (name, labels) = (
                format!("{}-{team}", node.name),
                [("app", format!("team-{team}"))].into_iter().collect(),
            );
            let meta = Meta {
                uid: name.clone(),
                name,
                namespace: "retail".into(),
                labels,
                ..Meta::default()
            };
            Pod {
                meta,
                node: Some(node.name.as_str().into()),
                footprint: footprint.clone(),
                ..Pod::default()
            }
        });
    fleet.neighbours = OnDemand::Loaded(pods.collect());
}

pub fn median(mut work: impl FnMut()) -> Duration {
    let mut times = [(); 11].map(|()| {
        let began = Instant::now();
        work();
        began.elapsed()
    });
    times.sort();
    times[5]
}

#[test]
#[ignore = "a benchmark"]
fn preview() {
    let (mut fleet, needs) = (World::new(1000, 1, Timestamp::UNIX_EPOCH).fleet, needs());
    crowd(&mut fleet);
    let indexing = median(|| drop(Scene::new(&fleet)));
    for count in [10, 100, 1000] {
        let time = median(|| {
            let (scene, pace) = (
                &Scene::new(&fleet),
                Pace::Rolling {
                    surge: count / 4,
                    unavailable: count / 4,
                },
            );
            let preview = Preview::of_replicas(&Replicas {
                scene,
                needs: &needs,
                count,
                pace,
                zone_label: None,
            });
            assert_eq!((preview.nodes.len(), preview.pending), (1000, 0));
        });
        let ratio = time.div_duration_f64(indexing);
        println!(
            "preview of {count} replicas on 1000 nodes and 10,000 pods: {time:.1?}, {ratio:.0}x indexing the pods"
        );
    }
}

fn resident_megabytes() -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status
        .lines()
        .find(|line| line.starts_with("VmRSS"))
        .unwrap();
    line.split_whitespace()
        .nth(1)
        .unwrap()
        .parse::<f64>()
        .unwrap()
        / 1024.0
}

#[test]
#[ignore = "a benchmark"]
fn growth() {
    let mut kept = Vec::new();
    let [small, large] = [1000, 10_000].map(|stores| {
        let before = resident_megabytes();
        let mut world = demo::Scene::of_one_workload(stores)
            .build(Timestamp::UNIX_EPOCH)
            .unwrap();
        crowd(&mut world.fleet);
        let (record, fleet, memory) = (
            demo::record(&world).unwrap().unwrap(),
            &world.fleet,
            resident_megabytes() - before,
        );
        let status = median(|| drop(Status::of(&record, fleet, world.now)));
        let plan = median(|| {
            drop(engine::step(
                &record,
                fleet,
                &Evidence::default(),
                world.now,
            ))
        });
        let preview = median(|| drop(preview::of(&record, fleet)));
        // Or the larger fleet would fill the smaller one's memory first.
        kept.push(world);
        [
            status.as_secs_f64() * 1e3,
            plan.as_secs_f64() * 1e3,
            preview.as_secs_f64() * 1e3,
            memory,
        ]
    });
    for ((what, small), large) in ["status, ms", "plan, ms", "preview, ms", "memory, MB"]
        .iter()
        .zip(small)
        .zip(large)
    {
        println!(
            "{what}: {small:.1} at 1000 stores, {large:.1} at 10,000, {:.1}x",
            large / small
        );
    }
}

#[tokio::test(start_paused = true)]
#[ignore = "a benchmark"]
async fn a_million_events() {
    let sim = Sim::start(
        demo::Scene::of_one_workload(50)
            .build(Timestamp::UNIX_EPOCH)
            .unwrap(),
        false,
    );
    let session = Session::open(sim.clone(), &Subject::All);
    let mut memory = Vec::new();
    for batch in 0..1000 {
        let value = |event: usize| format!("{batch}-{event}");
        let change = |world: &mut World, event| {
            world.edit_node(&World::store_name(event % 50 + 1), |node| {
                node.labels.set("n", &value(event))
            })
        };
        sim.with(|world| (0..1000).for_each(|event| change(world, event)));
        session
            .view
            .until(|snapshot| {
                snapshot
                    .fleet
                    .nodes
                    .iter()
                    .any(|node| node.labels.get("n") == Some(&value(999)))
            })
            .await;
        memory.push(resident_megabytes());
    }
    println!(
        "memory after 100,000 events: {:.1} MB; after a million: {:.1} MB",
        memory[99], memory[999]
    );
}

/// The time that this thread has run for.
fn cpu_time() -> Duration {
    let stat = std::fs::read_to_string("/proc/thread-self/schedstat").unwrap();
    Duration::from_nanos(stat.split(' ').next().unwrap().parse().unwrap())
}

/// It takes the store and the number of the round.
type MakeEvent = fn(&mut World, &str, usize);

/// A view and a driver follow a release that is on its first 100 stores, and take each event by itself.
#[tokio::main(flavor = "current_thread", start_paused = true)]
async fn cost_of_events(stores: usize, kinds: &[(&str, MakeEvent)]) -> Vec<Duration> {
    const EVENTS: usize = 2000;
    let mut world = demo::Scene::of_one_workload(stores)
        .build(Timestamp::UNIX_EPOCH)
        .unwrap();
    let record = super::tracking::force_stage(&mut world, Stage(3));
    crowd(&mut world.fleet);
    let waiting = record
        .stores
        .names(|entry| entry.wave == Stage(4) && !entry.late);

    let sim = Sim::start(world, false);
    let session = Session::open(sim.clone(), &Subject::All);
    let _driver = Driver::spawn(&session, demo::ROLLOUT);
    let mut costs = Vec::new();
    for (_, happen) in kinds {
        let mut began = cpu_time();
        for event in 0..EVENTS + 100 {
            if event == 100 {
                began = cpu_time();
            }
            // Every other event undoes the one before.
            let store = &waiting[event / 2 * 7 % waiting.len()];
            let edition = session.view.snapshot().edition;
            sim.with(|world| happen(world, store, event));
            session
                .view
                .until(|snapshot| snapshot.edition > edition)
                .await;
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        costs.push((cpu_time() - began) / EVENTS as u32);
    }
    costs
}

#[test]
#[ignore = "a benchmark"]
fn one_event() {
    fn change_node(world: &mut World, store: &str, edit: impl FnOnce(&mut Node)) {
        let mut node = world.fleet.nodes.get(store).unwrap().clone();
        edit(&mut node);
        world.emit(Event::Node(Change::Put(node)));
    }
    let kinds: [(&str, MakeEvent); 3] = [
        ("a node's label", |world, store, event| {
            change_node(world, store, |node| {
                node.labels.set("n", &event.to_string())
            })
        }),
        ("a taint, which blocks its store", |world, store, event| {
            change_node(world, store, |node| {
                node.taints = Vec::from_iter((event % 2 == 0).then(super::tracking::closed))
            })
        }),
        ("a store's pod", |world, store, event| {
            let mut pod = world.pod_of(store);
            pod.meta.labels.set("n", &event.to_string());
            world.emit(Event::Pod(Change::Put(pod)));
        }),
    ];
    let [small, large] = [1000, 10_000].map(|stores| cost_of_events(stores, &kinds));
    for (((what, _), small), large) in kinds.iter().zip(small).zip(large) {
        let ratio = large.div_duration_f64(small);
        println!("CPU for {what}: {small:.0?} at 1000 stores, {large:.0?} at 10,000, {ratio:.2}x");
    }
}
