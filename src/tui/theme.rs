//! Colours by role, for every depth and background, and the ASCII twin of each glyph.
//!
//! The hues keep apart under the common kinds of colour blindness, and none but failure is red.

use ratatui::buffer::Buffer;
use ratatui::style::{Color, Modifier, Style};
use ratatui::text::Span;

use crate::config::console::Warning;
use crate::fleet::text;

pub type Rgb = [u8; 3];

pub const DARK: Rgb = [0x14, 0x16, 0x1c];
pub const LIGHT: Rgb = [0xff, 0xff, 0xff];

const GLYPHS: &str = "●◐◔✗○■≠▲◁•·✓▸━╌→…▎↑↓─│╭╮╰╯▁▂▃▄▅▆▇█";
const ASCII: &str = "#%:XoH~!<+.*>=->~|^v-|++++__..::##";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    True,
    Indexed,
    Basic,
    None,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Colour {
    Text,
    Soft,
    Faint,
    Accent,
    Good,
    Warn,
    Bad,
    /// One of a run of things to tell apart, such as waves.
    Series(usize),
    Zone(usize),
}

/// On a dark background, on a light one, and among the 16 basic colours.
struct Hue(u32, u32, u8);

const TEAL: Hue = Hue(0x3fd0a8, 0x00805e, 2);
const AMBER: Hue = Hue(0xf2c14e, 0x9a6700, 3);
const SKY: Hue = Hue(0x62b8ff, 0x0a66c2, 6);
const PINK: Hue = Hue(0xe79be0, 0xa93a9f, 5);
const VIOLET: Hue = Hue(0x9a8cff, 0x5b45d6, 4);
const SAND: Hue = Hue(0xd8cfb4, 0x6b5d3a, 3);
const RED: Hue = Hue(0xff5a52, 0xd1180b, 1);
const SERIES: [Hue; 5] = [AMBER, PINK, SKY, SAND, VIOLET];
const ZONES: [Hue; 5] = [SKY, AMBER, VIOLET, TEAL, PINK];

impl Colour {
    /// The last wave is the bulk of the fleet, and has the colour of a job well done.
    pub fn wave(wave: usize, waves: usize) -> Self {
        if wave >= waves {
            Self::Good
        } else {
            Self::Series(wave.saturating_sub(1))
        }
    }

    pub fn warning(warning: Warning) -> Option<Self> {
        match warning {
            Warning::None => None,
            Warning::Green => Some(Self::Good),
            Warning::Blue => Some(Self::Accent),
            Warning::Magenta => Some(Self::Series(1)),
            Warning::Yellow => Some(Self::Warn),
            Warning::Red => Some(Self::Bad),
        }
    }

    fn hue(self) -> &'static Hue {
        match self {
            Self::Text => &Hue(0xe4e7ee, 0x1c2028, 7),
            Self::Soft => &Hue(0x9aa3b5, 0x596070, 7),
            Self::Faint => &Hue(0x596175, 0x9aa0ac, 8),
            Self::Accent => &SKY,
            Self::Good => &TEAL,
            Self::Warn => &AMBER,
            Self::Bad => &RED,
            Self::Series(index) => &SERIES[index % SERIES.len()],
            Self::Zone(index) => &ZONES[index % ZONES.len()],
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Theme {
    pub depth: Depth,
    /// The terminal's background, which is never painted over but in tints of itself.
    pub ground: Rgb,
    pub unicode: bool,
}

impl Theme {
    pub fn style(&self, colour: Colour) -> Style {
        match (self.depth, colour) {
            (Depth::None, Colour::Faint) => Style::new().dim(),
            (Depth::None, Colour::Bad) => Style::new().bold(),
            (Depth::None, _) | (Depth::Basic, Colour::Soft) | (_, Colour::Text) => {
                Style::new().fg(Color::Reset)
            }
            (Depth::Basic, _) => Style::new().fg(Color::Indexed(colour.hue().2)),
            _ => Style::new().fg(self.mix(colour, 100)),
        }
    }

    /// All text goes through here, so that none can drive the terminal.
    pub fn span(&self, colour: Colour, words: impl AsRef<str>) -> Span<'static> {
        Span::styled(text::plain(words.as_ref()).into_owned(), self.style(colour))
    }

    pub fn bold(&self, colour: Colour, words: impl AsRef<str>) -> Span<'static> {
        self.span(colour, words).patch_style(Modifier::BOLD)
    }

