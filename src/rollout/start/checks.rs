//! What stops a release before anything is stored.

use std::collections::BTreeSet;

use super::{Start, in_manifest, invalid};
use crate::fleet::template::FieldError;
use crate::fleet::{Fleet, Labels, Node, PlainWorkload, Pod, labels, text};
use crate::rollout::record::Method;
use crate::rollout::release::{Release, Unfit};
use crate::rollout::{Rejection, Request, workload};

/// Far above any cluster that Kubernetes supports, and within what one head can hold.
const MOST_STORES: usize = 20_000;

/// The nodes that `--control-plane` would add to the fleet, in natural name order.
pub fn control_plane_left_out<'a>(
    release: &Release,
    fleet: &'a Fleet,
    namespace: &str,
) -> Vec<&'a str> {
    let is_left_out = |node: &&Node| {
        release.leaves_out_as_control_plane(node) && release.selects(node, namespace)
    };
    let mut names: Vec<&str> = fleet
        .nodes
        .iter()
        .filter(is_left_out)
        .map(|node| node.name.as_str())
        .collect();
    names.sort_by(|a, b| text::natural(a, b));
    names
}

pub fn check_fleet(nodes: &[&Node], left_out: &[&str], fleet: &Fleet) -> Result<(), Rejection> {
    match nodes.len() {
        0 if !left_out.is_empty() => invalid(format!(
            "the fleet is empty: only control-plane nodes match, and it takes --control-plane to make them stores: {}",
            text::some_of(left_out, 6)
        )),
        0 => invalid(format!(
            "the fleet is empty: none of the cluster's {} matches --fleet and the template's node selector and affinity",
            text::count(fleet.nodes.len(), "node")
        )),
        count if count > MOST_STORES => invalid(format!(
            "the fleet has {count} stores; a rollout holds up to {MOST_STORES}"
        )),
        _ => Ok(()),
    }
}

pub fn check_details(
    release: &Release,
    nodes: &[&Node],
    request: &Request,
    start: &Start,
) -> Result<(), Rejection> {
    let unfit = |node: &Node| {
        let rendered = release
            .needs(node, &start.namespace)
            .and_then(|_| release.render(&request.rollout, &start.namespace, node, Method::Surge));
        rendered.err()
    };
    let failures: Vec<(&str, Unfit)> = nodes
        .iter()
        .filter_map(|node| Some((node.name.as_str(), unfit(node)?)))
        .collect();
    let Some((_, first)) = failures.first() else {
        return Ok(());
    };
    let stores: Vec<_> = failures
        .iter()
        .filter(|(_, unfit)| unfit == first)
        .map(|(store, _)| *store)
        .collect();
    let on = format!(
        "{}: {}",
        text::count(stores.len(), "store"),
        text::some_of(&stores, 10)
    );
    let error = match first {
        Unfit::Invalid(error) => FieldError {
            field: error.field.clone(),
            cause: format!("{}, on {on}", error.cause),
        },
        Unfit::TimeZone(_) => return invalid(format!("--time-zone: {first}, on {on}")),
        Unfit::Missing { detail, field } => {
            let columns = &release.inventory.columns;
            let hint = match detail.strip_prefix("data.") {
                Some(_) if columns.is_empty() => "; it needs an --inventory".to_owned(),
                Some(column) if !columns.iter().any(|known| known == column) => {
                    format!("; the inventory's columns are {}", columns.join(", "))
                }
                _ => String::new(),
            };
            let cause = format!("{first} on {on}{hint}");
            let Some(field) = field.clone() else {
                return invalid(cause);
            };
            FieldError { field, cause }
        }
    };
    Err(in_manifest(&release.workload, error))
}

/// Two workloads with the same labels would both be behind the app's Service.
pub fn check_alone(
    release: &Release,
    nodes: &[&Node],
    fleet: &Fleet,
    start: &Start,
    adopted: Option<&PlainWorkload>,
) -> Result<(), Rejection> {
    let own = |labels: &Labels| -> Labels {
        labels
            .iter()
            .filter(|(key, value)| workload::is_the_users(key) && !value.contains("${store."))
            .collect()
    };
    let mine = own(&release.workload.template.labels());
    let members: BTreeSet<&str> = nodes.iter().map(|node| node.name.as_str()).collect();
    let is_twin = |pod: &&Pod| {
        let alike = |theirs: Labels| {
            !theirs.is_empty() && (theirs.includes(&mine) || mine.includes(&theirs))
        };
        pod.is_live()
            && adopted.is_none_or(|adopted| !adopted.owns(pod))
            && pod.meta.namespace == start.namespace
            && pod.meta.labels.get(labels::ROLLOUT)
                != release.workload.template.labels().get(labels::ROLLOUT)
            && pod
                .node
                .as_deref()
                .is_some_and(|node| members.contains(node))
            && alike(own(&pod.meta.labels))
    };
    let mut pods = fleet
        .neighbours
        .table()
        .into_iter()
        .flat_map(|table| table.iter());
    let Some(twin) = pods
        .find(is_twin)
        .filter(|_| !mine.is_empty() && !release.settings.alongside)
    else {
        return Ok(());
    };
    let owner = twin
        .meta
        .owner
        .as_ref()
        .map(|owner| format!(" of {} {}", owner.kind, owner.name))
        .unwrap_or_default();
    invalid(format!(
        "pod {}{owner} already runs on the fleet with the labels {}. Take its workload over with --adopt, or run \
         beside it with --alongside",
        twin.meta.name,
        crate::fleet::Selector::from(mine)
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fleet_beyond_the_limit_is_refused() {
        let node = Node::default();
        let check = |stores| check_fleet(&vec![&node; stores], &[], &Fleet::default());
        assert!(check(MOST_STORES).is_ok());
        assert!(
            check(MOST_STORES + 1)
                .unwrap_err()
                .to_string()
                .contains("up to 20000")
        );
    }
}
