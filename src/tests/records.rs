//! The stored record: its size, its chunks, and what a binary does with one that it cannot trust.

use std::sync::Arc;

use jiff::Timestamp;

use crate::demo::{self, ROLLOUT};
use crate::fleet::objects::Fingerprint;
use crate::fleet::{Blob, Change, ReleaseNumber, Serial};
use crate::rollout::intent::{Intent, Start, Target};
use crate::rollout::record::format::Unreadable;
use crate::rollout::record::{ByStore, Hold, Readiness, format};
use crate::rollout::spec::{Stage, names};
use crate::sim::World;

const CONFIG_MAP_LIMIT: usize = 1 << 20;

fn started(stores: usize) -> World {
    let mut world = World::new(stores, 1, Timestamp::UNIX_EPOCH);
    demo::request(
        &mut world,
        Intent::Start(Box::new(demo::first_release(stores).unwrap())),
    )
    .unwrap();
    world
}

fn release(world: &mut World, image: String) {
    let start = Start {
        namespace: world.namespace.clone(),
        images: vec![image],
        replace: true,
        ..Start::default()
    };
    demo::request(world, Intent::Start(Box::new(start))).unwrap();
}

fn head(world: &World) -> Blob {
    world
        .fleet
        .records
        .get(&names::head(ROLLOUT))
        .unwrap()
        .clone()
}

#[test]
fn five_thousand_stores_that_all_fail_differently_fit_in_config_maps() {
    use crate::rollout::record::{Admission, Failure, Transition};
    use crate::rollout::spec::Method;
    let mut record = demo::record(&started(5000)).unwrap().unwrap();
    for entry in record.stores.iter_mut() {
        let reason = format!(
            "admission webhook denied {}: {}",
            entry.name,
            names::digest(entry.name.as_bytes(), 64)
        );
        entry.failure = Some(Failure::new(Default::default(), &reason, Timestamp::MAX));
        let mut admission =
            Admission::new(Some(ReleaseNumber(1)), Serial(1), Stage(4), Method::Surge);
        admission.advance(Transition::WriteRefused {
            reason,
            at: Timestamp::MAX,
        });
        entry.admission = Some(admission);
    }
    let encoded = format::encode(&record, Timestamp::UNIX_EPOCH).unwrap();
    let largest = encoded
        .chunks
        .iter()
        .chain([&encoded.head])
        .map(|blob| blob.text.len() + blob.bytes.len())
        .max();
    assert!(largest.unwrap() < CONFIG_MAP_LIMIT / 2, "{largest:?}");
}

#[test]
fn what_drivers_remember_of_the_largest_fleet_fits_in_the_head() {
    const STORES: usize = 20_000;
    const JUST_UP: usize = 2000;
    const JUST_SET: usize = 1000;
    const NEWEST_EVENTS_AND_STEPS: usize = 32 << 10;
    let mut world = started(50);
    demo::request(
        &mut world,
        Intent::Promote {
            target: Target::Stage(Stage(3)),
            force: false,
        },
    )
    .unwrap();
    demo::drive(&mut world).unwrap();
    let mut record = demo::record(&world).unwrap().unwrap();
    record.stores = ByStore::in_order(record.stores.iter().cycle().take(STORES).cloned());
    let mut random = fastrand::Rng::with_seed(1);
    let hold = Arc::new(Hold {
        by: Some("sre@example.com".to_owned()),
        since: Some(world.now),
        reason: Some(
            "the tills are being counted, and nothing may restart until that is over".to_owned(),
        ),
        until: Some(world.now),
    });
    for (position, entry) in record.stores.iter_mut().enumerate() {
        let admission = entry.admission.as_mut().unwrap();
        let seen = std::sync::Arc::make_mut(admission.observations.as_mut().unwrap());
        let mut unique = || Fingerprint::of(random.u64(..).to_be_bytes());
        seen.written.as_mut().unwrap().spec = unique();
        for fingerprint in [&mut seen.boot, &mut seen.link, &mut seen.pod] {
            *fingerprint = Some(unique());
        }
        seen.readiness = Some(Readiness {
            changed: unique(),
            version: (position < JUST_UP).then(|| random.u64(..10_000_000_000)),
        });
        seen.up_since = Timestamp::new(random.i64(0..86_400), random.i32(0..1_000_000_000)).ok();

        // Every store has been restarted and is held, and as many have new details as one `set` may give.
        admission.amends = true;
        admission.variant.restart = Some(admission.serial);
        if position < JUST_SET {
            let old = names::digest(&position.to_be_bytes(), 32);
            admission
                .variant
                .old_details
                .insert("printer".to_owned(), old);
        }
        entry.hold = Some(Arc::clone(&hold));
    }
    let head = format::encode(&record, world.now).unwrap().head;
    assert!(
        head.text.len() + head.bytes.len() + NEWEST_EVENTS_AND_STEPS < CONFIG_MAP_LIMIT,
        "{}",
        head.bytes.len()
    );
}

