//! Decides which primitives share a leaf, and which leaves a node.
//!
//! Each job builds one subtree, and leaves its large parts for jobs of the next wave. The subtrees are then joined in a
//! fixed order, so the tree does not depend on the number of threads.

use super::split::{Item, Part};
use crate::bvh::{Child, Content};
use crate::workers::Workers;
use arrayvec::ArrayVec;
use parking_lot::Mutex;
use scoria_compiler::abi::rays::{MAX_TREE_DEPTH, TREE_WIDTH};

/// A part with more primitives than this gets a job of its own.
const JOB_PRIMITIVES: usize = 512;

pub type Children = [Child; TREE_WIDTH];

/// A subtree that is still to be built.
struct Branch<'a> {
    part: Part<'a>,
    depth: usize,
    /// The index of its parent, and its place among that one's children.
    parent: (usize, usize),
}

/// Its nodes are numbered from its own root.
struct Subtree<'a> {
    content: Content,
    nodes: Vec<Children>,
    branches: Vec<Branch<'a>>,
}

/// Sorts the items into the order of their leaves, and gives the children of each node.
pub fn arrange(items: &mut [Item], content: Content, workers: &Workers) -> Vec<Children> {
    let mut nodes: Vec<Children> = Vec::new();
    let mut wave = vec![Branch { part: Part::new(items, 0), depth: 0, parent: (0, 0) }];
    while !wave.is_empty() {
        let parents = Vec::from_iter(wave.iter().map(|branch| branch.parent));
        let branches = Vec::from_iter(wave.drain(..).map(|branch| Mutex::new(Some(branch))));
        let subtrees = workers.map(branches.len(), |_, index| {
            let mut subtree = Subtree { content, nodes: Vec::new(), branches: Vec::new() };
            branches[index].lock().take().into_iter().for_each(|it| _ = subtree.add_node(it.part, it.depth));
            subtree
        });
        for (subtree, (parent, slot)) in subtrees.into_iter().zip(parents) {
            let root = nodes.len();
            if let Some(children) = nodes.get_mut(parent) {
                children[slot] = Child::node(root);
            }
            let moved = |child: Child| if child.is_inner() { Child::node(root + child.index()) } else { child };
            nodes.extend(subtree.nodes.into_iter().map(|children| children.map(moved)));
            wave.extend(
                subtree.branches.into_iter().map(|it| Branch { parent: (root + it.parent.0, it.parent.1), ..it }),
            );
        }
    }
    nodes
}

impl<'a> Subtree<'a> {
    fn add_node(&mut self, part: Part<'a>, depth: usize) -> Child {
        let node = self.nodes.len();
        self.nodes.push(Children::default());
        for (slot, part) in self.divide(part, depth).into_iter().enumerate() {
            self.nodes[node][slot] = match &*part.items {
                [] => continue,
                [only] if self.content == Content::INSTANCES => Child::leaf(only.label().primitive as usize, 1),
                items if items.len() <= self.content.leaf_size() => Child::leaf(part.first, items.len()),
                items if items.len() <= JOB_PRIMITIVES => self.add_node(part, depth + 1),
                _ => {
                    self.branches.push(Branch { part, depth: depth + 1, parent: (node, slot) });
                    continue;
                }
            };
        }
        Child::node(node)
    }

    /// Splits the part with the largest box, until the node is full or has only leaves.
    fn divide(&self, whole: Part<'a>, depth: usize) -> ArrayVec<Part<'a>, TREE_WIDTH> {
        let leaf_size = self.content.leaf_size();
        // Uneven splits could make a tree of any depth, so they stop while even ones can still finish it in time.
        let room_below = leaf_size.saturating_mul(TREE_WIDTH.saturating_pow((MAX_TREE_DEPTH - 1 - depth) as u32));
        let must_balance = whole.items.len() > room_below;
        let size = |part: &Part| if must_balance { part.items.len() as f64 } else { part.half_area.into() };
        let mut parts = ArrayVec::from_iter([whole]);
        while !parts.is_full() {
            let splittable = (0..parts.len()).filter(|&index| parts[index].items.len() > leaf_size);
            let Some(largest) = splittable.max_by(|&a, &b| size(&parts[a]).total_cmp(&size(&parts[b]))) else { break };
            let part = parts.swap_remove(largest);
            parts.extend(if must_balance { part.halve() } else { part.split(leaf_size) });
        }
        parts
    }
}
