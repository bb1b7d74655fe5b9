//! Good and bad input through the real binary, with no cluster. The cluster tests roll out `good/` and try `refused/`.

#![allow(clippy::unwrap_used, clippy::expect_used)]

mod installed;

use std::collections::BTreeSet;
use std::fs;
use std::net::TcpListener;
use std::path::PathBuf;

use harness::support::{Call, ERROR, Outcome, USAGE, project_file};

const NO_KUBECONFIG: &str = "no kubeconfig was found";

fn files(folder: &str) -> BTreeSet<PathBuf> {
    fs::read_dir(project_file("tests/inputs").join(folder))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect()
}

#[track_caller]
fn start(code: i32, flag: &str, value: impl AsRef<std::ffi::OsStr>) -> Outcome {
    let home = tempfile::tempdir().unwrap();
    Call::new(home.path(), "start pos")
        .flag(flag, value)
        .exits(code)
}

/// Each case is `FILE` or `FILE:LINE`, and a part of the cause. Every file in the folder needs one.
fn assert_refused(flag: &str, folder: &str, cases: &[(&str, &str)]) {
    let path = |place: &str| {
        project_file("tests/inputs")
            .join(folder)
            .join(place.split(':').next().unwrap())
    };
    assert_eq!(
        files(folder),
        cases.iter().map(|(place, _)| path(place)).collect()
    );
    for (place, cause) in cases {
        let outcome = start(USAGE, flag, path(place));
        outcome.says(&format!("{place}: ")).says(cause);
        assert_eq!(
            (outcome.stdout.as_str(), outcome.stderr.lines().count()),
            ("", 1),
            "{outcome}"
        );
    }
}

#[test]
fn a_bad_manifest_gets_its_file_line_and_cause() {
    let cases = [
        (
            "detail-as-number.yaml:9",
            "store details go only where text does",
        ),
        ("empty.yaml", "it is empty"),
        ("key-twice.yaml:9", "`env` is set twice, here and on line 8"),
        ("misspelt-field.yaml:12", "did you mean `imagePullPolicy`?"),
        ("no-workload.yaml", "only service/pos"),
        ("removed-api.yaml:1", "needs `apiVersion: apps/v1`"),
        ("tab.yaml:8", "tab"),
        ("two-workloads.yaml", "--workload"),
        ("unclosed-list.yaml:8", "["),
        ("unquoted-number.yaml:10", "put it in quotes"),
    ];
    assert_refused("-f", "bad/manifests", &cases);
    start(USAGE, "-f", "absent.yaml").says("absent.yaml: no such file");
}

#[test]
fn a_bad_inventory_gets_its_file_line_and_cause() {
    let cases = [
        ("column-twice.csv:1", "both named `city`"),
        ("no-header.csv:1", "add a header"),
        ("no-node.csv:2", "no node name"),
        ("store-twice.csv:4", "listed twice, here and on line 2"),
        ("unclosed-quote.csv:2", "quote"),
        ("unquoted-comma.csv:2", "quote any cell"),
    ];
    assert_refused("--inventory", "bad/inventories", &cases);
}

#[test]
fn a_bad_config_gets_its_file_line_and_cause() {
    let cases = [
        ("misspelt-key.toml:2", "max-in-flight"),
        ("quoted-boolean.toml:2", "expected a boolean"),
        ("shrinking-stages.toml:2", "stages are cumulative"),
        ("yaml.toml:1", "this file is TOML"),
    ];
    assert_refused("--config", "bad/configs", &cases);
}

#[test]
fn a_bad_flag_gets_its_name_and_cause() {
    for (flag, value, cause) in [
        ("--stages", "10,1", "cumulative"),
        ("--stages", "0,all", "at least one store"),
        ("--stages", "1,,all", "not a number of stores"),
        ("--fleet", "size in (large", "size"),
        ("--wave", "store-0001", "expected K=NODE"),
        ("--max-in-flight", "0", "from 1 up"),
        ("--max-failed", "101%", "up to 100%"),
        ("--deadline", "10", "such as 90s"),
        ("--env", "TILLS", "KEY=VALUE"),
        ("--namespace", "Retail", "namespace"),
    ] {
        start(USAGE, flag, value).says(flag).says(cause);
    }
}

#[test]
fn good_files_get_as_far_as_needing_a_cluster() {
    for (flag, folder) in [
        ("-f", "good/manifests"),
        ("--inventory", "good/inventories"),
        ("--config", "good/configs"),
    ] {
        for file in files(folder) {
            start(ERROR, flag, file).says(NO_KUBECONFIG);
        }
    }
    start(ERROR, "--config", project_file("config.example.toml")).says(NO_KUBECONFIG);
}

#[test]
fn a_cluster_that_cannot_be_reached_gets_a_plain_message() {
    let home = tempfile::tempdir().unwrap();
    let status = |flags: &str| {
        Call::new(home.path(), "status pos")
            .words(flags)
            .exits(ERROR)
    };
    status("").says(NO_KUBECONFIG).says("rollwave demo");
    status("--kubeconfig absent").says("cannot read the kubeconfig absent");

    // It hangs up on every caller.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let server = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || listener.incoming().for_each(drop));
    let kubeconfig = format!(
        "clusters: [{{name: shop, cluster: {{server: '{server}'}}}}]\n\
         contexts: [{{name: shop, context: {{cluster: shop}}}}]\ncurrent-context: shop\n"
    );
    fs::write(home.path().join("kubeconfig"), kubeconfig).unwrap();
    status("--kubeconfig kubeconfig").says(&format!("cannot reach the API server at {server}"));
    status("--kubeconfig kubeconfig --context shpo").says("no context shpo; it has shop");
}
