//! Waiting for a server that says "not now".

use std::time::Duration;

use http::{HeaderMap, Method, Request, Response, StatusCode, header};
use kube::client::Body;
use tokio::time::{Instant, sleep};

/// After this a write is planned afresh rather than sent late.
const PATIENCE: Duration = Duration::from_secs(10);
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LAST_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_WAIT: Duration = Duration::from_secs(60);

/// Such an answer tells of the server or a gateway before it, and nothing of the request.
pub fn is_busy(code: u16) -> bool {
    matches!(code, 429 | 502..=504)
}

pub async fn persist<Sent: Future<Output = kube::Result<Response<Body>>>>(
    request: Request<Body>,
    send: impl Fn(Request<Body>) -> Sent,
) -> kube::Result<Response<Body>> {
    let mut tries = Tries::new(request.method());
    loop {
        let (head, body) = send(copy(&request)).await?.into_parts();
        if !tries.again(head.status, &head.headers).await {
            return Ok(Response::from_parts(head, body));
        }
    }
}

/// Every body here is in memory, and so can be sent again.
pub fn copy(request: &Request<Body>) -> Request<Body> {
    let mut copy = Request::new(request.body().try_clone().unwrap_or_else(Body::empty));
    copy.method_mut().clone_from(request.method());
    copy.uri_mut().clone_from(request.uri());
    copy.headers_mut().clone_from(request.headers());
    copy
}

/// The tries of one request.
pub struct Tries {
    began: Instant,
    pause: Duration,
    /// A read is tried again once however long the wait was.
    has_spare_try: bool,
}

impl Tries {
    pub fn new(method: &Method) -> Self {
        Self {
            began: Instant::now(),
            pause: FIRST_PAUSE,
            has_spare_try: method == Method::GET,
        }
    }

    /// Whether to send it again. It waits as asked even if not, so that the caller's own next try is not early.
    pub async fn again(&mut self, status: StatusCode, headers: &HeaderMap) -> bool {
        if !is_busy(status.as_u16()) {
            return false;
        }
        let asked = headers
            .get(header::RETRY_AFTER)
            .and_then(|seconds| seconds.to_str().ok()?.parse().ok());
        sleep(Duration::from_secs(asked.unwrap_or(0)).clamp(self.pause, LONGEST_WAIT)).await;
        self.pause = LAST_PAUSE.min(self.pause * 2);
        let had_spare_try = std::mem::take(&mut self.has_spare_try);
        had_spare_try || self.began.elapsed() < PATIENCE
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_long_retry_after_is_waited_out_and_only_a_read_is_then_sent_again() {
        let headers = [(header::RETRY_AFTER, 30.into())].into_iter().collect();
        for (method, again) in [(Method::GET, true), (Method::PUT, false)] {
            let began = Instant::now();
            assert_eq!(
                Tries::new(&method)
                    .again(StatusCode::TOO_MANY_REQUESTS, &headers)
                    .await,
                again
            );
            assert!(began.elapsed() >= Duration::from_secs(30));
        }
    }
}
