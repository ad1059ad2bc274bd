//! The descriptor sets and push constants of a command buffer's draws.

use bytemuck::bytes_of;
use scoria_compiler::abi::Resources;

/// One list for all the draws, so that recording one allocates nothing. Draws share an entry until something changes.
#[derive(Default)]
pub struct DrawResources {
    entries: Vec<Resources>,
    last: ResourcesIndex,
}

#[derive(Clone, Copy, Default)]
pub struct ResourcesIndex {
    own: usize,
    /// The first of the entries before it that all have its descriptor sets.
    first_with_sets: usize,
}

impl DrawResources {
    pub fn add(&mut self, resources: &Resources) -> ResourcesIndex {
        let previous = self.entries.last();
        if previous.is_none_or(|previous| bytes_of(previous) != bytes_of(resources)) {
            self.last.own = self.entries.len();
            if previous.is_none_or(|previous| bytes_of(&previous.sets) != bytes_of(&resources.sets)) {
                self.last.first_with_sets = self.last.own;
            }
            self.entries.push(*resources);
        }
        self.last
    }

    /// Also gives a number that only draws with the same descriptor sets share. The one thread that queues draws
    /// compares this, and so need not bring each draw's resources into its cache.
    pub fn get(&self, index: ResourcesIndex) -> (&Resources, usize) {
        (&self.entries[index.own], std::ptr::from_ref(&self.entries[index.first_with_sets]).addr())
    }

    /// Keeps the room that the entries took.
    pub fn clear(&mut self) {
        self.entries.clear();
    }
}
