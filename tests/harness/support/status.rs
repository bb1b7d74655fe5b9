//! What `status -o json` says.

use std::ops::Deref;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::store;

pub struct Status(pub Value);

impl Deref for Status {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.0
    }
}

impl Status {
    /// Asks once a second, and shows the last answer if it gives up.
    #[track_caller]
    pub fn wait_for(
        what: &str,
        patience: Duration,
        ask: impl Fn() -> Self,
        is_done: impl Fn(&Self) -> bool,
    ) -> Self {
        let began = Instant::now();
        loop {
            let status = ask();
            if is_done(&status) {
                return status;
            }
            assert!(
                began.elapsed() < patience,
                "waited in vain for {what}: {}",
                *status
            );
            std::thread::sleep(Duration::from_secs(1));
        }
    }

    pub fn stores(&self) -> &[Value] {
        self["stores"].as_array().unwrap()
    }

    #[track_caller]
    pub fn store(&self, number: usize) -> &Value {
        self.stores()
            .iter()
            .find(|entry| entry["name"] == store(number))
            .expect("the rollout has no such store")
    }

    pub fn reason(&self, number: usize) -> &str {
        self.store(number)["reason"].as_str().unwrap_or_default()
    }

    /// One component of a store's stack, such as `Job/migrate`.
    #[track_caller]
    pub fn component(&self, number: usize, title: &str) -> &Value {
        let (kind, name) = title.split_once('/').unwrap();
        let mut components = self.store(number)["components"].as_array().unwrap().iter();
        components
            .find(|it| it["kind"] == kind && it["name"] == name)
            .expect("the stack has no such component")
    }

    /// One field of every store, in name order and joined by spaces. Null is `-`.
    pub fn column(&self, field: &str) -> String {
        let word = |entry: &Value| match &entry[field] {
            Value::Null => "-".to_owned(),
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        self.stores().iter().map(word).collect::<Vec<_>>().join(" ")
    }

    /// Such as `updated failing waiting`.
    pub fn states(&self) -> String {
        self.column("state")
    }

    /// The names of the stores of which `wanted` holds.
    pub fn names(&self, wanted: impl Fn(&Value) -> bool) -> Vec<String> {
        self.stores()
            .iter()
            .filter(|entry| wanted(entry))
            .map(|entry| entry["name"].as_str().unwrap().into())
            .collect()
    }
}
