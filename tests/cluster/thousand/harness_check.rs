//! The harness's labels, rights and faulty links work on a whole fleet.

use std::io::{ErrorKind, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::time::Duration;

use harness::{Cluster, User, store, wait_for};
use serde_json::json;

/// Lists the nodes as the kubeconfig's user, and returns the HTTP status.
fn list_nodes(kubeconfig: &Path) -> Option<u16> {
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .unwrap()
        .block_on(async {
            let file = kube::config::Kubeconfig::read_from(kubeconfig).unwrap();
            let mut config = kube::Config::from_custom_kubeconfig(file, &Default::default())
                .await
                .unwrap();
            config.proxy_url = None;
            let request = http::Request::get("/api/v1/nodes")
                .body(Vec::new().into())
                .unwrap();
            Some(
                kube::Client::try_from(config)
                    .unwrap()
                    .send(request)
                    .await
                    .ok()?
                    .status()
                    .as_u16(),
            )
        })
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn users_reach_a_thousand_stores_within_their_rights_and_through_a_faulty_link() {
    let cluster = Cluster::start(1000);
    assert_eq!(
        cluster.list("nodes", "", "kubernetes.io/arch=arm64").len(),
        20
    );
    assert_eq!(
        cluster
            .list("nodes", "", "topology.kubernetes.io/zone in (east, west)")
            .len(),
        400
    );

    cluster.taint(&store(7), "pos", "broken", "NoSchedule");
    cluster.cordon(&store(7));
    wait_for("our taint and the cordon's", || {
        cluster.taints(&store(7)).len() == 2
    });
    cluster.untaint(&store(7), "pos");
    cluster.uncordon(&store(7));
    wait_for("the taints to go", || cluster.taints(&store(7)).is_empty());
    cluster.label(&store(7), "pilot", Some("yes"));
    assert_eq!(cluster.list("nodes", "", "pilot").len(), 1);

    assert_eq!(list_nodes(&cluster.kubeconfig(User::Viewer)), Some(403));
    let role = json!({
        "apiVersion": "rbac.authorization.k8s.io/v1",
        "kind": "ClusterRole",
        "metadata": {"name": "nodes"},
        "rules": [{"apiGroups": [""], "resources": ["nodes"], "verbs": ["list"]}],
    });
    cluster.create("", &role);
    cluster.bind(User::Viewer, "", "ClusterRole", "nodes");
    wait_for("the binding to take effect", || {
        cluster.can(User::Viewer, "list", "nodes", "")
    });
    assert_eq!(list_nodes(&cluster.kubeconfig(User::Viewer)), Some(200));
    wait_for("both requests in the audit log", || {
        cluster
            .audit(User::Viewer)
            .iter()
            .map(|e| e.code)
            .eq([403, 200])
    });

    let relay = cluster.relay(User::SecondAdmin);
    assert_eq!(list_nodes(relay.kubeconfig()), Some(200));
    let mut connection = TcpStream::connect(("127.0.0.1", relay.port())).unwrap();
    relay.silence();
    // The server would answer this at once, to say that it speaks TLS.
    connection.write_all(b"GET / HTTP/1.1\r\n\r\n").unwrap();
    connection
        .set_read_timeout(Some(Duration::from_millis(500)))
        .unwrap();
    assert_eq!(
        connection.read(&mut [0]).unwrap_err().kind(),
        ErrorKind::WouldBlock
    );
    relay.cut();
    connection
        .set_read_timeout(Some(Duration::from_secs(30)))
        .unwrap();
    assert_eq!(connection.read(&mut [0]).unwrap(), 0);
    assert_eq!(list_nodes(relay.kubeconfig()), None);
    relay.mend();
    assert_eq!(list_nodes(relay.kubeconfig()), Some(200));
}
