//! What the picker offers, and its keys.

use tui_input::Input;

use crate::config::keys::Action;
use crate::fleet::labels;
use crate::ops::workload::Reference;
use crate::tui::app::input::Press;
use crate::tui::app::modes::Mode;
use crate::tui::app::modes::picker::{Choice, Connection, Picker};
use crate::tui::app::scroll;
use crate::tui::app::state::App;
use crate::tui::focus::Focus;
use crate::tui::host::Destination;
use crate::tui::jobs::Job;

impl App {
    pub fn open_picker(&mut self) {
        self.mode = Mode::Picker(Box::default());
        self.start_job(Job::Browse);
    }

    /// The choices that match the search, the best first.
    pub fn choices(&self, picker: &Picker) -> Vec<Choice> {
        let fleet = &self.snapshot.fleet;
        let rollouts = self.snapshot.rollouts.keys().cloned();
        let mut all: Vec<Choice> = rollouts.map(Choice::Rollout).collect();
        let workloads = fleet
            .plain_deployments
            .iter()
            .chain(fleet.daemon_sets.iter());
        all.extend(workloads.map(Reference::from).map(Choice::Workload));
        all.extend(self.host.contexts.iter().cloned().map(Choice::Context));
        if let Some(Ok(namespaces)) = &self.namespaces {
            all.extend(namespaces.iter().cloned().map(Choice::Namespace));
        }
        let mut choices = picker.rank(all);
        // Somebody who may not list the namespaces can still type one's name.
        let cannot_list = matches!(self.namespaces, Some(Err(_)));
        if cannot_list && labels::is_dns_word(picker.search()) {
            choices.push(Choice::Namespace(picker.search().to_owned()));
        }
        choices
    }

    pub(super) fn press_in_picker(&mut self, mut picker: Box<Picker>, mut press: Press) {
        // Once a search has begun, a letter is text and no longer a key.
        if picker.query.is_some() && press.char().is_some() {
            press.action = None;
        }
        if press.is_back() {
            return;
        }
        let choices = self.choices(&picker);
        let here = picker.position(&choices);
        if press.is_enter() {
            if let Some(choice) = choices.into_iter().nth(here) {
                return self.choose(picker, choice);
            }
        } else if press.action.is_some_and(scroll::is_vertical) {
            let next = scroll::moved(here, press.action, self.size.height);
            picker.chosen = choices.get(next).or(choices.last()).cloned();
        } else if press.action == Some(Action::Filter) {
            picker.query = Some(Input::default());
        } else {
            press.edit(picker.query.get_or_insert_default());
            picker.chosen = None;
            picker.connection = Connection::None;
        }
        self.mode = Mode::Picker(picker);
    }

    fn choose(&mut self, picker: Box<Picker>, choice: Choice) {
        if self.has_unfinished_work() {
            return self.refuse_to_leave();
        }
        match choice {
            Choice::Rollout(name) => self.open(Focus::Rollout(name)),
            Choice::Workload(reference) => self.open(Focus::Workload(reference)),
            Choice::Context(name) if name == self.place.context => {}
            Choice::Namespace(name) if name == self.place.namespace => {}
            Choice::Context(name) => self.connect(picker, name, None),
            Choice::Namespace(name) => self.connect(picker, self.place.context.clone(), Some(name)),
        }
    }

    /// The picker stays open until the answer comes.
    fn connect(&mut self, mut picker: Box<Picker>, context: String, namespace: Option<String>) {
        let ticket = self.new_ticket();
        let name = namespace.as_ref().unwrap_or(&context).clone();
        picker.connection = Connection::Connecting(ticket, name);
        self.mode = Mode::Picker(picker);
        self.start_job(Job::Connect(ticket, Destination { context, namespace }));
    }

    /// Whether the operator still wants to go where this ticket leads.
    pub fn awaits(&self, ticket: u64) -> bool {
        matches!(&self.mode, Mode::Picker(picker) if picker.awaits(ticket))
    }
}
