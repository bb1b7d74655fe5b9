//! Whatever kubeconfig works with kubectl works here, or gets a message with the real cause.

mod as_kubectl;
mod impersonation;
mod pki;

use std::fs;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use harness::support::{App, Call, ERROR, NAMESPACE};
use harness::{Cluster, Program, User, Verdict, free_ports, wait_for};
use k8s_openapi::ByteString;
use serde_json::{Value, json};

/// A user whose helper is this shell script, run in the cluster's folder. `give TOKEN` prints a credential.
fn helper(cluster: &Cluster, script: &str) -> Value {
    let give =
        r#"give() { echo "{\"kind\":\"ExecCredential\",\"status\":{\"token\":\"$1\"$2}}"; }"#;
    json!({"exec": {
        "apiVersion": "client.authentication.k8s.io/v1",
        "command": "/bin/sh",
        "args": ["-c", format!("{give}\ncd \"$FOLDER\"\n{script}")],
        "env": [{"name": "FOLDER", "value": cluster.dir()}],
        "interactiveMode": "IfAvailable",
    }})
}

fn list(cluster: &Cluster, server: Value, user: &Value) -> Call {
    Call::new(cluster.dir(), "list").env("KUBECONFIG", cluster.custom_kubeconfig(server, user))
}

#[test]
#[ignore = "needs a control plane"]
fn each_kind_of_credential_and_route_works_or_names_its_cause() {
    let cluster = Cluster::start(1);
    merged_files(&cluster);
    certificates(&cluster);
    tokens_and_helpers(&cluster);
    proxies_and_names(&cluster);
    impersonation::holds_for_commands_completions_and_the_consoles_other_contexts(&cluster);
    as_kubectl::client_certificates_get_kubectls_verdict(&cluster);
    // This one is last, as the harness cannot reach the server afterwards.
    as_kubectl::server_certificates_get_kubectls_verdict(&cluster);
}

fn merged_files(cluster: &Cluster) {
    let empty = "apiVersion: v1\nkind: Config\nclusters: null\ncurrent-context: \"\"\n";
    let context =
        json!({"name": "shop", "context": {"cluster": "test", "user": "admin", "namespace": ""}});
    let admin = json!({"name": "admin", "user": {"token": cluster.token(User::Admin)}});
    let own = json!({"contexts": [context], "users": [admin], "current-context": "shop"});
    fs::write(cluster.dir().join("empty"), empty).unwrap();
    fs::write(cluster.dir().join("own"), own.to_string()).unwrap();
    // The last file has the server, and a current context that may do nothing.
    let files = format!(
        "missing::empty:own:{}",
        cluster.kubeconfig(User::Guest).display()
    );
    Call::new(cluster.dir(), "list")
        .env("KUBECONFIG", &files)
        .ok();
    Call::new(cluster.dir(), "list --context test")
        .env("KUBECONFIG", &files)
        .exits(ERROR)
        .says("you lack the right");
    Call::new(cluster.dir(), "list")
        .env("KUBECONFIG", "own")
        .exits(ERROR)
        .says("the kubeconfig has no cluster test");
}

fn certificates(cluster: &Cluster) {
    let read = |name: &str| fs::read_to_string(cluster.dir().join(name)).unwrap();
    let data = |name: &str| json!(ByteString(read(name).into_bytes()));
    list(
        cluster,
        json!({}),
        &json!({"client-certificate": "admin.crt", "client-key": "admin.key"}),
    )
    .ok();
    let inline = json!({"client-certificate-data": data("admin.crt"), "client-key-data": data("admin.key"), "token": ""});
    list(
        cluster,
        json!({"certificate-authority": "", "certificate-authority-data": data("ca.crt")}),
        &inline,
    )
    .ok();

    let status = json!({"status": {"clientCertificateData": read("admin.crt"), "clientKeyData": read("admin.key")}});
    fs::write(cluster.dir().join("credential"), status.to_string()).unwrap();
    list(cluster, json!({}), &helper(cluster, "/bin/cat credential")).ok();

    let with = |certificate: &str| {
        list(
            cluster,
            json!({}),
            &json!({"client-certificate": certificate, "client-key": "admin.key"}),
        )
    };
    with("lost.crt").exits(ERROR).says("lost.crt");
}

