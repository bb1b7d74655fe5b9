//! From the form to what `rollwave start` would ask for with the same words.

use std::path::PathBuf;

use super::field::{About, Field};
use super::state::Form;
use crate::ops::files::Files;
use crate::ops::workload::Reference;
use crate::rollout::intent::{Origin, Start};
use crate::rollout::spec::{Flag, OFF, PolicyPatch, Settings, SettingsPatch, Shape, names};
use crate::tui::app::input::expand_home;
use crate::tui::change::Request;

/// Why the form cannot be sent.
pub struct Mistake {
    /// A position in the form's rows.
    pub row: usize,
    pub cause: String,
}

#[derive(Default)]
struct Draft {
    name: String,
    start: Start,
    files: Files,
}

impl Form {
    /// The rollout's name, and the request.
    pub fn request(&self) -> Result<(String, Request), Mistake> {
        let mut draft = Draft {
            name: self.rollout.clone().unwrap_or_default(),
            ..Draft::default()
        };
        draft.start.defaults = self.defaults.clone();
        draft.start.replace = self.replaces;
        for (at, row) in self.rows.iter().enumerate() {
            if row.value().is_empty() && row.field != Field::Name {
                continue;
            }
            draft
                .take(row.field, row.value())
                .map_err(|cause| Mistake {
                    row: at,
                    cause: format!("{}: {cause}", row.field.about().name),
                })?;
        }
        Ok((
            draft.name,
            Request::Start(Box::new(draft.start), draft.files),
        ))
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
    /// The file and the manifest's other fields come in the order of the form, the file first.
    fn take(&mut self, field: Field, words: &str) -> Result<(), String> {
        let Self { name, start, files } = self;
        let has_manifest = files.manifest.is_some();
        match field {
            Field::Name => *name = names::check_rollout(words)?,
            Field::Image => start.images = words.split_whitespace().map(str::to_owned).collect(),
            Field::File => files.manifest = Some(path(words)?),
            Field::Inventory => files.inventory = Some(path(words)?),
            Field::Replace => {}
            Field::Wave if words == OFF => start.fresh_waves = true,
            Field::Wave => start.waves.push(words.parse()?),
            Field::Env => match words.split_once('=') {
                Some((key, value)) if !key.is_empty() => start.env.push((key.into(), value.into())),
                _ => return Err("expected KEY=VALUE".to_owned()),
            },
            Field::At => start.at = Some(words.to_owned()),
            Field::Workload if !has_manifest => return Err("it needs a file".to_owned()),
            Field::Workload => files.workload = Some(words.to_owned()),
            Field::FromRelease if has_manifest => return Err("it cannot go with a file".to_owned()),
            Field::FromRelease => {
                let number = words.parse().map_err(|_| "expected a release's number")?;
                start.origin = Origin::Release(number);
            }
            Field::Adopt => {
                let Reference { kind, name } = words.parse()?;
                start.adopt = Some((kind, name));
            }
            Field::Setting(about) => read_setting(about, words, &mut start.settings)?,
        }
        Ok(())
    }
}

fn read_setting(about: About, words: &str, patch: &mut SettingsPatch) -> Result<(), String> {
    read_flag(SettingsPatch::FLAGS, about.name, words, patch)?;
    read_flag(PolicyPatch::FLAGS, about.name, words, &mut patch.policy)
}

/// Does nothing if the table has no flag of this name.
fn read_flag<P>(table: &[Flag<P>], name: &str, words: &str, patch: &mut P) -> Result<(), String> {
    let Some(flag) = table.iter().find(|flag| flag.name == name) else {
        return Ok(());
    };
    if flag.shape != Shape::Commas {
        return (flag.read)(patch, words);
    }
    let mut values = words.split(',');
    values.try_for_each(|value| (flag.read)(patch, value.trim()))
}

fn path(words: &str) -> Result<PathBuf, &'static str> {
    match words {
        "-" | "/dev/stdin" | "/dev/tty" => Err("standard input is the keyboard here: name a file"),
        _ => Ok(expand_home(words)),
    }
}
