//! Where each cell goes: the roomiest arrangement in which all of them fit, or else one that scrolls.

use std::ops::Range;

use ratatui::layout::{Position, Rect};

/// What a layout needs to know of the cells.
#[derive(Clone, Debug, Default)]
pub struct Shape {
    /// The cells of each band. They follow one another, from 0.
    pub bands: Vec<Range<usize>>,
    pub longest_label: usize,
    pub longest_name: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Caption {
    None,
    Label,
    Note,
}

#[derive(Clone, Debug)]
pub(super) struct Row {
    /// `None` for the gap between two bands.
    pub band: Option<usize>,
    pub caption: Caption,
    pub cells: Range<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum Spacing {
    /// A gap between bands, and a margin inside them.
    Padded,
    /// A gap between bands.
    Parted,
    Tight,
}

#[derive(Clone, Debug, Default)]
pub struct Layout {
    pub(super) area: Rect,
    /// The width of the labels.
    pub(super) gutter: usize,
    pub(super) cell_width: usize,
    pub(super) rows: Vec<Row>,
    scroll: usize,
}

pub enum Hit {
    Cell(usize),
    Band(usize),
}

/// The widest cell that holds only a glyph.
pub(super) const WIDEST_GLYPH: usize = 4;
/// Cell widths and spacings, best first.
const GLYPH_CELLS: [(usize, Spacing); 8] = [
    (WIDEST_GLYPH, Spacing::Padded),
    (3, Spacing::Padded),
    (3, Spacing::Parted),
    (2, Spacing::Padded),
    (2, Spacing::Parted),
    (2, Spacing::Tight),
    (1, Spacing::Parted),
    (1, Spacing::Tight),
];

impl Layout {
    /// How many rows it takes to show every cell, with each band on rows of its own.
    pub fn fewest_rows(width: u16, shape: &Shape) -> usize {
        let columns = usize::from(width) - gutter(width, shape);
        in_bands(shape, columns.max(1), Spacing::Tight).len()
    }

    /// Lays the cells out afresh, and scrolls no further than it takes to show the cursor.
    pub fn arrange(&mut self, area: Rect, shape: &Shape, cursor: usize) {
        self.area = area;
        self.gutter = gutter(area.width, shape);
        let (cell_width, rows) = self.roomiest(shape);
        self.cell_width = cell_width;
        self.rows = rows;
        self.scroll_to(cursor);
    }

    /// Returns the width of a cell, and the rows.
    fn roomiest(&self, shape: &Shape) -> (usize, Vec<Row>) {
        let fits = |rows: &[Row]| rows.len() <= usize::from(self.area.height);
        let named = (shape.longest_name + 4).max(WIDEST_GLYPH + 1);
        let named_cells = [(named, Spacing::Padded), (named, Spacing::Parted)];
        for (cell_width, spacing) in named_cells.into_iter().chain(GLYPH_CELLS) {
            let columns = self.columns(cell_width);
            if columns == 0 {
                continue;
            }
            let rows = in_bands(shape, columns, spacing);
            if fits(&rows) {
                return (cell_width, rows);
            }
        }
        for cell_width in [2, 1] {
            let rows = in_one_run(shape, self.columns(cell_width).max(1));
            if fits(&rows) {
                return (cell_width, rows);
            }
        }
        (1, in_bands(shape, self.columns(1).max(1), Spacing::Tight))
    }

    fn columns(&self, cell_width: usize) -> usize {
        let right_margin = usize::from(cell_width > 1);
        let room = usize::from(self.area.width) - self.gutter;
        room.saturating_sub(right_margin) / cell_width
    }

    fn scroll_to(&mut self, cell: usize) {
        let row = self.row_of(cell).unwrap_or(0);
        let window = self.window().max(1);
        let furthest = self.rows.len().saturating_sub(window);
        self.scroll = self
            .scroll
            .clamp((row + 1).saturating_sub(window), row)
            .min(furthest);
    }

