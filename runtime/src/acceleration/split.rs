//! Divides primitives in two, where the surface-area heuristic expects rays to do the least work.

use super::bounds::Bounds;
use crate::bvh::Label;
use bytemuck::{Pod, Zeroable};

const BINS: usize = 16;
/// A sample of this many primitives chooses a plane about as well as all would.
const SAMPLE: usize = 1024;

/// A primitive, while a build sorts it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Item {
    lower: [f32; 3],
    primitive: u32,
    upper: [f32; 3],
    geometry: u32,
}

impl Item {
    /// An empty box is sorted as a point at the origin.
    pub fn new(bounds: Bounds, Label { primitive, geometry }: Label) -> Item {
        let [lower, upper] = if bounds.is_empty() { [[0.0; 3]; 2] } else { bounds.corners() };
        Item { lower, primitive, upper, geometry }
    }

    pub fn label(&self) -> Label {
        Label { primitive: self.primitive, geometry: self.geometry }
    }

    #[inline(always)]
    fn bounds(&self) -> Bounds {
        Bounds::new(self.lower, self.upper)
    }
}

/// The items of one subtree.
pub struct Part<'a> {
    pub items: &'a mut [Item],
    /// The index of the first among all.
    pub first: usize,
    pub half_area: f32,
    centers: Bounds,
}

/// The bounds of some items, and those of their doubled centres.
#[derive(Clone, Copy)]
struct Extents(Bounds, Bounds);

impl Extents {
    const EMPTY: Extents = Extents(Bounds::EMPTY, Bounds::EMPTY);

    #[inline(always)]
    fn with(self, item: &Item) -> Extents {
        Extents(self.0.union(item.bounds()), self.1.union(item.bounds().doubled_center()))
    }
}

/// Assigns centres to bins of equal width along each axis.
struct Binning {
    start: [f32; 4],
    scale: [f32; 4],
    count: usize,
}

impl Binning {
    fn new(centers: Bounds, count: usize) -> Binning {
        // The last centre falls just inside the last bin.
        let scale = centers
            .extent()
            .map(|extent| if extent > f32::MIN_POSITIVE * 64.0 { count as f32 * 0.999 / extent } else { 0.0 });
        Binning { start: centers.lower, scale, count }
    }

    #[inline(always)]
    fn position(&self, item: &Item, axis: usize) -> f32 {
        (item.lower[axis] + item.upper[axis] - self.start[axis]) * self.scale[axis]
    }
}

impl<'a> Part<'a> {
    pub fn new(items: &'a mut [Item], first: usize) -> Part<'a> {
        let extents = items.iter().fold(Extents::EMPTY, Extents::with);
        Part::with_extents(items, first, extents)
    }

    fn with_extents(items: &'a mut [Item], first: usize, Extents(bounds, centers): Extents) -> Part<'a> {
        Part { items, first, half_area: bounds.half_area(), centers }
    }

    /// Neither result is empty. `leaf_size` primitives are tested for the price of one.
    pub fn split(self, leaf_size: usize) -> [Part<'a>; 2] {
        let binning = Binning::new(self.centers, (3 + self.items.len() / 4).min(BINS));
        let Some((axis, plane)) = self.best_plane(&binning, leaf_size) else { return self.halve() };
        let mut extents = [Extents::EMPTY; 2];
        let mut middle = 0;
        // Every item is swapped, so that no branch depends on its side.
        for index in 0..self.items.len() {
            let item = self.items[index];
            let is_below = binning.position(&item, axis) < plane as f32;
            self.items[index] = std::mem::replace(&mut self.items[middle], item);
            self.items[middle] = item;
            middle += usize::from(is_below);
        }
        if middle == 0 || middle == self.items.len() {
            return self.halve();
        }
        let (below, above) = self.items.split_at_mut(middle);
        for (extents, items) in extents.iter_mut().zip([&*below, &*above]) {
            *extents = items.iter().fold(*extents, Extents::with);
        }
        [Part::with_extents(below, self.first, extents[0]), Part::with_extents(above, self.first + middle, extents[1])]
    }

    /// Splits at the median along the longest axis.
    pub fn halve(self) -> [Part<'a>; 2] {
        let extent = self.centers.extent();
        let axis = (0..3).max_by(|&a, &b| extent[a].total_cmp(&extent[b])).unwrap_or_default();
        let center = |item: &Item| item.lower[axis] + item.upper[axis];
        // A stable sort has only one result, whichever version of the library does it.
        self.items.sort_by(|a, b| center(a).total_cmp(&center(b)));
        let middle = self.items.len() / 2;
        let (below, above) = self.items.split_at_mut(middle);
        [Part::new(below, self.first), Part::new(above, self.first + middle)]
    }

    /// An axis, and the first bin above the plane.
    fn best_plane(&self, binning: &Binning, leaf_size: usize) -> Option<(usize, usize)> {
        let mut bins = [[Bounds::EMPTY; BINS]; 3];
        let mut counts = [[0; BINS]; 3];
        // An odd step does not fall into step with the rows of a regular mesh.
        let step = (self.items.len() / SAMPLE) | 1;
        for item in self.items.iter().step_by(step) {
            for axis in 0..3 {
                let bin = binning.position(item, axis) as i32 as usize % BINS;
                bins[axis][bin] = bins[axis][bin].union(item.bounds());
                counts[axis][bin] += step as u32;
            }
        }
        let leaves_each = 1.0 / leaf_size as f32;
        let cost = |bounds: Bounds, count: u32| bounds.half_area() * ((count as f32 - 0.5) * leaves_each).ceil();
        let mut best = (f32::INFINITY, None);
        for (axis, (bins, counts)) in bins.iter().zip(&counts).enumerate() {
            let mut costs_above = [f32::INFINITY; BINS];
            let mut above = (Bounds::EMPTY, 0);
            for bin in (1..binning.count).rev() {
                above = (above.0.union(bins[bin]), above.1 + counts[bin]);
                costs_above[bin] = cost(above.0, above.1);
            }
            let mut below = (Bounds::EMPTY, 0);
            for bin in 1..binning.count {
                below = (below.0.union(bins[bin - 1]), below.1 + counts[bin - 1]);
                // An empty side costs not a number, and so never wins.
                let total = cost(below.0, below.1) + costs_above[bin];
                if total < best.0 {
                    best = (total, Some((axis, bin)));
                }
            }
        }
        best.1
    }
}
