//! A token and a tenant from the config, and a partial answer.

use harness::support::{App, ERROR, NAMESPACE, NOT_YET};
use harness::{Cluster, Prometheus};
use serde_json::json;

const TOKEN: &str = "T0KEN-0F-METRICS";
const TENANT: &str = "TENANT-0F-TILLS";

/// The stores run `pos`, and Prometheus has `errors 0`.
pub fn go_only_to_their_own_server_and_are_never_stored_or_shown(
    cluster: &Cluster,
    prometheus: &Prometheus,
) {
    let app = App::new(cluster, "pos");
    let (own, other) = (prometheus.front(), prometheus.front());
    let configure = |lines: &str| {
        app.write(
            "etc/config.toml",
            &format!("[prometheus.'{}']\n{lines}", own.url()),
        )
    };
    std::fs::create_dir(cluster.dir().join("etc")).unwrap();
    app.write("etc/token", &format!("{TOKEN}\n"));
    configure(&format!("token-file = 'token'\ntenant = '{TENANT}'"));
    let configured = |words: &str| app.call(words).words("--config etc/config.toml");
    let start = |tag: u32, url: &str| {
        configured(&format!(
            "start --image pos:{tag} --replace --prometheus {url} --check errors>1"
        ))
    };

    start(7, &other.url()).ok();
    configured("promote --to 1").ok();
    let heard = other.take_heard();
    assert!(
        !heard.is_empty()
            && heard
                .iter()
                .all(|it| it.authorization.is_none() && it.tenant.is_none())
    );
    other.change_answers(401, json!({}));
    configured("promote --to 2")
        .exits(NOT_YET)
        .says("the config has no token or tenant for this address");

    let mut shown = start(8, &own.url()).ok().text();
    own.change_answers(200, json!({"isPartial": true}));
    shown += &configured("promote --to 2")
        .exits(NOT_YET)
        .says("gave a partial answer")
        .text();
    own.change_answers(
        500,
        json!({"status": "error", "error": format!("{TENANT} may not use {TOKEN}")}),
    );
    shown += &configured("run --once").spawn().finish().text();
    app.ok("status").says("(hidden) may not use (hidden)");
    shown += &json!([
        cluster.list("configmaps", NAMESPACE, ""),
        cluster.list("events", NAMESPACE, "")
    ])
    .to_string();
    assert!(!shown.contains(TOKEN) && !shown.contains(TENANT), "{shown}");

    own.change_answers(200, json!({"isPartial": false}));
    configured("promote --to 2").ok();
    let heard = own.take_heard();
    assert!(!heard.is_empty());
    for request in heard {
        assert_eq!(
            (&*request.method, request.tenant.as_deref()),
            ("POST", Some(TENANT))
        );
        assert_eq!(request.authorization, Some(format!("Bearer {TOKEN}")));
    }

    configure("user = 'ann'\ntoken = 'secret'");
    configured("start --image pos:9").ok();
    assert_eq!(
        own.take_heard()[0].authorization.as_deref(),
        Some("Basic YW5uOnNlY3JldA==")
    );
    configure("token-file = 'lost'");
    configured("start --image pos:10 --replace")
        .exits(ERROR)
        .says("cannot read the token-file etc/lost");
}
