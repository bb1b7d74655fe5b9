//! `--as` and `--as-group`.

use std::fs;

use harness::support::{App, Call, ERROR, NAMESPACE, USAGE};
use harness::{Cluster, Program, User, keys, wait_for};
use serde_json::{Value, json};

const AS_ANN: &str = "--as ann --as-group system:masters";

pub fn holds_for_commands_completions_and_the_consoles_other_contexts(cluster: &Cluster) {
    let app = App::new(cluster, "pos");
    commands(cluster, &app);
    completions(cluster);
    console(cluster);
}

fn commands(cluster: &Cluster, app: &App) {
    app.ok(&format!("start --image pos:1 {AS_ANN}"));
    assert_eq!(app.events("start")[0]["by"], "ann");
    app.exits(ERROR, "status --as ann")
        .says("you lack the right to list");
    app.bare("--as-group system:masters list --as ann --as-group tills")
        .ok();
    app.bare("--as-group tills --as ann list --as-group system:masters")
        .ok();
    app.exits(ERROR, "status --as-group system:masters")
        .says("pass --as");
    app.call("status")
        .flag("--as", "")
        .exits(USAGE)
        .says("the name is empty");
    app.as_user(User::Guest)
        .exits(ERROR, "status --as admin")
        .says("you lack the right to impersonate users");

    // As in kubectl, each flag replaces its own field of the kubeconfig.
    let user =
        json!({"token": cluster.token(User::Admin), "as": "bob", "as-groups": ["system:masters"]});
    let bob = app.through(&cluster.custom_kubeconfig(json!({}), &user));
    bob.ok("pause --as ann");
    assert_eq!(app.events("pause")[0]["by"], "ann");
    bob.exits(ERROR, "status --as-group tills")
        .says("you lack the right to list");
}

fn completions(cluster: &Cluster) {
    let offered = |flags: &str| {
        let call = Call::new(
            cluster.dir(),
            &format!("-- rollwave -n {NAMESPACE} {flags} status p"),
        );
        call.env("KUBECONFIG", cluster.kubeconfig(User::Admin))
            .env("ROLLWAVE_COMPLETE", "fish")
            .ok()
            .text()
    };
    // On a busy machine completion gives up, as it should.
    wait_for("a master to be offered the rollout", || {
        offered(AS_ANN).trim() == "pos"
    });
    assert_eq!(offered("--as ann"), "");
}

fn console(cluster: &Cluster) {
    let mut kubeconfig: Value = fs::read_to_string(cluster.kubeconfig(User::Admin))
        .unwrap()
        .parse()
        .unwrap();
    let guest = json!({"name": "guest", "user": {"token": cluster.token(User::Guest)}});
    kubeconfig["users"].as_array_mut().unwrap().push(guest);
    let lobby = json!({"name": "lobby", "context": {"cluster": "test", "user": "guest"}});
    kubeconfig["contexts"].as_array_mut().unwrap().push(lobby);
    fs::write(cluster.dir().join("contexts"), kubeconfig.to_string()).unwrap();

    let words = [
        "console",
        "pos",
        "-n",
        NAMESPACE,
        "--kubeconfig",
        "contexts",
        "--as",
        "ann",
    ];
    let program = Program::new(env!("CARGO_BIN_EXE_rollwave"))
        .args(words)
        .args(["--as-group", "system:masters"]);
    let console = program.cwd(cluster.dir()).spawn();
    console.wait_for_text("? help");
    console.send("o/lobby");
    console.wait_for_text("▸ context   lobby");
    console.send(keys::ENTER);
    console.wait_for_text("impersonate");
}
