//! Rectangles of pixels, quads or tiles.

use ash::vk;
use scoria_compiler::stage::fragment::TILE;
use std::ops::Range;

/// Tiles are square, and `1 << TILE_SHIFT` pixels across.
pub const TILE_SHIFT: u32 = TILE[0].ilog2();
const _: () = assert!(TILE[0] == 1 << TILE_SHIFT && TILE[1] == 1 << TILE_SHIFT);

/// It holds `min`, and stops short of `max`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rect {
    pub min: [i32; 2],
    pub max: [i32; 2],
}

impl From<vk::Rect2D> for Rect {
    fn from(vk::Rect2D { offset, extent }: vk::Rect2D) -> Rect {
        let max = [offset.x.saturating_add_unsigned(extent.width), offset.y.saturating_add_unsigned(extent.height)];
        Rect { min: [offset.x, offset.y], max }
    }
}

impl Rect {
    /// Empty, and makes no difference to a union.
    pub const NOWHERE: Rect = Rect { min: [i32::MAX; 2], max: [i32::MIN; 2] };

    /// The same rectangle, measured from `origin`.
    #[inline(always)]
    pub fn relative_to(self, [x, y]: [i32; 2]) -> Rect {
        Rect { min: [self.min[0] - x, self.min[1] - y], max: [self.max[0] - x, self.max[1] - y] }
    }

    /// Whether it cuts through no quad.
    #[inline(always)]
    pub fn is_whole_quads(self) -> bool {
        (self.min[0] | self.min[1] | self.max[0] | self.max[1]) & 1 == 0
    }

    /// The least rectangle around it whose sides are multiples of `size`, a power of two.
    pub fn rounded_out(self, size: i32) -> Rect {
        Rect { min: self.min.map(|first| first & -size), max: self.max.map(|end| (end + size - 1) & -size) }
    }

    /// One cell of a grid whose cells are `1 << shift` across.
    #[inline(always)]
    pub fn cell([x, y]: [i32; 2], shift: u32) -> Rect {
        Rect { min: [x << shift, y << shift], max: [(x + 1) << shift, (y + 1) << shift] }
    }

    #[inline(always)]
    pub fn intersect(self, other: Rect) -> Rect {
        Rect {
            min: [self.min[0].max(other.min[0]), self.min[1].max(other.min[1])],
            max: [self.max[0].min(other.max[0]), self.max[1].min(other.max[1])],
        }
    }

    #[inline(always)]
    pub fn union(self, other: Rect) -> Rect {
        Rect {
            min: [self.min[0].min(other.min[0]), self.min[1].min(other.min[1])],
            max: [self.max[0].max(other.max[0]), self.max[1].max(other.max[1])],
        }
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        (self.min[0] >= self.max[0]) | (self.min[1] >= self.max[1])
    }

    #[inline(always)]
    pub fn contains(self, [x, y]: [i32; 2]) -> bool {
        self.span(0).contains(&x) && self.span(1).contains(&y)
    }

    #[inline(always)]
    pub fn span(self, axis: usize) -> Range<i32> {
        self.min[axis]..self.max[axis]
    }

    #[inline(always)]
    pub fn length(self, axis: usize) -> usize {
        (self.max[axis] - self.min[axis]).max(0) as usize
    }

    #[inline(always)]
    pub fn area(self) -> usize {
        self.length(0) * self.length(1)
    }

    /// The cells that it touches, in a grid whose cells are `1 << shift` across.
    #[inline(always)]
    pub fn cells(self, shift: u32) -> Rect {
        Rect {
            min: [self.min[0] >> shift, self.min[1] >> shift],
            max: [((self.max[0] - 1) >> shift) + 1, ((self.max[1] - 1) >> shift) + 1],
        }
    }

    /// Its points, row by row.
    #[inline(always)]
    pub fn points(self) -> impl Iterator<Item = [i32; 2]> {
        self.span(1).flat_map(move |y| self.span(0).map(move |x| [x, y]))
    }

    /// The place of one of its points in that order.
    #[inline(always)]
    pub fn index_of(self, [x, y]: [i32; 2]) -> usize {
        (y - self.min[1]) as usize * self.length(0) + (x - self.min[0]) as usize
    }

    #[inline(always)]
    pub fn point_at(self, index: usize) -> [i32; 2] {
        [self.min[0] + (index % self.length(0)) as i32, self.min[1] + (index / self.length(0)) as i32]
    }
}
