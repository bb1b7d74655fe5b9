//! What the analysis finds. The serialised forms are the JSON of `status`.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use crate::fleet::text;
use crate::rollout::spec::{Stage, StoreId};

/// The stores that failed for one reason.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Group {
    pub reason: String,
    pub stores: Vec<StoreId>,
    /// Each accounts for stores that those before it do not. It is empty when there is no pattern.
    pub findings: Vec<Finding>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Finding {
    #[serde(rename = "trait")]
    pub shared: Trait<String>,
    /// The traits of exactly the same compared stores, which the evidence cannot tell from this one.
    pub alike: Vec<Trait<String>>,
    pub failed_with: usize,
    pub failed: usize,
    pub healthy_with: usize,
    pub healthy: usize,
    /// It is corrected for every trait and group that was tried.
    pub p_value: f64,
    /// The stores with the trait that the release has yet to reach, held ones aside.
    pub waiting: Vec<StoreId>,
    pub waiting_by_wave: BTreeMap<Stage, usize>,
}

/// Something that is true of a store. `S` is the type of its texts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Trait<S> {
    pub kind: Kind,
    pub key: S,
    pub value: S,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Zone,
    Version,
    Label,
    Inventory,
}

impl Trait<&str> {
    pub fn owned(&self) -> Trait<String> {
        Trait {
            kind: self.kind,
            key: self.key.to_owned(),
            value: self.value.to_owned(),
        }
    }
}

impl fmt::Display for Trait<String> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { kind, key, value } = self;
        match kind {
            Kind::Zone | Kind::Version => write!(f, "{key} {value}"),
            Kind::Label => write!(f, "{key}={value}"),
            Kind::Inventory => write!(f, "{key}={value} in the inventory"),
        }
    }
}

impl fmt::Display for Group {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "{}: {}",
            text::count(self.stores.len(), "store"),
            self.reason
        )
    }
}

/// Such as `all 14 have kubernetes.io/arch=arm64, and none of 80 healthy stores does; 6 more are in wave 4`.
impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.failed_with == self.failed {
            write!(f, "all {} have {}", self.failed, self.shared)?;
        } else {
            write!(
                f,
                "{} of {} have {}",
                self.failed_with, self.failed, self.shared
            )?;
        }
        if !self.alike.is_empty() {
            let alike: Vec<String> = self.alike.iter().map(Trait::to_string).collect();
            write!(f, " (and {})", text::some_of(&alike, 3))?;
        }
        let healthy = text::count(self.healthy, "healthy store");
        match self.healthy_with {
            0 => write!(f, ", and none of {healthy} does")?,
            some => write!(f, ", against {some} of {healthy}")?,
        }
        let mut waves = self.waiting_by_wave.iter();
        match waves.next() {
            Some((wave, 1)) => write!(f, "; 1 more is in wave {wave}")?,
            Some((wave, stores)) => write!(f, "; {stores} more are in wave {wave}")?,
            None => {}
        }
        for (wave, stores) in waves {
            write!(f, ", {stores} in wave {wave}")?;
        }
        Ok(())
    }
}
