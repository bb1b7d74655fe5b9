//! Metric gates, against a real Prometheus.

mod logins;

use harness::support::{App, NOT_YET, STOPPED, USAGE};
use harness::{Cluster, Prometheus, store};

const STAGES: &str = "--stages 1,all --wave 1=store-0001";

#[track_caller]
fn assert_gate_closed(app: &App, words: &str) {
    app.exits(NOT_YET, "promote --to 2").says(words);
    app.ok("status").says(words);
    assert_eq!(app.status()["stage"], 1);
}

#[test]
#[ignore = "needs a control plane"]
fn canaries_are_compared_with_the_rest_and_a_series_with_a_node_fails_that_store() {
    let mut prometheus = Prometheus::start();
    let cluster = Cluster::start(0);
    // As a regex, the canary's name would match the node `tillx1` too.
    let nodes = ["till.1", "till.2"].map(|name| {
        let mut node = cluster.store_node(1);
        node["metadata"]["name"] = name.into();
        node
    });
    cluster.add_nodes(&nodes);
    let app = App::installed(&cluster, "pos", "--stages 1,all --wave 1=till.1");
    let errors = |canary: u32| {
        let series = [("till.1", canary), ("till.2", 10), ("tillx1", 1000)];
        series.map(|(node, errors)| format!("errors{{node=\"{node}\"}} {errors}"))
    };
    let url = prometheus.url();
    let start = |tag: u32, query: &str| {
        app.call(&format!("start --image pos:{tag} --prometheus {url}"))
            .flag("--check", query)
    };

    prometheus.export(&errors(50));
    let compared =
        r#"avg(errors{node=~"${stores.updated}"}) > 2 * avg(errors{node=~"${stores.rest}"})"#;
    start(2, compared).ok();
    assert_gate_closed(&app, "fails");
    prometheus.export(&errors(11));
    app.ok("promote --to 2");
    assert_eq!(app.started_on("2"), ["till.1", "till.2"]);

    prometheus.export(&errors(50));
    start(3, r#"errors{node=~"${stores.updated}"} > 20"#).ok();
    app.exits(STOPPED, "promote --to 2");
    assert_eq!(app.status().states(), "failing waiting");
}

#[test]
#[ignore = "needs a control plane"]
fn a_check_that_cannot_be_answered_is_refused_or_closes_the_gate_and_says_why() {
    let mut prometheus = Prometheus::start_at("127.0.0.1", "/select/0/prometheus");
    let cluster = Cluster::start(2);
    let app = App::installed(&cluster, "pos", STAGES);
    prometheus.export(&[format!("errors{{node=\"{}\"}} 0", store(1))]);
    let start = |tag: u32, place: &str, query: &str| {
        app.call(&format!(
            "start --image pos:{tag} --replace --prometheus {place}"
        ))
        .flag("--check", query)
    };
    let url = prometheus.url();
    for query in [
        "rate(errors[5m) > 1",
        "errors >",
        "nosuch(errors)",
        r#"errors{node=~"${stores.updatd}"}"#,
    ] {
        start(2, &url, query).exits(USAGE);
    }
    assert_eq!(app.status()["release"], 1);

    start(2, &url, "erors > 1").ok();
    assert_gate_closed(&app, "erors");

    prometheus.export(&[format!("errors{{target=\"{}:9100\"}} 0", store(1))]);
    start(5, &url, r#"errors{target=~"${stores.updated}"} > 1"#)
        .ok()
        .says("whose target names a store");
    assert_gate_closed(&app, "whose target names a store");

    // A visit that found a check failing must not be the last to ask.
    prometheus.export(&["errors 2".to_owned()]);
    start(6, &url, "errors > 1").ok();
    assert_gate_closed(&app, "fails");
    prometheus.export(&["errors 0".to_owned()]);
    app.ok("run --once");
    app.wait_for_tags("6 6");

    logins::go_only_to_their_own_server_and_are_never_stored_or_shown(&cluster, &prometheus);

    start(3, &url, "errors > 1").ok();
    drop(prometheus);
    assert_gate_closed(&app, "refused");
}
