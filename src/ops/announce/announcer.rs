//! Announces each event once, after the write that holds it has landed.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use futures::future::join_all;
use jiff::Timestamp;
use tokio::sync::{oneshot, watch};
use tokio::time::timeout;

use super::format;
use super::new_events::NewEvents;
use super::queue::{Announcement, BACKLOG, Queue, Sender};
use crate::config::notify::{Format, Notify};
use crate::ops::remarks::Remarks;
use crate::ops::view::View;
use crate::port::{Place, Webhook, Writer};

/// How long a command that is done waits to learn of its last write, and then for its announcements to go out.
const FLUSH_TIMEOUT: Duration = Duration::from_secs(2);

/// A rollout, an event's number in its history, and the event's time.
type EventKey = (String, u64, Timestamp);

/// Events and posts have a queue each, so that a slow receiver does not hold up the Events.
#[derive(Clone)]
pub struct Announcer {
    place: Place,
    events: Queue,
    /// It is `None` when no webhook is configured.
    posts: Option<Queue>,
    format: Format,
    /// It has a subscriber for each write whose fate is not known yet.
    undecided: watch::Sender<()>,
    announced: Arc<Mutex<VecDeque<EventKey>>>,
    remarks: Remarks,
}

impl Announcer {
    pub fn start(
        place: &Place,
        writer: &Arc<dyn Writer>,
        webhook: &Arc<dyn Webhook>,
        notify: &Notify,
        remarks: &Remarks,
    ) -> Self {
        let sender = Sender {
            writer: Arc::clone(writer),
            webhook: Arc::clone(webhook),
            notify: notify.clone(),
            remarks: remarks.clone(),
        };
        let posts = if notify.url.reveal().is_empty() {
            None
        } else {
            Some(Queue::start(sender.clone()))
        };
        Self {
            place: place.clone(),
            events: Queue::start(sender),
            posts,
            format: notify.format,
            undecided: watch::Sender::default(),
            announced: Arc::default(),
            remarks: remarks.clone(),
        }
    }

    /// Announces `added` once its write is known to have landed, even if the caller is gone by then. The caller sends
    /// whether it landed if the server's reply says so for certain.
    pub fn announce_on_landing(&self, added: NewEvents, view: &View) -> oneshot::Sender<bool> {
        let (tell, reply) = oneshot::channel();
        if added.events.is_empty() {
            return tell;
        }
        let announcer = self.clone();
        let snapshots = view.snapshots();
        let undecided = self.undecided.subscribe();
        tokio::spawn(async move {
            if added.has_landed(reply, snapshots).await {
                announcer.announce(&added);
            }
            drop(undecided);
        });
        tell
    }

    /// Gives what is to be announced a moment to go out.
    pub async fn flush(&self) {
        let _ = timeout(FLUSH_TIMEOUT, self.undecided.closed()).await;
        let queues = std::iter::once(&self.events).chain(&self.posts);
        let flushed = timeout(FLUSH_TIMEOUT, join_all(queues.map(Queue::flush))).await;
        if flushed.is_err() {
            self.remarks.add_unless_recent(
                "a notification",
                "it may not have been delivered, as no answer came in time",
            );
        }
    }

    fn announce(&self, added: &NewEvents) {
        for (number, event) in &added.events {
            if !self.is_first_to_announce((added.rollout.clone(), *number, event.at)) {
                continue;
            }
            tracing::info!(
                rollout = added.rollout,
                release = event.release.0,
                by = event.by,
                "history: {event}"
            );
            let notice = format::notice(added, *number, event);
            self.enqueue(&self.events, Announcement::Event(Box::new(notice)));
            if let Some(posts) = &self.posts {
                let body = format::webhook_body(self.format, &self.place, &added.rollout, event);
                self.enqueue(posts, Announcement::Post(body));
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

    fn enqueue(&self, queue: &Queue, announcement: Announcement) {
        if !queue.push(announcement) {
            self.remarks
                .add_unless_recent("a notification", "dropped, as too many are waiting");
        }
    }
}
