//! A complete spec, from what the operator gave and what the last release had.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;

use super::validate::in_manifest;
use super::{images, inventory, stack};
use crate::rollout::adoption::Adoptee;
use crate::rollout::intent::rejection::Rejection;
use crate::rollout::intent::request::{AskedBy, Origin, Request, Start};
use crate::rollout::record::{Record, Release};
use crate::rollout::spec::{Components, Inventory, Moment, NamedWave, OFF, Spec, Workload};

pub struct Draft {
    pub spec: Spec,
    /// They are about the flags and the inventory.
    pub warnings: Vec<String>,
}

pub fn draft(
    old: Option<&Record>,
    adoptee: Option<&Adoptee>,
    start: &Start,
    request: &Request,
    now: Timestamp,
) -> Result<Draft, Rejection> {
    let rollout = request.rollout.as_str();
    let settings = start.checked_settings_after(old)?;
    settings.policy.validate().map_err(Rejection::Invalid)?;
    let base = find_base(old, &start.origin, rollout)?;
    let mut components = match (&start.origin, base, adoptee) {
        (Origin::Manifest(components), ..) => components.clone(),
        (_, Some(base), _) => Components::clone(base.components()),
        (_, None, Some(adoptee)) => adoptee.workload.clone().into(),
        (_, None, None) if settings.stack => {
            return Err(Rejection::Invalid(
                "a stack's first release needs -f FILE".to_owned(),
            ));
        }
        (_, None, None) => workload_of_one_image(rollout, &start.images)?.into(),
    };
    let mut warnings = match &mut components {
        Components::Single(single) => patch_workload(&mut single.workload, start, rollout)?,
        Components::Stack(given) => stack::patch(given, start).map_err(Rejection::Invalid)?,
    };

    // The settings come from the last release even when the components come from an older one.
    let last_settings = old.map_or(&start.defaults, Record::settings);
    let no_inventory = Inventory::default();
    let unnamed_inventory = (start.asked_by != AskedBy::Flags).then_some(&no_inventory);

    let mut spec = Spec::new(shared(base.map(Spec::components), components), settings);
    let mut given_inventory = start.inventory.as_ref().or(unnamed_inventory).cloned();
    if let Some(given) = &mut given_inventory {
        // It is about to be compared with cells that are hidden already.
        stack::hide_columns(given, &spec, base, request)?;
    }
    let current = old.map(|old| &old.release.spec);
    let mut details = inventory::details(given_inventory.as_ref(), base, current);
    inventory::check_none_is_used(&spec).map_err(Rejection::Invalid)?;
    details
        .drop_columns(&spec.settings, last_settings)
        .map_err(Rejection::Invalid)?;
    warnings.extend(stack::hide_columns(
        &mut details.inventory,
        &spec,
        base,
        request,
    )?);
    warnings.extend(details.warnings);
    warnings.extend(inventory::secret_warnings(&details.inventory, &spec));
    spec.inventory = shared(base.map(|base| &base.inventory), details.inventory);
    spec.set_cells = Arc::new(details.set_cells);
    // Going back to a release gives each store the details that it had then.
    if let (Origin::Release(_), Some(base)) = (&start.origin, base)
        && base.components().holes().used == spec.components().holes().used
    {
        spec.facts = shared(Some(&base.facts), base.facts_of_the_sites());
    }
    if let Some(given) = &start.at {
        spec.at =
            Some(Moment::read(given, &spec.settings.policy, now).map_err(Rejection::Invalid)?);
    }
    spec.named_waves = digests_of_wave_flags(start);
    spec.may_preempt = spec
        .workload()
        .is_some_and(|workload| !workload.priority_class().is_empty());
    Ok(Draft { spec, warnings })
}

/// Returns warnings.
fn patch_workload(
    workload: &mut Workload,
    start: &Start,
    rollout: &str,
) -> Result<Vec<String>, Rejection> {
    let warnings =
        images::set_images(&mut workload.template, &start.images).map_err(Rejection::Invalid)?;
    for (name, value) in &start.env {
        workload.template.set_env(name, value);
    }
    workload
        .prepare(rollout)
        .map_err(|error| in_manifest(workload, error))?;
    Ok(warnings)
}

