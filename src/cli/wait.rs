//! How a command waits: its flags, its progress bar, and the signals that end it.

use clap::Args;
use futures::FutureExt;
use tokio::signal::unix::{SignalKind, signal};

use super::progress::Progress;
use crate::ops::wait::Waiter;
use crate::rollout::spec::Period;

#[derive(Args)]
pub struct Wait {
    /// Record the intent and exit, leaving the work to a driver
    #[arg(long)]
    pub no_wait: bool,
    /// How long to wait. After that the intent still stands
    #[arg(long, value_name = "DURATION", default_value = "30m")]
    pub timeout: Period,
}

pub fn waiter(limit: Period) -> Waiter {
    Waiter {
        limit,
        reporter: Box::new(Progress::new()),
        interrupt: interrupted().map(drop).boxed(),
    }
}

/// Resolves on SIGINT, SIGTERM or SIGHUP.
pub async fn interrupted() -> std::io::Result<()> {
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut hangup = signal(SignalKind::hangup())?;
    let signal = tokio::select! {
        _ = interrupt.recv() => "SIGINT",
        _ = terminate.recv() => "SIGTERM",
        _ = hangup.recv() => "SIGHUP",
    };
    tracing::info!(signal, "interrupted");
    Ok(())
}
