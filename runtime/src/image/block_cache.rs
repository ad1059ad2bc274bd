//! Gives shaders the texels of compressed levels that have not been decoded.

use super::Row;
use super::decoded::DecodedImage;
use scoria_compiler::abi::compressed::DecodeFrame;
use scoria_format::{Format, MAX_DECODED_BYTES};

/// The cache holds a square of blocks with this side. That is a tile of the picture, if a pixel is a texel.
const SIDE: u32 = 16;

/// The blocks that one thread has decoded last. They are known by their bits, so no write can make one stale.
pub struct BlockCache(Vec<CachedBlock>);

#[derive(Clone)]
#[repr(C)]
struct CachedBlock {
    bits: u128,
    format: Option<&'static Format>,
    texels: [u8; MAX_DECODED_BYTES],
}

impl Default for BlockCache {
    fn default() -> BlockCache {
        BlockCache(vec![CachedBlock { bits: 0, format: None, texels: [0; _] }; (SIDE * SIDE) as usize])
    }
}

impl BlockCache {
    /// Fills in the words of some lanes. A texel outside its image is zero.
    ///
    /// # Safety
    /// In those lanes, the frame has the addresses of images that are alive, and whose blocks nothing writes.
    pub unsafe fn serve(&mut self, frame: &mut DecodeFrame, lanes: impl Iterator<Item = usize>) {
        let mut run = None;
        let mut fetches = 0;
        let count = |run: Option<(u64, u32)>, fetches| {
            // SAFETY: the caller's promise.
            run.inspect(|&(image, level)| unsafe { &*(image as *const DecodedImage) }.count_fetches(level, fetches));
        };
        for lane in lanes {
            let [x, y, slice, level] = frame.texels.each_ref().map(|row| row[lane]);
            let own = Some((frame.images[lane], level));
            if run != own {
                count(std::mem::replace(&mut run, own), std::mem::take(&mut fetches));
            }
            fetches += 1;
            // SAFETY: the caller's promise.
            let texel = unsafe { self.texel(&*(frame.images[lane] as *const DecodedImage), level, [x, y, slice]) };
            [frame.words[0][lane], frame.words[1][lane]] = bytemuck::cast(texel.unwrap_or_default());
        }
        count(run, fetches);
    }

    /// # Safety
    /// Nothing writes the texel's block.
    #[inline(always)]
    unsafe fn texel(&mut self, image: &DecodedImage, level: u32, [x, y, slice]: [u32; 3]) -> Option<u64> {
        let blocks = image.blocks(level)?;
        let format = blocks.format;
        let ([column, row], index) = match format.block {
            // Most blocks are of this size, and a division takes as long as all the rest.
            [4, 4] => ([x / 4, y / 4], y % 4 * 4 + x % 4),
            [width, height] => ([x / width, y / height], y % height * width + x % width),
        };
        // SAFETY: the caller's promise.
        let from_block = unsafe { blocks.row_from(column, Row { y: row, slice, sample: 0 }).as_bytes() };
        let bits = match format.bytes {
            8 => u64::from_le_bytes(*from_block.first_chunk()?).into(),
            _ => u128::from_le_bytes(*from_block.first_chunk()?),
        };
        // Neighbouring levels, which a filter reads in turn, start in different places.
        let cached = &mut self.0[((row + level * SIDE / 2) % SIDE * SIDE + column % SIDE) as usize];
        if cached.bits != bits || !cached.format.is_some_and(|cached| std::ptr::eq(cached, format)) {
            format.decode_block(&from_block[..format.bytes as usize], &mut cached.texels);
            cached.bits = bits;
            cached.format = Some(format);
        }
        let index = index as usize;
        Some(match image.texel_bytes() {
            2 => u16::from_le_bytes(cached.texels.as_chunks().0[index]).into(),
            4 => u32::from_le_bytes(cached.texels.as_chunks().0[index]).into(),
            _ => u64::from_le_bytes(cached.texels.as_chunks().0[index]),
        })
    }
}
