//! An API server that throttles, forgets, refuses, or is too old.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use harness::support::{App, ERROR, NAMESPACE, Placed, STOPPED, USAGE};
use harness::{Cluster, Passing, Verdict, wait_for};
use serde_json::json;

fn behind<'a>(
    cluster: &Cluster,
    app: &App<'a>,
    judge: impl Fn(&mut Passing) -> Verdict + Send + Sync + 'static,
) -> App<'a> {
    app.through(&cluster.custom_kubeconfig(json!({"server": cluster.gateway(judge)}), &json!({})))
}

#[test]
#[ignore = "needs a control plane"]
fn throttling_and_expired_watches_delay_a_rollout_and_fail_no_store() {
    let cluster = Cluster::start(2);
    let app = App::installed(&cluster, "pos", "--stages all");
    app.ok("start --image pos:2");
    // More refusals than one request sits through, so that the driver learns of them.
    const REFUSALS: usize = 13;
    let (tries, lists) = (Arc::<Mutex<Vec<Instant>>>::default(), AtomicUsize::new(0));
    let (seen, target) = (Arc::clone(&tries), app.deployment_name(1));
    let throttled = behind(&cluster, &app, move |request| {
        let refuse = if request.method == "PUT" && request.path.contains(&target) {
            let mut seen = seen.lock().unwrap();
            seen.push(Instant::now());
            seen.len() <= REFUSALS
        } else {
            request.method == "GET" && lists.fetch_add(1, Ordering::SeqCst) < 3
        };
        if refuse {
            Verdict::Refuse(429)
        } else {
            Verdict::Pass
        }
    });
    throttled.ok("promote --to all");
    assert_eq!(app.status().states(), "updated updated");
    assert!(app.events("halt").is_empty());
    let tries = tries.lock().unwrap();
    assert!(
        tries[..=REFUSALS]
            .windows(2)
            .all(|pair| pair[1] - pair[0] >= Duration::from_secs(1)),
        "one came early"
    );

    app.ok("start --image pos:3");
    let watches = Arc::new(AtomicUsize::new(0));
    let count = Arc::clone(&watches);
    let forgetful = behind(&cluster, &app, move |request| {
        let is_watch = request.path.contains("watch=true") && request.path.contains("/deployments");
        match is_watch.then(|| count.fetch_add(1, Ordering::SeqCst)) {
            Some(0) => Verdict::BreakWatch(410),
            Some(1) => Verdict::Refuse(410),
            _ => Verdict::Pass,
        }
    });
    let _driver = forgetful.call("run").spawn();
    wait_for("a watch after the two that expired", || {
        watches.load(Ordering::SeqCst) > 2
    });
    app.ok("promote --to all --no-wait");
    wait_for("the release to complete", || {
        app.status()["phase"] == "complete"
    });
    assert_eq!(app.story(1), "+1 +2 -1 +3 -2");
}

#[test]
#[ignore = "needs a control plane"]
fn a_webhook_a_full_quota_and_a_dropped_field_are_each_named_and_stop_no_pod() {
    let cluster = Cluster::start(2);
    let app = App::installed(&cluster, "pos", "--stages 1,all --wave 1=store-0001");
    app.ok("start --image pos:2 --deadline 5s");
    // 409 would pass for a lost race.
    let _webhook = cluster.deny_deployment(&app.deployment_name(1), 409, "the image is not signed");
    let path = format!(
        "/apis/apps/v1/namespaces/{NAMESPACE}/deployments/{}?dryRun=All",
        app.deployment_name(1)
    );
    wait_for("the webhook to be called", || {
        cluster.request("PATCH", &path, Some(&json!({}))).is_err()
    });
    let before = app.pods();
    app.exits(STOPPED, "promote --to all");
    assert!(
        app.status().reason(1).contains("the image is not signed"),
        "{}",
        app.status().reason(1)
    );

    let limit = |name: &str, hard| {
        let quota = json!({"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": name}, "spec": {"hard": hard}});
        cluster.create(NAMESPACE, &quota);
        wait_for("the quota to be counted", || {
            cluster.get("resourcequotas", NAMESPACE, name).unwrap()["status"]["used"].is_object()
        });
    };
    limit("pods", json!({"pods": 2}));
    cluster.delete("validatingwebhookconfigurations", "", "policy");
    wait_for("the webhook to go", || {
        cluster.request("PATCH", &path, Some(&json!({}))).is_ok()
    });
    app.exits(STOPPED, "retry");
    assert!(
        app.status().reason(1).contains("exceeded quota"),
        "{}",
        app.status().reason(1)
    );
    assert_eq!(app.pods(), before);
    limit("records", json!({"configmaps": 1}));
    App::new(&cluster, "other")
        .exits(ERROR, "start --image other:1")
        .says("exceeded quota: records");

    cluster.delete("resourcequotas", NAMESPACE, "pods");
    let web = Placed::new(&cluster, "web", 1, "");
    let old = behind(&cluster, &web.app, |request| {
        request.body = request.body.replace(
            r#""matchLabelKeys":["pod-template-hash"]"#,
            r#""matchLabelKeys":null"#,
        );
        Verdict::Pass
    });
    old.bare("place deployment/web --spread even")
        .exits(USAGE)
        .says("matchLabelKeys")
        .says("needs Kubernetes 1.27");
    assert_eq!(web.generation(), 1);
}
