//! The README's example, as its reader would type it.

use harness::store;
use harness::support::{NAMESPACE, Reader};

use crate::case::{CLUSTER, SHARED};

#[test]
#[ignore = "needs real kubelets: run tests/run as root"]
fn the_readme_goes_as_shown() {
    for number in SHARED {
        CLUSTER.label(&store(number), "role", Some("store"));
        CLUSTER.add_volumes(&store(number), 1);
    }
    CLUSTER.registry.spoil("migrate:1.6.0");
    let reader = Reader::of("README.md", &CLUSTER);
    reader.prepare(&format!(
        "kubectl config set-context --current --namespace {NAMESPACE}"
    ));
    reader.prepare(
        "cp assets/examples/shop.yaml . && head -n 4 assets/examples/stores.csv > stores.csv",
    );
    reader.follow_to_the_end();
}
