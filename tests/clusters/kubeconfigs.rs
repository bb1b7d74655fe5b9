//! Certificates that expire, a login that many stores share, and the least role.

use std::fs;

use harness::support::stack::{Migration, PROBE, secret, service, till};
use harness::support::{ERROR, project_file};
use harness::{User, store, wait_for};
use serde_json::{Value, json};

use crate::chain::{Chain, home, plane};

#[test]
#[ignore = "needs four control planes and a real kubelet: run tests/run as root"]
fn an_expired_certificate_is_named_with_its_date_and_a_renewed_one_is_used_with_no_restart() {
    let chain = Chain::of("expiry", 3);
    chain.lead_as(&store(2), 2, &plane(2).user_with_a_certificate(-2));
    chain.lead_as(&store(3), 3, &plane(3).user_with_a_certificate(20));
    let listed = chain.bare("clusters -o json").ok().json();
    let clusters = listed["clusters"].as_array().unwrap();
    let reaches: Vec<&Value> = clusters.iter().map(|cluster| &cluster["reach"]).collect();
    assert_eq!(reaches, ["online", "expired", "online"]);
    assert_eq!(
        clusters[0]["uid"],
        home().get("namespaces", "", "kube-system").unwrap()["metadata"]["uid"]
    );
    assert!(clusters[0]["version"].as_str().unwrap().starts_with("v1."));
    let day = |position: usize| &clusters[position]["certificateExpires"].as_str().unwrap()[..10];
    let (expired, expires) = (
        format!("expired on {}", day(1)),
        format!("expires on {}", day(2)),
    );
    chain
        .bare("doctor --clusters store-*")
        .exits(ERROR)
        .says(&expired)
        .says(&expires);

    chain.start(&[till("1", PROBE)], "--stages all");
    let _driver = chain.call("run").spawn();
    chain.ok("promote --to all");
    let status = chain.wait_for_states("updated blocked updated");
    assert_eq!(status["failed"], 0);
    chain.ok("status").says(&expired).says(&expires);
    chain.lead_as(&store(2), 2, &plane(2).user_with_a_certificate(365));
    chain.wait_for_states("updated updated updated");
}

/// A kubeconfig whose own context is `hub`, and whose thousand others share one helper.
fn thousand_contexts(chain: &Chain, script: &str) -> String {
    let helper = json!({"apiVersion": "client.authentication.k8s.io/v1", "command": "sh", "args": ["-c", script]});
    let mut config: Value = home()
        .kubeconfig_of_a_store(
            chain.home_link.port(),
            &home().user_with_a_token(User::Admin),
        )
        .parse()
        .unwrap();
    config["users"]
        .as_array_mut()
        .unwrap()
        .push(json!({"name": "sso", "user": {"exec": helper}}));
    let context =
        |number| json!({"name": store(number), "context": {"cluster": "default", "user": "sso"}});
    config["contexts"]
        .as_array_mut()
        .unwrap()
        .extend((1..=1000).map(context));
    chain
        .write("thousand", &config.to_string())
        .display()
        .to_string()
}

#[test]
#[ignore = "needs four control planes and a real kubelet: run tests/run as root"]
fn a_helper_that_a_thousand_contexts_share_runs_once_and_once_only_if_it_fails() {
    let chain = Chain::of("helper", 0);
    let credential =
        json!({"kind": "ExecCredential", "status": {"token": home().token(User::Admin)}});
    let runs = chain.write("runs", "");
    let note = format!("echo run >>{}; echo noise >&2", runs.display());
    for (then, reach, count) in [
        (format!("echo '{credential}'"), "online", 1),
        ("exit 7".to_owned(), "refused", 2),
    ] {
        let kubeconfig = thousand_contexts(&chain, &format!("{note}; {then}"));
        let call = harness::support::Call::new(&chain.folder(), "clusters store-* -o json");
        let listed = call
            .env("KUBECONFIG", kubeconfig)
            .patience(crate::chain::PATIENCE)
            .ok();
        let json = listed.json();
        let all = json["clusters"].as_array().unwrap();
        let odd: Vec<&Value> = all.iter().filter(|it| it["reach"] != reach).collect();
        assert!(odd.is_empty(), "{} such as {}", odd.len(), odd[0]);
        assert_eq!(all.len(), 1000);
        assert_eq!(fs::read_to_string(&runs).unwrap().lines().count(), count);
        assert!(!listed.text().lines().any(|line| line == "noise"));
    }
}

#[test]
#[ignore = "needs four control planes and a real kubelet: run tests/run as root"]
fn the_shipped_role_will_do_and_a_missing_right_blocks_its_store_before_any_write() {
    let chain = Chain::of("least", 0);
    plane(2).apply_file("", project_file("assets/rbac/store-cluster.yaml"));
    plane(2).bind(User::Operator, "", "ClusterRole", "rollwave-store");
    wait_for("the binding", || {
        plane(2).can(User::Operator, "list", "nodes", "")
    });
    chain.lead_as(&store(2), 2, &plane(2).user_with_a_token(User::Operator));
    chain.lead_as(&store(3), 3, &plane(3).user_with_a_token(User::Operator));
    let stack = |tag| {
        [
            secret("db", "a"),
            service("till", "ports: [{port: 80}]"),
            Migration::of(tag).yaml(),
            till(tag, PROBE),
        ]
    };
    chain.bare("doctor --clusters store-0002").ok();
    chain.start(&stack("1"), "--stages all --pre-pull");
    chain
        .ok("promote --to all")
        .says("you lack the right to list namespaces");
    assert_eq!(chain.status().states(), "updated blocked");

    chain.start(&stack("2"), "");
    chain.ok("promote --to all");
    chain.ok("rollback");
    chain.ok("logs --node store-0002");
    chain.ok("delete --confirm least");
    assert_eq!(chain.story(2), "migrate:1 till:1 migrate:2 till:2 till:1");
    chain.wait_until_running(2, "");
}
