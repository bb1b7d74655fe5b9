//! A stack that the first version with stacks left between two stages. This version must open and finish it.

use std::fs;

use harness::Cluster;
use harness::support::stack::object;
use harness::support::{App, project_file};
use serde_json::{Value, json};

use super::{cluster_with_volumes, roll_out, shop};

/// Jobs are left out, as a backup would leave them: the record knows that they have run.
const KINDS: [(&str, &str, &str); 6] = [
    ("namespaces", "v1", "Namespace"),
    ("secrets", "v1", "Secret"),
    ("configmaps", "v1", "ConfigMap"),
    ("services", "v1", "Service"),
    ("statefulsets", "apps/v1", "StatefulSet"),
    ("deployments", "apps/v1", "Deployment"),
];

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn a_stack_that_was_left_between_stages_is_finished_with_no_restart_and_rolled_back() {
    let path = project_file("tests/fixtures/stack.json");
    if std::env::var_os("ROLLWAVE_WRITE_FIXTURE").is_some() && !path.exists() {
        fs::write(&path, serde_json::to_string_pretty(&left_midway()).unwrap()).unwrap();
    }
    let cluster = cluster_with_volumes(2);
    let app = App::new(&cluster, "shop");
    let objects: Vec<Value> = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
    for object in &objects {
        restore(&cluster, object);
    }
    app.wait_for_states("updated waiting");
    harness::wait_for("the second store", || app.stack_running(2) == "db:1 till:1");
    let [first, second] = [1, 2].map(|number| app.stack_story(number));

    app.ok("promote --to all");
    assert_eq!(app.stack_story(1), first);
    assert_eq!(app.stack_story(2), format!("{second} migrate:2 till:2"));
    assert_eq!(
        app.object(2, "secrets", "pin").unwrap()["data"]["pin"],
        "MjIyMg=="
    );
    app.ok("rollback");
    assert_eq!(app.stack_story(1), format!("{first} till:1"));
}

/// Whoever creates an object becomes the manager of its fields, which would look like an edit by hand.
fn restore(cluster: &Cluster, object: &Value) {
    let metadata = &object["metadata"];
    let [namespace, name] =
        ["namespace", "name"].map(|field| metadata[field].as_str().unwrap_or_default());
    let (resource, ..) = KINDS
        .iter()
        .find(|(.., kind)| object["kind"] == *kind)
        .unwrap();
    cluster.create(namespace, object);
    let managers = json!({"metadata": {"managedFields": metadata["managedFields"]}});
    cluster.patch(resource, namespace, name, &managers);
}

fn left_midway() -> Vec<Value> {
    let cluster = cluster_with_volumes(2);
    let app = App::new(&cluster, "shop");
    app.write("stores.csv", "node,pin\nstore-0001,1111\nstore-0002,2222\n");
    roll_out(&app, &shop("1"), "--stages 1,all --wave 1=store-0001");
    let mut next = shop("2");
    next.push(object(
        "v1",
        "Secret",
        "name: pin",
        "stringData: {pin: '${store.data.pin}'}",
    ));
    app.ok(&format!(
        "start {} --inventory stores.csv",
        app.stack(&next)
    ));
    app.ok("promote --to 1");

    let mut objects = Vec::new();
    for (resource, api_version, kind) in KINDS {
        for mut object in cluster.list(resource, "", "rollwave.dev/rollout=shop") {
            object["apiVersion"] = api_version.into();
            object["kind"] = kind.into();
            object.as_object_mut().unwrap().remove("status");
            let metadata = object["metadata"].as_object_mut().unwrap();
            metadata.retain(|key, _| !["uid", "resourceVersion"].contains(&key.as_str()));
            if kind == "Service" && object["spec"]["clusterIP"] != "None" {
                object["spec"]
                    .as_object_mut()
                    .unwrap()
                    .retain(|key, _| !key.starts_with("clusterIP"));
            }
            objects.push(object);
        }
    }
    objects
}
