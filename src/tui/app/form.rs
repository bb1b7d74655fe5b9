//! The form that starts a release.

use std::path::PathBuf;

use crossterm::event::{Event, KeyCode};
use tui_input::Input;

use super::App;
use super::input::edit;
use crate::ops::start::Files;
use crate::rollout::release::Outcome;
use crate::rollout::settings::{Overrides, Settings};
use crate::rollout::{Start, names};
use crate::tui::jobs::Request;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Field {
    Name,
    Image,
    File,
    Inventory,
    Stages,
}

pub struct Form {
    pub fields: Vec<(Field, Input)>,
    /// The unfinished release, if there is one, and whether to supersede it. It comes after the fields.
    pub replace: Option<(u32, bool)>,
    pub focus: usize,
    pub error: Option<String>,
    rollout: Option<String>,
    defaults: Settings,
}

impl Form {
    pub fn new(app: &App) -> Self {
        let (release, defaults) = (
            app.survey().map(|survey| &survey.record.release),
            app.config.defaults(),
        );
        let (image, stages) = app
            .tour
            .zip(release)
            .map(|(tour, release)| tour.suggest(release))
            .unwrap_or_default();
        let usual_stages = || {
            release
                .map_or(&defaults, |release| &release.settings)
                .stages
                .to_string()
        };
        let fields = [
            (Field::Name, String::new()),
            (Field::Image, image.to_owned()),
            (Field::File, String::new()),
            (Field::Inventory, String::new()),
            (
                Field::Stages,
                stages.map_or_else(usual_stages, str::to_owned),
            ),
        ];
        let fields = fields.into_iter().skip(usize::from(app.rollout.is_some()));
        let unfinished = release.filter(|release| release.outcome == Outcome::Open);
        Self {
            fields: fields
                .map(|(field, text)| (field, Input::new(text)))
                .collect(),
            replace: unfinished.map(|release| (release.number, app.tour.is_some())),
            focus: 0,
            error: None,
            rollout: app.rollout.clone(),
            defaults,
        }
    }

    pub fn edit(&mut self, event: &Event) {
        let stops = self.fields.len() + usize::from(self.replace.is_some());
        match (
            event.as_key_event().map(|key| key.code),
            self.fields.get_mut(self.focus),
        ) {
            (Some(KeyCode::Tab | KeyCode::Down), _) => self.focus = (self.focus + 1) % stops,
            (Some(KeyCode::BackTab | KeyCode::Up), _) => {
                self.focus = (self.focus + stops - 1) % stops
            }
            (_, Some((_, input))) => edit(input, event),
            (Some(KeyCode::Char(' ')), None) => self
                .replace
                .iter_mut()
                .for_each(|(_, replace)| *replace = !*replace),
            _ => {}
        }
    }

    /// The rollout's name, and what `rollwave start` would ask for with the same words.
    pub fn request(&self) -> Result<(String, Request), String> {
        let name = self.rollout.clone().map_or_else(
            || names::check_rollout(self.value(Field::Name).unwrap_or("")),
            Ok,
        )?;
        let files = Files {
            manifest: self.path(Field::File)?,
            workload: None,
            inventory: self.path(Field::Inventory)?,
        };
        let stages = self
            .value(Field::Stages)
            .map(str::parse)
            .transpose()
            .map_err(|cause| format!("stages: {cause}"))?;
        let start = Start {
            images: self
                .value(Field::Image)
                .into_iter()
                .flat_map(str::split_whitespace)
                .map(str::to_owned)
                .collect(),
            overrides: Overrides {
                stages,
                ..Overrides::default()
            },
            defaults: self.defaults.clone(),
            replace: self.replace.is_some_and(|(_, replace)| replace),
            ..Start::default()
        };
        Ok((name, Request::Start(Box::new(start), files)))
    }

    fn value(&self, wanted: Field) -> Option<&str> {
        let (_, input) = self.fields.iter().find(|(field, _)| *field == wanted)?;
        Some(input.value().trim()).filter(|value| !value.is_empty())
    }

    fn path(&self, field: Field) -> Result<Option<PathBuf>, String> {
        let at_home = |text: &str| Some(std::env::home_dir()?.join(text.strip_prefix("~/")?));
        match self.value(field) {
            Some("-" | "/dev/stdin" | "/dev/tty") => {
                Err("standard input is the keyboard here: name a file".to_owned())
            }
            text => Ok(text.map(|text| at_home(text).unwrap_or_else(|| text.into()))),
        }
    }
}
