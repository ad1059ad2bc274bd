//! Chooses the vertices to shade, so that one that primitives share is shaded about once.

const TABLE_BITS: u32 = 14;

/// The least and the greatest of some numbers.
pub fn bounds(numbers: &[u32]) -> (u32, u32) {
    numbers.iter().fold((u32::MAX, 0), |(least, greatest), &number| (least.min(number), greatest.max(number)))
}

/// Remembers where recent vertices were listed. An entry is checked against the list, so it is never cleared, and what
/// earlier pieces left in it makes no difference.
#[derive(Default)]
pub struct VertexCache {
    places: Vec<u32>,
    is_named: Vec<bool>,
}

impl VertexCache {
    /// Whether some numbers, which lie among the `count` from `least` on, include every one of those.
    pub fn names_all(&mut self, numbers: &[u32], least: u32, count: usize) -> bool {
        self.is_named.clear();
        self.is_named.resize(count, false);
        let is_named = &mut self.is_named[..];
        numbers.iter().for_each(|&number| is_named[(number - least) as usize] = true);
        is_named.iter().fold(true, |all, &one| all & one)
    }

    /// Lists the distinct numbers, and replaces each number with its place in the list.
    pub fn list(&mut self, numbers: &mut [u32], distinct: &mut Vec<u32>) {
        self.places.resize(1 << TABLE_BITS, 0);
        distinct.clear();
        for number in numbers {
            let place = &mut self.places[(*number ^ *number >> TABLE_BITS) as usize % (1 << TABLE_BITS)];
            if distinct.get(*place as usize) != Some(number) {
                *place = distinct.len() as u32;
                distinct.push(*number);
            }
            *number = *place;
        }
    }
}
