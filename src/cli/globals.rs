//! The flags that every verb takes.

use std::path::PathBuf;

use clap::Args;

use crate::config::Config;
use crate::fleet::labels;
use crate::port::{Impersonation, IsReadOnly};
use std::path::Path;
use std::sync::Arc;

#[derive(Args, Clone)]
#[command(next_help_heading = "Cluster")]
pub struct Globals {
    /// The kubeconfig file, instead of $KUBECONFIG or ~/.kube/config
    #[arg(long, global = true, value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context
    #[arg(long, global = true, value_name = "NAME")]
    pub context: Option<String>,
    /// The rollout's namespace
    #[arg(short, long, global = true, value_name = "NAME", value_parser = namespace)]
    pub namespace: Option<String>,
    /// Act as this user or service account, as kubectl does
    #[arg(long = "as", global = true, value_name = "USER", value_parser = user_or_group)]
    pub as_user: Option<String>,
    /// Act as a member of this group. Repeat it for several; it needs --as
    #[arg(long = "as-group", global = true, value_name = "GROUP", value_parser = user_or_group)]
    pub as_groups: Vec<String>,
    /// A folder with a kubeconfig for each store that is a cluster, instead of the kubeconfig's contexts
    #[arg(long, global = true, value_name = "DIR")]
    pub clusters_from: Option<PathBuf>,
    /// rollwave's own config file
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Refuse every write
    #[arg(long, global = true)]
    pub read_only: bool,
    /// Append what rollwave sees and writes to this file, for debugging
    #[arg(long, global = true, value_name = "FILE")]
    pub log_file: Option<PathBuf>,
    /// Leave the mouse to the terminal, for selecting text in the console
    #[arg(long, global = true, help_heading = "Console")]
    pub no_mouse: bool,
}

impl Globals {
    /// Which contexts refuse every write.
    pub fn read_only_rule(&self, config: &Config) -> IsReadOnly {
        let (is_always, config) = (self.read_only, config.clone());
        Arc::new(move |context| is_always || config.is_read_only(context))
    }

    pub fn clusters_from<'a>(&'a self, config: &'a Config) -> Option<&'a Path> {
        self.clusters_from
            .as_deref()
            .or(config.clusters_from.as_deref())
    }

    pub fn impersonation(&self) -> Impersonation {
        Impersonation {
            user: self.as_user.clone(),
            groups: self.as_groups.clone(),
        }
    }
}

/// An empty name, as from a variable that is not set, must not leave the caller's own wider rights in force.
fn user_or_group(name: &str) -> Result<String, &'static str> {
    if name.trim().is_empty() {
        return Err("the name is empty");
    }
    if name.contains(char::is_control) {
        return Err("a name holds no control character");
    }
    Ok(name.to_owned())
}

fn namespace(name: &str) -> Result<String, &'static str> {
    if !labels::is_dns_word(name) {
        return Err("a namespace's name is up to 63 lower-case letters, digits and dashes");
    }
    Ok(name.to_owned())
}
