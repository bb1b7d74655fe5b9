//! Escape codes for the terminal itself: its modes, its title, its bell and its clipboard.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::fleet::text;

/// The alternate screen, no cursor, no wrapping, bracketed paste.
pub const ENTER: &str = "\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?2004h";
/// Clicks and the wheel. crossterm would ask for every movement too, which floods a slow link.
pub const MOUSE: &str = "\x1b[?1000h\x1b[?1006h";
pub const LEAVE: &str =
    "\x1b[?2026l\x1b[m\x1b[?1006l\x1b[?1000l\x1b[?2004l\x1b[?7h\x1b[?25h\x1b[?1049l";
pub const BELL: &str = "\x07";
pub const SAVE_TITLE: &str = "\x1b[22;2t";
/// The title is blanked first, so that a terminal that saves no titles is not left saying HALTED.
pub const RESTORE_TITLE: &str = "\x1b]2;\x1b\\\x1b[23;2t";

pub fn title(words: &str) -> String {
    format!("\x1b]2;{}\x1b\\", text::plain(words))
}

/// OSC 52, which reaches the operator's own machine through ssh.
pub fn copy(words: &str) -> String {
    format!("\x1b]52;c;{}\x1b\\", BASE64_STANDARD.encode(words))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_clipboard_gets_padded_base64() {
        for (words, encoded) in [("foo", "Zm9v"), ("foob", "Zm9vYg=="), ("fooba", "Zm9vYmE=")] {
            assert_eq!(copy(words), format!("\x1b]52;c;{encoded}\x1b\\"));
        }
    }

    #[test]
    fn a_name_cannot_end_the_title_early() {
        assert_eq!(title("a\x07\x1b[2J"), "\x1b]2;a\\u{7}\\u{1b}[2J\x1b\\");
    }
}
