//! A real Prometheus, which scrapes a stand-in exporter.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::api::items;
use super::process::{Process, Scratch, free_ports};
use super::server::{Server, fetch, percent_encoded};
use super::wait::wait_for;

pub struct Prometheus {
    port: u16,
    page: Arc<Mutex<String>>,
    process: Process,
    exporter: Server,
    scratch: Scratch,
}

impl Prometheus {
    /// Returns at once: it finds its target only after some seconds, which a test can spend on its cluster.
    pub fn start() -> Self {
        let page = Arc::<Mutex<String>>::default();
        let shown = Arc::clone(&page);
        let exporter = Server::start(None, move |_, reply| reply.send(&shown.lock().unwrap()));
        let targets = json!([{"targets": [format!("127.0.0.1:{}", exporter.port)]}]);
        let job = json!({"job_name": "stores", "scrape_interval": "500ms", "static_configs": targets});
        let scratch = Scratch::new();
        std::fs::write(scratch.path().join("prometheus.yml"), json!({"scrape_configs": [job]}).to_string()).unwrap();
        let [port] = free_ports();
        let flags = ["--config.file=prometheus.yml".to_owned(), format!("--web.listen-address=127.0.0.1:{port}")];
        let flags = [&flags[..], &["--storage.tsdb.path=data".to_owned()]].concat();
        Self { port, page, process: Process::spawn("prometheus", &flags, scratch.path()), exporter, scratch }
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    /// Replaces the exporter's series, such as `errors{node="a"} 1`, and waits until they are scraped.
    pub fn export(&mut self, series: &[String]) {
        let edition = fastrand::u32(..);
        *self.page.lock().unwrap() = [series, &[format!("edition {edition}\n")]].concat().join("\n");
        let path = format!("/api/v1/query?query={}", percent_encoded(&format!("edition == {edition}")));
        wait_for("Prometheus to scrape", || {
            self.process.assert_alive();
            let answer = fetch(self.port, &path).and_then(|(_, body)| body.parse::<Value>().ok());
            answer.is_some_and(|answer| !items(&answer["data"]["result"]).is_empty())
        });
    }
}
