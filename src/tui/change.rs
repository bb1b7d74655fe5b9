//! A change on its way from a key to its dialog.

use std::path::{Path, PathBuf};

use tokio::task::spawn_blocking;

use crate::fleet::ReleaseNumber;
use crate::fleet::text::count;
use crate::ops::files::{Files, Loaded, read_wave};
use crate::ops::rollout_file::{self, Permits, RolloutFile};
use crate::ops::workload::Reference;
use crate::ops::{Error, Proposal, Session, place, start};
use crate::placement::recipes::{self, Plan};
use crate::rollout::intent::{Effect, Intent, Start};

#[derive(Debug)]
pub enum Request {
    Change {
        release: ReleaseNumber,
        intent: Intent,
    },
    Start(Box<NewRelease>),
    /// A rollout file.
    Apply(PathBuf, Permits),
    Place(Reference, recipes::Request),
}

/// A start whose files have yet to be read.
#[derive(Debug, Default)]
pub struct NewRelease {
    pub start: Start,
    pub files: Files,
    /// They are as typed, since one may name a file.
    pub waves: Vec<String>,
}

impl NewRelease {
    fn load(mut self) -> Result<(Start, Loaded), Error> {
        for words in &self.waves {
            let wave = read_wave(words, Path::new(""));
            let wave = wave.map_err(|cause| Error::invalid(format!("wave: {cause}")))?;
            self.start.waves.push(wave);
        }
        Ok((self.start, self.files.load()?))
    }
}

/// What a request comes to, worked out and not yet done.
pub enum PreparedChange {
    Rollout(Box<Proposal>),
    Place(Box<Plan>),
}

impl PreparedChange {
    pub fn changes_nothing(&self) -> bool {
        match self {
            Self::Rollout(proposal) => proposal.next.is_none(),
            Self::Place(plan) => plan.changes_nothing(),
        }
    }

    /// Whether it passes a safeguard, as `--force` does.
    pub fn needs_reason(&self) -> bool {
        matches!(self, Self::Rollout(proposal) if proposal.request.intent.needs_reason())
    }

    pub fn effect(&self) -> Effect {
        let plan = match self {
            Self::Rollout(proposal) => return proposal.effect.clone(),
            Self::Place(plan) => plan,
        };
        let mut effect = Effect::new(plan.title.clone(), Vec::new());
        let nodes = &plan.preview.nodes;
        let fitting = nodes.iter().filter(|verdict| verdict.fits).count();
        let restarts = count(plan.restarts, "pod");
        let all = count(nodes.len(), "node");
        effect.notes.push(format!(
            "it restarts {restarts}; the pod then fits {fitting} of {all}"
        ));
        for (is_warning, words) in plan.preview.findings() {
            if is_warning {
                effect.warnings.push(words);
            } else {
                effect.notes.push(words);
            }
        }
        effect.notes.extend(plan.notes.iter().cloned());
        for what in &plan.preview.unchecked {
            effect.notes.push(format!("unchecked: {what}"));
        }
        effect.warnings.extend(plan.warnings.iter().cloned());
        Effect {
            diff: plan.before.diff(&plan.after),
            ..effect
        }
    }
}

pub async fn propose(
    session: Session,
    rollout: String,
    request: Request,
) -> Result<PreparedChange, Error> {
    let lost = |error: tokio::task::JoinError| Error::invalid(error.to_string());
    let proposal = match request {
        Request::Place(reference, request) => {
            return Ok(PreparedChange::Place(Box::new(
                place::propose(&session, &reference, &request).await?,
            )));
        }
        Request::Change { release, intent } => {
            // The dialog asks for the real one, and always puts that in its place.
            let reason = intent.needs_reason().then(|| "yet to be given".to_owned());
            Proposal::prepare(&session, &rollout, release, intent, reason).await
        }
        Request::Start(release) => {
            let (start, files) = spawn_blocking(|| release.load()).await.map_err(lost)??;
            start::propose(&session, &rollout, start, files, None).await
        }
        Request::Apply(path, permits) => {
            let file = spawn_blocking(move || RolloutFile::read(&path))
                .await
                .map_err(lost)??;
            if !rollout.is_empty() && file.name != rollout {
                let cause = format!(
                    "that file is for the rollout {}, and not for {rollout}",
                    file.name
                );
                return Err(Error::invalid(cause));
            }
            rollout_file::propose(&session, &file, permits, None).await
        }
    };
    Ok(PreparedChange::Rollout(Box::new(proposal?)))
}
