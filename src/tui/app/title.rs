//! The title of the terminal's window or tab, which may be all of the console that is in sight.

use super::state::App;
use crate::rollout::engine::Phase;

impl App {
    pub fn title(&self) -> String {
        let context = &self.place.context;
        if let Some(standing) = self.standing()
            && !standing.zone_can_serve
        {
            return format!("ZONE DOWN {} ({context}) - rollwave", standing.zone);
        }
        let Some(status) = self.status() else {
            return format!("{context} - rollwave");
        };
        let name = &status.record.name;
        if status.phase == Phase::Halted {
            format!("HALTED {name} ({context}) - rollwave")
        } else if self.snapshot.check_live().is_err() {
            format!("{name} stale ({context}) - rollwave")
        } else {
            format!("{name} {} ({context}) - rollwave", status.phase)
        }
    }
}
