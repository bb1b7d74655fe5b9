//! What is said to the terminal itself, not drawn: its title, its bell and its clipboard.

use crate::fleet::text;

pub const BELL: &str = "\x07";
pub const SAVE_TITLE: &str = "\x1b[22;2t";
/// Blanked first, so that a terminal that saves no titles is not left saying HALTED.
pub const RESTORE_TITLE: &str = "\x1b]2;\x1b\\\x1b[23;2t";

pub fn title(words: &str) -> String {
    format!("\x1b]2;{}\x1b\\", text::plain(words))
}

/// OSC 52, which reaches the operator's own machine through ssh.
pub fn copy(words: &str) -> String {
    const DIGITS: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let mut base64 = String::new();
    for group in words.as_bytes().chunks(3) {
        let bits = (0..3).fold(0, |bits, at| {
            bits << 8 | usize::from(group.get(at).copied().unwrap_or(0))
        });
        let digit = |at| {
            if at > group.len() {
                '='
            } else {
                char::from(DIGITS[bits >> (18 - 6 * at) & 63])
            }
        };
        base64.extend((0..4).map(digit));
    }
    format!("\x1b]52;c;{base64}\x1b\\")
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
