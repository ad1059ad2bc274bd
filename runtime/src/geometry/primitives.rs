//! Lists of primitives, as they pass from one stage to the next.

/// Points, lines or triangles. The provoking vertex of each comes first, or last if the pipeline says so.
#[derive(Clone, Copy, Debug)]
pub struct Primitives<'a> {
    /// The vertices of a primitive: 1, 2 or 3.
    pub size: usize,
    /// Each is the number of a record that has been filled.
    pub indices: &'a [u32],
    /// One for each primitive if the fragment shader reads them, and otherwise none.
    pub ids: &'a [u32],
    /// For stippled strips, whether each line continues the one before it. Otherwise empty.
    pub continues: &'a [bool],
}

impl Primitives<'_> {
    pub fn count(&self) -> usize {
        self.indices.len() / self.size
    }
}

/// The arrays behind [`Primitives`].
#[derive(Default)]
pub struct PrimitiveLists {
    pub indices: Vec<u32>,
    pub ids: Vec<u32>,
    pub continues: Vec<bool>,
}

impl PrimitiveLists {
    pub fn clear(&mut self) {
        self.indices.clear();
        self.ids.clear();
        self.continues.clear();
    }

    pub fn primitives(&self, size: usize) -> Primitives<'_> {
        Primitives { size, indices: &self.indices, ids: &self.ids, continues: &self.continues }
    }

    /// Makes `copies` of the primitives, each of which takes the next `records` records.
    pub fn repeat(&mut self, copies: usize, records: u32) {
        let indices = self.indices.len();
        let ids = self.ids.len();
        let continues = self.continues.len();
        for copy in 1..copies {
            self.indices.extend_from_within(..indices);
            self.indices[copy * indices..].iter_mut().for_each(|index| *index += copy as u32 * records);
            self.ids.extend_from_within(..ids);
            self.continues.extend_from_within(..continues);
        }
    }
}
