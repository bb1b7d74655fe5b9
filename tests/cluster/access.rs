//! The roles in `assets/rbac`, each tested as a user who has nothing else.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::harness::{Cluster, User, store, wait_for};
use crate::support::{App, ERROR, NAMESPACE, Placed, STOPPED, deployment, project_file};

/// Applies a role's file, and binds it as docs/access.md says.
fn grant(cluster: &Cluster, user: User, role: &str) {
    cluster.apply_file(NAMESPACE, project_file(&format!("assets/rbac/{role}.yaml")));
    cluster.bind(user, NAMESPACE, "Role", &format!("rollwave-{role}"));
    cluster.bind(user, "", "ClusterRole", "rollwave-nodes");
    wait_for("the bindings", || {
        cluster.can(user, "list", "nodes", "") && cluster.can(user, "list", "leases", NAMESPACE)
    });
}

fn grant_neighbours(cluster: &Cluster, user: User) {
    cluster.bind(user, "", "ClusterRole", "rollwave-neighbours");
    wait_for("the binding", || cluster.can(user, "list", "pods", ""));
}

/// Every `verb resource` that a role grants.
fn rights(cluster: &Cluster, role: &str) -> BTreeSet<String> {
    let words = |list: &Value| serde_json::from_value::<Vec<String>>(list.clone()).unwrap();
    let mut rights = BTreeSet::new();
    for rule in cluster.get("roles", NAMESPACE, role).unwrap()["rules"].as_array().unwrap() {
        for resource in words(&rule["resources"]) {
            rights.extend(words(&rule["verbs"]).iter().map(|verb| format!("{verb} {resource}")));
        }
    }
    rights
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn the_operator_role_is_enough_for_every_verb_and_grants_nothing_unused() {
    let cluster = Cluster::start(4);
    let app = App::new(&cluster, "pos").as_user(User::Operator);
    grant(&cluster, User::Operator, "operator");
    grant_neighbours(&cluster, User::Operator);
    app.ok("start --image pos:1 --stages 1,all --wave 1=store-0001");
    app.ok("promote --to all");
    app.bare("preview deployment/pos-store-0001").ok();

    app.ok("start --image pos:2-crash");
    app.exits(STOPPED, "promote --to all");
    app.exits(STOPPED, "retry").says("the retry failed");
    // Only an offline store needs its withdrawn ReplicaSet scaled for it.
    cluster.offline(&[&store(1)]);
    app.ok("rollback");
    cluster.online(&[&store(1)]);
    app.wait_for_tags("1 1 1 1");

    cluster.remove_node(&store(4));
    app.ok("prune --yes");
    app.ok("delete --confirm pos");
    app.wait_for_tags("- - - -");

    cluster.apply(NAMESPACE, &deployment("agent", "", "").replace("Deployment", "DaemonSet"));
    app.bare("preview daemonset/agent").ok();
    let web = Placed::new(&cluster, "web", 1, "");
    app.bare("place deployment/web --one-zone --failover-after 1s").ok();
    web.settle();
    let driver = app.bare("run").spawn();
    cluster.offline(&web.ready_zones());
    wait_for("the guard's Event", || cluster.audit(User::Operator).iter().any(|entry| entry.resource == "events"));
    driver.kill();

    let audit = cluster.audit(User::Operator);
    assert_eq!(audit.iter().find(|entry| entry.code == 403).map(|entry| &entry.uri), None);
    assert!(audit.iter().filter(|entry| entry.is_write()).all(|entry| entry.namespace == NAMESPACE));
    let used: BTreeSet<_> = audit.iter().map(|entry| format!("{} {}", entry.verb, entry.resource)).collect();
    // The fence is written only after a driver has stalled between an admission and its write.
    assert_eq!(rights(&cluster, "rollwave-operator").difference(&used).collect::<Vec<_>>(), ["patch deployments"]);
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn a_viewer_reads_everything_and_a_missing_right_is_named() {
    let cluster = Cluster::start(2);
    let app = App::installed(&cluster, "pos", "--stages 1,all");
    app.ok("start --image pos:2");
    app.ok("promote --to 1 --no-wait");
    app.as_user(User::Guest).exits(ERROR, "status").says("you lack the right to list ");

    let viewer = app.as_user(User::Viewer);
    grant(&cluster, User::Viewer, "viewer");
    let unchecked = viewer.ok("preview -o json").json()["unchecked"].to_string();
    assert!(unchecked.contains("list pods across the cluster"), "{unchecked}");
    grant_neighbours(&cluster, User::Viewer);
    assert_eq!(viewer.ok("preview -o json").json(), app.ok("preview -o json").json());
    assert_eq!(*viewer.status(), *app.status());
    for verb in ["history", "render --node store-0001", "rollback --dry-run"] {
        assert_eq!(viewer.ok(verb).stdout, app.ok(verb).stdout);
    }
    viewer.bare("list").ok().says("pos");
    assert_eq!(viewer.bare("preview deployment/pos-store-0001 -o json").ok().json()["unchecked"], json!([]));

    for (verb, right) in [
        ("promote --to 2", "update configmaps"),
        ("pause", "update configmaps"),
        ("start --image pos:3 --replace", "update deployments"),
        ("run --once", "update leases"),
        ("delete --confirm pos", "delete configmaps"),
    ] {
        viewer.exits(ERROR, verb).says(&format!("you lack the right to {right} in the namespace retail"));
    }
    assert!(cluster.audit(User::Viewer).iter().filter(|entry| entry.is_write()).all(|entry| entry.code == 403));
    let reads = |right: &String| ["get ", "list ", "watch "].iter().any(|verb| right.starts_with(verb));
    assert!(rights(&cluster, "rollwave-viewer").iter().all(reads));
}
