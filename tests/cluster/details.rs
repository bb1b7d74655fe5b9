//! What goes from the operator's files into a store's pod.

use std::fs;

use harness::support::{App, USAGE, deployment, project_file};
use harness::{Cluster, User, store, wait_for};
use serde_json::json;

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn store_details_reach_the_pod_as_the_very_text() {
    let cluster = Cluster::start(7);
    let app = App::new(&cluster, "pos");
    let values = [
        "007",
        "$(SECRET)",
        "a: [b, {c: \"d\"}] # e",
        "true",
        "${store.name}",
        "$$5 für\n- two",
        "~",
    ];
    let rows = (1..)
        .zip(values)
        .map(|(number, value)| format!("{},\"{}\"\n", store(number), value.replace('"', "\"\"")));
    app.write(
        "stores.csv",
        &format!("node,note\n{}", rows.collect::<String>()),
    );
    cluster.annotate(&store(1), "example.com/manager", Some("Zoë"));
    let env = "env: [{name: SECRET, value: s3}, {name: NOTE, value: '${store.data.note}'}, \
        {name: OWN, value: '$(SECRET) ${HOME} {{ x }}'}, \
        {name: NODE, value: '${store.labels.example.com/store-id} ${store.annotations.example.com/manager:-nobody}'}]";
    app.call("start -f - --inventory stores.csv --stages all")
        .stdin(&deployment("pos", env, ""))
        .ok();
    // Details are as they were at the start.
    cluster.label(&store(1), "example.com/store-id", Some("changed"));
    app.ok("promote --to all");

    let running = app.running();
    assert_eq!(
        running
            .iter()
            .map(|run| &run.env["NOTE"])
            .collect::<Vec<_>>(),
        values
    );
    assert_eq!(
        [&running[0].env["NODE"], &running[1].env["NODE"]],
        ["1 Zoë", "2 nobody"]
    );
    assert_eq!(running[0].env["OWN"], "s3 ${HOME} {{ x }}");
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn every_good_manifest_and_inventory_rolls_out() {
    let cluster = Cluster::start(2);
    let files = |folder: &str| {
        fs::read_dir(project_file("tests/inputs/good").join(folder))
            .unwrap()
            .map(|f| f.unwrap().path())
    };
    let inventories: Vec<_> = files("inventories").collect();
    let manifests: Vec<_> = files("manifests").collect();
    for round in 0..manifests.len().max(inventories.len()) {
        let (manifest, inventory) = (
            &manifests[round % manifests.len()],
            &inventories[round % inventories.len()],
        );
        let name = format!("app{round}");
        let app = App::new(&cluster, &name);
        app.call("start --stages all --alongside")
            .flag("-f", manifest)
            .flag("--inventory", inventory)
            .ok();
        app.ok("promote --to all");
        let cities: Vec<_> = app
            .running()
            .into_iter()
            .map(|run| run.env["CITY"].clone())
            .collect();
        assert_eq!(
            cities,
            ["Zürich", "Washington, D.C."],
            "{manifest:?} with {inventory:?}"
        );
    }
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn what_only_the_cluster_can_refuse_gets_its_file_line_and_cause_and_writes_nothing() {
    let cluster = Cluster::start(3);
    let app = App::new(&cluster, "pos");
    app.write("stores.csv", "node,city\nstore-0001,Oslo\nstore-0002,\n");
    let cases = [
        ("missing-detail.yaml", 10, "store-0002, store-0003"),
        ("missing-volume.yaml", 9, "Not found"),
        ("node-name.yaml", 5, "rollwave pins"),
        ("other-namespace.yaml", 5, "for the namespace billing"),
        ("port-out-of-range.yaml", 14, "between 1 and 65535"),
        (
            "request-over-limit.yaml",
            9,
            "less than or equal to cpu limit",
        ),
    ];
    let folder = project_file("tests/inputs/refused");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), cases.len());
    for (file, line, cause) in cases {
        let start = app
            .call("start --inventory stores.csv")
            .flag("-f", folder.join(file));
        start
            .exits(USAGE)
            .says(&format!("{file}:{line}: "))
            .says(cause);
    }
    app.exits(USAGE, "start --image pos:1 --fleet size=huge")
        .says("the fleet is empty");
    wait_for("the dry runs in the audit log", || {
        cluster
            .audit(User::Admin)
            .iter()
            .any(|entry| entry.code == 422)
    });
    assert_eq!(
        cluster
            .audit(User::Admin)
            .iter()
            .filter(|entry| entry.is_write())
            .count(),
        0
    );
}

#[test]
#[ignore = "needs a control plane"]
fn start_reports_stray_rows_and_what_its_files_and_flags_leave_to_chance() {
    let cluster = Cluster::start(1);
    let app = App::new(&cluster, "pos");
    app.write(
        "stores.csv",
        "Node,City\nSTORE-0001,Oslo\nstore-0099,Bergen\n",
    );
    let started =
        app.ok("start --image pos:1 --env CITY=${store.data.city} --inventory stores.csv");
    started.says("no node matches 1 inventory row, kept for stores that join: store-0099");

    let pod = "initContainers: [{name: migrate, image: 'pos:1', args: [--configmap=prices]}]";
    let manifest = deployment("pos", "", pod)
        + "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: prices}}";
    let warnings = |flags: &str| {
        let start = app
            .call(&format!("start -f - --replace -o json {flags}"))
            .stdin(&manifest);
        start.ok().json()["warnings"].to_string()
    };
    let bare = warnings("--image pos:2");
    assert!(
        bare.contains("ConfigMap/prices is named only in") && !bare.contains("imagePullPolicy"),
        "{bare}"
    );
    assert_eq!(
        app.ok("render --node store-0001")
            .stdout
            .matches("pos:2")
            .count(),
        2
    );
    assert!(warnings("--image app=pos:3").contains("container migrate stays on pos:1"));

    // The API server has the last word on which images are always pulled.
    let digest = format!("@sha256:{}", "0".repeat(64));
    for image in [
        "pos",
        "pos:latest",
        "r:5000/pos",
        "pos:4",
        &format!("pos{digest}"),
        &format!("pos:latest{digest}"),
    ] {
        let pod = json!({"metadata": {"name": "a"}, "spec": {"containers": [{"name": "a", "image": image}]}});
        let defaulted = cluster
            .request(
                "POST",
                "/api/v1/namespaces/default/pods?dryRun=All",
                Some(&pod),
            )
            .unwrap();
        let is_always = defaulted["spec"]["containers"][0]["imagePullPolicy"] == "Always";
        assert_eq!(
            warnings(&format!("--image {image}")).contains("imagePullPolicy"),
            is_always,
            "{image}"
        );
    }
    let always = deployment("pos", "imagePullPolicy: Always", "");
    app.call("start -f - --replace")
        .stdin(&always)
        .ok()
        .says("imagePullPolicy is Always for pos:1");
}
