//! Tells the world of each line of history, beside the work and never in its way: as an Event, and to a webhook.

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;

use super::{Remark, Session};
use crate::config::notify::{Format, Notify};
use crate::fleet::write::{Kind, Notice};
use crate::fleet::{Meta, Write, text};
use crate::port::{Place, Port};
use crate::rollout::history::{Action, Event};
use crate::rollout::{Record, names};

/// With more than this waiting, news is dropped. It is still in the history.
const BACKLOG: usize = 256;
/// How long a command that is done waits for its news to go out.
const FAREWELL: Duration = Duration::from_secs(2);

pub(super) enum Letter {
    Event(Box<Notice>),
    Post(String),
    Flush(oneshot::Sender<()>),
}

/// A queue for each, so that a slow receiver does not hold up the Events.
#[derive(Clone)]
pub(super) struct Outbox {
    events: mpsc::Sender<Letter>,
    posts: Option<(mpsc::Sender<Letter>, Format)>,
}

impl Outbox {
    pub fn open(port: &Arc<dyn Port>, notify: &Notify, remarks: &tokio::sync::broadcast::Sender<Remark>) -> Self {
        let queue = || {
            let (sender, mut letters) = mpsc::channel(BACKLOG);
            let (port, notify, remarks) = (Arc::clone(port), notify.clone(), remarks.clone());
            tokio::spawn(async move {
                while let Some(letter) = letters.recv().await {
                    let (subject, sent) = match letter {
                        Letter::Event(notice) => ("an Event", port.write(&Write::Event(notice)).await),
                        Letter::Post(body) => ("the webhook", port.post(notify.url.reveal(), body).await),
                        Letter::Flush(done) => {
                            let _ = done.send(());
                            continue;
                        }
                    };
                    if let Err(error) = sent {
                        let _ = remarks
                            .send(Remark { subject: subject.to_owned(), words: format!("not delivered: {error}") });
                    }
                }
            });
            sender
        };
        Self { events: queue(), posts: (!notify.url.reveal().is_empty()).then(|| (queue(), notify.format)) }
    }
}

impl Session {
    /// Announces what `record`, which has just been stored, has beyond its first `known` events.
    pub(super) fn announce(&self, record: &Record, head_uid: &str, known: u64) {
        for (number, event) in record.history.since(known) {
            let head = Meta { name: names::head(&record.name), uid: head_uid.to_owned(), ..Meta::default() };
            let notice = Notice {
                name: format!("{}.{}.{number}", head.name, record.id),
                about: (Kind::ConfigMap, head),
                at: event.at,
                reason: format!("{:?}", event.action),
                message: text::shorten(&text::plain(&format!("{event}, by {}", event.by)), 1000),
                warning: matches!(event.action, Action::Halt | Action::Repair),
            };
            let _ = self.outbox.events.try_send(Letter::Event(Box::new(notice)));
            if let Some((posts, format)) = &self.outbox.posts {
                let _ = posts.try_send(Letter::Post(message(*format, self.place(), &record.name, event)));
            }
        }
    }

    /// Gives what has been announced a moment to go out.
    pub async fn flush(&self) {
        let queues = std::iter::once(&self.outbox.events).chain(self.outbox.posts.iter().map(|(posts, _)| posts));
        let flush = async |queue: &mpsc::Sender<Letter>| {
            let (done, flushed) = oneshot::channel();
            let _ = queue.send(Letter::Flush(done)).await;
            let _ = flushed.await;
        };
        let _ = timeout(FAREWELL, futures::future::join_all(queues.map(flush))).await;
    }
}

fn message(format: Format, place: &Place, rollout: &str, event: &Event) -> String {
    let Place { context, namespace, .. } = place;
    let body = match format {
        Format::Json => json!({
            "format": 1, "context": context, "namespace": namespace, "rollout": rollout, "release": event.release,
            "at": event.at, "by": event.by, "action": event.action, "text": event.text, "reason": event.reason,
        }),
        Format::Slack => {
            let line = format!("{context} {namespace}/{rollout}: {event}, by {}", event.by);
            let escaped = text::plain(&line).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
            json!({"text": escaped, "mrkdwn": false})
        }
    };
    body.to_string()
}
