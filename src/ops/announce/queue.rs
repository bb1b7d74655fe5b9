//! Delivers announcements one after another, in the background.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{mpsc, oneshot};
use tokio::time::sleep;

use crate::config::notify::Notify;
use crate::fleet::Write;
use crate::fleet::write::Notice;
use crate::ops::remarks::Remarks;
use crate::port::{PortError, Webhook, Writer};

/// With more than this waiting, an announcement is dropped. Its event is still in the history.
pub const BACKLOG: usize = 256;
/// The pauses before an Event is sent again.
const EVENT_RETRIES: [Duration; 3] = [
    Duration::from_millis(500),
    Duration::from_secs(5),
    Duration::from_secs(30),
];

pub enum Announcement {
    Event(Box<Notice>),
    Post(String),
}

enum Item {
    Deliver(Announcement),
    /// It is answered once all before it is delivered.
    Flush(oneshot::Sender<()>),
}

#[derive(Clone)]
pub struct Queue(mpsc::Sender<Item>);

impl Queue {
    pub fn start(sender: Sender) -> Self {
        let (queue, items) = mpsc::channel(BACKLOG);
        tokio::spawn(sender.run(items));
        Self(queue)
    }

    /// Returns whether there was room for it.
    pub fn push(&self, announcement: Announcement) -> bool {
        self.0.try_send(Item::Deliver(announcement)).is_ok()
    }

    pub async fn flush(&self) {
        let (done, flushed) = oneshot::channel();
        let _ = self.0.send(Item::Flush(done)).await;
        let _ = flushed.await;
    }
}

#[derive(Clone)]
pub struct Sender {
    pub writer: Arc<dyn Writer>,
    pub webhook: Arc<dyn Webhook>,
    pub notify: Notify,
    pub remarks: Remarks,
}

impl Sender {
    async fn run(self, mut items: mpsc::Receiver<Item>) {
        while let Some(item) = items.recv().await {
            match item {
                Item::Deliver(announcement) => self.deliver(announcement).await,
                Item::Flush(done) => _ = done.send(()),
            }
        }
    }

    async fn deliver(&self, announcement: Announcement) {
        let (subject, sent) = match announcement {
            Announcement::Event(notice) => ("an Event", self.create_event(notice).await),
            Announcement::Post(body) => ("the webhook", self.post(body).await),
        };
        if let Err(error) = sent {
            self.remarks
                .add_unless_recent(subject, &format!("not delivered: {error}"));
        }
    }

    /// A post is never repeated, as its receiver could not tell the second from news.
    async fn post(&self, body: String) -> Result<(), PortError> {
        self.webhook.post(self.notify.url.reveal(), body).await?;
        tracing::info!("posted to the webhook");
        Ok(())
    }

    /// An Event's name is fixed, so sending it again cannot make two.
    async fn create_event(&self, notice: Box<Notice>) -> Result<(), PortError> {
        let write = Write::Event(notice);
        let mut pauses = EVENT_RETRIES.into_iter();
        loop {
            match self.writer.write(&write).await {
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
}
