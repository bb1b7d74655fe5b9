//! The demo's opening scene: a fleet on one release, a few stores offline, and the next release ready to promote.

use anyhow::{Context, Result};
use jiff::{SignedDuration, Timestamp};

use crate::fleet::Write;
use crate::input::Source;
use crate::ops::files::{Manifest, read_inventory};
use crate::rollout::inventory::Inventory;
use crate::rollout::settings::{Overrides, Settings};
use crate::rollout::{self, Intent, Origin, Record, Request, Start, Target, codec, names};
use crate::sim::World;

pub const ROLLOUT: &str = "pos";
/// What the console's start form suggests, so that a newcomer sees a halt.
pub const BAD_IMAGE: &str = "registry.example.com/retail/pos:1.6.0-crash";
/// What it suggests after that: a release that fails on one kind of hardware.
pub const HARDWARE_IMAGE: &str = "registry.example.com/retail/pos:1.6.1-not-mk2";
/// A first stage wide enough for a pattern to show before the halt.
pub const HARDWARE_STAGES: &str = "100,all";
const NEXT_IMAGE: &str = "registry.example.com/retail/pos:1.5.0";
const MANIFEST: &str = include_str!("../assets/examples/pos.yaml");
const INVENTORY: &str = include_str!("../assets/examples/stores.csv");
const ONE_OFFLINE_IN: usize = 200;

pub fn scene(stores: usize, seed: u64, now: Timestamp) -> Result<World> {
    let mut world = World::new(stores, seed, now - SignedDuration::from_hours(72));
    let at_once = Overrides {
        max_in_flight: stores.to_string().parse().ok(),
        ..Overrides::default()
    };
    request(
        &mut world,
        Intent::Start(Box::new(Start {
            overrides: at_once,
            ..first_release(stores)?
        })),
    )?;
    let stages = record(&world)?.context("the demo has no record")?.waves;
    request(
        &mut world,
        Intent::Promote {
            target: Target::Stage(stages),
            force: false,
        },
    )?;
    drive(&mut world)?;

    world.advance_to(now - SignedDuration::from_mins(40));
    let mut random = fastrand::Rng::with_seed(seed);
    let record = record(&world)?.context("the demo has no record")?;
    for entry in random.choose_multiple(
        record.stores.iter().filter(|entry| entry.wave > 2),
        stores.div_ceil(ONE_OFFLINE_IN),
    ) {
        world.set_online(&entry.name, false);
    }
    world.advance_to(now);
    let paced = Overrides {
        max_in_flight: Some(Settings::default().max_in_flight),
        ..Overrides::default()
    };
    let next = Start {
        namespace: world.namespace.clone(),
        images: vec![NEXT_IMAGE.to_owned()],
        overrides: paced,
        ..Start::default()
    };
    request(&mut world, Intent::Start(Box::new(next)))?;
    Ok(world)
}

/// The example manifest, with the example inventory stretched to any number of stores.
pub fn first_release(stores: usize) -> Result<Start> {
    let manifest = Manifest::read(&Source::decode("pos.yaml", MANIFEST.as_bytes())?, None)?;
    let Inventory { columns, rows } =
        read_inventory(&Source::decode("stores.csv", INVENTORY.as_bytes())?)?;
    let rows = (1..=stores)
        .map(World::store_name)
        .zip(rows.values().cloned().cycle())
        .collect();
    Ok(Start {
        namespace: "retail".to_owned(),
        origin: Origin::Manifest(manifest.workload),
        inventory: Some(Inventory { columns, rows }),
        ..Start::default()
    })
}

pub fn record(world: &World) -> Result<Option<Record>> {
    Ok(world
        .fleet
        .records
        .get(&names::head(ROLLOUT))
        .map(|head| codec::decode(head, &world.fleet.records, None))
        .transpose()?)
}

/// Applies an intent and stores the result, with no session and no waiting.
pub fn request(world: &mut World, intent: Intent) -> Result<rollout::Effect> {
    let stored = record(world)?;
    let release = stored.as_ref().map(|record| record.release.number);
    let forced = matches!(
        intent,
        Intent::Promote { force: true, .. } | Intent::Resume { force: true }
    );
    let request = Request {
        rollout: ROLLOUT.to_owned(),
        release,
        intent,
        reason: if forced {
            Some("demo".to_owned())
        } else {
            None
        },
        by: "you".to_owned(),
        findings: None,
    };
    let applied = rollout::apply(stored.as_ref(), &world.fleet, &request, world.now)?;
    if let Some(next) = applied.next {
        store(world, next)?;
    }
    Ok(applied.effect)
}

/// Drives in simulated time until neither the driver nor the cluster has anything left to do at once.
pub fn drive(world: &mut World) -> Result<()> {
    while let Some(stored) = record(world)? {
        let plan = rollout::plan(
            &stored,
            &world.fleet,
            &rollout::Evidence::default(),
            world.now,
        );
        if plan.next.is_none() && plan.writes.is_empty() && world.next_job().is_none() {
            break;
        }
        for task in &plan.writes {
            world.write(&task.write)?;
        }
        if let Some(next) = plan.next {
            store(world, next)?;
        }
        world.advance_to(world.now + SignedDuration::from_secs(4));
        world.events.clear();
    }
    Ok(())
}

pub fn store(world: &mut World, next: Record) -> Result<()> {
    let over = world
        .fleet
        .records
        .get(&names::head(ROLLOUT))
        .map(|head| head.meta.seen());
    let encoded = codec::encode(next, world.now)?;
    for chunk in encoded.chunks {
        // A chunk that exists already has these very bytes.
        let _ = world.write(&Write::Chunk(chunk));
    }
    Ok(world.write(&Write::Head {
        blob: encoded.head,
        over,
    })?)
}
