//! A rehearsal, and then the same rollout for real.

use harness::support::stack::{Migration, PROBE, database, secret, till};
use harness::support::{App, STOPPED, USAGE, deployment, squatter};
use harness::{Cluster, Program, User, store};
use serde_json::{Value, json};

use crate::access::{grant, grant_neighbours};
use crate::adoption::{run_daemon_set, run_deployment, settled};
use crate::stacks::grant_stacks;

fn rehearse(app: &App, flags: &str) -> Value {
    app.ok(&format!("rehearse -o json {flags}")).json()
}

/// The stores that each stage admitted, and how it ended at which stage.
fn as_rehearsed(report: &Value) -> Value {
    let stages = report["stages"].as_array().unwrap();
    let begun: Vec<&Value> = stages
        .iter()
        .filter(|stage| !stage["begins"].is_null())
        .collect();
    let admitted: Vec<&Value> = begun.iter().map(|stage| &stage["admitted"]).collect();
    json!({"admitted": admitted, "end": report["end"], "stage": begun.len()})
}

/// The same for a real rollout, which is promoted one stage at a time. `has_begun` goes by what has really run.
fn for_real(app: &App, has_begun: impl Fn(&str) -> bool) -> Value {
    let mut admitted: Vec<Vec<String>> = Vec::new();
    let waves = app.status().column("wave");
    for stage in 1..=waves
        .split(' ')
        .map(|wave| wave.parse().unwrap())
        .max()
        .unwrap()
    {
        let stage: usize = stage;
        app.call(&format!("promote --to {stage}")).spawn().finish();
        let status = app.status();
        let mut begun = status.names(|store| has_begun(store["name"].as_str().unwrap()));
        begun.retain(|store| !admitted.concat().contains(store));
        admitted.push(begun);
        if status["phase"] == "halted" {
            break;
        }
    }
    let status = app.status();
    json!({"admitted": admitted, "end": status["phase"], "stage": status["stage"]})
}

