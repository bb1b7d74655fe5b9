//! The demo's opening scene: a fleet on one release, a few stores offline, and the next release ready to promote.

use anyhow::{Context, Result};
use jiff::{SignedDuration, Timestamp};

use crate::fleet::{Fleet, Trial};
use crate::input::{Source, read_manifest};
use crate::ops::files::{Manifest, read_inventory};
use crate::ops::stack::manifest::Layout;
use crate::ops::{stack, vault, visits};
use crate::rollout::intent::{Intent, Origin, Request, Start, Target};
use crate::rollout::record::format::news;
use crate::rollout::record::{Record, format};
use crate::rollout::spec::{Components, Inventory, Settings, Stage, Vault, names};
use crate::rollout::{engine, intent};
use crate::sim::{World, clusters};
use std::collections::BTreeMap;
use std::sync::LazyLock;

pub const ROLLOUT: &str = "pos";
/// What the console's start form suggests, so that a newcomer sees a halt.
pub const BAD_IMAGE: &str = "registry.example.com/retail/pos:1.6.0-crash";
/// What it suggests after that: a release that fails on one kind of hardware.
pub const HARDWARE_IMAGE: &str = "registry.example.com/retail/pos:1.6.1-not-mk2";
/// A first stage wide enough for a pattern to show before the halt.
pub const HARDWARE_STAGES: &str = "100,all";
const NEXT_IMAGE: &str = "registry.example.com/retail/pos:1.5.0";
const MANIFEST: &str = include_str!("../assets/examples/pos.yaml");
pub const STACK: &str = include_str!("../assets/examples/shop.yaml");
const INVENTORY: &str = include_str!("../assets/examples/stores.csv");
const ONE_OFFLINE_IN: usize = 200;

/// Nothing in a simulated fleet is secret.
pub static VAULT: LazyLock<Vault> = LazyLock::new(|| Vault::new(b"simulated", BTreeMap::new()));

#[derive(Clone, Copy)]
pub struct Scene {
    pub stores: usize,
    pub seed: u64,
    pub content: Content,
}

/// What each store runs, and where.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Content {
    OneWorkload,
    Stack,
    StackInACluster,
}

impl Scene {
    #[cfg(test)]
    pub fn of_one_workload(stores: usize) -> Self {
        Self {
            stores,
            seed: 1,
            content: Content::OneWorkload,
        }
    }

    pub fn build(self, now: Timestamp) -> Result<World> {
        let Self {
            stores,
            seed,
            content,
        } = self;
        let mut world = World::new(stores, seed, now - SignedDuration::from_hours(72));
        let mut start = first_release(stores)?;
        if content == Content::StackInACluster {
            start
                .settings
                .read("clusters", "*")
                .map_err(anyhow::Error::msg)?;
        }
        if content != Content::OneWorkload {
            make_a_stack(&mut start, STACK)?;
        }
        roll_out_first_release(&mut world, start, stores)?;
        world.advance_to(now - SignedDuration::from_mins(40));
        store_news(&mut world)?;
        take_some_offline(&mut world, stores.div_ceil(ONE_OFFLINE_IN), seed)?;
        world.advance_to(now);
        start_next_release(&mut world)?;
        store_news(&mut world)?;
        Ok(world)
    }
}

fn roll_out_first_release(world: &mut World, mut start: Start, stores: usize) -> Result<()> {
    start.settings.max_in_flight = stores.to_string().parse().ok();
    request(world, Intent::Start(Box::new(start)))?;
    let last_stage = record(world)?.context("the demo has no record")?.last_stage;
    let promote = Intent::Promote {
        target: Target::Stage(last_stage),
        force: false,
    };
    request(world, promote)?;
    drive(world)
}

/// The first two waves stay online, so that a newcomer's first promotions go through.
fn take_some_offline(world: &mut World, count: usize, seed: u64) -> Result<()> {
    let record = record(world)?.context("the demo has no record")?;
    let later_stores = record.stores.iter().filter(|entry| entry.wave > Stage(2));
    for entry in fastrand::Rng::with_seed(seed).choose_multiple(later_stores, count) {
        world.set_online(&entry.name, false);
    }
    Ok(())
}

fn start_next_release(world: &mut World) -> Result<()> {
    let mut start = Start {
        namespace: world.namespace.clone(),
        images: vec![NEXT_IMAGE.to_owned()],
        ..Start::default()
    };
    // It would otherwise inherit the first release's pace, which was every store at once.
    start.settings.max_in_flight = Some(Settings::default().max_in_flight);
    request(world, Intent::Start(Box::new(start)))?;
    Ok(())
}

