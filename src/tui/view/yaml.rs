//! One of a store's objects as YAML.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::frame;
use crate::config::keys::Action;
use crate::tui::app::App;
use crate::tui::app::modes::yaml::Yaml;
use crate::tui::text::{self, StyledLine};
use crate::tui::theme::{Colour, Theme};

pub fn draw(app: &App, yaml: &Yaml, area: Rect, buffer: &mut Buffer) {
    let theme = &app.theme;
    let Some(about) = yaml.objects.first() else {
        return;
    };
    let lines = match &yaml.found {
        None => vec![theme.line(Colour::Soft, "Loading…")],
        Some(Err(cause)) => vec![theme.line(Colour::Bad, cause.to_string())],
        Some(Ok(None)) => vec![theme.line(Colour::Warn, "It is gone.")],
        Some(Ok(Some(text))) => text.lines().map(|it| line(theme, it)).collect(),
    };
    let title = format!("{} {}", about.kind, about.name);
    frame::page(app, &title, lines, &yaml.scroll, area, buffer);
}

/// The indentation is a span of its own, so that a long line wraps under it.
pub fn line(theme: &Theme, line: &str) -> StyledLine {
    let (indent, rest) = line.split_at(line.len() - line.trim_start().len());
    let (key, value) = match rest.find(": ") {
        Some(colon) => rest.split_at(colon + 1),
        None if rest.ends_with(':') => (rest, ""),
        None => ("", rest),
    };
    StyledLine::from(vec![
        theme.span(Colour::Soft, indent),
        theme.span(Colour::Soft, key),
        theme.bold(Colour::Text, value),
    ])
}

pub fn hints(app: &App, yaml: &Yaml) -> StyledLine {
    let keys = &app.config.keys;
    let down_and_up = format!("{}/{}", keys.name(Action::Down), keys.name(Action::Up));
    let next = yaml.objects.get(1).map(|next| format!("its {}", next.kind));
    let mut hints = vec![(down_and_up.as_str(), "scroll")];
    hints.extend(
        next.as_deref()
            .map(|next| (keys.name(Action::NextZone), next)),
    );
    hints.push(("esc", "back"));
    text::hints(&app.theme, hints)
}
