//! Refusing a stack whose pods need an object that neither it nor the stores' namespaces have.

use std::collections::HashSet;

use crate::fleet::stack::Category;
use crate::fleet::template::FieldError;
use crate::fleet::{Fleet, Meta, labels};
use crate::ops::error::Error;
use crate::port::{Catalog, PortError};
use crate::rollout::intent::Rejection;
use crate::rollout::record::Record;
use crate::rollout::spec::stack::Need;

pub async fn check(catalog: &dyn Catalog, record: &Record, fleet: &Fleet) -> Result<(), Error> {
    // Each cluster is asked for itself, before it is admitted.
    if record.has_clusters() {
        return Ok(());
    }
    let spec = &record.release.spec;
    let sites = record.sites(fleet).sorted(|site| spec.covers(site));
    for need in spec
        .stack()
        .iter()
        .flat_map(|stack| stack.missing_objects())
    {
        let found = if need.reference.name.contains('$') {
            Vec::new()
        } else {
            find(catalog, &need).await?
        };
        // What an earlier release made goes once a store has this one.
        let stays = |meta: &&Meta| {
            need.category() == Category::Claim
                || meta.labels.get(labels::ROLLOUT) != Some(&record.name)
        };
        let provided: HashSet<&str> = found
            .iter()
            .filter(stays)
            .map(|meta| meta.namespace.as_str())
            .collect();
        if let Some(site) = sites
            .iter()
            .find(|site| !provided.contains(site.namespace()))
        {
            let cause = format!(
                "it needs {}, which is neither in the stack nor in the namespace {}: {}",
                need.title(),
                site.namespace(),
                way_out(&need, &record.namespace)
            );
            return Err(Rejection::Manifest(FieldError {
                field: need.field(),
                cause,
            })
            .into());
        }
    }
    Ok(())
}

async fn find(catalog: &dyn Catalog, need: &Need<'_>) -> Result<Vec<Meta>, PortError> {
    match catalog
        .find_everywhere(&need.category().resource(), &need.reference.name)
        .await
    {
        // The server will not look for what is no name.
        Err(PortError::Forbidden { .. } | PortError::Refused { .. }) => Ok(Vec::new()),
        found => found,
    }
}

fn way_out(need: &Need, home: &str) -> String {
    let name = &need.reference.name;
    match need.category() {
        Category::Secret => {
            format!("add it to the manifest, or make it in {home} and pass --copy secret/{name}")
        }
        _ => "add it to the manifest".to_owned(),
    }
}
