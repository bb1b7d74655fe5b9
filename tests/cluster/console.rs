//! Finding out why a store fails, and moving between clusters, without a second terminal.

use harness::support::{App, NAMESPACE, deployment};
use harness::{Cluster, Program, User, keys, store};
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
    console.send("L");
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
