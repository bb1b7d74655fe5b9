//! Who the user is, what they may do, and which server says so.

use async_trait::async_trait;

use super::error::PortError;

/// As a role would name it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Right<'a> {
    pub verb: &'a str,
    pub group: &'a str,
    pub resource: &'a str,
    /// In the place's namespace, or else across the cluster.
    pub namespaced: bool,
}

#[async_trait]
pub trait Identity: Send + Sync {
    /// The user, as the cluster knows them.
    async fn user(&self) -> String;

    async fn may(&self, right: &Right<'_>) -> Result<bool, PortError>;

    /// The API server's version, such as `v1.34.1`.
    async fn server_version(&self) -> Result<String, PortError>;
}
