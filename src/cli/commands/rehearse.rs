//! `rollwave rehearse`

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use clap::Args;
use jiff::{RoundMode, TimestampRound, Unit};

use super::console::show;
use crate::cli::args::Output;
use crate::cli::backend::Backend;
use crate::cli::exit::usage;
use crate::cli::shell::Shell;
use crate::cli::{out, timeline};
use crate::ops::rollout_file::{self, RolloutFile};
use crate::ops::visits::round::Need;
use crate::ops::{Session, Snapshot};
use crate::rehearsal::{self, Mishaps, Playback, Plot, Where};
use crate::rollout::record::Record;
use crate::rollout::spec::{Period, names};
use crate::tui::{self, Focus, Guide};

#[derive(Args)]
pub struct Rehearse {
    /// A rollout, or a rollout file; - reads standard input. Write ./NAME for a file that is named like a rollout
    #[arg(value_name = "NAME|FILE", required_unless_present = "filename")]
    name_or_file: Option<String>,
    #[arg(short, long, hide = true, conflicts_with = "name_or_file")]
    filename: Option<PathBuf>,
    /// Make the release crash on the stores that match all, zone:ZONE, label:SELECTOR or data:COLUMN=VALUE
    #[arg(long, value_name = "WHERE")]
    fail: Vec<Where>,
    /// With --fail, let it work for this long on each store first
    #[arg(long, value_name = "DURATION", requires = "fail")]
    after: Option<Period>,
    /// Cut the links of the stores that match, as for --fail
    #[arg(long, value_name = "WHERE")]
    offline: Vec<Where>,
    /// How long a pod is assumed to take until it is ready
    #[arg(long, value_name = "DURATION", default_value = "20s")]
    pod_start: Period,
    /// Watch it on the grid
    #[arg(long, conflicts_with = "output")]
    console: bool,
    #[command(flatten)]
    output: Output,
}

/// What is to be played, as the cluster has it or would have it.
struct Subject {
    session: Session,
    snapshot: Arc<Snapshot>,
    record: Record,
    warnings: Vec<String>,
}

impl Rehearse {
    pub async fn run(self, shell: &mut Shell<impl Backend>) -> Result<()> {
        if self.console {
            tui::check_terminal().map_err(usage)?;
        }
        // Whatever the user may do, the client itself then refuses each write, and each dry run of one.
        shell.globals.read_only = true;
        let subject = self.name_or_file.as_deref().unwrap_or_default();
        let Subject {
            session,
            snapshot,
            record,
            warnings,
        } = match names::check_rollout(subject) {
            Ok(name) => of_rollout(shell, &name).await?,
            Err(_) => {
                of_file(
                    shell,
                    self.filename.as_deref().unwrap_or(Path::new(subject)),
                )
                .await?
            }
        };

        let mut plot = Plot {
            record,
            fleet: snapshot.fleet.clone(),
            begins: session.now().round(
                TimestampRound::new()
                    .smallest(Unit::Second)
                    .mode(RoundMode::Ceil),
            )?,
            pod_start: self.pod_start,
            mishaps: Mishaps::default(),
        };
        plot.mishaps = Mishaps {
            failing: plot
                .find(&self.fail)
                .map_err(|cause| usage(format!("--fail {cause}")))?,
            after: self.after,
            offline: plot
                .find(&self.offline)
                .map_err(|cause| usage(format!("--offline {cause}")))?,
        };
        let place = session.place().clone();
        shell.forget_session();
        drop(session);

        // They are worded for `apply`, and must not read as if something had just happened.
        for warning in warnings {
            out::aside(format!("warning, in the rehearsal: {warning}"));
        }
        if self.console {
            return watch(shell, Playback::open(&plot, &place)?, &plot.record.name).await;
        }
        let report = rehearsal::rehearse(&plot);
        if self.output.is_json() {
            return out::json(&report);
        }
        timeline::print(&plot, &report);
        Ok(())
    }
}

async fn of_rollout(shell: &Shell<impl Backend>, name: &str) -> Result<Subject> {
    let session = shell.open_with_news(name, Need::Preview).await?;
    let snapshot = session.view.ready_with_neighbours().await?;
    let snapshot = session.view.rule_out_lag(snapshot).await?;
    let rollout = snapshot.rollout(name)?;
    rollout.status.check_not_ahead()?;
    Ok(Subject {
        record: Record::clone(&rollout.stored),
        session,
        snapshot,
        warnings: Vec::new(),
    })
}

async fn of_file(shell: &mut Shell<impl Backend>, path: &Path) -> Result<Subject> {
    let file = RolloutFile::read(path)?;
    shell.default_namespace(file.namespace());
    let session = shell.open_rollout(&file.name).await?;
    let proposal = rollout_file::for_a_rehearsal(&session, &file).await?;
    let snapshot = session.view.snapshot();
    let record = match proposal.next {
        Some(next) => next,
        None => Record::clone(&snapshot.rollout(&file.name)?.stored),
    };
    Ok(Subject {
        session,
        snapshot,
        record,
        warnings: proposal.effect.warnings,
    })
}

async fn watch(shell: &Shell<impl Backend>, playback: Playback, name: &str) -> Result<()> {
    let focus = Some(Focus::Rollout(name.to_owned()));
    let guide = Guide::Rehearsal(playback.remote.clone());
    let console = show(shell, playback.session.clone(), focus, Some(guide));
    let playing = tokio::spawn(playback.play());
    console.await?;
    playing.abort();
    playing.await.unwrap_or(Ok(()))
}
