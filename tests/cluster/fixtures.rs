//! Rollouts that earlier versions left midway, in `tests/fixtures`. This version must open and finish each.

use std::fs;
use std::path::Path;

use harness::support::{App, NAMESPACE, project_file};
use harness::{Cluster, store, wait_for};
use serde_json::{Value, json};

const STORES: usize = 5;
/// It comes up only on a store that the test has cured, which is how an admission is kept in flight.
const NEW: &str = "2-unready";
const HELD: usize = 4;
const INVENTORY: &str =
    "node,till\nstore-0001,001\nstore-0002,002\nstore-0003,003\nstore-0004,004\nstore-0005,005\n";
const MANIFEST: &str = "apiVersion: v1
kind: ConfigMap
metadata: {name: pos}
data: {till: '${store.data.till}', menu: MENU}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: pos}
spec:
  selector: {matchLabels: {app: pos}}
  template:
    metadata: {labels: {app: pos}}
    spec:
      containers:
        - name: app
          image: pos:1
          env: [{name: STORE, value: '${store.name}/${store.zone}/${store.data.till}'}]
          envFrom: [{configMapRef: {name: pos}}]
";

#[test]
#[ignore = "needs a control plane"]
fn a_rollout_that_any_version_left_between_stages_is_finished() {
    for_each_version(|folder| {
        finish(
            folder,
            "between-stages.json",
            "updated waiting waiting held waiting",
            &[1],
        )
    });
}

/// Store 2 was written to. Store 3 was admitted, and its driver died before the write.
#[test]
#[ignore = "needs a control plane"]
fn a_rollout_that_any_version_left_with_admissions_in_flight_is_finished() {
    for_each_version(|folder| {
        finish(
            folder,
            "in-flight.json",
            "updated updated updating held waiting",
            &[1, 2],
        )
    });
}

fn for_each_version(check: impl Fn(&Path)) {
    let own = project_file("tests/fixtures").join(env!("CARGO_PKG_VERSION"));
    if std::env::var_os("ROLLWAVE_WRITE_FIXTURE").is_some() && !own.exists() {
        write(&own);
    }
    assert!(
        own.exists(),
        "this version has no fixture: run `ROLLWAVE_WRITE_FIXTURE=1 tests/run fixtures`"
    );
    let entries = fs::read_dir(project_file("tests/fixtures"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    entries
        .filter(|path| path.is_dir())
        .for_each(|folder| check(&folder));
}

/// `written` are the stores whose Deployments already hold the new release.
fn finish(folder: &Path, file: &str, states: &str, written: &[usize]) {
    println!("{}", folder.join(file).display());
    let cluster = Cluster::start(STORES);
    let app = App::new(&cluster, "pos");
    (1..=STORES).for_each(|number| cluster.cure(&store(number), NEW));
    let objects: Vec<Value> =
        serde_json::from_slice(&fs::read(folder.join(file)).unwrap()).unwrap();
    objects
        .iter()
        .for_each(|object| _ = cluster.create(NAMESPACE, object));
    let ok = |words: &str| {
        app.call(words)
            .flag("--config", folder.join("config.toml"))
            .ok()
    };

    let status = app.wait_for_states(states);
    assert_eq!(
        (&status["release"], status.column("wave").as_str()),
        (&json!(2), "1 2 2 2 3")
    );
    assert_eq!(status.store(1)["baseline"], 1);
    assert_eq!(
        ["start", "hold"].map(|action| app.events(action).len()),
        [2, 1]
    );
    ok("render --node store-0005")
        .says("store-0005/")
        .says("/005")
        .says("winter");

    ok("promote --to all");
    app.wait_for_tags(&format!("{NEW} {NEW} {NEW} 1 {NEW}"));
    ok("unhold");
    ok("run --once");
    wait_for("the release to be complete", || {
        ok("run --once");
        app.status()["phase"] == "complete"
    });
    app.wait_for_tags(&[NEW; STORES].join(" "));
    for number in 1..=STORES {
        let story = if written.contains(&number) {
            format!("+{NEW}")
        } else {
            format!("+1 +{NEW} -1")
        };
        assert_eq!(app.story(number), story, "store {number}");
        assert_eq!(
            config(&cluster, &app, number),
            json!({"till": format!("00{number}"), "menu": "winter"})
        );
    }

    // The first release is whole too.
    ok("rollback");
    app.wait_for_tags(&["1"; STORES].join(" "));
    assert_eq!(
        config(&cluster, &app, 1),
        json!({"till": "001", "menu": "summer"})
    );
}

fn config(cluster: &Cluster, app: &App, number: usize) -> Value {
    let deployment = cluster
        .get("deployments", NAMESPACE, &app.deployment_name(number))
        .unwrap();
    let name = &deployment["spec"]["template"]["spec"]["containers"][0]["envFrom"][0]["configMapRef"]
        ["name"];
    cluster
        .get("configmaps", NAMESPACE, name.as_str().unwrap())
        .unwrap()["data"]
        .clone()
}

fn write(folder: &Path) {
    let cluster = Cluster::start(STORES);
    let app = App::new(&cluster, "pos");
    app.write("stores.csv", INVENTORY);
    app.write("1.yaml", &MANIFEST.replace("MENU", "summer"));
    app.write(
        "2.yaml",
        &MANIFEST
            .replace("MENU", "winter")
            .replace("pos:1", &format!("pos:{NEW}")),
    );
    let waves = "--stages 1,4,all --wave 1=store-0001 --wave 2=store-0002,store-0003,store-0004";
    app.ok(&format!("start -f 1.yaml --inventory stores.csv {waves}"));
    app.ok("promote --to all");
    app.ok("start -f 2.yaml --soak 2s");
    app.ok(&format!("hold --nodes {}", store(HELD)));
    cluster.cure(&store(1), NEW);
    app.ok("promote --to 1");
    let between = objects(&app);

    let driver = app.call("promote --to 2").spawn();
    wait_for("the second wave to start", || {
        app.started_on(NEW).len() == 3
    });
    driver.kill();
    let mut in_flight = objects(&app);
    let is_third = |object: &Value| object["metadata"]["name"] == app.deployment_name(3);
    *in_flight
        .iter_mut()
        .find(|object| is_third(object))
        .unwrap() = between
        .iter()
        .find(|object| is_third(object))
        .unwrap()
        .clone();

    fs::create_dir_all(folder).unwrap();
    for (file, objects) in [
        ("between-stages.json", between),
        ("in-flight.json", in_flight),
    ] {
        let lines: Vec<_> = objects.iter().map(Value::to_string).collect();
        fs::write(folder.join(file), format!("[\n{}\n]\n", lines.join(",\n"))).unwrap();
    }
    fs::copy(
        project_file("config.example.toml"),
        folder.join("config.toml"),
    )
    .unwrap();
}

/// The rollout's objects, without what the cluster added.
fn objects(app: &App) -> Vec<Value> {
    let kinds = [
        ("configmaps", "v1", "ConfigMap"),
        ("deployments", "apps/v1", "Deployment"),
    ];
    let mut all = Vec::new();
    for (resource, version, kind) in kinds {
        for mut object in app.objects(resource) {
            (object["apiVersion"], object["kind"]) = (json!(version), json!(kind));
            object.as_object_mut().unwrap().remove("status");
            let metadata = object["metadata"].as_object_mut().unwrap();
            metadata.retain(|key, _| ["name", "labels", "annotations"].contains(&key.as_str()));
            if let Some(Value::Object(annotations)) = metadata.get_mut("annotations") {
                annotations.remove("deployment.kubernetes.io/revision");
            }
            all.push(object);
        }
    }
    all
}
