//! Noticing a new password for a database that has stored the old one. `helm template` makes one up at every run.

use crate::fleet::stack::Category;
use crate::fleet::template::Referent;
use crate::rollout::intent::rejection::Rejection;
use crate::rollout::record::Record;
use crate::rollout::render::stack::Plan;
use crate::rollout::spec::{Site, Spec, Variant};

/// Returns a warning, if the change `is_meant`.
pub fn check(
    old: &Record,
    new: &Spec,
    sites: &[Site],
    is_meant: bool,
) -> Result<Vec<String>, Rejection> {
    let change_on = |site: &Site| {
        let admission = old.stores.find(site.store())?.admission.as_ref()?;
        // A first install that was rolled back has left its claims.
        let number = admission
            .release
            .or(admission.previous)
            .unwrap_or(old.release.number);
        let before = Plan::new(
            &old.name,
            &old.find_release(number)?.spec,
            site,
            &Variant::default(),
        )?;
        find_change(
            &before,
            &Plan::new(&old.name, new, site, &Variant::default())?,
        )
    };
    let Some(change) = sites.iter().find_map(change_on) else {
        return Ok(Vec::new());
    };
    if is_meant {
        return Ok(vec![format!("it ROTATES {change}")]);
    }
    Err(Rejection::Invalid(format!(
        "it changes {change}. `helm template` makes up new passwords at every run: give the old one, or pass --rotate"
    )))
}

fn find_change(old: &Plan, new: &Plan) -> Option<String> {
    for workload in new
        .stack
        .components()
        .iter()
        .filter(|component| component.has_a_claim())
    {
        for reference in workload
            .references
            .iter()
            .filter(|it| it.to == Referent::Secret)
        {
            let values = |plan: &Plan| {
                Some(plan.secret_values(plan.stack.position(
                    &workload.scope,
                    Category::Secret,
                    &reference.name,
                )?))
            };
            let (Some(before), Some(after)) = (values(old), values(new)) else {
                continue;
            };
            let is_read = |key: &String| reference.key.as_ref().is_none_or(|only| only == key);
            let mut read = before.iter().filter(|(key, _)| is_read(key));
            if let Some((key, _)) =
                read.find(|(key, value)| after.get(*key).is_some_and(|new| new != *value))
            {
                return Some(format!(
                    "{key} in Secret/{}, which {} uses with data that it has stored",
                    reference.name,
                    workload.title()
                ));
            }
        }
    }
    None
}
