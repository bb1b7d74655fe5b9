//! The jobs that only read: a store's Events and YAML, logs, and the way to another context.

use std::collections::VecDeque;
use std::time::Duration;

use futures::StreamExt;
use futures::stream::{BoxStream, select_all};
use tokio::sync::mpsc;
use tokio::task::spawn_blocking;
use tokio::time::sleep;

use super::host::{Connect, Destination};
use crate::fleet::text;
use crate::ops::inspect::{self, Inspection};
use crate::ops::{Session, logs};
use crate::port::inspect::About;
use crate::port::{LogRequest, PortError};

pub const LOG_LINES_KEPT: usize = 5000;
/// Lines that come within this of each other share a frame.
const GATHER: Duration = Duration::from_millis(50);
/// A fetch waits this long, so that a key held down on a store's page asks about the last store only.
const DEBOUNCE: Duration = Duration::from_millis(150);

/// What a job that only reads has found.
pub enum Fetched {
    Store(String, Inspection),
    /// The text is `None` for an object that is gone.
    Yaml(About, Result<Option<String>, PortError>),
    /// A piece of the log that was asked for under this ticket.
    Log(u64, LogChunk),
    Namespaces(Result<Vec<String>, PortError>),
    ConnectFailed(u64, String),
}

/// One container's log, which may be read together with others.
#[derive(Debug)]
pub struct LogFeed {
    pub request: LogRequest,
    /// What each of its lines begins with, if there are others.
    pub label: Option<String>,
}

pub enum LogChunk {
    /// `skipped` counts the lines before these, which came faster than they could be kept.
    Lines {
        skipped: usize,
        lines: VecDeque<String>,
    },
    End(Option<PortError>),
}

pub async fn inspect(
    session: Session,
    store: String,
    node: Option<String>,
    objects: Vec<About>,
) -> Fetched {
    sleep(DEBOUNCE).await;
    let found = inspect::inspect(&*session.ports.inspector, node.as_deref(), &objects).await;
    Fetched::Store(store, found)
}

pub async fn yaml(session: Session, about: About) -> Fetched {
    let found = inspect::yaml(&*session.ports.inspector, &about).await;
    Fetched::Yaml(about, found)
}

/// Among several logs a failure is one more line, so that a store that is offline does not end the rest.
fn lines_of(session: &Session, feed: LogFeed) -> BoxStream<'static, Result<String, PortError>> {
    let lines = logs::read(&*session.ports.inspector, &feed.request);
    let Some(label) = feed.label else {
        return lines;
    };
    let labelled = lines.map(move |line| {
        let line =
            line.unwrap_or_else(|cause| format!("(no log: {})", text::plain(&cause.to_string())));
        Ok(format!("{label}  {line}"))
    });
    labelled.boxed()
}

/// The channel is bounded and so is each chunk, so a flood takes no more memory than a trickle.
pub async fn follow(
    session: Session,
    ticket: u64,
    feeds: Vec<LogFeed>,
    sender: mpsc::Sender<Fetched>,
) {
    let mut log = select_all(feeds.into_iter().map(|feed| lines_of(&session, feed))).fuse();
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
