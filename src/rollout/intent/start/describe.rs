//! What a new release will do, in words.

use std::collections::BTreeSet;

use super::stack;
use super::validate::control_plane_left_out;
use crate::fleet::{Fleet, text};
use crate::rollout::adoption::{self, Adoptee};
use crate::rollout::engine::{State, Survey, preview, waves};
use crate::rollout::health::Index;
use crate::rollout::intent::effect::{Effect, NAMES_SHOWN};
use crate::rollout::record::{Record, Release};
use crate::rollout::render;
use crate::rollout::spec::placeholder::Detail;
use crate::rollout::spec::{Components, Site, Stage, StoreId};

/// In these states a store cannot be updated.
const OUT_OF_REACH: [State; 3] = [State::Offline, State::Blocked, State::Held];

pub fn title(record: &Record) -> String {
    let image = record.release.image_against(previous(record));
    format!(
        "Start release {} of {}, {image}",
        record.release.number, record.name
    )
}

/// `before` and `after` are how things stand without the new release and with it.
pub fn describe(
    record: &Record,
    before: Option<&Survey>,
    after: &Survey,
    sites: &[Site],
    fleet: &Fleet,
) -> Effect {
    let mut effect = Effect::titled(title(record));
    effect.notes = record.policy().describe();
    effect.notes.extend(uptime_note(record));
    if let Some(previous) = previous(record) {
        tell_of_changes(record, previous, sites, &mut effect);
    }
    if let Some(old) = before
        .map(|before| &before.record.release)
        .filter(|old| old.is_open())
    {
        let number = old.number;
        effect.warnings.push(format!(
            "it supersedes release {number}; stores keep what they run until their wave comes"
        ));
    }
    if let Some(before) = before {
        let called_off = before.record.stores.names(|entry| entry.restart_due);
        effect.note(
            &called_off,
            "whose restart has not begun, and is called off",
        );
    }
    let previous_stack = previous(record).and_then(|previous| previous.spec.stack());
    stack::describe(record, previous_stack, after, sites, &mut effect);
    tell_of_leftovers(record, fleet, &mut effect);
    tell_of_the_fleet(record, after, fleet, &mut effect);
    tell_of_gaps(record, fleet, &mut effect);
    effect.warnings.extend(registry_warning(record, sites));
    tell_of_details(record, fleet, &mut effect);
    effect
}

pub fn tell_of_adoption(adoptee: &Adoptee, record: &Record, fleet: &Fleet, effect: &mut Effect) {
    effect
        .diff
        .extend(adoption::first_changes(adoptee.object, record, fleet));
    let title = adoptee.object.title();
    let nodes = text::count(adoptee.pod_count(), "node");
    effect.notes.push(format!(
        "{title} is release 0 on {nodes}, and is not touched before a promotion"
    ));
    if let Some(tool) = adoptee.object.manager() {
        effect.warnings.push(format!(
            "{tool} manages {title}: stop it from syncing that first, as any change to it halts the rollout"
        ));
    }
}

/// The release that the new one is compared with.
fn previous(record: &Record) -> Option<&Release> {
    record
        .earlier
        .iter()
        .rfind(|release| !release.is_rolled_back())
}

fn uptime_note(record: &Record) -> Option<String> {
    let uptime = record
        .min_uptime()
        .filter(|_| record.policy().min_uptime.is_auto())?;
    Some(format!(
        "with no readiness probe and no minReadySeconds, each wave stays up for {uptime} before the next stage \
         (--min-uptime)"
    ))
}

fn tell_of_changes(record: &Record, previous: &Release, sites: &[Site], effect: &mut Effect) {
    let old = &previous.spec;
    let new = &record.release.spec;
    effect.diff = match (&**old.components(), &**new.components()) {
        (Components::Single(old), Components::Single(new)) => {
            text::diff(&text::yaml(old), &text::yaml(new))
        }
        (Components::Stack(old), Components::Stack(new)) => render::stack::diff(old, new),
        _ => Vec::new(),
    };

    let has_a_changed_row = |site: &&Site| {
        let mut columns = old.inventory.columns.iter().chain(&new.inventory.columns);
        columns.any(|column| {
            old.inventory.cell(site.store(), column) != new.inventory.cell(site.store(), column)
        })
    };
    let edited: Vec<StoreId> = sites
        .iter()
        .filter(has_a_changed_row)
        .map(StoreId::from)
        .collect();
    effect.note(&edited, "with a changed row in the inventory");

    let is_the_same =
        |site: &&Site| !preview::changes_the_template(record, site, Some(previous.number));
    let same: Vec<StoreId> = sites
        .iter()
        .filter(is_the_same)
        .map(StoreId::from)
        .collect();
    // A stack's other objects may well differ.
    let what = if record.is_stack() {
        "with the same workloads"
    } else {
        "the same"
    };
    effect.note(
        &same,
        &format!(
            "{what} as in release {}, and so not to restart",
            previous.number
        ),
    );
}

