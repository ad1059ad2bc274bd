//! Moves the vertices that binned primitives use out of the geometry stages' scratch memory.

use super::chunk::Entry;
use crate::raster::pipeline::{VertexWords, WINDOW};
use crate::simd::Vector;

/// The new entries of a chunk, whose vertices are still the numbers of records.
pub struct VertexMover<'a> {
    pub records: &'a [Vector],
    pub words: &'a VertexWords,
    pub entries: &'a mut [Entry],
    /// How many words of an entry are vertices.
    pub corners: usize,
    pub copies: &'a mut Vec<Vector>,
}

impl VertexMover<'_> {
    /// Copies every record, which is quicker than finding the unused ones when they are few.
    #[inline(always)]
    pub fn move_all(self) {
        let VertexWords { vectors, kept_vectors, .. } = *self.words;
        let start = self.copies.len();
        self.copies.resize(start + self.records.len() / vectors * kept_vectors, Vector::ZERO);
        for (copy, record) in
            self.copies[start..].chunks_exact_mut(kept_vectors).zip(self.records.chunks_exact(vectors))
        {
            copy_vectors(copy, &record[WINDOW..], kept_vectors);
        }
        let is_vertex = [0, 1, 2, 3].map(|word| word < self.corners);
        let scales = is_vertex.map(|is_vertex| if is_vertex { kept_vectors as u32 } else { 1 });
        let offsets = is_vertex.map(|is_vertex| if is_vertex { start as u32 } else { 0 });
        for entry in bytemuck::cast_slice_mut::<Entry, [u32; 4]>(self.entries) {
            for word in 0..4 {
                entry[word] = entry[word] * scales[word] + offsets[word];
            }
        }
    }

    /// Copies only the records that are used. `places` is scratch memory.
    #[inline(always)]
    pub fn move_used(self, places: &mut Vec<u32>) {
        let VertexWords { vectors, kept_vectors, .. } = *self.words;
        places.clear();
        places.resize(self.records.len() / vectors, 0);
        let places = &mut places[..];
        for entry in &*self.entries {
            for vertex in entry.vertices() {
                places[vertex as usize] = 1;
            }
        }

        let mut end = self.copies.len();
        self.copies.resize(end + (places.iter().sum::<u32>() as usize + 1) * kept_vectors, Vector::ZERO);
        let copies = &mut self.copies[..];
        // Whether a record is used cannot be predicted, so each is copied, and the next overwrites an unused one.
        for (record, place) in self.records.chunks_exact(vectors).zip(places.iter_mut()) {
            copy_vectors(&mut copies[end..], &record[WINDOW..], kept_vectors);
            end += std::mem::replace(place, end as u32) as usize * kept_vectors;
        }
        self.copies.truncate(end);
        for Entry { words: [a, b, c], .. } in self.entries {
            *a = places[*a as usize];
            if self.corners > 1 {
                *b = places[*b as usize];
                *c = places[*c as usize];
            }
        }
    }
}

/// The common lengths are spelt out, since a call to copy so little would cost more than the copy.
#[inline(always)]
fn copy_vectors(to: &mut [Vector], from: &[Vector], count: usize) {
    match count {
        1 => to[0] = from[0],
        2 => to[..2].copy_from_slice(&from[..2]),
        3 => to[..3].copy_from_slice(&from[..3]),
        4 => to[..4].copy_from_slice(&from[..4]),
        _ => to[..count].copy_from_slice(&from[..count]),
    }
}
