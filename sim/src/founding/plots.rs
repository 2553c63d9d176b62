//! Where buildings stand: on square plots, which fill square districts, which fill rows of a square.

use crate::components::District;
use crate::life::Area;
use crate::vocabulary::{CurrentTransform, fixed};

const PLOT_METRES: usize = 32;

pub(super) struct Plots {
    count: usize,
    districts_in_a_row: usize,
}

impl Plots {
    pub(super) fn new(count: usize) -> Self {
        let districts = count.div_ceil(District::PLOTS);
        Self { count, districts_in_a_row: districts.saturating_sub(1).isqrt() + 1 }
    }

    /// The smallest rectangle that has every plot.
    pub(super) fn area(&self) -> Area {
        let cells = (0..self.count).map(|plot| self.cell(plot));
        let sides =
            cells.fold([0; 2], |sides, cell| [0, 1].map(|axis| sides[axis].max(cell[axis] + 1)));
        Area { metres: sides.map(|side| (side * PLOT_METRES) as f32) }
    }

    pub(super) fn centre(&self, plot: usize) -> CurrentTransform {
        let [east, north] = self.cell(plot).map(|cell| (cell as f64 + 0.5) * PLOT_METRES as f64);
        CurrentTransform { position: fixed([east, 0.0, north]) }
    }

    /// How many plots lie to its west, and to its south.
    fn cell(&self, plot: usize) -> [usize; 2] {
        let (district, inside) = (plot / District::PLOTS, plot % District::PLOTS);
        [
            district % self.districts_in_a_row * District::SIDE + inside % District::SIDE,
            district / self.districts_in_a_row * District::SIDE + inside / District::SIDE,
        ]
    }
}
