//! A real Prometheus, which scrapes a stand-in exporter.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::api::items;
use super::process::{Process, Scratch, free_ports};
use super::server::{Server, fetch, percent_encoded};
use super::wait::wait_for;

pub struct Prometheus {
    port: u16,
    prefix: &'static str,
    page: Arc<Mutex<String>>,
    process: Process,
    _exporter: Server,
    _scratch: Scratch,
}

impl Prometheus {
    /// Returns at once: it finds its target only after some seconds, which a test can spend on its cluster.
    pub fn start() -> Self {
        Self::start_at("127.0.0.1", "")
    }

    /// It listens on `host`, which must include loopback, and serves under a path such as `/prometheus`.
    pub fn start_at(host: &str, prefix: &'static str) -> Self {
        let page = Arc::<Mutex<String>>::default();
        let shown = Arc::clone(&page);
        let exporter = Server::start(None, move |_, reply| reply.send(&shown.lock().unwrap()));
        let targets = json!([{"targets": [format!("127.0.0.1:{}", exporter.port)]}]);
        let job =
            json!({"job_name": "stores", "scrape_interval": "500ms", "static_configs": targets});
        let scratch = Scratch::new();
        std::fs::write(
            scratch.path().join("prometheus.yml"),
            json!({"scrape_configs": [job]}).to_string(),
        )
        .unwrap();
        let [port] = free_ports();
        let flags = [
            "--config.file=prometheus.yml".to_owned(),
            "--storage.tsdb.path=data".to_owned(),
            format!("--web.listen-address={host}:{port}"),
            format!("--web.route-prefix={prefix}/"),
        ];
        Self {
            port,
            prefix,
            page,
            process: Process::spawn("prometheus", &flags, scratch.path()),
            _exporter: exporter,
            _scratch: scratch,
        }
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}{}", self.port, self.prefix)
    }

    /// A stand-in for the gateway of a hosted service, with this Prometheus behind it.
    pub fn front(&self) -> Front {
        let (heard, changes) = (
            Arc::<Mutex<Vec<Heard>>>::default(),
            Arc::<Mutex<Changes>>::default(),
        );
        let (port, log, wanted) = (self.port, Arc::clone(&heard), Arc::clone(&changes));
        let server = Server::start(None, move |request, reply| {
            let header = |name| request.header(name).map(str::to_owned);
            let (authorization, tenant) = (header("authorization"), header("x-scope-orgid"));
            log.lock().unwrap().push(Heard {
                method: request.method.clone(),
                authorization,
                tenant,
            });
            let path = if request.method == "POST" {
                format!("{}?{}", request.path, request.body)
            } else {
                request.path.clone()
            };
            let (status, body) = fetch(port, &path).unwrap();
            let mut answer: Value = body.parse().unwrap();
            let Changes {
                status: other_status,
                fields,
            } = wanted.lock().unwrap().clone();
            answer
                .as_object_mut()
                .unwrap()
                .extend(fields.as_object().cloned().unwrap_or_default());
            reply.status = other_status.unwrap_or(status);
            reply.json(&answer)
        });
        Front {
            server,
            prefix: self.prefix,
            heard,
            changes,
        }
    }

    /// Replaces the exporter's series, such as `errors{node="a"} 1`, and waits until they are scraped.
    pub fn export(&mut self, series: &[String]) {
        let edition = fastrand::u32(..);
        *self.page.lock().unwrap() = [series, &[format!("edition {edition}\n")]]
            .concat()
            .join("\n");
        let path = format!(
            "{}/api/v1/query?query={}",
            self.prefix,
            percent_encoded(&format!("edition == {edition}"))
        );
        wait_for("Prometheus to scrape", || {
            self.process.assert_alive();
            let answer = fetch(self.port, &path).and_then(|(_, body)| body.parse::<Value>().ok());
            answer.is_some_and(|answer| !items(&answer["data"]["result"]).is_empty())
        });
    }
}

pub struct Front {
    server: Server,
    prefix: &'static str,
    heard: Arc<Mutex<Vec<Heard>>>,
    changes: Arc<Mutex<Changes>>,
}

pub struct Heard {
    pub method: String,
    pub authorization: Option<String>,
    pub tenant: Option<String>,
}

#[derive(Clone, Default)]
struct Changes {
    status: Option<u16>,
    fields: Value,
}

impl Front {
    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}{}", self.server.port, self.prefix)
    }

    /// From now on each answer has this status, and these fields over Prometheus's own.
    pub fn change_answers(&self, status: u16, fields: Value) {
        *self.changes.lock().unwrap() = Changes {
            status: Some(status),
            fields,
        };
    }

    /// The requests since the last call.
    pub fn take_heard(&self) -> Vec<Heard> {
        std::mem::take(&mut self.heard.lock().unwrap())
    }
}
