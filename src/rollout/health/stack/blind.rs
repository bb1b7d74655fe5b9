//! The verdict on a cluster that cannot be seen just now. It goes by the record, and asks for no write.

use std::sync::Arc;

use crate::rollout::health::case::Case;
use crate::rollout::health::delivery::Delivery;
use crate::rollout::health::sight::Sight;
use crate::rollout::health::stack_verdict::StackVerdict;
use crate::rollout::health::store::judge_offline;
use crate::rollout::health::verdict::{Health, Verdict};

/// `last` is the verdict on its last look, of which only what is shown is kept.
pub fn judge(case: &Case, sight: &Sight, last: &Verdict) -> Verdict {
    let Case {
        entry, admission, ..
    } = *case;
    let mut seen = admission.seen().unwrap_or_default();
    let delivery = delivery(case);
    let verdict = match sight {
        Sight::Unreachable => judge_offline(case, delivery, &mut seen),
        _ if admission.is_in_flight() => {
            Verdict::starting(sight.obstacle().unwrap_or("to be visited"))
        }
        Sight::Awaited if admission.is_done() && entry.failure.is_none() => Verdict::arrived(),
        _ => Verdict::of(Health::Unknown),
    };
    let serving = last.serving || (verdict.up && admission.release.is_some());
    let stack = StackVerdict {
        components: last
            .stack
            .as_ref()
            .map(|stack| Arc::clone(&stack.components))
            .unwrap_or_default(),
        running: admission.ran().filter(|_| serving),
        // A rollback stays in flight until the store is back, and keeps no command waiting meanwhile.
        has_writes_left: admission.is_in_flight() && !admission.is_rollback,
        runs: entry.runs.clone(),
        floor: entry.floor,
        ..StackVerdict::default()
    };
    Verdict {
        serving,
        delivery,
        observations: Some(admission.share(seen)),
        stack: Some(Arc::new(stack)),
        ..verdict
    }
}

/// Writes are made only after a look that is newer than the admission, and may then have landed unseen.
fn delivery(case: &Case) -> Delivery {
    let seen = case.admission.observations.as_ref();
    let has_been_looked_at = seen.is_some_and(|seen| seen.waiting_since.is_some())
        || case
            .site
            .look()
            .zip(case.entry.cluster)
            .is_some_and(|(look, known)| known.as_of <= look.at);
    if has_been_looked_at || case.admission.is_done() {
        Delivery::Written
    } else {
        Delivery::Unwritten
    }
}
