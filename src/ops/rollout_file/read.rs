//! From a rollout file to the start that it asks for.

use std::collections::BTreeMap;
use std::path::Path;

use super::keys::{Key, Takes};
use crate::fleet::labels;
use crate::input::rollout_file::{Field, Word, WrittenAs, read_rollout_document};
use crate::input::{InputError, Source};
use crate::ops::error::Error;
use crate::ops::files::{Files, Loaded, read_variable, read_wave};
use crate::ops::workload::Adopt;
use crate::rollout::intent::{Rejection, Start};
use crate::rollout::spec::names;

#[derive(Default)]
pub struct RolloutFile {
    pub name: String,
    namespace: Option<String>,
    pub(super) start: Start,
    /// The files that it names, and what they hold.
    paths: Files,
    pub(super) files: Loaded,
    /// What errors call it.
    title: String,
    /// Where each key stands, under its flag.
    lines: BTreeMap<&'static str, usize>,
}

impl RolloutFile {
    /// `-` is standard input, whose paths are relative to the working folder.
    pub fn read(path: &Path) -> Result<Self, InputError> {
        let folder = path.parent().unwrap_or(Path::new(""));
        let mut file = Self::of_source(&Source::read(path)?, folder)?;
        file.files = file.paths.load()?;
        file.files.check(file.is_stack())?;
        Ok(file)
    }

    /// The namespace that the file names, or else its manifest.
    pub fn namespace(&self) -> Option<String> {
        self.namespace
            .clone()
            .or_else(|| self.files.namespace(self.is_stack()))
    }

    fn is_stack(&self) -> bool {
        self.start.settings.asks_for_a_stack()
    }

    fn of_source(source: &Source, folder: &Path) -> Result<Self, InputError> {
        let keys = Key::all();
        let spellings: Vec<String> = keys.iter().flat_map(Key::spellings).collect();
        let spellings: Vec<&str> = spellings.iter().map(String::as_str).collect();
        let document = read_rollout_document(source, &spellings)?;
        let error_on = |line, cause: String| InputError::new(&source.name, Some(line), cause);

        let mut file = Self {
            title: source.name.clone(),
            name: names::check_rollout(&document.name.text)
                .map_err(|cause| error_on(document.name.line, cause))?,
            ..Self::default()
        };
        if let Some(Word { text, line }) = document.namespace {
            if !labels::is_dns_word(&text) {
                return Err(error_on(
                    line,
                    format!("`{text}` is not a namespace's name"),
                ));
            }
            file.namespace = Some(text);
            file.lines.insert("namespace", line);
        }
        for key in keys {
            let is_its = |field: &&Field| key.spellings().contains(&field.key);
            for field in document.fields.iter().filter(is_its) {
                file.take_field(key, field, folder)?;
            }
        }
        if file.paths.manifests.is_empty() {
            return Err(error_on(
                document.spec_line,
                "spec has no `manifest`".to_owned(),
            ));
        }
        Ok(file)
    }

    fn take_field(&mut self, key: Key, field: &Field, folder: &Path) -> Result<(), InputError> {
        let title = self.title.clone();
        let error_on = |line, cause: &str| {
            InputError::new(&title, Some(line), format!("{}: {cause}", field.key))
        };
        if let Some(other) = self.lines.insert(key.flag, field.line) {
            return Err(error_on(field.line, &format!("line {other} sets this too")));
        }
        let words = words_for(key.takes, field).map_err(|cause| error_on(field.line, cause))?;
        for Word { text, line } in words {
            self.take_word(key.flag, text, folder)
                .map_err(|cause| error_on(line, &cause))?;
        }
        Ok(())
    }

    fn take_word(&mut self, flag: &str, word: String, folder: &Path) -> Result<(), String> {
        if word.trim().is_empty() {
            return Err("the value is empty".to_owned());
        }
        match flag {
            "manifest" => self.paths.manifests.push(folder.join(word)),
            "inventory" => self.paths.inventory = Some(folder.join(word)),
            "workload" => self.paths.workload = Some(word),
            "image" => self.start.images.push(word),
            "env" => self.start.env.push(read_variable(&word)?),
            "wave" => self.start.waves.push(read_wave(&word, folder)?),
            "at" => self.start.at = Some(word),
            "adopt" => word.parse::<Adopt>()?.put_into(&mut self.start),
            setting => self.start.settings.read(setting, &word)?,
        }
        Ok(())
    }

    /// Refuses to act in another namespace than the file's.
    pub(super) fn check_namespace(&self, namespace: &str) -> Result<(), InputError> {
        match self.namespace.as_deref().filter(|own| *own != namespace) {
            None => Ok(()),
            Some(own) => {
                let cause = format!("the file is for the namespace {own}, and not for {namespace}");
                Err(InputError::new(
                    &self.title,
                    self.lines.get("namespace").copied(),
                    cause,
                ))
            }
        }
    }

    /// Turns an error that blames a flag of `start` into one at the line of that key.
    pub(super) fn locate(&self, error: Error) -> Error {
        let Error::Rejected(Rejection::Invalid(cause)) = &error else {
            return error;
        };
        for key in Key::all() {
            let rest = cause
                .strip_prefix("--")
                .and_then(|cause| cause.strip_prefix(key.flag));
            let rest = rest.filter(|rest| rest.starts_with([' ', ':']));
            if let Some((rest, line)) = rest.zip(self.lines.get(key.flag)) {
                return InputError::new(&self.title, Some(*line), key.name() + rest).into();
            }
        }
        error
    }
}

/// The values that the key's flag would be given, one at a time.
fn words_for(takes: Takes, field: &Field) -> Result<Vec<Word>, &'static str> {
    let word = |text: &str, line| Word {
        text: text.to_owned(),
        line,
    };
    let texts = || field.words.iter().map(|word| word.text.as_str());
    match (takes, field.written_as) {
        (Takes::One | Takes::OneOrTrue(_), WrittenAs::List | WrittenAs::Mapping) => {
            Err("it takes one value")
        }
        (Takes::Several | Takes::SeveralWithCommas, WrittenAs::Mapping) => {
            Err("it takes a value or a list")
        }
        (Takes::OneOrTrue(value), _) if texts().eq(["on"]) => Ok(vec![word(value, field.line)]),
        (Takes::Parts, _) => Ok(vec![word(&Vec::from_iter(texts()).join(","), field.line)]),
        (Takes::SeveralWithCommas, _) => {
            let parts = texts().flat_map(|text| text.split(','));
            Ok(parts.map(|part| word(part.trim(), field.line)).collect())
        }
        _ => Ok(field
            .words
            .iter()
            .map(|given| word(&given.text, given.line))
            .collect()),
    }
}
