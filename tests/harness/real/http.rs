//! Just enough HTTP for a store's requests: one to a connection, whose end is the end of the answer.

use std::io;

use http::StatusCode;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;

pub async fn read_request(stream: &mut UnixStream) -> io::Result<http::Request<Vec<u8>>> {
    let mut lines = BufReader::new(stream).lines();
    let first = lines.next_line().await?.unwrap_or_default();
    let [method, path, _version] = first.split(' ').collect::<Vec<_>>()[..] else {
        return Err(io::ErrorKind::InvalidData.into());
    };
    let mut request = http::Request::builder().method(method).uri(path);
    let mut length = 0;
    while let Some(line) = lines.next_line().await? {
        let Some((name, value)) = line.split_once(": ") else {
            break;
        };
        match &*name.to_lowercase() {
            "content-length" => length = value.parse().map_err(io::Error::other)?,
            "content-type" => request = request.header(name, value),
            _ => {}
        }
    }
    let mut body = vec![0; length];
    lines.into_inner().read_exact(&mut body).await?;
    request.body(body).map_err(io::Error::other)
}

pub async fn write_head(
    stream: &mut UnixStream,
    status: StatusCode,
    headers: &[(&str, &str)],
) -> io::Result<()> {
    let mut head = format!("HTTP/1.1 {status}\r\nconnection: close\r\n");
    for (name, value) in headers {
        head += &format!("{name}: {value}\r\n");
    }
    head += "\r\n";
    stream.write_all(head.as_bytes()).await
}
