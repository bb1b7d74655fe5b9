//! The optional config file. Its keys are promised to users; `config.example.toml` lists them all.

pub mod console;
mod contexts;
mod explain;
pub mod keys;
pub mod notify;
pub mod prometheus;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Deserializer};

use self::console::{Console, Warning};
use self::contexts::Contexts;
use self::keys::Keymap;
use crate::input::{InputError, Source};
use crate::rollout::settings::{self, Overrides, Period, Settings, Share, Slots, Stages, Strategy};

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct Config {
    pub console: Console,
    pub keys: Keymap,
    pub notify: notify::Notify,
    pub prometheus: prometheus::Servers,
    defaults: Defaults,
    contexts: Contexts,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(
    default,
    deny_unknown_fields,
    rename_all = "kebab-case",
    expecting = "a table"
)]
struct Defaults {
    #[serde(deserialize_with = "stages")]
    stages: Option<Stages>,
    strategy: Option<Strategy>,
    max_in_flight: Option<Slots>,
    max_failed: Option<Share>,
    deadline: Option<Period>,
    offline_grace: Option<Period>,
    #[serde(deserialize_with = "label_key")]
    zone_label: Option<String>,
}

impl Config {
    /// Reads the file that was named, which must exist, or else the user's own, which need not.
    pub fn load(explicit: Option<&Path>) -> Result<Self, InputError> {
        // Whatever is there and cannot be read is an error: it may be what makes production read-only.
        let is_there = |path: &PathBuf| path.symlink_metadata().is_ok();
        let Some(path) = explicit
            .map(Path::to_owned)
            .or_else(|| usual_paths().into_iter().find(is_there))
        else {
            return Ok(Self::default());
        };
        let mut config = Self::parse(&Source::read(&path)?)?;
        config
            .prometheus
            .resolve_paths(path.parent().unwrap_or(&path));
        Ok(config)
    }

    pub fn parse(source: &Source) -> Result<Self, InputError> {
        let config: Self =
            toml::from_str(&source.text).map_err(|error| explain::explain(source, &error))?;
        config.keys.clash().map_or(Ok(config), |(offset, cause)| {
            Err(explain::at(source, offset, &cause))
        })
    }

    /// What a rollout's first release starts from.
    pub fn defaults(&self) -> Settings {
        let Defaults {
            stages,
            strategy,
            max_in_flight,
            max_failed,
            deadline,
            offline_grace,
            zone_label,
        } = self.defaults.clone();
        let rest = Overrides::default();
        Overrides {
            stages,
            strategy,
            max_in_flight,
            max_failed,
            deadline,
            offline_grace,
            zone_label,
            ..rest
        }
        .over(Settings::default())
    }

    pub fn is_read_only(&self, context: &str) -> bool {
        self.contexts.is_read_only(context)
    }

    pub fn warning(&self, context: &str) -> Warning {
        self.contexts.warning(context)
    }
}

/// The platform's place, and then `~/.config`, where people look on macOS too.
fn usual_paths() -> Vec<PathBuf> {
    let Some(base) = directories::BaseDirs::new() else {
        return Vec::new();
    };
    let dotted = cfg!(target_os = "macos").then(|| base.home_dir().join(".config"));
    [base.config_dir().to_owned()]
        .into_iter()
        .chain(dotted)
        .map(|folder| folder.join("rollwave/config.toml"))
        .collect()
}

/// As on the command line, or as a list.
fn stages<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Stages>, D::Error> {
    fn text(value: &toml::Value) -> String {
        match value {
            toml::Value::String(text) => text.clone(),
            toml::Value::Array(stages) => stages.iter().map(text).collect::<Vec<_>>().join(","),
            other => other.to_string(),
        }
    }
    text(&toml::Value::deserialize(deserializer)?)
        .parse()
        .map(Some)
        .map_err(serde::de::Error::custom)
}

fn label_key<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    settings::label_key(String::deserialize(deserializer)?.trim())
        .map(Some)
        .map_err(serde::de::Error::custom)
}
