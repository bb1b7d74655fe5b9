//! The health of an object that runs no pods of its own.

use jiff::{SignedDuration, Timestamp};

use crate::fleet::stack::{Live, LiveState};
use crate::rollout::health::case::Case;
use crate::rollout::health::deployment::hold_to_deadline;
use crate::rollout::health::verdict::Verdict;
use crate::rollout::spec::later;

/// An object that has only just been written has no status, whether or not an operator will give it one.
const OPERATORS_TURN: SignedDuration = SignedDuration::from_secs(5);

/// `waiting_since` is when the store as a whole began to wait.
pub fn judge(case: &Case, live: &Live, waiting_since: Timestamp) -> Verdict {
    let written = case.written_at(live);
    let holdup = match &live.state {
        _ if live.meta.deleting => "it is being deleted",
        LiveState::Claim { is_lost: true, .. } => {
            return Verdict::failing("its volume is gone", waiting_since);
        }
        _ if live.is_unobserved => "its controller has yet to see it",
        LiveState::NotReady(reason) => reason,
        LiveState::Silent if live.resource.is_custom() => return wait_for_a_status(case, written),
        _ => return Verdict::arrived(),
    };
    let since = written.map_or(waiting_since, |written| written.max(waiting_since));
    hold_to_deadline(case, Verdict::starting(holdup), since)
}

fn wait_for_a_status(case: &Case, written: Option<Timestamp>) -> Verdict {
    match written.map(|written| later(written, OPERATORS_TURN)) {
        Some(until) if case.now < until => Verdict::starting("it has no status yet").until(until),
        _ => Verdict::arrived(),
    }
}