    pub fn badge(&self, colour: Colour, words: &str) -> Span<'static> {
        self.bold(colour, format!(" {words} "))
            .patch_style(Modifier::REVERSED)
    }

    /// For the many cells that should not draw the eye.
    pub fn muted(&self, colour: Colour) -> Style {
        if self.blends() {
            Style::new().fg(self.mix(colour, 62))
        } else {
            self.style(colour)
        }
    }

    pub fn band(&self, zone: usize) -> Style {
        match self.depth {
            Depth::True => Style::new().bg(self.mix(Colour::Zone(zone), 9)),
            // The 256 colours have no hue this faint.
            Depth::Indexed => {
                Style::new().bg(self.mix(Colour::Text, if zone.is_multiple_of(2) { 4 } else { 9 }))
            }
            Depth::Basic | Depth::None => Style::new(),
        }
    }

    pub fn bar(&self, colour: Option<Colour>) -> Style {
        match colour {
            _ if !self.blends() => Style::new(),
            Some(colour) => Style::new().bg(self.mix(colour, 30)),
            None => Style::new().bg(self.mix(Colour::Text, 8)),
        }
    }

    /// Fills a cell that is wider than its glyph.
    pub fn tile(&self, colour: Colour) -> Style {
        if self.depth == Depth::True {
            self.bar(Some(colour))
        } else {
            Style::new()
        }
    }

    pub fn alarm(&self) -> Style {
        self.style(Colour::Bad)
            .bold()
            .patch(self.bar(Some(Colour::Bad)))
    }

    pub fn mark(&self) -> Style {
        if self.blends() {
            Style::new().bg(self.mix(Colour::Text, 32))
        } else {
            Style::new().bold().underlined()
        }
    }

    /// Pushes a screen into the background, behind a dialog.
    pub fn fade(&self, cell: &mut ratatui::buffer::Cell) {
        if cell.fg != self.style(Colour::Bad).fg.unwrap_or_default() || self.depth == Depth::None {
            cell.modifier = Modifier::empty();
            cell.set_style(self.style(Colour::Faint));
        }
    }

    /// Replaces what the locale cannot show.
    pub fn transliterate(&self, buffer: &mut Buffer) {
        for cell in buffer
            .content
            .iter_mut()
            .filter(|cell| !self.unicode && !cell.symbol().is_ascii())
        {
            let twin = GLYPHS
                .chars()
                .zip(ASCII.chars())
                .find(|(glyph, _)| cell.symbol().starts_with(*glyph));
            cell.set_char(twin.map_or('?', |(_, ascii)| ascii));
        }
    }

    fn blends(&self) -> bool {
        matches!(self.depth, Depth::True | Depth::Indexed)
    }

    /// So many percent of an colour over the background.
    fn mix(&self, colour: Colour, percent: u32) -> Color {
        let ground = self.ground.map(u32::from);
        let is_light = 3 * ground[0] + 6 * ground[1] + ground[2] > 1280;
        let [_, hue @ ..] = if is_light {
            colour.hue().1
        } else {
            colour.hue().0
        }
        .to_be_bytes();
        let rgb = [0, 1, 2]
            .map(|at| ((u32::from(hue[at]) * percent + ground[at] * (100 - percent)) / 100) as u8);
        if self.depth == Depth::True {
            Color::Rgb(rgb[0], rgb[1], rgb[2])
        } else {
            Color::Indexed(nearest(rgb))
        }
    }
}

/// The closest of the 256 colours: in their 6×6×6 cube, or on their ramp of greys.
fn nearest(rgb: Rgb) -> u8 {
    let steps = rgb.map(|value| {
        if value < 48 {
            0
        } else {
            (value.max(75) - 35) / 40
        }
    });
    let grey = ((rgb.iter().map(|value| u32::from(*value)).sum::<u32>() / 3).saturating_sub(3) / 10)
        .min(23) as u8;
    let distance = |other: Rgb| {
        (0..3)
            .map(|at| u32::from(rgb[at].abs_diff(other[at])).pow(2))
            .sum::<u32>()
    };
    if distance([8 + 10 * grey; 3])
        < distance(steps.map(|step| if step == 0 { 0 } else { 55 + 40 * step }))
    {
        232 + grey
    } else {
        16 + 36 * steps[0] + 6 * steps[1] + steps[2]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_glyph_has_an_ascii_twin() {
        assert_eq!(GLYPHS.chars().count(), ASCII.len());
    }

    #[test]
    fn only_failure_is_red_at_any_depth() {
        for (depth, ground) in [
            (Depth::True, DARK),
            (Depth::Indexed, DARK),
            (Depth::Indexed, LIGHT),
            (Depth::Basic, DARK),
        ] {
            let theme = Theme {
                depth,
                ground,
                unicode: true,
            };
            let mut colours =
                (1..=8).flat_map(|index| [Colour::wave(index, 8), Colour::Zone(index)]);
            assert!(
                colours.all(|colour| theme.style(colour).fg != theme.style(Colour::Bad).fg),
                "{theme:?}"
            );
        }
    }
}
