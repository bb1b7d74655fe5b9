//! Finding out why a store fails, and moving between clusters, without a second terminal.

use std::net::TcpListener;

use harness::support::{App, NAMESPACE, Placed, deployment};
use harness::{Cluster, Program, Signal, Terminal, User, keys, store};
use serde_json::{Value, json};

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn a_stores_events_conditions_and_logs_are_shown_and_cannot_drive_the_terminal() {
    let cluster = Cluster::start(1);
    let app = App::installed(&cluster, "pos", "--stages all");
    let printed = app.ok("logs --node store-0001 --previous");
    assert!(
        !printed
            .says("previous run of")
            .says("till 3 timed out")
            .text()
            .contains('\x1b')
    );
    assert!(
        !app.ok("logs --node store-0001 --grep listen")
            .text()
            .contains("till 3")
    );
    app.exits(2, "logs --node store-0001 --container none")
        .says("no such container");

    let about = json!({"kind": "Node", "name": store(1)});
    let event = json!({"apiVersion": "v1", "kind": "Event", "metadata": {"name": "reboot"}, "involvedObject": about, "reason": "Rebooted"});
    cluster.create("default", &event);
    let console = app.on_terminal("console");
    console.wait_for_text("? help");
    console.resize(100, 50);
    console.send(keys::ENTER);
    for words in ["Node Rebooted", "Pod Scheduled", "Ready              True"] {
        console.wait_for_text(words);
    }
    console.send("y");
    for words in [
        "Deployment pos-store-0001",
        "apiVersion: apps/v1",
        "kind: Deployment",
    ] {
        console.wait_for_text(words);
    }
    assert!(!console.text().contains("managedFields"));
    for kind in ["Pod", "Node"] {
        console.send(keys::TAB);
        console.wait_for_text(&format!("kind: {kind}"));
    }
    console.send("qe");
    console.wait_for_text("Deployment ScalingReplicaSet");
    console.send("qL");
    console.wait_for_text("till 3 timed out");
    cluster.log(
        &store(1),
        (1..=20_000).map(|number| format!("sale {number} done")),
    );
    console.wait_for_text("sale 20000 done");
    console.wait_for_text("15003 lines dropped");
    assert!(!String::from_utf8_lossy(&console.raw()).contains("\x1b]0;"));
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn the_picker_reaches_workloads_and_contexts_and_a_read_only_context_stays_so() {
    let cluster = Cluster::start(2);
    let app = App::installed(&cluster, "pos", "--stages all");
    cluster.apply(NAMESPACE, &deployment("web", "", ""));
    let mut kubeconfig: Value = std::fs::read_to_string(cluster.kubeconfig(User::Admin))
        .unwrap()
        .parse()
        .unwrap();
    let contexts = kubeconfig["contexts"].as_array_mut().unwrap();
    let user = contexts[0]["context"]["user"].clone();
    contexts.push(json!({"name": "prod-eu", "context": {"cluster": "test", "user": user, "namespace": NAMESPACE}}));
    contexts.push(json!({"name": "broken", "context": {"cluster": "none", "user": user}}));
    app.write("contexts", &kubeconfig.to_string());
    app.write("config.toml", "[contexts.\"prod-*\"]\nread-only = true\n");
    let words = [
        "console",
        "pos",
        "-n",
        NAMESPACE,
        "--kubeconfig",
        "contexts",
        "--config",
        "config.toml",
    ];
    let mut console = Program::new(env!("CARGO_BIN_EXE_rollwave"))
        .args(words)
        .cwd(cluster.dir())
        .spawn();
    let open = |search: &str, name: &str| {
        console.send(format!("o/{search}"));
        console.wait_for_text(name);
        console.send(keys::ENTER);
    };
    console.wait_for_text("? help");
    open("dweb", "▸ workload  deployment/web");
    console.wait_for_text("retail  deployment/web");
    open("broken", "▸ context   broken");
    console.wait_for_text("cannot use the context broken");
    console.send("\x1b");
    console.wait_for_no_text("cannot use");
    open("prdeu", "▸ context   prod-eu");
    console.wait_for_text("prod-eu  retail/pos");
    console.send("b");
    console.wait_for_text("the context prod-eu is read-only");
    open("default", "▸ namespace default");
    console.wait_for_text("prod-eu  default");
    console.wait_for_text("read-only");

    console.send(keys::CTRL_C);
    console.wait_for_exit();
    console.wait_for("the terminal to be restored", |_| console.is_restored());
    let written = String::from_utf8_lossy(&console.raw()).into_owned();
    assert_eq!(
        ["\x1b[22;2t", "\x1b[23;2t"].map(|code| written.matches(code).count()),
        [1, 1]
    );
}

/// The console on one store, whose city would do harm in a shell line, with these commands in its config.
fn with_commands(cluster: &Cluster, commands: &str) -> Terminal {
    let app = App::new(cluster, "pos");
    app.write(
        "stores.csv",
        "node,city name\nstore-0001,$(touch spliced); `touch spliced`\n",
    );
    App::installed(cluster, "pos", "--stages all --inventory stores.csv");
    app.write("config.toml", commands);
    let console = Program::new(env!("CARGO_BIN_EXE_rollwave"))
        .args(["console", "pos", "-n", NAMESPACE, "--config", "config.toml"])
        .env("KUBECONFIG", cluster.kubeconfig(User::Admin))
        .cwd(cluster.dir())
        .spawn();
    console.wait_for_text("? help");
    console
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn a_users_command_gets_the_store_in_its_environment_and_every_key_until_it_ends() {
    let cluster = Cluster::start(1);
    let console = with_commands(
        &cluster,
        r#"[commands.ask]
        key = "1"
        run = ["sh", "-c", 'echo "$ROLLWAVE_STORE in $ROLLWAVE_DATA_CITY_NAME?"; read word; echo "heard $word"']
        [commands.missing]
        key = "2"
        run = ["no-such-program"]
        read-only = true"#,
    );
    console.send("1");
    console.wait_for_text("y run");
    console.send("y");
    console.wait_for_text("store-0001 in $(touch spliced); `touch spliced`?");
    assert!(console.is_restored());
    console.send(format!("quit Up{}", keys::ENTER));
    console.wait_for_text("heard quit Up");
    console.wait_for_text("Press any key to return");
    console.send("q");
    console.wait_for_text("? help");
    assert!(!cluster.dir().join("spliced").exists());

    console.send("2");
    console.wait_for_text("no-such-program was not found");
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn ctrl_c_ends_only_a_users_command_and_sigterm_ends_both_and_restores_the_terminal() {
    let cluster = Cluster::start(1);
    let mut console = with_commands(
        &cluster,
        r#"commands.stay = {key = "1", run = ["sh", "-c", "stty -echo; echo staying; exec cat"], read-only = true}"#,
    );
    console.send("1");
    console.wait_for_text("staying");
    console.send(keys::CTRL_C);
    console.wait_for_text("SIGINT");
    console.send(" ");
    console.wait_for_text("? help");

    console.send("1");
    console.wait_for("a second run", |screen| {
        screen.matches("staying").count() == 2
    });
    console.signal(Signal::TERM);
    assert!(console.wait_for_exit().success());
    assert!(console.is_restored());
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn a_zone_failover_shows_before_and_after_to_a_console_that_is_not_the_guard() {
    let cluster = Cluster::start(10);
    let web = Placed::new(&cluster, "web", 2, "");
    web.place("--only-zones east");
    web.place("--one-zone --only-zones east,west --failover-after 3s");
    let console = Program::new(env!("CARGO_BIN_EXE_rollwave"))
        .args(["console", "deployment/web", "-n", NAMESPACE])
        .env("KUBECONFIG", cluster.kubeconfig(User::Admin))
        .spawn();
    console.wait_for_text("▸east");
    cluster.offline(&["east"]);
    console.wait_for_text("Zone east cannot serve: nothing moves it until D drives.");
    assert!(String::from_utf8_lossy(&console.raw()).contains("ZONE DOWN east"));

    let _driver = web.app.bare("run").spawn();
    console.wait_for_text("and is now in west");
    console.wait_for_text("▸west");
    console.send("e");
    console.wait_for_text("ZoneFailover: the zone east has not served");
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn a_console_on_one_rollout_loads_the_others_to_show_every_store_against_each() {
    let cluster = Cluster::start(2);
    let pos = App::installed(&cluster, "pos", "--stages all");
    App::new(&cluster, "scale").ok("start --image scale:7 --stages all");
    let console = pos.on_terminal("console");
    console.wait_for_text("? help");
    console.send("A");
    console.wait_for_text("2 stores in 2 rollouts");
    console.wait_for_text("store-0002   ● updated 1   · waiting not serving");
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn a_store_whose_log_is_out_of_reach_says_so_and_the_other_marked_logs_go_on() {
    let cluster = Cluster::start(2);
    let app = App::installed(&cluster, "pos", "--stages all");
    // The first store's kubelet hangs up on every caller.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || listener.incoming().for_each(drop));
    let endpoint = json!({"status": {"daemonEndpoints": {"kubeletEndpoint": {"Port": port}}}});
    cluster.offline(&[&store(1)]);
    cluster.patch("nodes", "", &format!("{}/status", store(1)), &endpoint);
    let console = app.on_terminal("console");
    console.wait_for_text("? help");
    console.send("*L");
    console.wait_for_text("store-0001  (no log: ");
    cluster.log(&store(2), ["sale 7 done".to_owned()]);
    console.wait_for_text("store-0002  sale 7 done");
}
