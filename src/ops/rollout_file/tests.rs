//! Reading a rollout file, and writing one that reads back.

use std::fs;
use std::path::Path;

use super::keys::Key;
use super::schema::CHOICES;
use super::{RolloutFile, export};
use crate::demo;
use crate::rollout::intent::{self, AskedBy, Intent, Origin, Request, Start};
use crate::rollout::spec::{Components, Settings};
use crate::sim::World;

const HEAD: &str =
    "apiVersion: rollwave.dev/v1\nkind: Rollout\nmetadata: {name: pos, namespace: retail}\nspec:\n";
const POD: &str = "{apiVersion: v1, kind: Pod, metadata: {name: pos}, spec: {containers: [{name: pos, image: 'pos:1'}]}}";

fn read_text(text: &str) -> Result<RolloutFile, String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("pos.yaml"), POD).unwrap();
    fs::write(folder.path().join("pilots.txt"), "store-0002\nstore-0003\n").unwrap();
    let path = folder.path().join("rollout.yaml");
    fs::write(&path, text).unwrap();
    let prefix = format!("{}/", folder.path().display());
    RolloutFile::read(&path).map_err(|error| error.to_string().replace(&prefix, ""))
}

/// The manifest is on line 5, and the first of these on line 6.
fn read(lines: &str) -> Result<RolloutFile, String> {
    let indented: Vec<String> = lines.lines().map(|line| format!("  {line}\n")).collect();
    read_text(&format!(
        "{HEAD}  manifest: pos.yaml\n{}",
        indented.concat()
    ))
}

fn settings(lines: &str) -> Settings {
    read(lines)
        .unwrap()
        .start
        .settings
        .over(Settings::default())
}

/// It has a value other than the default for each setting.
const EVERY_SETTING: &str = "fleet: kubernetes.io/arch in (amd64,arm64)
controlPlane: true
zoneLabel: kubernetes.io/arch
stages: [1, 25%, all]
cover: [city]
dropColumn: password
strategy: kill-first
stack: true
storeNamespace: shop-${store.name}
copy: [secret/pull]
maxInFlight: 7
maxFailed: 0
deadline: 3m
offlineGrace: 90s
alongside: yes
every: 1d
approve: [1, 3]
approver: other
soak: 1h
minUptime: off
maxOffline: 10%
window: [01:00-05:00, Mon-Fri 22:00-04:00]
freeze: 2027-11-24..2027-11-29
timeZone: Europe/Berlin
prePull: true
onFailure: keep
check: 'errors{node=~\"${stores.updated}\"} > 0'
mayBeAbsent: [errors]
prometheus: http://prometheus.example.com:9090";

#[test]
fn every_setting_of_start_has_a_key() {
    let defaults = Settings::default().values();
    // These cannot all be one rollout's.
    let kinds_of_store = "storeLabel: example.com/store\nclusters: store-*\nadoptExisting: true";
    for value in settings(&format!("{EVERY_SETTING}\n{kinds_of_store}")).values() {
        assert!(!defaults.contains(&value), "{} has its default", value.flag);
    }
}

#[test]
fn the_example_in_assets_is_read() {
    let file = RolloutFile::read(Path::new("assets/examples/rollout.yaml")).unwrap();
    assert_eq!(file.files.inventory.unwrap().rows.len(), 1000);
}

#[test]
fn each_choice_in_the_schema_is_read() {
    for (flag, words) in CHOICES {
        let key = Key::all().into_iter().find(|key| key.flag == flag).unwrap();
        for word in words {
            let values = settings(&format!("{}: {word}", key.name())).values();
            assert_eq!(
                values
                    .iter()
                    .find(|value| value.flag == flag)
                    .unwrap()
                    .words,
                [*word]
            );
        }
    }
}

#[test]
fn a_value_reads_alike_in_each_way_that_people_write_it() {
    for (one, other) in [
        ("stages: [1, 10, all]", "stages: 1,10"),
        ("approve: [2, 3]", "approve: 2, 3"),
        ("window: 01:00-05:00", "windows:\n- 01:00-05:00"),
        ("fleet: {tier: gold}", "fleet: tier=gold"),
        ("soak: off", "freeze: []"),
        ("maxInFlight: '7'", "maxInFlight: 7"),
    ] {
        assert_eq!(settings(one), settings(other), "{one}");
    }
    let start =
        read("env: {A: '1.10'}\nwave: {1: [store-0001], 2: '@pilots.txt'}\nimage: {pos: 'pos:2'}")
            .unwrap()
            .start;
    let listed =
        read("env: [A=1.10]\nwaves: [1=store-0001, '2=store-0002,store-0003']\nimage: pos=pos:2");
    assert_eq!(start, listed.unwrap().start);
    assert_eq!(start.env, [("A".to_owned(), "1.10".to_owned())]);
}

