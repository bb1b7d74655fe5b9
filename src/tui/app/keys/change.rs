//! The keys that lead to a change: each makes the intent of its command-line twin, to be shown and confirmed.

use tui_input::Input;

use crate::config::keys::Action;
use crate::ops::Role;
use crate::placement::placed::Placed;
use crate::rollout::engine::State;
use crate::rollout::intent::{Intent, Target};
use crate::rollout::spec::StoreId;
use crate::rollout::status::Status;
use crate::tui::app::modes::Mode;
use crate::tui::app::modes::form::Form;
use crate::tui::app::state::App;
use crate::tui::jobs::{Job, PreparedChange, Request};

impl App {
    pub(super) fn change(&mut self, action: Action) {
        if let Err(cause) = self.try_change(action) {
            self.refuse(cause);
        }
    }

    fn try_change(&mut self, action: Action) -> Result<(), String> {
        if self.place.read_only && action != Action::Affinity {
            return Err(format!(
                "the context {} is read-only, so this console only watches",
                self.place.context
            ));
        }
        // The engine lets a pause through a stale view, and a driver waits for a live one by itself.
        if !matches!(action, Action::Pause | Action::Drive) {
            self.snapshot
                .check_live()
                .map_err(|cause| format!("stale: {cause}"))?;
        }
        if self.workload.is_some() {
            return self.change_workload(action);
        }
        match action {
            Action::Start => self.open_form(),
            _ => self.change_rollout(action)?,
        }
        Ok(())
    }

    fn open_form(&mut self) {
        let release = self.status().map(|status| &status.record.release);
        let form = Form::new(
            self.rollout.clone(),
            release,
            self.config.defaults(),
            self.tour,
        );
        self.mode = Mode::Form(Box::new(form));
    }

    fn change_rollout(&mut self, action: Action) -> Result<(), String> {
        let status = self.status().ok_or("no rollout is open")?;
        let has_marks = !self.board.marks.is_empty();
        let stores = self.board.marked_or_current();
        let intent = match action {
            Action::Promote => {
                let target = if has_marks {
                    Target::Stores(stores)
                } else {
                    next_stage(status)?
                };
                Intent::Promote {
                    target,
                    force: false,
                }
            }
            Action::RollBack => Intent::RollBack(stores),
            Action::RollBackRelease => Intent::RollBackRelease,
            Action::Pause if self.is_braked() => Intent::Resume { force: false },
            Action::Pause => Intent::Pause,
            Action::Hold if are_all_held(status, &stores) => Intent::Unhold(Some(stores)),
            Action::Hold => Intent::Hold(stores),
            Action::Retry if has_marks => Intent::Retry(Some(stores)),
            Action::Retry => Intent::Retry(None),
            Action::Move => {
                self.mode = Mode::Move(stores, Input::default());
                return Ok(());
            }
            Action::Drive => {
                self.drive();
                return Ok(());
            }
            _ => return Ok(()),
        };
        self.propose(intent);
        Ok(())
    }

    pub(super) fn propose(&mut self, intent: Intent) {
        let Some(status) = self.status() else { return };
        let release = status.record.release.number;
        let rollout = status.record.name.clone();
        self.prepare(rollout, Request::Change { release, intent }, None);
    }

    pub(super) fn submit_form(&mut self, form: Box<Form>) {
        match form.request() {
            Ok((rollout, request)) => self.prepare(rollout, request, Some(form)),
            Err(cause) => self.return_to_form(form, cause),
        }
    }

    pub fn return_to_form(&mut self, mut form: Box<Form>, error: String) {
        form.error = Some(error);
        self.mode = Mode::Form(form);
    }

    /// Has a job work out what the request would do. Its reply opens the dialog.
    pub(super) fn prepare(&mut self, rollout: String, request: Request, form: Option<Box<Form>>) {
        let ticket = self.new_ticket();
        self.mode = Mode::Proposing(ticket, form);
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

fn next_stage(status: &Status) -> Result<Target, String> {
    status
        .next_stage(false)
        .map(Target::Stage)
        .map_err(|gate| format!("the gate is closed: {}", status.explain(&gate)))
}

fn are_all_held(status: &Status, stores: &[StoreId]) -> bool {
    stores.iter().all(|name| {
        status
            .store(name)
            .is_some_and(|store| store.state == State::Held)
    })
}
