//! The keys that lead to a change: each makes the intent of its command-line twin, to be shown and confirmed.

use tui_input::Input;

use super::dialog::Confirm;
use super::form::Form;
use super::{App, Focus, GridView, Mode};
use crate::config::keys::Action;
use crate::ops::{Committed, Error, Proposal, Role};
use crate::placement::placed::Placed;
use crate::rollout::{Intent, Name, State, Survey, Target};
use crate::tui::jobs::{Job, PreparedChange, Reply, Request};
use crate::tui::theme::Colour;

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
        if action == Action::Start {
            self.mode = Mode::Form(Box::new(Form::new(self)));
            return Ok(());
        }
        let survey = self.survey().ok_or("no rollout is open")?;
        let marked = Some(self.board.marked()).filter(|marked| !marked.is_empty());
        let chosen = marked.clone().unwrap_or_else(|| {
            self.store()
                .map(|store| store.name.clone())
                .into_iter()
                .collect()
        });
        let is_held = |name: &Name| {
            survey
                .store(name)
                .is_some_and(|store| store.state == State::Held)
        };
        match action {
            Action::Promote => {
                let target = marked
                    .map_or_else(|| next_stage(survey), |marked| Ok(Target::Stores(marked)))?;
                self.propose(Intent::Promote {
                    target,
                    force: false,
                });
            }
            Action::RollBack => self.propose(Intent::RollBack(chosen)),
            Action::RollBackRelease => self.propose(Intent::RollBackRelease),
            Action::Pause if survey.record.brake.is_some() => {
                self.propose(Intent::Resume { force: false })
            }
            Action::Pause => self.propose(Intent::Pause),
            Action::Hold if chosen.iter().all(is_held) => {
                self.propose(Intent::Unhold(Some(chosen)))
            }
            Action::Hold => self.propose(Intent::Hold(chosen)),
            Action::Retry => self.propose(Intent::Retry(marked)),
            Action::Move => self.mode = Mode::Move(chosen, Input::default()),
            Action::Drive => self.drive(),
            _ => {}
        }
        Ok(())
    }

    pub(super) fn propose(&mut self, intent: Intent) {
        if let Some(record) = self.survey().map(|survey| &survey.record) {
            self.ask(
                record.name.clone(),
                Request::Change {
                    release: record.release.number,
                    intent,
                },
                None,
            );
        }
    }

    pub(super) fn submit(&mut self, mut form: Box<Form>) {
        match form.request() {
            Ok((rollout, request)) => self.ask(rollout, request, Some(form)),
            Err(cause) => {
                form.error = Some(cause);
                self.mode = Mode::Form(form);
            }
        }
    }

    pub(super) fn ask(&mut self, rollout: String, request: Request, form: Option<Box<Form>>) {
        self.tickets += 1;
        self.mode = Mode::Proposing(self.tickets, form);
        self.start_job(Job::Propose {
            ticket: self.tickets,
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

    pub fn receive(&mut self, reply: Reply) {
        match reply {
            Reply::Proposed(ticket, proposed) => {
                match std::mem::replace(&mut self.mode, Mode::Grid) {
                    Mode::Proposing(awaited, form) if awaited == ticket => {
                        self.present(proposed, form)
                    }
                    other => self.mode = other,
                }
            }
            Reply::Committed(proposal, committed) => self.conclude(&proposal, committed),
            Reply::Placed(title, placed) => {
                self.saving = self.saving.saturating_sub(1);
                match placed {
                    Ok(()) => {
                        self.board.marks.clear();
                        self.say(Colour::Good, format!("Done: {title}."));
                    }
                    Err(error) => self.mode = Mode::Failure(format!("{title}: {error}")),
                }
            }
            Reply::Previewed(fresh) => {
                if let GridView::Affinity(preview) = &mut self.grid_view {
                    *preview = Some(fresh);
                }
            }
            Reply::Role(role) => self.role = self.role.take().and(Some(role)),
            Reply::Fetched(sight) => self.see(sight),
            Reply::Widened(_) | Reply::Connected(..) => {}
        }
        self.update_fetches();
        self.arrange();
    }

    fn present(&mut self, proposed: Result<PreparedChange, Error>, form: Option<Box<Form>>) {
        match (proposed, form) {
            (Ok(change), _) if change.changes_nothing() => {
                self.say(Colour::Warn, format!("{}.", change.effect().title))
            }
            (Ok(change), _) => {
                let by_marks = matches!(&change, PreparedChange::Rollout(proposal) if names_stores(&proposal.request.intent));
                self.mode = Mode::Confirm(Box::new(Confirm::new(
                    change,
                    if by_marks { self.hidden_marks() } else { 0 },
                )));
            }
            (Err(error), Some(mut form)) => {
                form.error = Some(error.to_string());
                self.mode = Mode::Form(form);
            }
            (Err(error), None) => self.refuse(error.to_string()),
        }
    }

    fn conclude(&mut self, proposal: &Proposal, committed: Result<Committed, Error>) {
        self.saving = self.saving.saturating_sub(1);
        match committed {
            Ok(Committed {
                effect, changed, ..
            }) => {
                if names_stores(&proposal.request.intent) {
                    self.board.marks.clear();
                }
                self.open(Focus::Rollout(proposal.request.rollout.clone()));
                self.drive();
                self.say(
                    Colour::Good,
                    format!(
                        "{}{}.",
                        if changed { "Recorded: " } else { "" },
                        effect.title
                    ),
                );
            }
            // This must not pass unseen, whatever the operator has opened since.
            Err(error) => self.mode = Mode::Failure(format!("{}: {error}", proposal.effect.title)),
        }
    }

    pub(super) fn drive(&mut self) {
        if matches!(self.role, None | Some(Role::Failed(_))) {
            self.role = Some(Role::Standby);
            self.start_job(Job::Drive(self.driven().map(str::to_owned)));
        }
    }

    pub(super) fn refuse(&mut self, cause: impl Into<String>) {
        self.mode = Mode::Refusal(cause.into());
    }

    /// Whether leaving now would leave something half done.
    pub(super) fn has_unfinished_work(&self) -> bool {
        let undriven = self
            .rollout
            .as_ref()
            .is_some_and(|name| self.snapshot.driver(name).is_none());
        let drives =
            self.role == Some(Role::Driving) || (self.role == Some(Role::Standby) && undriven);
        let guards = self.role == Some(Role::Driving)
            && self.plain_workload().is_some_and(Placed::is_guarded);
        self.saving > 0 || guards || (drives && self.survey().is_some_and(Survey::wants_driver))
    }
}

fn next_stage(survey: &Survey) -> Result<Target, String> {
    survey
        .next_stage(false)
        .map(Target::Stage)
        .map_err(|gate| format!("the gate is closed: {}", survey.explain(&gate)))
}

/// Whether an intent's stores came from the marks or the cursor.
fn names_stores(intent: &Intent) -> bool {
    matches!(
        intent,
        Intent::Promote {
            target: Target::Stores(_),
            ..
        } | Intent::RollBack(_)
            | Intent::Retry(Some(_))
            | Intent::Hold(_)
            | Intent::Unhold(_)
            | Intent::Move { .. }
    )
}
