//! How a rollout stands, in one line.

use crate::fleet::text;
use crate::rollout::{State, Survey};

/// Such as `release 2 is rolling at stage 3 of 4: 71 of 1000 stores updated, 1 failing`.
pub fn summary(survey: &Survey) -> String {
    if let Some(ahead) = survey.ahead() {
        return ahead.to_string();
    }
    let record = &survey.record;
    let all = text::count(survey.stores.len(), "store");
    let mut parts = vec![format!("{} of {all} updated", survey.count(State::Updated))];
    let counted = |count: usize, what: &str| (count > 0).then(|| format!("{count} {what}"));
    let in_state = |state: State| counted(survey.count(state), &state.to_string());
    parts.extend(
        [State::Updating, State::Queued]
            .into_iter()
            .filter_map(in_state),
    );
    let failures = survey.failures();
    if !failures.is_empty() {
        parts.push(failures.to_string());
    }
    parts.extend(counted(survey.not_serving(), "not serving"));
    let set_aside = [
        State::Offline,
        State::Blocked,
        State::Drifted,
        State::Held,
        State::RolledBack,
        State::Gone,
    ];
    parts.extend(set_aside.into_iter().filter_map(in_state));
    parts.extend(counted(survey.behind(), "behind"));

    let number = record.release.number;
    format!(
        "release {number} is {} at stage {} of {}: {}",
        survey.phase,
        record.stage,
        record.waves,
        parts.join(", ")
    )
}
