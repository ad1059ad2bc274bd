//! The decoded copy of a compressed image.
//!
//! It starts empty, and shaders get each texel by [decoding its block](super::block_cache). Once that has cost about as
//! much for a level as decoding all of it would, the level is decoded, and from then on is read like any other image.

use super::decode::decode_row_of_blocks;
use super::{Row, Surface};
use parking_lot::Mutex;
use scoria_compiler::abi::compressed::LevelStates;
use scoria_compiler::descriptor::MAX_LEVELS;
use scoria_os::Pages;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock};

/// Fetching a texel from its block takes about as long as decoding this many together.
const FETCH_COST: u64 = 4;

/// What the decoded levels of the whole process may still take: at first, an eighth of the machine's memory.
static BUDGET_BYTES: LazyLock<AtomicU64> = LazyLock::new(|| AtomicU64::new(scoria_os::total_memory() / 8));

#[derive(Debug)]
#[repr(C)]
pub struct DecodedImage {
    /// It stands first, so that a shader's pointer to it is one to the whole.
    states: LevelStates,
    /// The blocks of each level, and the place for their texels.
    levels: Vec<[Surface; 2]>,
    /// Every thread adds to these, so they are kept off the cache lines that every thread reads.
    fetches: Box<[AtomicU64; MAX_LEVELS]>,
    /// Commands on this image are the only way in which its blocks change, so that a copy can be kept up to date.
    sees_all_writes: bool,
    /// What it has taken from the budget. The lock is held while texels are written.
    charged_bytes: Mutex<u64>,
    pages: Pages,
}

/// Part of a level, whose texels are decoded again after its blocks have been written.
pub struct DecodedPart {
    image: Arc<DecodedImage>,
    level: u32,
    blocks: Surface,
    texels: Surface,
}

impl DecodedImage {
    /// The texels of `levels` lie in `pages`.
    pub(super) fn new(levels: Vec<[Surface; 2]>, pages: Pages, sees_all_writes: bool) -> DecodedImage {
        // Filters read the level after the last, and give it no weight. That must not send them to the host for ever.
        let pending = std::array::from_fn(|level| if level < levels.len() { u32::MAX } else { 0 }.into());
        let states = LevelStates { pending };
        DecodedImage {
            states,
            levels,
            fetches: Default::default(),
            sees_all_writes,
            charged_bytes: Mutex::new(0),
            pages,
        }
    }

    pub(crate) fn blocks(&self, level: u32) -> Option<&Surface> {
        self.levels.get(level as usize).map(|[blocks, _]| blocks)
    }

    pub(crate) fn texel_bytes(&self) -> u32 {
        self.levels[0][1].format.bytes
    }

    /// A box of a level, counted in blocks.
    pub(crate) fn part(self: &Arc<Self>, level: u32, offset: [u32; 3], extent: [u32; 3]) -> Option<DecodedPart> {
        let [blocks, texels] = self.levels.get(level as usize)?;
        let [width, height] = blocks.format.block;
        let in_texels = |[x, y, z]: [u32; 3]| [x.saturating_mul(width), y.saturating_mul(height), z];
        let texels = texels.part(in_texels(offset), in_texels(extent));
        Some(DecodedPart { image: self.clone(), level, blocks: blocks.part(offset, extent), texels })
    }

    /// Notes that texels were fetched from their blocks, and decodes their level if that has become worth it.
    pub(crate) fn count_fetches(&self, level: u32, count: u64) {
        let level = level as usize;
        let Some([blocks, texels]) = self.levels.get(level).filter(|_| self.sees_all_writes) else { return };
        let worth = texels.extent.into_iter().map(u64::from).product::<u64>() / FETCH_COST;
        if self.fetches[level].fetch_add(count, Ordering::Relaxed) + count < worth {
            return;
        }
        // Other threads go on with the blocks meanwhile.
        let Some(mut charged_bytes) = self.charged_bytes.try_lock().filter(|_| !self.has_level(level)) else { return };
        let bytes = texels.sample_pitch;
        if BUDGET_BYTES.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |left| left.checked_sub(bytes)).is_err() {
            return self.fetches[level].store(0, Ordering::Relaxed);
        }
        *charged_bytes += bytes;
        let start = (texels.address - self.pages.as_ptr() as u64) as usize;
        self.pages.prefer_huge_pages(start..start + bytes as usize);
        let [_, height, slices] = blocks.extent;
        (0..height * slices).for_each(|row| {
            decode_row_of_blocks(blocks, texels, Row { y: row % height, slice: row / height, sample: 0 })
        });
        self.states.pending[level].store(0, Ordering::Release);
    }

    fn has_level(&self, level: usize) -> bool {
        self.states.pending[level].load(Ordering::Relaxed) == 0
    }
}

impl Drop for DecodedImage {
    fn drop(&mut self) {
        if let bytes @ 1.. = *self.charged_bytes.get_mut() {
            BUDGET_BYTES.fetch_add(bytes, Ordering::Relaxed);
        }
    }
}

impl DecodedPart {
    /// If the level has been decoded, `for_each_row` must run the job that it is given for each row of the surface.
    pub(crate) fn refresh(&self, for_each_row: impl FnOnce(&Surface, &(dyn Fn(Row) + Sync))) {
        // A shader on another queue may be decoding the level, from blocks that it read before they were written.
        let _writing = self.image.charged_bytes.lock();
        if self.image.has_level(self.level as usize) {
            for_each_row(&self.blocks, &|row| decode_row_of_blocks(&self.blocks, &self.texels, row));
        }
    }
}
