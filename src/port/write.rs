//! Changing the cluster.

use async_trait::async_trait;

use super::error::PortError;
use crate::fleet::Write;

#[async_trait]
pub trait Writer: Send + Sync {
    async fn write(&self, write: &Write) -> Result<(), PortError>;

    /// Has the cluster judge a write without keeping it. Returns its warnings.
    async fn dry_run(&self, write: &Write) -> Result<Vec<String>, PortError>;
}
