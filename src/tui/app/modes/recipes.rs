//! Choosing a placement recipe for the Deployment on screen.

use crossterm::event::KeyCode;
use tui_input::Input;

use crate::config::keys::Action;
use crate::placement::recipes::{Recipe, Request, Spreading};
use crate::tui::app::input::Press;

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

/// Each choice, with its flag and what it is for.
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
    pub fn new(zones: Vec<String>) -> Self {
        Self {
            chosen: 0,
            number: Input::default(),
            zones,
            error: None,
        }
    }

    fn choice(&self) -> Choice {
        let (choice, _, _) = CHOICES[self.chosen];
        choice
    }

    pub fn wants_number(&self) -> bool {
        matches!(self.choice(), Choice::HostPort | Choice::Replicas)
    }

    pub fn edit(&mut self, press: Press) {
        let edits_a_number = matches!(
            press.code(),
            Some(KeyCode::Char('0'..='9') | KeyCode::Backspace)
        );
        if edits_a_number && self.wants_number() {
            return press.edit(&mut self.number);
        }
        let ahead = match press.action {
            Some(Action::Down | Action::NextZone) => 1,
            Some(Action::Up | Action::PreviousZone) => CHOICES.len() - 1,
            _ => return,
        };
        self.chosen = (self.chosen + ahead) % CHOICES.len();
        self.number.reset();
        self.error = None;
    }

    pub fn request(&self, zone_label: Option<String>) -> Result<Request, String> {
        let mut recipe = Recipe {
            zone_label,
            ..Recipe::default()
        };
        let zones = self.zones.clone();
        match self.choice() {
            Choice::Even => recipe.spread = Some(Spreading::Even),
            Choice::OnePerNode => recipe.spread = Some(Spreading::OnePerNode),
            Choice::HostPort => {
                recipe.spread = Some(format!("host-port:{}", self.number.value()).parse()?)
            }
            Choice::Soft => recipe.spread = Some(Spreading::Soft),
            Choice::KillFirst => recipe.kill_first = true,
            Choice::Replicas => {
                let replicas: u16 = self.number.value().parse().map_err(|_| "type a number")?;
                recipe.replicas = Some(replicas.into());
            }
            Choice::OnlyZones | Choice::PreferZones if zones.is_empty() => {
                return Err("mark some zones first".to_owned());
            }
            Choice::OnlyZones => recipe.only_zones = zones,
            Choice::PreferZones => recipe.prefer_zones = zones,
            Choice::OneZone => {
                recipe.one_zone = true;
                recipe.only_zones = zones;
            }
            Choice::Undo => return Ok(Request::Undo),
        }
        Ok(Request::Apply(recipe))
    }
}
