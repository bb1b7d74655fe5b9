//! The harness does what the other tests rely on.

use harness::{
    Cluster, PodEvent, Program, Signal, conformance, keys, store, wait_for, wait_for_some,
};
use serde_json::{Value, json};

fn deployment(name: &str, store: &str, tag: &str) -> String {
    format!(
        "
apiVersion: apps/v1
kind: Deployment
metadata: {{name: {name}}}
spec:
  selector: {{matchLabels: {{app: {name}}}}}
  template:
    metadata: {{labels: {{app: {name}}}}}
    spec:
      nodeSelector: {{kubernetes.io/hostname: {store}}}
      initContainers: [{{name: prepare, image: 'prepare:1'}}]
      containers:
        - name: app
          image: registry.example.com:5000/crash-reports/app:{tag}
          env:
            - {{name: STORE, valueFrom: {{fieldRef: {{fieldPath: spec.nodeName}}}}}}
            - {{name: GREETING, value: '$(STORE) $$(STORE) $(UNSET)'}}
"
    )
}

/// Waits until the app has one pod, which is `ready`, `unready`, or waiting for the reason given.
#[track_caller]
fn pod_in(cluster: &Cluster, app: &str, wanted: &str) -> Value {
    wait_for_some(&format!("one pod of {app} that is {wanted}"), || {
        let [pod] =
            <[Value; 1]>::try_from(cluster.list("pods", "retail", &format!("app={app}"))).ok()?;
        let ready = pod["status"]["conditions"]
            .as_array()?
            .iter()
            .find(|condition| condition["type"] == "Ready")?;
        let waiting = pod["status"]["containerStatuses"][0]["state"]["waiting"]["reason"].as_str();
        let state = waiting.unwrap_or(if ready["status"] == "True" {
            "ready"
        } else {
            "unready"
        });
        (state == wanted).then_some(pod)
    })
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn stand_ins_report_what_real_kubelets_do() {
    let cluster = Cluster::start(2);
    std::thread::scope(|threads| {
        threads.spawn(|| conformance::crashes(&cluster, &store(1)));
        threads.spawn(|| conformance::pull_errors(&cluster, &store(1)));
        conformance::pulls(&cluster, &store(1));
        conformance::rejections(&cluster, &store(1));
        conformance::disk_pressure(&cluster, &store(2));
        conformance::power_cuts(&cluster, 3);
    });
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn pods_follow_their_tags_their_stores_and_a_restarted_api_server() {
    let cluster = Cluster::start(10);
    cluster.create_namespace("retail");

    cluster.apply("retail", &deployment("pos", &store(1), "1"));
    let first = pod_in(&cluster, "pos", "ready");
    assert_eq!(
        cluster.running()[0].env["GREETING"],
        "store-0001 $(STORE) $(UNSET)"
    );

    let apps = ["slow", "nopull", "crash", "unready"]
        .map(|word| deployment(word, &store(2), &format!("2-{word}")));
    cluster.apply("retail", &apps.join("---"));
    pod_in(&cluster, "slow", "PodInitializing");
    pod_in(&cluster, "nopull", "ImagePullBackOff");
    pod_in(&cluster, "crash", "CrashLoopBackOff");
    pod_in(&cluster, "unready", "unready");
    pod_in(&cluster, "slow", "ready");

    cluster.crash(&store(1), "1");
    let crashed = pod_in(&cluster, "pos", "CrashLoopBackOff");
    assert_eq!(
        crashed["status"]["containerStatuses"][0]["lastState"]["terminated"]["exitCode"],
        1
    );
    cluster.cure(&store(1), "1");
    pod_in(&cluster, "pos", "ready");

    cluster.offline(&["east"]);
    pod_in(&cluster, "pos", "unready");
    wait_for("both unreachable taints on both stores of the zone", || {
        [1, 6]
            .iter()
            .all(|&number| cluster.taints(&store(number)).len() == 2)
    });
    cluster.online(&["east"]);
    assert_eq!(
        pod_in(&cluster, "pos", "ready")["metadata"]["uid"],
        first["metadata"]["uid"]
    );
    wait_for("the taints to go", || cluster.taints(&store(1)).is_empty());

    cluster.restart_api_server();
    cluster.apply("retail", &deployment("pos", &store(1), "2"));
    wait_for("the old pod to go", || {
        cluster
            .get(
                "pods",
                "retail",
                first["metadata"]["name"].as_str().unwrap(),
            )
            .is_none()
    });
    let story = cluster.journal().into_iter().filter_map(|event| {
        let (verb, run) = match event {
            PodEvent::Start(run) => ("start", run),
            PodEvent::Stop(run) => ("stop", run),
        };
        (run.store == store(1))
            .then(|| format!("{verb} {}", run.images[0].rsplit(':').next().unwrap()))
    });
    assert_eq!(story.collect::<Vec<_>>(), ["start 1", "start 2", "stop 1"]);

    let runs_slow = || {
        cluster
            .running()
            .iter()
            .any(|run| run.pod.starts_with("slow-"))
    };
    cluster.offline(&[&store(2)]);
    cluster.delete("deployments", "retail", "slow");
    wait_for("the pod to be marked for deletion", || {
        cluster.list("pods", "retail", "app=slow")[0]["metadata"]["deletionTimestamp"].is_string()
    });
    assert!(runs_slow(), "an offline store cannot know of the deletion");
    cluster.online(&[&store(2)]);
    wait_for("the deletion to be confirmed", || {
        cluster.list("pods", "retail", "app=slow").is_empty()
    });
    assert!(!runs_slow());

    cluster.remove_node(&store(2));
    wait_for("the removed store's pods to stop", || {
        cluster.running().len() == 1
    });
}

#[test]
fn a_terminal_carries_keys_sizes_and_signals() {
    let script = r#"stty size; read -r word; stty -echo; echo "$word $(stty size)"; read -r _; stty echo; exit 3"#;
    let mut terminal = Program::new("sh")
        .args(["-c", script])
        .size(100, 30)
        .spawn();
    terminal.wait_for_text("30 100");
    terminal.resize(60, 20);
    terminal.send(format!("hello{}", keys::ENTER));
    terminal.wait_for_text("hello 20 60");
    assert!(!terminal.is_restored());
    terminal.signal(Signal::STOP);
    terminal.wait_for_stop();
    terminal.signal(Signal::CONT);
    terminal.send(keys::ENTER);
    assert_eq!(terminal.wait_for_exit().exit_code(), 3);
    assert!(terminal.is_restored());
}

#[test]
fn a_hang_up_types_nothing_and_can_come_without_its_signal() {
    let reader = || Program::new("sh").args(["-c", "echo waiting; read -r _ || exit 7"]);
    let hang_up = |program: Program| {
        let mut terminal = program.spawn();
        terminal.wait_for_text("waiting");
        terminal.hang_up();
        terminal.wait_for_exit()
    };
    assert_eq!(
        hang_up(reader().without_controlling_terminal()).exit_code(),
        7
    );
    assert!(
        hang_up(Program::new("sh").args(["-c", "echo waiting; exec sleep 100"]))
            .signal()
            .is_some()
    );
}

#[test]
#[ignore = "needs a control plane"]
fn a_kubelet_serves_logs_and_ends_a_pod_whose_command_is_missing() {
    let cluster = Cluster::start(1);
    let pod = |name: &str, image: &str| {
        let container = json!({"name": "app", "image": image, "command": ["/no-such-command"]});
        let spec =
            json!({"nodeName": store(1), "restartPolicy": "Never", "containers": [container]});
        let metadata = json!({"name": name, "labels": {"rollwave.dev/pull": "1"}});
        cluster.create(
            "default",
            &json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}),
        );
        let status = || {
            cluster.get("pods", "default", name).unwrap()["status"]["containerStatuses"][0].clone()
        };
        wait_for_some("a status", || Some(status()).filter(Value::is_object))
    };
    let (pulled, missing) = (pod("good", "pos:1-crash"), pod("bad", "pos:nopull"));
    assert_eq!(pulled["state"]["terminated"]["reason"], "StartError");
    assert!(pulled["imageID"] != "" && missing["imageID"] == "");
    assert_eq!((cluster.pulls().len(), cluster.started().len()), (2, 0));

    let log = |query: &str| {
        cluster.request(
            "GET",
            &format!("/api/v1/namespaces/default/pods/good/log?{query}"),
            None,
        )
    };
    assert!(
        log("previous=true")
            .unwrap()
            .as_str()
            .unwrap()
            .starts_with("previous run of good/app\n")
    );
    cluster.log(&store(1), ["one", "two"]);
    assert_eq!(log("tailLines=1&container=app").unwrap(), "two\n");
    std::thread::scope(|scope| {
        let follower = scope.spawn(|| log("follow=true&tailLines=0&limitBytes=5"));
        wait_for("a follower to get a new line", || {
            cluster.log(&store(1), ["three"]);
            follower.is_finished()
        });
        assert_eq!(follower.join().unwrap().unwrap(), "three");
    });
}
