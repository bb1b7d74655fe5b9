//! The form that starts a release.

use std::path::PathBuf;

use crossterm::event::KeyCode;
use tui_input::Input;

use crate::fleet::ReleaseNumber;
use crate::ops::files::Files;
use crate::rollout::intent::Start;
use crate::rollout::record::Release;
use crate::rollout::spec::{Period, Settings, SettingsPatch, Stage, names};
use crate::tui::app::input::{Press, expand_home};
use crate::tui::change::Request;
use crate::tui::tour::Tour;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Field {
    Name,
    Image,
    File,
    Inventory,
    Stages,
}

/// The tick box that supersedes an unfinished release.
pub struct Replace {
    pub release: ReleaseNumber,
    pub is_ticked: bool,
}

pub struct Form {
    pub fields: Vec<(Field, Input)>,
    /// It comes after the fields, and only if there is an unfinished release.
    pub replace: Option<Replace>,
    /// A position in `fields`, or the one after them for the tick box.
    pub focus: usize,
    pub error: Option<String>,
    /// The inherited `--every`, if it will promote stage 1 with no approval.
    pub promotes_every: Option<Period>,
    rollout: Option<String>,
    defaults: Settings,
}

impl Form {
    /// `last` is the rollout's current release, whose settings the new one inherits.
    pub fn new(
        rollout: Option<String>,
        last: Option<&Release>,
        defaults: Settings,
        tour: Option<Tour>,
    ) -> Self {
        let settings = last.map_or(&defaults, |release| &release.spec.settings);
        let mut image = "";
        let mut stages = settings.stages.to_string();
        if let (Some(tour), Some(last)) = (tour, last) {
            image = tour.bad_image;
            if tour.is_bad(last) {
                image = tour.hardware_image;
                stages = tour.hardware_stages.to_owned();
            }
        }
        let mut fields = vec![
            (Field::Image, Input::from(image)),
            (Field::File, Input::default()),
            (Field::Inventory, Input::default()),
            (Field::Stages, Input::new(stages)),
        ];
        if rollout.is_none() {
            fields.insert(0, (Field::Name, Input::default()));
        }
        let unfinished = last.filter(|release| release.is_open());
        Self {
            fields,
            replace: unfinished.map(|release| Replace {
                release: release.number,
                is_ticked: tour.is_some(),
            }),
            focus: 0,
            error: None,
            promotes_every: promotes_every(settings),
            rollout,
            defaults,
        }
    }

    pub fn edit(&mut self, press: Press) {
        let stops = self.fields.len() + usize::from(self.replace.is_some());
        match press.code() {
            Some(KeyCode::Tab | KeyCode::Down) => self.focus = (self.focus + 1) % stops,
            Some(KeyCode::BackTab | KeyCode::Up) => self.focus = (self.focus + stops - 1) % stops,
            _ => self.edit_focused(press),
        }
    }

    fn edit_focused(&mut self, press: Press) {
        if let Some((_, input)) = self.fields.get_mut(self.focus) {
            press.edit(input);
        } else if let Some(replace) = &mut self.replace
            && press.char() == Some(' ')
        {
            replace.is_ticked = !replace.is_ticked;
        }
    }

    pub fn supersedes(&self) -> bool {
        self.replace
            .as_ref()
            .is_some_and(|replace| replace.is_ticked)
    }

    /// The rollout's name, and what `rollwave start` would ask for with the same words.
    pub fn request(&self) -> Result<(String, Request), String> {
        let name = match &self.rollout {
            Some(name) => name.clone(),
            None => names::check_rollout(self.value(Field::Name))?,
        };
        let files = Files {
            manifest: self.path(Field::File)?,
            workload: None,
            inventory: self.path(Field::Inventory)?,
        };
        let stages = match self.value(Field::Stages) {
            "" => None,
            text => Some(text.parse().map_err(|cause| format!("stages: {cause}"))?),
        };
        let images = self.value(Field::Image).split_whitespace();
        let start = Start {
            images: images.map(str::to_owned).collect(),
            settings: SettingsPatch {
                stages,
                ..SettingsPatch::default()
            },
            defaults: self.defaults.clone(),
            replace: self.supersedes(),
            ..Start::default()
        };
        Ok((name, Request::Start(Box::new(start), files)))
    }

    fn value(&self, wanted: Field) -> &str {
        let found = self.fields.iter().find(|(field, _)| *field == wanted);
        found.map_or("", |(_, input)| input.value().trim())
    }

    fn path(&self, field: Field) -> Result<Option<PathBuf>, String> {
        match self.value(field) {
            "" => Ok(None),
            "-" | "/dev/stdin" | "/dev/tty" => {
                Err("standard input is the keyboard here: name a file".to_owned())
            }
            text => Ok(Some(expand_home(text))),
        }
    }
}

/// The release's `--every`, if that promotes stage 1 with no approval.
pub fn promotes_every(settings: &Settings) -> Option<Period> {
    let waits_for_approval = settings.policy.approve.contains(&Stage::FIRST);
    if waits_for_approval {
        return None;
    }
    settings.policy.every
}
