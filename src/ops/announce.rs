//! Tells the world of each line of history, beside the work and never in its way: as an Event, and to a webhook.

mod receipt;
mod remarks;

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use jiff::Timestamp;
use serde_json::json;
use tokio::sync::{mpsc, oneshot, watch};
use tokio::time::{sleep, timeout};

pub(super) use self::receipt::News;
pub use self::remarks::Remark;
pub(super) use self::remarks::Remarks;
use super::Session;
use crate::config::notify::{Format, Notify};
use crate::fleet::write::{Kind, Notice};
use crate::fleet::{Meta, Write, text};
use crate::port::{Place, Port, PortError};
use crate::rollout::history::{Action, Event};
use crate::rollout::names;

/// With more than this waiting, news is dropped. It is still in the history.
const BACKLOG: usize = 256;
/// How long a command that is done waits to learn of its last write, and then for its news to go out.
const FAREWELL: Duration = Duration::from_secs(2);
/// The pauses before an Event is sent again.
const EVENT_RETRIES: [Duration; 3] = [
    Duration::from_millis(500),
    Duration::from_secs(5),
    Duration::from_secs(30),
];

enum Letter {
    Event(Box<Notice>),
    Post(String),
    Flush(oneshot::Sender<()>),
}

/// A rollout, an event's number in its history, and the event's time.
type EventKey = (String, u64, Timestamp);

/// A queue for each, so that a slow receiver does not hold up the Events.
#[derive(Clone)]
pub(super) struct Outbox {
    events: mpsc::Sender<Letter>,
    posts: Option<(mpsc::Sender<Letter>, Format)>,
    /// It has a subscriber for each write whose fate is not known yet.
    undecided: watch::Sender<()>,
    announced: Arc<Mutex<VecDeque<EventKey>>>,
    pub remarks: Remarks,
}

impl Outbox {
    pub fn open(port: &Arc<dyn Port>, notify: &Notify) -> Self {
        let remarks = Remarks::default();
        let queue = || {
            let (sender, letters) = mpsc::channel(BACKLOG);
            tokio::spawn(deliver(
                letters,
                Arc::clone(port),
                notify.clone(),
                remarks.clone(),
            ));
            sender
        };
        let posts = (!notify.url.reveal().is_empty()).then(|| (queue(), notify.format));
        Self {
            events: queue(),
            posts,
            undecided: watch::Sender::default(),
            announced: Arc::default(),
            remarks,
        }
    }

    fn announce(&self, news: &News, place: &Place) {
        for (number, event) in &news.events {
            if !self.is_first_to_announce((news.rollout.clone(), *number, event.at)) {
                continue;
            }
            self.enqueue(
                &self.events,
                Letter::Event(Box::new(notice(news, *number, event))),
            );
            if let Some((posts, format)) = &self.posts {
                self.enqueue(
                    posts,
                    Letter::Post(message(*format, place, &news.rollout, event)),
                );
            }
        }
    }

    /// A write that failed and the next that landed can hold the very same event, and both then find it stored.
    fn is_first_to_announce(&self, event: EventKey) -> bool {
        let mut announced = self
            .announced
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        if announced.contains(&event) {
            return false;
        }
        announced.push_front(event);
        announced.truncate(BACKLOG);
        true
    }

    fn enqueue(&self, queue: &mpsc::Sender<Letter>, letter: Letter) {
        if queue.try_send(letter).is_err() {
            self.remarks.add_unless_lately_said(Remark::new(
                "a notification",
                "dropped, as too many are waiting",
            ));
        }
    }
}

async fn deliver(
    mut letters: mpsc::Receiver<Letter>,
    port: Arc<dyn Port>,
    notify: Notify,
    remarks: Remarks,
) {
    while let Some(letter) = letters.recv().await {
        let (subject, sent) = match letter {
            Letter::Event(notice) => ("an Event", record_event(&*port, notice).await),
            // A post is never repeated, as its receiver could not tell the second from news.
            Letter::Post(body) => ("the webhook", port.post(notify.url.reveal(), body).await),
            Letter::Flush(done) => {
                let _ = done.send(());
                continue;
            }
        };
        if let Err(error) = sent {
            remarks
                .add_unless_lately_said(Remark::new(subject, &format!("not delivered: {error}")));
        }
    }
}

