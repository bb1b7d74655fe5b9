//! The key that writes the handover.

use crate::ops::report;
use crate::tui::app::input::expand_home;
use crate::tui::app::modes::Mode;
use crate::tui::app::modes::ask::{Ask, Question};
use crate::tui::app::state::{App, Command};
use crate::tui::handover;
use crate::tui::jobs::Job;
use crate::tui::theme::Colour;

impl App {
    pub(super) fn ask_where_to_hand_over(&mut self) {
        match self.report() {
            Ok(_) => {
                let rollout = self.rollout.as_deref().unwrap_or_default();
                let name = handover::file_name(rollout, self.clock.now());
                self.mode = Mode::Ask(Ask::new(Question::Handover, name));
            }
            Err(cause) => self.refuse(cause),
        }
    }

    pub(super) fn write_handover(&mut self, file: &str) {
        let report = match self.report() {
            Ok(report) => report,
            Err(cause) => return self.refuse(cause),
        };
        self.commands.push(Command::Copy(report.clone()));
        if file.is_empty() {
            self.say(
                Colour::Accent,
                "Sent the handover to the terminal's clipboard.",
            );
        } else {
            self.start_job(Job::Handover(expand_home(file), report));
        }
    }

    /// A stale view gives none, since its reader would take it for the state of things.
    fn report(&self) -> Result<String, String> {
        let status = self.status().ok_or("no rollout is open")?;
        self.check_live()?;
        let next = (self.host.advise)(&self.place, &self.snapshot, status);
        Ok(report::markdown(&self.place, &self.snapshot, status, &next))
    }
}
