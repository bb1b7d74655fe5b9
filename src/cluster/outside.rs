//! Requests to servers beside the cluster: Prometheus, and a webhook. They never carry the cluster's credentials.

use std::time::Duration;

use http::request::Builder;
use http::{Method, Request, Response, StatusCode, Uri};
use kube::Config;
use kube::client::Body;
use tokio::time::timeout;

use super::cause::root_cause;
use super::{proxy, transport};

const DEADLINE: Duration = Duration::from_secs(10);

pub struct Answer {
    pub status: StatusCode,
    pub body: Vec<u8>,
}

/// No error holds the URL, which may be a secret. No redirect is followed, as it would take the headers elsewhere.
pub async fn post(url: &str, headers: Builder, body: String) -> Result<Answer, String> {
    let uri: Uri = url.parse().map_err(|_| "its URL is not valid")?;
    let (scheme, authority) = uri
        .scheme_str()
        .zip(uri.authority())
        .ok_or("its URL has no scheme or no host")?;
    let mut config = Config::new(
        format!("{scheme}://{authority}")
            .parse()
            .map_err(|_| "its URL is not valid")?,
    );
    config.proxy_url = proxy::choose(None, &uri)?;
    let client = transport::client(&config)?;
    let path = uri.path_and_query().map_or("/", |path| path.as_str());
    exchange(
        |request| client.send(request),
        headers.method(Method::POST).uri(path),
        body,
    )
    .await
}

pub async fn exchange<Sent: Future<Output = kube::Result<Response<Body>>>>(
    send: impl FnOnce(Request<Body>) -> Sent,
    request: Builder,
    body: String,
) -> Result<Answer, String> {
    let exchange = async {
        let request = request
            .body(body.into_bytes().into())
            .map_err(kube::Error::HttpError)?;
        let (head, body) = send(request).await?.into_parts();
        Ok(Answer {
            status: head.status,
            body: body.collect_bytes().await?.to_vec(),
        })
    };
    let answered: kube::Result<_> = timeout(DEADLINE, exchange)
        .await
        .map_err(|_| format!("no answer within {DEADLINE:?}"))?;
    answered.map_err(|error| root_cause(&error))
}
