//! What only the cluster can say about taking a workload over, or handing one back.

use super::error::Error;
use super::view::View;
use super::workload::Reference;
use crate::fleet::write::Kind;
use crate::fleet::{Labels, Write};
use crate::port::{PortError, WorkloadReader, Writer};

/// Refuses a workload that an autoscaler sizes, and returns warnings. `labels` are those of the new pods.
pub async fn check_can_take_over(
    reader: &dyn WorkloadReader,
    workload: &Reference,
    labels: &Labels,
) -> Result<Vec<String>, Error> {
    let Reference { kind, name } = workload;
    let (autoscalers, budgets) =
        tokio::join!(reader.list(Kind::Autoscaler), reader.list(Kind::Budget));
    if *kind == Kind::Deployment
        && let Some(scaler) = autoscalers?
            .iter()
            .find(|scaler| scaler.scales(*kind, name))
    {
        let scaler = &scaler.meta.name;
        return Err(Error::invalid(format!(
            "deployment/{name} cannot be taken over: the autoscaler {scaler} sets its replicas"
        )));
    }
    let budgets = match budgets {
        Ok(budgets) => budgets,
        Err(denied @ PortError::Forbidden { .. }) => {
            return Ok(vec![format!(
                "disruption budgets were not checked: {denied}"
            )]);
        }
        Err(error) => return Err(error.into()),
    };
    let mut warnings = Vec::new();
    for budget in budgets {
        if budget.selector().matches(labels) {
            warnings.push(format!(
                "the disruption budget {} can block drains: a store's pod cannot move, and an offline one counts \
                 against it",
                budget.meta.name
            ));
        }
    }
    Ok(warnings)
}

/// A store's Deployment goes before the adopted workload is let back, so that second write is tried first.
pub async fn check_can_hand_back(
    writer: &dyn Writer,
    view: &View,
    name: &str,
) -> Result<(), PortError> {
    let snapshot = view.snapshot();
    let adoption = snapshot
        .rollout(name)
        .ok()
        .and_then(|found| found.stored.adoption.as_ref());
    let Some(pod_owner) = adoption.and_then(|adoption| adoption.pod_owner(&snapshot.fleet)) else {
        return Ok(());
    };
    let write = Write::PlainWorkload(Box::new(pod_owner.clone()));
    match writer.dry_run(&write).await {
        Ok(_) | Err(PortError::Conflict(_)) => Ok(()),
        Err(error) => Err(error),
    }
}
