//! A store's link, which delays, counts and can swallow what it carries.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, DuplexStream, duplex, split};
use tokio::net::TcpStream;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep, sleep_until};

use super::Shared;

const BUFFER: usize = 16 << 10;

/// The far end of the link.
pub fn over(client: TcpStream, shared: Arc<Shared>) -> DuplexStream {
    let _ = client.set_nodelay(true);
    let (near, far) = duplex(BUFFER);
    tokio::spawn(async move {
        // That is what TCP's own handshake would take.
        sleep(shared.round_trip).await;
        let (from_client, to_client) = client.into_split();
        let (from_store, to_store) = split(near);
        tokio::select! {
            () = carry(from_client, to_store, &shared) => {}
            () = carry(from_store, to_client, &shared) => {}
        }
    });
    far
}

async fn carry(mut from: impl AsyncRead + Unpin, mut to: impl AsyncWrite + Unpin, shared: &Shared) {
    let (sent, mut on_the_way) = mpsc::unbounded_channel();
    let read = async move {
        let mut buffer = vec![0; BUFFER];
        while let Ok(count @ 1..) = from.read(&mut buffer).await {
            shared.bytes.fetch_add(count as u64, Ordering::Relaxed);
            if !shared.is_silent.load(Ordering::Relaxed) {
                let _ = sent.send((
                    Instant::now() + shared.round_trip / 2,
                    buffer[..count].to_vec(),
                ));
            }
        }
    };
    let write = async {
        while let Some((arrives, bytes)) = on_the_way.recv().await {
            sleep_until(arrives).await;
            if to.write_all(&bytes).await.is_err() {
                return;
            }
        }
    };
    tokio::join!(read, write);
}
