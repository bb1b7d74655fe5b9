//! The walk through a stack's steps, which finds how each component stands and what is to be written next.

use jiff::Timestamp;

use super::finding::{Finding, Judgement};
use super::jobs::Jobs;
use super::other;
use super::workload::Workload;
use crate::fleet::objects::Fingerprint;
use crate::fleet::stack::{Category, Digest, Live, LiveState, OthersFields};
use crate::rollout::health::case::Case;
use crate::rollout::health::stack_objects::StackObjects;
use crate::rollout::health::stack_verdict::Action;
use crate::rollout::health::verdict::Verdict;
use crate::rollout::record::Observations;
use crate::rollout::render::stack::Plan;
use crate::rollout::spec::stack::Component;

pub struct Walk<'a> {
    pub case: &'a Case<'a>,
    pub plan: &'a Plan<'a>,
    pub objects: &'a StackObjects<'a>,
    pub jobs: &'a Jobs<'a>,
    /// When the store as a whole began to wait.
    pub waiting_since: Timestamp,
    /// What was seen of the pods before.
    pub earlier: &'a [(Fingerprint, Observations)],
}

#[derive(Default)]
pub struct Walked<'a> {
    pub found: Vec<Found<'a>>,
    /// The copies that are missing, which come before the first step.
    pub copies: Vec<Action>,
    /// The workloads that were judged, each with its position in the stack.
    pub workloads: Vec<(usize, Workload<'a>)>,
    pub seen: Vec<(Fingerprint, Observations)>,
}

pub struct Found<'a> {
    pub component: &'a Component,
    /// It counts from 1.
    pub step: u16,
    pub finding: Finding<'a>,
}

impl<'a> Walk<'a> {
    pub fn run(&self) -> Walked<'a> {
        let admission = self.case.admission;
        let mut walked = Walked {
            copies: self.missing_copies(),
            ..Walked::default()
        };
        let steps = self.plan.stack.steps(self.case.occasion());
        let is_prepared = walked.copies.is_empty()
            && !steps.iter().flatten().any(|at| self.is_missing_early(*at));
        // Nothing comes up on a store that is offline, and all of a rollback should be there when it returns.
        let waits_for_nothing =
            admission.is_done() || (self.case.goes_back() && !self.case.observed.is_online());
        let mut has_its_turn = is_prepared || admission.is_done();

