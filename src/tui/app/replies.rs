//! What the app does with the replies of its jobs, and which fetches it keeps running.

use super::inspected::{Inspected, StoreState};
use super::modes::back::Back;
use super::modes::confirm::Confirm;
use super::modes::forced::Forced;
use super::modes::picker::Connection;
use super::modes::stores::Watched;
use super::modes::{Mode, Page};
use super::state::{App, GridView};
use crate::fleet::stack::Category;
use crate::ops::{Committed, Error, Proposal};
use crate::rollout::health::Observed;
use crate::rollout::intent::{Intent, Target};
use crate::tui::change::PreparedChange;
use crate::tui::fetch::Fetched;
use crate::tui::focus::Focus;
use crate::tui::jobs::{Job, Reply};
use crate::tui::theme::Colour;

impl App {
    pub fn receive(&mut self, reply: Reply) {
        match reply {
            Reply::Proposed(ticket, proposed) => self.on_proposed(ticket, proposed),
            Reply::Committed(proposal, committed) => self.on_committed(&proposal, committed),
            Reply::Placed(title, placed) => self.on_placed(&title, placed),
            Reply::Previewed(preview) if self.is_previewing() => {
                self.grid_view = GridView::Affinity(Some(preview));
            }
            Reply::Role(role) if self.role.is_some() => self.role = Some(role),
            Reply::HandedOver(Ok(path)) => {
                self.say(
                    Colour::Accent,
                    format!("Wrote {}, and sent it to the clipboard.", path.display()),
                );
            }
            Reply::HandedOver(Err(cause)) => self.mode = Mode::Failure(cause),
            Reply::Fetched(fetched) => self.on_fetched(fetched),
            Reply::Widened(Err(cause)) => self.watched = Watched::Failed(cause.to_string()),
            // Nothing waits for these any more, or they are the event loop's.
            Reply::Previewed(_) | Reply::Role(_) | Reply::Widened(_) | Reply::Connected(..) => {}
        }
        self.update_fetches();
        self.arrange();
    }

    fn on_proposed(&mut self, ticket: u64, proposed: Result<PreparedChange, Error>) {
        let (back, forced) = match &mut self.mode {
            Mode::Proposing(awaited) if awaited.ticket == ticket => {
                (std::mem::take(&mut awaited.back), awaited.forced.take())
            }
            _ => return,
        };
        self.mode = Mode::Grid;
        match (proposed, forced) {
            (Ok(change), forced) => self.ask_to_confirm(change, back, forced),
            (Err(error), Some(forced)) if forced.answers(&error) => {
                self.mode = Mode::Refusal(error.to_string(), Some(forced));
            }
            (Err(error), _) => self.refuse_at(back, error.to_string()),
        }
    }

    fn ask_to_confirm(&mut self, change: PreparedChange, back: Back, forced: Option<Box<Forced>>) {
        let mut hidden = 0;
        let mut offer = None;
        if let (PreparedChange::Rollout(proposal), Some(status)) = (&change, self.status()) {
            offer = forced.filter(|forced| forced.goes_beyond(proposal.next.as_ref(), status));
            if names_stores(&proposal.request.intent) {
                hidden = self.hidden_marks();
            }
        }
        if !change.changes_nothing() {
            let mut confirm = Confirm::new(change, hidden, back);
            confirm.forced = offer;
            self.mode = Mode::Confirm(Box::new(confirm));
        } else if offer.is_some() {
            let gate = self.status().and_then(|status| status.gate());
            let cause = gate.map_or(change.effect().title, |gate| gate.to_string());
            self.mode = Mode::Refusal(format!("the gate is closed: {cause}"), offer);
        } else {
            self.say(Colour::Warn, format!("{}.", change.effect().title));
        }
    }

    fn on_committed(&mut self, proposal: &Proposal, committed: Result<Committed, Error>) {
        self.saving = self.saving.saturating_sub(1);
        let committed = match committed {
            Ok(committed) => committed,
            Err(error) => return self.fail(&proposal.effect.title, &error),
        };
        // After a hotfix for the marked stores, the next promotion is of its first stage.
        if names_stores(&proposal.request.intent) || proposal.new_release().is_some() {
            self.board.marks.clear();
        }
        self.open(Focus::Rollout(proposal.request.rollout.clone()));
        self.drive();
        let recorded = if committed.changed { "Recorded: " } else { "" };
        self.say(
            Colour::Good,
            format!("{recorded}{}.", committed.effect.title),
        );
    }

