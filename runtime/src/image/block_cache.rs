//! Gives shaders the texels of compressed levels that have not been decoded.

use super::decoded::DecodedImage;
use super::{Row, Surface, s3tc};
use crate::simd::{InstructionSet, WIDEST_LANES, lanes_of, with_simd};
use crate::span::Span;
use scoria_compiler::abi::compressed::DecodeFrame;
use scoria_format::{Codec, Format, FormatKind, MAX_DECODED_BYTES};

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

/// The texels that some neighbouring lanes want, all of one level.
#[derive(Default)]
struct Wanted {
    /// The two halves of each lane's block.
    blocks: [[u64; WIDEST_LANES]; 2],
    /// The texel's index in its block.
    indices: [u32; WIDEST_LANES],
    /// The block's place in the cache.
    slots: [u32; WIDEST_LANES],
    /// A bit for each lane whose texel is inside the level.
    inside: u64,
}

impl Wanted {
    #[inline(always)]
    fn load(blocks: &Surface, level: u32, lanes: u64, texel_of: impl Fn(usize) -> [u32; 3]) -> Wanted {
        let mut wanted = Wanted::default();
        let mut spans = [Span::default(); WIDEST_LANES];
        for lane in lanes_of(lanes) {
            let [x, y, slice] = texel_of(lane);
            let ([column, row], index) = match blocks.format.block {
                // Most blocks are of this size, and a division takes as long as all the rest.
                [4, 4] => ([x / 4, y / 4], y % 4 * 4 + x % 4),
                [width, height] => ([x / width, y / height], y % height * width + x % width),
            };
            spans[lane] = blocks.row_from(column, Row { y: row, slice, sample: 0 });
            wanted.indices[lane] = index;
            // Neighbouring levels, which a filter reads in turn, start in different places.
            wanted.slots[lane] = row.wrapping_add(level * SIDE / 2) % SIDE * SIDE + column % SIDE;
            wanted.inside |= u64::from(spans[lane].bytes != 0) << lane;
        }
        // The loop is short, so that the cache misses of all the lanes overlap.
        for (half, offset) in wanted.blocks.iter_mut().zip((0..blocks.format.bytes).step_by(size_of::<u64>())) {
            *half = spans.map(|span| span.read(offset.into()).unwrap_or(0));
        }
        wanted
    }
}

impl BlockCache {
    /// Fills in the words of the lanes that have a bit in `lanes`. A texel outside its image is zero.
    ///
    /// # Safety
    /// In those lanes, the frame has the addresses of images that are alive.
    pub unsafe fn serve(&mut self, instructions: InstructionSet, frame: &mut DecodeFrame, mut lanes: u64) {
        while lanes != 0 {
            let leader = lanes.trailing_zeros() as usize;
            let first = leader - leader % WIDEST_LANES;
            let level_of = |lane: usize| (frame.images[lane], frame.texels[3][lane]);
            let (image, level) = level_of(leader);
            let is_alike = |lane: usize| u64::from(level_of(first + lane) == (image, level)) << lane;
            let alike = (0..WIDEST_LANES).map(is_alike).sum::<u64>() & lanes >> first;
            lanes &= !(alike << first);
            // SAFETY: the caller's promise.
            let image = unsafe { &*(image as *const DecodedImage) };
            let texel_of = |lane: usize| [0, 1, 2].map(|axis| frame.texels[axis][first + lane]);
            let texels = image.blocks(level).map_or([0; WIDEST_LANES], |blocks| {
                let wanted = Wanted::load(blocks, level, alike, texel_of);
                let texels = self.texels(instructions, blocks.format, image.texel_bytes(), &wanted);
                std::array::from_fn(|lane| if wanted.inside >> lane & 1 != 0 { texels[lane] } else { 0 })
            });
            for lane in lanes_of(alike) {
                [frame.words[0][first + lane], frame.words[1][first + lane]] = bytemuck::cast(texels[lane]);
            }
            image.count_fetches(level, alike.count_ones().into());
        }
    }

    fn texels(
        &mut self,
        instructions: InstructionSet,
        format: &'static Format,
        texel_bytes: u32,
        wanted: &Wanted,
    ) -> [u64; WIDEST_LANES] {
        if let FormatKind::Compressed(codec @ (Codec::Bc1 | Codec::Bc1Opaque | Codec::Bc2 | Codec::Bc3), _) =
            format.kind
        {
            return with_simd!(instructions, _simd => s3tc::decode_texels(codec, &wanted.blocks, &wanted.indices));
        }
        let mut texels = [0; WIDEST_LANES];
        for lane in lanes_of(wanted.inside) {
            let bits = u128::from(wanted.blocks[0][lane]) | u128::from(wanted.blocks[1][lane]) << 64;
            let cached = &mut self.0[wanted.slots[lane] as usize];
            if cached.bits != bits || !cached.format.is_some_and(|cached| std::ptr::eq(cached, format)) {
                format.decode_block(&bits.to_le_bytes()[..format.bytes as usize], &mut cached.texels);
                cached.bits = bits;
                cached.format = Some(format);
            }
            let index = wanted.indices[lane] as usize;
            texels[lane] = match texel_bytes {
                2 => u16::from_le_bytes(cached.texels.as_chunks().0[index]).into(),
                4 => u32::from_le_bytes(cached.texels.as_chunks().0[index]).into(),
                _ => u64::from_le_bytes(cached.texels.as_chunks().0[index]),
            };
        }
        texels
    }
}
