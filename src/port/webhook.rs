//! Posting notifications.

use async_trait::async_trait;

use super::error::PortError;

#[async_trait]
pub trait Webhook: Send + Sync {
    /// Sends JSON. No error holds the URL, which may be a secret.
    async fn post(&self, url: &str, body: String) -> Result<(), PortError>;
}
