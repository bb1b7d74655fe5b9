//! What a driver has to say to the operator of this process.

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
    pub words: String,
}

impl Remark {
    pub fn new(subject: &str, words: &str) -> Self {
        Self {
            subject: subject.to_owned(),
            words: words.to_owned(),
        }
    }
}

impl std::fmt::Display for Remark {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}: {}", self.subject, self.words)
    }
}

/// Keeps each remark until it is read, so that none is lost for coming before its reader.
#[derive(Clone, Default)]
pub struct Remarks(Arc<Mutex<Kept>>);

#[derive(Default)]
struct Kept {
    unread: VecDeque<Remark>,
    lately_said: HashMap<Remark, Instant>,
}

impl Remarks {
    pub fn add(&self, remark: Remark) {
        let unread = &mut self.lock().unread;
        if unread.len() >= MOST_UNREAD {
            unread.pop_front();
        }
        unread.push_back(remark);
    }

    /// For an error that comes again with every try.
    pub fn add_unless_lately_said(&self, remark: Remark) {
        let mut kept = self.lock();
        kept.lately_said
            .retain(|_, said| said.elapsed() < REPEAT_AFTER);
        if kept.lately_said.contains_key(&remark) {
            return;
        }
        kept.lately_said.insert(remark.clone(), Instant::now());
        drop(kept);
        self.add(remark);
    }

    pub fn take(&self) -> Vec<Remark> {
        self.lock().unread.drain(..).collect()
    }

    fn lock(&self) -> MutexGuard<'_, Kept> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
