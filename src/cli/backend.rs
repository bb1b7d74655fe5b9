//! Where the command line gets its clusters.

use std::path::Path;

use anyhow::Result;

use crate::demo::Scene;
use crate::port::{Access, Ports};

/// The two kinds of cluster. Only `main` knows what stands behind them.
pub trait Backend: Clone + Send + Sync + 'static {
    async fn connect(&self, access: &Access<'_>) -> Result<Ports>;
    fn contexts(&self, kubeconfig: Option<&Path>) -> Vec<String>;
    fn simulate(&self, scene: Scene, read_only: bool) -> Result<Ports>;
}
