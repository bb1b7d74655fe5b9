//! `rollwave diff`

use anyhow::Result;
use clap::Args;

use crate::cli::args::FileArgument;
use crate::cli::backend::Backend;
use crate::cli::exit::Differs;
use crate::cli::out;
use crate::cli::shell::Shell;
use crate::ops::rollout_file;

#[derive(Args)]
pub struct Diff {
    #[command(flatten)]
    file: FileArgument,
}

impl Diff {
    pub async fn run(self, shell: &mut Shell<impl Backend>) -> Result<()> {
        let file = self.file.read()?;
        shell.default_namespace(file.namespace());
        let session = shell.open_rollout(&file.name).await?;
        let proposal = rollout_file::compare(&session, &file).await?;
        out::effect(&proposal.effect);
        if proposal.next.is_none() {
            return Ok(());
        }
        Err(match proposal.new_release() {
            Some(_) => Differs("`apply` would make a new release"),
            None => Differs("`apply` would change the policy, and make no release"),
        }
        .into())
    }
}
