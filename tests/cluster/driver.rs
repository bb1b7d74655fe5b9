//! `rollwave run` as a service.

use std::io::Write;
use std::net::TcpStream;
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, Instant};

use harness::support::{App, ERROR, NAMESPACE, USAGE};
use harness::{Cluster, Signal, User, fetch, free_ports, wait_for};
use jiff::Timestamp;
use serde_json::json;

const LEASE: &str = "rollwave.pos";

#[test]
#[ignore = "needs a control plane"]
fn a_driver_logs_its_decisions_serves_metrics_past_idle_clients_and_gives_up_its_lease() {
    let cluster = Cluster::start(2);
    let app = App::installed(&cluster, "pos", "--stages 1,all --wave 1=store-0001");
    let (relay, [port]) = (cluster.relay(User::Admin), free_ports());
    app.bare("run --listen nowhere")
        .exits(USAGE)
        .says("127.0.0.1:9090");
    let driver = app
        .through(relay.kubeconfig())
        .bare(&format!("run --listen 127.0.0.1:{port}"))
        .spawn();
    driver.wait_for_text("pos: driving", 1);
    app.bare(&format!("run --listen 127.0.0.1:{port}"))
        .exits(ERROR)
        .says("cannot listen on");

    let mut idle: Vec<_> = (0..100)
        .map(|_| TcpStream::connect(("127.0.0.1", port)).unwrap())
        .collect();
    idle[99].write_all(b"GET /met").unwrap();
    app.ok("start --image pos:2 --strategy kill-first");
    app.ok("promote --to 1 --no-wait");
    driver.wait_for_text("store-0001: updated to release 2", 1);
    driver
        .so_far()
        .says("store-0001: pulling")
        .says("store-0001: admitted to release 2")
        .says(", by admin");
    let series = [
        r#"rollwave_stores{rollout="pos",zone="east",state="updated"} 1"#,
        r#"rollwave_phase{rollout="pos",phase="waiting"} 1"#,
        r#"rollwave_driving{rollout="pos"} 1"#,
    ];
    wait_for("the metrics", || {
        fetch(port, "/metrics").is_some_and(|(_, page)| series.iter().all(|s| page.contains(s)))
    });
    assert_eq!(
        ["/healthz", "/other"].map(|path| fetch(port, path).unwrap().0),
        [200, 404]
    );

    relay.cut();
    wait_for("a stale view to show", || {
        fetch(port, "/healthz").unwrap().0 == 503
    });
    relay.mend();
    wait_for("a live view to show", || {
        fetch(port, "/healthz").unwrap().0 == 200
    });
    driver.signal(Signal::TERM);
    driver.exits(0);
    assert_eq!(
        cluster.get("leases", NAMESPACE, LEASE).unwrap()["spec"]["holderIdentity"],
        json!(null)
    );
}

#[test]
#[ignore = "needs a control plane"]
fn commands_append_to_a_private_log_file_that_holds_no_variables_value() {
    let cluster = Cluster::start(1);
    let app = App::installed(&cluster, "pos", "--stages all");
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("rollwave.log");
    app.call("status")
        .flag("--log-file", folder.path())
        .exits(USAGE)
        .says("cannot open the log file");
    for words in ["start --env TOKEN=s3cret", "promote --to 1"] {
        let outcome = app.call(words).flag("--log-file", &path).ok();
        assert!(!outcome.text().contains("INFO"), "{outcome}");
    }

    let log = std::fs::read_to_string(&path).unwrap();
    for line in [
        r#"starting verb="start""#,
        r#"starting verb="promote""#,
        r#"write succeeded action="update" kind=Deployment"#,
        "exiting code=0",
    ] {
        assert!(log.contains(line), "{line} is not in:\n{log}");
    }
    assert!(!log.contains("s3cret"), "{log}");
    assert_eq!(path.metadata().unwrap().mode() & 0o777, 0o600);
}

#[test]
#[ignore = "needs a control plane"]
fn a_holder_with_a_wrong_clock_keeps_its_lease_while_it_renews_and_loses_it_when_it_stops() {
    let cluster = Cluster::start(1);
    let clocks = [("past", "2001"), ("future", "2201")];
    let [app, _] = clocks.map(|(name, _)| App::installed(&cluster, name, "--stages all"));
    let renew = || {
        for (name, year) in clocks {
            let at = Timestamp::now().strftime("01-01T%H:%M:%S%.6fZ");
            let spec = json!({"holderIdentity": "skewed", "renewTime": format!("{year}-{at}")});
            cluster.patch(
                "leases",
                NAMESPACE,
                &format!("rollwave.{name}"),
                &json!({"spec": spec}),
            );
        }
    };
    renew();
    let driver = app.bare("run").spawn();
    driver.wait_for_text("standing by", 2);
    // Longer than a term in all, and with gaps that a holder rides out.
    let began = Instant::now();
    while began.elapsed() < Duration::from_secs(16) {
        renew();
        std::thread::sleep(Duration::from_millis(6500));
    }
    assert!(
        !driver.so_far().text().contains("driving"),
        "{}",
        driver.so_far()
    );
    driver.wait_for_text("driving", 2);
}

#[test]
#[ignore = "needs a control plane"]
fn a_rollout_that_cannot_be_driven_stops_no_other_and_is_tried_again() {
    let cluster = Cluster::start(1);
    let [pos, menu] = ["pos", "menu"].map(|name| App::installed(&cluster, name, "--stages all"));
    let role = |leases: &[&str]| {
        let rules = json!([
            {"apiGroups": ["", "apps"], "resources": ["*"], "verbs": ["*"]},
            {"apiGroups": ["*"], "resources": ["leases"], "verbs": ["list", "watch"]},
            {"apiGroups": ["*"], "resources": ["leases"], "verbs": ["update"], "resourceNames": leases},
        ]);
        let version = "rbac.authorization.k8s.io/v1";
        let role = json!({"apiVersion": version, "kind": "ClusterRole", "metadata": {"name": "some"}, "rules": rules});
        cluster.apply("", &role.to_string());
    };
    role(&[LEASE]);
    cluster.bind(User::Operator, "", "ClusterRole", "some");
    wait_for("the binding", || {
        cluster.can(User::Operator, "list", "nodes", "")
    });

    let driver = pos.as_user(User::Operator).bare("run").spawn();
    driver.wait_for_text(
        "menu: cannot drive, and will try again: you lack the right to update leases",
        1,
    );
    for (app, name) in [(&pos, "pos"), (&menu, "menu")] {
        app.ok(&format!("start --image {name}:2"));
        app.ok("promote --to all --no-wait");
    }
    pos.wait_for_tags("2");
    menu.wait_for_tags("1");
    role(&[LEASE, "rollwave.menu"]);
    menu.wait_for_tags("2");
}
