//! Colours by role, for every depth and background, and the ASCII twin of each glyph.
//!
//! The hues keep apart under the common kinds of colour blindness, and none but failure is red.

use ratatui::buffer::Buffer;
use ratatui::style::{Color, Modifier, Style};
use ratatui::text::{Line, Span};

use crate::config::console::Warning;
use crate::fleet::text;
use crate::rollout::spec::Stage;

pub type Rgb = [u8; 3];

pub const DARK: Rgb = [0x14, 0x16, 0x1c];
pub const LIGHT: Rgb = [0xff, 0xff, 0xff];

const GLYPHS: &str = "●◐»✗○■≠▲◁·✓▸━╌→…▎↑↓─│╭╮╰╯▁▂▃▄▅▆▇█";
const ASCII: &str = "#%>XoH~!<.*>=->~|^v-|++++__..::##";

/// How many colours the terminal has: millions, 256, 16 or none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    True,
    Indexed,
    Basic,
    None,
}

/// A colour by its role. The theme turns it into one that the terminal has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Colour {
    Text,
    Soft,
    Faint,
    Accent,
    Good,
    Warn,
    Bad,
    /// What somebody chose, and is neither good nor bad: a hold, or the demo.
    Notice,
    /// One of a run of things to tell apart. A screen has one such run: its waves, its zones or its versions.
    Series(usize),
}

/// One colour, as it looks on each kind of terminal.
struct Hue {
    on_dark: u32,
    on_light: u32,
    /// What stands in for it among the 16 basic colours.
    basic: u8,
}

impl Hue {
    const fn new(on_dark: u32, on_light: u32, basic: u8) -> Self {
        Self {
            on_dark,
            on_light,
            basic,
        }
    }
}

const TEXT: Hue = Hue::new(0xe4e7ee, 0x1c2028, 7);
const SOFT: Hue = Hue::new(0x9aa3b5, 0x596070, 7);
const FAINT: Hue = Hue::new(0x596175, 0x9aa0ac, 8);
const TEAL: Hue = Hue::new(0x3fd0a8, 0x00805e, 2);
const AMBER: Hue = Hue::new(0xf2c14e, 0x9a6700, 3);
const SKY: Hue = Hue::new(0x62b8ff, 0x0a66c2, 6);
const PINK: Hue = Hue::new(0xe79be0, 0xa93a9f, 5);
const VIOLET: Hue = Hue::new(0x9a8cff, 0x5b45d6, 4);
const LIME: Hue = Hue::new(0xa8e05f, 0x4d7c0f, 12);
const RED: Hue = Hue::new(0xff5a52, 0xd1180b, 1);
/// Amber and red are left out, as they mean trouble.
const SERIES: [Hue; 4] = [PINK, LIME, SKY, VIOLET];

impl Colour {
    /// The last wave is the bulk of the fleet, and has the colour of a job well done.
    pub fn wave(wave: Stage, last: Stage) -> Self {
        if wave >= last {
            Self::Good
        } else {
            Self::Series(wave.previous().0)
        }
    }

    pub fn zone(index: usize) -> Self {
        Self::version(index % (SERIES.len() + 1))
    }

    /// The colour of a version that is so many behind the newest.
    pub fn version(behind: usize) -> Self {
        match behind {
            0 => Self::Good,
            _ => Self::Series(behind - 1),
        }
    }

    pub fn warning(warning: Warning) -> Option<Self> {
        match warning {
            Warning::None => None,
            Warning::Green => Some(Self::Good),
            Warning::Blue => Some(Self::Accent),
            Warning::Magenta => Some(Self::Notice),
            Warning::Yellow => Some(Self::Warn),
            Warning::Red => Some(Self::Bad),
        }
    }

    fn hue(self) -> &'static Hue {
        match self {
            Self::Text => &TEXT,
            Self::Soft => &SOFT,
            Self::Faint => &FAINT,
            Self::Accent => &SKY,
            Self::Good => &TEAL,
            Self::Warn => &AMBER,
            Self::Bad => &RED,
            Self::Notice => &PINK,
            Self::Series(index) => &SERIES[index % SERIES.len()],
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Theme {
    pub depth: Depth,
    /// The terminal's background, which is never painted over but in tints of itself.
    pub background: Rgb,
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
            (Depth::Basic, _) => Style::new().fg(Color::Indexed(colour.hue().basic)),
            _ => Style::new().fg(self.mix(colour, 100)),
        }
    }