/// Whether a start asks for what the current release already is, as a job does when it is run again.
pub fn is_same_input(current: &Release, new: &Spec, origin: &Origin) -> bool {
    let old = &current.spec;
    let has_same_start_time = match (&old.at, &new.at) {
        (_, None) => true,
        (Some(old), Some(new)) => old.given == new.given,
        (None, Some(_)) => false,
    };
    let has_same_waves = new.named_waves.is_empty() || new.named_waves == old.named_waves;
    !current.is_rolled_back()
        && old.settings == new.settings
        && has_same_start_time
        && has_same_waves
        && gives_stores_the_same(current, new, origin)
}

/// Whether the components and the details are those of the release.
pub fn gives_stores_the_same(release: &Release, new: &Spec, origin: &Origin) -> bool {
    let old = &release.spec;
    // A node's changed label makes a new release of the same files only once the last one is finished, or when an
    // earlier release is asked for with the details that it had.
    let ignores_facts = release.is_open() && !matches!(origin, Origin::Release(_));
    have_same_components(old, new)
        && old.inventory.has_same_cells(&new.inventory)
        && (ignores_facts || have_same_facts(old, new))
}

pub fn have_same_components(old: &Spec, new: &Spec) -> bool {
    old.components().without_pressure_tolerations()
        == new.components().without_pressure_tolerations()
}

fn have_same_facts(old: &Spec, new: &Spec) -> bool {
    let known = old.facts_of_the_sites();
    // With the same components, only a change of the time zone makes them use different details.
    let used_by_both = old.holes().used.intersection(&new.holes().used);
    let details: Vec<String> = used_by_both.map(ToString::to_string).collect();
    new.facts.iter().all(|(store, facts)| {
        let agrees = |known: &BTreeMap<String, String>| {
            details
                .iter()
                .all(|detail| known.get(detail) == facts.get(detail))
        };
        known.get(store).is_none_or(agrees)
    })
}

/// The release that the new one takes whatever is not given from.
fn find_base<'a>(
    old: Option<&'a Record>,
    origin: &Origin,
    rollout: &str,
) -> Result<Option<&'a Spec>, Rejection> {
    if let Origin::Release(number) = origin {
        let Some(release) = old.and_then(|old| old.find_release(*number)) else {
            return Err(Rejection::Invalid(format!(
                "{rollout} has no release {number} on record"
            )));
        };
        return Ok(Some(&release.spec));
    }
    let Some(old) = old else {
        return Ok(None);
    };
    let latest = old.releases().find(|release| !release.is_rolled_back());
    Ok(Some(&latest.unwrap_or(&old.release).spec))
}

fn workload_of_one_image(rollout: &str, images: &[String]) -> Result<Workload, Rejection> {
    let [image] = images else {
        return Err(Rejection::Invalid(
            "a first release needs -f FILE, or one --image".to_owned(),
        ));
    };
    let container = image
        .split_once('=')
        .map_or(rollout, |(container, _)| container);
    let mut workload = Workload::single(container, images::repository(image));
    workload
        .template
        .set_labels(&[("app", rollout)].into_iter().collect());
    Ok(workload)
}

/// A value that is unchanged is shared with the earlier release, and so is stored once.
fn shared<T: PartialEq>(earlier: Option<&Arc<T>>, value: T) -> Arc<T> {
    match earlier {
        Some(earlier) if **earlier == value => Arc::clone(earlier),
        _ => Arc::new(value),
    }
}

fn digests_of_wave_flags(start: &Start) -> Vec<String> {
    let mut flags: Vec<String> = start.waves.iter().map(NamedWave::to_string).collect();
    if start.fresh_waves {
        flags.push(OFF.to_owned());
    }
    flags.iter().map(|flag| NamedWave::digest(flag)).collect()
}
