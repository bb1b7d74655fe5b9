//! The plan of the screen.

use ratatui::layout::{Margin, Position, Rect, Size};

/// From this width there is room for the side panel.
const WIDE: u16 = 120;
const AFFINITY_ROWS: u16 = 10;

/// Any of these may be empty: a short terminal loses the least needed first.
pub struct Areas {
    pub header: Rect,
    pub stages: Rect,
    pub banner: Rect,
    pub grid: Rect,
    pub side: Rect,
    /// The affinity of the marks goes here, where there is no side panel to hold it.
    pub affinity: Rect,
    pub summary: Rect,
    pub message: Rect,
    pub legend: Rect,
    pub footer: Rect,
}

impl Areas {
    pub fn new(size: Size) -> Self {
        let screen = Rect::from((Position::ORIGIN, size));
        let row_from_height = |least: u16| u16::from(screen.height >= least);
        let mut rest = screen.inner(Margin::new(u16::from(screen.width > 2), 0));

        let header = Rect {
            x: 0,
            width: screen.width,
            ..cut_top(&mut rest, 1)
        };
        let gap = row_from_height(32);
        cut_top(&mut rest, gap);
        let stages = cut_top(&mut rest, row_from_height(4));
        let banner = cut_top(&mut rest, row_from_height(8));
        cut_top(&mut rest, gap);

        let footer = cut_bottom(&mut rest, row_from_height(5));
        let legend = cut_bottom(&mut rest, row_from_height(14));
        let message = cut_bottom(&mut rest, row_from_height(10));

        let has_side = screen.width >= WIDE && rest.height >= 12;
        let side_width = if has_side {
            (screen.width * 3 / 10).min(60)
        } else {
            0
        };
        let side = Rect {
            x: rest.right() - side_width,
            width: side_width,
            ..rest
        };
        if has_side {
            rest.width -= side_width + 2;
        }

        let summary = cut_bottom(&mut rest, row_from_height(6) + row_from_height(12));
        let affinity = cut_bottom(&mut rest, 0);
        Self {
            header,
            stages,
            banner,
            grid: rest,
            side,
            affinity,
            summary,
            message,
            legend,
            footer,
        }
    }

    /// Gives the affinity a panel or else a line, but only from the rows that the fleet can spare.
    pub fn make_room_for_affinity(&mut self, fleet_rows: usize) {
        if !self.side.is_empty() {
            return;
        }
        let spare = usize::from(self.grid.height).saturating_sub(fleet_rows);
        let rows = if spare >= AFFINITY_ROWS.into() {
            AFFINITY_ROWS
        } else {
            u16::from(spare > 0)
        };
        self.affinity = cut_bottom(&mut self.grid, rows);
    }

    /// What a page or a dialog covers. The lines above it stay, as they say which cluster this is and how it is.
    pub fn body(&self) -> Rect {
        let top = self.banner.bottom();
        Rect::new(self.grid.x, top, self.footer.width, self.footer.y - top)
    }
}

/// Takes rows off the top of an area, and returns them.
pub fn cut_top(rest: &mut Rect, rows: u16) -> Rect {
    let cut = Rect {
        height: rows.min(rest.height),
        ..*rest
    };
    rest.y = cut.bottom();
    rest.height -= cut.height;
    cut
}

/// Takes rows off the bottom of an area, and returns them.
pub fn cut_bottom(rest: &mut Rect, rows: u16) -> Rect {
    let height = rows.min(rest.height);
    rest.height -= height;
    Rect {
        y: rest.bottom(),
        height,
        ..*rest
    }
}
