//! The keys of the grid and the table that change only the console: marking, filtering and opening.

use tui_input::Input;

use crate::config::keys::Action;
use crate::fleet::text::count;
use crate::rollout::spec::StoreId;
use crate::tui::app::filter::Filter;
use crate::tui::app::input::Press;
use crate::tui::app::modes::ask::{Ask, Question};
use crate::tui::app::modes::{Mode, Page};
use crate::tui::app::state::{App, Command, GridView, Level};
use crate::tui::app::table::Table;
use crate::tui::app::trend::Trend;
use crate::tui::focus::Focus;
use crate::tui::jobs::Job;
use crate::tui::theme::Colour;

impl App {
    pub(super) fn act(&mut self, action: Action) {
        if self.move_cursor(action) {
            return;
        }
        match action {
            Action::Mark | Action::MarkZone | Action::MarkWave | Action::MarkMatches => {
                self.board.toggle(self.stores_to_mark(action));
            }
            Action::MarkRange => {
                if let Some(item) = self.board.current() {
                    self.mode = Mode::Range(item.name.clone());
                }
            }
            Action::Filter => {
                self.filter = Filter::default();
                self.mode = Mode::Filter(Input::default());
                self.enter(Level::Filter);
            }
            Action::Clear => self.clear(),
            Action::Affinity if self.is_previewing() => self.stop_preview(),
            Action::Affinity if self.focus().is_some() => self.start_preview(),
            Action::Details if self.is_previewing() => self.mode = Mode::top_of(Page::Affinity),
            Action::Details => self.mode = Mode::top_of(Page::Store),
            Action::Causes => self.mode = Mode::top_of(Page::Causes(0)),
            Action::Trend => self.mode = Mode::top_of(Page::Trend),
            Action::History => self.mode = Mode::top_of(Page::History),
            Action::StoreHistory => self.mode = Mode::top_of(Page::StoreHistory),
            Action::Stores => self.open_stores(),
            Action::Help => self.mode = Mode::top_of(Page::Help),
            Action::Color => self.colouring = self.colouring.next(),
            Action::Open if self.has_unfinished_work() => self.refuse_to_leave(),
            Action::Open => self.open_picker(),
            Action::Logs => self.open_logs(self.board.marked_or_current()),
            Action::Yaml => self.open_yaml(),
            Action::Events => self.mode = Mode::top_of(Page::Events),
            Action::Shell => self.open_shell(),
            Action::Handover => self.ask_where_to_hand_over(),
            Action::Table if self.table.is_some() => self.table = None,
            Action::Table => self.open_table(),
            Action::Sort | Action::Reverse => self.sort(action),
            Action::Columns => {
                self.mode = Mode::Ask(Ask::new(Question::Columns, self.columns.join(",")));
            }
            Action::Copy => self.copy_names(),
            Action::Faster | Action::Slower | Action::Skip => self.steer_rehearsal(action),
            Action::Quit => self.go_back(),
            _ => self.change(action),
        }
    }

    fn steer_rehearsal(&mut self, action: Action) {
        let Some(remote) = self.remote() else {
            return self.say(
                Colour::Soft,
                "That key is for `rollwave rehearse --console`.",
            );
        };
        remote.send_modify(|controls| match action {
            Action::Faster => controls.speed = controls.speed.faster(),
            Action::Slower => controls.speed = controls.speed.slower(),
            _ => controls.skips = true,
        });
    }

    fn stores_to_mark(&self, action: Action) -> Vec<StoreId> {
        let Some(current) = self.board.current() else {
            return Vec::new();
        };
        match action {
            Action::MarkZone => self.board.names(|item| item.zone == current.zone),
            Action::MarkMatches => self.board.names(|item| self.matches(item)),
            Action::MarkWave => match (self.status(), self.store()) {
                (Some(status), Some(this)) => status.names(|store| store.wave == this.wave),
                _ => Vec::new(),
            },
            _ => vec![current.name.clone()],
        }
    }

    fn enter(&mut self, level: Level) {
        self.levels.retain(|other| *other != level);
        self.levels.push(level);
    }

