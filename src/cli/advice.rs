//! The last lines of a command: how things stand, and the command that is most likely needed next.

use super::{Globals, Shell, out, program};
use crate::fleet::text;
use crate::ops::Snapshot;
use crate::rollout::gate::Gate;
use crate::rollout::record::BrakeKind;
use crate::rollout::{Phase, State, Survey};

pub struct Advice {
    pub why: String,
    pub command: String,
}

/// Such as `release 2 is rolling at stage 3 of 4: 71 of 1000 stores updated, 1 failing`.
pub fn summary(survey: &Survey) -> String {
    let record = &survey.record;
    let states = [
        State::Updating,
        State::Queued,
        State::Failing,
        State::Offline,
        State::Blocked,
        State::Drifted,
        State::Held,
        State::RolledBack,
        State::Gone,
    ];
    let counts = states
        .into_iter()
        .map(|state| (survey.count(state), state.to_string()))
        .chain([(survey.behind(), "behind".to_owned())]);
    let others: String =
        counts.filter(|(count, _)| *count > 0).map(|(count, state)| format!(", {count} {state}")).collect();
    let (number, updated, all) =
        (record.release.number, survey.count(State::Updated), text::count(survey.stores.len(), "store"));
    format!(
        "release {number} is {} at stage {} of {}: {updated} of {all} updated{others}",
        survey.phase, record.stage, record.waves
    )
}

impl<B> Shell<B> {
    pub(super) fn sum_up(&self, snapshot: &Snapshot, name: &str) {
        if let Ok(found) = snapshot.rollout(name) {
            out::line(format!("{name}: {}", summary(&found.survey)));
            self.advise(snapshot, &found.survey).print();
        }
    }

    pub(super) fn advise(&self, snapshot: &Snapshot, survey: &Survey) -> Advice {
        let record = &survey.record;
        let (why, verb, flags) = next_step(survey, snapshot.driver(&record.name).is_some());
        let Globals { kubeconfig, context, namespace, .. } = &self.globals;
        let kubeconfig = kubeconfig.as_ref().map(|path| path.display().to_string());
        let given = [("--kubeconfig", &kubeconfig), ("--context", context), ("-n", namespace)];
        let scope: String =
            given.iter().filter_map(|(flag, value)| Some(format!(" {flag} {}", quoted(value.as_ref()?)))).collect();
        Advice { why, command: format!("{} {verb} {}{flags}{scope}", program::name(), record.name) }
    }
}

impl Advice {
    pub fn print(&self) {
        out::line(format!("Next, {}:", self.why));
        out::line(format!("  {}", self.command));
    }
}

fn quoted(word: &str) -> String {
    let bare = word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./:@".contains(c));
    if bare { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

fn next_step(survey: &Survey, driven: bool) -> (String, &'static str, String) {
    let record = &survey.record;
    let step = |why: &str, verb, flags: &str| (why.to_owned(), verb, flags.to_owned());
    let over_budget = record.failed() > record.failures_allowed() && survey.phase == Phase::Halted;
    let is_busy = matches!(survey.phase, Phase::Rolling | Phase::RollingBack);
    match (record.brake.as_ref().map(|brake| brake.kind), survey.gate()) {
        _ if survey.tampered => step("to undo the release (or go on with resume --force --reason)", "rollback", ""),
        _ if let Some(to) = record.adoption.as_ref().filter(|adoption| adoption.ejecting) => {
            step("to finish leaving", "eject", &format!(" --to {}", to.title()))
        }
        _ if over_budget => step("to undo the release (or mend the cause and retry)", "rollback", ""),
        _ if survey.wants_driver() && !driven && (survey.scheduled().is_some() || record.policy().has_calendar()) => {
            step("as work is waiting for a driver", "run", "")
        }
        _ if survey.wants_driver() && !driven => step("as work is waiting for a driver", "run", " --once"),
        (Some(BrakeKind::Halted), _) => step("as the failures are within the budget again", "resume", ""),
        (Some(BrakeKind::Paused), _) => step("to carry on", "resume", ""),
        _ if is_busy => step("to watch it", "console", ""),
        _ if survey.count(State::Failing) > 0 && survey.phase == Phase::Complete => {
            step("to try the failing stores again", "retry", "")
        }
        _ if survey.count(State::Gone) > 0 && survey.phase == Phase::Complete => {
            step("to forget the stores that are gone", "prune", "")
        }
        _ if matches!(survey.phase, Phase::Complete | Phase::RolledBack) => {
            step("for another release", "start", " --image IMAGE")
        }
        (_, Some(Gate::Approval { stage })) => {
            step(&format!("to approve stage {stage}"), "promote", &format!(" --to {stage}"))
        }
        (_, gate) if !driven && (survey.scheduled().is_some() || matches!(gate, Some(Gate::Soaking { .. }))) => {
            step("to keep the schedule and watch the stores", "run", "")
        }
        _ if survey.scheduled().is_some() || survey.soak_ends().is_some() && record.stage >= record.waves => {
            step("to watch it", "console", "")
        }
        (_, Some(gate)) if gate != Gate::Unchecked => step(&format!("as {gate}, to see why"), "console", ""),
        _ if record.stage >= record.waves => step("to see why no store is updated", "console", ""),
        _ => {
            let (stage, tallies) = (record.stage + 1, survey.tallies());
            let reach = text::count(tallies.get(record.stage).map_or(0, |tally| tally.stores), "store");
            step(&format!("to reach {reach}"), "promote", &format!(" --to {stage}"))
        }
    }
}
