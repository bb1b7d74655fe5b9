//! Failing the admissions and pulls whose writes were turned down.

use jiff::Timestamp;

use super::pulls;
use crate::fleet::text;
use crate::rollout::engine::evidence::{Refusal, Ticket};
use crate::rollout::record::{Record, Transition};

const LONGEST_REASON: usize = 300;

pub fn note(record: &mut Record, refusals: &[Refusal], now: Timestamp) {
    let current = record.release.number;
    for refusal in refusals {
        if !refusal.is_news_to(record) {
            continue;
        }
        let Some(entry) = record.stores.find_mut(&refusal.store) else {
            continue;
        };
        let reason = text::shorten(&refusal.reason, LONGEST_REASON);
        match (refusal.ticket, &mut entry.admission) {
            (Ticket::Admission(_), Some(admission)) => {
                admission.advance(Transition::WriteRefused { reason, at: now })
            }
            (Ticket::Admission(_), None) => {}
            (Ticket::Pull(_), _) => pulls::fail(entry, &reason, current, now),
        }
    }
}
