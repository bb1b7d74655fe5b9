//! A rehearsal of stores that are clusters, and then the same rollout for real.

use harness::keys;
use harness::support::STOPPED;
use harness::support::stack::{Migration, PROBE, till};
use serde_json::json;

use crate::chain::Chain;

#[test]
#[ignore = "needs four control planes and a real kubelet: run tests/run as root"]
fn a_rehearsal_leaves_out_the_same_cluster_and_halts_at_the_same_one() {
    let chain = Chain::of("rehearsed", 4);
    let stack = |tag: &str| [Migration::of("1").yaml(), till(tag, PROBE)];
    chain.start(&stack("1"), "--stages 1,all --wave 1=store-0004");
    let install = chain.ok("rehearse -o json").json();
    assert_eq!(
        (&install["end"], &install["given"]),
        (&json!("complete"), &json!(4))
    );
    let console = chain.in_a_terminal(&["rehearse", "--console"]);
    console.wait_for_text("simulated");
    console.send(">>>");
    console.wait_for_text("4 updated");
    console.send(format!("/store-0004{}{}", keys::ENTER, keys::ENTER));
    console.wait_for_text("Job/migrate");
    drop(console);
    assert_eq!(chain.story(4), "");
    chain.ok("promote --to all");

    chain.start(&stack("2-crash"), "");
    let cut_off = chain.ok("rehearse -o json --offline store-0002").json();
    assert_eq!(
        (&cut_off["end"], &cut_off["never"][0]["stores"]),
        (&json!("complete"), &json!(["store-0002"]))
    );

    let faulty = chain.ok("rehearse -o json --fail all").json();
    chain.call("promote --to all").exits(STOPPED);
    let status = chain.status();
    assert_eq!(
        faulty["failed"],
        json!(status.names(|store| store["state"] == "failing"))
    );
    assert_eq!(
        (&faulty["end"], &faulty["halt"]["stage"]),
        (&status["phase"], &status["stage"])
    );
    assert_eq!(faulty["notServing"], status["notServing"]);
}
