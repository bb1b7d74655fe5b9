//! What an operator does between and around releases.

use harness::support::stack::{PROBE, secret, till};
use harness::support::{STOPPED, project_file};
use harness::{Prometheus, User, wait_for};

use crate::chain::{Chain, home};

#[test]
#[ignore = "needs four control planes and a real kubelet: run tests/run as root"]
fn a_check_that_names_a_cluster_fails_that_store() {
    let mut prometheus = Prometheus::start();
    let chain = Chain::installed("measured", 2, "--stages 1,all --wave 1=store-0001");
    prometheus.export(&[1, 2].map(|number| format!("errors{{cluster=\"store-000{number}\"}} 50")));
    chain
        .call(&format!(
            "start --image till:2 --prometheus {}",
            prometheus.url()
        ))
        .flag("--check", r#"errors{cluster=~"${stores.updated}"} > 20"#)
        .ok();
    chain.call("promote --to all").exits(STOPPED);
    assert_eq!(chain.status().states(), "failing waiting");
    assert_eq!(chain.story(2), "till:1");
}

#[test]
#[ignore = "needs four control planes and a real kubelet: run tests/run as root"]
fn a_held_store_is_left_alone_new_details_reach_one_cluster_and_an_eject_leaves_all_running() {
    let chain = Chain::of("daily", 2);
    chain.write("stores.csv", "store,lanes\nstore-0001,2\nstore-0002,4\n");
    let lanes = format!("{PROBE}, env: [{{name: LANES, value: '${{store.data.lanes}}'}}]");
    chain.start(&[till("1", &lanes)], "--stages all --inventory stores.csv");
    chain.ok("promote --to all");

    chain.ok("set lanes=6 --nodes store-0001");
    let lanes_of = |number| {
        let till = chain.object(number, "deployments", "till").unwrap();
        till["spec"]["template"]["spec"]["containers"][0]["env"][0]["value"].clone()
    };
    assert_eq!([1, 2].map(lanes_of), ["6", "4"]);

    chain.ok("hold --nodes store-0002");
    chain.ok("start --image till:2");
    chain.ok("promote --to all").says("store-0002");
    chain.ok("report").says("store-0002");
    chain.ok("history --node store-0001").says("lanes");

    chain.ok("eject");
    assert_eq!(
        [1, 2].map(|number| chain.story(number)),
        ["till:1 till:1 till:2", "till:1"]
    );
    chain.wait_until_running(1, "till:2");
    assert_eq!(
        home()
            .list(
                "configmaps",
                &chain.home_namespace(),
                "rollwave.dev/rollout"
            )
            .len(),
        0
    );
}

#[test]
#[ignore = "needs four control planes and a real kubelet: run tests/run as root"]
fn the_records_cluster_takes_no_right_outside_the_rollouts_namespace_but_to_see_its_nodes() {
    let chain = Chain::of("modest", 2);
    let namespace = chain.home_namespace();
    for role in ["operator", "secrets"] {
        home().apply_file(
            &namespace,
            project_file(&format!("assets/rbac/{role}.yaml")),
        );
        home().bind(
            User::Operator,
            &namespace,
            "Role",
            &format!("rollwave-{role}"),
        );
    }
    home().bind(User::Operator, "", "ClusterRole", "rollwave-nodes");
    wait_for("the bindings", || {
        home().can(User::Operator, "list", "nodes", "")
    });
    let as_operator = |words: &str| {
        chain
            .call(words)
            .env("KUBECONFIG", home().kubeconfig(User::Operator))
            .ok()
    };

    for tag in ["1", "2"] {
        let file = chain.file(&[secret("db", tag), till(tag, PROBE)]);
        as_operator(&format!("start {file} --clusters store-* --stages all"));
        as_operator("promote --to all");
    }
    assert_eq!(chain.story(2), "till:1 till:2");
    as_operator("delete --confirm modest");
    assert_eq!(home().list("secrets", &namespace, "").len(), 0);
}
