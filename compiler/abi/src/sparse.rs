//! The layout of resources that may be partly resident.
//!
//! Such an image is stored in tiles, each of which fills one block of memory. A level holds its tiles row by row and
//! slice by slice, and a tile its texels likewise. A residency table has a byte for each block: zero unless it is bound.

/// Memory is bound in blocks of this many bytes, which is a whole number of pages on every system.
pub const BLOCK_BYTES: u64 = 1 << BLOCK_SHIFT;
pub const BLOCK_SHIFT: u32 = 16;

/// The logarithms of a tile's width, height and depth, for texels of a power of two. These are Vulkan's standard shapes,
/// in which the axes take turns to double.
pub fn tile_shifts(texel_bytes: u32, is_3d: bool) -> [u32; 3] {
    let texels = BLOCK_SHIFT - texel_bytes.ilog2();
    if is_3d { [texels.div_ceil(3), (texels + 1) / 3, texels / 3] } else { [texels.div_ceil(2), texels / 2, 0] }
}
