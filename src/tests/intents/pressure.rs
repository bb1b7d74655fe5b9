use jiff::Timestamp;

use crate::demo;
use crate::fleet::{ReleaseNumber, Write};
use crate::rollout::intent::{Effect, Intent, Origin, Start, Target};
use crate::rollout::record::{Record, format};
use crate::rollout::render;
use crate::rollout::spec::{Components, Inventory, SettingsPatch, Sites, Stage, Workload, names};
use crate::sim::World;

fn manifest(kind: &str, pod: &str) -> Start {
    let container = "{name: app, image: 'pos:1', env: [{name: TILL, value: '${store.data.till}'}]}";
    let yaml = format!(
        "{{kind: {kind}, spec: {{template: {{spec: {{containers: [{container}], {pod}}}}}}}}}"
    );
    let workload = Workload::read(&serde_saphyr::from_str::<serde_json::Value>(&yaml).unwrap())
        .unwrap()
        .0;
    Start {
        origin: Origin::Manifest(workload.into()),
        ..tills("a b c")
    }
}

fn tills(values: &str) -> Start {
    let rows = (1..)
        .map(World::store_name)
        .zip(values.split(' ').map(|till| vec![till.to_owned()]))
        .collect();
    let inventory = Some(Inventory {
        columns: vec!["till".into()],
        rows,
        ..Inventory::default()
    });
    let settings = SettingsPatch {
        stages: "all".parse().ok(),
        ..SettingsPatch::default()
    };
    Start {
        namespace: "retail".into(),
        inventory,
        settings,
        replace: true,
        ..Start::default()
    }
}

fn start(world: &mut World, start: Start) -> Effect {
    demo::request(world, Intent::Start(Box::new(start))).unwrap()
}

fn record(world: &World) -> Record {
    demo::record(world).unwrap().unwrap()
}

/// For each store, whether the current release gives it a toleration that names pressure.
fn tolerant(world: &World) -> Vec<bool> {
    let release = record(world).release;
    let is_tolerant = |number| {
        let site = Sites::new(&world.fleet, "retail")
            .of(&World::store_name(number))
            .unwrap();
        let rendered = render::template("pos", &release.spec, &site)
            .unwrap()
            .needs("")
            .unwrap();
        assert_eq!(
            rendered.spec.tolerations,
            release.spec.needs(&site).unwrap()[0].spec.tolerations
        );
        rendered
            .spec
            .tolerations
            .iter()
            .any(|toleration| toleration.key.ends_with("-pressure"))
    };
    (1..=world.fleet.nodes.len()).map(is_tolerant).collect()
}

/// Returns how many pods that started.
fn finish(world: &mut World) -> usize {
    let before = world.started.len();
    demo::request(
        world,
        Intent::Promote {
            target: Target::Stage(Stage(1)),
            force: false,
        },
    )
    .unwrap();
    demo::drive(world).unwrap();
    world.started.len() - before
}

/// Three stores that run a DaemonSet's template with all that its controller would add, as 0.1.0 wrote it.
fn installed_with_tolerations() -> World {
    let mut world = World::new(3, 1, Timestamp::UNIX_EPOCH);
    start(&mut world, manifest("DaemonSet", ""));
    let mut record = record(&world);
    let mut components = record.release.spec.components().single().unwrap().clone();
    components.workload.prepare(demo::ROLLOUT).unwrap();
    record
        .release
        .spec
        .set_components(Components::Single(components));
    let over = world
        .fleet
        .records
        .get(&names::head(demo::ROLLOUT))
        .map(|head| head.meta.seen());
    let encoded = format::encode(&record, world.now).unwrap();
    encoded
        .chunks
        .into_iter()
        .for_each(|chunk| world.write(&Write::Chunk(chunk)).unwrap());
    world
        .write(&Write::Head {
            blob: encoded.head,
            over,
        })
        .unwrap();
    assert_eq!((finish(&mut world), tolerant(&world)), (3, vec![true; 3]));
    world
}

#[test]
fn a_new_template_tolerates_no_pressure_unless_its_author_meant_it() {
    let named = "tolerations: [{key: node.kubernetes.io/disk-pressure, operator: Exists}]";
    for (kind, pod, is_tolerant, warning) in [
        ("DaemonSet", "", false, None),
        ("DaemonSet", named, false, None),
        (
            "DaemonSet",
            "tolerations: [{operator: Exists}]",
            false,
            Some("it tolerates every taint"),
        ),
        (
            "DaemonSet",
            "tolerations: [{operator: Exists, effect: NoExecute}]",
            false,
            None,
        ),
        (
            "DaemonSet",
            "priorityClassName: system-node-critical",
            true,
            None,
        ),
        (
            "Deployment",
            named,
            true,
            Some("it tolerates node.kubernetes.io/disk-pressure"),
        ),
    ] {
        let mut world = World::new(1, 1, Timestamp::UNIX_EPOCH);
        let warnings = start(&mut world, manifest(kind, pod)).warnings;
        assert_eq!(tolerant(&world), [is_tolerant], "{kind} {pod}");
        assert_eq!(
            warnings.first().and_then(|words| words.split(',').next()),
            warning,
            "{kind} {pod}"
        );
        assert!(
            start(&mut world, manifest(kind, pod))
                .title
                .ends_with("is already this"),
            "{kind} {pod}"
        );
    }
}

#[test]
fn a_store_loses_the_tolerations_only_when_its_template_changes_anyway() {
    let mut world = installed_with_tolerations();
    assert!(
        start(&mut world, manifest("DaemonSet", ""))
            .title
            .ends_with("is already this")
    );

    let mut other_setting = manifest("DaemonSet", "");
    other_setting.settings.max_failed = "5".parse().ok();
    start(&mut world, other_setting);
    assert_eq!((finish(&mut world), tolerant(&world)), (0, vec![true; 3]));
    assert!(!record(&world).release.spec.pressure_tolerations_by_store);

    start(&mut world, tills("a B c"));
    assert_eq!(
        (finish(&mut world), tolerant(&world)),
        (1, vec![true, false, true])
    );
    assert!(
        start(&mut world, tills("a B c"))
            .title
            .ends_with("is already this")
    );

    start(&mut world, tills("a B C d"));
    world.open_store(4);
    assert_eq!(
        (finish(&mut world), tolerant(&world)),
        (2, vec![true, false, false, false])
    );

    start(
        &mut world,
        Start {
            images: vec!["pos:2".into()],
            ..tills("a B C d")
        },
    );
    assert_eq!((finish(&mut world), tolerant(&world)), (4, vec![false; 4]));
    assert!(!record(&world).release.spec.pressure_tolerations_by_store);

    start(
        &mut world,
        Start {
            origin: Origin::Release(ReleaseNumber(3)),
            ..tills("a B C d")
        },
    );
    assert_eq!(
        tolerant(&world),
        [false; 4],
        "an old release is written anew"
    );
}

#[test]
fn a_store_that_was_rolled_back_is_not_restarted_by_the_release_that_it_runs() {
    let mut world = installed_with_tolerations();
    start(
        &mut world,
        Start {
            images: vec!["pos:2".into()],
            ..tills("a b c")
        },
    );
    finish(&mut world);
    demo::request(&mut world, Intent::RollBackRelease).unwrap();
    demo::drive(&mut world).unwrap();
    start(&mut world, manifest("DaemonSet", ""));
    assert_eq!((finish(&mut world), tolerant(&world)), (0, vec![true; 3]));
}
