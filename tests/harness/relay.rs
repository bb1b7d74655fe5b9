//! A link to the API server that can fail.

use std::path::{Path, PathBuf};

use tokio::io::{copy, copy_bidirectional, sink};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;

use super::cluster::Cluster;
use super::credentials::User;

/// Dropping it closes its port and its connections.
pub struct Relay {
    link: watch::Sender<Link>,
    kubeconfig: PathBuf,
    port: u16,
}

/// The counts let a connection notice a fault that was mended before it looked.
#[derive(Clone, Copy, Default)]
struct Link {
    mode: Mode,
    silences: u32,
    cuts: u32,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Mode {
    #[default]
    Open,
    Silent,
    Cut,
}

impl Cluster {
    pub fn relay(&self, user: User) -> Relay {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let (port, upstream) = (listener.local_addr().unwrap().port(), self.port);
        let (link, mut changes) = watch::channel(Link::default());
        self.api.runtime.spawn(async move {
            let listener = TcpListener::from_std(listener).unwrap();
            loop {
                tokio::select! {
                    Ok((client, _)) = listener.accept() => drop(tokio::spawn(carry(client, upstream, changes.clone()))),
                    changed = changes.changed() => if changed.is_err() { break },
                }
            }
        });
        Relay {
            link,
            kubeconfig: self.credentials.kubeconfig(user.name(), port),
            port,
        }
    }
}

impl Relay {
    pub fn kubeconfig(&self) -> &Path {
        &self.kubeconfig
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// Swallows everything, on old connections and new, and closes nothing.
    pub fn silence(&self) {
        self.link.send_modify(|link| {
            *link = Link {
                mode: Mode::Silent,
                silences: link.silences + 1,
                ..*link
            }
        });
    }

    /// Closes every connection, and each new one as it arrives.
    pub fn cut(&self) {
        self.link.send_modify(|link| {
            *link = Link {
                mode: Mode::Cut,
                cuts: link.cuts + 1,
                ..*link
            }
        });
    }

    /// New connections work again. Silenced ones stay silent, as behind a router that has forgotten them: the client
    /// has to give up on those by itself.
    pub fn mend(&self) {
        self.link.send_modify(|link| link.mode = Mode::Open);
    }
}

async fn carry(mut client: TcpStream, upstream: u16, mut link: watch::Receiver<Link>) {
    let born = *link.borrow();
    let mut server = None;
    match born.mode {
        Mode::Cut => return,
        Mode::Silent => {}
        Mode::Open => {
            let Ok(connected) = TcpStream::connect(("127.0.0.1", upstream)).await else {
                return;
            };
            let server = server.insert(connected);
            let _ = (client.set_nodelay(true), server.set_nodelay(true));
            tokio::select! {
                // The fault first, so that no byte slips through after it.
                biased;
                _ = link.wait_for(|now| (now.silences, now.cuts) != (born.silences, born.cuts)) => {}
                _ = copy_bidirectional(&mut client, server) => return,
            }
        }
    }
    let swallow_server = async {
        if let Some(server) = &mut server {
            let _ = copy(server, &mut sink()).await;
        }
        // The client must not learn that the server has closed.
        std::future::pending::<()>().await;
    };
    let mut nowhere = sink();
    tokio::select! {
        _ = link.wait_for(|now| now.cuts != born.cuts) => {}
        _ = copy(&mut client, &mut nowhere) => {}
        () = swallow_server => {}
    }
}
