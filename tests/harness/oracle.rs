//! Asks a second real kube-scheduler which nodes a pod fits, without placing the pod.
//!
//! The scheduler hands the nodes that passed its filters to an extender, which notes them and accepts none.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinHandle;

use super::api::{items, must, text};
use super::cluster::Cluster;
use super::credentials::HARNESS;
use super::process::Process;
use super::wait::wait_for_some;

const NAME: &str = "oracle";

/// The nodes that passed, by pod name.
type Passed = Arc<Mutex<HashMap<String, BTreeSet<String>>>>;

pub struct Oracle<'a> {
    cluster: &'a Cluster,
    scheduler: Process,
    extender: JoinHandle<()>,
    passed: Passed,
}

pub struct Answer {
    pub fits: BTreeSet<String>,
    /// The scheduler's account of the other nodes.
    pub message: String,
}

impl Cluster {
    /// A scheduler reads everything before its first answer, and may lag later: start a new one after a change.
    pub fn oracle(&self) -> Oracle<'_> {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let kubeconfig = self.credentials.kubeconfig(HARNESS, self.port);
        let config = json!({
            "apiVersion": "kubescheduler.config.k8s.io/v1",
            "kind": "KubeSchedulerConfiguration",
            "clientConnection": {"kubeconfig": kubeconfig, "qps": 2000, "burst": 4000},
            "leaderElection": {"leaderElect": false},
            "percentageOfNodesToScore": 100,
            // Without preemption, a question evicts nothing.
            "profiles": [{"schedulerName": NAME, "plugins": {"postFilter": {"disabled": [{"name": "*"}]}}}],
            "extenders": [{
                "urlPrefix": format!("http://{}", listener.local_addr().unwrap()),
                "filterVerb": "filter",
                "nodeCacheCapable": true,
            }],
        });
        std::fs::write(self.dir().join("oracle.json"), config.to_string()).unwrap();
        let passed = Passed::default();
        let notes = passed.clone();
        let extender = self.api.runtime.spawn(async move {
            let listener = TcpListener::from_std(listener).unwrap();
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(extend(stream, notes.clone()));
            }
        });
        let flags = ["--config=oracle.json", "--secure-port=0"].map(String::from);
        Oracle {
            cluster: self,
            scheduler: Process::spawn("kube-scheduler", &flags, self.dir()),
            extender,
            passed,
        }
    }
}

impl Oracle<'_> {
    /// Answers in the order of `pods`, whose names must differ. Each is judged without the others.
    pub fn ask(mut self, pods: &[Value]) -> Vec<Answer> {
        let mut pods = pods.to_vec();
        pods.iter_mut()
            .for_each(|pod| pod["spec"]["schedulerName"] = NAME.into());
        self.cluster.create_all("default", &pods);
        let selector = format!("fieldSelector=spec.schedulerName%3D{NAME}");
        let messages = wait_for_some("the scheduler to judge every pod", || {
            self.scheduler.assert_alive();
            let list = must(
                self.cluster
                    .request("GET", &format!("/api/v1/pods?{selector}"), None),
            );
            let message = |pod: &Value| {
                let live = items(&list["items"])
                    .iter()
                    .find(|live| live["metadata"]["name"] == pod["metadata"]["name"]);
                let condition = &live?["status"]["conditions"][0];
                (condition["reason"] == "Unschedulable")
                    .then(|| text(&condition["message"]).to_owned())
            };
            pods.iter().map(message).collect::<Option<Vec<_>>>()
        });
        let namespaces: BTreeSet<_> = pods
            .iter()
            .map(|pod| pod["metadata"]["namespace"].as_str().unwrap_or("default"))
            .collect();
        for namespace in namespaces {
            must(self.cluster.request(
                "DELETE",
                &format!("/api/v1/namespaces/{namespace}/pods?{selector}"),
                None,
            ));
        }
        let mut passed = self.passed.lock().unwrap();
        // The extender is not called for a pod that fits nowhere.
        let answer = |(pod, message): (&Value, String)| Answer {
            fits: passed
                .remove(text(&pod["metadata"]["name"]))
                .unwrap_or_default(),
            message,
        };
        pods.iter().zip(messages).map(answer).collect()
    }
}

impl Drop for Oracle<'_> {
    fn drop(&mut self) {
        self.extender.abort();
    }
}

/// Serves one connection until it closes.
async fn extend(stream: TcpStream, passed: Passed) -> Option<()> {
    let mut stream = BufReader::new(stream);
    loop {
        let (mut length, mut line) = (0, String::new());
        while line != "\r\n" {
            line.clear();
            stream
                .read_line(&mut line)
                .await
                .ok()
                .filter(|&read| read > 0)?;
            if let Some(value) = line.to_lowercase().strip_prefix("content-length:") {
                length = value.trim().parse().ok()?;
            }
        }
        let mut body = vec![0; length];
        stream.read_exact(&mut body).await.ok()?;
        let asked: Value = serde_json::from_slice(&body).ok()?;
        let nodes = items(&asked["NodeNames"])
            .iter()
            .map(|name| text(name).to_owned())
            .collect();
        passed
            .lock()
            .unwrap()
            .insert(text(&asked["Pod"]["metadata"]["name"]).to_owned(), nodes);
        let none = r#"{"NodeNames":[]}"#;
        let reply = format!(
            "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{none}",
            none.len()
        );
        stream.write_all(reply.as_bytes()).await.ok()?;
    }
}
