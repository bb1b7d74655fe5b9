//! What is written to a store that is a cluster, and what its own API server has to say.

use harness::support::stack::{PROBE, object, till};
use harness::support::{STOPPED, USAGE};
use harness::{Verdict, store};
use serde_json::json;

use crate::chain::{Chain, plane};

fn definition(group: &str, fields: &str) -> String {
    let schema = format!(
        "{{type: object, properties: {{spec: {{type: object, properties: {{{fields}}}}}}}}}"
    );
    let version =
        format!("{{name: v1, served: true, storage: true, schema: {{openAPIV3Schema: {schema}}}}}");
    let spec = format!(
        "spec: {{group: {group}, scope: Namespaced, names: {{kind: Menu, plural: menus}}, versions: [{version}]}}"
    );
    object(
        "apiextensions.k8s.io/v1",
        "CustomResourceDefinition",
        &format!("name: menus.{group}, namespace: ''"),
        &spec,
    )
}

#[test]
#[ignore = "needs four control planes and a real kubelet: run tests/run as root"]
fn objects_keep_their_namespaces_and_cluster_scoped_ones_are_written_and_never_deleted() {
    let chain = Chain::of("spread", 2);
    let menu = |namespace: &str, dish: &str| {
        object(
            "v1",
            "ConfigMap",
            &format!("name: menu, namespace: {namespace}"),
            &format!("data: {{DISH: {dish}}}"),
        )
    };
    let uses = format!("{PROBE}, envFrom: [{{configMapRef: {{name: menu}}}}]");
    let stack = [
        object(
            "v1",
            "Namespace",
            "name: spread-back, namespace: '', labels: {tier: back}",
            "",
        ),
        definition("spread.example.com", ""),
        object("spread.example.com/v1", "Menu", "name: lunch", ""),
        menu("spread", "'${store.name}'"),
        menu("spread-back", "'${store.name}'"),
        till("1", &uses),
        till("1", &uses).replacen("metadata: {", "metadata: {namespace: spread-back, ", 1),
    ];
    chain
        .start(&stack, "--stages all")
        .says("in spread, spread-back");
    chain.ok("promote --to all");
    let get = |resource, namespace, name| plane(2).get(resource, namespace, name);
    assert_eq!(
        get("namespaces", "", "spread-back").unwrap()["metadata"]["labels"]["tier"],
        "back"
    );
    for namespace in ["spread", "spread-back"] {
        assert_eq!(
            get("configmaps", namespace, "menu").unwrap()["data"]["DISH"],
            "store-0002"
        );
        assert_eq!(
            get("deployments", namespace, "till").unwrap()["status"]["readyReplicas"],
            1
        );
    }
    chain
        .ok("render --node store-0002")
        .says("namespace: spread-back");
    chain.ok("export files");
    chain.bare("diff files/rollout.yaml").ok();
    chain
        .call("start --store-label a")
        .exits(USAGE)
        .says("choose one");

    chain.ok("restart --nodes store-0002");
    assert_eq!(
        [1, 2].map(|number| chain.story(number)),
        ["till:1", "till:1 till:1"]
    );
    chain
        .ok("delete --confirm spread")
        .says("CustomResourceDefinition/menus.spread.example.com");
    assert_eq!(get("deployments", "spread-back", "till"), None);
    assert!(
        get("namespaces", "", "spread-back").unwrap()["metadata"]["deletionTimestamp"].is_null()
    );
    assert!(get("customresourcedefinitions", "", "menus.spread.example.com").is_some());
    assert_eq!(
        plane(1)
            .list(
                "configmaps",
                &chain.home_namespace(),
                "rollwave.dev/rollout=spread"
            )
            .len(),
        0
    );
}

#[test]
#[ignore = "needs four control planes and a real kubelet: run tests/run as root"]
fn a_field_or_a_kind_that_a_store_lacks_blocks_that_store_by_name() {
    let chain = Chain::of("older", 3);
    plane(1).apply(
        "",
        &definition(
            "older.example.com",
            "dish: {type: string}, price: {type: string}",
        ),
    );
    plane(2).apply("", &definition("older.example.com", "dish: {type: string}"));
    let menu = object(
        "older.example.com/v1",
        "Menu",
        "name: lunch",
        "spec: {dish: soup, price: low}",
    );
    harness::wait_for("the definitions", || {
        [1, 2].iter().all(|number| {
            plane(*number)
                .request("GET", "/apis/older.example.com/v1/menus", None)
                .is_ok()
        })
    });
    chain.start(&[menu, till("1", PROBE)], "--stages all");
    chain.ok("promote --to all");
    let status = chain.status();
    assert_eq!(
        (status.states().as_str(), &status["failed"]),
        ("updated blocked blocked", &0.into())
    );
    assert!(
        status.reason(2).contains("Menu/lunch") && status.reason(2).contains("price"),
        "{}",
        *status
    );
    assert!(
        status.reason(3).contains("has no kind for Menu/lunch"),
        "{}",
        *status
    );
    assert_eq!([2, 3].map(|number| chain.story(number)), ["", ""]);
}

#[test]
#[ignore = "needs four control planes and a real kubelet: run tests/run as root"]
fn a_field_of_a_workload_that_an_older_server_does_not_know_blocks_its_store_too() {
    let chain = Chain::of("elder", 1);
    let server = plane(2).gateway(|request| {
        request.body = request.body.replace("hostnameOverride", "hostnameOverridE");
        Verdict::Pass
    });
    let kubeconfig = plane(2).custom_kubeconfig(
        json!({"server": server, "certificate-authority": ""}),
        &json!({}),
    );
    std::fs::copy(kubeconfig, chain.folder().join(store(2))).unwrap();
    let newer = harness::support::deployment("till", PROBE, "hostnameOverride: till");
    chain.start(&[newer], "--stages all");
    chain.ok("promote --to all");
    let status = chain.status();
    assert_eq!(
        (status.states().as_str(), &status["failed"]),
        ("updated blocked", &0.into())
    );
    assert!(status.reason(2).contains("hostnameOverridE"), "{}", *status);
}

#[test]
#[ignore = "needs four control planes and a real kubelet: run tests/run as root"]
fn the_preview_asks_each_cluster_and_a_bad_release_halts_with_its_log() {
    let chain = Chain::of("judged", 2);
    let hungry = till("1", "resources: {requests: {cpu: '64'}}");
    chain
        .bare(&format!(
            "preview {} --clusters store-*",
            chain.file(&[hungry])
        ))
        .ok()
        .says("fits 0 of 2")
        .says("not enough cpu");
    chain.start(&[till("1", PROBE)], "--stages 1,all --wave 1=store-0002");
    chain.ok("preview").says("The stack fits 2 of 2 stores");
    chain.ok("promote --to all");

    let migration = harness::support::stack::Migration::of("2-crash").yaml();
    chain.start(&[migration, till("2", PROBE)], "");
    chain
        .call("promote --to all")
        .exits(STOPPED)
        .says("Job/migrate");
    assert!(chain.status().store(2)["log"].is_array());
    chain.ok("rollback");
    assert_eq!(
        [1, 2].map(|number| chain.story(number)),
        ["till:1", "till:1 migrate:2-crash"]
    );

    chain.ok("start --clusters store-0001");
    chain.ok("prune --yes").says("store-0002");
    chain.wait_until_running(2, "");
    assert_eq!(chain.running(1), "till:1");
}
