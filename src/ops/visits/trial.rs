//! Having a store's own API server judge a release, before the store is admitted to it.

use crate::fleet::{Fleet, Look, ReleaseNumber, Report, Trial};
use crate::ops::stack_dry_run;
use crate::port::{PortError, StoreApi};
use crate::rollout::record::Record;
use crate::rollout::spec::Stack;

/// A process that `is_read_only` can try nothing.
pub async fn run(
    api: &dyn StoreApi,
    record: &Record,
    number: ReleaseNumber,
    look: &Look,
    is_read_only: bool,
) -> Result<Option<Trial>, PortError> {
    let store = &look.id.store;
    let mut fleet = Fleet::default();
    let report = Report {
        store: store.clone(),
        at: look.at,
        outcome: Ok(look.clone()),
        expires: None,
    };
    fleet.take_report(&record.name, report);
    let release = record.find_release(number).filter(|_| !is_read_only);
    let (Some(release), Some(site)) = (release, record.sites(&fleet).of(store)) else {
        return Ok(None);
    };
    let Some(stack) = release.spec.stack() else {
        return Ok(None);
    };
    let mut obstacle = find_a_missing_kind(stack, look);
    if obstacle.is_none() {
        obstacle = find_what_is_missing(api, stack).await?;
    }
    if obstacle.is_none() {
        obstacle = stack_dry_run::find_obstacle(
            api,
            stack_dry_run::trials_on(record, release, &site, &fleet, None),
        )
        .await?;
    }
    Ok(Some(Trial {
        release: number,
        at: look.at,
        obstacle,
    }))
}

/// The visit has asked for a list of each.
fn find_a_missing_kind(stack: &Stack, look: &Look) -> Option<String> {
    let is_missing = |kind| look.fleet.stacks.table(kind).is_none() && !stack.defines(kind);
    let component = stack
        .components()
        .iter()
        .find(|it| is_missing(&it.resource))?;
    Some(format!(
        "its API server has no kind for {}, in {}",
        component.title(),
        component.resource.api_version()
    ))
}

async fn find_what_is_missing(
    api: &dyn StoreApi,
    stack: &Stack,
) -> Result<Option<String>, PortError> {
    for need in stack
        .missing_objects()
        .iter()
        .filter(|need| !need.reference.name.contains('$'))
    {
        let namespace = need.by.scope.namespace_or("");
        let found = api
            .find_everywhere(&need.category().resource(), &need.reference.name)
            .await;
        let is_there = match found {
            Ok(found) => found.iter().any(|meta| meta.namespace == namespace),
            // What may not be seen may well be there.
            Err(PortError::Forbidden { .. }) => true,
            Err(error) => return Err(error),
        };
        if !is_there {
            return Ok(Some(format!(
                "{} needs {}, which is neither in the stack nor in its namespace {namespace}",
                need.by.title(),
                need.title()
            )));
        }
    }
    Ok(None)
}
