//! Raw JSON requests to the API server.

use std::fmt;
use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

use futures::{AsyncBufRead, StreamExt};
use serde_json::Value;
use tokio::runtime::Handle;

pub const JSON: &str = "application/json";
pub const MERGE: &str = "application/merge-patch+json";
pub const STRATEGIC: &str = "application/strategic-merge-patch+json";
pub const APPLY: &str = "application/apply-patch+yaml";

/// A refusal, or with `code` 0, no answer at all.
#[derive(Clone, Debug)]
pub struct ApiError {
    pub code: u16,
    pub message: String,
}

impl fmt::Display for ApiError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.message, self.code)
    }
}

pub struct Call {
    method: String,
    path: String,
    content_type: &'static str,
    body: Vec<u8>,
}

impl Call {
    /// A `PATCH` is a JSON merge patch.
    pub fn new(method: &str, path: &str, body: Option<&Value>) -> Self {
        Self {
            method: method.to_owned(),
            path: path.to_owned(),
            content_type: if method == "PATCH" { MERGE } else { JSON },
            body: body
                .map(|body| body.to_string().into_bytes())
                .unwrap_or_default(),
        }
    }

    pub fn patch(content_type: &'static str, path: &str, body: &Value) -> Self {
        Self {
            content_type,
            ..Self::new("PATCH", path, Some(body))
        }
    }
}

#[derive(Clone)]
pub struct Api {
    client: kube::Client,
    pub runtime: Handle,
}

impl Api {
    pub fn new(runtime: Handle, port: u16, authority: &Path, token: String) -> Self {
        // Built by hand, since a kubeconfig would pick up the environment's proxy.
        let mut config = kube::Config::new(format!("https://127.0.0.1:{port}").parse().unwrap());
        config.root_cert_file = Some(authority.to_owned());
        config.auth_info.token = Some(token.into());
        config.disable_compression = true;
        config.default_retry = false;
        let client = {
            let _inside = runtime.enter();
            kube::Client::try_from(config).unwrap()
        };
        Self { client, runtime }
    }

    pub async fn send(&self, call: Call) -> Result<Value, ApiError> {
        let Call {
            method,
            path,
            content_type,
            body,
        } = call;
        let error = |code, cause: &str| ApiError {
            code,
            message: format!("{method} {path}: {cause}"),
        };
        let request = http::Request::builder()
            .method(&*method)
            .uri(&path)
            .header("content-type", content_type);
        let request = request
            .body(body.into())
            .map_err(|cause| error(0, &cause.to_string()))?;
        let exchange = async {
            let response = self.client.send(request).await?;
            Ok::<_, kube::Error>((
                response.status(),
                response.into_body().collect_bytes().await?,
            ))
        };
        let answer = tokio::time::timeout(Duration::from_secs(60), exchange)
            .await
            .map_err(|_| error(0, "timed out"))?;
        let (status, bytes) = answer.map_err(|cause| error(0, &cause.to_string()))?;
        let text = String::from_utf8_lossy(&bytes);
        let value = text.parse().unwrap_or_else(|_| Value::from(&*text));
        if status.is_success() {
            Ok(value)
        } else {
            Err(error(
                status.as_u16(),
                value["message"].as_str().unwrap_or(&text),
            ))
        }
    }

    /// Sends another client's request as the harness, and leaves the answer unread.
    pub async fn forward(
        &self,
        request: http::Request<Vec<u8>>,
    ) -> kube::Result<http::Response<kube::client::Body>> {
        self.client.send(request.map(Into::into)).await
    }

    pub async fn stream(&self, path: &str) -> Option<impl AsyncBufRead + use<>> {
        self.client
            .request_stream(http::Request::get(path).body(Vec::new()).unwrap())
            .await
            .ok()
    }

    pub fn request(
        &self,
        method: &str,
        path: &str,
        body: Option<&Value>,
    ) -> Result<Value, ApiError> {
        self.call(Call::new(method, path, body))
    }

    pub fn call(&self, call: Call) -> Result<Value, ApiError> {
        self.call_all(vec![call]).remove(0)
    }

    /// Makes several calls at a time, and answers in their order.
    pub fn call_all(&self, calls: Vec<Call>) -> Vec<Result<Value, ApiError>> {
        let (api, (answers, answered)) = (self.clone(), mpsc::channel());
        // Not `block_on`, which panics when the test has a runtime of its own.
        self.runtime.spawn(async move {
            let _ = answers.send(
                futures::stream::iter(calls)
                    .map(|call| api.send(call))
                    .buffered(8)
                    .collect()
                    .await,
            );
        });
        answered.recv().expect("the cluster has stopped")
    }
}

/// Panics with the server's own words.
#[track_caller]
pub fn must(answer: Result<Value, ApiError>) -> Value {
    match answer {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}

/// The string, or an empty one where the field is absent.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The list, or an empty one where the field is absent.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The time as Kubernetes writes it, in whole seconds.
pub fn now() -> String {
    format!("{:.0}", jiff::Timestamp::now())
}
