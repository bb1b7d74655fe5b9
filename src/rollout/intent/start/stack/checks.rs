//! What stops a stack before anything is stored.

use std::collections::HashMap;

use super::rotation;
use crate::fleet::stack::Category;
use crate::fleet::template::FieldError;
use crate::fleet::{Fleet, text};
use crate::placement::group::{self, Conflict};
use crate::rollout::intent::rejection::Rejection;
use crate::rollout::intent::request::Start;
use crate::rollout::record::Record;
use crate::rollout::spec::stack::Component;
use crate::rollout::spec::{Site, Spec, Stack};
use crate::rollout::{engine, health};

/// The head remembers each store's pods and Jobs, and has room for this many in all.
const MOST_PODS: usize = 25_000;

/// Every store has its details by now. Returns warnings.
pub fn check(
    spec: &Spec,
    sites: &[Site],
    old: Option<&Record>,
    fleet: &Fleet,
    start: &Start,
) -> Result<Vec<String>, Rejection> {
    let Some(stack) = spec.stack() else {
        return Ok(Vec::new());
    };
    check_size(stack, sites.len())?;
    if spec.settings.clusters.is_some() {
        check_clusters_differ(sites)?;
    } else {
        check_namespaces_differ(sites)?;
        check_pods_can_share_a_node(stack, spec, sites)?;
        for component in stack.components() {
            check_addresses_differ(component, spec, sites)?;
        }
    }
    let Some(old) = old else {
        return Ok(Vec::new());
    };
    check_namespaces_stay(old, spec, sites, fleet)?;
    rotation::check(old, spec, sites, start.rotate)
}

fn check_size(stack: &Stack, stores: usize) -> Result<(), Rejection> {
    let followed = stack
        .components()
        .iter()
        .map(|component| match component.category() {
            Category::Job => 1,
            category if category.keeps_running() => component.replicas as usize,
            _ => 0,
        });
    let each = followed.sum::<usize>() + 1;
    if each * stores > MOST_PODS {
        return Err(Rejection::Invalid(format!(
            "with {} and Jobs in each, a stack holds up to {} stores, and the fleet has {stores}: split it with --fleet",
            text::count(each - 1, "pod"),
            MOST_PODS / each
        )));
    }
    Ok(())
}

fn check_clusters_differ(sites: &[Site]) -> Result<(), Rejection> {
    let mut taken = HashMap::new();
    for (site, look) in sites.iter().filter_map(|site| Some((site, site.look()?))) {
        if let Some(other) = taken.insert(&look.id.uid, site.store()) {
            return Err(Rejection::Invalid(format!(
                "{}: {}. Leave one out with --clusters '...,!{0}'",
                site.store(),
                health::why_shared(&[other])
            )));
        }
    }
    Ok(())
}

fn check_namespaces_differ(sites: &[Site]) -> Result<(), Rejection> {
    let mut taken = HashMap::new();
    for site in sites {
        if let Some(other) = taken.insert(site.namespace(), site.store()) {
            return Err(Rejection::Invalid(format!(
                "--store-namespace: {other} and {} would share the namespace {}",
                site.store(),
                site.namespace()
            )));
        }
    }
    Ok(())
}

fn check_namespaces_stay(
    old: &Record,
    spec: &Spec,
    sites: &[Site],
    fleet: &Fleet,
) -> Result<(), Rejection> {
    let before = old.sites(fleet);
    let was_written = |store: &str| {
        old.stores
            .find(store)
            .is_some_and(|it| it.admission.is_some() || it.pull.is_some())
    };
    let has_another_pattern = spec.settings.store_namespace != old.settings().store_namespace;
    for site in sites
        .iter()
        .filter(|site| has_another_pattern || was_written(site.store()))
    {
        if let Some(was) = before
            .of(site.store())
            .filter(|was| was.namespace() != site.namespace())
        {
            return Err(Rejection::Invalid(format!(
                "{} would move from the namespace {} to {}, and leave its claims behind: a rollout never changes \
                 its stores' namespaces",
                site.store(),
                was.namespace(),
                site.namespace()
            )));
        }
    }
    Ok(())
}

fn check_pods_can_share_a_node(
    stack: &Stack,
    spec: &Spec,
    sites: &[Site],
) -> Result<(), Rejection> {
    let lone = sites.first().filter(|site| site.lone_node().is_some());
    let Some(needs) = lone.and_then(|site| spec.needs(site).ok()) else {
        return Ok(());
    };
    match group::conflicts(&engine::members(stack, &needs)).first() {
        Some(Conflict { member, field, why }) => Err(Rejection::Manifest(FieldError {
            field: stack.with_pods()[*member].template_field(field),
            cause: format!("{why}, and a store is one node: take that out, or run one replica"),
        })),
        None => Ok(()),
    }
}

fn check_addresses_differ(
    component: &Component,
    spec: &Spec,
    sites: &[Site],
) -> Result<(), Rejection> {
    if component.object.exclusive_addresses().is_empty() {
        return Ok(());
    }
    let mut taken = HashMap::new();
    for site in sites {
        let (object, _) = component.filled(&|detail| spec.value(site, detail));
        for (field, address) in object.exclusive_addresses() {
            let Some(other) = taken
                .insert(address.clone(), site.store())
                .filter(|other| *other != site.store())
            else {
                continue;
            };
            let cure = if component.category() == Category::Service {
                "take it out, and each store gets one of its own"
            } else {
                "put a store detail into it, as in ${store.name}.example.com"
            };
            return Err(Rejection::Manifest(FieldError {
                field: component.field(&field),
                cause: format!("{other} and {} would share {address}: {cure}", site.store()),
            }));
        }
    }
    Ok(())
}
