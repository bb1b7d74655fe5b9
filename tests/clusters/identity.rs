//! Two names for one cluster, and another cluster under an old name.

use harness::support::stack::{Migration, PROBE, till};
use harness::support::{NOT_YET, USAGE};

use crate::chain::Chain;

#[test]
#[ignore = "needs four control planes and a real kubelet: run tests/run as root"]
fn two_names_for_one_cluster_are_refused_and_one_that_joins_later_is_blocked() {
    let chain = Chain::of("twins", 2);
    chain.lead("store-0003", 2);
    let file = chain.file(&[till("1", PROBE)]);
    let refused = chain
        .call(&format!("start {file} --clusters store-*"))
        .exits(USAGE);
    refused
        .says("store-0002")
        .says("store-0003")
        .says("cloned disk");
    chain
        .bare("clusters")
        .ok()
        .says("has the uid of store-0002");

    chain.ok(&format!(
        "start {file} --clusters store-*,!store-0003 --stages all"
    ));
    chain.ok("promote --to all");
    chain.lead("store-0009", 2);
    chain.ok("run --once");
    let status = chain.status();
    assert_eq!(status.states(), "updated updated blocked");
    assert!(
        status.reason(9).contains("has the uid of store-0002"),
        "{}",
        *status
    );
    assert_eq!(chain.story(2), "till:1");
}

#[test]
#[ignore = "needs four control planes and a real kubelet: run tests/run as root"]
fn a_rebuilt_cluster_is_blocked_until_a_retry_by_name_gives_it_a_first_install() {
    let chain = Chain::of("rebuilt", 2);
    let stack = |tag| [Migration::of("1").yaml(), till(tag, PROBE)];
    chain.start(&stack("1"), "--stages all");
    chain.ok("promote --to all");
    chain.lead("store-0002", 3);
    chain.start(&stack("2"), "");
    chain.ok("promote --to all").says("rebuilt");
    chain.ok("retry");
    chain.call("promote --nodes store-0002").exits(NOT_YET);
    let status = chain.status();
    assert_eq!(
        (status.states().as_str(), &status["failed"]),
        ("updated blocked", &0.into())
    );
    assert_eq!(
        [2, 3].map(|number| chain.story(number)),
        ["migrate:1 till:1", ""]
    );

    chain.ok("retry --nodes store-0002").says("first install");
    assert_eq!(chain.status().states(), "updated updated");
    assert_eq!(
        [2, 3].map(|number| chain.story(number)),
        ["migrate:1 till:1", "migrate:1 till:2"]
    );
}
