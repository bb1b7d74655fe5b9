//! A store whose clock is wrong.
//!
//! Linux has one wall clock for all namespaces. So this relay moves every time that the kubelet reports, and moves
//! every time that it reads the other way. Each side then sees what it would if the store's clock were off.

use std::io;
use std::sync::LazyLock;

use http_body_util::BodyExt;
use jiff::SignedDuration;
use jiff::civil::DateTime;
use regex_lite::{Captures, Regex};
use tokio::io::AsyncWriteExt;
use tokio::net::UnixStream;

use super::super::api::{Api, JSON};
use super::http::{read_request, write_head};

static TIME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d").unwrap());

pub async fn relay(mut kubelet: UnixStream, api: Api, offset: SignedDuration) -> io::Result<()> {
    let request = read_request(&mut kubelet).await?;
    let response = api
        .forward(request.map(|body| shifted(&body, offset)))
        .await
        .map_err(io::Error::other)?;
    write_head(&mut kubelet, response.status(), &[("content-type", JSON)]).await?;

    // A watch never ends, so each line goes on as soon as it is whole.
    let mut body = response.into_body();
    let mut unsent = Vec::new();
    while let Some(frame) = body.frame().await {
        unsent.extend(
            frame
                .map_err(io::Error::other)?
                .into_data()
                .unwrap_or_default(),
        );
        if let Some(end) = unsent.iter().rposition(|byte| *byte == b'\n') {
            let lines: Vec<_> = unsent.drain(..=end).collect();
            kubelet.write_all(&shifted(&lines, -offset)).await?;
        }
    }
    kubelet.write_all(&unsent).await
}

fn shifted(json: &[u8], offset: SignedDuration) -> Vec<u8> {
    let json = str::from_utf8(json).expect("a kubelet with a wrong clock speaks JSON");
    let shift = |time: &Captures| (time[0].parse::<DateTime>().unwrap() + offset).to_string();
    TIME.replace_all(json, shift).into_owned().into_bytes()
}
