//! `--prometheus service/…`, through the real API server's proxy to a real Prometheus.

use std::process::Command;

use harness::support::{App, ERROR, NAMESPACE, NOT_YET, project_file};
use harness::{Cluster, Prometheus, User, store, wait_for};
use serde_json::json;

/// The API server takes no endpoint on loopback, so the test runs in a network namespace that has this address too.
const POD_IP: &str = "192.0.2.1";
const IS_INSIDE: &str = "ROLLWAVE_TEST_HAS_OWN_NETWORK";
const MONITORING: &str = "monitoring";
const OPERATOR: User = User::Operator;

#[test]
#[ignore = "needs a control plane"]
fn checks_on_1000_stores_reach_a_service_by_get_or_by_post_as_the_roles_allow() {
    if std::env::var_os(IS_INSIDE).is_none() {
        return run_again_in_own_network();
    }
    let mut prometheus = Prometheus::start_at("0.0.0.0", "/metrics/prometheus");
    let cluster = Cluster::start(1000);
    let app = App::new(&cluster, "pos").as_user(OPERATOR);
    cluster.apply_file(NAMESPACE, project_file("assets/rbac/operator.yaml"));
    cluster.bind(OPERATOR, NAMESPACE, "Role", "rollwave-operator");
    cluster.bind(OPERATOR, "", "ClusterRole", "rollwave-nodes");
    wait_for("the bindings", || {
        cluster.can(OPERATOR, "list", "nodes", "")
    });
    cluster.create_namespace(MONITORING);
    let errors = |canary: u32| {
        let count = |number| if number == 1 { canary } else { 10 };
        (1..=1000)
            .map(|number| format!("errors{{node=\"{}\"}} {}", store(number), count(number)))
            .collect::<Vec<_>>()
    };
    prometheus.export(&errors(50));
    let compared =
        r#"avg(errors{node=~"${stores.updated}"}) > 2 * avg(errors{node=~"${stores.rest}"})"#;
    let start = |query: &str| {
        let place = "--prometheus service/monitoring/prometheus:9090/metrics/prometheus";
        app.call(&format!(
            "start --image pos:1 --stages 1,2,all --wave 1=store-0001 {place}"
        ))
        .flag("--check", query)
    };

    start(compared)
        .exits(ERROR)
        .says("you lack the right to get services/proxy in the namespace monitoring");
    cluster.apply_file(MONITORING, project_file("assets/rbac/prometheus.yaml"));
    cluster.bind(OPERATOR, MONITORING, "Role", "rollwave-prometheus");
    wait_for("the right to pass", || {
        !start(compared).spawn().finish().text().contains("you lack")
    });
    start(compared)
        .exits(ERROR)
        .says("is out of reach")
        .says("not found");
    expose(&cluster, prometheus.port());

    start(compared).ok();
    app.ok("promote --to 1");
    app.exits(NOT_YET, "promote --to 2").says("fails");
    prometheus.export(&errors(11));
    app.ok("promote --to 2");
    assert_eq!(app.started_on("1").len(), 2);

    let too_long_for_a_url = [compared; 3].join(" or ");
    start(&too_long_for_a_url)
        .words("--replace")
        .exits(ERROR)
        .says("you lack the right to create services/proxy");
    let rules = json!({"rules": [{"apiGroups": [""], "resources": ["services/proxy"], "verbs": ["get", "create"]}]});
    cluster.patch("roles", MONITORING, "rollwave-prometheus", &rules);
    wait_for("a POST to pass", || {
        start(&too_long_for_a_url)
            .words("--replace")
            .spawn()
            .finish()
            .code
            == Some(0)
    });
}

fn run_again_in_own_network() {
    let name = std::thread::current().name().unwrap().to_owned();
    let script = format!(
        r#"PATH=$PATH:/usr/sbin:/sbin; ip link set lo up && ip address add {POD_IP} dev lo && exec "$@""#
    );
    let mut command = Command::new("unshare");
    command
        .args(["--map-root-user", "--net", "sh", "-c", &script, "sh"])
        .arg(std::env::current_exe().unwrap());
    let output = command
        .args(["--ignored", "--exact", &name])
        .env(IS_INSIDE, "1")
        .output()
        .unwrap();
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(
        printed.contains("ok. 1 passed"),
        "it failed, or `unshare` and `ip` cannot make a network here:\n{printed}"
    );
}

/// The proxy leads only to an endpoint that is a pod's address. No node runs this pod.
fn expose(cluster: &Cluster, port: u16) {
    let create = |kind: &str, field: &str, value| {
        cluster.create(
            MONITORING,
            &json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": "prometheus"}, field: value}),
        )
    };
    create(
        "Pod",
        "spec",
        json!({"schedulerName": "none", "containers": [{"name": "main", "image": "prometheus"}]}),
    );
    let mut pod = cluster.get("pods", MONITORING, "prometheus").unwrap();
    pod["status"] = json!({"podIP": POD_IP, "podIPs": [{"ip": POD_IP}]});
    cluster
        .request(
            "PUT",
            &format!("/api/v1/namespaces/{MONITORING}/pods/prometheus/status"),
            Some(&pod),
        )
        .unwrap();
    create("Service", "spec", json!({"ports": [{"port": 9090}]}));
    let address = json!({"ip": POD_IP, "targetRef": {"kind": "Pod", "namespace": MONITORING, "name": "prometheus"}});
    create(
        "Endpoints",
        "subsets",
        json!([{"addresses": [address], "ports": [{"port": port}]}]),
    );
}
