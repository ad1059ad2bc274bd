//! How an X11 visual lays out its pixels, and the conversion of a swapchain's pixels to that.

use super::presenter::PIXEL_BYTES;
use x11rb::protocol::xproto::{ImageOrder, Setup, VisualClass, Visualid};

/// The bits of blue, green and red in a swapchain's pixel.
const SWAPCHAIN_MASKS: [u32; 3] = [0xff, 0xff00, 0xff_0000];

pub struct Visual {
    pub depth: u8,
    pixel_bytes: usize,
    /// Each row is padded to a multiple of this many bytes.
    row_alignment: usize,
    is_big_endian: bool,
    /// The bits of blue, green, red and alpha.
    masks: [u32; 4],
}

impl Visual {
    /// `None` for a visual whose colours come from a palette.
    pub fn find(setup: &Setup, id: Visualid) -> Option<Visual> {
        let mut depths = setup.roots.iter().flat_map(|screen| &screen.allowed_depths);
        let (depth, visual) = depths
            .find_map(|allowed| Some((allowed.depth, allowed.visuals.iter().find(|visual| visual.visual_id == id)?)))?;
        let format = setup.pixmap_formats.iter().find(|format| format.depth == depth)?;
        let has_channels = [VisualClass::TRUE_COLOR, VisualClass::DIRECT_COLOR].contains(&visual.class);
        let all_bits = u32::MAX.checked_shr(32u32.checked_sub(depth.into())?)?;
        let alpha_mask = all_bits & !(visual.blue_mask | visual.green_mask | visual.red_mask);
        (has_channels && [8, 16, 24, 32].contains(&format.bits_per_pixel)).then_some(Visual {
            depth,
            pixel_bytes: usize::from(format.bits_per_pixel / 8),
            row_alignment: usize::from(format.scanline_pad / 8).max(1),
            is_big_endian: setup.image_byte_order == ImageOrder::MSB_FIRST,
            masks: [visual.blue_mask, visual.green_mask, visual.red_mask, alpha_mask],
        })
    }

    /// Whether the server can read a swapchain's pixels as they are.
    pub fn matches_swapchain(&self) -> bool {
        self.pixel_bytes == PIXEL_BYTES as usize && !self.is_big_endian && self.masks[..3] == SWAPCHAIN_MASKS
    }

    pub fn row_bytes(&self, width: usize) -> usize {
        (width * self.pixel_bytes).next_multiple_of(self.row_alignment)
    }

    /// Rows of a swapchain's pixels, as the data of a `PutImage` request.
    pub fn encode(&self, rows: &[&[u32]]) -> Vec<u8> {
        let levels = self.masks.map(nearest_levels);
        let convert = |pixel: &u32| {
            let bits = levels.iter().zip(pixel.to_ne_bytes()).fold(0, |bits, (of, byte)| bits | of[usize::from(byte)]);
            if self.is_big_endian { (bits << (32 - 8 * self.pixel_bytes)).to_be_bytes() } else { bits.to_le_bytes() }
        };
        let mut data = Vec::new();
        for row in rows {
            let end = data.len() + self.row_bytes(row.len());
            if self.matches_swapchain() {
                data.extend_from_slice(bytemuck::cast_slice(row));
            } else {
                row.iter().for_each(|pixel| data.extend_from_slice(&convert(pixel)[..self.pixel_bytes]));
            }
            data.resize(end, 0);
        }
        data
    }
}

/// For each 8-bit value, the nearest one that the channel with this mask has, in its place.
fn nearest_levels(mask: u32) -> [u32; 256] {
    let shift = mask.trailing_zeros() % u32::BITS;
    let brightest = u64::from(mask >> shift);
    std::array::from_fn(|value| (((value as u64 * brightest + 127) / 255) as u32) << shift)
}