/// The example manifest, with the example inventory stretched to any number of stores.
pub fn first_release(stores: usize) -> Result<Start> {
    let manifest = Manifest::read(&Source::decode("pos.yaml", MANIFEST.as_bytes())?, None)?;
    let Inventory {
        columns,
        rows,
        hidden,
    } = read_inventory(&Source::decode("stores.csv", INVENTORY.as_bytes())?)?;
    let rows = (1..=stores)
        .map(World::store_name)
        .zip(rows.values().cloned().cycle())
        .collect();
    Ok(Start {
        namespace: "retail".to_owned(),
        origin: Origin::Manifest(Components::Single(manifest.components)),
        inventory: Some(Inventory {
            columns,
            rows,
            hidden,
        }),
        ..Start::default()
    })
}

/// Gives a start a stack in place of its one workload.
pub fn make_a_stack(start: &mut Start, manifest: &str) -> Result<()> {
    let manifest = read_manifest(&Source::decode("shop.yaml", manifest.as_bytes())?)?;
    let kinds =
        ["v1", "apps/v1", "batch/v1"].map(|version| (version.to_owned(), World::kinds(version)));
    let layout = match start.settings.clusters {
        Some(_) => Layout::WholeCluster(&start.namespace),
        None => Layout::OneNamespace,
    };
    let read = stack::manifest::read(&manifest, &kinds.into(), Some(&VAULT), layout)?;
    start.origin = Origin::Manifest(Components::Stack(read.stack));
    start.settings.stack = Some(true);
    Ok(())
}

/// What a driver would know, having just visited each of the stores if they are clusters.
pub fn view(world: &World, has_clusters: bool, record: Option<&Record>) -> Fleet {
    if !has_clusters {
        return world.fleet.clone();
    }
    let mut fleet = Fleet {
        records: world.fleet.records.clone(),
        ..Fleet::default()
    };
    for page in world
        .fleet
        .records
        .iter()
        .filter(|blob| news::rollout_of(blob).is_some())
    {
        for cluster in news::decode(page) {
            fleet.take_stored(ROLLOUT, cluster);
        }
    }
    for node in world.fleet.nodes.iter() {
        let mut report = world.visit(&node.name);
        if let (Ok(look), Some(record)) = (&mut report.outcome, record) {
            look.trial = Some(Trial {
                release: record.release.number,
                at: world.now,
                obstacle: None,
            });
        }
        fleet.take_report(ROLLOUT, report);
    }
    fleet
}

fn store_news(world: &mut World) -> Result<()> {
    let Some(record) = record(world)?.filter(Record::has_clusters) else {
        return Ok(());
    };
    for write in visits::news::writes(&record, &view(world, true, None))? {
        world.write(&write)?;
    }
    Ok(())
}

pub fn record(world: &World) -> Result<Option<Record>> {
    let records = &world.fleet.records;
    let Some(head) = records.get(&names::head(ROLLOUT)) else {
        return Ok(None);
    };
    Ok(Some(format::decode(head, records, None)?))
}

/// Applies an intent and stores the result, with no session and no waiting.
pub fn request(world: &mut World, intent: Intent) -> Result<intent::Effect> {
    let stored = record(world)?;
    let release = stored.as_ref().map(|record| record.release.number);
    let forced = intent.needs_reason();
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
        check_results: None,
        vault: Some(VAULT.clone()),
    };
    let has_clusters = match &request.intent {
        Intent::Start(start) => start.settings_after(stored.as_ref()).clusters.is_some(),
        _ => stored.as_ref().is_some_and(Record::has_clusters),
    };
    let fleet = view(world, has_clusters, stored.as_ref());
    let applied = intent::apply(stored.as_ref(), &fleet, &request, world.now)?;
    if let Some(next) = applied.next {
        for write in vault::missing(&VAULT, &next, &world.secrets(), &world.namespace) {
            world.write(&write.into())?;
        }
        store(world, next)?;
    }
    Ok(applied.effect)
}

/// Drives in simulated time until neither the driver nor the cluster has anything left to do at once.
pub fn drive(world: &mut World) -> Result<()> {
    while let Some(stored) = record(world)? {
        let step = engine::step(
            &stored,
            &view(world, stored.has_clusters(), Some(&stored)),
            &engine::Evidence::default(),
            world.now,
        );
        // A step may ask for a write only to keep a log, which takes a real driver.
        let is_unchanged = step.next.as_ref().is_none_or(|next| *next == stored);
        if is_unchanged && step.writes.is_empty() && world.next_job().is_none() {
            break;
        }
        for task in &step.writes {
            world.write(&clusters::in_the_world(&task.write))?;
        }
        if let Some(next) = step.next {
            store(world, next)?;
        }
        world.advance_to(world.now + SignedDuration::from_secs(4));
        world.events.clear();
    }
    Ok(())
}

pub fn store(world: &mut World, next: Record) -> Result<()> {
    let stored = record(world)?;
    world.store_record(next, stored.as_ref()).map(drop)
}
