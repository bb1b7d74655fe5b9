//! Requests to servers beside the cluster: Prometheus, and a webhook. They never carry the cluster's credentials.

use std::time::Duration;

use http::{Method, Request, StatusCode, Uri, header};
use kube::Config;
use kube::client::Body;
use serde::Deserialize;
use tokio::time::timeout;

use super::busy::is_busy;
use super::error::{Attempt, root_cause};
use super::{Cluster, proxy, transport};
use crate::fleet::metrics::Prometheus;
use crate::fleet::{Labels, text};
use crate::port::PortError;

const DEADLINE: Duration = Duration::from_secs(10);
const FORM: &str = "application/x-www-form-urlencoded";
/// The client cannot build a URI of 64 KiB.
const LONGEST_GET: usize = 60_000;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Reply {
    status: String,
    error_type: String,
    error: String,
    warnings: Vec<String>,
    data: Data,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Data {
    result_type: String,
    result: serde_json::Value,
}

#[derive(Deserialize)]
struct Series {
    metric: Labels,
}

impl Cluster {
    pub(super) async fn ask_prometheus(&self, source: &Prometheus, query: &str) -> Result<Vec<Labels>, PortError> {
        let form = form_urlencoded::Serializer::new(String::new()).append_pair("query", query).finish();
        // Where it can be a GET, the right to read is enough.
        let is_short = form.len() <= LONGEST_GET;
        let (status, body) = match source {
            Prometheus::Url(url) => post(&format!("{url}/api/v1/query"), FORM, form).await,
            Prometheus::Service { namespace, target } => {
                let path = format!("/api/v1/namespaces/{namespace}/services/{target}/proxy/api/v1/query");
                let (request, body) = if is_short {
                    (Request::get(format!("{path}?{form}")), Vec::new())
                } else {
                    (Request::post(path).header(header::CONTENT_TYPE, FORM), form.into())
                };
                exchange(|request| self.sign_in.send(request), request, body).await
            }
        }
        .map_err(|cause| PortError::Unreachable(format!("cannot reach Prometheus at {source}: {cause}")))?;
        let reply: Reply = serde_json::from_slice(&body).unwrap_or_default();
        let refused = |message: String| Err(PortError::Refused { message, fields: Vec::new() });
        let failed =
            |cause: &str| Err(PortError::Unreachable(format!("Prometheus at {source} {}", text::shorten(cause, 200))));
        // Some versions list their hints among the warnings.
        let warning = reply.warnings.iter().find(|warning| !warning.starts_with("PromQL info:"));
        match (reply.status.as_str(), source) {
            // A partial answer may lack the very series that would fail.
            ("success", _) if let Some(warning) = warning => failed(&format!("warns: {warning}")),
            ("success", _) if reply.data.result_type == "vector" => match Vec::<Series>::deserialize(reply.data.result)
            {
                Ok(all) => Ok(all.into_iter().map(|series| series.metric).collect()),
                Err(error) => failed(&format!("gave an answer that cannot be read: {error}")),
            },
            ("success", _) => refused(format!("it gives a {}, not the series of a comparison", reply.data.result_type)),
            ("error", _) if reply.error_type == "bad_data" => refused(reply.error),
            ("error", _) => failed(&format!("failed: {}", reply.error)),
            (_, Prometheus::Service { namespace, .. })
                if let Ok(status) = serde_json::from_slice::<kube::core::Status>(&body) =>
            {
                let attempt = Attempt {
                    verb: if is_short { "get" } else { "create" },
                    resource: "services/proxy",
                    namespace: Some(namespace),
                    server: &self.server,
                };
                // Here a 503 tells of the Service, not of the API server.
                let cause = if is_busy(status.code) { status.message } else { attempt.answered(&status).to_string() };
                failed(&format!("is out of reach: {cause}"))
            }
            _ => failed(&format!("answered {status}, and not as Prometheus does")),
        }
    }
}

/// No error holds the URL, which may be a secret.
pub async fn post(url: &str, media: &str, body: String) -> Result<(StatusCode, Vec<u8>), String> {
    let uri: Uri = url.parse().map_err(|_| "its URL is not valid")?;
    let (scheme, authority) = uri.scheme_str().zip(uri.authority()).ok_or("its URL has no scheme or no host")?;
    let mut config = Config::new(format!("{scheme}://{authority}").parse().map_err(|_| "its URL is not valid")?);
    config.proxy_url = proxy::choose(None, &uri)?;
    let client = transport::client(&config)?;
    let path = uri.path_and_query().map_or("/", |path| path.as_str());
    exchange(
        |request| client.send(request),
        Request::builder().method(Method::POST).uri(path).header(header::CONTENT_TYPE, media),
        body.into(),
    )
    .await
}

async fn exchange<Sent: Future<Output = kube::Result<http::Response<Body>>>>(
    send: impl FnOnce(Request<Body>) -> Sent,
    request: http::request::Builder,
    body: Vec<u8>,
) -> Result<(StatusCode, Vec<u8>), String> {
    let exchange = async {
        let (head, body) = send(request.body(body.into()).map_err(kube::Error::HttpError)?).await?.into_parts();
        Ok((head.status, body.collect_bytes().await?.to_vec()))
    };
    let answered: kube::Result<_> =
        timeout(DEADLINE, exchange).await.map_err(|_| format!("no answer within {DEADLINE:?}"))?;
    answered.map_err(|error| root_cause(&error))
}