    /// Whether a line above and a line below say what is out of sight.
    pub(super) fn has_edges(&self) -> bool {
        self.rows.len() > usize::from(self.area.height) && self.area.height >= 3
    }

    /// How many rows show at once.
    pub fn window(&self) -> usize {
        usize::from(self.area.height) - 2 * usize::from(self.has_edges())
    }

    pub(super) fn visible(&self) -> impl Iterator<Item = (u16, &Row)> {
        (self.area.y + u16::from(self.has_edges())..)
            .zip(self.rows.iter().skip(self.scroll).take(self.window()))
    }

    /// The cell so many rows down, or up, in the same column or as near as there is one.
    pub fn step(&self, cursor: usize, rows: isize) -> usize {
        let filled: Vec<_> = self
            .rows
            .iter()
            .map(|row| &row.cells)
            .filter(|cells| !cells.is_empty())
            .collect();
        let Some(from) = filled.iter().position(|cells| cells.contains(&cursor)) else {
            return cursor;
        };
        let to = filled[from.saturating_add_signed(rows).min(filled.len() - 1)];
        (to.start + cursor - filled[from].start).min(to.end - 1)
    }

    pub fn hit(&self, at: Position) -> Option<Hit> {
        let (_, row) = self
            .visible()
            .find(|(y, _)| *y == at.y && self.area.contains(at))?;
        match usize::from(at.x - self.area.x).checked_sub(self.gutter) {
            None => row.band.map(Hit::Band),
            Some(x) => row.cells.clone().nth(x / self.cell_width).map(Hit::Cell),
        }
    }

    fn row_of(&self, cell: usize) -> Option<usize> {
        self.rows.iter().position(|row| row.cells.contains(&cell))
    }
}

/// The width of the labels, in a grid that is this wide.
fn gutter(width: u16, shape: &Shape) -> usize {
    let width = usize::from(width);
    (shape.longest_label + 2)
        .min(width / 8)
        .max(10)
        .min(width / 2)
}

fn in_bands(shape: &Shape, most_columns: usize, spacing: Spacing) -> Vec<Row> {
    let columns = round_to_tens(shape, most_columns);
    let row = |band, cells| Row {
        band,
        caption: Caption::None,
        cells,
    };
    let mut rows = Vec::new();
    for (band, cells) in shape.bands.iter().enumerate() {
        if band > 0 && spacing != Spacing::Tight {
            rows.push(row(None, cells.start..cells.start));
        }
        if spacing == Spacing::Padded {
            rows.push(row(Some(band), cells.start..cells.start));
        }
        let first = rows.len();
        rows.extend(lines(cells.clone(), columns).map(|cells| row(Some(band), cells)));
        if spacing == Spacing::Padded {
            rows.push(row(Some(band), cells.end..cells.end));
        }
        for (row, caption) in rows[first..]
            .iter_mut()
            .zip([Caption::Label, Caption::Note])
        {
            row.caption = caption;
        }
    }
    rows
}

/// Rows of tens are easier to count along, so they are used where they cost no height.
fn round_to_tens(shape: &Shape, columns: usize) -> usize {
    let height = |columns: usize| -> usize {
        shape
            .bands
            .iter()
            .map(|cells| cells.len().div_ceil(columns))
            .sum()
    };
    let tens = columns - columns % 10;
    if tens > 0 && height(tens) == height(columns) {
        tens
    } else {
        columns
    }
}

/// Lays out so many bands that they cannot each have a row: one begins where the last ends.
fn in_one_run(shape: &Shape, columns: usize) -> Vec<Row> {
    let row = |cells: Range<usize>| {
        let band = shape.bands.partition_point(|band| band.end <= cells.start);
        Row {
            band: Some(band),
            caption: Caption::Label,
            cells,
        }
    };
    lines(0..shape.bands.last().map_or(0, |band| band.end), columns)
        .map(row)
        .collect()
}

fn lines(cells: Range<usize>, columns: usize) -> impl Iterator<Item = Range<usize>> {
    cells
        .clone()
        .step_by(columns)
        .map(move |start| start..cells.end.min(start + columns))
}
