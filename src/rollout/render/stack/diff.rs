//! How two stacks differ, object by object.

use std::collections::BTreeMap;

use super::plan::Plan;
use crate::fleet::stack::Object;
use crate::fleet::text;
use crate::rollout::spec::{Site, Spec, Stack, Variant};

/// The objects are under their titles.
type Objects = BTreeMap<String, Object>;

/// Compares them as they were written. A Secret's values show as their digests.
pub fn diff(old: &Stack, new: &Stack) -> Vec<String> {
    let objects = |stack: &Stack| {
        stack
            .components()
            .iter()
            .map(|it| (it.full_title(), it.as_written()))
            .collect()
    };
    between(&objects(old), &objects(new))
}

/// Compares them with one store's details filled in.
pub fn diff_on(rollout: &str, old: Option<&Spec>, new: &Spec, site: &Site) -> Vec<String> {
    let objects = |spec: &Spec| {
        let Some(plan) = Plan::new(rollout, spec, site, &Variant::default()) else {
            return Objects::new();
        };
        let components = plan.stack.components().iter();
        components
            .map(|it| (it.full_title(), it.as_filled(&|detail| plan.value(detail))))
            .collect()
    };
    between(&old.map(objects).unwrap_or_default(), &objects(new))
}

fn between(old: &Objects, new: &Objects) -> Vec<String> {
    let mut lines = Vec::new();
    for (title, object) in new {
        match old.get(title) {
            None => lines.push(format!("+ {title} is new")),
            Some(before) if before != object => {
                lines.push(format!("{title}:"));
                lines.extend(text::diff(&text::yaml(before), &text::yaml(object)));
            }
            Some(_) => {}
        }
    }
    let dropped = old.keys().filter(|title| !new.contains_key(*title));
    lines.extend(dropped.map(|title| format!("- {title} is dropped")));
    lines
}
