//! `rollwave report`

use anyhow::Result;
use clap::Args;

use crate::cli::args::Named;
use crate::cli::backend::Backend;
use crate::cli::shell::Shell;
use crate::cli::{advice, out};
use crate::ops::report;

#[derive(Args)]
pub struct Report {
    #[command(flatten)]
    rollout: Named,
}

impl Report {
    pub async fn run(self, shell: &Shell<impl Backend>) -> Result<()> {
        let name = &self.rollout.name;
        let session = shell.open_rollout(name).await?;
        let snapshot = session.view.ready().await?;
        let status = &snapshot.rollout(name)?.status;
        let next = advice::advise(&shell.globals, &snapshot, status).command;
        out::lines(&report::markdown(session.place(), &snapshot, status, &next));
        Ok(())
    }
}