    fn is_open(&self, level: Level) -> bool {
        match level {
            Level::Filter => self.filter.is_on(),
            Level::Table => self.table.is_some(),
            Level::Preview => self.is_previewing(),
        }
    }

    /// The level that was opened last, or none on the plain grid.
    pub fn top_level(&self) -> Option<Level> {
        self.levels
            .iter()
            .copied()
            .rfind(|level| self.is_open(*level))
    }

    /// Goes back one level. The marks go only on the plain grid, or the next key would act on a whole stage.
    fn clear(&mut self) {
        match self.top_level() {
            Some(Level::Filter) => self.filter = Filter::default(),
            Some(Level::Table) => self.table = None,
            Some(Level::Preview) => self.stop_preview(),
            None => self.board.marks.clear(),
        }
    }

    pub(super) fn open_table(&mut self) {
        self.table = Some(Table::default());
        self.enter(Level::Table);
    }

    fn go_back(&mut self) {
        if self.is_previewing() {
            self.stop_preview();
        } else if self.table.is_some() {
            self.table = None;
        } else {
            self.quit();
        }
    }

    pub(super) fn quit(&mut self) {
        if self.has_unfinished_work() {
            self.mode = Mode::Quit;
        } else {
            self.commands.push(Command::Quit);
        }
    }

    pub(super) fn refuse_to_leave(&mut self) {
        self.refuse("this console is driving unfinished work");
    }

    /// Moving stretches the range. Any other action marks it first.
    pub(super) fn press_in_range(&mut self, anchor: StoreId, press: Press) {
        if press.is_back() {
            return;
        }
        let Some(action) = press.action else {
            self.mode = Mode::Range(anchor);
            return;
        };
        if self.move_cursor(action) {
            self.mode = Mode::Range(anchor);
            return;
        }
        for at in self.range_from(&anchor) {
            self.board.marks.insert(self.board.items[at].name.clone());
        }
        let only_ends_the_range =
            matches!(action, Action::MarkRange | Action::Mark | Action::Details);
        if !only_ends_the_range {
            self.act(action);
        }
    }

    pub(super) fn press_in_filter(&mut self, mut input: Input, press: Press) {
        if press.is_escape() {
            self.filter = Filter::default();
        } else if press.is_enter() && self.filter.error().is_none() {
            self.go_to_first_match();
        } else {
            press.edit(&mut input);
            self.filter = Filter::new(input.value(), &self.traits());
            self.apply_filter();
            self.mode = Mode::Filter(input);
        }
    }

    /// Opens the table if it is closed, and goes to its first row.
    fn sort(&mut self, action: Action) {
        let columns = self.table_columns();
        match &mut self.table {
            None => self.open_table(),
            Some(table) if action == Action::Reverse => table.reversed = !table.reversed,
            Some(table) => {
                table.column = table.column.next_among(&columns);
                table.reversed = false;
            }
        }
        self.move_cursor(Action::First);
    }

    fn copy_names(&mut self) {
        let names = self.board.marked_or_current();
        if names.is_empty() {
            return;
        }
        let sent = count(names.len(), "name");
        self.say(
            Colour::Accent,
            format!("Sent {sent} to the terminal's clipboard."),
        );
        // The names are joined with commas, so that a paste suits --nodes.
        self.commands.push(Command::Copy(names.join(",")));
    }

    pub fn open(&mut self, focus: Focus) {
        if self.focus().as_ref() == Some(&focus) {
            return;
        }
        self.set_focus(focus);
        self.role = None;
        self.trend = Trend::default();
        self.start_job(Job::Drive(None));
        self.stop_preview();
        self.board.marks.clear();
        self.fill_board();
        self.go_to_first_failure();
    }

    fn start_preview(&mut self) {
        self.start_job(Job::Preview(self.focus()));
        self.grid_view = GridView::Affinity(None);
        self.enter(Level::Preview);
    }

    fn stop_preview(&mut self) {
        self.start_job(Job::Preview(None));
        self.grid_view = GridView::Progress;
    }
}
