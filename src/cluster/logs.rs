//! A container's log, line by line.

use std::sync::Arc;

use futures::stream::{self, BoxStream};
use futures::{AsyncBufReadExt, AsyncReadExt, StreamExt, TryStreamExt};

use super::error::Attempt;
use super::{Cluster, busy, resource};
use crate::port::{LogRequest, PortError};

/// A longer line is split, so that one without end cannot fill the memory.
const LONGEST_LINE: u64 = 4096;

pub fn lines(
    cluster: &Cluster,
    request: &LogRequest,
) -> BoxStream<'static, Result<String, PortError>> {
    let LogRequest {
        pod,
        container,
        previous,
        follow,
        tail,
    } = request;
    let mut query = form_urlencoded::Serializer::new(String::new());
    query
        .append_pair("container", container)
        .append_pair("previous", &previous.to_string());
    query
        .append_pair("follow", &follow.to_string())
        .extend_pairs(tail.map(|lines| ("tailLines", lines.to_string())));
    let path = format!(
        "{}/{pod}/log?{}",
        resource::PODS.path(Some(&cluster.place.namespace)),
        query.finish()
    );
    let cluster = cluster.clone();
    let open = async move {
        let attempt = Attempt {
            verb: "get",
            resource: "pods/log",
            namespace: Some(&cluster.place.namespace),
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
        let reader = Box::pin(
            client
                .request_stream(request)
                .await
                .map_err(|error| attempt.failed(&error))?,
        );
        Ok(stream::try_unfold(reader, async |mut reader| {
            let mut line = Vec::new();
            let read = (&mut reader)
                .take(LONGEST_LINE)
                .read_until(b'\n', &mut line)
                .await;
            let read = read
                .map_err(|error| PortError::Unreachable(format!("the log broke off: {error}")))?;
            Ok((read > 0).then(|| {
                (
                    String::from_utf8_lossy(&line)
                        .trim_end_matches(['\r', '\n'])
                        .to_owned(),
                    reader,
                )
            }))
        }))
    };
    stream::once(open).try_flatten().boxed()
}