fn tokens_and_helpers(cluster: &Cluster) {
    let token = cluster.token(User::Admin);
    let fails = |user: Value| list(cluster, json!({}), &user).exits(ERROR);
    fs::write(cluster.dir().join("token"), format!("{token}\n")).unwrap();
    list(cluster, json!({}), &json!({"tokenFile": "token"})).ok();
    fails(json!({"tokenFile": "lost-token"}))
        .says("cannot read the token file")
        .says("lost-token");
    fails(json!({"token": "wrong"})).says("did not accept your credentials");

    // A helper must not eat a manifest that is piped in.
    let script = format!("read -r line; echo \"$line$KUBERNETES_EXEC_INFO\" >> runs; give {token}");
    list(cluster, json!({}), &helper(cluster, &script))
        .stdin("a manifest\n")
        .ok();
    let only_run: Value = fs::read_to_string(cluster.dir().join("runs"))
        .unwrap()
        .parse()
        .unwrap();
    assert_eq!(only_run["spec"]["interactive"], false);
    fails(helper(cluster, "echo log in first >&2; exit 3"))
        .says("log in first")
        .says("/bin/sh failed");
    let garbled = fails(helper(cluster, "echo '{SECRET'"));
    assert!(
        !garbled
            .says("printed no ExecCredential")
            .text()
            .contains("SECRET")
    );
    fails(json!({"exec": {"command": "./lost-helper", "installHint": "Ask IT\nfor it"}}))
        .says("Ask IT for it");
}

fn proxies_and_names(cluster: &Cluster) {
    let (proxy, admin) = (
        cluster.proxy(),
        json!({"token": cluster.token(User::Admin)}),
    );
    let at = &proxy.address;
    list(
        cluster,
        json!({"proxy-url": format!("http://me:secret@{at}")}),
        &admin,
    )
    .env("NO_PROXY", "*")
    .ok();
    assert!(proxy.take_greetings().contains("Basic bWU6c2VjcmV0"));
    list(
        cluster,
        json!({"proxy-url": format!("socks5://{at}")}),
        &admin,
    )
    .ok();
    assert!(proxy.take_greetings().contains("SOCKS5"));
    let [closed] = free_ports();
    let dead = list(
        cluster,
        json!({"proxy-url": format!("http://me:secret@127.0.0.1:{closed}")}),
        &admin,
    )
    .exits(ERROR);
    assert!(
        !dead
            .says(&format!("through the proxy http://127.0.0.1:{closed}"))
            .text()
            .contains("secret")
    );

    // `127.1` is loopback to the resolver, but a mere name to the proxy rules and the certificate.
    let server = cluster.url().replace("127.0.0.1", "127.1");
    let named = || {
        list(
            cluster,
            json!({"server": server, "tls-server-name": "localhost"}),
            &admin,
        )
    };
    proxy.take_greetings();
    named()
        .env("HTTPS_PROXY", at)
        .env("NO_PROXY", "<local>,127.1,")
        .ok();
    list(cluster, json!({}), &admin).env("HTTPS_PROXY", at).ok();
    assert_eq!(proxy.take_greetings(), "");
    named()
        .env("https_proxy", at)
        .env("no_proxy", ".shop.test,")
        .ok();
    assert!(proxy.take_greetings().contains("CONNECT 127.1:"));
    list(cluster, json!({"tls-server-name": "other.test"}), &admin)
        .exits(ERROR)
        .says("set tls-server-name");
}

/// A server that takes only the newest token, `t1`, `t2`…, which is also in the file `newest`.
#[derive(Clone)]
struct Issuer {
    serial: Arc<AtomicUsize>,
    file: PathBuf,
}

