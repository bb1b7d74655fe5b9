//! `rollwave start`

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;

use crate::cli::args::{Named, Output};
use crate::cli::backend::Backend;
use crate::cli::consent::Consent;
use crate::cli::exit::usage;
use crate::cli::new_release;
use crate::cli::settings_flags::{POLICY_HEADING, SETTINGS_HEADING, SettingsFlags};
use crate::cli::shell::Shell;
use crate::fleet::ReleaseNumber;
use crate::ops;
use crate::ops::Session;
use crate::ops::files::{Files, read_variable, read_wave};
use crate::ops::workload::Adopt;
use crate::rollout::intent;
use crate::rollout::intent::Origin;
use crate::rollout::spec::{NamedWave, OFF};

#[derive(Args)]
pub struct Start {
    #[command(flatten)]
    rollout: Named,
    /// The manifest, with a Deployment, a DaemonSet or a Pod, or with --stack any objects. It is a file, a folder
    /// or - for standard input, and may be repeated
    #[arg(short, long, visible_alias = "filename", value_name = "FILE")]
    file: Vec<PathBuf>,
    /// Which of the manifest's workloads
    #[arg(long, value_name = "NAME", requires = "file")]
    workload: Option<String>,
    /// Take the manifest and the store details of an earlier release
    #[arg(long, value_name = "N", conflicts_with = "file")]
    from_release: Option<ReleaseNumber>,
    /// Set an image. Alone, it changes the newest release that was not rolled back
    #[arg(long, value_name = "[CONTAINER=]IMAGE")]
    image: Vec<String>,
    /// Set a variable in every container
    #[arg(long, value_name = "KEY=VALUE", value_parser = read_variable)]
    env: Vec<(String, String)>,
    /// Store details, for ${store.data.COLUMN}
    #[arg(long, value_name = "CSV")]
    inventory: Option<PathBuf>,
    /// Take over a DaemonSet, or a Deployment with one pod a node, as release 0. With --clusters, `existing` takes over what each store has
    #[arg(long, value_name = "KIND/NAME")]
    adopt: Option<Adopt>,
    /// Supersede an unfinished release
    #[arg(long)]
    replace: bool,
    /// Change a secret value that a stack's workload with a claim uses, such as its database's password
    #[arg(long)]
    rotate: bool,
    /// Bring old code to stores where a one-way Job has run since. It needs --reason
    #[arg(long, requires = "reason")]
    force: bool,
    #[command(flatten)]
    consent: Consent,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    settings: SettingsFlags,
    /// Name a wave's stores: K=NODE,NODE or K=@FILE or K=zone:ZONE or K=label:SELECTOR or K=data:COLUMN=VALUE
    /// or K=state:failing
    #[arg(long, value_name = "K=STORES", help_heading = SETTINGS_HEADING)]
    wave: Vec<String>,
    /// Promote the first stage at this time: 02:00, 2027-03-01T02:00, or one with an offset. Not kept
    #[arg(long, value_name = "TIME", help_heading = POLICY_HEADING)]
    at: Option<String>,
}

fn named_wave(flag: &String) -> Result<NamedWave> {
    read_wave(flag, Path::new("")).map_err(|cause| usage(format!("--wave {flag}: {cause}")))
}

async fn open_stack(shell: &Shell<impl Backend>, name: &str) -> Option<Session> {
    let session = shell.open_rollout(name).await.ok()?;
    let is_stack = session
        .view
        .ready()
        .await
        .ok()?
        .rollout(name)
        .ok()?
        .stored
        .is_stack();
    is_stack.then_some(session)
}

impl Start {
    pub async fn run(self, shell: &mut Shell<impl Backend>) -> Result<()> {
        let mut start = intent::Start {
            at: self.at,
            origin: self.from_release.map_or(Origin::Latest, Origin::Release),
            images: self.image,
            env: self.env,
            settings: self.settings.0,
            defaults: shell.config.defaults(),
            waves: self
                .wave
                .iter()
                .filter(|flag| *flag != OFF)
                .map(named_wave)
                .collect::<Result<_>>()?,
            fresh_waves: self.wave.iter().any(|flag| flag == OFF),
            replace: self.replace,
            rotate: self.rotate,
            force: self.force,
            ..intent::Start::default()
        };
        if let Some(adopt) = self.adopt {
            adopt.put_into(&mut start);
        }
        let files = Files {
            manifests: self.file,
            workload: self.workload,
            inventory: self.inventory,
        }
        .load()?;
        let is_stack = start.settings.asks_for_a_stack();
        shell.default_namespace(files.namespace(is_stack));
        let name = &self.rollout.name;
        let session = match files.check(is_stack) {
            Ok(()) => shell.open_rollout(name).await?,
            Err(fault) if is_stack || files.check(true).is_err() => return Err(fault.into()),
            // It is no one workload, but the rollout may have --stack from its last release.
            Err(fault) => open_stack(shell, name).await.ok_or(fault)?,
        };
        let reason = self.consent.reason.clone();
        let proposal = ops::start::propose(&session, name, start, files, reason).await?;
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
