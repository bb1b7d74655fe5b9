//! Looking secret values up, just before a write is sent.

use std::sync::Arc;

use tokio::sync::Mutex;

use crate::fleet::Write;
use crate::ops::error::Error;
use crate::ops::vault;
use crate::port::{PortError, Ports};
use crate::rollout::spec::Vault;

/// It reads the rollout's Secrets again only when it lacks a value. Its clones share them.
#[derive(Clone, Default)]
pub struct SecretCache(Arc<Mutex<Option<Vault>>>);

impl SecretCache {
    pub async fn reveal(
        &self,
        ports: &Ports,
        rollout: &str,
        write: &Write,
    ) -> Result<Write, Error> {
        let mut known = self.0.lock().await;
        if let Some(revealed) = known.as_ref().and_then(|vault| vault::reveal(write, vault)) {
            return Ok(revealed);
        }
        let fresh = known.insert(vault::open(ports, rollout).await?);
        vault::reveal(write, fresh).ok_or_else(|| {
            let message = format!(
                "a value of {} is gone from the rollout's own Secrets: start a release with its files again",
                write.title()
            );
            PortError::Refused { message, fields: Vec::new() }.into()
        })
    }
}
