//! What `start --stack` reads, and what it refuses.

use std::fs;

use harness::support::stack::{Migration, manifest, object, secret, service, till};
use harness::support::{App, USAGE};
use harness::{Cluster, User};

use super::{USES_THE_SECRET, roll_out, writes};

fn config_map(annotations: &str, data: &str) -> String {
    let metadata = format!("name: menu, annotations: {{{annotations}}}");
    object("v1", "ConfigMap", &metadata, &format!("data: {{{data}}}"))
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn bad_input_is_refused_with_its_file_and_line_and_nothing_is_written() {
    let cluster = Cluster::start(2);
    let app = App::new(&cluster, "shop");
    let ingress = "spec: {rules: [{host: shop.example.com}]}";
    let needy = Migration {
        container: USES_THE_SECRET,
        ..Migration::of("1")
    };
    let homeless = Migration {
        pod: "serviceAccountName: clerk",
        ..Migration::of("1")
    };
    let pair = Migration {
        spec: "parallelism: 2",
        container: "ports: [{containerPort: 80, hostPort: 80}]",
        ..Migration::of("1")
    };
    for (bad, cause) in [
        (homeless.yaml(), "clerk"),
        (pair.yaml(), "shares the host port"),
        (service("till", "ports: [{port: 81}]"), "Service/till"),
        (object("v1", "Servcie", "name: a", ""), "Servcie"),
        (
            object("example.com/v1", "Widget", "name: a", ""),
            "example.com/v1",
        ),
        (
            object("v1", "Secret", "name: a", "data: {key: 'hunter2!'}"),
            "base64",
        ),
        (
            config_map("argocd.argoproj.io/sync-wave: early", ""),
            "early",
        ),
        (
            config_map("helm.sh/hook: pre-install, helm.sh/hook-weight: heavy", ""),
            "heavy",
        ),
        (config_map("rollwave.dev/one-way: 'true'", ""), "only a Job"),
        (config_map("", "a: '${store.data.absent}'"), "absent"),
        (
            service("a", "type: NodePort, ports: [{port: 80, nodePort: 30080}]"),
            "would share",
        ),
        (
            object("networking.k8s.io/v1", "Ingress", "name: a", ingress),
            "would share",
        ),
        (needy.yaml(), "--copy secret/db"),
        (service("a", "ports: [{port: 80}], prots: []"), "prots"),
        (
            Migration {
                spec: "backofLimit: 1",
                ..Migration::of("1")
            }
            .yaml(),
            "backofLimit",
        ),
        (service("a", "ports: [{port: 0}]"), "port"),
    ] {
        let stack = app.stack(&[service("till", "ports: [{port: 80}]"), till("1", ""), bad]);
        let refused = app.exits(USAGE, &format!("start {stack}"));
        refused.says("shop.yaml:12").says(cause);
        assert!(!refused.text().contains("hunter2"), "{refused}");
    }
    assert_eq!(writes(&cluster, User::Admin).len(), 0);

    roll_out(
        &app,
        &[till("1", ""), service("till", "ports: [{port: 80}]")],
        "--stages all",
    );
    let written = writes(&cluster, User::Admin).len();
    let other_selector = till("1", "").replace("app: till", "app: counter");
    let headless = service("till", "clusterIP: None");
    for (objects, field) in [
        (vec![other_selector], "spec.selector"),
        (vec![till("1", ""), headless], "clusterIP"),
    ] {
        app.exits(USAGE, &format!("start {}", app.stack(&objects)))
            .says("shop.yaml:")
            .says(field);
    }
    app.exits(USAGE, "start --store-namespace x-${store.name}")
        .says("never changes");
    app.exits(USAGE, "start --stack=false --image pos:1")
        .says("stack");
    assert_eq!(writes(&cluster, User::Admin).len(), written);
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn a_folder_and_several_files_make_one_stack_and_details_work_in_every_object() {
    let cluster = Cluster::start(2);
    let app = App::new(&cluster, "shop");
    fs::create_dir(cluster.dir().join("base")).unwrap();
    let as_helm_prints = format!(
        "---\n# Source: shop/templates/empty.yaml\n---\n{}",
        till("1", USES_THE_SECRET)
    );
    app.write("base/till.yaml", &as_helm_prints);
    app.write(
        "base/menu.yml",
        &config_map("", "at: '${store.namespace}/${store.data.city}'"),
    );
    app.write("base/README.md", "It is not a manifest.");
    let host = "spec: {rules: [{host: '${store.name}.example.com'}]}";
    let ingress = object("networking.k8s.io/v1", "Ingress", "name: front", host);
    app.write(
        "more.yaml",
        &manifest(&[ingress, secret("db", "${store.data.pin}")]),
    );
    app.write(
        "stores.csv",
        "node,city,pin\nstore-0001,Oslo,1111\nstore-0002,\"Riga: #2\",2222\n",
    );
    app.ok("start --stack -f base -f more.yaml --inventory stores.csv --store-namespace s-${store.name}");
    app.ok("promote --to all");

    let get = |resource, name| cluster.get(resource, "s-store-0002", name).unwrap();
    assert_eq!(
        get("configmaps", "menu")["data"]["at"],
        "s-store-0002/Riga: #2"
    );
    assert_eq!(
        get("ingresses", "front")["spec"]["rules"][0]["host"],
        "store-0002.example.com"
    );
    assert_eq!(get("secrets", "db")["data"]["password"], "MjIyMg==");
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn without_the_flag_one_workload_is_staged_and_start_points_to_it_and_warns_of_a_shared_service() {
    let cluster = Cluster::start(2);
    let app = App::new(&cluster, "shop");
    app.write(
        "shop.yaml",
        &manifest(&[till("1", ""), service("till", "ports: [{port: 80}]")]),
    );
    app.ok("start -f shop.yaml")
        .says("--stack")
        .says("warning: Service/till");
    app.ok("promote --to all");
    assert_eq!(app.objects("deployments").len(), 2);
    assert_eq!(cluster.get("namespaces", "", &app.namespace(1)), None);
    app.exits(USAGE, "start --stack -f shop.yaml").says("stack");
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn a_config_map_that_kustomize_names_by_its_content_is_replaced_with_each_change() {
    let cluster = Cluster::start(1);
    let app = App::new(&cluster, "shop");
    for (name, price) in [("menu-5t8c4g2b7k", "'4'"), ("menu-h29d6fm8c4", "'5'")] {
        let metadata = format!("name: {name}, namespace: shop");
        let menu = object(
            "v1",
            "ConfigMap",
            &metadata,
            &format!("data: {{tea: {price}}}"),
        );
        let till = till(
            "1",
            &format!("envFrom: [{{configMapRef: {{name: {name}}}}}]"),
        );
        roll_out(
            &app,
            &[
                menu,
                till.replace("name: till}", "name: till, namespace: shop}"),
            ],
            "",
        );
    }
    assert_eq!(app.stack_story(1), "till:1 till:1");
    assert_eq!(app.object(1, "configmaps", "menu-5t8c4g2b7k"), None);
    assert_eq!(
        app.object(1, "configmaps", "menu-h29d6fm8c4").unwrap()["data"]["tea"],
        "5"
    );
}