    /// All text goes through here, so that none can drive the terminal.
    pub fn span(&self, colour: Colour, words: impl AsRef<str>) -> Span<'static> {
        Span::styled(text::plain(words.as_ref()).into_owned(), self.style(colour))
    }

    /// A whole line in one colour.
    pub fn line(&self, colour: Colour, words: impl AsRef<str>) -> Line<'static> {
        self.span(colour, words).into()
    }

    pub fn bold(&self, colour: Colour, words: impl AsRef<str>) -> Span<'static> {
        self.span(colour, words).patch_style(Modifier::BOLD)
    }

    pub fn badge(&self, colour: Colour, words: &str) -> Span<'static> {
        self.bold(colour, format!(" {words} "))
            .patch_style(Modifier::REVERSED)
    }

    /// The style of the many cells that should not draw the eye.
    pub fn muted(&self, colour: Colour) -> Style {
        if self.blends() {
            Style::new().fg(self.mix(colour, 62))
        } else {
            self.style(colour).dim()
        }
    }

    /// The background of a zone's rows. Zones without a colour take turns at two greys, as do all with only 256
    /// colours, which have no hue this faint.
    pub fn band(&self, zone: usize, colour: Option<Colour>) -> Style {
        if !self.blends() {
            return Style::new();
        }
        if let Some(colour) = colour
            && self.depth == Depth::True
        {
            return Style::new().bg(self.mix(colour, 9));
        }
        let percent = if zone.is_multiple_of(2) { 3 } else { 8 };
        Style::new().bg(self.mix(Colour::Text, percent))
    }

    /// A tinted background, or with no colour a grey one.
    pub fn bar(&self, colour: Option<Colour>) -> Style {
        if !self.blends() {
            return Style::new();
        }
        match colour {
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

    /// A solid red cell. Without colour it is only bold, as a solid cell is then the cursor.
    pub fn alarm(&self) -> Style {
        let style = self.style(Colour::Bad).bold();
        if self.depth == Depth::None {
            style
        } else {
            style.reversed()
        }
    }

    /// A solid cell in the colour of text, whose glyph is red if it is an alarm's.
    pub fn cursor(&self, is_on_an_alarm: bool) -> Style {
        let solid = Style::reset().reversed();
        match self.style(Colour::Bad).fg {
            Some(red) if is_on_an_alarm => solid.bg(red).bold(),
            _ => solid,
        }
    }

    pub fn mark(&self) -> Style {
        if self.blends() {
            Style::new().bg(self.mix(Colour::Text, 32))
        } else {
            Style::new().bold().underlined()
        }
    }

    /// Pushes a cell into the background, behind a dialog. A failure stays red.
    pub fn fade(&self, cell: &mut ratatui::buffer::Cell) {
        let is_red = self.depth != Depth::None && Some(cell.fg) == self.style(Colour::Bad).fg;
        if !is_red {
            cell.modifier = Modifier::empty();
            cell.set_style(self.style(Colour::Faint));
        }
    }

    /// Replaces what the locale cannot show. Without its red, `✗` is too thin to be found, and is replaced too.
    pub fn transliterate(&self, buffer: &mut Buffer) {
        if self.unicode && self.depth != Depth::None {
            return;
        }
        for cell in &mut buffer.content {
            let symbol = cell.symbol();
            let is_unshowable = !self.unicode && !symbol.is_ascii();
            let is_too_thin = self.depth == Depth::None && symbol == "✗";
            if is_unshowable || is_too_thin {
                cell.set_char(ascii_for(symbol));
            }
        }
    }

    fn blends(&self) -> bool {
        matches!(self.depth, Depth::True | Depth::Indexed)
    }

    /// Lays so many percent of a colour over the background.
    fn mix(&self, colour: Colour, percent: u32) -> Color {
        let hue = if self.is_light() {
            colour.hue().on_light
        } else {
            colour.hue().on_dark
        };
        let [_, hue @ ..] = hue.to_be_bytes();
        let blend = |channel: usize| {
            let over = u32::from(hue[channel]) * percent;
            let under = u32::from(self.background[channel]) * (100 - percent);
            ((over + under) / 100) as u8
        };
        let [red, green, blue] = [0, 1, 2].map(blend);
        if self.depth == Depth::True {
            Color::Rgb(red, green, blue)
        } else {
            Color::Indexed(nearest([red, green, blue]))
        }
    }

    /// Weighs the background's channels roughly as the eye does.
    fn is_light(&self) -> bool {
        let [red, green, blue] = self.background.map(u32::from);
        (3 * red + 6 * green + blue) > 128 * 10
    }
}

/// The closest of the 256 colours: in their 6×6×6 cube, or on their ramp of greys.
fn nearest(rgb: Rgb) -> u8 {
    // The cube's levels are 0, 95, 135, 175, 215 and 255.
    let steps = rgb.map(|value| {
        if value < 48 {
            0
        } else {
            (value.max(75) - 35) / 40
        }
    });
    let in_cube = steps.map(|step| if step == 0 { 0 } else { 55 + 40 * step });
    // The ramp has 24 greys, from 8 to 238.
    let mean = rgb.into_iter().map(u32::from).sum::<u32>() / 3;
    let grey = (mean.saturating_sub(3) / 10).min(23) as u8;
    let on_ramp = [8 + 10 * grey; 3];
    if distance(rgb, on_ramp) < distance(rgb, in_cube) {
        232 + grey
    } else {
        16 + 36 * steps[0] + 6 * steps[1] + steps[2]
    }
}

fn distance(a: Rgb, b: Rgb) -> u32 {
    (0..3)
        .map(|at| u32::from(a[at].abs_diff(b[at])).pow(2))
        .sum()
}

fn ascii_for(symbol: &str) -> char {
    GLYPHS
        .chars()
        .zip(ASCII.chars())
        .find(|(glyph, _)| symbol.starts_with(*glyph))
        .map_or('?', |(_, ascii)| ascii)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_glyph_has_an_ascii_twin() {
        assert_eq!(GLYPHS.chars().count(), ASCII.len());
    }

    #[test]
    fn no_wave_or_zone_has_a_colour_of_trouble_at_any_depth() {
        for (depth, background) in [
            (Depth::True, DARK),
            (Depth::Indexed, DARK),
            (Depth::Indexed, LIGHT),
            (Depth::Basic, DARK),
        ] {
            let theme = Theme {
                depth,
                background,
                unicode: true,
            };
            let trouble = [Colour::Bad, Colour::Warn].map(|colour| theme.style(colour).fg);
            let mut colours = (1..=8)
                .flat_map(|index| [Colour::wave(Stage(index), Stage(8)), Colour::zone(index)]);
            assert!(
                colours.all(|colour| !trouble.contains(&theme.style(colour).fg)),
                "{theme:?}"
            );
        }
    }
}
