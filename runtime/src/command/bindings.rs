//! The descriptor sets and push constants of one bind point.

use crate::descriptor::{PipelineLayout, Set};
use bytemuck::Zeroable;
use scoria_compiler::abi::{BoundSet, MAX_DYNAMIC_BUFFERS, MAX_SETS, Resources};
use std::sync::Arc;

pub struct BoundResources {
    /// Commands share this until something changes, which copies it.
    current: Arc<Resources>,
    /// How many dynamic offsets each set has.
    dynamic_counts: [usize; MAX_SETS],
    /// Each push makes a set, since earlier commands still point at the one before.
    pushed_sets: Vec<Set>,
    /// The sets that hold nothing but the immutable samplers of their layouts.
    embedded_sets: Vec<Set>,
}

impl Default for BoundResources {
    fn default() -> BoundResources {
        BoundResources {
            current: Arc::new(Resources::zeroed()),
            dynamic_counts: [0; _],
            pushed_sets: Vec::new(),
            embedded_sets: Vec::new(),
        }
    }
}

impl BoundResources {
    /// What is bound now. While a clone is kept, `Arc::ptr_eq` tells whether anything has changed since.
    pub fn snapshot(&self) -> &Arc<Resources> {
        &self.current
    }

    /// The same bindings. The sets that were pushed stay with these.
    pub(super) fn fork(&self) -> Self {
        Self { current: self.current.clone(), dynamic_counts: self.dynamic_counts, ..Self::default() }
    }

    pub(super) fn push_constants(&mut self, offset: usize, bytes: &[u8]) {
        if self.current.push_constants[offset..][..bytes.len()] != *bytes {
            Arc::make_mut(&mut self.current).push_constants[offset..][..bytes.len()].copy_from_slice(bytes);
        }
    }

    /// Takes as many dynamic offsets as the set needs.
    pub fn bind_set(&mut self, layout: &PipelineLayout, index: usize, set: &Set, offsets: impl Iterator<Item = u32>) {
        let count = layout.dynamic_buffers_of(index);
        if count != self.dynamic_counts[index] {
            self.make_room_for_offsets(layout, index);
        }
        let resources = Arc::make_mut(&mut self.current);
        let first_dynamic = resources.sets[index].first_dynamic;
        resources.sets[index] = BoundSet { first_dynamic, ..set.bound() };
        let places = &mut resources.dynamic_offsets[first_dynamic as usize..][..count];
        places.iter_mut().zip(offsets).for_each(|(place, offset)| *place = offset);
    }

    /// Binds the descriptors that lie at an address, in a descriptor buffer.
    ///
    /// # Safety
    /// Whenever a command runs with them, they meet the contract of [`Set::write`].
    pub unsafe fn bind_address(&mut self, layout: &PipelineLayout, index: usize, address: u64) {
        let set = &mut Arc::make_mut(&mut self.current).sets[index];
        *set = BoundSet { address, bytes: layout.set(index).bytes(u32::MAX), ..*set };
    }

    pub fn bind_embedded_samplers(&mut self, layout: &PipelineLayout, index: usize) {
        let set = Set::new(layout.set(index).clone(), 0).expect("there is memory for a few samplers");
        self.bind_set(layout, index, &set, std::iter::empty());
        self.embedded_sets.push(set);
    }

    /// Packs the dynamic offsets of all sets anew, with as many for the set at `index` as `layout` gives it.
    fn make_room_for_offsets(&mut self, layout: &PipelineLayout, index: usize) {
        let old_counts = self.dynamic_counts;
        self.dynamic_counts[index] = layout.dynamic_buffers_of(index);
        // No layout has too many, so the excess belongs to sets that are left over from another.
        if self.dynamic_counts.iter().sum::<usize>() > MAX_DYNAMIC_BUFFERS {
            self.dynamic_counts = std::array::from_fn(|set| layout.dynamic_buffers_of(set));
        }
        let Resources { sets, dynamic_offsets, .. } = Arc::make_mut(&mut self.current);
        let old_offsets = *dynamic_offsets;
        let mut first = 0;
        for ((set, old_count), count) in sets.iter_mut().zip(old_counts).zip(self.dynamic_counts) {
            let kept = &old_offsets[set.first_dynamic as usize..][..old_count.min(count)];
            dynamic_offsets[first..][..kept.len()].copy_from_slice(kept);
            set.first_dynamic = first as u32;
            first += count;
        }
    }

    /// Binds a set of push descriptors for the caller to update. It starts as a copy of the one pushed before.
    pub fn push_set(&mut self, layout: &PipelineLayout, index: usize) -> &Set {
        let set = Set::new(layout.set(index).clone(), 0).expect("there is memory for a few push descriptors");
        if let Some(previous) = self.pushed_sets.last() {
            set.inherit(previous);
        }
        self.bind_set(layout, index, &set, std::iter::empty());
        self.pushed_sets.push_mut(set)
    }

    pub(super) fn take_pushed_sets(&mut self) -> Vec<Set> {
        self.pushed_sets.append(&mut self.embedded_sets);
        std::mem::take(&mut self.pushed_sets)
    }
}
