//! Which partition of a block each texel belongs to.

/// A sawtooth across the block for each partition. The highest at a texel wins.
pub struct Partitioning {
    /// The slope across, the slope down and the phase.
    waves: [[u32; 3]; 4],
    count: usize,
}

impl Partitioning {
    pub fn new(index: u32, count: u32, texels: usize) -> Partitioning {
        let seed = index + (count - 1) * 1024;
        let random = hash(seed);
        let mut shifts = [if seed & 2 != 0 { 4 } else { 5 }, if count == 3 { 6 } else { 5 }];
        shifts.rotate_left(usize::from(seed & 1 == 0));
        let scale = if texels < 31 { 2 } else { 1 };
        let waves = std::array::from_fn(|wave| {
            let slope = |axis: usize| ((random >> (8 * wave + 4 * axis) & 15).pow(2) >> shifts[axis]) * scale;
            [slope(0), slope(1), random >> (14 - 4 * wave)]
        });
        Partitioning { waves, count: count as usize }
    }

    pub fn of(&self, [x, y]: [u32; 2]) -> usize {
        let height = |&wave: &usize| (self.waves[wave][0] * x + self.waves[wave][1] * y + self.waves[wave][2]) & 63;
        // Of equal heights, the first partition wins.
        (0..self.count).rev().max_by_key(height).unwrap_or(0)
    }
}

fn hash(mut value: u32) -> u32 {
    value ^= value >> 15;
    value = value.wrapping_mul(0xeede_0891);
    value ^= value >> 5;
    value = value.wrapping_add(value << 16);
    value ^= value >> 7;
    value ^= value >> 3;
    value ^= value << 6;
    value ^ value >> 17
}
