//! What a new release will do, in words.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::checks::control_plane_left_out;
use crate::fleet::{Fleet, Node, text};
use crate::rollout::placeholder::Detail;
use crate::rollout::record::{Entry, Method};
use crate::rollout::release::Outcome;
use crate::rollout::site::Sites;
use crate::rollout::{Effect, Name, Record, State, Survey, preview, waves};

pub fn describe(
    record: &Record,
    before: Option<&Survey>,
    nodes: &[&Node],
    fleet: &Fleet,
    sites: &Sites,
    now: Timestamp,
) -> Effect {
    let (release, after) = (&record.release, Survey::take(record, fleet, now));
    let previous = record
        .earlier
        .iter()
        .rev()
        .find(|release| release.outcome != Outcome::RolledBack);
    let image = release.image_against(previous);
    let mut effect = Effect::new(
        format!(
            "Start release {} of {}, {image}",
            release.number, record.name
        ),
        Vec::new(),
    );
    effect.notes = release.settings.policy.describe();
    effect.notes.extend(record.uptime_note());
    if let Some(previous) = previous {
        effect.diff = text::diff(
            &text::yaml(&*previous.workload),
            &text::yaml(&*release.workload),
        );
        let (old, new) = (&previous.inventory, &release.inventory);
        let differs = |node: &&&Node| {
            old.columns
                .iter()
                .chain(&new.columns)
                .any(|key| old.cell(&node.name, key) != new.cell(&node.name, key))
        };
        let edited: Vec<Name> = nodes
            .iter()
            .filter(differs)
            .map(|node| node.name.as_str().into())
            .collect();
        effect.note(&edited, "with a changed row in the inventory");
        let is_same = |[old, new]: [_; 2]| old == new;
        let same = nodes
            .iter()
            .filter(|node| is_same(preview::templates(record, node, Some(previous.number))));
        let same: Vec<Name> = same.map(|node| node.name.as_str().into()).collect();
        effect.note(
            &same,
            &format!(
                "the same as in release {}, and so not to restart",
                previous.number
            ),
        );
    }
    if let Some(old) = before
        .map(|survey| &survey.record.release)
        .filter(|old| old.outcome == Outcome::Open)
    {
        effect.warnings.push(format!(
            "it supersedes release {}; stores keep what they run until their wave comes",
            old.number
        ));
    }
    let entries = |wanted: &dyn Fn(&Entry) -> bool| -> Vec<Name> {
        record
            .stores
            .iter()
            .filter(|entry| wanted(entry))
            .map(|entry| entry.name.clone())
            .collect()
    };
    effect.note(
        &entries(&|entry| entry.recalled && !entry.held),
        "still to be taken back from an earlier release",
    );
    effect.warn(
        &entries(&|entry| {
            entry.order.is_none() && sites.of(record, &entry.name).deployment.is_some()
        }),
        "with a Deployment from an earlier record, which a rollback cannot bring back",
    );
    for state in [State::Offline, State::Blocked, State::Held] {
        effect.note(
            &after.names(|store| store.state == state),
            &state.to_string(),
        );
    }
    effect.warn(
        &after.names(|store| {
            store.wave == 1
                && record.waves > 1
                && matches!(store.state, State::Offline | State::Blocked | State::Held)
        }),
        "in the first wave but unable to prove anything now",
    );
    effect
        .warnings
        .extend((1..=record.waves).filter_map(|wave| waves::shortfall(record, wave)));
    let left_out = control_plane_left_out(release, fleet, &record.namespace);
    if !left_out.is_empty() {
        effect.notes.push(format!(
            "{} left out, which --control-plane makes stores: {}",
            text::count(left_out.len(), "control-plane node"),
            text::some_of(&left_out, 6)
        ));
    }
    effect.warn(
        &after.names(|store| store.state == State::Gone),
        "no longer in the fleet, to be left alone until a prune",
    );
    let preview = preview::of(record, fleet);
    let gaps: Vec<_> = preview
        .nodes
        .iter()
        .filter_map(|verdict| verdict.gap.as_ref())
        .collect();
    effect.warnings.extend(gaps.first().map(|why| {
        format!(
            "{} will have a gap, as the old pod must stop first: {why}",
            text::count(gaps.len(), "store")
        )
    }));
    effect
        .warnings
        .extend(preview.preemption_warnings(|store| record.position(store).is_some()));
    effect.warnings.extend(registry_warning(record, nodes));
    let strays: Vec<_> = release
        .inventory
        .rows
        .keys()
        .filter(|row| fleet.nodes.get(row).is_none())
        .collect();
    if !strays.is_empty()
        && release
            .holes()
            .used
            .iter()
            .any(|detail| matches!(detail, Detail::Data(_)))
    {
        effect.notes.push(format!(
            "no node matches {}, kept for stores that join: {}",
            text::count(strays.len(), "inventory row"),
            text::some_of(&strays, 6)
        ));
    }
    effect.warnings.extend(
        release
            .holes()
            .lookalikes
            .iter()
            .map(|text| format!("`{text}` is not a store detail, and stays as it is")),
    );
    effect
}

/// A kubelet asks the registry about such an image at every start, even if the store has it.
fn registry_warning(record: &Record, nodes: &[&Node]) -> Option<String> {
    let render = |node: &&Node| {
        record
            .release
            .render(&record.name, &record.namespace, node, Method::Surge)
            .ok()
    };
    let mut images = BTreeSet::new();
    for deployment in nodes.iter().filter_map(render) {
        images.extend(
            deployment
                .spec
                .template
                .always_pulled()
                .into_iter()
                .map(str::to_owned),
        );
    }
    if images.is_empty() {
        return None;
    }
    Some(format!(
        "imagePullPolicy is Always for {}, as it is by default with :latest or no tag. While the registry is away such \
         a pod cannot start, even after a pre-pull or on the way back: use a fixed tag and IfNotPresent",
        text::some_of(&Vec::from_iter(images), 4)
    ))
}
