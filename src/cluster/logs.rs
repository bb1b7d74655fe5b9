//! A container's log, line by line.

use std::sync::Arc;

use futures::stream::{self, BoxStream};
use futures::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, StreamExt, TryStreamExt};

use super::error::Attempt;
use super::handle::Cluster;
use super::{busy, resource};
use crate::port::{LogRequest, PortError};

/// A longer line is split, so that one without end cannot fill the memory.
const LONGEST_LINE: u64 = 4096;

pub fn lines(
    cluster: &Cluster,
    request: &LogRequest,
) -> BoxStream<'static, Result<String, PortError>> {
    stream::once(open(
        cluster.clone(),
        request.namespace.clone(),
        path(request),
    ))
    .map_ok(|reader| stream::try_unfold(Box::pin(reader), next_line))
    .try_flatten()
    .boxed()
}

fn path(request: &LogRequest) -> String {
    let mut query = form_urlencoded::Serializer::new(String::new());
    query.append_pair("container", &request.container);
    query.append_pair("previous", &request.previous.to_string());
    query.append_pair("follow", &request.follow.to_string());
    if let Some(lines) = request.tail {
        query.append_pair("tailLines", &lines.to_string());
    }
    let pods = resource::PODS.path(Some(&request.namespace));
    format!("{pods}/{}/log?{}", request.pod, query.finish())
}

async fn open(
    cluster: Cluster,
    namespace: String,
    path: String,
) -> Result<impl AsyncBufRead, PortError> {
    let attempt = Attempt {
        verb: "get",
        resource: "pods/log",
        namespace: Some(&namespace),
        server: &cluster.server,
    };
    let request = http::Request::get(path)
        .body(Vec::new())
        .map_err(|error| attempt.unreachable(&error.to_string()))?;
    let sign_in = Arc::clone(&cluster.sign_in);
    let service = tower::service_fn(move |request| {
        let sign_in = Arc::clone(&sign_in);
        async move { busy::persist(request, |request| sign_in.send_patiently(request)).await }
    });
    let client = kube::Client::new(service, "");
    client
        .request_stream(request)
        .await
        .map_err(|error| attempt.failed(&error))
}

/// A line, and the reader for the lines after it.
async fn next_line<R: AsyncBufRead + Unpin>(
    mut reader: R,
) -> Result<Option<(String, R)>, PortError> {
    let mut bytes = Vec::new();
    (&mut reader)
        .take(LONGEST_LINE)
        .read_until(b'\n', &mut bytes)
        .await
        .map_err(|error| PortError::Unreachable(format!("the log broke off: {error}")))?;
    if bytes.is_empty() {
        return Ok(None);
    }
    let line = String::from_utf8_lossy(&bytes)
        .trim_end_matches(['\r', '\n'])
        .to_owned();
    Ok(Some((line, reader)))
}
