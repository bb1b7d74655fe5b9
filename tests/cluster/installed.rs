//! The kubectl plugin, and names for a shell to complete.

use harness::support::{App, Call};
use harness::{Cluster, User, wait_for, zone_of};

#[test]
#[ignore = "needs a control plane"]
fn a_plugin_advises_in_its_own_name_and_names_complete_from_the_cluster() {
    let cluster = Cluster::start(2);
    App::new(&cluster, "pos").ok("start --image pos:1");
    let linked = |name: &str, words: &str| {
        Call::linked(name, cluster.dir(), words).env("KUBECONFIG", cluster.kubeconfig(User::Admin))
    };
    linked("kubectl-rollwave", "status pos -n retail")
        .ok()
        .says("kubectl rollwave promote pos --to 1 -n retail");

    let zone = zone_of(1);
    for (words, wanted) in [
        ("-n retail status p".to_owned(), "pos"),
        ("-n retail rehearse po".to_owned(), "pos"),
        (
            "hold pos --nodes store-0001,s".to_owned(),
            "store-0001,store-0002",
        ),
        (format!("promote pos --zones {}", &zone[..2]), zone),
    ] {
        // On a busy machine completion gives up, as it should.
        wait_for(&format!("the shell to be offered {wanted}"), || {
            linked("rollwave", "-- rollwave")
                .words(&words)
                .env("ROLLWAVE_COMPLETE", "fish")
                .ok()
                .text()
                .trim()
                == wanted
        });
        wait_for(&format!("kubectl to be offered {wanted}"), || {
            linked("kubectl_complete-rollwave", &words).ok().text() == format!("{wanted}\n:4\n")
        });
    }
}
