//! Takes a ray down a tree, testing it against all the children of a node at once.

use super::layout::{Child, Node};
use crate::simd::prefetch_bytes;
use arrayvec::ArrayVec;
use fearless_simd::f32x8;
use fearless_simd::prelude::*;
use scoria_compiler::abi::rays::{MAX_STACK_HEIGHT, StackEntry, TREE_WIDTH};

/// A ray leaves each slab this much later than computed, so that rounding never makes it miss a box.
const LENIENCE: f32 = 1.0 + 8.0 * f32::EPSILON;

pub type Stack = ArrayVec<StackEntry, MAX_STACK_HEIGHT>;

/// A ray in the space of one tree.
#[derive(Clone, Copy)]
pub struct Line {
    pub origin: [f32; 3],
    pub direction: [f32; 3],
}

impl Line {
    /// Any other would pass the test of every box.
    #[inline(always)]
    pub fn is_finite(&self) -> bool {
        (0..3).fold(true, |all, axis| all & self.origin[axis].is_finite() & self.direction[axis].is_finite())
    }

    #[inline(always)]
    pub fn transformed(&self, rows: &[[f32; 4]; 3]) -> Line {
        let mut line = *self;
        for (axis, [x, y, z, shift]) in rows.iter().enumerate() {
            line.origin[axis] = x * self.origin[0] + y * self.origin[1] + z * self.origin[2] + shift;
            line.direction[axis] = x * self.direction[0] + y * self.direction[1] + z * self.direction[2];
        }
        line
    }
}

pub struct SlabTest<S: Simd> {
    simd: S,
    origin: [f32x8<S>; 3],
    /// The reciprocals of the direction, for entering and for leaving. Neither is zero or infinite, so no `t` is a NaN.
    rates: [[f32x8<S>; 2]; 3],
    /// On each axis, whether the ray enters by the upper side.
    is_falling: [bool; 3],
    t_min: f32x8<S>,
}

impl<S: Simd> SlabTest<S> {
    #[inline(always)]
    pub fn new(simd: S, line: &Line, t_min: f32) -> Self {
        let t_min = f32x8::splat(simd, t_min);
        let mut test = SlabTest { simd, origin: [t_min; 3], rates: [[t_min; 2]; 3], is_falling: [false; 3], t_min };
        for axis in 0..3 {
            let direction = line.direction[axis];
            let rate = (1.0 / direction.abs()).clamp(f32::MIN_POSITIVE, f32::MAX / 2.0).copysign(direction);
            test.origin[axis] = f32x8::splat(simd, line.origin[axis]);
            test.rates[axis] = [f32x8::splat(simd, rate), f32x8::splat(simd, rate * LENIENCE)];
            test.is_falling[axis] = direction.is_sign_negative();
        }
        test
    }

    /// A bit for each child whose box the ray meets, and where it enters each.
    #[inline(always)]
    fn meet(&self, node: &Node, t_max: f32x8<S>) -> (u32, [f32; TREE_WIDTH]) {
        let mut entries = [self.t_min; 3];
        let mut exits = [t_max; 3];
        for axis in 0..3 {
            let near = f32x8::load_array_ref(self.simd, &node.sides[axis][usize::from(self.is_falling[axis])]);
            let far = f32x8::load_array_ref(self.simd, &node.sides[axis][usize::from(!self.is_falling[axis])]);
            entries[axis] = (near - self.origin[axis]) * self.rates[axis][0];
            exits[axis] = (far - self.origin[axis]) * self.rates[axis][1];
        }
        let entry = entries[0].max(entries[1]).max(entries[2].max(self.t_min));
        let exit = exits[0].min(exits[1]).min(exits[2].min(t_max));
        (entry.simd_le(exit).to_bitmask() as u32, entry.into())
    }

    /// The next leaf whose box the ray meets, of the subtrees that stand on the stack above `floor`. Nearer ones come first.
    #[inline(always)]
    pub fn next_leaf(&self, nodes: &[Node], stack: &mut Stack, floor: usize, t_max: f32) -> Option<Child> {
        let end = f32x8::splat(self.simd, t_max);
        'subtrees: while stack.len() > floor {
            let StackEntry { child, t } = stack.pop()?;
            if t > t_max {
                continue;
            }
            let mut child = Child(child);
            while child.count() == 0 {
                let node = &nodes[child.index()];
                let (mut met, entries) = self.meet(node, end);
                if met == 0 {
                    continue 'subtrees;
                }
                let below = stack.len();
                let mut nearest = take_child(&mut met, node, &entries);
                while met != 0 {
                    let mut other = take_child(&mut met, node, &entries);
                    if other.t < nearest.t {
                        std::mem::swap(&mut other, &mut nearest);
                    }
                    push_in_order(stack, below, other);
                    if Child(other.child).count() == 0 {
                        prefetch_bytes(
                            nodes.as_ptr().wrapping_add(Child(other.child).index()).cast(),
                            size_of::<Node>(),
                        );
                    }
                }
                child = Child(nearest.child);
            }
            return Some(child);
        }
        None
    }
}

#[inline(always)]
fn take_child(met: &mut u32, node: &Node, entries: &[f32; TREE_WIDTH]) -> StackEntry {
    let slot = met.trailing_zeros() as usize % TREE_WIDTH;
    *met &= *met - 1;
    StackEntry { child: node.children[slot].0, t: entries[slot] }
}

/// Keeps the entries from `first` on sorted, with the nearest on top.
#[inline(always)]
fn push_in_order(stack: &mut Stack, first: usize, entry: StackEntry) {
    let mut place = stack.len();
    stack.push(entry);
    while place > first && stack[place - 1].t < entry.t {
        stack[place] = stack[place - 1];
        place -= 1;
    }
    stack[place] = entry;
}
