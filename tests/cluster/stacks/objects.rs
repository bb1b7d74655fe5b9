//! What is written to a store, and what is left as it is.

use std::sync::atomic::{AtomicBool, Ordering};

use harness::support::stack::{Migration, object, service, till};
use harness::support::{App, NAMESPACE, NOT_YET, STOPPED};
use harness::{Cluster, User, Verdict, wait_for};
use serde_json::{Value, json};

use super::{cluster_with_volumes, roll_out, shop, writes};

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn a_new_image_writes_only_its_workload_and_every_service_leads_to_its_own_store() {
    let cluster = cluster_with_volumes(2);
    let app = App::new(&cluster, "shop");
    let labels =
        json!({"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "baseline"}}});
    cluster.patch("namespaces", "", NAMESPACE, &labels);
    roll_out(&app, &shop("1"), "--stages all");
    let namespace = cluster.get("namespaces", "", &app.namespace(1)).unwrap();
    assert_eq!(
        namespace["metadata"]["labels"]["pod-security.kubernetes.io/enforce"],
        "baseline"
    );
    wait_for("each Service to lead to its store alone", || {
        let slices = cluster.list("endpointslices", &app.namespace(2), "");
        let ends = slices
            .iter()
            .filter_map(|it| it["endpoints"].as_array())
            .flatten();
        ends.map(|end| &end["nodeName"])
            .eq(["store-0002"; 2].iter())
    });

    let before = writes(&cluster, User::Admin).len();
    app.ok("start --image app=till:2").says("Deployment/till:");
    app.ok("promote --to all");
    let mut to_stores = writes(&cluster, User::Admin).split_off(before);
    to_stores.retain(|write| write.namespace != NAMESPACE);
    let names: Vec<_> = to_stores
        .iter()
        .map(|it| format!("{}/{}", it.resource, it.name))
        .collect();
    assert_eq!(names, ["deployments/till"; 2]);
    assert_eq!(app.stack_story(1), "db:1 migrate:1 till:1 till:2");
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn a_service_keeps_its_address_and_turns_to_new_pods_only_once_they_are_ready() {
    let cluster = Cluster::start(1);
    let app = App::new(&cluster, "shop");
    let front = |port: u16| {
        service(
            "till",
            &format!("clusterIP: '', type: NodePort, ports: [{{port: {port}, name: web}}]"),
        )
    };
    let spec = || app.object(1, "services", "till").unwrap()["spec"].take();
    roll_out(&app, &[till("1", ""), front(80)], "");
    let address = spec()["clusterIP"].take();
    roll_out(&app, &[till("1", ""), front(81)], "");
    assert_eq!(
        [&spec()["clusterIP"], &spec()["ports"][0]["port"]],
        [&address, &json!(81)]
    );

    let renamed = |text: String| text.replace("app: till", "app: counter");
    let counter = renamed(till("2-unready", "")).replace("name: till", "name: counter");
    app.ok(&format!(
        "start {}",
        app.stack(&[counter, renamed(front(81))])
    ));
    app.exits(NOT_YET, "promote --to all --timeout 3s");
    assert_eq!(spec()["selector"]["app"], "till");
    assert!(app.object(1, "deployments", "till").is_some());

    cluster.cure("store-0001", "2-unready");
    app.ok("promote --to all");
    assert_eq!(
        [&spec()["selector"]["app"], &spec()["clusterIP"]],
        [&json!("counter"), &address]
    );
    assert_eq!(app.object(1, "deployments", "till"), None);
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn what_a_release_drops_goes_unless_it_is_marked_and_edits_by_hand_wait_for_a_retry() {
    let cluster = Cluster::start(1);
    let app = App::new(&cluster, "shop");
    let account = |name: &str, annotations: &str| {
        object(
            "v1",
            "ServiceAccount",
            &format!("name: {name}, annotations: {{{annotations}}}"),
            "",
        )
    };
    let first = [
        till("1", ""),
        account("plain", ""),
        account("helm", "helm.sh/resource-policy: keep"),
        account("argo", "argocd.argoproj.io/sync-options: Prune=false"),
    ];
    roll_out(&app, &first, "");
    let recreating = till("2", "").replace(
        "spec:\n  selector",
        "spec:\n  strategy: {type: Recreate}\n  selector",
    );
    roll_out(&app, &[recreating], "");
    let stay =
        ["plain", "helm", "argo"].map(|name| app.object(1, "serviceaccounts", name).is_some());
    assert_eq!(stay, [false, true, true]);

    let container = json!({"name": "app", "env": [{"name": "DEBUG", "value": "1"}]});
    let edit = json!({"spec": {"template": {"spec": {"containers": [container]}}}});
    cluster.patch_strategic("deployments", &app.namespace(1), "till", &edit);
    let status = app.wait_for_states("drifted");
    assert_eq!(status.reason(1), "its Deployment/till was edited by hand");
    // The controller can come between the two requests that undo an edit.
    let has_met_a_conflict = AtomicBool::new(false);
    let server = cluster.gateway(move |request| {
        let is_the_apply =
            request.path.contains("/deployments/till") && request.path.contains("force=true");
        if is_the_apply && !has_met_a_conflict.swap(true, Ordering::SeqCst) {
            Verdict::Refuse(409)
        } else {
            Verdict::Pass
        }
    });
    let kubeconfig = cluster.custom_kubeconfig(json!({"server": server}), &json!({}));
    app.through(&kubeconfig).ok("retry --nodes store-0001");
    let deployment = app.object(1, "deployments", "till").unwrap();
    assert_eq!(
        deployment["spec"]["template"]["spec"]["containers"][0]["env"],
        Value::Null
    );
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn an_object_that_is_somebody_elses_is_never_overwritten() {
    let cluster = Cluster::start(2);
    let app = App::new(&cluster, "shop");
    let stack = app.stack(&[till("1", ""), service("till", "ports: [{port: 80}]")]);
    app.ok(&format!("start {stack} --stages all"));
    cluster.create_namespace(&app.namespace(2));
    cluster.apply(&app.namespace(2), &service("till", "ports: [{port: 99}]"));
    app.exits(STOPPED, "promote --to all")
        .says("store-0002")
        .says("till");
    assert_eq!(
        app.object(2, "services", "till").unwrap()["spec"]["ports"][0]["port"],
        99
    );
    assert_eq!(app.stack_story(2), "");
}

const WIDGETS: &str = "apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
";

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn another_kind_is_healthy_by_its_ready_condition_and_a_cluster_scoped_one_is_left_alone() {
    let cluster = Cluster::start(1);
    let app = App::new(&cluster, "shop");
    cluster.apply("", WIDGETS);
    let widgets = format!(
        "/apis/example.com/v1/namespaces/{}/widgets",
        app.namespace(1)
    );
    wait_for("the kind", || {
        cluster.request("GET", &widgets, None).is_ok()
    });
    let stack = |tag: &str| {
        let metadata = "name: cache, annotations: {argocd.argoproj.io/sync-wave: '-1'}";
        let widget = object(
            "example.com/v1",
            "Widget",
            metadata,
            &format!("spec: {{size: {tag}}}"),
        );
        [
            widget,
            till(tag, ""),
            object(
                "rbac.authorization.k8s.io/v1",
                "ClusterRole",
                "name: wide",
                "",
            ),
        ]
    };
    let report = |generation: u32, ready: &str| {
        let condition = json!({"type": "Ready", "status": ready, "reason": "Resizing"});
        let status =
            json!({"status": {"observedGeneration": generation, "conditions": [condition]}});
        cluster
            .request("PATCH", &format!("{widgets}/cache/status"), Some(&status))
            .unwrap();
    };
    app.ok(&format!("start {}", app.stack(&stack("1"))))
        .says("left alone: ClusterRole/wide")
        .says("pinned");
    app.ok("promote --to all");
    assert_eq!(cluster.get("clusterroles", "", "wide"), None);

    report(1, "True");
    app.ok(&format!("start {}", app.stack(&stack("2"))));
    app.exits(NOT_YET, "promote --to all --timeout 2s");
    report(2, "False");
    app.exits(NOT_YET, "promote --to all --timeout 2s");
    assert!(
        app.status()
            .reason(1)
            .contains("Widget/cache: not ready: Resizing"),
        "{}",
        *app.status()
    );
    assert_eq!(app.stack_story(1), "till:1");
    report(2, "True");
    app.ok("promote --to all");
    assert_eq!(app.stack_story(1), "till:1 till:2");
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn a_hook_runs_once_for_each_release_that_is_its_occasion_and_no_other_verb_repeats_it() {
    let cluster = Cluster::start(1);
    let app = App::new(&cluster, "shop");
    let hook = |name: &str, occasion: &str| {
        let annotations = format!("helm.sh/hook: '{occasion}'");
        let job = Migration {
            annotations: &annotations,
            ..Migration::of("1")
        };
        job.yaml().replace("migrate", name)
    };
    let stack = |tag| {
        let hooks = [
            hook("seed", "post-install"),
            hook("backup", "pre-upgrade"),
            hook("probe", "test"),
        ];
        [
            &hooks[..],
            &[till(tag, "env: [{name: A, value: '${store.data.a:-0}'}]")],
        ]
        .concat()
    };
    app.ok(&format!("start {}", app.stack(&stack("1"))))
        .says("Job/probe");
    app.ok("promote --to all");
    roll_out(&app, &stack("2"), "");
    app.ok("restart --nodes store-0001");
    app.ok("set --nodes store-0001 a=1");
    roll_out(&app, &stack("3"), "");
    app.ok("rollback");
    assert_eq!(
        app.stack_story(1),
        "till:1 seed:1 backup:1 till:2 till:2 till:2 backup:1 till:3 till:2"
    );
}
