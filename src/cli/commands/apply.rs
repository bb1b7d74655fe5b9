//! `rollwave apply`

use anyhow::Result;
use clap::Args;

use crate::cli::args::{FileArgument, Output};
use crate::cli::backend::Backend;
use crate::cli::consent::Consent;
use crate::cli::new_release;
use crate::cli::shell::Shell;
use crate::ops::rollout_file::{self, Permits};

#[derive(Args)]
pub struct Apply {
    #[command(flatten)]
    file: FileArgument,
    /// Supersede an unfinished release
    #[arg(long)]
    replace: bool,
    /// Start it although the same input was rolled back
    #[arg(long)]
    again: bool,
    /// Change a secret value that a stack's workload with a claim uses, such as its database's password
    #[arg(long)]
    rotate: bool,
    #[command(flatten)]
    consent: Consent,
    #[command(flatten)]
    output: Output,
}

impl Apply {
    pub async fn run(self, shell: &mut Shell<impl Backend>) -> Result<()> {
        let file = self.file.read()?;
        shell.default_namespace(file.namespace());
        let session = shell.open_rollout(&file.name).await?;
        let permits = Permits {
            replace: self.replace,
            again: self.again,
            rotate: self.rotate,
        };
        let reason = self.consent.reason.clone();
        let proposal = rollout_file::propose(&session, &file, permits, reason).await?;
        new_release::commit(
            &shell.globals,
            &session,
            &proposal,
            &self.consent,
            &self.output,
        )
        .await
    }
}
