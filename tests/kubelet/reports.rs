//! Real kubelets report what the stand-ins are held to.

use harness::{conformance, store};

use crate::case::{CLUSTER, unused_store_number};

#[test]
#[ignore = "needs real kubelets: run tests/run as root"]
fn real_kubelets_report_crashes_and_rejections_as_the_stand_ins_do() {
    conformance::rejections(&CLUSTER, &store(3));
    conformance::crashes(&CLUSTER, &store(3));
}

#[test]
#[ignore = "needs real kubelets: run tests/run as root"]
fn real_kubelets_report_pulls_as_the_stand_ins_do() {
    conformance::pulls(&CLUSTER, &store(2));
    conformance::pull_errors(&CLUSTER, &store(2));
}

#[test]
#[ignore = "needs real kubelets: run tests/run as root"]
fn real_kubelets_report_power_cuts_and_disk_pressure_as_the_stand_ins_do() {
    let number = unused_store_number();
    conformance::power_cuts(&CLUSTER, number);
    conformance::disk_pressure(&CLUSTER, &store(number));
    CLUSTER.remove_node(&store(number));
}
