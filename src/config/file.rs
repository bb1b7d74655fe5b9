//! Finds and reads the config file.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::commands::Commands;
use super::console::{Console, Warning};
use super::contexts::Contexts;
use super::defaults::Defaults;
use super::keys::Keymap;
use super::{explain, notify, prometheus};
use crate::input::{InputError, Source};
use crate::rollout::spec::Settings;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct Config {
    /// The folder of kubeconfigs for the stores that are clusters.
    #[serde(rename = "clusters-from", alias = "clusters_from")]
    pub clusters_from: Option<PathBuf>,
    pub console: Console,
    pub keys: Keymap,
    pub commands: Commands,
    pub notify: notify::Notify,
    pub prometheus: prometheus::Servers,
    pub(super) defaults: Defaults,
    pub(super) contexts: Contexts,
}

impl Config {
    /// Reads the file that was named, which must exist, or else the user's own, which need not.
    pub fn load(explicit: Option<&Path>) -> Result<Self, InputError> {
        let Some(path) = explicit.map(Path::to_owned).or_else(users_own) else {
            return Ok(Self::default());
        };
        let mut config = Self::parse(&Source::read(&path)?)?;
        config
            .prometheus
            .resolve_paths(path.parent().unwrap_or(&path));
        config.clusters_from = config
            .clusters_from
            .filter(|folder| !folder.as_os_str().is_empty())
            .map(|folder| path.parent().unwrap_or(&path).join(folder));
        Ok(config)
    }

    pub fn parse(source: &Source) -> Result<Self, InputError> {
        let mut config: Self =
            toml::from_str(&source.text).map_err(|error| explain::explain(source, &error))?;
        config.keys.give_way(config.commands.keys());
        let clash = config.keys.clash();
        match clash.or_else(|| config.commands.clash(&config.keys)) {
            Some(clash) => Err(explain::at(source, clash.offset, &clash.cause)),
            None => Ok(config),
        }
    }

    /// What a rollout's first release starts from.
    pub fn defaults(&self) -> Settings {
        self.defaults.settings()
    }

    pub fn is_read_only(&self, context: &str) -> bool {
        self.contexts.is_read_only(context)
    }

    pub fn warning(&self, context: &str) -> Warning {
        self.contexts.warning(context)
    }
}

/// The file in the platform's place, or else in `~/.config`, where people look on macOS too.
fn users_own() -> Option<PathBuf> {
    let base = directories::BaseDirs::new()?;
    let mut folders = vec![base.config_dir().to_owned()];
    if cfg!(target_os = "macos") {
        folders.push(base.home_dir().join(".config"));
    }
    // Even a broken link counts, and so is an error: its file may be what makes production read-only.
    folders
        .iter()
        .map(|folder| folder.join("rollwave/config.toml"))
        .find(|path| path.symlink_metadata().is_ok())
}
