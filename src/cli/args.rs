//! The arguments that many verbs share.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use crate::input::InputError;
use crate::ops::rollout_file::RolloutFile;
use crate::rollout::spec::names;

#[derive(Args)]
pub struct Named {
    /// The rollout
    #[arg(value_parser = names::check_rollout)]
    pub name: String,
}

/// A rollout file, with or without kubectl's `-f`.
#[derive(Args)]
pub struct FileArgument {
    /// The rollout file; - reads standard input
    #[arg(value_name = "FILE", required_unless_present = "filename")]
    file: Option<PathBuf>,
    #[arg(short, long, hide = true, conflicts_with = "file")]
    filename: Option<PathBuf>,
}

impl FileArgument {
    pub fn read(&self) -> Result<RolloutFile, InputError> {
        let path = self.file.clone().or(self.filename.clone());
        RolloutFile::read(&path.unwrap_or_default())
    }
}

#[derive(Args)]
pub struct Output {
    /// The form of the output
    #[arg(short, long, value_name = "FORM", default_value = "text")]
    output: Form,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Form {
    Text,
    Json,
}

impl Output {
    pub fn is_json(&self) -> bool {
        self.output == Form::Json
    }
}
