//! `rollwave export`

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;

use crate::cli::args::Named;
use crate::cli::backend::Backend;
use crate::cli::exit::usage;
use crate::cli::out;
use crate::cli::shell::Shell;
use crate::fleet::stack::Category;
use crate::ops::rollout_file::{self, ExportedFile};
use crate::rollout::spec::looks_secret;

#[derive(Args)]
pub struct Export {
    #[command(flatten)]
    rollout: Named,
    /// The folder for rollout.yaml and the files that it names
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Replace files that are there and differ
    #[arg(long)]
    overwrite: bool,
}

impl Export {
    pub async fn run(self, shell: &Shell<impl Backend>) -> Result<()> {
        let name = &self.rollout.name;
        let snapshot = shell.open_rollout(name).await?.view.ready().await?;
        let (release, files) = rollout_file::export(&snapshot.rollout(name)?.status.record)?;
        for file in &files {
            self.check_nothing_is_lost(file)?;
        }
        let folder = self.folder.display();
        fs::create_dir_all(&self.folder).with_context(|| format!("cannot make {folder}"))?;
        out::line(format!("Release {} of {name} is in", release.number));
        for file in &files {
            let path = self.folder.join(file.name);
            fs::write(&path, &file.text)
                .with_context(|| format!("cannot write {}", path.display()))?;
            out::line(format!("  {}", path.display()));
        }
        if release
            .spec
            .stack()
            .is_some_and(|stack| stack.of(Category::Secret).next().is_some())
        {
            out::line(
                "Secret values are hidden in them, and only this rollout can read those back.",
            );
        }
        let columns = release.spec.inventory.columns.iter();
        for column in columns.filter(|column| {
            looks_secret(column) && !release.spec.inventory.hidden.contains(*column)
        }) {
            out::warning(&format!(
                "the column {column} looks secret: keep it out of Git"
            ));
        }
        Ok(())
    }

    fn check_nothing_is_lost(&self, file: &ExportedFile) -> Result<()> {
        let path = self.folder.join(file.name);
        let is_same = fs::read(&path).is_ok_and(|there| there == file.text.as_bytes());
        if self.overwrite || is_same || path.symlink_metadata().is_err() {
            return Ok(());
        }
        Err(usage(format!(
            "{} exists and differs, so nothing was written; --overwrite replaces it",
            path.display()
        )))
    }
}
