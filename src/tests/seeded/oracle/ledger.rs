//! What has really happened to one store.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};

/// How old a view can be that a driver acts on: a watch's lag, and the time that a Lease outlasts a suspension.
const OLDEST_VIEW: SignedDuration = SignedDuration::from_secs(15);

/// What keeps a store from running a new pod, through no fault of the release.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trouble {
    Offline,
    Pressure,
    NoRoom,
    Drained,
}

#[derive(Default)]
pub struct Ledger {
    /// By release, how many more pods may start: one for each admission.
    pub starts: BTreeMap<u32, usize>,
    /// Pods that stopped through no write of rollwave's, and so may start again; and creates that came late.
    pub spare_starts: usize,
    /// By release, when a pod of it last worked.
    pub worked: BTreeMap<u32, Timestamp>,
    /// Its update has a gap, or something other than rollwave stopped its pod.
    pub may_be_down: bool,
    /// Something other than rollwave last stopped its pod then.
    pub harmed: Option<Timestamp>,
    /// A good image was made to crash there.
    pub crashes: bool,
    pub is_edited: bool,
    /// The detail that an operator last set.
    pub till: Option<String>,
    /// When each trouble ended. One that lasts ends at the end of time.
    troubles: BTreeMap<Trouble, Timestamp>,
}

impl Ledger {
    pub fn set_trouble(&mut self, trouble: Trouble, has_it: bool, now: Timestamp) {
        if has_it {
            self.troubles.insert(trouble, Timestamp::MAX);
        } else if let Some(ended) = self.troubles.get_mut(&trouble) {
            *ended = now.min(*ended);
        }
    }

    /// Whether a driver that planned then can have seen the trouble.
    pub fn seemed(&self, trouble: Trouble, at: Timestamp) -> bool {
        is_recent(self.troubles.get(&trouble), at)
    }

    pub fn seemed_to_run(&self, release: u32, at: Timestamp) -> bool {
        is_recent(self.worked.get(&release), at)
    }

    pub fn has(&self, trouble: Trouble) -> bool {
        self.troubles.get(&trouble) == Some(&Timestamp::MAX)
    }

    pub fn has_had_trouble(&self) -> bool {
        !self.troubles.is_empty()
    }

    /// Whether nothing has befallen it lately.
    pub fn is_calm(&self, at: Timestamp) -> bool {
        let was_troubled = self.troubles.values().any(|it| is_recent(Some(it), at));
        !was_troubled && !self.crashes && !is_recent(self.harmed.as_ref(), at)
    }

    pub fn harm(&mut self, pods: usize, now: Timestamp) {
        self.may_be_down = true;
        self.harmed = Some(now);
        self.spare_starts += pods;
    }
}

fn is_recent(last: Option<&Timestamp>, at: Timestamp) -> bool {
    last.is_some_and(|last| *last >= at - OLDEST_VIEW)
}

pub type Ledgers = BTreeMap<String, Ledger>;
