//! Answers `/healthz` and `/metrics`.

use std::collections::VecDeque;
use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};

use super::metrics;
use super::service::Report;

const PATIENCE: Duration = Duration::from_secs(10);
const LONGEST_REQUEST: u64 = 16 * 1024;
/// Beyond this the oldest is dropped, so idle clients use up neither the descriptors nor a probe's turn.
const CLIENTS: usize = 64;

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
        if clients.len() >= CLIENTS
            && let Some(oldest) = clients.pop_front()
        {
            oldest.abort();
        }
        clients.push_back(tokio::spawn(timeout(
            PATIENCE,
            answer(stream, reports.clone()),
        )));
    }
}

async fn answer(mut stream: TcpStream, reports: watch::Receiver<Report>) -> io::Result<()> {
    let mut lines = BufReader::new((&mut stream).take(LONGEST_REQUEST)).lines();
    let request = lines.next_line().await?.unwrap_or_default();
    // To close with headers unread would reset the connection.
    while lines
        .next_line()
        .await?
        .is_some_and(|header| !header.is_empty())
    {}

    let report = reports.borrow().clone();
    let mut words = request.split([' ', '?']);
    let (method, path) = (
        words.next().unwrap_or_default(),
        words.next().unwrap_or_default(),
    );
    let (status, body) = match (method, path) {
        ("GET" | "HEAD", "/healthz") => match report.snapshot.check_live() {
            Ok(()) => ("200 OK", "ok\n".to_owned()),
            Err(_) => ("503 Service Unavailable", "the view is stale\n".to_owned()),
        },
        ("GET" | "HEAD", "/metrics") => ("200 OK", metrics::page(&report)),
        _ => (
            "404 Not Found",
            "there are GET /healthz and GET /metrics\n".to_owned(),
        ),
    };
    let headers = "content-type: text/plain; version=0.0.4; charset=utf-8\r\nconnection: close";
    let (length, body) = (body.len(), if method == "HEAD" { "" } else { &body });
    stream
        .write_all(
            format!("HTTP/1.1 {status}\r\n{headers}\r\ncontent-length: {length}\r\n\r\n{body}")
                .as_bytes(),
        )
        .await
}
