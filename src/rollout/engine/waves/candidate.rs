//! A store, as far as its wave goes.

use crate::fleet::labels;
use crate::rollout::spec::{Site, Spec, Stage, Traits};

pub struct Candidate<'a> {
    pub name: &'a str,
    /// Its zone, its architecture and its value of each label or column to cover.
    pub traits: Vec<&'a str>,
    /// Whether it could prove anything now: it is online, and neither blocked nor held.
    pub fit: bool,
    pub failing: bool,
    /// Its wave in the last release, if that was an early one.
    pub early: Option<Stage>,
    /// Whether an operator moved it to its wave, so that it is not drawn into another.
    pub moved: bool,
}

impl<'a> Candidate<'a> {
    /// It is not fit until the caller says so.
    pub fn new(spec: &'a Spec, site: &Site<'a>, known: &Traits<'a>) -> Self {
        let value = |key: &str| known.value(site.store(), key).unwrap_or_default();
        let mut traits = vec![spec.zone(site), value(labels::ARCH)];
        traits.extend(spec.settings.cover.iter().map(|key| value(key)));
        Self {
            name: site.store(),
            traits,
            fit: false,
            failing: false,
            early: None,
            moved: false,
        }
    }

    pub fn zone(&self) -> &'a str {
        self.traits.first().copied().unwrap_or_default()
    }
}
