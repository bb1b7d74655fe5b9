//! The jobs that only read: a store's Events, a log, and the way to another context.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use tokio::sync::mpsc;
use tokio::task::spawn_blocking;
use tokio::time::sleep;

use crate::ops::inspect::{self, Inspection};
use crate::ops::{Session, logs};
use crate::port::inspect::About;
use crate::port::{LogRequest, PortError};

pub const LOG_LINES_KEPT: usize = 5000;
/// Lines that come within this of each other share a frame.
const GATHER: Duration = Duration::from_millis(50);
/// A fetch waits this long, so that a key held down on a store's page asks about the last store only.
const DEBOUNCE: Duration = Duration::from_millis(150);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Destination {
    pub context: String,
    /// With `None`, the context's own namespace is used.
    pub namespace: Option<String>,
}

/// Opens a session. It may block, as a credential helper does.
pub type Connect = Arc<dyn Fn(&Destination) -> anyhow::Result<Session> + Send + Sync>;

/// Where else the console can go.
#[derive(Clone)]
pub struct Contexts {
    pub contexts: Vec<String>,
    pub connect: Connect,
}

/// What a job that only reads has found.
pub enum Fetched {
    Store(String, Inspection),
    /// A piece of the log that was asked for under this ticket.
    Log(u64, LogChunk),
    Namespaces(Result<Vec<String>, PortError>),
    ConnectFailed(u64, String),
}

pub enum LogChunk {
    /// `skipped` counts the lines before these, which came faster than they could be kept.
    Lines {
        skipped: usize,
        lines: VecDeque<String>,
    },
    End(Option<PortError>),
}

pub async fn inspect(session: Session, node: String, objects: Vec<About>) -> Fetched {
    sleep(DEBOUNCE).await;
    let found = inspect::inspect(&*session.ports.inspector, &node, objects).await;
    Fetched::Store(node, found)
}

/// The channel is bounded and so is each chunk, so a flood takes no more memory than a trickle.
pub async fn follow(
    session: Session,
    ticket: u64,
    request: LogRequest,
    sender: mpsc::Sender<Fetched>,
) {
    let mut log = logs::read(&*session.ports.inspector, &request).fuse();
    let mut error = None;
    while error.is_none()
        && let Some(first) = log.next().await
    {
        let mut lines = VecDeque::new();
        let mut skipped = 0;
        let rest = (&mut log).take_until(sleep(GATHER));
        let mut burst = std::pin::pin!(futures::stream::iter([first]).chain(rest));
        while let Some(line) = burst.next().await {
            match line {
                Ok(line) => lines.push_back(line),
                Err(cause) => error = Some(cause),
            }
            if lines.len() > LOG_LINES_KEPT {
                lines.pop_front();
                skipped += 1;
            }
            tokio::task::consume_budget().await;
        }
        let _ = sender
            .send(Fetched::Log(ticket, LogChunk::Lines { skipped, lines }))
            .await;
    }
    let _ = sender
        .send(Fetched::Log(ticket, LogChunk::End(error)))
        .await;
}

/// Waits until the other context is live, so that the console can stay where it is until then.
pub async fn connect(connect: Connect, to: Destination) -> anyhow::Result<Session> {
    let session = spawn_blocking(move || connect(&to)).await??;
    session.view.ready().await?;
    Ok(session)
}
