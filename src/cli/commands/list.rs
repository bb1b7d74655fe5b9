//! `rollwave list`

use anyhow::Result;
use clap::Args;
use serde::Serialize;

use crate::cli::args::Output;
use crate::cli::backend::Backend;
use crate::cli::out;
use crate::cli::overview::Overview;
use crate::cli::shell::Shell;
use crate::ops::Subject;
use crate::rollout::engine::State;
use crate::rollout::record::Record;

#[derive(Args)]
pub struct List {
    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct Report<'a> {
    rollouts: Vec<Overview<'a>>,
}

impl List {
    pub async fn run(self, shell: &Shell<impl Backend>) -> Result<()> {
        let session = shell.open(Subject::All).await?;
        let snapshot = session.view.ready_without_lag().await?;
        let surveys = || snapshot.readable_rollouts().map(|found| &*found.status);
        let rollouts: Vec<_> = surveys()
            .map(|status| Overview::new(status, snapshot.driver(&status.record.name)))
            .collect();
        let rows = surveys().zip(&rollouts).map(|(status, overview)| {
            let record = &status.record;
            [
                record.name.clone(),
                record.release.number.to_string(),
                image_in_force(record),
                status.phase.to_string(),
                format!("{}/{}", record.stage, record.last_stage),
                format!("{}/{}", status.count(State::Updated), status.stores.len()),
                status.failures().counted.to_string(),
                status.behind().to_string(),
                status.not_serving().to_string(),
                overview.driver().to_owned(),
            ]
        });
        if self.output.is_json() {
            out::json(&Report { rollouts })?;
        } else if snapshot.rollouts.is_empty() {
            out::aside(format!(
                "There is no rollout in the namespace {}.",
                snapshot.namespace
            ));
        } else {
            out::table(
                [
                    "NAME",
                    "RELEASE",
                    "IMAGE",
                    "PHASE",
                    "STAGE",
                    "UPDATED",
                    "FAILING",
                    "BEHIND",
                    "NOT-SERVING",
                    "DRIVER",
                ],
                rows,
            );
        }
        for status in surveys() {
            if let Some(words) = status.beyond_the_driver() {
                out::aside(format!("warning: {}: {words}", status.record.name));
            }
            if let Err(ahead) = status.check_not_ahead() {
                out::aside(format!("warning: {}: {ahead}", status.record.name));
            }
        }
        let unreadable = snapshot.unreadable_rollouts();
        anyhow::ensure!(unreadable.is_empty(), unreadable.join("; "));
        Ok(())
    }
}

/// After a rollback, that is the image which the stores went back to, if any.
fn image_in_force(record: &Record) -> String {
    match record.release_in_force() {
        Some(release) if release.number == record.release.number => {
            release.image_against(record.predecessor())
        }
        Some(release) => release.image_against(Some(&record.release)),
        None => "-".to_owned(),
    }
}
