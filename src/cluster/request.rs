//! Sends single requests, each with a deadline.

use std::time::Duration;

use http::HeaderValue;
use http::response::Parts;
use kube::client::Body;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::time::{Instant, timeout};

use super::busy::{self, Tries, copy};
use super::call::Call;
use super::handle::Cluster;
use crate::port::PortError;

const DEADLINE: Duration = Duration::from_secs(20);

pub struct Answer {
    pub body: Vec<u8>,
    pub warnings: Vec<String>,
}

impl Answer {
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, PortError> {
        serde_json::from_slice(&self.body)
            .map_err(|error| PortError::Failed(format!("its answer cannot be read: {error}")))
    }
}

impl Cluster {
    pub(super) async fn ask(&self, call: Call) -> Result<Value, PortError> {
        self.call(call).await?.parse()
    }

    pub(super) async fn call(&self, call: Call) -> Result<Answer, PortError> {
        let attempt = call.attempt(&self.server);
        let request = call
            .to_request()
            .map_err(|error| attempt.failed(&kube::Error::HttpError(error)))?;
        let mut tries = Tries::new(request.method());
        loop {
            let (head, body) = timeout(DEADLINE, self.exchange(copy(&request)))
                .await
                .map_err(|_| attempt.unreachable("no answer came in time"))?
                .map_err(|error| attempt.failed(&error))?;
            if tries.again(head.status, &head.headers).await {
                continue;
            }
            if !head.status.is_success() {
                return Err(attempt.refused(head.status, &body));
            }
            let headers = head.headers.get_all(http::header::WARNING);
            let warnings = headers.iter().filter_map(warning_text).collect();
            return Ok(Answer { body, warnings });
        }
    }

    async fn exchange(&self, request: http::Request<Body>) -> kube::Result<(Parts, Vec<u8>)> {
        let (head, body) = self.send_once(request).await?.into_parts();
        Ok((head, body.collect_bytes().await?.to_vec()))
    }

    pub(super) async fn send(
        &self,
        request: http::Request<Body>,
    ) -> kube::Result<http::Response<Body>> {
        busy::persist(request, |request| self.send_once(request)).await
    }

    async fn send_once(&self, request: http::Request<Body>) -> kube::Result<http::Response<Body>> {
        let sent = Instant::now();
        let response = self.sign_in.send(request).await?;
        self.clock.learn(response.headers(), sent.elapsed());
        Ok(response)
    }
}

/// The header reads `299 - "text"`.
fn warning_text(header: &HeaderValue) -> Option<String> {
    let quoted = header.to_str().ok()?.splitn(3, ' ').nth(2)?;
    serde_json::from_str(quoted).ok()
}
