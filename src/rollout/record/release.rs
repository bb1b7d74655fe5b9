//! One numbered version of the application.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use jiff::Timestamp;
use serde::Serialize;

use crate::fleet::ReleaseNumber;
use crate::rollout::spec::{Spec, Stage};

#[derive(Clone, Debug, PartialEq)]
pub struct Release {
    pub number: ReleaseNumber,
    pub started: Timestamp,
    pub by: String,
    pub outcome: Outcome,
    pub spec: Spec,
    pub short_waves: ShortWaves,
    /// The digests of a tag that was pushed again, which an operator has let through.
    pub accepted_digests: BTreeSet<String>,
    /// The earlier release of a stack whose code it brings back.
    pub repeats: Option<ReleaseNumber>,
    /// Whether an operator has let it go below the stores' floors.
    pub ignores_floors: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Open,
    Complete,
    RolledBack,
    /// A later release replaced it before it was complete.
    Superseded,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

/// The waves that had too few fit stores to draw from. Each keeps its ordinal, and is filled when it can be.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ShortWaves {
    /// For each of them, the size of its stage, which counts the waves before it too.
    pub stage_sizes: BTreeMap<Stage, usize>,
    /// The wave that takes the rest of the fleet. Any after it was named.
    pub draw_from: Stage,
}

impl ShortWaves {
    pub fn is_empty(&self) -> bool {
        self.stage_sizes.is_empty()
    }

    pub fn contains(&self, wave: Stage) -> bool {
        self.stage_sizes.contains_key(&wave)
    }
}

impl Release {
    pub fn new(number: ReleaseNumber, spec: Spec, by: &str, now: Timestamp) -> Self {
        Self {
            number,
            started: now,
            by: by.to_owned(),
            outcome: Outcome::Open,
            spec,
            short_waves: ShortWaves::default(),
            accepted_digests: BTreeSet::new(),
            repeats: None,
            ignores_floors: false,
        }
    }

    pub fn is_open(&self) -> bool {
        self.outcome == Outcome::Open
    }

    pub fn is_complete(&self) -> bool {
        self.outcome == Outcome::Complete
    }

    pub fn is_rolled_back(&self) -> bool {
        self.outcome == Outcome::RolledBack
    }

    pub fn is_superseded(&self) -> bool {
        self.outcome == Outcome::Superseded
    }

    /// The first image that tells this release from another, or else its first.
    pub fn image_against(&self, other: Option<&Self>) -> String {
        let own = self.spec.components().short_images();
        let others = other.map_or(Vec::new(), |other| other.spec.components().short_images());
        let telling = own.iter().find(|image| !others.contains(image));
        telling.or(own.first()).cloned().unwrap_or_default()
    }
}
