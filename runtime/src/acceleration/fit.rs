//! Copies the primitives into a tree's leaves, and fits its boxes around them. This ends a build, and is all of an update.

use super::bounds::Bounds;
use super::geometry::{Input, instance_bounds};
use super::split::Item;
use crate::bvh::{COORDINATES, Child, Content, Header, Label, Node};
use crate::span::Span;
use crate::workers::Workers;
use parking_lot::Mutex;

const JOB_NODES: usize = 64;

pub struct Fitting<'a> {
    pub structure: Span,
    pub header: Header,
    pub inputs: &'a [Input],
    /// In the order of the leaves. Without them, each leaf keeps the primitives that it has.
    pub items: Option<&'a [Item]>,
}

impl Fitting<'_> {
    /// Writes all but the children of the nodes.
    ///
    /// # Safety
    /// As for [`Input::instance`]. No two leaves overlap, and nothing else touches the structure meanwhile.
    pub unsafe fn run(&self, workers: &Workers) {
        let range = self.header.node_range();
        // SAFETY: the caller's promise.
        let nodes: &mut [Node] = bytemuck::cast_slice_mut(unsafe {
            self.structure.slice(range.start, range.end - range.start).as_bytes_mut()
        });
        let jobs = Vec::from_iter(nodes.chunks_mut(JOB_NODES).map(Mutex::new));
        workers.for_each(jobs.len(), |_, job| {
            for node in jobs[job].lock().iter_mut() {
                for (slot, child) in node.children.into_iter().enumerate() {
                    let bounds = match child.count() {
                        0 => Bounds::EMPTY,
                        // SAFETY: the caller's promise.
                        _ => unsafe { self.fill_leaf(child) }.padded(),
                    };
                    set_bounds(node, slot, bounds);
                }
            }
        });
        drop(jobs);
        for index in (0..nodes.len()).rev() {
            for (slot, child) in nodes[index].children.into_iter().enumerate().filter(|(_, child)| child.is_inner()) {
                let bounds = bounds_of(&nodes[child.index()]);
                set_bounds(&mut nodes[index], slot, bounds);
            }
        }
        self.structure.write(0, Header { bounds: bounds_of(&nodes[0]).corners(), ..self.header });
    }

    /// # Safety
    /// As for [`Fitting::run`].
    unsafe fn fill_leaf(&self, leaf: Child) -> Bounds {
        let content = self.header.content;
        let count = leaf.count();
        let range = leaf.words(content);
        let span =
            self.structure.slice(self.header.primitive_range().start + 4 * range.start as u64, 4 * range.len() as u64);
        if content == Content::INSTANCES {
            // SAFETY: the caller's promise.
            return unsafe {
                let instance = self.inputs[0].instance(leaf.index() as u32);
                span.write(0, instance);
                instance_bounds(&instance)
            };
        }
        // SAFETY: the caller's promise.
        let words: &mut [u32] = bytemuck::cast_slice_mut(unsafe { span.as_bytes_mut() });
        let mut bounds = Bounds::EMPTY;
        for lane in 0..count {
            let label = self
                .items
                .map_or_else(|| Label::in_leaf(words, count, lane), |items| items[leaf.index() + lane].label());
            let mut columns = words[lane..].iter_mut().step_by(count);
            let input = &self.inputs[label.geometry_index() as usize];
            if content == Content::TRIANGLES {
                let vertices = input.triangle(label.primitive);
                let own = Bounds::around(&vertices);
                // No test passes with these.
                let coordinates = if own.is_empty() { &[f32::NAN; COORDINATES] } else { vertices.as_flattened() };
                coordinates.iter().zip(&mut columns).for_each(|(coordinate, word)| *word = coordinate.to_bits());
                bounds = bounds.union(own);
            } else {
                bounds = input.aabb(label.primitive);
            }
            [label.primitive, label.geometry].into_iter().zip(columns).for_each(|(value, word)| *word = value);
        }
        bounds
    }
}

fn set_bounds(node: &mut Node, slot: usize, bounds: Bounds) {
    for (axis, [lower, upper]) in node.sides.iter_mut().enumerate() {
        lower[slot] = bounds.lower[axis];
        upper[slot] = bounds.upper[axis];
    }
}

fn bounds_of(node: &Node) -> Bounds {
    let lower = node.sides.map(|[lower, _]| lower.into_iter().fold(f32::INFINITY, f32::min));
    let upper = node.sides.map(|[_, upper]| upper.into_iter().fold(f32::NEG_INFINITY, f32::max));
    Bounds::new(lower, upper)
}
