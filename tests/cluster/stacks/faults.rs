//! A stack's driver, killed at each of its writes in turn.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use harness::support::App;
use harness::{Verdict, wait_for};
use serde_json::json;

use super::{cluster_with_volumes, shop};
use crate::faults::drop_lease;

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn drivers_that_each_die_at_their_first_write_still_take_every_step_once_and_in_order() {
    let cluster = cluster_with_volumes(1);
    let app = App::new(&cluster, "shop");
    let has_written = Arc::new(AtomicBool::new(false));
    let seen = Arc::clone(&has_written);
    let server = cluster.gateway(move |request| {
        let is_a_write = request.method != "GET"
            && !request.path.contains("reviews")
            && !request.path.contains("/leases");
        match is_a_write {
            false => Verdict::Pass,
            true if seen.swap(true, Ordering::SeqCst) => Verdict::Refuse(503),
            true => Verdict::LoseReply,
        }
    });
    let doomed = app.through(&cluster.custom_kubeconfig(json!({"server": server}), &json!({})));

    let mut deaths = 0;
    for tag in ["1", "2"] {
        app.ok(&format!("start {}", app.stack(&shop(tag))));
        app.ok("promote --to all --no-wait");
        loop {
            has_written.store(false, Ordering::SeqCst);
            let mut driver = doomed.call("run --once").spawn();
            wait_for("a write, or the end", || {
                has_written.load(Ordering::SeqCst) || !driver.is_running()
            });
            if !has_written.load(Ordering::SeqCst) {
                driver.exits(0);
                break;
            }
            driver.kill();
            deaths += 1;
            assert!(deaths < 100, "{}", *app.status());
            drop_lease(&cluster, "shop");
        }
        assert_eq!(app.status()["phase"], "complete");
    }
    assert!(deaths > 15, "only {deaths} drivers died");
    assert_eq!(app.stack_story(1), "db:1 migrate:1 till:1 migrate:2 till:2");
}
