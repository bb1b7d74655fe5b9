//! A second operator, whose machine lacks some of the kubeconfigs.

use std::fs;

use harness::support::{NOT_YET, Status};

use crate::chain::Chain;

#[test]
#[ignore = "needs four control planes and a real kubelet: run tests/run as root"]
fn a_store_without_a_kubeconfig_says_so_and_is_neither_failed_nor_pruned_nor_written_elsewhere() {
    let chain = Chain::installed("second", 2, "--stages all --offline-grace 1s");
    let few = chain.folder().with_file_name("few");
    fs::create_dir(&few).unwrap();
    fs::copy(
        chain.folder().join("store-0001.yaml"),
        few.join("store-0001.yaml"),
    )
    .unwrap();
    let second = |words| chain.call_with(&few, words);

    let status = Status(second("status -o json").ok().json());
    assert_eq!(status.states(), "updated updated");
    assert_eq!(status.store(2)["cluster"]["hasKubeconfig"], false);
    second("status")
        .ok()
        .says("this machine has no kubeconfig for it");
    second("prune --yes")
        .ok()
        .says("No store of second is gone");
    second("delete --confirm second")
        .exits(NOT_YET)
        .says("store-0002");

    second("start --image till:2").ok();
    let driver = second("run").spawn();
    second("promote --to all").ok().says("store-0002");
    let warning = "the driver has no kubeconfig for 1 released store: store-0002";
    let status = chain.wait_for("the driver's word", |status| {
        status["beyondTheDriver"] == warning
    });
    assert_eq!(
        (status.states().as_str(), &status["failed"]),
        ("updated blocked", &0.into())
    );
    chain.ok("status").says(warning);
    chain.bare("list").ok().says(warning);
    chain.bare("stores").ok().says("blocked");
    chain.console().wait_for_text(warning);
    assert_eq!(
        [1, 2].map(|number| chain.story(number)),
        ["till:1 till:2", "till:1"]
    );

    driver.signal(harness::Signal::TERM);
    driver.exits(0);
    chain.ok("run --once");
    assert_eq!(chain.story(2), "till:1 till:2");
    assert!(chain.status()["beyondTheDriver"].is_null());
}
