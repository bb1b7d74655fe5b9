//! The size of a stack's record, for the largest fleets that `start` takes.

use jiff::Timestamp;

use crate::demo;
use crate::fleet::objects::Fingerprint;
use crate::fleet::stack::Digest;
use crate::rollout::intent::{Intent, Rejection, Target};
use crate::rollout::record::{ByStore, Entry, Observations, Readiness, RunState, format};
use crate::rollout::spec::Stage;
use crate::sim::World;

const CONFIG_MAP_LIMIT: usize = 1 << 20;
const NEWEST_EVENTS_AND_STEPS: usize = 32 << 10;
const IN_FLIGHT: usize = 500;

fn manifest(replicas: usize, has_a_job: bool) -> String {
    let template =
        "template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: 'a:1'}]}}";
    let mut text = format!(
        "{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: a}},
          spec: {{replicas: {replicas}, selector: {{matchLabels: {{a: b}}}}, {template}}}}}"
    );
    if has_a_job {
        text += &format!(
            "\n---\n{{apiVersion: batch/v1, kind: Job, metadata: {{name: a}}, spec: {{{template}}}}}"
        );
    }
    text
}

fn start(stores: usize, manifest: &str) -> anyhow::Result<World> {
    let mut world = World::new(stores, 1, Timestamp::UNIX_EPOCH);
    let mut start = demo::first_release(stores)?;
    demo::make_a_stack(&mut start, manifest)?;
    demo::request(&mut world, Intent::Start(Box::new(start)))?;
    Ok(world)
}

/// Gives a store all that differs from one real store to the next, and so does not compress.
fn make_unique(entry: &mut Entry, is_in_flight: bool, random: &mut fastrand::Rng) {
    let unique = |random: &mut fastrand::Rng| Fingerprint::of(random.u64(..).to_be_bytes());
    let time = |random: &mut fastrand::Rng| {
        Timestamp::new(random.i64(0..86_400), random.i32(0..1_000_000_000)).unwrap()
    };
    let (boot, link) = (unique(random), unique(random));
    let admission = entry.admission.as_mut().unwrap();
    admission.at = admission.at.map(|_| time(random));
    let seen = std::sync::Arc::make_mut(admission.observations.as_mut().unwrap());
    let mut pods = seen.pods.to_vec();
    for (_, pod) in &mut pods {
        *pod = Observations {
            boot: Some(boot),
            link: Some(link),
            pod: Some(unique(random)),
            readiness: Some(Readiness {
                changed: unique(random),
                version: is_in_flight.then(|| random.u64(..10_000_000_000)),
            }),
            up_since: Some(time(random)),
            ..pod.clone()
        };
    }
    seen.take_pods(pods);
    for run in entry.runs.iter_mut().filter(|_| is_in_flight) {
        run.of = Digest::of(&random.u64(..));
        run.state = RunState::Started {
            uid: unique(random),
            at: time(random),
            error_since: None,
        };
    }
}

#[test]
fn what_drivers_remember_of_the_largest_fleets_of_stacks_fits_in_the_head() {
    for (stores, replicas, has_a_job) in [(5000, 3, true), (12_500, 1, false), (1000, 24, false)] {
        let mut world = start(1, &manifest(replicas, has_a_job)).unwrap();
        let promote = Intent::Promote {
            target: Target::Stage(Stage(1)),
            force: false,
        };
        demo::request(&mut world, promote).unwrap();
        demo::drive(&mut world).unwrap();
        let mut record = demo::record(&world).unwrap().unwrap();
        record.stores = ByStore::in_order(record.stores.iter().cycle().take(stores).cloned());
        let mut random = fastrand::Rng::with_seed(1);
        for (position, entry) in record.stores.iter_mut().enumerate() {
            make_unique(entry, position < IN_FLIGHT, &mut random);
        }
        let head = format::encode(&record, world.now).unwrap().head;
        let size = head.text.len() + head.bytes.len();
        println!("{stores} stores of {replicas} pods: {size} bytes");
        assert!(
            size + NEWEST_EVENTS_AND_STEPS < CONFIG_MAP_LIMIT,
            "{stores} stores: {size}"
        );
    }
}

#[test]
fn a_fleet_that_the_head_has_no_room_for_is_refused() {
    let error = start(251, &manifest(99, false)).unwrap_err();
    let why = error.downcast::<Rejection>().unwrap().to_string();
    assert!(why.contains("up to 250 stores"), "{why}");
}
