//! The title of the terminal's window or tab, which may be all of the console that is in sight.

use super::state::App;
use crate::rollout::Phase;

impl App {
    pub fn title(&self) -> String {
        let context = &self.place.context;
        let Some(survey) = self.survey() else {
            return format!("{context} - rollwave");
        };
        let name = &survey.record.name;
        if survey.phase == Phase::Halted {
            format!("HALTED {name} ({context}) - rollwave")
        } else if self.snapshot.check_live().is_err() {
            format!("{name} stale ({context}) - rollwave")
        } else {
            format!("{name} {} ({context}) - rollwave", survey.phase)
        }
    }
}