fn tell_of_leftovers(record: &Record, fleet: &Fleet, effect: &mut Effect) {
    let returning = record
        .stores
        .names(|entry| entry.rollback_due && !entry.is_held());
    effect.note(&returning, "still to be taken back from an earlier release");
    let index = Index::new(record, fleet);
    let inherited = record
        .stores
        .names(|entry| entry.admission.is_none() && index.observe(&entry.name).has_a_workload());
    effect.warn(
        &inherited,
        "with a Deployment from an earlier record, which a rollback cannot bring back",
    );
}

fn tell_of_the_fleet(record: &Record, after: &Survey, fleet: &Fleet, effect: &mut Effect) {
    for state in OUT_OF_REACH {
        effect.note(
            &after.names(|store| store.state == state),
            &state.to_string(),
        );
    }
    if record.last_stage > Stage::FIRST {
        let unable =
            after.names(|store| store.wave == Stage::FIRST && OUT_OF_REACH.contains(&store.state));
        effect.warn(
            &unable,
            "in the first wave but unable to prove anything now",
        );
    }
    for wave in record.stages() {
        effect.warnings.extend(waves::shortfall(record, wave));
    }
    let left_out = control_plane_left_out(&record.release.spec, &record.sites(fleet));
    if !left_out.is_empty() {
        effect.notes.push(format!(
            "{} left out, which --control-plane makes stores: {}",
            text::count(left_out.len(), "control-plane node"),
            text::some_of(&left_out, NAMES_SHOWN)
        ));
    }
    let unlabelled = record.sites(fleet).unlabelled_nodes();
    if let Some(key) = record
        .settings()
        .store_label
        .as_ref()
        .filter(|_| !unlabelled.is_empty())
    {
        effect.notes.push(format!(
            "{} left out, with no label {key}: {}",
            text::count(unlabelled.len(), "node"),
            text::some_of(&unlabelled, NAMES_SHOWN)
        ));
    }
    let gone = after.names(|store| store.state == State::Gone);
    effect.warn(
        &gone,
        "no longer in the fleet, to be left alone until a prune",
    );
}

fn tell_of_gaps(record: &Record, fleet: &Fleet, effect: &mut Effect) {
    let preview = preview::of(record, fleet);
    let gaps: Vec<&String> = preview
        .nodes
        .iter()
        .filter_map(|verdict| verdict.gap.as_ref())
        .collect();
    if let Some(why) = gaps.first() {
        let stores = text::count(gaps.len(), "store");
        effect.warnings.push(format!(
            "{stores} will have a gap, as the old pod must stop first: {why}"
        ));
    }
    effect
        .warnings
        .extend(preview.preemption_warnings(|store| record.stores.has(store)));
}

/// A kubelet asks the registry about such an image at every start, even if the store has it.
fn registry_warning(record: &Record, sites: &[Site]) -> Option<String> {
    let mut images = BTreeSet::new();
    for site in sites {
        for template in record.release.spec.templates_as_far_as_known(site) {
            images.extend(template.always_pulled().into_iter().map(str::to_owned));
        }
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

fn tell_of_details(record: &Record, fleet: &Fleet, effect: &mut Effect) {
    let spec = &record.release.spec;
    let sites = record.sites(fleet);
    let strays: Vec<&String> = spec
        .inventory
        .rows
        .keys()
        .filter(|store| sites.of(store).is_none())
        .collect();
    let uses_the_inventory = spec
        .holes()
        .used
        .iter()
        .any(|detail| matches!(detail, Detail::Data(_)));
    // Zones and `--where` read it too, and one that fits no store has its names in another column.
    let fits_no_store = strays.len() == spec.inventory.rows.len();
    if (uses_the_inventory || fits_no_store) && !strays.is_empty() {
        effect.notes.push(format!(
            "no node matches {}, kept for stores that join: {}",
            text::count(strays.len(), "inventory row"),
            text::some_of(&strays, NAMES_SHOWN)
        ));
    }
    for text in &spec.holes().lookalikes {
        effect.warnings.push(format!(
            "`{text}` is not a store detail, and stays as it is"
        ));
    }
}
