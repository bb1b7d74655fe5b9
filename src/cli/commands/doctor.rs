//! `rollwave doctor`

use anyhow::{Result, ensure};
use clap::Args;
use serde::Serialize;

use crate::cli::args::Output;
use crate::cli::backend::Backend;
use crate::cli::out;
use crate::cli::shell::Shell;
use crate::fleet::text;
use crate::ops::Subject;
use crate::ops::doctor::{Check, Verdict, examine};
use crate::rollout::spec::ClusterPattern;
use crate::tui;

#[derive(Args)]
pub struct Doctor {
    /// Check the rights for a stack too, although the namespace has none yet
    #[arg(long)]
    stack: bool,
    /// Check these clusters too, although no rollout has them yet
    #[arg(long, value_name = "PATTERN")]
    clusters: Option<ClusterPattern>,
    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct Report<'a> {
    checks: &'a [Check],
}

impl Doctor {
    pub async fn run(self, shell: &Shell<impl Backend>) -> Result<()> {
        let mut checks = match shell.open(Subject::All).await {
            Ok(session) => {
                examine(
                    &session,
                    shell.config.defaults().zone_label.as_deref(),
                    self.stack,
                    self.clusters.as_ref(),
                )
                .await
            }
            Err(error) => {
                let mend = "pass --kubeconfig and --context; kubectl config get-contexts lists the contexts";
                vec![Check::failed("connection", format!("{error:#}"), mend)]
            }
        };
        checks.push(tui::examine_terminal(shell.config.console));
        if self.output.is_json() {
            out::json(&Report { checks: &checks })?;
        } else {
            checks.iter().for_each(print);
        }
        let failed = checks
            .iter()
            .filter(|check| check.verdict == Verdict::Failed)
            .count();
        ensure!(failed == 0, "{} failed", text::count(failed, "check"));
        Ok(())
    }
}

fn print(check: &Check) {
    let verdict = match check.verdict {
        Verdict::Ok => "ok",
        Verdict::Warning => "warning",
        Verdict::Failed => "FAILED",
    };
    out::line(format!("{verdict:<8} {:<11} {}", check.name, check.found));
    if let Some(mend) = &check.mend {
        out::line(format!("{:<20} to mend it: {mend}", ""));
    }
}
