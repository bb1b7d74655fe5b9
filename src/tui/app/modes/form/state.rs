//! What has been typed into the form, and what it inherits where nothing has.

use crossterm::event::KeyCode;
use tui_input::Input;

use super::field::Field;
use crate::fleet::ReleaseNumber;
use crate::rollout::record::{Record, Release};
use crate::rollout::spec::{Period, Settings, Stage, StoreId};
use crate::tui::app::input::Press;
use crate::tui::tour::Tour;

const ROWS_TO_A_PAGE: usize = 8;

pub struct Row {
    pub field: Field,
    pub input: Input,
}

pub struct Form {
    pub rows: Vec<Row>,
    /// A position in `rows`.
    pub focus: usize,
    pub error: Option<String>,
    /// The release that has to be superseded first, if there is one.
    pub unfinished: Option<ReleaseNumber>,
    pub replaces: bool,
    pub again: bool,
    pub rotates: bool,
    /// The stores that a hotfix begins with. It is empty for any other release.
    pub hotfix_for: Vec<StoreId>,
    /// What the release has where the form is left empty.
    pub inherited: Settings,
    inherited_images: Vec<String>,
    pub(super) rollout: Option<String>,
    pub(super) defaults: Settings,
}

impl Row {
    fn new(field: Field, words: &str) -> Self {
        Self {
            field,
            input: Input::from(words),
        }
    }

    pub fn value(&self) -> &str {
        self.input.value().trim()
    }
}

impl Form {
    pub fn new(rollout: Option<String>, record: Option<&Record>, defaults: Settings) -> Self {
        let last = record.map(|record| &record.release);
        let unfinished = last.filter(|release| release.is_open());
        let applies = |field: &Field| match field {
            Field::Name => rollout.is_none(),
            Field::Replace => unfinished.is_some(),
            Field::Again => {
                record.is_some_and(|record| record.releases().any(Release::is_rolled_back))
            }
            Field::Rotate => record.is_some_and(Record::has_secrets),
            Field::FromRelease => record.is_some(),
            Field::Adopt => record.is_none(),
            _ => true,
        };
        let fields = Field::all().into_iter().filter(applies);
        Self {
            rows: fields.map(|field| Row::new(field, "")).collect(),
            focus: 0,
            error: None,
            unfinished: unfinished.map(|release| release.number),
            replaces: false,
            again: false,
            rotates: false,
            hotfix_for: Vec::new(),
            inherited: record.map_or(&defaults, Record::settings).clone(),
            inherited_images: record.map(images_to_keep).unwrap_or_default(),
            rollout,
            defaults,
        }
    }

    /// Fills in the release that the demo leads to next.
    pub fn follow(&mut self, tour: Tour, record: &Record) {
        self.replaces = self.unfinished.is_some();
        if !tour.is_bad(&record.release) {
            return self.fill(|field| field == Field::Image, &[tour.bad_image]);
        }
        self.fill(|field| field == Field::Image, &[tour.hardware_image]);
        self.fill(|field| field.is_setting("stages"), &[tour.hardware_stages]);
    }

    /// Makes it supersede the unfinished release, with these stores as its first wave.
    pub fn make_hotfix(&mut self, stores: Vec<StoreId>) {
        self.replaces = self.unfinished.is_some();
        let wave = format!("{}={}", Stage::FIRST, stores.join(","));
        self.fill(|field| field == Field::Wave, &[&wave]);
        self.hotfix_for = stores;
    }

    /// Puts a row for each value in place of the first row of a field.
    fn fill(&mut self, is_it: impl Fn(Field) -> bool, values: &[impl AsRef<str>]) {
        if let Some(at) = self.rows.iter().position(|row| is_it(row.field)) {
            let field = self.rows[at].field;
            let filled = values.iter().map(|words| Row::new(field, words.as_ref()));
            self.rows.splice(at..=at, filled);
            self.offer_another(field);
        }
    }

    /// A field that repeats always ends with an empty row.
    fn offer_another(&mut self, field: Field) {
        if let Some(last) = self.rows.iter().rposition(|row| row.field == field)
            && field.repeats()
            && !self.rows[last].value().is_empty()
        {
            self.rows.insert(last + 1, Row::new(field, ""));
        }
    }

    pub fn focused(&self) -> Field {
        self.rows[self.focus].field
    }

    pub fn is_given(&self, field: Field) -> bool {
        let mut its_rows = self.rows.iter().filter(|row| row.field == field);
        its_rows.any(|row| !row.value().is_empty())
    }

    /// What a field is if it is left empty, with an item for each row that it would take.
    pub fn inherits(&self, field: Field) -> Vec<String> {
        if self.is_given(Field::Apply) {
            return Vec::new();
        }
        let (words, gap) = match field {
            Field::Image => (self.inherited_images.clone(), " "),
            Field::Setting(about) => {
                let mut values = self.inherited.values().into_iter();
                let value = values.find(|value| value.flag == about.name);
                (value.map(|value| value.words).unwrap_or_default(), ",")
            }
            _ => return Vec::new(),
        };
        if field.repeats() || words.is_empty() {
            words
        } else {
            vec![words.join(gap)]
        }
    }

    /// Whether the right arrow would copy what the focused field inherits into it.
    pub fn can_take_over(&self) -> bool {
        !self.is_given(self.focused()) && !self.inherits(self.focused()).is_empty()
    }

    pub fn edit(&mut self, press: Press) {
        let rows = self.rows.len();
        let field = self.focused();
        match press.code() {
            Some(KeyCode::Tab | KeyCode::Down) => self.focus = (self.focus + 1) % rows,
            Some(KeyCode::BackTab | KeyCode::Up) => self.focus = (self.focus + rows - 1) % rows,
            Some(KeyCode::PageDown) => self.focus = (self.focus + ROWS_TO_A_PAGE).min(rows - 1),
            Some(KeyCode::PageUp) => self.focus = self.focus.saturating_sub(ROWS_TO_A_PAGE),
            Some(KeyCode::Right) if self.can_take_over() => {
                self.fill(|other| other == field, &self.inherits(field));
            }
            Some(KeyCode::Char(' ')) if field == Field::Replace => self.replaces = !self.replaces,
            Some(KeyCode::Char(' ')) if field == Field::Again => self.again = !self.again,
            Some(KeyCode::Char(' ')) if field == Field::Rotate => self.rotates = !self.rotates,
            _ if matches!(field, Field::Replace | Field::Again | Field::Rotate) => {}
            _ => {
                press.edit(&mut self.rows[self.focus].input);
                self.offer_another(field);
                self.error = None;
            }
        }
    }
}

/// The images that a release has if it names none, as `--image` would name them.
fn images_to_keep(record: &Record) -> Vec<String> {
    let mut releases = record.releases();
    let base = releases.find(|release| !release.is_rolled_back());
    let images = base.unwrap_or(&record.release).spec.components().images();
    if let [(_, only)] = images.as_slice() {
        return vec![(*only).to_owned()];
    }
    let named = |(container, image): &(&str, &str)| format!("{container}={image}");
    images.iter().map(named).collect()
}

/// The release's `--every`, if that promotes stage 1 with no approval.
pub fn promotes_every(settings: &Settings) -> Option<Period> {
    let waits_for_approval = settings.policy.approve.contains(&Stage::FIRST);
    if waits_for_approval {
        return None;
    }
    settings.policy.every
}
