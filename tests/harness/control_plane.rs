//! The four real programs and their flags. File names are relative to the cluster's folder.

use std::path::{Path, PathBuf};

use super::api::Api;
use super::cluster::Options;
use super::process::{Process, free_ports};
use super::wait::wait_for;

pub const PROGRAMS: [&str; 4] = [
    "etcd",
    "kube-apiserver",
    "kube-scheduler",
    "kube-controller-manager",
];

pub struct ControlPlane {
    controllers: Vec<Process>,
    api_server: Option<Process>,
    etcd: Process,
    etcd_url: String,
    port: u16,
    service_range: &'static str,
    dir: PathBuf,
}

impl ControlPlane {
    /// Starts etcd, and an API server on `port`.
    pub fn start(dir: &Path, port: u16, api: &Api, options: Options) -> Self {
        let [client, peer] = loop {
            let ports = free_ports::<2>();
            if !ports.contains(&port) {
                break ports;
            }
        };
        let (etcd_url, peer_url) = (
            format!("http://127.0.0.1:{client}"),
            format!("http://127.0.0.1:{peer}"),
        );
        let flags = [
            "--data-dir=etcd".to_owned(),
            "--unsafe-no-fsync".to_owned(),
            // A lone member still waits out an election before it serves.
            "--heartbeat-interval=20".to_owned(),
            "--election-timeout=100".to_owned(),
            format!("--listen-client-urls={etcd_url}"),
            format!("--advertise-client-urls={etcd_url}"),
            format!("--listen-peer-urls={peer_url}"),
            format!("--initial-advertise-peer-urls={peer_url}"),
            format!("--initial-cluster=default={peer_url}"),
        ];
        let mut etcd = Process::spawn("etcd", &flags, dir);
        // An API server that finds no etcd backs off for a whole second.
        wait_for("etcd to listen", || {
            etcd.assert_alive();
            std::net::TcpStream::connect(("127.0.0.1", client)).is_ok()
        });
        let mut plane = Self {
            controllers: Vec::new(),
            api_server: None,
            etcd,
            etcd_url,
            port,
            // A real pod has its own loopback. It reaches the API server at an address in its store's own network.
            service_range: if options.real_kubelets {
                "10.96.0.0/16"
            } else {
                "127.96.0.0/16"
            },
            dir: dir.to_owned(),
        };
        plane.start_api_server(api);
        plane
    }

    pub fn start_api_server(&mut self, api: &Api) {
        assert!(
            self.api_server.is_none(),
            "the API server is already running"
        );
        let mut flags = vec![
            format!("--etcd-servers={}", self.etcd_url),
            format!("--secure-port={}", self.port),
            format!("--service-cluster-ip-range={}", self.service_range),
        ];
        flags.extend(
            [
                "--bind-address=127.0.0.1",
                "--advertise-address=127.0.0.1",
                // The reconciler refuses a loopback address.
                "--endpoint-reconciler-type=none",
                "--tls-cert-file=server.crt",
                "--tls-private-key-file=server.key",
                "--client-ca-file=ca.crt",
                "--kubelet-client-certificate=admin.crt",
                "--kubelet-client-key=admin.key",
                "--token-auth-file=tokens.csv",
                "--authorization-mode=RBAC",
                "--service-account-issuer=https://localhost",
                "--service-account-key-file=accounts.pub",
                "--service-account-signing-key-file=accounts.key",
                "--allow-privileged=true",
                // It taints each new node until the node controller gets round to it. Ours are born ready.
                "--disable-admission-plugins=TaintNodesByCondition",
                "--audit-policy-file=audit-policy.json",
                "--audit-log-path=audit.jsonl",
            ]
            .map(String::from),
        );
        self.api_server = Some(Process::spawn("kube-apiserver", &flags, &self.dir));
        wait_for("the API server to be ready", || {
            self.assert_alive();
            api.request("GET", "/readyz", None).is_ok()
        });
    }

    pub fn kill_api_server(&mut self) {
        self.api_server = None;
    }

    pub fn stop_controllers(&mut self) {
        self.controllers.clear();
    }

    pub fn start_controllers(&mut self, kubeconfig: &Path, options: Options) {
        let mut flags = vec![format!("--kubeconfig={}", kubeconfig.display())];
        flags.extend(["--leader-elect=false", "--secure-port=0"].map(String::from));
        if !options.default_qps {
            flags.extend(["--kube-api-qps=2000", "--kube-api-burst=4000"].map(String::from));
        }
        self.controllers
            .push(Process::spawn("kube-scheduler", &flags, &self.dir));
        flags.extend(
            [
                "--root-ca-file=ca.crt",
                // It would write an annotation to every node.
                "--controllers=*,-ttl-controller",
                // By default NoExecute taints come one in 10 s, and not at all where most of a small zone is dark.
                "--node-monitor-period=1s",
                "--node-eviction-rate=1000",
                "--secondary-node-eviction-rate=1000",
                "--large-cluster-size-threshold=0",
            ]
            .map(String::from),
        );
        // Stand-ins send no heartbeats, so one of them is offline only when a test says so.
        let grace = if options.real_kubelets {
            "30s"
        } else {
            "1000h"
        };
        flags.push(format!("--node-monitor-grace-period={grace}"));
        self.controllers
            .push(Process::spawn("kube-controller-manager", &flags, &self.dir));
    }

    pub fn assert_alive(&mut self) {
        self.etcd.assert_alive();
        self.api_server
            .iter_mut()
            .chain(&mut self.controllers)
            .for_each(Process::assert_alive);
    }
}
