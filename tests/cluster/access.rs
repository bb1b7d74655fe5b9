//! The roles in `assets/rbac`, each tested as a user who has nothing else.

use std::collections::BTreeSet;

use harness::support::{App, ERROR, NAMESPACE, Placed, STOPPED, deployment, project_file};
use harness::{Cluster, User, store, wait_for};
use serde_json::{Value, json};

/// Applies a role's file, and binds it as docs/access.md says.
pub fn grant(cluster: &Cluster, user: User, role: &str) {
    cluster.apply_file(NAMESPACE, project_file(&format!("assets/rbac/{role}.yaml")));
    cluster.bind(user, NAMESPACE, "Role", &format!("rollwave-{role}"));
    cluster.bind(user, "", "ClusterRole", "rollwave-nodes");
    wait_for("the bindings", || {
        cluster.can(user, "list", "nodes", "") && cluster.can(user, "list", "leases", NAMESPACE)
    });
}

pub fn grant_neighbours(cluster: &Cluster, user: User) {
    cluster.bind(user, "", "ClusterRole", "rollwave-neighbours");
    wait_for("the binding", || cluster.can(user, "list", "pods", ""));
}

/// Every `verb resource` that a role grants.
fn rights(cluster: &Cluster, role: &str) -> BTreeSet<String> {
    let words = |list: &Value| serde_json::from_value::<Vec<String>>(list.clone()).unwrap();
    let mut rights = BTreeSet::new();
    for rule in cluster.get("roles", NAMESPACE, role).unwrap()["rules"]
        .as_array()
        .unwrap()
    {
        for resource in words(&rule["resources"]) {
            rights.extend(
                words(&rule["verbs"])
                    .iter()
                    .map(|verb| format!("{verb} {resource}")),
            );
        }
    }
    rights
}

fn has_moved(cluster: &Cluster) -> bool {
    cluster
        .list("events", NAMESPACE, "")
        .iter()
        .any(|event| event["reason"] == "ZoneFailover")
}

/// The rights of a role that the user has not used. None that was asked for may have been refused.
fn unused(cluster: &Cluster, user: User, role: &str) -> Vec<String> {
    let audit = cluster.audit(user);
    assert_eq!(
        audit
            .iter()
            .find(|entry| entry.code == 403)
            .map(|entry| &entry.uri),
        None
    );
    assert!(
        audit
            .iter()
            .filter(|entry| entry.is_write())
            .all(|entry| entry.namespace == NAMESPACE)
    );
    let used: BTreeSet<_> = audit
        .iter()
        .map(|entry| format!("{} {}", entry.verb, entry.resource))
        .collect();
    // The fence is written only after a driver has stalled between an admission and its write.
    rights(cluster, role)
        .difference(&used)
        .filter(|right| *right != "patch deployments")
        .cloned()
        .collect()
}

