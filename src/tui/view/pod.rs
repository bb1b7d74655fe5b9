//! One pod and its containers.

use crate::fleet::Pod;
use crate::fleet::pod::{ContainerState, ContainerStatus};
use crate::fleet::text::count;
use crate::tui::app::App;
use crate::tui::text::{StyledLine, field};
use crate::tui::theme::{Colour, Theme};

pub fn lines(app: &App, pod: &Pod) -> Vec<StyledLine> {
    let theme = &app.theme;
    let (colour, state) = state(pod);
    let mut lines = vec![StyledLine::from(vec![
        theme.span(Colour::Text, format!("{}  ", pod.meta.name)),
        theme.span(colour, state),
        theme.span(
            Colour::Soft,
            format!("  {} old", app.clock.age(pod.meta.created)),
        ),
    ])];
    lines.extend(pod.containers.iter().map(|it| container(theme, it)));
    lines
}

fn state(pod: &Pod) -> (Colour, &str) {
    if let Some(cause) = &pod.end_cause {
        (Colour::Bad, &cause.reason)
    } else if pod.ended {
        (Colour::Soft, "ended")
    } else if pod.meta.deleting {
        (Colour::Soft, "stopping")
    } else if let Some((fault, _)) = pod.fault() {
        (Colour::Bad, fault)
    } else if pod.ready {
        (Colour::Good, "ready")
    } else {
        (Colour::Warn, pod.holdup())
    }
}

fn container(theme: &Theme, container: &ContainerStatus) -> StyledLine {
    let mut parts = vec![container.image.clone()];
    match &container.state {
        ContainerState::Unknown => {}
        ContainerState::Waiting(cause) => parts.push(cause.reason.clone()),
        ContainerState::Running => parts.push("running".to_owned()),
        ContainerState::Exited(exit) => parts.push(format!("exited with {}", exit.code)),
    }
    parts.push(count(container.restarts as usize, "restart"));
    if let Some(exit) = container.last_exit {
        parts.push(format!("last exit {}", exit.code));
    }
    field(
        theme,
        &format!("  {}", container.name),
        Colour::Soft,
        parts.join(", "),
    )
}
