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
    ask: impl FnOnce() -> Option<Rgb>,
) -> Theme {
    let has = |name: &str, words: &[&str]| {
        variable(name)
            .is_some_and(|value| words.iter().any(|word| value.to_lowercase().contains(word)))
    };
    let depth = match config.colors {
        Colors::True => Depth::True,
        Colors::Indexed => Depth::Indexed,
        Colors::Basic => Depth::Basic,
        Colors::None => Depth::None,
        Colors::Auto if variable("NO_COLOR").is_some() || has("TERM", &["vt10", "vt2", "mono"]) => {
            Depth::None
        }
        Colors::Auto if has("COLORTERM", &["truecolor", "24bit"]) => Depth::True,
        // ssh passes TERM on, but not COLORTERM.
        Colors::Auto
            if has(
                "TERM",
                &["direct", "kitty", "ghostty", "alacritty", "wezterm", "foot"],
            ) =>
        {
            Depth::True
        }
        Colors::Auto if has("TERM", &["256"]) => Depth::Indexed,
        Colors::Auto => Depth::Basic,
    };
    let locale = ["LC_ALL", "LC_CTYPE", "LANG"]
        .into_iter()
        .find(|name| variable(name).is_some());
    let unicode = match config.glyphs {
        Glyphs::Auto => locale.is_some_and(|name| has(name, &["utf-8", "utf8"])),
        glyphs => glyphs == Glyphs::Unicode,
    };
    let said_light =
        variable("COLORFGBG").is_some_and(|pair| pair.ends_with(";15") || pair.ends_with(";7"));
    let ground = match config.theme {
        Shade::Light => theme::LIGHT,
        Shade::Auto if depth != Depth::None => ask().unwrap_or(if said_light {
            theme::LIGHT
        } else {
            theme::DARK
        }),
        _ => theme::DARK,
    };
    Theme {
        depth,
        ground,
        unicode,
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
            under("COLORFGBG=0;15", Some([0, 43, 54])).ground,
            [0, 43, 54]
        );
        assert_eq!(under("COLORFGBG=0;15", None).ground, theme::LIGHT);
    }
}