fn writes(cluster: &Cluster, user: User) -> usize {
    cluster
        .audit(user)
        .iter()
        .filter(|entry| entry.is_write())
        .count()
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn the_same_rollout_admits_the_same_stores_in_the_same_stages_and_halts_at_the_same_one() {
    let cluster = Cluster::start(12);
    let app = App::new(&cluster, "pos");
    app.write(
        "pos.yaml",
        &deployment("pos", "resources: {requests: {cpu: '1'}}", ""),
    );
    app.ok("start -f pos.yaml --stages all");
    app.ok("promote --to all");
    grant(&cluster, User::Viewer, "viewer");
    grant_neighbours(&cluster, User::Viewer);
    let viewer = app.as_user(User::Viewer);

    // One store has no room for the next release, one none for a surge, one is away and one is held.
    cluster.create("default", &squatter(3, "2500m"));
    cluster.create("default", &squatter(4, "1500m"));
    cluster.offline(&[&store(5)]);
    app.ok("hold --nodes store-0006");
    app.write(
        "pos.yaml",
        &deployment("pos", "resources: {requests: {cpu: '2'}}", "").replace("pos:1", "pos:2"),
    );
    let spec = "{manifest: pos.yaml, stages: [1, 3, 6, all], minUptime: off, maxFailed: 0}";
    app.write(
        "rollout.yaml",
        &format!(
            "{{apiVersion: rollwave.dev/v1, kind: Rollout, metadata: {{name: pos}}, spec: {spec}}}"
        ),
    );

    let sound = viewer.bare("rehearse rollout.yaml -o json").ok().json();
    assert_eq!(
        (&sound["given"], &sound["notServing"]),
        (&json!(9), &json!(0))
    );
    assert_eq!(sound["gaps"]["stores"], json!(["store-0004"]));
    viewer
        .bare("rehearse rollout.yaml")
        .ok()
        .says("1 store (store-0005): offline")
        .says("held by")
        .says("blocked: ");
    assert_eq!(app.status()["release"], 1);
    app.bare("apply rollout.yaml").ok();
    let has = |tag: &'static str| {
        let app = app.clone();
        move |store: &str| app.started_on(tag).iter().any(|it| it == store)
    };
    assert_eq!(as_rehearsed(&sound), for_real(&app, has("2")));

    app.ok("start --image pos:3 --max-in-flight 1");
    let late = app.status().names(|store| store["wave"] == 3);
    cluster.label(&late[1], "example.com/model", Some("old"));
    cluster.crash(&late[1], "3");
    let faulty = rehearse(&viewer, "--fail label:example.com/model=old");
    assert_eq!(
        (&faulty["end"], &faulty["halt"]["stage"]),
        (&json!("halted"), &json!(3))
    );
    assert_eq!(as_rehearsed(&faulty), for_real(&app, has("3")));
    assert_eq!(
        faulty["failed"],
        json!(app.status().names(|store| store["state"] == "failing"))
    );
    app.exits(STOPPED, "promote --to all");

    viewer
        .exits(USAGE, "rehearse --fail zone:nort")
        .says("no zone nort");
    viewer.exits(USAGE, "rehearse --after 2h").says("--fail");
    assert_eq!(writes(&cluster, User::Viewer), 0);
    let before = writes(&cluster, User::Admin);
    app.bare("rehearse rollout.yaml --offline all").ok();
    assert_eq!(writes(&cluster, User::Admin), before);
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn a_viewer_rehearses_a_stack_with_secrets_on_groups_of_nodes() {
    let cluster = Cluster::start(8);
    for number in 1..=8 {
        cluster.label(
            &store(number),
            "example.com/shop",
            Some(&format!("shop-{}", number.div_ceil(2))),
        );
        cluster.add_volumes(&store(number), 1);
    }
    let app = App::new(&cluster, "pos");
    let shop = |tag: &str| {
        [
            secret("db", "sesame"),
            database("1"),
            Migration::of(tag).yaml(),
            till(tag, PROBE),
        ]
    };
    let file = |app: &App, tag: &str| {
        app.stack(&shop(tag));
        let spec = "{manifest: pos.yaml, storeLabel: example.com/shop, stages: [1, 2, all], minUptime: off}";
        app.write("rollout.yaml", &format!("{{apiVersion: rollwave.dev/v1, kind: Rollout, metadata: {{name: pos}}, spec: {spec}}}"));
    };
    let has_run = |image: &'static str| {
        let cluster = &cluster;
        move |shop: &str| {
            cluster
                .started()
                .iter()
                .any(|run| run.namespace == format!("pos-{shop}") && run.images[0] == image)
        }
    };
    grant(&cluster, User::Viewer, "viewer");
    grant_stacks(&cluster, User::Viewer, "viewer");
    let viewer = app.as_user(User::Viewer);

    file(&app, "1");
    let install = viewer.bare("rehearse rollout.yaml -o json").ok().json();
    app.bare("apply rollout.yaml").ok();
    assert_eq!(as_rehearsed(&install), for_real(&app, has_run("migrate:1")));

    file(&app, "2");
    viewer
        .bare("rehearse rollout.yaml")
        .ok()
        .says("It ends complete")
        .says("warning, in the rehearsal: ")
        .says("every secret value counts as changed");
    app.bare("apply rollout.yaml").ok();
    let second = app.status().names(|store| store["wave"] == 2).remove(0);
    for number in 1..=8_usize {
        if second == format!("shop-{}", number.div_ceil(2)) {
            cluster.crash(&store(number), "2");
        }
    }
    let faulty = rehearse(&viewer, &format!("--fail {second}"));
    assert_eq!(faulty["end"], "halted");
    assert_eq!(as_rehearsed(&faulty), for_real(&app, has_run("migrate:2")));
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn an_adoption_is_rehearsed_with_its_hand_back() {
    let cluster = Cluster::start(4);
    let (tills, menus) = (App::new(&cluster, "till"), App::new(&cluster, "menu"));
    run_daemon_set(&cluster, "till", "");
    run_deployment(&cluster, "menu", 4, crate::adoption::HOST_PORT);
    settled(&cluster, "daemonsets", "till", 4);
    settled(&cluster, "deployments", "menu", 4);
    tills.wait_for_tags("1 1 1 1");
    menus.wait_for_tags("1 1 1 1");

    for (app, workload) in [(&tills, "daemonset/till"), (&menus, "deployment/menu")] {
        let name = workload.split_once('/').unwrap().1;
        app.ok(&format!(
            "start --adopt {workload} --image {name}:2 --stages 1,all"
        ));
        let faulty = rehearse(app, "--fail all");
        assert_eq!(
            (&faulty["end"], &faulty["given"], &faulty["notServing"]),
            (&json!("halted"), &json!(1), &json!(1))
        );
        assert_eq!(faulty["outages"]["lasting"], json!([]), "{faulty}");

        let sound = rehearse(app, "");
        assert_eq!(sound["gaps"]["stores"].as_array().unwrap().len(), 4);
        assert_eq!(
            as_rehearsed(&sound),
            for_real(app, |store| app
                .started_on("2")
                .iter()
                .any(|it| it == store))
        );
    }
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn the_console_plays_it_marked_as_simulated_and_its_keys_change_only_the_speed() {
    let cluster = Cluster::start(5);
    let app = App::installed(&cluster, "pos", "--stages 1,all");
    app.ok("start --image pos:2 --soak 5h");
    let before = writes(&cluster, User::Admin);

    let program = Program::new(harness::support::rollwave()).args([
        "rehearse",
        "pos",
        "-n",
        "retail",
        "--console",
    ]);
    let mut console = program
        .env("KUBECONFIG", cluster.kubeconfig(User::Admin))
        .spawn();
    console.wait_for_text("simulated");
    console.wait_for_text("10 seconds a second");
    console.send("<<");
    console.wait_for_text("stopped");
    // With time stopped, only skipping from moment to moment can bring a store this far.
    harness::wait_for("the first store", || {
        console.send(".");
        console.text().contains("1 updated")
    });
    console.send("U");
    console.wait_for_text("read-only");
    console.send(">>>>>>");
    console.wait_for_text("nothing more happens");
    console.wait_for_text("5 updated");
    console.send("q");
    assert!(console.wait_for_exit().success());

    assert_eq!(writes(&cluster, User::Admin), before);
    assert_eq!(app.status()["phase"], "planned");
}
