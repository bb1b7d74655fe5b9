//! What scripts and operators read, and the flags that promise to write nothing.

use harness::support::{App, Call, ERROR, NAMESPACE, NOT_YET, STOPPED, USAGE};
use harness::{Cluster, Signal, User, keys, store, wait_for};
use serde_json::{Value, json};

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn status_list_history_and_render_tell_the_same_story_in_the_promised_fields() {
    let cluster = Cluster::start(3);
    let app = App::installed(
        &cluster,
        "pos",
        "--stages 1,all --wave 1=store-0001 --env STORE=${store.name}",
    );
    cluster.crash(&store(2), "2");
    app.as_user(User::SecondAdmin)
        .ok("start --image pos:2 --max-in-flight 1");
    app.exits(STOPPED, "promote --to all");

    let has = |found: &Value, wanted: Value| {
        wanted
            .as_object()
            .unwrap()
            .iter()
            .for_each(|(key, value)| assert_eq!(found.get(key), Some(value), "{key}"));
    };
    let status = app.status();
    let overview =
        json!({"name": "pos", "release": 2, "stage": 2, "phase": "halted", "driver": null});
    has(&status, json!({"format": 1}));
    has(&status, overview.clone());
    has(
        status.store(2),
        json!({"zone": "north", "wave": 2, "state": "failing", "online": true}),
    );
    has(
        status.store(2),
        json!({"running": 1, "target": 2, "baseline": 1}),
    );
    has(
        status.store(1),
        json!({"state": "updated", "reason": null, "running": 2}),
    );
    has(
        &app.bare("list -o json").ok().json()["rollouts"][0],
        overview,
    );
    app.bare("list").ok().says("pos:2").says("halted");

    let history = app.ok("history -o json").json();
    let events = history["events"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|event| event["release"] == 2);
    let events: Vec<_> = events
        .map(|event| json!([event["action"], event["by"]]))
        .collect();
    assert_eq!(
        events[..3],
        [
            json!(["start", "second-admin"]),
            json!(["promote", "admin"]),
            json!(["promote", "admin"])
        ]
    );
    assert_eq!(events[3][0], "halt");

    let rendered = app.ok("render --node store-0001").stdout;
    let written = cluster
        .get("deployments", NAMESPACE, &app.deployment_name(1))
        .unwrap();
    cluster.apply(NAMESPACE, &rendered);
    let applied = cluster
        .get("deployments", NAMESPACE, &app.deployment_name(1))
        .unwrap();
    assert_eq!(
        applied["spec"], written["spec"],
        "what is rendered is what was written"
    );
    app.ok("render --node store-0003 --release 1")
        .says("pos:1")
        .says("value: store-0003");
    app.exits(USAGE, "render --node store-0030")
        .says("no store store-0030");
    app.exits(USAGE, "promote").says("needs --to");
    app.exits(USAGE, "promote --to 3").says("no stage 3");
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn status_ends_with_a_command_that_takes_the_rollout_on() {
    let cluster = Cluster::start(2);
    let app = App::new(&cluster, "pos");
    let follow = |expected: &str, code| {
        let status = app.ok("status").stdout;
        let advised = status.lines().last().unwrap().trim();
        assert_eq!(
            advised,
            format!("rollwave {expected} -n retail"),
            "{status}"
        );
        let words = advised
            .strip_prefix("rollwave")
            .unwrap()
            .replace("IMAGE", "pos:2-crash");
        Call::new(cluster.dir(), &words)
            .env("KUBECONFIG", cluster.kubeconfig(User::Admin))
            .exits(code);
    };
    app.ok("start --image pos:1 --stages 1,all");
    follow("promote pos --to 1", 0);
    app.ok("pause");
    follow("resume pos", 0);
    app.ok("promote --to 2 --no-wait");
    assert_eq!(app.status()["waitingForDriver"], true);
    follow("run pos --once", 0);
    follow("start pos --image IMAGE", 0);
    follow("promote pos --to 1", STOPPED);
    follow("rollback pos", 0);
    app.wait_for_tags("1 1");
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn a_command_whose_work_was_not_done_says_so_and_its_hint_is_the_cure() {
    let cluster = Cluster::start(3);
    let app = App::installed(&cluster, "pos", "--stages 1,all --wave 1=store-0001");
    app.ok("start --image pos:2");
    cluster.cordon(&store(1));
    app.exits(NOT_YET, "promote --to 1")
        .says("no store of wave 1 has release 2: store-0001 (blocked: the node is cordoned");
    cluster.uncordon(&store(1));
    app.wait_for_states("queued waiting waiting");
    app.ok("promote --to 1");

    let follow_the_hint = |expected: &str| {
        assert_eq!(
            app.status()["next"],
            format!("rollwave {expected} -n retail")
        );
        app.bare(expected).ok();
    };
    let hotfix = json!({"spec": {"template": {"spec": {"containers": [{"name": "pos", "image": "pos:hotfix"}]}}}});
    let mend_store_1 = |tags: &str| {
        cluster.delete("deployments", NAMESPACE, &app.deployment_name(1));
        app.wait_for_tags("-");
        follow_the_hint("retry pos --nodes store-0001");
        app.wait_for_tags(tags);
        cluster.patch_strategic("deployments", NAMESPACE, &app.deployment_name(1), &hotfix);
        app.wait_for_tags("hotfix");
        app.exits(STOPPED, "promote --nodes store-0001")
            .says("retry --nodes");
        follow_the_hint("retry pos --nodes store-0001");
        app.wait_for_tags(tags);
    };
    mend_store_1("2 1 1");
    cluster.cordon(&store(3));
    app.ok("promote --to all")
        .says("1 store left behind: store-0003 (blocked");
    mend_store_1("2 2 1");
    cluster.delete("deployments", NAMESPACE, &app.deployment_name(2));
    app.wait_for_tags("2 - 1");
    app.ok("promote --nodes store-0002")
        .says("to get a new one");
    app.wait_for_tags("2 2 1");

    cluster.remove_node(&store(3));
    app.ok("hold --nodes store-0003");
    app.exits(STOPPED, "prune --yes").says("unhold pos");
    let kept = json!({"metadata": {"finalizers": ["example.com/keep"]}});
    cluster.patch("deployments", NAMESPACE, &app.deployment_name(1), &kept);
    app.exits(NOT_YET, "delete --confirm pos")
        .says("a finalizer keeps 1 Deployment running");
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn dry_runs_read_only_contexts_and_a_declined_question_write_nothing() {
    let cluster = Cluster::start(4);
    let app = App::installed(
        &cluster,
        "pos",
        "--stages 1,2,all --wave 1=store-0001 --wave 2=store-0002 --max-failed 1",
    );
    app.ok("start --image pos:2");
    app.ok("promote --to 1");
    cluster.crash(&store(1), "2");
    cluster.remove_node(&store(4));
    app.ok("hold --nodes store-0002");
    app.wait_for_states("failing held waiting gone");
    app.write("careful.toml", "[contexts.\"te*\"]\nread-only = true\n");

    let careful = app.as_user(User::SecondAdmin);
    let try_each_way = |verb: &str| {
        careful.ok(&format!("{verb} --dry-run"));
        careful.ok(&format!("{verb} --dry-run --read-only"));
        careful
            .exits(ERROR, &format!("{verb} --read-only"))
            .says("read-only");
        careful
            .exits(ERROR, &format!("{verb} --config careful.toml"))
            .says("read-only");
    };
    [
        "start --image pos:3 --replace",
        "promote --nodes store-0003",
        "rollback",
        "retry",
        "hold --nodes store-0003",
        "unhold",
        "pause",
        "move --wave 2 --nodes store-0003",
        "run --once",
        "prune --yes",
        "delete --confirm pos",
    ]
    .into_iter()
    .for_each(try_each_way);
    app.ok("pause");
    try_each_way("resume");

    let mut terminal = careful.on_terminal("rollback");
    terminal.wait_for_text("in context test, namespace retail?");
    terminal.send(keys::ENTER);
    assert_eq!(terminal.wait_for_exit().exit_code(), 1);

    // A write of its own shows that the log has caught up.
    careful.ok("hold --nodes store-0003");
    let writes = || {
        cluster
            .audit(User::SecondAdmin)
            .into_iter()
            .filter(|entry| entry.is_write())
            .collect::<Vec<_>>()
    };
    wait_for("the hold's Event in the audit log", || {
        writes().iter().any(|entry| entry.resource == "events")
    });
    assert_eq!(
        writes()
            .iter()
            .map(|entry| &*entry.resource)
            .collect::<Vec<_>>(),
        ["configmaps", "events"]
    );
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn a_standing_driver_carries_out_every_rollouts_intents_and_gives_up_its_lease() {
    let cluster = Cluster::start(2);
    let apps = ["pos", "kiosk"].map(|name| App::new(&cluster, name));
    let driver = apps[0].as_user(User::SecondAdmin).bare("run").spawn();
    for app in &apps {
        app.ok("start --image app:1");
        app.ok("promote --to all --no-wait");
        app.wait_for_tags("1 1");
        assert!(
            app.status()["driver"]["holder"]
                .as_str()
                .unwrap()
                .starts_with("second-admin@")
        );
    }
    driver.wait_for_text("kiosk: release 1 is complete", 1);
    driver.signal(Signal::TERM);
    driver.exits(0);
    assert!(apps.iter().all(|app| app.status()["driver"].is_null()));
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn text_from_the_cluster_or_an_inventory_cannot_drive_the_terminal() {
    const HOSTILE: &str = "a\u{1b}]0;title\u{7}\u{1b}[2J\r\u{9b}31m\u{202e}z";
    let cluster = Cluster::start(2);
    let app = App::new(&cluster, "pos");
    let mut printed = String::new();
    (1..=2).for_each(|number| cluster.annotate(&store(number), "note", Some(HOSTILE)));
    app.write("stores.csv", "node,city\nstore-0001,\u{1b}[2J\n");
    printed += &app
        .exits(USAGE, "start --image pos:1 --inventory stores.csv")
        .says("stores.csv:2")
        .text();
    app.write(
        "stores.csv",
        "node,city\nstore-0001,a\u{9b}2Jz\nstore-0002,b\nstray\u{9b}2J,c\n",
    );
    let start = "start --inventory stores.csv --env NOTE=${store.annotations.note}${store.data.city} --stages all";
    printed += &app
        .call(start)
        .flag("--image", "pos:1\u{1b}[2J\u{9b}2J")
        .flag("--reason", HOSTILE)
        .ok()
        .text();
    printed += &app.ok("promote --to all").text();
    assert_eq!(app.running()[0].env["NOTE"], format!("{HOSTILE}a\u{9b}2Jz"));
    printed += &app.call("pause").flag("--reason", HOSTILE).ok().text();

    for verb in [
        "status --all",
        "history",
        "render --node store-0001",
        "preview",
        "status -o json",
        "history -o json",
    ] {
        printed += &app.ok(verb).text();
    }
    printed += &app.bare("list").ok().text();
    printed += &app.exits(STOPPED, "promote --to all").text();
    printed += &app
        .call("start --replace --dry-run")
        .flag("--env", format!("X={HOSTILE}"))
        .ok()
        .text();
    let hazard = |c: char| (c.is_control() && c != '\n') || c == '\u{202e}';
    assert_eq!(printed.lines().find(|line| line.contains(hazard)), None);
    assert_eq!(
        app.events("pause")[0]["reason"],
        HOSTILE,
        "JSON keeps the text, escaped"
    );
}
