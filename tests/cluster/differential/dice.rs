//! Seeded choices, and the small vocabulary that fleets and templates share, so that their rules often meet.

use std::cell::RefCell;
use std::ops::RangeInclusive;

use serde_json::{Map, Value};

pub const HOST: &str = "kubernetes.io/hostname";
pub const ZONE: &str = "topology.kubernetes.io/zone";
pub const RACK: &str = "example.com/rack";
pub const DISK: &str = "example.com/disk";
pub const FLOOR: &str = "example.com/floor";
pub const GPU: &str = "example.com/gpu";

pub const APPS: [&str; 5] = ["pos", "cache", "web", "db", "agent"];
pub const TEAMS: [&str; 2] = ["shop", "ops"];
pub const TAINTS: [&str; 3] = ["pilot", "example.com/busy", "repair"];
pub const EFFECTS: [&str; 3] = ["NoSchedule", "NoExecute", "PreferNoSchedule"];

/// The values of a node label. The floors include what `Gt` and `Lt` read oddly, or not at all.
pub fn values_of(key: &str) -> &'static [&'static str] {
    match key {
        ZONE => &["east", "west", "north", "south"],
        RACK => &["r1", "r2", "r3", "r4", "r5", "r6", "r7"],
        DISK => &["ssd", "hdd", ""],
        FLOOR => &["1", "2", "5", "007", "10", "ground"],
        "app" => &APPS,
        "tier" => &["front", "back"],
        "track" => &["stable", "canary"],
        _ => unreachable!("no values for {key}"),
    }
}

pub struct Dice(RefCell<fastrand::Rng>);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(RefCell::new(fastrand::Rng::with_seed(seed)))
    }

    pub fn number(&self, range: RangeInclusive<usize>) -> usize {
        self.0.borrow_mut().usize(range)
    }

    pub fn chance(&self, percent: usize) -> bool {
        self.number(1..=100) <= percent
    }

    pub fn pick<T: Clone>(&self, choices: &[T]) -> T {
        choices[self.number(0..=choices.len() - 1)].clone()
    }

    /// At least one, at most `most`, and none twice.
    pub fn some<T: Clone>(&self, choices: &[T], most: usize) -> Vec<T> {
        let mut chosen = choices.to_vec();
        self.0.borrow_mut().shuffle(&mut chosen);
        chosen.truncate(self.number(1..=most));
        chosen
    }

    pub fn list(&self, count: RangeInclusive<usize>, make: impl Fn() -> Value) -> Value {
        (0..self.number(count)).map(|_| make()).collect()
    }

    /// Null otherwise, which [`tidy`] removes.
    pub fn maybe<T: Into<Value>>(&self, percent: usize, make: impl FnOnce() -> T) -> Value {
        if self.chance(percent) {
            make().into()
        } else {
            Value::Null
        }
    }

    pub fn label(&self, percent: usize, key: &str) -> Value {
        self.maybe(percent, || self.pick(values_of(key)))
    }
}

/// Drops every null field.
pub fn tidy(value: Value) -> Value {
    match value {
        Value::Object(fields) => {
            let kept = fields.into_iter().filter(|(_, field)| !field.is_null());
            kept.map(|(key, field)| (key, tidy(field)))
                .collect::<Map<_, _>>()
                .into()
        }
        Value::Array(entries) => entries.into_iter().map(tidy).collect(),
        other => other,
    }
}
