//! From the form to what `rollwave start` or `apply` would ask for with the same words.

use std::path::PathBuf;

use super::field::{About, Field};
use super::state::Form;
use crate::ops::files::read_variable;
use crate::ops::rollout_file::Permits;
use crate::ops::workload::Adopt;
use crate::rollout::intent::Origin;
use crate::rollout::spec::{OFF, Settings, SettingsPatch, Shape, names};
use crate::tui::app::input::expand_home;
use crate::tui::change::{NewRelease, Request};

/// Why the form cannot be sent.
pub struct Mistake {
    /// A position in the form's rows.
    pub row: usize,
    pub cause: String,
}

#[derive(Default)]
struct Draft {
    name: String,
    release: NewRelease,
}

impl Form {
    /// The rollout's name, and the request. The name is empty where only a rollout file gives it.
    pub fn request(&self) -> Result<(String, Request), Mistake> {
        let mut draft = Draft {
            name: self.rollout.clone().unwrap_or_default(),
            ..Draft::default()
        };
        draft.release.start.defaults = self.defaults.clone();
        draft.release.start.replace = self.replaces;
        draft.release.start.rotate = self.rotates;
        let applies_a_file = self.is_given(Field::Apply);
        let mut rollout_file = None;
        for (at, row) in self.rows.iter().enumerate() {
            let words = row.value();
            let taken = match row.field {
                Field::Name if !applies_a_file => draft.take(row.field, words),
                _ if words.is_empty() => continue,
                Field::Apply => path(words).map(|file| rollout_file = Some(file)),
                Field::Name => draft.take(row.field, words),
                _ if applies_a_file => Err("it cannot go with a rollout file".to_owned()),
                field => draft.take(field, words),
            };
            taken.map_err(|cause| Mistake {
                row: at,
                cause: format!("{}: {cause}", row.field.about().name),
            })?;
        }
        let permits = Permits {
            replace: self.replaces,
            again: self.again,
            rotate: self.rotates,
        };
        let request = match rollout_file {
            Some(file) => Request::Apply(file, permits),
            None => Request::Start(Box::new(draft.release)),
        };
        Ok((draft.name, request))
    }

    /// The settings that the release would have, as far as what has been typed can be read.
    pub fn settings(&self) -> Settings {
        let mut patch = SettingsPatch::default();
        for row in self.rows.iter().filter(|row| !row.value().is_empty()) {
            if let Field::Setting(about) = row.field {
                let _ = read_setting(about, row.value(), &mut patch);
            }
        }
        patch.over(self.inherited.clone())
    }
}

impl Draft {
    /// It relies on the form's order, in which the file comes before the fields that need it or exclude it.
    fn take(&mut self, field: Field, words: &str) -> Result<(), String> {
        let name = &mut self.name;
        let NewRelease {
            start,
            files,
            waves,
        } = &mut self.release;
        let has_manifest = !files.manifests.is_empty();
        match field {
            Field::Name => *name = names::check_rollout(words)?,
            Field::Image => start.images = words.split_whitespace().map(str::to_owned).collect(),
            Field::File => files.manifests = vec![path(words)?],
            Field::Inventory => files.inventory = Some(path(words)?),
            Field::Replace | Field::Apply | Field::Again | Field::Rotate => {}
            Field::Wave if words == OFF => start.fresh_waves = true,
            Field::Wave => {
                if let Some((_, file)) = words.split_once("=@") {
                    path(file)?;
                }
                waves.push(words.to_owned());
            }
            Field::Env => start.env.push(read_variable(words)?),
            Field::At => start.at = Some(words.to_owned()),
            Field::Workload if !has_manifest => return Err("it needs a file".to_owned()),
            Field::Workload => files.workload = Some(words.to_owned()),
            Field::FromRelease if has_manifest => return Err("it cannot go with a file".to_owned()),
            Field::FromRelease => {
                let number = words.parse().map_err(|_| "expected a release's number")?;
                start.origin = Origin::Release(number);
            }
            Field::Adopt => words.parse::<Adopt>()?.put_into(start),
            Field::Setting(about) => read_setting(about, words, &mut start.settings)?,
        }
        Ok(())
    }
}

fn read_setting(about: About, words: &str, patch: &mut SettingsPatch) -> Result<(), String> {
    if about.shape != Shape::Commas {
        return patch.read(about.name, words);
    }
    let mut values = words.split(',');
    values.try_for_each(|value| patch.read(about.name, value.trim()))
}

fn path(words: &str) -> Result<PathBuf, String> {
    match words {
        "-" | "/dev/stdin" | "/dev/tty" => {
            Err("standard input is the keyboard here: name a file".to_owned())
        }
        _ => Ok(expand_home(words)),
    }
}