        for (step, positions) in (1..).zip(steps) {
            let mut lets_the_next_begin = has_its_turn;
            for &position in positions {
                let finding = self.find(position, has_its_turn, &mut walked);
                let is_settled = if self.case.goes_back() {
                    finding.lets_a_rollback_by()
                } else {
                    finding.is_settled()
                };
                lets_the_next_begin &= is_settled || waits_for_nothing;
                let component = self.plan.component(position);
                walked.found.push(Found {
                    component,
                    step,
                    finding,
                });
            }
            has_its_turn = lets_the_next_begin;
        }
        let is_all_settled = walked.found.iter().all(|found| found.finding.is_settled());
        if is_all_settled || (has_its_turn && self.case.goes_back()) {
            stop_waiting_for_pods(&mut walked.found);
        }
        walked
    }

    fn missing_copies(&self) -> Vec<Action> {
        if self.case.admission.is_done() {
            return Vec::new();
        }
        let is_missing = |position: &usize| {
            !self.objects.has_copy(self.plan, *position)
                && !self.is_unseen(self.plan.component(*position))
        };
        self.plan
            .stack
            .copied()
            .filter(is_missing)
            .map(Action::CreateCopy)
            .collect()
    }

    /// What is neither workload nor Job is created before the first step, so that a hook has what it needs.
    fn is_missing_early(&self, position: usize) -> bool {
        let component = self.plan.component(position);
        !component.category().has_pods()
            && self.live(component).is_none()
            && self.objects.find_existing(component).is_none()
            && !self.is_unseen(component)
    }

    fn is_unseen(&self, component: &Component) -> bool {
        self.case.fleet.stacks.denial(&component.resource).is_some()
    }

    fn live(&self, component: &Component) -> Option<&'a Live> {
        self.objects.find(component)
    }

    fn find(&self, position: usize, has_its_turn: bool, walked: &mut Walked<'a>) -> Finding<'a> {
        let Case {
            record, admission, ..
        } = *self.case;
        let component = self.plan.component(position);
        if self.is_unseen(component) {
            return Finding::Unseen;
        }
        let live = self.live(component);
        let apply = || Action::Apply {
            position,
            over: live.map(|live| live.meta.seen()),
            others: if live.is_some_and(|live| live.is_edited) {
                OthersFields::UndoEdits
            } else {
                OthersFields::Keep
            },
        };
        if let (Category::Job, Some(release)) = (component.category(), admission.release) {
            let wanted = self.plan.run(position, &record.id, release);
            return self.jobs.find(component, wanted, has_its_turn, apply());
        }
        if let Some(existing) = self.objects.find_existing(component) {
            return self.find_existing(position, existing, has_its_turn);
        }
        let Some(live) = live else {
            if admission.is_done() {
                return Finding::Deleted;
            }
            let is_due = has_its_turn || !component.category().has_pods();
            return if is_due {
                Finding::Due(apply())
            } else {
                Finding::Unwritten
            };
        };
        if live.meta.deleting {
            return other::judge(self.case, live, self.waiting_since).into();
        }
        if admission.is_done() || self.is_in_place(position, live) {
            return self.judge(position, live, has_its_turn, walked);
        }
        if !has_its_turn {
            return Finding::Unwritten;
        }
        if self.would_select_no_ready_pod(position, live) {
            return Finding::AwaitsPods(apply());
        }
        Finding::Due(apply())
    }

    fn find_existing(&self, position: usize, existing: &Live, has_its_turn: bool) -> Finding<'a> {
        let admission = self.case.admission;
        if existing.category() == Category::Namespace {
            return Finding::Skipped;
        }
        if admission.is_done() {
            return Finding::Deleted;
        }
        if !self.case.entry.adopted {
            return Verdict::failing(
                "it has appeared since, and is not this rollout's",
                self.waiting_since,
            )
            .into();
        }
        let adopt = Action::Apply {
            position,
            over: Some(existing.meta.seen()),
            others: OthersFields::Adopt,
        };
        if !has_its_turn {
            Finding::Unwritten
        } else if self.would_select_no_ready_pod(position, existing) {
            Finding::AwaitsPods(adopt)
        } else {
            Finding::Due(adopt)
        }
    }

    fn is_in_place(&self, position: usize, live: &Live) -> bool {
        if self.case.written_at(live).is_some() {
            return true;
        }
        if live.category() == Category::Claim && self.leaves_claim_alone(live) {
            return true;
        }
        live.marks == self.plan.marks(position) && !live.is_edited && !live.is_gated
    }

    /// A claim cannot shrink, so it never goes back. Nor is one written that somebody else has made.
    fn leaves_claim_alone(&self, claim: &Live) -> bool {
        let admission = self.case.admission;
        let own = claim
            .stamp
            .as_ref()
            .filter(|_| *claim.rollout == *self.case.record.name);
        let is_newer = |release| Some(release) > admission.release;
        admission.is_rollback
            || own
                .is_none_or(|stamp| stamp.record == self.case.record.id && is_newer(stamp.release))
    }

    fn would_select_no_ready_pod(&self, position: usize, live: &Live) -> bool {
        let LiveState::Service { selector } = live.state else {
            return false;
        };
        let (service, _) = self
            .plan
            .component(position)
            .filled(&|detail| self.plan.value(detail));
        let wanted = service.selector();
        let mut pods = self.case.observed.pods.iter();
        Digest::of(&wanted) != selector
            && !pods.any(|pod| pod.is_serving() && pod.meta.labels.includes(&wanted))
    }

    fn judge(
        &self,
        position: usize,
        live: &'a Live,
        has_its_turn: bool,
        walked: &mut Walked<'a>,
    ) -> Finding<'a> {
        let component = self.plan.component(position);
        let name = Fingerprint::of(component.scope.qualify(&component.label));
        let earlier = self.earlier.iter().filter(|(of, _)| *of == name);
        let mut seen: Vec<Observations> = earlier.map(|(_, seen)| seen.clone()).collect();
        let is_written = self.case.written_at(live).is_some();
        let keeps_running = component.category().keeps_running();
        let has_begun = !seen.is_empty() || (is_written && keeps_running);
        if !has_its_turn && !has_begun {
            return Finding::Unchanged;
        }

        let mut judgement = Judgement::default();
        if keeps_running {
            let workload = Workload::new(self.case, component, live);
            judgement = workload.judge(self.case, &mut seen);
            walked
                .seen
                .extend(seen.into_iter().map(|seen| (name, seen)));
            walked.workloads.push((position, workload));
        } else {
            judgement.verdict = other::judge(self.case, live, self.waiting_since);
        }
        judgement.is_written = is_written;
        let is_another =
            live.marks != self.plan.marks(position) && live.category() != Category::Claim;
        judgement.is_edited = live.is_edited || (is_another && !is_written);
        Finding::Judged(Box::new(judgement))
    }
}

/// With all else in place, no pod is still to come that a Service could wait for.
fn stop_waiting_for_pods(found: &mut [Found]) {
    for Found { finding, .. } in found {
        if let Finding::AwaitsPods(action) = finding {
            *finding = Finding::Due(action.clone());
        }
    }
}
