//! What a new release of a stack will do, in words.

use super::floors;
use crate::fleet::stack::{Category, is_kept};
use crate::fleet::text;
use crate::rollout::engine::{State, Store, Survey};
use crate::rollout::intent::effect::Effect;
use crate::rollout::record::Record;
use crate::rollout::spec::stack::{Component, Occasion};
use crate::rollout::spec::{Site, Stack};

const TITLES_SHOWN: usize = 8;

/// `previous` is the stack that it is compared with, and `after` is how things stand with the new release.
pub fn describe(
    record: &Record,
    previous: Option<&Stack>,
    after: &Survey,
    sites: &[Site],
    effect: &mut Effect,
) {
    let (Some(stack), Some(site)) = (record.release.spec.stack(), sites.first()) else {
        return;
    };
    let secrets = if stack.of(Category::Secret).next().is_some() {
        ", Secrets among them,"
    } else {
        ""
    };
    let place = match site.cluster() {
        Some(_) => format!(
            "its own cluster, in {}",
            text::some_of(&Vec::from_iter(stack.namespaces(site.namespace())), 6)
        ),
        None => format!("a namespace of its own, such as {}", site.namespace()),
    };
    if record.settings().adopt_existing {
        effect.warnings.push(
            "objects that a store has already are taken over as it is admitted: stop Argo CD or Flux from syncing them first".to_owned(),
        );
    }
    effect.notes.push(format!(
        "each store gets {}{secrets} in {place}",
        text::count(stack.components().len(), "object"),
    ));
    let has_run = record.stores.iter().any(|entry| entry.ran().is_some());
    effect.notes.extend(steps(
        stack,
        if has_run {
            Occasion::Upgrade
        } else {
            Occasion::Install
        },
    ));
    if let Some(previous) = previous {
        tell_of_what_is_dropped(previous, stack, effect);
    }
    if let Some(one_way) = titles(stack.components().iter().filter(|it| it.is_one_way)) {
        effect.warnings.push(format!(
            "{one_way} is one-way: where it has started, no revert or rollback goes back past it"
        ));
    }
    if let Some(custom) = titles(
        stack
            .components()
            .iter()
            .filter(|it| it.resource.is_custom()),
    ) {
        effect.warnings.push(format!(
            "any pod that an operator makes for {custom} is NOT pinned to its store"
        ));
    }
    for need in stack.missing_keys() {
        let key = need.reference.key.as_deref().unwrap_or_default();
        effect.warnings.push(format!(
            "{} cannot start without {key} in {}, which has no such key",
            need.by.title(),
            need.title()
        ));
    }
    floors::describe(record, effect);
    let blocked: Vec<&Store> = after
        .stores
        .iter()
        .filter(|store| store.state == State::Blocked)
        .collect();
    if blocked.len() == sites.len() {
        let why = Store::by_reason(&blocked, |store| store.reason.clone().unwrap_or_default());
        effect
            .warnings
            .push(format!("NO store can take it yet: {why}"));
    }
}

/// A line for each step, if there are several. It names what runs pods, or else all that the step has.
fn steps(stack: &Stack, occasion: Occasion) -> Vec<String> {
    let steps = stack.steps(occasion);
    if steps.len() < 2 {
        return Vec::new();
    }
    let line = |(number, positions): (usize, &Vec<usize>)| {
        let all = positions
            .iter()
            .map(|position| &stack.components()[*position]);
        let with_pods = titles(all.clone().filter(|component| component.template.is_some()));
        format!(
            "step {number}: {}",
            with_pods.or_else(|| titles(all)).unwrap_or_default()
        )
    };
    (1..).zip(steps).map(line).collect()
}

fn tell_of_what_is_dropped(old: &Stack, new: &Stack, effect: &mut Effect) {
    let dropped = old
        .components()
        .iter()
        .filter(|it| new.counterpart(it).is_none());
    let (kept, removed): (Vec<&Component>, Vec<&Component>) = dropped
        .filter(|component| component.category() != Category::Claim)
        .partition(|component| is_kept(&component.object.annotations()));
    if let Some(removed) = titles(removed.into_iter()) {
        effect
            .warnings
            .push(format!("once a store is updated, this REMOVES {removed}"));
    }
    if let Some(kept) = titles(kept.into_iter()) {
        effect
            .notes
            .push(format!("dropped, and marked to stay: {kept}"));
    }
    let claims = |stack: &Stack| -> Vec<String> {
        let all = stack
            .components()
            .iter()
            .flat_map(|component| &component.claims);
        all.map(|claim| claim.name.clone()).collect()
    };
    let mut left = claims(old);
    left.retain(|claim| !claims(new).contains(claim));
    if !left.is_empty() {
        effect.notes.push(format!(
            "each store keeps the claims that it drops, with their data: {}",
            left.join(", ")
        ));
    }
}

fn titles<'a>(components: impl Iterator<Item = &'a Component>) -> Option<String> {
    let titles: Vec<String> = components.map(Component::title).collect();
    (!titles.is_empty()).then(|| text::some_of(&titles, TITLES_SHOWN))
}
