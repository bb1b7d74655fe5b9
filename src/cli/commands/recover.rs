//! `rollwave recover`

use anyhow::{Context, Result};
use clap::Args;

use crate::cli::backend::Backend;
use crate::cli::change::Change;
use crate::cli::shell::Shell;
use crate::ops::Error;
use crate::ops::doctor::mend_for;
use crate::rollout::intent::{Intent, Rejection};

#[derive(Args)]
pub struct Recover {
    #[command(flatten)]
    change: Change,
}

impl Recover {
    pub async fn run(self, shell: &Shell<impl Backend>) -> Result<()> {
        let recovered = self
            .change
            .make(shell, None, |_, _| Ok(Intent::Recover))
            .await;
        let Some(Error::Rejected(Rejection::Unreadable(cause))) =
            recovered.as_ref().err().and_then(|it| it.downcast_ref())
        else {
            return recovered;
        };
        let mend = mend_for(cause, &self.change.rollout.name);
        recovered.context(format!("it cannot be recovered as it is; {mend}"))
    }
}
