//! What comes with the binary: its name as a plugin, completions and man pages.

use std::fs;
use std::net::TcpListener;

use harness::support::Call;

#[test]
fn as_a_plugin_the_help_says_kubectl_rollwave() {
    let home = tempfile::tempdir().unwrap();
    Call::linked("kubectl-rollwave", home.path(), "promote --help")
        .ok()
        .says("Usage: kubectl rollwave promote");
}

#[test]
fn each_verb_has_a_man_page() {
    let home = tempfile::tempdir().unwrap();
    Call::new(home.path(), "man")
        .ok()
        .says(".TH rollwave 1")
        .says("Exit codes");
    Call::new(home.path(), "man pages").ok();
    assert!(
        fs::read_to_string(home.path().join("pages/rollwave-promote.1"))
            .unwrap()
            .contains(r"\-\-to")
    );
}

#[test]
fn completion_is_silent_when_the_cluster_is_out_of_reach() {
    let home = tempfile::tempdir().unwrap();
    let complete = |words: &str| {
        Call::new(home.path(), "-- rollwave")
            .words(words)
            .env("ROLLWAVE_COMPLETE", "fish")
            .ok()
            .text()
    };
    Call::new(home.path(), "completions bash")
        .ok()
        .says("ROLLWAVE_COMPLETE");
    assert!(complete("prom").starts_with("promote"));
    assert_eq!(complete("status p"), "");

    // It never answers.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let kubeconfig = format!(
        "clusters: [{{name: shop, cluster: {{server: 'http://{}'}}}}]\n\
         contexts: [{{name: shop, context: {{cluster: shop}}}}]\ncurrent-context: shop\n",
        listener.local_addr().unwrap()
    );
    fs::write(home.path().join("kubeconfig"), kubeconfig).unwrap();
    assert_eq!(complete("--kubeconfig kubeconfig status p"), "");
}

#[test]
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn the_binary_needs_no_library_but_libc() {
    let listed = std::process::Command::new("ldd")
        .arg(env!("CARGO_BIN_EXE_rollwave"))
        .output()
        .unwrap();
    let listed = String::from_utf8(listed.stdout).unwrap();
    let parts_of_libc = [
        "libc.",
        "libm.",
        "libdl.",
        "libpthread.",
        "librt.",
        "libutil.",
        "ld-",
        "linux-vdso.",
    ];
    assert!(
        listed
            .lines()
            .all(|line| parts_of_libc.iter().any(|part| line.contains(part))),
        "{listed}"
    );
}
