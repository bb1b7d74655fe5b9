//! Telling a release that brings old code back, which the stores' floors keep off them.

use crate::fleet::ReleaseNumber;
use crate::rollout::intent::effect::Effect;
use crate::rollout::intent::request::{Origin, Start};
use crate::rollout::record::{Record, Release};

/// For the release that has just been made the current one.
pub fn note_age(record: &mut Record, start: &Start) {
    record.release.repeats = repeated(record, start);
    record.release.ignores_floors = start.force && record.is_stack();
}

/// Other config or details make no newer code, so only what runs is compared: the images, and the Jobs.
fn repeated(record: &Record, start: &Start) -> Option<ReleaseNumber> {
    let code = |release: &Release| {
        let with_pods = release.spec.stack()?.with_pods().into_iter();
        let parts = with_pods.map(|component| {
            let images: Vec<String> = component
                .template
                .iter()
                .flat_map(|it| it.all_images())
                .map(str::to_owned)
                .collect();
            (
                component.title(),
                images,
                component.is_one_way.then_some(component.inner.digest),
            )
        });
        Some(parts.collect::<Vec<_>>())
    };
    let current = code(&record.release)?;
    let is_named = |release: &Release| {
        start.origin == Origin::Release(release.number) && start.images.is_empty()
    };
    let mut earlier = record.earlier.iter();
    let same =
        earlier.find(|release| is_named(release) || code(release).as_ref() == Some(&current))?;
    Some(same.age())
}

pub fn describe(record: &Record, effect: &mut Effect) {
    let below = record
        .stores
        .names(|entry| record.is_below_floor(entry, Some(record.release.number)));
    let age = record.release.age();
    let what = if record.release.ignores_floors {
        format!("where the OLD CODE of release {age} then meets what a one-way Job has changed")
    } else {
        format!(
            "to be skipped without --force --reason, as a one-way Job has run there since the code of release {age}"
        )
    };
    effect.warn(&below, &what);
}
