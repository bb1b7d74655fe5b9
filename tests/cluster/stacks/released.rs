//! The last release without stacks must not write to one.

use harness::User;
use harness::support::{App, ERROR};

use super::{cluster_with_volumes, roll_out, shop, writes};

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn the_released_binary_refuses_a_stack() {
    let cluster = cluster_with_volumes(1);
    let app = App::new(&cluster, "shop");
    roll_out(&app, &shop("1"), "");
    let old = app.as_user(User::SecondAdmin);
    for words in ["start --image pos:2", "rollback", "run --once"] {
        old.released(words).exits(ERROR);
    }
    let mut written = writes(&cluster, User::SecondAdmin);
    written.retain(|write| write.resource != "leases");
    assert_eq!(written.len(), 0, "{written:?}");
}
