//! A store's network has no route out. Unix sockets in its folder carry three kinds of connection across.

use std::io;
use std::path::Path;

use jiff::SignedDuration;
use tokio::io::copy_bidirectional;
use tokio::net::{TcpListener, TcpStream, UnixListener, UnixStream};
use tokio::sync::watch;

use super::super::cluster::Cluster;
use super::clock;

/// Dropping it closes its sockets.
pub struct Link {
    is_cut: watch::Sender<bool>,
}

impl Link {
    pub(super) fn open(
        cluster: &Cluster,
        home: &Path,
        kubelet_port: u16,
        clock_offset: SignedDuration,
    ) -> Self {
        let _inside = cluster.api.runtime.enter();
        let link = Self {
            is_cut: watch::Sender::new(false),
        };

        let to_api = home.join("api.sock");
        if clock_offset.is_zero() {
            let port = cluster.port;
            link.serve_outgoing(&to_api, move |store| carry_to_port(store, port));
        } else {
            let api = cluster.api.clone();
            link.serve_outgoing(&to_api, move |store| {
                clock::relay(store, api.clone(), clock_offset)
            });
        }
        let images = cluster.images();
        link.serve_outgoing(&home.join("registry.sock"), move |store| {
            images.clone().serve(store)
        });
        link.serve_incoming(kubelet_port, &home.join("kubelet.sock"));
        link
    }

    /// Closes every connection, and each new one as it arrives.
    pub fn cut(&self) {
        self.is_cut.send_replace(true);
    }

    pub fn mend(&self) {
        self.is_cut.send_replace(false);
    }

    fn serve_outgoing<Work>(
        &self,
        socket: &Path,
        handle: impl Fn(UnixStream) -> Work + Send + 'static,
    ) where
        Work: Future<Output = io::Result<()>> + Send + 'static,
    {
        let listener = UnixListener::bind(socket).unwrap();
        let is_cut = self.is_cut.subscribe();
        self.until_dropped(async move {
            while let Ok((store, _)) = listener.accept().await {
                tokio::spawn(until_cut(is_cut.clone(), handle(store)));
            }
        });
    }

    /// The API server calls the kubelet for logs.
    fn serve_incoming(&self, port: u16, socket: &Path) {
        let listener = std::net::TcpListener::bind(("127.0.0.1", port)).unwrap();
        listener.set_nonblocking(true).unwrap();
        let listener = TcpListener::from_std(listener).unwrap();
        let is_cut = self.is_cut.subscribe();
        let socket = socket.to_owned();
        self.until_dropped(async move {
            while let Ok((mut caller, _)) = listener.accept().await {
                let socket = socket.clone();
                tokio::spawn(until_cut(is_cut.clone(), async move {
                    let mut kubelet = UnixStream::connect(socket).await?;
                    copy_bidirectional(&mut caller, &mut kubelet)
                        .await
                        .map(drop)
                }));
            }
        });
    }

    fn until_dropped(&self, work: impl Future<Output = ()> + Send + 'static) {
        let mut is_cut = self.is_cut.subscribe();
        tokio::spawn(async move {
            tokio::select! {
                _ = is_cut.wait_for(|_| false) => {}
                () = work => {}
            }
        });
    }
}

async fn carry_to_port(mut store: UnixStream, port: u16) -> io::Result<()> {
    let mut server = TcpStream::connect(("127.0.0.1", port)).await?;
    server.set_nodelay(true)?;
    copy_bidirectional(&mut store, &mut server).await.map(drop)
}

async fn until_cut(
    mut is_cut: watch::Receiver<bool>,
    connection: impl Future<Output = io::Result<()>>,
) {
    tokio::select! {
        // The cut comes first, so that no byte slips through after it.
        biased;
        _ = is_cut.wait_for(|is_cut| *is_cut) => {}
        _ = connection => {}
    }
}
