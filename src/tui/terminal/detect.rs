//! What the terminal can show, where the config leaves that open.

use terminal_colorsaurus::QueryOptions;

use crate::config::console::{Colors, Console, Glyphs, Shade};
use crate::tui::theme::{self, Depth, Rgb, Theme};

pub fn detect(config: Console) -> Theme {
    let background = || {
        let (red, green, blue) = terminal_colorsaurus::background_color(QueryOptions::default())
            .ok()?
            .scale_to_8bit();
        Some([red, green, blue])
    };
    choose(
        config,
        |name| std::env::var(name).ok().filter(|value| !value.is_empty()),
        background,
    )
}

fn choose(
    config: Console,
    variable: impl Fn(&str) -> Option<String>,
    ask_for_background: impl FnOnce() -> Option<Rgb>,
) -> Theme {
    let depth = match config.colors {
        Colors::True => Depth::True,
        Colors::Indexed => Depth::Indexed,
        Colors::Basic => Depth::Basic,
        Colors::None => Depth::None,
        Colors::Auto => guess_depth(&variable),
    };
    let unicode = match config.glyphs {
        Glyphs::Auto => has_utf8_locale(&variable),
        glyphs => glyphs == Glyphs::Unicode,
    };
    let background = match config.theme {
        Shade::Light => theme::LIGHT,
        Shade::Auto if depth != Depth::None => {
            ask_for_background().unwrap_or_else(|| guess_background(&variable))
        }
        Shade::Auto | Shade::Dark => theme::DARK,
    };
    Theme {
        depth,
        background,
        unicode,
    }
}

fn mentions(value: Option<String>, words: &[&str]) -> bool {
    let value = value.unwrap_or_default().to_lowercase();
    words.iter().any(|word| value.contains(word))
}

fn guess_depth(variable: impl Fn(&str) -> Option<String>) -> Depth {
    let term_mentions = |words: &[&str]| mentions(variable("TERM"), words);
    if variable("NO_COLOR").is_some() || term_mentions(&["vt10", "vt2", "mono"]) {
        return Depth::None;
    }
    // ssh passes TERM on, but not COLORTERM.
    let is_known_for_true_colour =
        term_mentions(&["direct", "kitty", "ghostty", "alacritty", "wezterm", "foot"]);
    if is_known_for_true_colour || mentions(variable("COLORTERM"), &["truecolor", "24bit"]) {
        Depth::True
    } else if term_mentions(&["256"]) {
        Depth::Indexed
    } else {
        Depth::Basic
    }
}

fn has_utf8_locale(variable: impl Fn(&str) -> Option<String>) -> bool {
    let locale = ["LC_ALL", "LC_CTYPE", "LANG"]
        .into_iter()
        .find_map(variable);
    mentions(locale, &["utf-8", "utf8"])
}

/// `COLORFGBG` ends in the number of the background's colour, and 7 and 15 are the whites.
fn guess_background(variable: impl Fn(&str) -> Option<String>) -> Rgb {
    let pair = variable("COLORFGBG").unwrap_or_default();
    if pair.ends_with(";15") || pair.ends_with(";7") {
        theme::LIGHT
    } else {
        theme::DARK
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn under(variables: &str, answer: Option<Rgb>) -> Theme {
        let variable = |name: &str| {
            variables
                .split(' ')
                .find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
                .map(str::to_owned)
        };
        choose(Console::default(), variable, || answer)
    }

    #[test]
    fn the_environment_decides_the_colours_and_no_color_wins() {
        assert_eq!(under("TERM=xterm", None).depth, Depth::Basic);
        assert_eq!(under("TERM=tmux-256color", None).depth, Depth::Indexed);
        assert_eq!(
            under("TERM=xterm COLORTERM=truecolor", None).depth,
            Depth::True
        );
        assert_eq!(
            under("COLORTERM=truecolor NO_COLOR=1", None).depth,
            Depth::None
        );
    }

    #[test]
    fn the_first_locale_variable_that_is_set_decides_the_glyphs() {
        assert!(under("LANG=de_DE.utf8", None).unicode);
        assert!(!under("LC_ALL=C LANG=en_US.UTF-8", None).unicode);
        assert!(!under("", None).unicode);
    }

    #[test]
    fn the_terminals_own_word_on_its_background_comes_first() {
        assert_eq!(
            under("COLORFGBG=0;15", Some([0, 43, 54])).background,
            [0, 43, 54]
        );
        assert_eq!(under("COLORFGBG=0;15", None).background, theme::LIGHT);
    }
}
