//! rollwave: staged rollouts over a fleet of Kubernetes nodes.

mod cli;
mod cluster;
mod config;
mod demo;
mod fleet;
mod input;
mod ops;
mod placement;
mod port;
mod rehearsal;
mod rollout;
mod sim;
mod tui;

#[cfg(test)]
mod tests;

use std::process::ExitCode;

use anyhow::Result;

use crate::port::{Access, Ports};
use std::sync::Arc;

/// musl's own allocator is slow on a large fleet, as it keeps asking the kernel for memory and giving it back.
#[cfg(target_env = "musl")]
#[global_allocator]
static ALLOCATOR: dlmalloc::GlobalDlmalloc = dlmalloc::GlobalDlmalloc;

/// Enough to parse two lists side by side, and few enough for a shared bastion.
const WORKER_THREADS: usize = 2;

#[derive(Clone, Default)]
struct Clusters;

impl cli::Backend for Clusters {
    async fn connect(&self, access: &Access<'_>) -> Result<Ports> {
        cluster::Cluster::connect(access).await
    }

    fn contexts(&self, kubeconfig: Option<&std::path::Path>) -> Vec<String> {
        cluster::Cluster::contexts(kubeconfig)
    }

    fn simulate(&self, scene: demo::Scene, read_only: bool) -> Result<Ports> {
        let world = scene.build(jiff::Timestamp::now())?;
        let sim = sim::Sim::start(world, read_only);
        Ok(sim::with_clusters(&sim, Arc::clone(&sim).into()))
    }
}

fn main() -> Result<ExitCode> {
    if let Some(failure) = cluster::become_helper() {
        return Ok(failure);
    }
    if cli::complete::answer::<Clusters>() {
        return Ok(ExitCode::SUCCESS);
    }
    let cli = cli::Cli::read();
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(WORKER_THREADS)
        .enable_all()
        .build()?;
    let code = runtime.block_on(cli.run(Clusters));
    // A name lookup or a credential helper that hangs must not keep the process alive.
    runtime.shutdown_background();
    Ok(code)
}
