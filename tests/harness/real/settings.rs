//! The files that a store boots from.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use jiff::SignedDuration;
use serde_json::{Value, json};

use super::super::cluster::Cluster;
use super::super::credentials::HARNESS;
use super::super::process::locate;
use crate::credentials::API_SERVICE;

/// These ports are inside the store's own network.
const API_PORT: u16 = 6443;
const REGISTRY_PORT: u16 = 5000;

/// Images with one of these hosts, or with none, come from the tests' registry.
const REGISTRY_HOSTS: [&str; 2] = ["docker.io", "registry.example.com"];

pub fn write(cluster: &Cluster, home: &Path, kubelet_port: u16, clock_offset: SignedDuration) {
    let save = |name: &str, text: &str| {
        let path = home.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    };
    let is_relayed = !clock_offset.is_zero();
    save("boot.sh", include_str!("boot.sh"));
    save("environment", &environment(kubelet_port));
    save("kubeconfig", &kubeconfig(cluster, is_relayed).to_string());
    save(
        "kubelet.json",
        &kubelet(kubelet_port, is_relayed).to_string(),
    );
    save("containerd.toml", &containerd(home));
    save("cni/pods.conflist", &pod_network().to_string());
    let registry = format!("http://127.0.0.1:{REGISTRY_PORT}");
    for host in REGISTRY_HOSTS {
        save(
            &format!("hosts/{host}/hosts.toml"),
            &format!("server = '{registry}'\n[host.'{registry}']\n"),
        );
    }
    // Only a rootless runc goes on without cgroups.
    save(
        "runc",
        &format!(
            "#!/bin/sh\nexec '{}' --rootless=true \"$@\"\n",
            locate("runc").display()
        ),
    );
    fs::set_permissions(home.join("runc"), fs::Permissions::from_mode(0o755)).unwrap();
}

fn folder_of(program: &str) -> PathBuf {
    locate(program).parent().unwrap().to_owned()
}

fn environment(kubelet_port: u16) -> String {
    let folders = [
        "containerd",
        "containerd-shim-runc-v2",
        "busybox",
        "socat",
        "kubelet",
    ]
    .map(folder_of);
    let path = std::env::join_paths(folders).unwrap();
    format!(
        "export PATH='{}:/usr/sbin:/usr/bin:/sbin:/bin'
API_PORT={API_PORT}
API_SERVICE={API_SERVICE}
REGISTRY_PORT={REGISTRY_PORT}
KUBELET_PORT={kubelet_port}
",
        path.display()
    )
}

/// The relay that shifts a clock has to read the requests, so they reach it in plain HTTP.
fn kubeconfig(cluster: &Cluster, is_relayed: bool) -> Value {
    let scheme = if is_relayed { "http" } else { "https" };
    let server = format!("{scheme}://127.0.0.1:{API_PORT}");
    json!({
        "clusters": [{"name": "test", "cluster": {"server": server, "certificate-authority": cluster.credentials.authority()}}],
        "users": [{"name": "test", "user": {"token": cluster.credentials.token(HARNESS)}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "current-context": "test",
    })
}

fn kubelet(port: u16, is_relayed: bool) -> Value {
    json!({
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "contentType": if is_relayed { "application/json" } else { "application/vnd.kubernetes.protobuf" },
        "containerRuntimeEndpoint": "unix:///run/containerd/containerd.sock",

        // Only the API server's certificate gets in, since the port is open on the machine's loopback.
        "address": "127.0.0.1",
        "port": port,
        "healthzPort": 0,
        "authentication": {"x509": {"clientCAFile": "../ca.crt"}, "webhook": {"enabled": false}},
        "authorization": {"mode": "AlwaysAllow"},

        // A store has no cgroups, firewall or DNS, and no say in the machine's swap.
        "featureGates": {"KubeletInUserNamespace": true},
        "cgroupsPerQOS": false,
        "enforceNodeAllocatable": [],
        "oomScoreAdj": 0,
        "failSwapOn": false,
        "makeIPTablesUtilChains": false,
        "resolvConf": "",

        // The machine's memory is shared, so only the store's own disk may cause an eviction.
        "evictionHard": {"nodefs.available": "10%"},
        "evictionPressureTransitionPeriod": "5s",
        "nodeStatusUpdateFrequency": "4s",
        "nodeLeaseDurationSeconds": 16,
    })
}

fn containerd(home: &Path) -> String {
    let home = home.display();
    format!(
        "version = 2
# It would make a folder under the machine's /opt.
disabled_plugins = ['io.containerd.internal.v1.opt']

[plugins.'io.containerd.grpc.v1.cri']
# It must leave the pod's ports free.
sandbox_image = 'registry.example.com/sandbox:unready'
disable_apparmor = true
disable_cgroup = true
restrict_oom_score_adj = true
registry.config_path = '{home}/hosts'
cni.conf_dir = '{home}/cni'
cni.bin_dir = '{}'

[plugins.'io.containerd.grpc.v1.cri'.containerd.runtimes.runc]
runtime_type = 'io.containerd.runc.v2'
options.BinaryName = '{home}/runc'
",
        folder_of("host-local").display()
    )
}

/// Stores cannot reach each other, so all use the same addresses.
fn pod_network() -> Value {
    let routes = json!([{"dst": format!("{API_SERVICE}/32")}]);
    let plugin = json!({"type": "ptp", "ipam": {"type": "host-local", "subnet": "10.88.0.0/16", "routes": routes}});
    json!({"cniVersion": "0.4.0", "name": "pods", "plugins": [plugin]})
}
