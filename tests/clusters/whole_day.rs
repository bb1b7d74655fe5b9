//! A stack's way through four clusters, from the console.

use harness::support::stack::{Migration, PROBE, database, secret, service, till};
use harness::{Terminal, keys, store};

use crate::chain::{Chain, PATIENCE, REAL, plane};

#[track_caller]
fn wait_for_text(console: &Terminal, text: &str) {
    console.wait_within(PATIENCE, text, |screen| screen.contains(text));
}

#[track_caller]
fn promote(console: &Terminal, then: &str) {
    console.send("p");
    wait_for_text(console, "y confirm");
    console.send("y");
    wait_for_text(console, then);
}

#[test]
#[ignore = "needs four control planes and a real kubelet: run tests/run as root"]
fn a_stack_goes_to_one_two_and_four_clusters_and_one_that_is_cut_off_catches_up() {
    let chain = Chain::of("day", REAL);
    (1..=REAL).for_each(|number| plane(number).add_volumes(&store(1), 1));
    let uses = format!("{PROBE}, envFrom: [{{secretRef: {{name: db}}}}]");
    let stack = [
        secret("db", "sesame"),
        service("db", "clusterIP: None"),
        database("1"),
        Migration::of("1").yaml(),
        till("1", &uses),
    ];
    chain.start(
        &stack,
        "--stages 1,2,all --wave 1=store-0004 --wave 2=store-0001",
    );
    let stories = || {
        (1..=REAL)
            .map(|number| chain.story(number))
            .collect::<Vec<_>>()
    };
    const WHOLE: &str = "db:1 migrate:1 till:1";

    let console = chain.console();
    wait_for_text(&console, "planned");
    promote(&console, "1 updated");
    assert_eq!(stories(), ["", "", "", WHOLE]);
    promote(&console, "2 updated");
    assert_eq!(stories(), [WHOLE, "", "", WHOLE]);
    chain.link(3).cut();
    promote(&console, "3 updated");
    wait_for_text(&console, "1 offline");
    assert_eq!(stories(), [WHOLE, WHOLE, "", WHOLE]);
    chain.link(3).mend();
    wait_for_text(&console, "4 updated");
    assert_eq!(stories(), [WHOLE; REAL]);

    console.send(format!("/store-0004{}{}", keys::ENTER, keys::ENTER));
    wait_for_text(&console, "1 of 1 ready");
    wait_for_text(&console, "Job/migrate");
    console.send("L");
    wait_for_text(&console, "listening on :8080");
    chain
        .ok("logs --node store-0004 --component migrate")
        .says("migrated");
    let pod = &chain.object(REAL, "deployments", "till").unwrap()["spec"]["template"]["spec"];
    assert!(
        pod["affinity"].is_null() && pod["tolerations"].is_null(),
        "{pod}"
    );
}
