//! Asking Prometheus.

use async_trait::async_trait;

use super::error::PortError;
use super::login::Login;
use crate::fleet::Labels;
use crate::fleet::metrics::Prometheus;

#[async_trait]
pub trait Metrics: Send + Sync {
    /// The labels of each series that a PromQL query returns. A bad query is `Refused`.
    async fn query(
        &self,
        source: &Prometheus,
        login: &Login,
        query: &str,
    ) -> Result<Vec<Labels>, PortError>;
}
