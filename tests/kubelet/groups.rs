//! A store of two nodes.

use harness::store;
use harness::support::stack::{PROBE, till};

use crate::case::{CLUSTER, Case, wait_until};

const SHOP: &str = "example.com/shop";

#[test]
#[ignore = "needs real kubelets: run tests/run as root"]
fn a_till_whose_node_goes_dark_starts_on_the_other_and_the_store_stays_online() {
    let case = Case::with_own_store("twin", 1);
    let [first, second] = [1, 2].map(|position| store(case.number(position)));
    CLUSTER.label(&first, SHOP, Some("oslo"));
    case.ok(&format!(
        "start {} --store-label {SHOP} --stages all",
        case.stack(&[till("1", PROBE)])
    ));
    case.promote().ok();

    CLUSTER.label(&second, SHOP, Some("oslo"));
    let _driver = case.call("run").spawn();
    CLUSTER.offline(&[&first]);
    wait_until("a ready till on the other node", || {
        let mut pods = CLUSTER.list("pods", "twin-oslo", "").into_iter();
        pods.find(|pod| {
            pod["spec"]["nodeName"] == *second
                && pod["status"]["containerStatuses"][0]["ready"] == true
        })
    });
    let status = case.wait_for_status("the store to serve", |status| {
        status.column("serving") == "true"
    });
    assert_eq!(
        [status.states(), status.column("online")],
        ["updated", "true"]
    );
    assert_eq!(status["failed"], 0);
}