impl Issuer {
    /// Revokes the token before every write to a Deployment that follows one that went through.
    fn start(cluster: &Cluster) -> (Self, Value) {
        let issuer = Self {
            serial: Arc::default(),
            file: cluster.dir().join("newest"),
        };
        issuer.revoke();
        let (this, written) = (issuer.clone(), Mutex::new(false));
        let url = cluster.gateway(move |request| {
            let mut written = written.lock().unwrap();
            let is_update = request.method == "PUT" && request.path.contains("/deployments/");
            if is_update && std::mem::take(&mut *written) {
                this.revoke();
            }
            if request.token != this.newest() {
                return Verdict::Refuse(401);
            }
            *written |= is_update;
            Verdict::Pass
        });
        (issuer, json!({"server": url}))
    }

    fn newest(&self) -> String {
        format!("t{}", self.serial.load(Ordering::SeqCst))
    }

    fn revoke(&self) {
        self.serial.fetch_add(1, Ordering::SeqCst);
        fs::write(&self.file, self.newest() + "\n").unwrap();
    }
}

#[test]
#[ignore = "needs a control plane"]
fn a_token_is_renewed_in_mid_rollout_and_only_the_first_sign_in_may_use_the_terminal() {
    let cluster = Cluster::start(2);
    let app = App::installed(&cluster, "pos", "--stages all");
    let (issuer, server) = Issuer::start(&cluster);
    let users = [
        json!({"tokenFile": "newest"}),
        helper(&cluster, "read -r token < newest; give $token"),
    ];
    for (tag, user) in [2, 3].into_iter().zip(&users) {
        app.ok(&format!("start --image pos:{tag} --max-in-flight 1"));
        let before = issuer.newest();
        app.through(&cluster.custom_kubeconfig(server.clone(), user))
            .ok("promote --to all");
        assert_ne!(issuer.newest(), before);
        app.wait_for_tags(&format!("{tag} {tag}"));
    }
    assert_eq!(app.story(1), "+1 +2 -1 +3 -2");

    let soon = jiff::Timestamp::now() + jiff::SignedDuration::from_secs(6);
    let script = format!(
        "echo >> expiries; read -r token < newest; give $token ',\"expirationTimestamp\":\"{soon}\"'"
    );
    let driver = app
        .through(&cluster.custom_kubeconfig(server.clone(), &helper(&cluster, &script)))
        .call("run")
        .spawn();
    let lines = |file: &str| {
        fs::read_to_string(cluster.dir().join(file))
            .unwrap_or_default()
            .lines()
            .count()
    };
    wait_for("a renewal at the expiry, with no refusal", || {
        lines("expiries") >= 2
    });
    driver.kill();

    let script = "if [ -e asked ]; then
          echo NOISE >&2; echo NOISE > /dev/tty; read -r key < /dev/tty; read -r key; echo >> renewals
        else printf 'PIN: ' >&2; read -r pin; [ \"$pin\" = 1234 ] || exit 1; : > asked; fi
        [ -e locked ] && exit 1
        read -r token < newest; give $token";
    let program =
        Program::new(env!("CARGO_BIN_EXE_rollwave")).args(["console", "pos", "-n", NAMESPACE]);
    let mut console = program
        .env(
            "KUBECONFIG",
            cluster.custom_kubeconfig(server, &helper(&cluster, script)),
        )
        .spawn();
    console.wait_for_text("PIN:");
    console.send("1234\r");
    console.wait_for_text("pos:3");
    issuer.revoke();
    app.ok("start --image pos:4");
    wait_for("the helper to run again", || lines("renewals") > 0);
    console.wait_for_text("pos:4");
    assert!(!String::from_utf8_lossy(&console.raw()).contains("NOISE"));

    app.write("locked", "");
    issuer.revoke();
    console.wait_for_text("stale");
    fs::remove_file(cluster.dir().join("locked")).unwrap();
    console.wait_for_no_text("stale");
    console.send("q");
    assert!(console.wait_for_exit().success());
}
