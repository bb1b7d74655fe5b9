//! Puts each write and its result in the log file.

use std::sync::Arc;

use async_trait::async_trait;
use tokio::time::Instant;

use crate::fleet::Write;
use crate::fleet::stack::Edit;
use crate::port::{PortError, Writer};

/// It names the object and never logs its body, which may hold a workload's secrets.
pub struct LoggedWriter(pub Arc<dyn Writer>);

#[async_trait]
impl Writer for LoggedWriter {
    async fn write(&self, write: &Write) -> Result<(), PortError> {
        let began = Instant::now();
        let result = self.0.write(write).await;
        let millis = began.elapsed().as_millis();
        let action = action(write);
        let (kind, name) = subject(write);
        match &result {
            // A Lease is renewed every few seconds, and its changes of holder are logged where they are seen.
            Ok(()) if matches!(write, Write::Lease { .. }) && action == "update" => {}
            Ok(()) => tracing::info!(action, %kind, name, millis, "write succeeded"),
            Err(error) => tracing::warn!(
                action,
                %kind,
                name,
                millis,
                error = error.to_string(),
                "write failed"
            ),
        }
        result
    }

    async fn dry_run(&self, write: &Write) -> Result<Vec<String>, PortError> {
        let result = self.0.dry_run(write).await;
        let (kind, name) = subject(write);
        match &result {
            Ok(_) => tracing::info!(%kind, name, "dry run succeeded"),
            Err(error) => tracing::warn!(%kind, name, error = error.to_string(), "dry run failed"),
        }
        result
    }
}

fn subject(write: &Write) -> (String, String) {
    if let Write::Stack(write) = write {
        return (
            write.resource.kind.clone(),
            format!("{}/{}", write.namespace, write.name),
        );
    }
    let (kind, name) = write.target();
    (format!("{kind:?}"), name.to_owned())
}

fn action(write: &Write) -> &'static str {
    match write {
        Write::Stack(write) if matches!(write.edit, Edit::Delete | Edit::DeleteUnchanged) => {
            "delete"
        }
        Write::Delete { .. } => "delete",
        Write::ForceDeletePod { .. } => "force-delete",
        Write::Stack(write) if write.edit == Edit::ForceDelete => "force-delete",
        Write::ScaleToZero { .. } => "scale-to-zero",
        Write::Fence { .. } | Write::Relabel { .. } => "relabel",
        other if other.over().is_some() => "update",
        _ => "create",
    }
}
