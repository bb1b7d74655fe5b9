//! Choosing a placement recipe for the Deployment on screen.

use crossterm::event::{Event, KeyCode};
use tui_input::Input;

use super::input::edit;
use super::{App, Mode};
use crate::config::keys::Action;
use crate::placement::recipes::{self, Recipe, Request, Spreading};
use crate::tui::jobs;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Choice {
    Even,
    OnePerNode,
    HostPort,
    Soft,
    KillFirst,
    Replicas,
    OnlyZones,
    PreferZones,
    OneZone,
    Undo,
}

/// Each with its flag and what it is for.
pub const CHOICES: [(Choice, &str, &str); 10] = [
    (
        Choice::Even,
        "--spread even",
        "as many on each node, after updates too",
    ),
    (
        Choice::OnePerNode,
        "--spread one-per-node",
        "never two on a node",
    ),
    (
        Choice::HostPort,
        "--spread host-port:",
        "the same, by a port; type it",
    ),
    (
        Choice::Soft,
        "--spread soft",
        "a nudge, which leaves nothing Pending",
    ),
    (
        Choice::KillFirst,
        "--kill-first",
        "free a node before each new pod",
    ),
    (Choice::Replicas, "--replicas ", "scale it; type the number"),
    (
        Choice::OnlyZones,
        "--only-zones",
        "keep it in the marked zones",
    ),
    (
        Choice::PreferZones,
        "--prefer-zones",
        "lean towards the marked zones",
    ),
    (
        Choice::OneZone,
        "--one-zone",
        "one of the marked zones, or of all",
    ),
    (Choice::Undo, "--undo", "restore what was there"),
];

pub struct Recipes {
    pub chosen: usize,
    pub number: Input,
    /// The zones that hold a mark.
    pub zones: Vec<String>,
    pub error: Option<String>,
}

impl Recipes {
    pub fn wants_number(&self) -> bool {
        matches!(CHOICES[self.chosen].0, Choice::HostPort | Choice::Replicas)
    }

    pub(super) fn edit(&mut self, event: &Event, action: Option<Action>) {
        let is_digit = matches!(
            event.as_key_event().map(|key| key.code),
            Some(KeyCode::Char('0'..='9') | KeyCode::Backspace)
        );
        match action {
            _ if is_digit && self.wants_number() => return edit(&mut self.number, event),
            Some(Action::Down | Action::NextZone) => {
                self.chosen = (self.chosen + 1) % CHOICES.len()
            }
            Some(Action::Up | Action::PreviousZone) => {
                self.chosen = (self.chosen + CHOICES.len() - 1) % CHOICES.len()
            }
            _ => return,
        }
        (self.number, self.error) = Default::default();
    }

    fn request(&self, zone_label: Option<String>) -> Result<Request, String> {
        let (mut recipe, zones) = (
            Recipe {
                zone_label,
                ..Recipe::default()
            },
            self.zones.clone(),
        );
        match CHOICES[self.chosen].0 {
            Choice::Even => recipe.spread = Some(Spreading::Even),
            Choice::OnePerNode => recipe.spread = Some(Spreading::OnePerNode),
            Choice::HostPort => {
                recipe.spread = Some(format!("host-port:{}", self.number.value()).parse()?)
            }
            Choice::Soft => recipe.spread = Some(Spreading::Soft),
            Choice::KillFirst => recipe.kill_first = true,
            Choice::Replicas => {
                recipe.replicas = Some(
                    self.number
                        .value()
                        .parse::<u16>()
                        .map_err(|_| "type a number")?
                        .into(),
                )
            }
            Choice::OnlyZones | Choice::PreferZones if zones.is_empty() => {
                return Err("mark some zones first".to_owned());
            }
            Choice::OnlyZones => recipe.only_zones = zones,
            Choice::PreferZones => recipe.prefer_zones = zones,
            Choice::OneZone => (recipe.one_zone, recipe.only_zones) = (true, zones),
            Choice::Undo => return Ok(Request::Undo),
        }
        Ok(Request::Apply(recipe))
    }
}

impl App {
    /// The keys that change something, for a workload that is no rollout.
    pub(super) fn change_workload(&mut self, action: Action) -> Result<(), String> {
        let workload = self.plain_workload().ok_or("the workload is gone")?;
        match action {
            Action::Drive => self.drive(),
            Action::RollBackRelease => self.ask_to_place(Request::Undo),
            Action::Promote => {
                recipes::check(workload)?;
                let marked = self
                    .board
                    .items
                    .iter()
                    .filter(|item| self.board.marks.contains(&item.name));
                let mut zones: Vec<_> = marked
                    .map(|item| self.board.zones[item.zone].to_string())
                    .collect();
                zones.dedup();
                self.mode = Mode::Recipes(Recipes {
                    chosen: 0,
                    number: Input::default(),
                    zones,
                    error: None,
                });
            }
            _ => return Err(format!("{} is not a rollout", workload.title())),
        }
        Ok(())
    }

    pub(super) fn submit_recipe(&mut self, mut recipes: Recipes) {
        match recipes.request(self.config.defaults().zone_label) {
            Ok(request) => self.ask_to_place(request),
            Err(cause) => {
                recipes.error = Some(cause);
                self.mode = Mode::Recipes(recipes);
            }
        }
    }

    fn ask_to_place(&mut self, request: Request) {
        if let Some(shown) = &self.workload {
            self.ask(
                String::new(),
                jobs::Request::Place(shown.reference.clone(), request),
                None,
            );
        }
    }
}
