//! Whether this terminal can show the console well.

use super::terminal;
use super::theme::Depth;
use crate::config::console::{Console, Shade};
use crate::ops::doctor::Check;

const NAME: &str = "terminal";

/// The result is never a failure, as every command but the console works without one.
pub fn examine(config: Console) -> Check {
    if let Err(cause) = terminal::check() {
        return Check::warning(
            NAME,
            cause.to_string(),
            "for the console, use ssh -t and set TERM",
        );
    }
    // A fixed shade spares the terminal a query.
    let theme = terminal::detect(Console {
        theme: Shade::Dark,
        ..config
    });
    let (columns, rows) = crossterm::terminal::size().unwrap_or_default();
    let colours = match theme.depth {
        Depth::True => "true colour",
        Depth::Indexed => "256 colours",
        Depth::Basic => "16 colours",
        Depth::None => "no colour",
    };
    let glyphs = if theme.unicode { "Unicode" } else { "ASCII" };
    let found = format!("{columns}x{rows}, {colours}, {glyphs}");
    let mut fixes = Vec::new();
    if columns < 80 || rows < 24 {
        fixes.push("enlarge the window to 80x24");
    }
    if theme.depth == Depth::Basic {
        fixes.push("set TERM=xterm-256color");
    }
    if !theme.unicode {
        fixes.push("set LANG=C.UTF-8");
    }
    if fixes.is_empty() {
        Check::ok(NAME, found)
    } else {
        Check::warning(NAME, found, fixes.join("; "))
    }
}
