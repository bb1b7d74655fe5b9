//! What `release/build` makes. `tests/run` builds it, and names its folder in `ROLLWAVE_RELEASE`.

#![allow(clippy::unwrap_used, clippy::expect_used)]

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use harness::support::{App, Call, NAMESPACE, Status, project_file};
use harness::{Cluster, Options, User, wait_within};
use serde_json::{Value, json};
use tempfile::TempDir;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const PATIENCE: Duration = Duration::from_mins(3);

fn folder() -> PathBuf {
    let folder = std::env::var_os("ROLLWAVE_RELEASE");
    folder
        .expect("ROLLWAVE_RELEASE names what release/build has made")
        .into()
}

fn name() -> String {
    let arch = if cfg!(target_arch = "aarch64") {
        "arm64"
    } else {
        "amd64"
    };
    format!("rollwave-{VERSION}-linux-{arch}")
}

fn shell(dir: &Path, line: &str) -> Call {
    let call = Call::of(Path::new("/bin/bash"), dir, "").flag("-c", line);
    call.env("PATH", "/usr/sbin:/usr/bin:/sbin:/bin")
}

fn unpack(ending: &str) -> TempDir {
    let dir = TempDir::new().unwrap();
    let file = folder().join(name() + ending);
    shell(dir.path(), "tar --extract --file \"$FILE\"")
        .env("FILE", file)
        .ok();
    dir
}

#[test]
#[ignore = "needs a release: run tests/run"]
fn every_file_has_its_checksum_and_the_krew_manifest_leads_to_the_binary() {
    let checked = shell(&folder(), "sha256sum --check SHA256SUMS").ok().text();
    assert_eq!(
        checked.lines().count() + 1,
        fs::read_dir(folder()).unwrap().count()
    );

    let manifest = fs::read_to_string(folder().join("rollwave.yaml")).unwrap();
    let manifest: Value = serde_saphyr::from_str(&manifest).unwrap();
    assert_eq!(manifest["spec"]["version"], format!("v{VERSION}"));
    let platform = &manifest["spec"]["platforms"][0];
    let [sum, uri] = ["sha256", "uri"].map(|field| platform[field].as_str().unwrap());
    let line = format!("{sum}  {}", uri.rsplit('/').next().unwrap());
    let sums = fs::read_to_string(folder().join("SHA256SUMS")).unwrap();
    assert!(sums.lines().any(|it| it == line), "{line} is not in {sums}");

    let unpacked = unpack(".tar.gz");
    let files = platform["files"].as_array().unwrap();
    let paths: Vec<PathBuf> = files
        .iter()
        .map(|it| unpacked.path().join(it["from"].as_str().unwrap()))
        .collect();
    assert!(paths.iter().all(|path| path.is_file()));
    assert!(
        paths
            .iter()
            .any(|path| path.ends_with(platform["bin"].as_str().unwrap()))
    );
}

#[test]
#[ignore = "needs a release: run tests/run"]
fn the_archive_has_completions_that_work_a_page_for_each_verb_and_this_versions_changes() {
    let unpacked = unpack(".tar.gz");
    let root = unpacked.path().join(name());
    let complete = "PATH=$PWD:$PATH; source completions/rollwave.bash; COMP_WORDS=(rollwave rehe); COMP_CWORD=1; \
                    _clap_complete_rollwave rollwave rehe; echo \"${COMPREPLY[@]}\"";
    assert_eq!(shell(&root, complete).ok().text().trim(), "rehearse");

    let has =
        |file: &str, words: &str| fs::read_to_string(root.join(file)).unwrap().contains(words);
    assert!(has("completions/_rollwave", "#compdef rollwave"));
    assert!(has("completions/rollwave.fish", "--command rollwave"));
    assert!(has("man/man1/rollwave-rehearse.1", "offline"));
    assert!(has("CHANGELOG.md", &format!("## {VERSION}\n")));
    assert!(has(
        "assets/driver/deployment.yaml",
        &format!("rollwave:{VERSION}\n")
    ));
}

