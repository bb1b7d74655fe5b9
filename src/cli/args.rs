//! The arguments that many verbs share.

use clap::{Args, ValueEnum};

use crate::rollout::spec::names;

#[derive(Args)]
pub struct Named {
    /// The rollout
    #[arg(value_parser = names::check_rollout)]
    pub name: String,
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