#[test]
fn an_error_has_its_line_and_suggests_the_key() {
    for (lines, error) in [
        (
            "soak: 1h\nsaok: 2h",
            "7: spec has no key `saok`; did you mean soak?",
        ),
        (
            "max-in-flight: 2",
            "6: spec has no key `max-in-flight`; did you mean maxInFlight?",
        ),
        ("soak: 60", "6: soak: `60` is not a duration"),
        ("soak:", "6: `soak` has no value"),
        ("soak: [1h]", "6: soak: it takes one value"),
        ("soak: 1h\nsoak: 2h", "7: `soak` is set on line 6 too"),
        (
            "window: 01:00-05:00\nwindows: 02:00-03:00",
            "7: windows: line 6 sets this too",
        ),
        ("window:\n- 01:00-05:00\n- nights", "8: window: "),
        ("stages: [10, 1]", "6: stages: stages are cumulative"),
        (
            "env: {VERSION: 1.10}",
            "6: the value of `VERSION` must be text",
        ),
        ("fleet: ''", "6: fleet: the value is empty"),
    ] {
        let found = read(lines).err().unwrap();
        assert!(
            found.starts_with(&format!("rollout.yaml:{error}")),
            "{found}"
        );
    }
    for (text, error) in [
        (String::new(), "rollout.yaml: is empty"),
        (
            POD.to_owned(),
            "rollout.yaml:1: this is a Pod and no rollout file",
        ),
        (
            HEAD.replace("rollwave.dev/v1", "argoproj.io/v1alpha1"),
            "rollout.yaml:1: a rollout file has `apiVersion: rollwave.dev/v1`",
        ),
        (
            format!("{HEAD}  soak: 1h\n"),
            "rollout.yaml:4: spec has no `manifest`",
        ),
        (
            format!("{HEAD}  manifest: pos.yaml\nsoak: 1h\n"),
            "rollout.yaml:6: the file has no key `soak`; it belongs under spec",
        ),
        (
            format!("{HEAD}  manifest: gone.yaml\n"),
            "gone.yaml: no such file",
        ),
        (
            format!("{HEAD}  manifest: pos.yaml\n---\n{HEAD}"),
            "rollout.yaml:7: a rollout file holds one document",
        ),
    ] {
        let found = read_text(&text).err().unwrap();
        assert!(found.starts_with(error), "{found}");
    }
}

/// Applies the folder's rollout file, and returns whether that changed the record.
fn apply(world: &mut World, folder: &Path) -> bool {
    let file = RolloutFile::read(&folder.join("rollout.yaml")).unwrap();
    let start = Start {
        namespace: "retail".to_owned(),
        asked_by: AskedBy::File { again: false },
        origin: Origin::Manifest(Components::Single(
            file.files.single().unwrap().unwrap().components,
        )),
        inventory: file.files.inventory,
        ..file.start
    };
    let stored = demo::record(world).unwrap();
    let request = Request {
        rollout: file.name,
        release: stored.as_ref().map(|record| record.release.number),
        intent: Intent::Start(Box::new(start)),
        reason: None,
        by: "sre".to_owned(),
        check_results: None,
        vault: None,
    };
    let next = intent::apply(stored.as_ref(), &world.fleet, &request, world.now)
        .unwrap()
        .next;
    next.map(|next| demo::store(world, next).unwrap()).is_some()
}

#[test]
fn an_export_changes_nothing_where_it_came_from_and_makes_the_same_release_elsewhere() {
    let inventory = "Store;City;Password\nstore-0001;\"Ulm; \"\"Mitte\"\"\";x\nstore-0002;=1+1;y\nstore-0003;Köln, Süd;z\n";
    let plain_rows: String = (4..=12)
        .map(|number| format!("store-{number:04};Bonn;z\n"))
        .collect();
    for (manifest, workload) in [
        ("daemonset-among-others.yaml", ""),
        ("helm-template.yaml", ""),
        ("kustomize-build.yaml", ""),
        ("pod.yaml", ""),
        (
            "exported-list.json",
            "env: {CITY: '${store.data.city:-yes}', ON: 'on'}",
        ),
    ] {
        let [given, exported] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let manifest =
            fs::canonicalize(Path::new("tests/inputs/good/manifests").join(manifest)).unwrap();
        let spec = format!(
            "manifest: {}\ninventory: stores.csv\nwave: 1=data:city==1+1\nat: '02:00'\n{EVERY_SETTING}\n{workload}",
            manifest.display()
        );
        fs::write(
            given.path().join("rollout.yaml"),
            format!("{HEAD}  {}", spec.replace('\n', "\n  ")),
        )
        .unwrap();
        fs::write(
            given.path().join("stores.csv"),
            inventory.to_owned() + &plain_rows,
        )
        .unwrap();
        let mut world = World::new(12, 1, jiff::Timestamp::UNIX_EPOCH);
        assert!(apply(&mut world, given.path()));

        let record = demo::record(&world).unwrap().unwrap();
        for file in export(&record).unwrap().1 {
            fs::write(exported.path().join(file.name), file.text).unwrap();
        }
        assert!(!apply(&mut world, exported.path()), "{manifest:?}");
        let mut elsewhere = World::new(12, 1, jiff::Timestamp::UNIX_EPOCH);
        assert!(apply(&mut elsewhere, exported.path()));
        let copy = demo::record(&elsewhere).unwrap().unwrap();
        assert_eq!(copy.release.spec, record.release.spec, "{manifest:?}");
        assert_eq!(copy.stores, record.stores);
    }
}
