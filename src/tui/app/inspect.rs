//! Keeps what is fetched on demand in step with what is on the screen.

use super::picker::Connection;
use super::{App, Command, Mode, Page};
use crate::fleet::Pod;
use crate::fleet::text::count;
use crate::ops::inspect::Inspection;
use crate::port::inspect::About;
use crate::rollout::{Name, Phase, Site};
use crate::tui::fetch::Fetched;
use crate::tui::jobs::Job;
use crate::tui::theme::Colour;

/// The store whose page is open.
pub struct Inspected {
    state: Signs,
    pub found: Option<Inspection>,
}

/// When any of this changes, there are likely to be new Events.
#[derive(PartialEq)]
struct Signs {
    node: Name,
    online: bool,
    objects: Vec<About>,
    pods: Vec<(String, u32)>,
}

impl App {
    /// The pods of what is shown, on the node under the cursor.
    pub fn pods(&self) -> Vec<&Pod> {
        match (self.board.current(), self.survey(), &self.workload) {
            (Some(item), Some(survey), _) => {
                Site::of(&survey.record, &self.snapshot.fleet, &item.name).pods
            }
            (Some(item), _, Some(shown)) => shown.occupancy.on(&item.name).iter().collect(),
            _ => Vec::new(),
        }
    }

    fn signs(&self) -> Option<Signs> {
        let node = self
            .board
            .current()
            .filter(|_| matches!(self.mode, Mode::Page(Page::Store, _)))?
            .name
            .clone();
        let (fleet, pods) = (&self.snapshot.fleet, self.pods());
        // A pod that a quota or a policy refuses never exists, and only its ReplicaSet says why.
        let set = self
            .survey()
            .and_then(|survey| Site::of(&survey.record, fleet, &node).current);
        let objects = pods
            .iter()
            .map(|pod| ("Pod", &pod.meta))
            .chain(set.map(|set| ("ReplicaSet", &set.meta)));
        let restarts = |pod: &Pod| {
            pod.containers
                .iter()
                .map(|container| container.restarts)
                .sum()
        };
        Some(Signs {
            online: fleet.nodes.get(&node).is_some_and(|node| node.ready),
            objects: objects
                .map(|(kind, meta)| About {
                    kind,
                    name: meta.name.clone(),
                })
                .collect(),
            pods: pods
                .iter()
                .map(|pod| (format!("{} {}", pod.ready, pod.holdup()), restarts(pod)))
                .collect(),
            node,
        })
    }

    pub(super) fn update_fetches(&mut self) {
        if self.reading && !matches!(self.mode, Mode::Logs(_)) {
            self.reading = false;
            self.start_job(Job::Log(None));
        }
        let Some(state) = self.signs() else {
            return self.inspected = None;
        };
        if self
            .inspected
            .as_ref()
            .is_none_or(|known| known.state != state)
        {
            self.start_job(Job::Inspect(state.node.to_string(), state.objects.clone()));
            let found = self
                .inspected
                .take()
                .filter(|known| known.state.node == state.node)
                .and_then(|it| it.found);
            self.inspected = Some(Inspected { state, found });
        }
    }

    pub(super) fn see(&mut self, sight: Fetched) {
        match (sight, &mut self.mode, &mut self.inspected) {
            (Fetched::Store(node, found), _, Some(open)) if *open.state.node == node => {
                open.found = Some(found)
            }
            (Fetched::Log(ticket, chunk), Mode::Logs(logs), _) if logs.ticket == ticket => {
                logs.take(chunk)
            }
            (Fetched::Namespaces(names), ..) => self.namespaces = Some(names),
            (Fetched::ConnectFailed(ticket, cause), Mode::Picker(picker), _)
                if picker.awaits(ticket) =>
            {
                picker.connection = Connection::Failed(cause);
            }
            _ => {}
        }
    }

    pub(super) fn copy_names(&mut self) {
        let mut names = self.board.marked();
        if names.is_empty() {
            names.extend(self.board.current().map(|item| item.name.clone()));
        }
        if !names.is_empty() {
            self.say(
                Colour::Accent,
                format!(
                    "Sent {} to the terminal's clipboard.",
                    count(names.len(), "name")
                ),
            );
            // Commas, so that a paste suits --nodes.
            self.commands.push(Command::Copy(names.join(",")));
        }
    }

    /// For the terminal's window or tab, which may be all of the console that is in sight.
    pub fn title(&self) -> String {
        let context = &self.place.context;
        match self
            .survey()
            .map(|survey| (&survey.record.name, survey.phase))
        {
            Some((name, Phase::Halted)) => format!("HALTED {name} ({context}) - rollwave"),
            Some((name, _)) if self.snapshot.check_live().is_err() => {
                format!("{name} stale ({context}) - rollwave")
            }
            Some((name, phase)) => format!("{name} {phase} ({context}) - rollwave"),
            None => format!("{context} - rollwave"),
        }
    }
}
