//! How a rollout stands, in one line.

use super::rollout::Status;
use crate::fleet::text;
use crate::rollout::engine::State;

const UNDER_WAY: [State; 2] = [State::Updating, State::Queued];
const SET_ASIDE: [State; 6] = [
    State::Offline,
    State::Blocked,
    State::Drifted,
    State::Held,
    State::RolledBack,
    State::Gone,
];

impl Status {
    /// Such as `release 2 is rolling at stage 3 of 4: 71 of 1000 stores updated, 1 failing`.
    pub fn summary(&self) -> String {
        if let Some(ahead) = self.ahead() {
            return ahead.to_string();
        }
        let counted = |count: usize, what: &str| (count > 0).then(|| format!("{count} {what}"));
        let in_state = |state: State| counted(self.count(state), &state.to_string());
        let all = text::count(self.stores.len(), "store");
        let mut parts = vec![format!("{} of {all} updated", self.count(State::Updated))];
        parts.extend(UNDER_WAY.into_iter().filter_map(in_state));
        let failures = self.failures();
        if !failures.is_empty() {
            parts.push(failures.to_string());
        }
        parts.extend(counted(self.not_serving(), "not serving"));
        parts.extend(SET_ASIDE.into_iter().filter_map(in_state));
        parts.extend(counted(self.behind(), "behind"));

        let record = &self.record;
        format!(
            "release {} is {} at stage {} of {}: {}",
            record.release.number,
            self.phase,
            record.stage,
            record.last_stage,
            parts.join(", ")
        )
    }
}
