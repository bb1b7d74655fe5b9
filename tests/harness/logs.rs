//! The kubelets' log route, which the API server calls for `pods/log`.

use std::collections::HashMap;
use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::cluster::Cluster;
use super::kubelets::{Kubelets, Link};
use super::server::{Reply, Request, Server, tls};

/// Real logs hold terminal escapes too.
const LAST_LINE: &str = "\x1b[31mERROR\x1b[0m \x1b]0;new title\x07till 3 timed out";

/// The lines that a test has added, by store.
type Added = Mutex<HashMap<String, Vec<String>>>;

pub struct Logs {
    pub server: Server,
    added: Arc<Added>,
}

impl Cluster {
    /// Every container's log begins `current run of POD/CONTAINER` or `previous run of …`, `listening on :8080`, and a
    /// line with escapes that ends `till 3 timed out`. This adds lines to those of one store, and followers get them.
    pub fn log(&self, store: &str, lines: impl IntoIterator<Item = impl Into<String>>) {
        self.logs
            .added
            .lock()
            .unwrap()
            .entry(store.to_owned())
            .or_default()
            .extend(lines.into_iter().map(Into::into));
    }
}

impl Logs {
    pub fn start(dir: &Path, kubelets: Kubelets) -> Self {
        let added = Arc::<Added>::default();
        let shared = Arc::clone(&added);
        let server = Server::start(Some(tls(dir)), move |asked, reply| {
            serve(&kubelets, &shared, asked, reply)
        });
        Self { server, added }
    }
}

fn serve(
    kubelets: &Kubelets,
    added: &Added,
    request: &Request,
    reply: &mut Reply,
) -> io::Result<()> {
    let path: Vec<_> = request
        .path
        .split('?')
        .next()
        .unwrap_or_default()
        .split('/')
        .collect();
    let ["", "containerLogs", namespace, pod, container] = path[..] else {
        return Err(io::ErrorKind::NotFound.into());
    };
    let reachable = || {
        kubelets
            .store_of(namespace, pod)
            .filter(|store| kubelets.link(store) == Some(Link::Online))
    };
    let store = reachable().ok_or(io::ErrorKind::HostUnreachable)?;
    let added_from = |first: usize| {
        added
            .lock()
            .unwrap()
            .get(&store)
            .map_or(Vec::new(), |all| all[first..].to_vec())
    };
    let joined = |lines: &[String]| {
        lines
            .iter()
            .flat_map(|line| [line, "\n"])
            .collect::<String>()
    };
    let number = |name| {
        request
            .parameter(name)
            .map_or(usize::MAX, |number| number.parse().unwrap())
    };

    let previous = request.parameter("previous") == Some("true");
    let run = if previous { "previous" } else { "current" };
    let usual = [
        format!("{run} run of {pod}/{container}"),
        "listening on :8080".to_owned(),
        LAST_LINE.to_owned(),
    ];
    let lines = [&usual[..], &added_from(0)].concat();
    let text = joined(&lines[lines.len().saturating_sub(number("tailLines"))..]);
    let mut room = number("limitBytes");
    let mut send = |reply: &mut Reply, text: &str| {
        reply.send(&text[..text.floor_char_boundary(room)])?;
        room = room.saturating_sub(text.len());
        io::Result::Ok(room > 0)
    };
    let mut open = send(reply, &text)? && request.parameter("follow") == Some("true") && !previous;

    let mut sent = lines.len() - usual.len();
    while open && reply.is_wanted() && reachable().is_some() {
        let fresh = added_from(sent);
        sent += fresh.len();
        open = send(reply, &joined(&fresh))?;
        std::thread::sleep(Duration::from_millis(25));
    }
    Ok(())
}
