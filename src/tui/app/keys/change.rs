//! The keys that lead to a change: each makes the intent of its command-line twin, to be shown and confirmed.

use crate::config::keys::Action;
use crate::fleet::ReleaseNumber;
use crate::ops::Role;
use crate::placement::placed::Placed;
use crate::rollout::intent::{Intent, Target};
use crate::rollout::spec::StoreId;
use crate::rollout::status::Status;
use crate::tui::app::modes::ask::{Ask, Question};
use crate::tui::app::modes::back::Back;
use crate::tui::app::modes::forced::Forced;
use crate::tui::app::modes::{Mode, Proposing};
use crate::tui::app::state::App;
use crate::tui::change::{PreparedChange, Request};
use crate::tui::jobs::Job;

impl App {
    pub(super) fn change(&mut self, action: Action) {
        if let Err(cause) = self.try_change(action) {
            self.refuse(cause);
        }
    }

    fn try_change(&mut self, action: Action) -> Result<(), String> {
        if action != Action::Affinity {
            self.check_writable()?;
        }
        // The engine lets a pause through a stale view, and a driver waits for a live one by itself.
        if !matches!(action, Action::Pause | Action::Drive) {
            self.check_live()?;
        }
        if self.workload.is_some() {
            return self.change_workload(action);
        }
        match action {
            Action::Start => self.open_form(),
            Action::Hotfix => self.open_hotfix()?,
            _ => self.change_rollout(action),
        }
        Ok(())
    }

    pub(super) fn check_writable(&self) -> Result<(), String> {
        if self.place.read_only {
            return Err(format!(
                "the context {} is read-only, so this console only watches",
                self.place.context
            ));
        }
        Ok(())
    }

    pub(super) fn check_live(&self) -> Result<(), String> {
        let live = self.snapshot.check_live();
        live.map_err(|cause| format!("stale: {cause}"))
    }

    fn change_rollout(&mut self, action: Action) {
        let Some(status) = self.status() else {
            return self.refuse("no rollout is open");
        };
        let has_marks = !self.board.marks.is_empty();
        let stores = self.board.marked_or_current();
        let intent = match action {
            Action::Promote if has_marks => Intent::Promote {
                target: Target::Stores(stores),
                force: false,
            },
            Action::Promote => return self.promote_next_stage(),
            Action::RollBack => Intent::RollBack(stores),
            Action::RollBackRelease => Intent::RollBackRelease,
            Action::Pause if self.is_braked() => Intent::Resume { force: false },
            Action::Pause => Intent::Pause,
            Action::Hold if self.are_all_held(&stores) => Intent::Unhold(Some(stores)),
            Action::Hold => Intent::Hold(stores),
            Action::Retry if has_marks => Intent::Retry(Some(stores)),
            Action::Retry => Intent::Retry(None),
            Action::IgnoreWindow => Intent::IgnoreWindow {
                stores,
                force: false,
            },
            Action::CancelGoal => Intent::CancelGoal,
            Action::Restart if all_await_a_restart(status, &stores) => {
                Intent::CancelRestart(Some(stores))
            }
            Action::Restart => Intent::Restart(Some(stores)),
            Action::Move => return self.ask(Question::Wave(stores)),
            Action::HoldUntil => return self.ask(Question::HoldUntil(stores)),
            Action::Set => return self.ask(Question::Details(stores)),
            Action::Drive => return self.drive(),
            _ => return,
        };
        self.propose(intent, Back::Grid);
    }

    fn ask(&mut self, question: Question) {
        self.mode = Mode::Ask(Ask::new(question, ""));
    }

    /// A closed gate is a refusal, which offers to pass it.
    fn promote_next_stage(&mut self) {
        let Some(status) = self.status() else { return };
        let promote = |stage| Intent::Promote {
            target: Target::Stage(stage),
            force: false,
        };
        match status.next_stage(false) {
            Ok(stage) => self.propose(promote(stage), Back::Grid),
            Err(gate) => {
                let cause = format!("the gate is closed: {}", status.explain(&gate));
                let release = status.record.release.number;
                let stage = status.next_stage(true).ok();
                let forced = stage.and_then(|stage| Forced::of(release, &promote(stage)));
                self.mode = Mode::Refusal(cause, forced.map(Box::new));
            }
        }
    }

    pub(super) fn propose(&mut self, intent: Intent, back: Back) {
        if let Some(status) = self.status() {
            self.propose_for(status.record.release.number, intent, back);
        }
    }

    pub(super) fn propose_forced(&mut self, forced: Forced) {
        self.propose_for(forced.release, forced.intent, Back::Grid);
    }

    fn propose_for(&mut self, release: ReleaseNumber, intent: Intent, back: Back) {
        if let Some(rollout) = self.rollout.clone() {
            self.prepare(rollout, Request::Change { release, intent }, back);
        }
    }

    /// A form or a question comes back with what was typed into it.
    pub fn refuse_at(&mut self, mut back: Back, cause: String) {
        match &mut back {
            Back::Grid => return self.refuse(cause),
            Back::Form(form) => form.error = Some(cause),
            Back::Ask(ask) => ask.error = Some(cause),
        }
        self.mode = back.into();
    }

    /// Has a job work out what the request would do. Its reply opens the dialog.
    pub(super) fn prepare(&mut self, rollout: String, request: Request, back: Back) {
        let ticket = self.new_ticket();
        let forced = match &request {
            Request::Change { release, intent } => Forced::of(*release, intent).map(Box::new),
            _ => None,
        };
        self.mode = Mode::Proposing(Box::new(Proposing {
            ticket,
            back,
            forced,
        }));
        self.start_job(Job::Propose {
            ticket,
            rollout,
            request,
        });
    }

    pub(super) fn commit(&mut self, change: PreparedChange) {
        self.saving += 1;
        self.start_job(match change {
            PreparedChange::Rollout(proposal) => Job::Commit(proposal),
            PreparedChange::Place(plan) => Job::Place(plan),
        });
    }

    pub fn drive(&mut self) {
        if matches!(self.role, None | Some(Role::Failed(_))) {
            self.role = Some(Role::Standby);
            self.start_job(Job::Drive(self.driven()));
        }
    }

    /// Whether leaving now would leave something half done.
    pub(super) fn has_unfinished_work(&self) -> bool {
        if self.saving > 0 {
            return true;
        }
        let has_work = self.status().is_some_and(|status| status.wants_driver());
        match self.role {
            Some(Role::Driving) => {
                has_work || self.plain_workload().is_some_and(Placed::is_guarded)
            }
            // With no other driver, this console is about to take over.
            Some(Role::Standby) => {
                has_work
                    && self
                        .driven()
                        .is_some_and(|duty| self.snapshot.held_lease(&duty).is_none())
            }
            _ => false,
        }
    }
}

fn all_await_a_restart(status: &Status, stores: &[StoreId]) -> bool {
    let entries = &status.record.stores;
    stores
        .iter()
        .all(|store| entries.find(store).is_some_and(|entry| entry.restart_due))
}