#[test]
fn old_releases_and_their_chunks_go_but_a_stores_baseline_stays() {
    let mut world = started(3);
    demo::request(
        &mut world,
        Intent::Promote {
            target: Target::Stage(Stage(2)),
            force: false,
        },
    )
    .unwrap();
    demo::drive(&mut world).unwrap();
    (2..=30).for_each(|number| release(&mut world, format!("pos:{number}")));
    let before = world.fleet.records.iter().len();
    demo::drive(&mut world).unwrap();

    let record = demo::record(&world).unwrap().unwrap();
    let kept: Vec<_> = record.releases().map(|release| release.number.0).collect();
    assert_eq!(kept, (20..=30).rev().chain([1]).collect::<Vec<_>>());
    assert!(world.fleet.records.iter().len() < before);
    assert_eq!(
        record
            .history
            .iter()
            .filter(|event| event.text.starts_with("Start"))
            .count(),
        30
    );
}

#[test]
fn a_chunk_for_a_head_that_is_still_on_its_way_is_not_garbage() {
    let mut world = started(3);
    let stored = demo::record(&world).unwrap().unwrap();
    let mut next = stored.clone();
    Arc::make_mut(&mut next.release.spec.inventory)
        .columns
        .push("new".into());
    let chunks = format::encode(&next, world.now).unwrap().chunks;
    assert_eq!(chunks.len(), 1);
    world.fleet.records.apply(Change::Put(chunks[0].clone()));
    assert!(format::unused_chunks(&stored, &world.fleet.records).is_empty());
}

#[test]
fn a_missing_or_altered_chunk_is_named() {
    let world = started(3);
    let chunk = world
        .fleet
        .records
        .iter()
        .find(|blob| blob.text.is_empty())
        .unwrap()
        .clone();
    let altered = Blob {
        bytes: b"other".as_slice().into(),
        ..chunk.clone()
    };
    for (change, what) in [
        (Change::Gone(chunk.clone()), "is missing"),
        (Change::Put(altered), "was altered"),
    ] {
        let mut blobs = world.fleet.records.clone();
        blobs.apply(change);
        let damaged = Unreadable::Damaged(format!("ConfigMap {} {what}", chunk.meta.name));
        assert_eq!(
            format::decode(&head(&world), &blobs, None).unwrap_err(),
            damaged
        );
    }
}

#[test]
fn a_record_that_needs_an_unknown_feature_can_be_read_but_not_written() {
    let mut world = started(3);
    let head = head(&world);
    let text = head
        .text
        .replace(r#""requires":["#, r#""requires":["telepathy""#)
        .into();
    world
        .fleet
        .records
        .apply(Change::Put(Blob { text, ..head }));
    assert_eq!(demo::record(&world).unwrap().unwrap().stores.len(), 3);
    assert!(
        demo::request(&mut world, Intent::Pause)
            .unwrap_err()
            .to_string()
            .contains("needs telepathy")
    );
}
