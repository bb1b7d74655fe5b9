//! `apply`, `diff` and `export`.

use std::fs;

use harness::support::{App, DIFFERS, STOPPED, USAGE, deployment};
use harness::{Cluster, User};
use serde_json::json;

use crate::access::grant;

/// Writes the files into a folder, which the paths are relative to.
fn write_files(cluster: &Cluster, image: &str, lines: &str) {
    let folder = cluster.dir().join("git");
    fs::create_dir_all(&folder).unwrap();
    let head = "apiVersion: rollwave.dev/v1\nkind: Rollout\nmetadata: {name: pos, namespace: retail}\nspec:";
    let spec = format!(
        "manifest: pos.yaml\ninventory: stores.csv\nimage: {image}\nminUptime: off\n{lines}"
    );
    let env = "env: [{name: CITY, value: '${store.data.city}'}]";
    for (file, text) in [
        (
            "rollout.yaml",
            format!("{head}\n  {}\n", spec.replace('\n', "\n  ")),
        ),
        ("pos.yaml", deployment("pos", env, "")),
        (
            "stores.csv",
            "node,city\nstore-0001,Ulm\nstore-0002,Köln\nstore-0003,Oslo\n".to_owned(),
        ),
    ] {
        fs::write(folder.join(file), text).unwrap();
    }
}

const APPLY: &str = "apply git/rollout.yaml";
const DIFF: &str = "diff git/rollout.yaml";

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn a_file_starts_a_release_changes_its_policy_and_does_not_bring_back_a_rollback() {
    let cluster = Cluster::start(3);
    let app = App::new(&cluster, "pos");
    grant(&cluster, User::Viewer, "viewer");
    let viewer = app.as_user(User::Viewer);
    write_files(&cluster, "pos:1", "stages: [1, all]");
    viewer.bare(DIFF).exits(DIFFERS).says("Start release 1");
    assert!(app.objects("configmaps").is_empty());
    app.bare(APPLY).ok();
    app.ok("promote --to all");
    viewer.bare(DIFF).ok();

    write_files(&cluster, "pos:2", "stages: [1, all]\nsoak: 1h");
    viewer
        .bare(DIFF)
        .exits(DIFFERS)
        .says("image: pos:2")
        .says("soak: off -> 1h");
    assert_eq!(
        app.bare(APPLY).words("-o json").ok().json()["created"],
        true
    );
    app.ok("promote --to 1");

    let pods = app.pods();
    write_files(
        &cluster,
        "pos:2",
        "stages: [1, all]\nsoak: 2h\nmaxFailed: 1",
    );
    viewer.bare(DIFF).exits(DIFFERS).says("make no release");
    let applied = app.bare("apply -f git/rollout.yaml -o json").ok().json();
    assert_eq!(
        [&applied["release"], &applied["created"]],
        [&json!(2), &json!(false)]
    );
    app.ok("run --once");
    assert_eq!(app.pods(), pods);
    assert_eq!(app.status()["policy"]["soak"], "2h");
    app.ok("history")
        .says("max-failed: 2% -> 1; soak: 1h -> 2h");
    assert_eq!(
        app.events("policy")[0]["changes"][1],
        json!({"key": "soak", "before": "1h", "after": "2h"})
    );

    app.ok("rollback");
    app.bare(APPLY)
        .exits(STOPPED)
        .says("rolled back")
        .says("--again");
    viewer.bare(DIFF).exits(DIFFERS).says("rolled back");
    assert_eq!(app.status()["release"], 2);
    app.bare(APPLY)
        .words("--again")
        .ok()
        .says("Start release 3");
    assert!(
        cluster
            .audit(User::Viewer)
            .iter()
            .all(|entry| !entry.is_write())
    );
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn what_only_the_cluster_can_refuse_gets_the_line_of_its_key_and_writes_nothing() {
    let cluster = Cluster::start(3);
    let app = App::new(&cluster, "pos");
    for (line, error) in [
        (
            "approve: 7",
            "git/rollout.yaml:9: approve 7: it takes a stage's ordinal",
        ),
        (
            "cover: cty",
            "git/rollout.yaml:9: cover: no store has the label cty",
        ),
        (
            "wave: 1=store-0009",
            "git/rollout.yaml:9: wave 1=store-0009: the fleet has no store",
        ),
        (
            "dropColumn: city",
            "git/rollout.yaml:9: dropColumn city: the release uses",
        ),
        (
            "saok: 1h",
            "git/rollout.yaml:9: spec has no key `saok`; did you mean soak?",
        ),
    ] {
        write_files(&cluster, "pos:1", line);
        app.bare(APPLY).exits(USAGE).says(error);
        app.bare(DIFF).exits(USAGE).says(error);
    }
    write_files(&cluster, "pos:1", "");
    let file = cluster.dir().join("git/rollout.yaml");
    fs::write(
        &file,
        fs::read_to_string(&file)
            .unwrap()
            .replace("retail", "billing"),
    )
    .unwrap();
    app.bare(APPLY)
        .exits(USAGE)
        .says("rollout.yaml:3: the file is for the namespace billing");
    assert!(app.objects("configmaps").is_empty());
}

#[test]
#[ignore = "needs a Kubernetes control plane: run tests/run"]
fn an_export_of_what_flags_and_set_made_differs_in_nothing_and_overwrites_nothing() {
    let cluster = Cluster::start(3);
    write_files(&cluster, "pos:1", "");
    let app = App::new(&cluster, "pos");
    app.ok("start -f git/pos.yaml --inventory git/stores.csv --stages 1,all --wave 1=data:city=Oslo --max-failed 1");
    app.ok("promote --to all");
    app.ok("start --image pos:2 --env MODE=on");
    app.ok("promote --to all");
    app.ok("set --nodes store-0002 city=Bonn");

    app.exits(USAGE, "export git").says("nothing was written");
    assert!(!cluster.dir().join("git/manifest.yaml").exists());
    app.ok("export out/pos");
    let text = fs::read_to_string(cluster.dir().join("out/pos/rollout.yaml")).unwrap();
    assert!(
        text.contains("1=data:city=Oslo") && text.contains("maxFailed: 1"),
        "{text}"
    );
    app.bare("diff out/pos/rollout.yaml").ok();
    app.bare("apply out/pos/rollout.yaml")
        .ok()
        .says("already this");
    app.ok("export git --overwrite");
    app.bare(DIFF).ok();
}
