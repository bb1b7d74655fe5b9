//! `render`, `export`, `prune`, `eject` and `delete`, for a stack.

use harness::support::{App, NAMESPACE};
use harness::{Cluster, store, wait_for};

use super::{cluster_with_volumes, roll_out, shop};
use serde_json::json;

/// The kinds that the rollout has left in its own namespace.
fn records(cluster: &Cluster) -> Vec<&'static str> {
    let mut kinds = vec!["configmaps", "secrets"];
    kinds.retain(|kind| {
        !cluster
            .list(kind, NAMESPACE, "rollwave.dev/rollout=shop")
            .is_empty()
    });
    kinds
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn a_stack_is_rendered_exported_and_ejected_with_no_restart() {
    let cluster = cluster_with_volumes(2);
    let app = App::new(&cluster, "shop");
    roll_out(&app, &shop("1"), "--stages all");
    let rendered = app.ok("render --node store-0002");
    for kind in [
        "Namespace",
        "Secret",
        "Service",
        "StatefulSet",
        "Job",
        "Deployment",
    ] {
        rendered.says(&format!("kind: {kind}\n"));
    }
    rendered.says("namespace: shop-store-0002");
    app.ok("export files");
    app.bare("diff files/rollout.yaml").ok();

    assert_eq!(records(&cluster), ["configmaps", "secrets"]);
    app.ok("eject --yes");
    assert_eq!(records(&cluster), [""; 0]);
    assert!(app.object(1, "secrets", "db").is_some());
    assert_eq!(app.stack_story(1), "db:1 migrate:1 till:1");
    assert_eq!(app.stack_running(1), "db:1 till:1");
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn prune_and_delete_take_everything_but_claims_and_namespaces() {
    let cluster = cluster_with_volumes(2);
    let app = App::new(&cluster, "shop");
    roll_out(&app, &shop("1"), "--stages all");
    let left = |number| {
        let mut kinds = vec![
            "secrets",
            "services",
            "statefulsets",
            "jobs",
            "deployments",
            "persistentvolumeclaims",
        ];
        kinds.retain(|kind| !cluster.list(kind, &app.namespace(number), "").is_empty());
        kinds
    };
    cluster.remove_node(&store(2));
    app.ok("prune --yes").says("shop-store-0002/data-db-0");
    assert_eq!(left(2), ["persistentvolumeclaims"]);
    assert_eq!(app.stack_running(1), "db:1 till:1");

    app.ok("delete --confirm shop")
        .says("shop-store-0001/data-db-0");
    assert_eq!(left(1), ["persistentvolumeclaims"]);
    assert_eq!(records(&cluster), [""; 0]);
    wait_for("the pods to stop", || app.stack_running(1).is_empty());
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn a_claim_outlives_a_stateful_set_that_somebody_has_told_to_delete_it() {
    let cluster = cluster_with_volumes(1);
    let app = App::new(&cluster, "shop");
    roll_out(&app, &shop("1"), "");
    let policy = json!({"persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Delete"}});
    cluster.patch(
        "statefulsets",
        &app.namespace(1),
        "db",
        &json!({"spec": policy}),
    );
    let claim = || {
        app.object(1, "persistentvolumeclaims", "data-db-0")
            .unwrap()["metadata"]
            .take()
    };
    wait_for("the controller to own the claim", || {
        claim()["ownerReferences"].is_array()
    });

    app.ok("delete --confirm shop")
        .says("shop-store-0001/data-db-0");
    wait_for("the pods to stop", || app.stack_running(1).is_empty());
    assert_eq!(app.object(1, "statefulsets", "db"), None);
    let left = claim();
    assert!(
        left["ownerReferences"].is_null() && left["deletionTimestamp"].is_null(),
        "{left}"
    );
}
