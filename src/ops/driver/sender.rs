//! Sending one of a step's writes.

use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use tokio::sync::{OnceCell, Semaphore};

use super::attempts::WriteKey;
use super::secrets::SecretCache;
use crate::fleet::Write;
use crate::fleet::write::Kind;
use crate::ops::error::Error;
use crate::ops::session::Session;
use crate::ops::snapshot::{Rollout, Snapshot};
use crate::ops::view::CATCH_UP;
use crate::ops::{adopt, vault};
use crate::port::PortError;
use crate::rollout::engine::Task;
use crate::rollout::engine::handover::Premise;
use crate::rollout::record::Record;

/// A write that has ended.
pub struct Finished {
    pub key: WriteKey,
    /// It is `None` for a write of the record.
    pub task: Option<Task>,
    pub result: Result<(), Error>,
}

#[derive(Clone)]
pub struct Sender {
    session: Session,
    /// It is set once this driver is known to be able to hand a store back to an adopted workload.
    can_hand_back: Arc<OnceCell<()>>,
    secrets: SecretCache,
}

impl Sender {
    pub fn new(session: &Session) -> Self {
        Self {
            session: session.clone(),
            can_hand_back: Arc::default(),
            secrets: SecretCache::default(),
        }
    }

    /// Once one of the writes that share `turns` gets no answer, the rest are not sent.
    pub fn send(
        &self,
        task: Task,
        planned_from: &Rollout,
        turns: Option<Arc<Semaphore>>,
    ) -> BoxFuture<'static, Finished> {
        let (sender, planned_from) = (self.clone(), planned_from.clone());
        let sending = async move {
            let result = match turns {
                Some(turns) => sender.write_in_turn(&task, &planned_from, &turns).await,
                None => sender.write(&task, &planned_from).await,
            };
            Finished {
                key: WriteKey::of_task(&task),
                task: Some(task),
                result,
            }
        };
        sending.boxed()
    }

    async fn write_in_turn(
        &self,
        task: &Task,
        planned_from: &Rollout,
        turns: &Semaphore,
    ) -> Result<(), Error> {
        let _turn = turns.acquire().await.map_err(|_| Error::Outdated)?;
        let result = self.write(task, planned_from).await;
        if matches!(result, Err(Error::Port(PortError::Unreachable(_)))) {
            turns.close();
        }
        result
    }

    async fn write(&self, task: &Task, planned_from: &Rollout) -> Result<(), Error> {
        let write = &task.write;
        let Session { ports, view, .. } = &self.session;
        let (writer, rollout) = (&*ports.writer, &planned_from.stored.name);
        if matches!(
            write,
            Write::Delete {
                kind: Kind::Deployment,
                ..
            }
        ) {
            let check = || adopt::check_can_hand_back(writer, view, rollout);
            self.can_hand_back.get_or_try_init(check).await?;
        }
        // An adopted workload bears no serial, so its version alone does not stop a plan from an old record.
        if matches!(write, Write::PlainWorkload(_)) {
            view.check_is_newest(planned_from).await?;
        }
        if let Some(premise) = &task.premise {
            self.check_premise(premise, &planned_from.stored).await?;
        }
        if vault::has_hidden_values(write) {
            let revealed = self.secrets.reveal(ports, rollout, write).await?;
            return Ok(writer.write(&revealed).await?);
        }
        Ok(writer.write(write).await?)
    }

    /// If the pods are not as the plan saw them, this fails once the watch has caught up.
    async fn check_premise(&self, premise: &Premise, record: &Record) -> Result<(), Error> {
        let Session { ports, view, .. } = &self.session;
        let node = &premise.node;
        let pods = ports.workloads.pods_on(node).await?;
        if Premise::among(pods.iter(), node, record, &view.snapshot().fleet) == *premise {
            return Ok(());
        }
        let has_changed =
            |later: &Snapshot| Premise::in_view(node, record, &later.fleet) != *premise;
        view.wait_up_to(CATCH_UP, has_changed).await;
        Err(Error::Outdated)
    }
}
