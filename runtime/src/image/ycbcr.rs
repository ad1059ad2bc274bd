//! Descriptors for views of Y′CbCr formats.

use super::{Image, ViewInfo};
use bytemuck::Zeroable;
use scoria_compiler::abi::ycbcr::ChromaPlane;
use scoria_compiler::descriptor::{ImageDescriptor, ImageKey};
use scoria_format::ComponentSource;

/// `None` unless the view has the image's own format, and all planes are bound.
pub(super) fn descriptor(image: &Image, info: &ViewInfo) -> Option<ImageDescriptor> {
    let ycbcr = image.info.format.ycbcr().filter(|_| info.format == image.info.format)?;
    let [red, luma, blue] = ycbcr.sources().map(|source| texels(image, info, source));
    let ChromaPlane { address, extent, row_padding, last_texel, .. } = luma?;
    let mut descriptor = ImageDescriptor {
        address,
        key: ImageKey::image(info.format, info.components, 1).with_conversion(info.conversion),
        extent,
        levels: 1,
        samples: 1,
        row_padding,
        last_texel,
        ..ImageDescriptor::zeroed()
    };
    descriptor.set_chroma_planes([red?, blue?]);
    Some(descriptor)
}

/// The view's layers of the plane that holds a component.
fn texels(image: &Image, info: &ViewInfo, source: ComponentSource) -> Option<ChromaPlane> {
    let plane = image.planes[source.plane];
    let blocks = image.level(plane, 0).slices(info.range.base_array_layer, info.range.layer_count);
    let [width, height, layers] = blocks.extent;
    // A block that interleaves luma and chroma is two texels of luma.
    let in_block = blocks.format.bytes / source.format.bytes;
    Some(ChromaPlane {
        address: blocks.address,
        extent: [width * in_block, height, layers],
        row_padding: plane.row_padding as u32,
        last_texel: (blocks.last_texel()? - blocks.address) as u32 + (in_block - 1) * source.format.bytes,
        padding: 0,
    })
}
