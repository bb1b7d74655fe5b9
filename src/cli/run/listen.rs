//! Answers `/healthz` and `/metrics`.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Context, Result};
use http::header::CONTENT_TYPE;
use http::{Method, Request, Response, StatusCode};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};

use super::metrics::{self, Report};

/// A client has this long to send its request and read the answer.
const CLIENT_TIMEOUT: Duration = Duration::from_secs(10);
const LONGEST_REQUEST: usize = 16 * 1024;
/// Beyond this the oldest is dropped, so idle clients use up neither the descriptors nor a probe's turn.
const MOST_CLIENTS: usize = 64;
/// Prometheus's text format, which every scraper reads.
const TEXT: &str = "text/plain; version=0.0.4; charset=utf-8";

pub fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let host = if text.starts_with(':') { "0.0.0.0" } else { "" };
    format!("{host}{text}")
        .parse()
        .map_err(|_| "expected an IP address and a port, such as 127.0.0.1:9090 or :9090")
}

pub fn bind(address: SocketAddr) -> Result<TcpListener> {
    let bound = std::net::TcpListener::bind(address).and_then(|listener| {
        listener
            .set_nonblocking(true)
            .and_then(|()| TcpListener::from_std(listener))
    });
    bound.with_context(|| format!("cannot listen on {address}"))
}

pub async fn serve(listener: TcpListener, reports: watch::Receiver<Report>) {
    let mut clients: VecDeque<JoinHandle<_>> = VecDeque::new();
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            sleep(Duration::from_millis(100)).await;
            continue;
        };
        clients.retain(|client| !client.is_finished());
        if clients.len() >= MOST_CLIENTS
            && let Some(oldest) = clients.pop_front()
        {
            oldest.abort();
        }
        clients.push_back(tokio::spawn(serve_client(stream, reports.clone())));
    }
}

async fn serve_client(stream: TcpStream, reports: watch::Receiver<Report>) {
    let service = service_fn(|request| {
        let report = reports.borrow().clone();
        std::future::ready(answer(&request, &report))
    });
    let connection = http1::Builder::new()
        .keep_alive(false)
        // A probe such as `nc` closes its half before it reads.
        .half_close(true)
        .max_buf_size(LONGEST_REQUEST)
        .serve_connection(TokioIo::new(stream), service);
    let _ = timeout(CLIENT_TIMEOUT, connection).await;
}

fn answer(request: &Request<Incoming>, report: &Report) -> Result<Response<String>> {
    let is_read = matches!(*request.method(), Method::GET | Method::HEAD);
    let (status, body) = match request.uri().path() {
        "/healthz" if is_read => health(report),
        "/metrics" if is_read => (StatusCode::OK, metrics::page(report)?),
        _ => (
            StatusCode::NOT_FOUND,
            "there are GET /healthz and GET /metrics\n".to_owned(),
        ),
    };
    let head = Response::builder()
        .status(status)
        .header(CONTENT_TYPE, TEXT);
    Ok(head.body(body)?)
}

fn health(report: &Report) -> (StatusCode, String) {
    if report.snapshot.is_live() {
        (StatusCode::OK, "ok\n".to_owned())
    } else {
        (
            StatusCode::SERVICE_UNAVAILABLE,
            "the view is stale\n".to_owned(),
        )
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};
    use tokio::time::Instant;

    use super::*;

    fn start() -> SocketAddr {
        let listener = bind(address("127.0.0.1:0").unwrap()).unwrap();
        let address = listener.local_addr().unwrap();
        tokio::spawn(serve(listener, watch::channel(Report::default()).1));
        address
    }

    /// All that the server sends before it closes or resets the connection.
    async fn read_all(mut client: TcpStream) -> String {
        let mut reply = Vec::new();
        let _ = client.read_to_end(&mut reply).await;
        String::from_utf8(reply).unwrap()
    }

    async fn ask(server: SocketAddr, request: &str) -> String {
        let mut client = TcpStream::connect(server).await.unwrap();
        let _ = client
            .write_all(format!("{request}\r\n\r\n").as_bytes())
            .await;
        let _ = client.shutdown().await;
        read_all(client).await
    }

    #[tokio::test]
    async fn each_request_gets_its_status_and_one_that_is_too_long_is_refused() {
        let server = start();
        let metrics = ask(server, "GET /metrics?x=1 HTTP/1.1").await;
        assert!(metrics.starts_with("HTTP/1.1 200"), "{metrics}");
        assert!(metrics.contains("\nrollwave_view_live 0\n"), "{metrics}");
        let head = ask(server, "HEAD /healthz HTTP/1.1").await;
        assert!(head.starts_with("HTTP/1.1 503"), "{head}");
        assert!(head.ends_with("\r\n\r\n"), "{head}");
        let post = ask(server, "POST /metrics HTTP/1.1").await;
        assert!(post.starts_with("HTTP/1.1 404"), "{post}");
        let long = format!(
            "GET /metrics HTTP/1.1\r\nx: {}",
            "y".repeat(4 * LONGEST_REQUEST)
        );
        assert!(!ask(server, &long).await.contains("rollwave_"));
    }

    #[tokio::test]
    async fn the_oldest_idle_client_makes_room_for_a_probe() {
        let server = start();
        let mut idle = Vec::new();
        for _ in 0..MOST_CLIENTS {
            idle.push(TcpStream::connect(server).await.unwrap());
        }
        assert!(ask(server, "GET /healthz HTTP/1.1").await.contains("stale"));
        let oldest = timeout(CLIENT_TIMEOUT / 2, read_all(idle.remove(0)));
        assert_eq!(oldest.await.unwrap(), "");
    }

    #[tokio::test(start_paused = true)]
    async fn a_client_that_never_ends_its_request_is_dropped() {
        let began = Instant::now();
        let mut client = TcpStream::connect(start()).await.unwrap();
        client.write_all(b"GET /metrics HT").await.unwrap();
        assert_eq!(read_all(client).await, "");
        assert!(began.elapsed() >= CLIENT_TIMEOUT);
    }
}
