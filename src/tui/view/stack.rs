//! The steps of a store's stack, and its pods by component.

use super::pod;
use crate::rollout::engine::Store;
use crate::rollout::health::{ComponentState, ComponentStatus};
use crate::tui::app::App;
use crate::tui::text::{StyledLine, field, heading};
use crate::tui::theme::Colour;

/// Such as `2 of 3: Job/migrate`. It is `None` for a store that is not on its way through its steps.
pub fn current_step(store: &Store) -> Option<String> {
    let components = store.components.as_deref()?;
    let at = first_open(components)?;
    Some(format!(
        "{} of {}: {}",
        at.step,
        components.last()?.step,
        at.title()
    ))
}

/// What the store is at: the first component that is under way or has failed.
fn first_open(components: &[ComponentStatus]) -> Option<&ComponentStatus> {
    let in_state = |state| components.iter().find(|component| component.state == state);
    in_state(ComponentState::Failing).or(in_state(ComponentState::Updating))
}

pub fn steps(app: &App, store: &Store) -> Vec<StyledLine> {
    let theme = &app.theme;
    let Some(components) = store.components.as_deref().filter(|all| !all.is_empty()) else {
        return Vec::new();
    };
    let title = match &store.namespace {
        Some(namespace) => format!("Steps, in the namespace {namespace}"),
        None => "Steps".to_owned(),
    };
    let mut lines = heading(theme, &title).to_vec();
    let current = first_open(components).map(|component| component.step);
    let width = components
        .iter()
        .map(|it| it.title().len())
        .max()
        .unwrap_or(0);
    for step in components.chunk_by(|a, b| a.step == b.step) {
        for (index, component) in step.iter().enumerate() {
            let pointer = if current == Some(component.step) {
                '>'
            } else {
                ' '
            };
            let number = if index == 0 {
                format!("{pointer} {:<2} ", component.step)
            } else {
                " ".repeat(5)
            };
            let reason = component
                .reason
                .as_ref()
                .map_or(String::new(), |reason| format!(": {reason}"));
            lines.push(StyledLine::from(vec![
                theme.bold(Colour::Accent, number),
                theme.span(Colour::Text, format!("{:<width$}  ", component.title())),
                theme.span(
                    colour(component.state),
                    format!("{}{reason}", component.state),
                ),
            ]));
        }
    }
    if let Some(floor) = store.floor {
        let words = format!("no older code than release {floor}'s, as a one-way Job has run");
        lines.push(field(theme, "floor", Colour::Notice, words));
    }
    lines
}

fn colour(state: ComponentState) -> Colour {
    match state {
        ComponentState::Healthy => Colour::Good,
        ComponentState::Failing => Colour::Bad,
        ComponentState::Updating | ComponentState::Drifted => Colour::Warn,
        ComponentState::Waiting | ComponentState::Skipped | ComponentState::Unknown => Colour::Soft,
    }
}

pub fn pods(app: &App) -> Vec<StyledLine> {
    let mut pods = app.pods();
    pods.sort_by_key(|pod| (pod.component(), std::cmp::Reverse(pod.meta.created)));
    let mut lines = Vec::new();
    for own in pods.chunk_by(|a, b| a.component() == b.component()) {
        lines.extend(heading(
            &app.theme,
            &format!("Pods of {}", own[0].component().unwrap_or_default()),
        ));
        lines.extend(own.iter().flat_map(|pod| pod::lines(app, pod)));
    }
    lines
}
