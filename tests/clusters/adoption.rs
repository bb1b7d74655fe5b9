//! Stores where somebody else has deployed the app already.

use harness::store;
use harness::support::stack::{Migration, PROBE, manifest, secret, service, till};
use harness::support::{NOT_YET, STOPPED};
use serde_json::{Value, json};

use crate::chain::{Chain, PATIENCE, REAL, plane};

/// Creates the objects as that manager would.
fn deploy(chain: &Chain, number: usize, manager: &str, objects: &[String]) {
    plane(number).create_namespace(chain.name);
    let file = chain.write(
        &format!("before-{number}.yaml"),
        &format!("---\n{}", manifest(objects)),
    );
    let words = format!(
        "--kubeconfig {} -n {} apply {manager} -f {}",
        chain.link(number).kubeconfig().display(),
        chain.name,
        file.display()
    );
    let applied = plane(number).run_tool("kubectl", &words);
    assert!(applied.status.success(), "{applied:?}");
}

fn as_it_is(chain: &Chain, number: usize) -> Vec<Value> {
    let objects = [
        ("deployments", "till"),
        ("services", "till"),
        ("secrets", "db"),
    ];
    let content = |(resource, name)| {
        let object = chain.object(number, resource, name).unwrap();
        json!([
            object["metadata"]["uid"],
            object["metadata"]["labels"],
            object["spec"],
            object["data"]
        ])
    };
    objects.into_iter().map(content).collect()
}

#[test]
#[ignore = "needs four control planes and a real kubelet: run tests/run as root"]
fn what_kubectl_or_argo_cd_runs_blocks_its_store_and_once_adopted_is_handed_back_by_a_rollback() {
    let chain = Chain::of("taken", 2);
    let before = |tag| {
        [
            secret("db", "old"),
            service("till", "ports: [{port: 80}]"),
            till(tag, "env: [{name: DEBUG, value: '1'}]"),
        ]
    };
    deploy(&chain, 1, "", &before("0.8"));
    deploy(
        &chain,
        2,
        "--server-side --field-manager argocd-controller",
        &before("0.9"),
    );
    chain.wait_until_running(1, "till:0.8");
    chain.wait_until_running(2, "till:0.9");
    let found = [1, 2].map(|number| as_it_is(&chain, number));

    let stack = [
        secret("db", "new"),
        service("till", "ports: [{port: 81}]"),
        Migration::of("1").yaml(),
        till("1", PROBE),
    ];
    chain
        .start(&stack, "--stages 1,all --wave 1=store-0001")
        .says("2 stores blocked");
    chain
        .call("promote --to 1")
        .exits(NOT_YET)
        .says("Deployment/till")
        .says("--adopt existing");
    assert_eq!([1, 2].map(|number| as_it_is(&chain, number)), found);

    chain.start(&stack, "--adopt existing --replace");
    chain.ok("promote --to 1");
    assert_eq!(as_it_is(&chain, 2), found[1]);
    assert_eq!(chain.status().column("serving"), "true true");
    chain.ok("promote --to all");
    for number in [1, 2] {
        let container = &chain.object(number, "deployments", "till").unwrap()["spec"]["template"]["spec"]
            ["containers"][0];
        assert!(container["env"].is_null(), "{container}");
        let ports = &chain.object(number, "services", "till").unwrap()["spec"]["ports"];
        assert_eq!(ports.as_array().unwrap().len(), 1, "{ports}");
    }

    chain.ok("rollback");
    assert_eq!([1, 2].map(|number| as_it_is(&chain, number)), found);
    assert_eq!(chain.story(1), "till:0.8 migrate:1 till:1 till:0.8");
    assert_eq!(chain.story(2), "till:0.9 migrate:1 till:1 till:0.9");
    assert_eq!(plane(1).list("secrets", chain.name, "").len(), 1);
    assert_eq!(chain.status().column("serving"), "true true");

    chain.start(&stack, "");
    chain.ok("promote --to all");
    chain.ok("delete --confirm taken").says("Deployment/till");
    assert_eq!(chain.object(1, "jobs", "migrate"), None);
    chain.wait_until_running(1, "till:1");
    assert!(chain.object(1, "secrets", "db").is_some());
}

#[test]
#[ignore = "needs four control planes and a real kubelet: run tests/run as root"]
fn an_adopted_stateful_set_that_crashes_is_handed_back_unasked_and_serves_again() {
    let chain = Chain::of("fragile", 0);
    chain.lead(&store(REAL), REAL);
    let set = |tag| till(tag, PROBE).replace("kind: Deployment", "kind: StatefulSet");
    deploy(&chain, REAL, "", &[set("0.9")]);
    let is_ready =
        || chain.object(REAL, "statefulsets", "till").unwrap()["status"]["readyReplicas"] == 1;
    harness::wait_within(PATIENCE, "the first pod", is_ready);

    chain.start(&[set("1-crash")], "--adopt existing");
    chain.call("promote --to all").exits(STOPPED);
    assert_eq!(chain.story(REAL), "till:0.9 till:1-crash till:0.9");
    assert!(is_ready());
    let status = chain.status();
    assert_eq!(
        [status.column("reverted"), status.column("serving")],
        ["true", "true"]
    );
}
