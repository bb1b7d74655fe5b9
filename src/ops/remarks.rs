//! What work in the background has to say to the operator of this process.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::time::Instant;

/// With more than this unread, the oldest are dropped.
const MOST_UNREAD: usize = 1024;
const REPEAT_AFTER: Duration = Duration::from_secs(30);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Remark {
    pub subject: String,
    pub text: String,
}

impl Remark {
    fn new(subject: &str, text: &str) -> Self {
        Self {
            subject: subject.to_owned(),
            text: text.to_owned(),
        }
    }
}

impl std::fmt::Display for Remark {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}: {}", self.subject, self.text)
    }
}

/// Keeps each remark until it is read, so that none is lost for coming before its reader.
#[derive(Clone, Default)]
pub struct Remarks(Arc<Mutex<Kept>>);

#[derive(Default)]
struct Kept {
    unread: VecDeque<Remark>,
    recent: HashMap<Remark, Instant>,
}

impl Remarks {
    pub fn add(&self, subject: &str, text: &str) {
        tracing::warn!(subject, "{text}");
        let unread = &mut self.lock().unread;
        if unread.len() >= MOST_UNREAD {
            unread.pop_front();
        }
        unread.push_back(Remark::new(subject, text));
    }

    /// Drops a remark that was made a moment ago, as some errors come again with every try.
    pub fn add_unless_recent(&self, subject: &str, text: &str) {
        let remark = Remark::new(subject, text);
        let mut kept = self.lock();
        kept.recent.retain(|_, said| said.elapsed() < REPEAT_AFTER);
        if kept.recent.contains_key(&remark) {
            return;
        }
        kept.recent.insert(remark, Instant::now());
        drop(kept);
        self.add(subject, text);
    }

    /// The remarks since the last call.
    pub fn take(&self) -> Vec<Remark> {
        self.lock().unread.drain(..).collect()
    }

    fn lock(&self) -> MutexGuard<'_, Kept> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
