//! The roles in `assets/rbac/stack.yaml`, each tested as a user who has nothing more.

use harness::support::stack::{Migration, till};
use harness::support::{App, ERROR, NAMESPACE, STOPPED, project_file};
use harness::{Cluster, User, wait_for};

use super::{cluster_with_volumes, roll_out, shop, writes};
use crate::access::grant;

pub fn grant_stacks(cluster: &Cluster, user: User, role: &str) {
    cluster.apply_file(NAMESPACE, project_file("assets/rbac/stack.yaml"));
    cluster.bind(user, "", "ClusterRole", &format!("rollwave-stack-{role}"));
    wait_for("the binding", || cluster.can(user, "list", "jobs", ""));
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn a_missing_right_is_named_before_any_write_and_the_roles_do_for_a_whole_life() {
    let cluster = cluster_with_volumes(2);
    let admin = App::new(&cluster, "shop");
    let (operator, viewer) = (admin.as_user(User::Operator), admin.as_user(User::Viewer));
    grant(&cluster, User::Operator, "operator");
    let without_secrets = operator.stack(&[till("1", "")]);
    operator
        .exits(ERROR, &format!("start {without_secrets}"))
        .says("create namespaces")
        .says("stack.yaml");
    operator
        .exits(ERROR, &format!("start {}", operator.stack(&shop("1"))))
        .says("create secrets")
        .says("stack.yaml");
    operator
        .bare("doctor --stack")
        .exits(ERROR)
        .says("create secrets");
    assert_eq!(writes(&cluster, User::Operator).len(), 0);

    grant_stacks(&cluster, User::Operator, "operator");
    operator.bare("doctor --stack").ok();
    roll_out(&operator, &shop("1"), "--stages all --pre-pull");
    let mut broken = shop("2");
    broken[3] = Migration {
        container: "command: [no-such]",
        ..Migration::of("2")
    }
    .yaml();
    operator.ok(&format!("start {}", operator.stack(&broken)));
    operator
        .exits(STOPPED, "promote --to all")
        .says("Job/migrate");
    operator.ok("rollback");

    grant(&cluster, User::Viewer, "viewer");
    grant_stacks(&cluster, User::Viewer, "viewer");
    let status = viewer.status();
    assert_eq!(status.component(1, "StatefulSet/db")["state"], "healthy");
    assert_eq!(status.component(1, "Secret/db")["state"], "unknown");
    assert_eq!(status.states(), operator.status().states());
    viewer.ok("render --node store-0001");

    operator.ok("delete --confirm shop");
    assert_eq!(admin.object(1, "secrets", "db"), None);
}
