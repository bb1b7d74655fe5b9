//! That a list in protobuf and a watch in JSON give the same objects, on the real control plane.

use std::sync::Arc;

use futures::StreamExt;
use harness::{Cluster, User, store};
use serde_json::json;

use crate::cluster;
use crate::fleet::{Change, Event, Selector};
use crate::port::{Access, Feed, Impersonation, PortError, Ports};

async fn connect(cluster: &Cluster, user: User) -> Ports {
    let access = Access {
        kubeconfig: Some(&cluster.kubeconfig(user)),
        context: None,
        namespace: Some("default"),
        impersonation: &Impersonation::default(),
        read_only: Arc::new(|_| true),
        clusters_from: None,
        may_prompt: false,
    };
    cluster::Cluster::connect(&access).await.unwrap()
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn a_list_and_a_watch_agree_on_stand_ins() {
    let cluster = Cluster::start(1);
    let node = store(1);
    cluster.cordon(&node);
    cluster.taint(&node, "till", "closed", "PreferNoSchedule");
    cluster.annotate(&node, "note", Some("Grüße"));
    cluster.fill_disk(&node);
    cluster.cut_power(&node);
    // Its pods are refused, as their account does not exist.
    cluster.apply(
        "default",
        &harness::support::deployment("pos", "", "serviceAccountName: nobody"),
    );
    let set = harness::wait_for_some("a refusal", || {
        let set = cluster.list("replicasets", "default", "").pop()?;
        set["status"]["conditions"].is_array().then_some(set)
    });
    harness::wait_for("the node's taints", || cluster.taints(&node).len() == 3);

    let runtime = tokio::runtime::Runtime::new().unwrap();
    let ports = runtime.block_on(connect(&cluster, User::Admin));
    let list_and_change = |feed, change: &dyn Fn()| {
        let mut events = runtime.block_on(async { ports.watcher.watch(feed) });
        let listed = runtime.block_on(events.next()).unwrap().unwrap();
        change();
        (listed, runtime.block_on(events.next()).unwrap().unwrap())
    };

    let unread = json!({"metadata": {"finalizers": ["example.com/keep"]}});
    match list_and_change(Feed::Nodes, &|| {
        drop(cluster.patch("nodes", "", &node, &unread))
    }) {
        (Event::Node(Change::Listed(listed)), Event::Node(Change::Put(watched))) => {
            assert!(watched.cordoned && watched.pressure.is_some() && watched.since.is_some());
            assert!(
                !watched.boot_id.is_empty() && !watched.versions.is_empty() && watched.max_pods > 0
            );
            assert_eq!(listed, [watched.into()]);
        }
        other => panic!("{other:?}"),
    }
    let name = set["metadata"]["name"].as_str().unwrap();
    let change = || drop(cluster.patch("replicasets", "default", name, &unread));
    match list_and_change(Feed::ReplicaSets(Selector::default()), &change) {
        (
            Event::ReplicaSet(Change::Listed(listed)),
            Event::ReplicaSet(Change::Put(mut watched)),
        ) => {
            assert!(
                watched.refused.is_some()
                    && watched.meta.owner.is_some()
                    && watched.revision.is_some()
            );
            watched.meta.version.clone_from(&listed[0].meta.version);
            assert_eq!(listed, [watched.into()]);
        }
        other => panic!("{other:?}"),
    }

    let guest = runtime.block_on(connect(&cluster, User::Guest));
    let refusal = runtime.block_on(async { guest.watcher.watch(Feed::Nodes).next().await });
    assert!(
        matches!(refusal, Some(Err(PortError::Forbidden { .. }))),
        "{refusal:?}"
    );
}