    fn on_placed(&mut self, title: &str, placed: Result<(), Error>) {
        self.saving = self.saving.saturating_sub(1);
        if let Err(error) = placed {
            return self.fail(title, &error);
        }
        self.board.marks.clear();
        self.say(Colour::Good, format!("Done: {title}."));
    }

    /// A confirmed change that failed must not pass unseen, whatever the operator has opened since.
    fn fail(&mut self, title: &str, error: &Error) {
        self.mode = Mode::Failure(format!("{title}: {error}"));
    }

    fn on_fetched(&mut self, fetched: Fetched) {
        match fetched {
            Fetched::Store(node, found) => {
                if let Some(inspected) = &mut self.inspected
                    && *inspected.fetched_for.store == node
                {
                    inspected.found = Some(found);
                }
            }
            Fetched::Yaml(about, found) => {
                if let Mode::Yaml(yaml) = &mut self.mode
                    && yaml.objects.first() == Some(&about)
                {
                    yaml.found = Some(found);
                }
            }
            Fetched::Log(ticket, chunk) => {
                if let Mode::Logs(logs) = &mut self.mode
                    && logs.ticket == ticket
                {
                    logs.append(chunk);
                }
            }
            Fetched::Namespaces(names) => self.namespaces = Some(names),
            Fetched::ConnectFailed(ticket, cause) => {
                if let Mode::Picker(picker) = &mut self.mode
                    && picker.awaits(ticket)
                {
                    picker.connection = Connection::Failed(cause);
                }
            }
        }
    }

    /// Keeps what is fetched on demand in step with what is on the screen.
    pub(super) fn update_fetches(&mut self) {
        if self.is_fetching_log && !matches!(self.mode, Mode::Logs(_)) {
            self.is_fetching_log = false;
            self.start_job(Job::Log(None));
        }
        self.follow_the_open_store();
        let known = self.inspected.take();
        let Some(state) = self.state_of_open_store() else {
            return;
        };
        let is_fresh = known
            .as_ref()
            .is_some_and(|known| known.fetched_for == state);
        if !is_fresh {
            self.start_job(Job::Inspect(
                state.store.to_string(),
                state.lone_node.clone(),
                state.objects.clone(),
            ));
        }
        // The same store's last answer stays on the screen until the next one comes.
        let found = match known {
            Some(known) if known.fetched_for.store == state.store => known.found,
            _ => None,
        };
        self.inspected = Some(Inspected {
            fetched_for: state,
            found,
        });
    }

    /// A store that is a cluster is kept up to date for as long as it is open.
    fn follow_the_open_store(&mut self) {
        let is_open = matches!(
            self.mode,
            Mode::Page(Page::Store | Page::Events, _) | Mode::Logs(_) | Mode::Yaml(_)
        );
        let store = self.store().filter(|store| {
            is_open
                && store
                    .cluster
                    .as_ref()
                    .is_some_and(|news| news.has_kubeconfig)
        });
        let wanted = self
            .rollout
            .clone()
            .zip(store.map(|store| store.name.clone()));
        if wanted != self.followed {
            self.followed.clone_from(&wanted);
            self.start_job(Job::Follow(wanted));
        }
    }

    fn state_of_open_store(&self) -> Option<StoreState> {
        if !matches!(self.mode, Mode::Page(Page::Store | Page::Events, _)) {
            return None;
        }
        let node = &self.board.current()?.name;
        let fleet = &self.snapshot.fleet;
        let replica_set = self
            .status()
            .and_then(|status| Observed::of(&status.record, fleet, node).current_set);
        Some(StoreState::new(
            &self.site()?,
            self.objects_of_the_store(|kind| kind.has_pods() || kind == Category::Claim),
            &self.pods(),
            replica_set,
        ))
    }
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
            | Intent::IgnoreWindow { .. }
            | Intent::HoldUntil { .. }
            | Intent::Set { .. }
            | Intent::Restart(Some(_))
            | Intent::CancelRestart(Some(_))
    )
}
