//! What is worked out from a release's components once, and not for every store at every step.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use jiff::tz::TimeZone;

use super::components::Components;
use super::placeholder::{Detail, Holes};
use super::settings::Settings;
use crate::fleet::Needs;

/// It is shared by the copies of one spec, and is no part of its value.
#[derive(Clone, Debug, Default)]
pub struct Memo(Arc<OnceLock<Analysis>>);

impl PartialEq for Memo {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Memo {
    pub fn get(&self, components: &Components, settings: &Settings) -> &Analysis {
        self.0.get_or_init(|| Analysis::new(components, settings))
    }
}

#[derive(Debug)]
pub struct Analysis {
    pub holes: Holes,
    /// The details that change what the pod asks of its node. Most workloads have none.
    pub placing_details: Vec<Detail>,
    pub needs: Cache<NeedsKey, Arc<[Needs]>>,
    pub time_zones: Cache<String, TimeZone>,
}

/// All that tells one store's needs from another's.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct NeedsKey {
    pub details: Vec<Option<String>>,
    pub drops_pressure_tolerations: bool,
}

impl Analysis {
    fn new(components: &Components, settings: &Settings) -> Self {
        let mut holes = components.holes();
        holes.scan(None, settings.policy.time_zone_name());
        holes.scan(
            None,
            settings.store_namespace.as_deref().unwrap_or_default(),
        );
        // A detail matters to the scheduler if changing it alone changes the pod's needs.
        let needs_with = |changed: Option<&Detail>| {
            let value = |detail: &Detail| Some(if Some(detail) == changed { "2" } else { "1" });
            let templates = components.filled_templates(&value);
            Vec::from_iter(templates.iter().map(|template| template.needs("")))
        };
        let usual = needs_with(None);
        let mut placing_details: Vec<Detail> = holes.used.iter().cloned().collect();
        placing_details.retain(|detail| needs_with(Some(detail)) != usual);
        Self {
            holes,
            placing_details,
            needs: Cache(Mutex::default()),
            time_zones: Cache(Mutex::default()),
        }
    }
}

#[derive(Debug)]
pub struct Cache<K, V>(Mutex<HashMap<K, V>>);

impl<K: Eq + Hash, V: Clone> Cache<K, V> {
    pub fn get_or_make<E>(&self, key: K, make: impl FnOnce(&K) -> Result<V, E>) -> Result<V, E> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(value) = known.get(&key) {
            return Ok(value.clone());
        }
        let value = make(&key)?;
        known.insert(key, value.clone());
        Ok(value)
    }
}
