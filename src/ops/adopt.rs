//! What only the cluster can say about taking a workload over, or handing one back.

use super::preview::Reference;
use super::{Error, Proposal, Session};
use crate::fleet::write::Kind;
use crate::fleet::{Labels, Write};
use crate::port::PortError;
use crate::rollout::{Intent, handover};

impl Session {
    /// Refuses a workload that an autoscaler sizes, and returns warnings. `labels` are those of the new pods.
    pub(super) async fn vet_adoption(
        &self,
        Reference { kind, name }: &Reference,
        labels: &Labels,
    ) -> Result<Vec<String>, Error> {
        let (autoscalers, budgets) = tokio::join!(
            self.port.list(Kind::Autoscaler),
            self.port.list(Kind::Budget)
        );
        let mut warnings = Vec::new();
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
        match budgets {
            Ok(budgets) => warnings.extend(budgets.iter().filter(|budget| budget.selector().matches(labels)).map(|budget| {
                format!("the disruption budget {} can block drains: a store's pod cannot move, and an offline one counts against it", budget.meta.name)
            })),
            Err(denied @ PortError::Forbidden { .. }) => warnings.push(format!("disruption budgets were not checked: {denied}")),
            Err(error) => return Err(error.into()),
        }
        Ok(warnings)
    }

    /// A store's Deployment goes before the adopted workload is let back, so that second write is tried first.
    pub(super) async fn check_way_back(&self, name: &str) -> Result<(), PortError> {
        let snapshot = self.snapshot();
        let adoption = snapshot
            .rollout(name)
            .ok()
            .and_then(|found| found.stored.adoption.as_ref());
        let Some(placer) = adoption.and_then(|adoption| adoption.placer(&snapshot.fleet)) else {
            return Ok(());
        };
        match self
            .port
            .rehearse(&Write::PlainWorkload(Box::new(placer.clone())))
            .await
        {
            Ok(_) | Err(PortError::Conflict(_)) => Ok(()),
            Err(error) => Err(error),
        }
    }

    /// Works out an eject to a DaemonSet, and has the API server check that DaemonSet.
    pub async fn propose_eject(
        &self,
        name: &str,
        daemon_set: &str,
        reason: Option<String>,
    ) -> Result<Proposal, Error> {
        let snapshot = self.ready_with_workloads().await?;
        let proposal = Self::propose(
            &snapshot,
            name,
            None,
            Intent::Eject(daemon_set.to_owned()),
            reason,
        )?;
        let write = proposal
            .next
            .as_ref()
            .and_then(|next| handover::first_of_an_eject(next, &snapshot.fleet));
        match write.filter(|_| !self.place().read_only) {
            Some(write) => match self.port.rehearse(&write).await {
                Ok(_) | Err(PortError::Conflict(_)) => Ok(proposal),
                Err(PortError::Refused { message, .. }) => Err(Error::invalid(format!(
                    "the API server refuses the DaemonSet: {message}"
                ))),
                Err(error) => Err(error.into()),
            },
            None => Ok(proposal),
        }
    }
}