#[test]
#[ignore = "needs a control plane"]
fn the_drivers_manifests_apply_and_its_role_is_enough_and_grants_nothing_unused() {
    let cluster = Cluster::start(3);
    let app = App::new(&cluster, "pos");
    grant(&cluster, User::Operator, "driver");
    grant_neighbours(&cluster, User::Operator);
    let restricted =
        json!({"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}});
    cluster.patch("namespaces", "", NAMESPACE, &restricted);
    cluster.apply_file(NAMESPACE, project_file("assets/driver/deployment.yaml"));
    wait_for("both replicas", || cluster.running().len() == 2);
    cluster.patch(
        "namespaces",
        "",
        NAMESPACE,
        &json!({"metadata": {"labels": null}}),
    );
    let driver = app.as_user(User::Operator).bare("run").spawn();
    let step = |words: &str, phase: &str| {
        app.ok(words);
        wait_for(&format!("the phase {phase}"), || {
            app.status()["phase"] == phase
        });
    };

    app.ok("start --image pos:0 --stages 1,all --wave 1=store-0001");
    step("promote --to 1 --no-wait", "waiting");
    step("rollback --no-wait", "rolled-back");
    step("start --image pos:1 --every 1s", "complete");
    // A store that joins changes the roster, which is a ConfigMap of its own.
    cluster.add_stores([4]);
    app.wait_for_tags("1 1 1 1");
    step(
        "start --image pos:2-crash --every 1s --strategy surge",
        "halted",
    );
    cluster.offline(&[&store(1)]);
    app.ok("rollback --no-wait");
    wait_for("the surge to be withdrawn", || {
        cluster
            .audit(User::Operator)
            .iter()
            .any(|entry| entry.resource == "replicasets/scale")
    });
    cluster.online(&[&store(1)]);
    app.wait_for_tags("1 1 1");
    step(
        "start --image pos:3-crash --every 1s --strategy kill-first",
        "halted",
    );
    driver.wait_for_text("store-0001: returned to release 2", 2);

    let web = Placed::new(&cluster, "web", 1, "");
    app.bare("place deployment/web --one-zone --failover-after 1s")
        .ok();
    web.settle();
    cluster.offline(&web.ready_zones());
    wait_for("the guard's Event", || has_moved(&cluster));
    assert_eq!(unused(&cluster, User::Operator, "rollwave-driver"), [""; 0]);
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
    let console = app.on_terminal("console");
    console.wait_for_text("? help");
    console.send(harness::keys::ENTER);
    console.wait_for_text("Scheduled");
    drop(console);

    app.ok("start --image pos:2-crash");
    app.exits(STOPPED, "promote --to all");
    app.exits(STOPPED, "retry").says("the retry failed");
    // Only an offline store needs its withdrawn ReplicaSet scaled for it.
    cluster.offline(&[&store(1)]);
    app.ok("rollback");
    cluster.online(&[&store(1)]);
    app.wait_for_tags("1 1 1 1");
    app.ok("start --image pos:3-crash --strategy kill-first");
    app.exits(STOPPED, "promote --to all");

    cluster.remove_node(&store(4));
    app.ok("prune --yes");
    app.ok("delete --confirm pos");
    app.wait_for_tags("- - - -");

    cluster.apply(
        NAMESPACE,
        &deployment("agent", "", "").replace("Deployment", "DaemonSet"),
    );
    app.bare("preview daemonset/agent").ok();
    let web = Placed::new(&cluster, "web", 1, "");
    app.bare("place deployment/web --one-zone --failover-after 1s")
        .ok();
    web.settle();
    let driver = app.bare("run").spawn();
    cluster.offline(&web.ready_zones());
    wait_for("the guard's Event", || has_moved(&cluster));
    driver.kill();

    assert_eq!(
        unused(&cluster, User::Operator, "rollwave-operator"),
        [""; 0]
    );
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn a_viewer_reads_everything_and_a_missing_right_is_named() {
    let cluster = Cluster::start(2);
    let app = App::installed(&cluster, "pos", "--stages 1,all");
    app.ok("start --image pos:2");
    app.ok("promote --to 1 --no-wait");
    app.as_user(User::Guest)
        .exits(ERROR, "status")
        .says("you lack the right to list ");

    let viewer = app.as_user(User::Viewer);
    grant(&cluster, User::Viewer, "viewer");
    let unchecked = viewer.ok("preview -o json").json()["unchecked"].to_string();
    assert!(
        unchecked.contains("list pods across the cluster"),
        "{unchecked}"
    );
    grant_neighbours(&cluster, User::Viewer);
    assert_eq!(
        viewer.ok("preview -o json").json(),
        app.ok("preview -o json").json()
    );
    assert_eq!(*viewer.status(), *app.status());
    for verb in ["history", "render --node store-0001", "rollback --dry-run"] {
        assert_eq!(viewer.ok(verb).stdout, app.ok(verb).stdout);
    }
    viewer.bare("list").ok().says("pos");
    assert_eq!(
        viewer
            .bare("preview deployment/pos-store-0001 -o json")
            .ok()
            .json()["unchecked"],
        json!([])
    );

    for (verb, right) in [
        ("promote --to 2", "update configmaps"),
        ("pause", "update configmaps"),
        ("start --image pos:3 --replace", "update deployments"),
        ("run --once", "update leases"),
        ("delete --confirm pos", "delete configmaps"),
    ] {
        viewer.exits(ERROR, verb).says(&format!(
            "you lack the right to {right} in the namespace retail"
        ));
    }
    assert!(
        cluster
            .audit(User::Viewer)
            .iter()
            .filter(|entry| entry.is_write())
            .all(|entry| entry.code == 403)
    );
    let reads = |right: &String| {
        ["get ", "list ", "watch "]
            .iter()
            .any(|verb| right.starts_with(verb))
    };
    assert!(rights(&cluster, "rollwave-viewer").iter().all(reads));
}
