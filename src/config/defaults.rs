//! `[defaults]`: what a rollout's first release starts from.

use serde::{Deserialize, Deserializer};

use crate::rollout::spec::{
    self, Off, Period, Settings, SettingsPatch, Share, Slots, Stages, Strategy,
};

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(
    default,
    deny_unknown_fields,
    rename_all = "kebab-case",
    expecting = "a table"
)]
pub struct Defaults {
    #[serde(deserialize_with = "stages")]
    stages: Option<Stages>,
    strategy: Option<Strategy>,
    max_in_flight: Option<Slots>,
    max_failed: Option<Share>,
    deadline: Option<Period>,
    offline_grace: Option<Period>,
    #[serde(deserialize_with = "label_key")]
    zone_label: Option<Off<String>>,
}

impl Defaults {
    pub fn settings(&self) -> Settings {
        let patch = SettingsPatch {
            stages: self.stages.clone(),
            strategy: self.strategy,
            max_in_flight: self.max_in_flight,
            max_failed: self.max_failed,
            deadline: self.deadline,
            offline_grace: self.offline_grace,
            zone_label: self.zone_label.clone(),
            ..SettingsPatch::default()
        };
        patch.over(Settings::default())
    }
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

fn label_key<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Off<String>>, D::Error> {
    spec::label_key(String::deserialize(deserializer)?.trim())
        .map(Some)
        .map_err(serde::de::Error::custom)
}
