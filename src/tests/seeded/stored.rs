//! The record as it is stored, read with none of the engine's types.

use std::collections::BTreeMap;

use flate2::read::GzDecoder;
use jiff::{SignedDuration, Span, SpanRelativeTo, Timestamp};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::fleet::{Blob, Table};

#[derive(Clone, Debug, Deserialize)]
pub struct Head {
    pub written: Timestamp,
    pub release: Release,
    pub waves: usize,
    pub stage: usize,
    pub brake: Option<Brake>,
    pub checked: Option<Checked>,
    roster: Vec<String>,
    #[serde(skip)]
    pub stores: Vec<Store>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Release {
    pub number: u32,
    pub outcome: Outcome,
    pub settings: Settings,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Open,
    Complete,
    RolledBack,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Settings {
    pub max_in_flight: String,
    pub max_failed: String,
    pub policy: Policy,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Policy {
    pub every: Option<String>,
    pub soak: Option<String>,
    pub approve: Vec<usize>,
    pub windows: Vec<String>,
    pub freezes: Vec<String>,
    pub checks: Vec<String>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Brake {
    pub kind: BrakeKind,
    pub reason: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum BrakeKind {
    Paused,
    Halted,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Checked {
    pub failure: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Store {
    #[serde(skip)]
    pub name: String,
    pub wave: usize,
    pub course: Course,
    pub held: bool,
    pub retried: bool,
    #[serde(rename = "order")]
    pub admission: Option<Admission>,
    pub failure: Option<Failure>,
    pub pull: Option<serde::de::IgnoredAny>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Course {
    #[default]
    WithWave,
    ByName,
    RolledBack,
    Reverted,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Admission {
    #[serde(rename = "aim")]
    pub release: Option<u32>,
    pub previous: Option<u32>,
    /// It is 0 for a store that merely runs an adopted workload.
    pub serial: u32,
    pub stage: usize,
    pub method: Method,
    #[serde(default, rename = "recall")]
    pub is_rollback: bool,
    /// Whether it is for a restart or for new details.
    #[serde(default)]
    pub amends: bool,
    #[serde(default)]
    pub variant: Variant,
    pub progress: Progress,
    #[serde(default)]
    pub watch: Watch,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Variant {
    pub old_details: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    Surge,
    KillFirst,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Progress {
    Open,
    Done,
    Failed,
    Refused(String),
    Void,
    Retry,
}

/// What a driver has seen of a store. It tells only which accidents a run has reached.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Watch {
    pub offline_since: Option<Timestamp>,
    pub error_since: Option<Timestamp>,
    pub drained: bool,
    pub interruption: Option<Interruption>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Interruption {
    pub reason: String,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Failure {
    pub reason: String,
    pub cause: Cause,
    #[serde(default)]
    pub waived: bool,
    #[serde(default)]
    pub of: FailureOf,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FailureOf {
    #[default]
    Release,
    Amendment,
    RevertedDetails,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    Pod,
    Pull,
    #[serde(rename = "soak")]
    Crash,
    Check,
}

impl Head {
    pub fn read(head: &Blob, chunks: &Table<Blob>) -> Self {
        let mut read: Self = serde_json::from_str(&head.text).unwrap();
        let mut roster = Vec::new();
        for name in &read.roster {
            let chunk = chunks.get(name).expect("a head names a missing chunk");
            roster.extend_from_slice(&chunk.bytes);
        }
        let names_and_zones: Vec<(String, String)> = unpack(&roster);
        read.stores = Store::all_in(head);
        assert_eq!(read.stores.len(), names_and_zones.len());
        for (store, (name, _)) in read.stores.iter_mut().zip(names_and_zones) {
            store.name = name;
        }
        read
    }

    /// The simulated stores' names are all of one length, so their natural order is the plain one.
    pub fn store(&self, name: &str) -> Option<&Store> {
        let found = self
            .stores
            .binary_search_by(|it| it.name.as_str().cmp(name));
        found.ok().map(|position| &self.stores[position])
    }

    pub fn policy(&self) -> &Policy {
        &self.release.settings.policy
    }

    /// A line for the release, and one for each store that has changed.
    pub fn news_since(&self, old: Option<&Self>) -> String {
        let Release {
            number, outcome, ..
        } = &self.release;
        let mut news = format!(
            "release {number}, {outcome:?}, at stage {} of {}",
            self.stage, self.waves
        );
        if let Some(brake) = &self.brake {
            news += &format!(
                ", {:?} ({})",
                brake.kind,
                brake.reason.as_deref().unwrap_or_default()
            );
        }
        for store in &self.stores {
            let line = store.describe();
            let before = old.and_then(|old| old.store(&store.name));
            if before.is_none_or(|before| before.describe() != line) {
                news += &format!("\n    {line}");
            }
        }
        news
    }
}

impl Store {
    /// They lack their names, which the head does not have.
    pub fn all_in(head: &Blob) -> Vec<Self> {
        unpack(&head.bytes)
    }

    fn describe(&self) -> String {
        let mut line = format!("{}: wave {}, {:?}", self.name, self.wave, self.course);
        if self.held {
            line += ", held";
        }
        if let Some(it) = &self.admission {
            let way = if it.is_rollback { "back" } else { "on" };
            line += &format!(
                ", admission {} from {:?} {way} to {:?}, {:?}, {:?}",
                it.serial, it.previous, it.release, it.method, it.progress
            );
            if it.amends {
                line += ", amends";
            }
            if !it.variant.old_details.is_empty() {
                line += &format!(", with the old {:?}", it.variant.old_details);
            }
        }
        if let Some(failure) = &self.failure {
            line += &format!(", {failure:?}");
        }
        line
    }

    pub fn is_at(&self, progress: &Progress) -> bool {
        let admission = self.admission.as_ref();
        admission.is_some_and(|it| it.progress == *progress)
    }

    pub fn has_failure_of(&self, of: FailureOf) -> bool {
        self.failure
            .as_ref()
            .is_some_and(|failure| failure.of == of)
    }

    pub fn has_old_details(&self) -> bool {
        let admission = self.admission.as_ref();
        admission.is_some_and(|it| !it.variant.old_details.is_empty())
    }

    /// The last release that came up on it.
    pub fn runs(&self) -> Option<u32> {
        let admission = self.admission.as_ref()?;
        if admission.progress == Progress::Done {
            admission.release
        } else {
            admission.previous
        }
    }
}

pub fn duration(text: &str) -> SignedDuration {
    let span: Span = text.parse().unwrap();
    span.to_duration(SpanRelativeTo::days_are_24_hours())
        .unwrap()
}

fn unpack<T: DeserializeOwned>(packed: &[u8]) -> T {
    let json = std::io::read_to_string(GzDecoder::new(packed)).unwrap();
    serde_json::from_str(&json).unwrap()
}