/// An Event's name is fixed, so sending it again cannot make two.
async fn record_event(port: &dyn Port, notice: Box<Notice>) -> Result<(), PortError> {
    let write = Write::Event(notice);
    let mut pauses = EVENT_RETRIES.into_iter();
    loop {
        match port.write(&write).await {
            Err(PortError::Conflict(_)) => return Ok(()),
            Err(PortError::Unreachable(_) | PortError::Failed(_))
                if let Some(pause) = pauses.next() =>
            {
                sleep(pause).await;
            }
            result => return result,
        }
    }
}

impl Session {
    /// Announces `news` once its write is known to have landed, even if the caller is gone by then. The caller sends
    /// whether it landed if the server's reply says so for certain.
    pub(super) fn announce_on_landing(&self, news: News) -> oneshot::Sender<bool> {
        let (tell, reply) = oneshot::channel();
        if news.events.is_empty() {
            return tell;
        }
        let (outbox, place, snapshots) =
            (self.outbox.clone(), self.place().clone(), self.snapshots());
        let undecided = outbox.undecided.subscribe();
        tokio::spawn(async move {
            if news.has_landed(reply, snapshots).await {
                outbox.announce(&news, &place);
            }
            drop(undecided);
        });
        tell
    }

    /// Gives what is to be announced a moment to go out.
    pub async fn flush(&self) {
        let Outbox {
            events,
            posts,
            undecided,
            ..
        } = &self.outbox;
        let _ = timeout(FAREWELL, undecided.closed()).await;
        let queues = std::iter::once(events).chain(posts.iter().map(|(posts, _)| posts));
        let flush = async |queue: &mpsc::Sender<Letter>| {
            let (done, flushed) = oneshot::channel();
            let _ = queue.send(Letter::Flush(done)).await;
            let _ = flushed.await;
        };
        if timeout(FAREWELL, futures::future::join_all(queues.map(flush)))
            .await
            .is_err()
        {
            self.remark_once(
                "a notification",
                "it may not have been delivered, as no answer came in time",
            );
        }
    }

    pub(super) fn remark(&self, subject: &str, words: &str) {
        self.outbox.remarks.add(Remark::new(subject, words));
    }

    /// As `remark`, but not if the same was said a moment ago.
    pub(super) fn remark_once(&self, subject: &str, words: &str) {
        self.outbox
            .remarks
            .add_unless_lately_said(Remark::new(subject, words));
    }

    /// The remarks since the last call.
    pub fn take_remarks(&self) -> Vec<Remark> {
        self.outbox.remarks.take()
    }
}

fn notice(news: &News, number: u64, event: &Event) -> Notice {
    let uid = news
        .over
        .as_ref()
        .map(|head| head.uid.clone())
        .unwrap_or_default();
    let head = Meta {
        name: names::head(&news.rollout),
        uid,
        ..Meta::default()
    };
    Notice {
        name: format!("{}.{}.{number}", head.name, news.record_id),
        about: (Kind::ConfigMap, head),
        at: event.at,
        reason: format!("{:?}", event.action),
        message: text::shorten(&text::plain(&format!("{event}, by {}", event.by)), 1000),
        warning: matches!(event.action, Action::Halt | Action::Repair),
    }
}

fn message(format: Format, place: &Place, rollout: &str, event: &Event) -> String {
    let Place {
        context, namespace, ..
    } = place;
    let body = match format {
        Format::Json => json!({
            "format": 1, "context": context, "namespace": namespace, "rollout": rollout, "release": event.release,
            "at": event.at, "by": event.by, "action": event.action, "text": event.text, "reason": event.reason,
        }),
        Format::Slack => {
            let line = format!("{context} {namespace}/{rollout}: {event}, by {}", event.by);
            let escaped = text::plain(&line)
                .replace('&', "&amp;")
                .replace('<', "&lt;")
                .replace('>', "&gt;");
            json!({"text": escaped, "mrkdwn": false})
        }
    };
    body.to_string()
}
