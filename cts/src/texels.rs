//! Moving texels between images, the host and PNG files.

use std::{fs::File, io::BufWriter, path::Path};

use ash::vk;
use bytemuck::Pod;

use crate::{Gpu, Image};

fn whole_region(image: &Image, part: vk::ImageSubresourceLayers) -> vk::BufferImageCopy {
    vk::BufferImageCopy::default().image_subresource(part).image_extent(image.level_extent(part.mip_level))
}

impl Gpu {
    /// Fills every layer of level 0 with tightly packed texels or blocks.
    pub fn write_image<T: Pod>(&self, image: &Image, data: &[T]) {
        self.write_part(image, image.level(0), data);
    }

    /// Fills one aspect of some layers of a level.
    pub fn write_part<T: Pod>(&self, image: &Image, part: vk::ImageSubresourceLayers, data: &[T]) {
        let staging = self.buffer(data);
        let regions = [whole_region(image, part)];
        // SAFETY: the region lies in the image, and the staging buffer is idle once `run` returns.
        unsafe {
            self.run(|commands| {
                let layout = vk::ImageLayout::GENERAL;
                self.cmd_copy_buffer_to_image(commands.handle, staging.handle, image.handle, layout, &regions);
            });
            self.free_buffer(staging);
        }
    }

    /// Every layer of level 0, row by row. `T` must be one whole texel, such as `[u8; 4]`.
    pub fn read_image<T: Pod>(&self, image: &Image) -> Vec<T> {
        self.read_part(image, image.level(0))
    }

    /// One aspect of some layers of a level. `T` must be one whole texel of that aspect.
    pub fn read_part<T: Pod>(&self, image: &Image, part: vk::ImageSubresourceLayers) -> Vec<T> {
        let vk::Extent3D { width, height, depth } = image.level_extent(part.mip_level);
        let texels = (width * height * depth * part.layer_count) as usize;
        self.download(image, part, texels * size_of::<T>())
    }

    /// One aspect of some layers of a level, which take up `size` bytes when tightly packed.
    pub fn read_bytes(&self, image: &Image, part: vk::ImageSubresourceLayers, size: usize) -> Vec<u8> {
        self.download(image, part, size)
    }

    fn download<T: Pod>(&self, image: &Image, part: vk::ImageSubresourceLayers, size: usize) -> Vec<T> {
        let staging = self.uninitialised_buffer(size);
        let regions = [whole_region(image, part)];
        // SAFETY: the region lies in the image, and the staging buffer is idle once `run` returns.
        unsafe {
            self.run(|commands| {
                let layout = vk::ImageLayout::GENERAL;
                self.cmd_copy_image_to_buffer(commands.handle, image.handle, layout, staging.handle, &regions);
            });
            let data = staging.read();
            self.free_buffer(staging);
            data
        }
    }

    /// Writes an RGBA8 image to a PNG file.
    pub fn save_png(&self, image: &Image, path: impl AsRef<Path>) {
        save_png(path, image.extent.width, &self.read_image(image));
    }
}

/// Writes rows of RGBA8 pixels to a PNG file, without their alpha.
pub fn save_png(path: impl AsRef<Path>, width: u32, pixels: &[[u8; 4]]) {
    let file = BufWriter::new(File::create(path).expect("cannot create the PNG file"));
    let mut encoder = png::Encoder::new(file, width, pixels.len() as u32 / width);
    encoder.set_color(png::ColorType::Rgb);
    let rgb: Vec<u8> = pixels.iter().flat_map(|&[red, green, blue, _]| [red, green, blue]).collect();
    encoder.write_header().and_then(|mut writer| writer.write_image_data(&rgb)).expect("cannot write the PNG file");
}