#[test]
#[ignore = "needs a release, a control plane and root: run tests/run"]
fn the_binary_does_a_whole_rollout_from_a_root_that_has_nothing_else() {
    let cluster = Cluster::start(2);
    let app = App::new(&cluster, "pos");
    let unpacked = unpack(".tar.gz");
    let root = TempDir::new().unwrap();
    fs::copy(
        unpacked.path().join(name()).join("rollwave"),
        root.path().join("rollwave"),
    )
    .unwrap();
    fs::copy(cluster.dir().join("ca.crt"), root.path().join("ca.crt")).unwrap();
    let kubeconfig = json!({
        "clusters": [{"name": "it", "cluster": {"server": cluster.url(), "certificate-authority": "/ca.crt"}}],
        "users": [{"name": "it", "user": {"token": cluster.token(User::Admin)}}],
        "contexts": [{"name": "it", "context": {"cluster": "it", "user": "it", "namespace": NAMESPACE}}],
        "current-context": "it",
    });
    fs::write(root.path().join("kubeconfig"), kubeconfig.to_string()).unwrap();
    let inside = |words: &str| {
        shell(
            root.path(),
            &format!("chroot . /rollwave --kubeconfig /kubeconfig {words}"),
        )
        .ok()
    };

    inside("--version").says(VERSION);
    // It has no time zone files either.
    inside("start pos --image pos:1 --freeze 2001-01-01 --time-zone Europe/Oslo");
    inside("rehearse pos").says("It ends complete");
    inside("promote pos --to all");
    app.wait_for_tags("1 1");
}

#[test]
#[ignore = "needs a release and real kubelets: run tests/run as root"]
fn the_image_drives_a_rollout_from_inside_the_cluster_with_the_shipped_manifest_and_roles() {
    let options = Options {
        real_kubelets: true,
        ..Options::default()
    };
    let cluster = Cluster::start_with(2, options);
    let app = App::new(&cluster, "pos");
    cluster.push_image(&format!("rollwave:{VERSION}"), unpack(".image.tar").path());
    cluster.apply_file(NAMESPACE, project_file("assets/rbac/driver.yaml"));
    let binding = json!({
        "apiVersion": "rbac.authorization.k8s.io/v1",
        "kind": "ClusterRoleBinding",
        "metadata": {"name": "retail-rollwave-nodes"},
        "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "rollwave-nodes"},
        "subjects": [{"kind": "ServiceAccount", "namespace": NAMESPACE, "name": "rollwave-driver"}],
    });
    cluster.create("", &binding);
    cluster.apply_file(NAMESPACE, project_file("assets/driver/deployment.yaml"));
    let drivers = || cluster.list("pods", NAMESPACE, "app=rollwave-driver");
    wait_within(PATIENCE, "both drivers to be ready", || {
        let deployment = cluster
            .get("deployments", NAMESPACE, "rollwave-driver")
            .unwrap();
        deployment["status"]["readyReplicas"] == 2
    });

    // Neither `start` nor `status` drives.
    let release = |tag: &str, phase: &str| {
        app.ok(&format!(
            "start --image pos:{tag} --stages 1,all --every 1s --min-uptime 5s"
        ));
        Status::wait_for(
            phase,
            PATIENCE,
            || app.status(),
            |status| status["phase"] == phase,
        )
    };
    release("1", "complete");
    app.wait_for_tags("1 1");

    let lease = cluster.get("leases", NAMESPACE, "rollwave.pos").unwrap();
    let holder = lease["spec"]["holderIdentity"].as_str().unwrap().to_owned();
    let pods = drivers();
    let mut names = pods
        .iter()
        .map(|pod| pod["metadata"]["name"].as_str().unwrap());
    let leader = names.find(|name| holder.contains(name));
    cluster.delete(
        "pods",
        NAMESPACE,
        leader.unwrap_or_else(|| panic!("{holder} is no driver's pod")),
    );

    assert_eq!(release("2-crash", "halted")["failed"], 1);
    for pod in drivers() {
        assert_ne!(
            pod["status"]["containerStatuses"][0]["restartCount"], 1,
            "{pod}"
        );
    }
}
