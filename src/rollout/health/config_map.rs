//! The health of a store's ConfigMaps. They are immutable, so one that exists is healthy.

use super::observed::Observed;
use crate::fleet::write::ConfigBody;
use crate::fleet::{Fleet, Stamp};
use crate::rollout::record::{Admission, Record};
use crate::rollout::render;
use crate::rollout::spec::{Method, Variant};

pub fn exists(name: &str, fleet: &Fleet) -> bool {
    fleet.records.get(name).is_some()
}

/// The copies that a store's pods use and that somebody has deleted. Without one a pod runs on, and cannot start again.
pub fn deleted(
    record: &Record,
    admission: &Admission,
    observed: &Observed,
    fleet: &Fleet,
) -> Vec<ConfigBody> {
    let mut deleted = Vec::new();
    let mut look_for = |names: &[String], stamp: &Option<Stamp>, variant: &Variant| {
        if names.iter().all(|name| exists(name, fleet)) {
            return;
        }
        let mut copies =
            render_copies(record, observed, stamp.as_ref(), variant).unwrap_or_default();
        copies.retain(|copy| {
            names.contains(&copy.metadata.name) && !exists(&copy.metadata.name, fleet)
        });
        deleted.extend(copies);
    };
    if let Some(deployment) = observed.deployment {
        look_for(&deployment.configs, &deployment.stamp, &admission.variant);
    }
    // The old pod of a surge needs its own.
    for set in observed.old_sets() {
        look_for(&set.configs, &set.stamp, &admission.previous_variant);
    }
    deleted
}

fn render_copies(
    record: &Record,
    observed: &Observed,
    stamp: Option<&Stamp>,
    variant: &Variant,
) -> Option<Vec<ConfigBody>> {
    let stamp = stamp.filter(|stamp| stamp.record == record.id)?;
    let release = record.find_release(stamp.release)?;
    let site = observed.site.as_ref()?;
    let objects =
        render::objects_of_variant(&record.name, &release.spec, site, Method::Surge, variant)
            .ok()?;
    Some(objects.config_maps)
}
