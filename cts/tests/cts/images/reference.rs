//! The specification's sampling equations, written plainly.

use scoria_cts::vk::{self, SamplerAddressMode as Mode};

pub type Color = [f32; 4];

pub struct Level {
    pub size: [i32; 3],
    pub texels: Vec<Color>,
}

pub struct Reference<'a> {
    pub levels: &'a [Level],
    pub axes: usize,
    pub sampler: vk::SamplerCreateInfo<'a>,
    pub border: Color,
    pub offset: [i32; 3],
}

fn wrap(mode: Mode, index: i32, size: i32) -> Option<i32> {
    let mirror = |index: i32| if index >= 0 { index } else { -(1 + index) };
    match mode {
        Mode::REPEAT => Some(index.rem_euclid(size)),
        Mode::MIRRORED_REPEAT => Some(size - 1 - mirror(index.rem_euclid(2 * size) - size)),
        Mode::CLAMP_TO_EDGE => Some(index.clamp(0, size - 1)),
        Mode::MIRROR_CLAMP_TO_EDGE => Some(mirror(index).min(size - 1)),
        _ => Some(index).filter(|index| (0..size).contains(index)),
    }
}

fn weighted_sum(terms: impl Iterator<Item = (Color, f32)>) -> Color {
    terms.fold([0.0; 4], |sum, (color, weight)| std::array::from_fn(|index| sum[index] + color[index] * weight))
}

impl Reference<'_> {
    pub fn sample(&self, point: [f32; 3], lod: f32) -> Color {
        let lod = (lod + self.sampler.mip_lod_bias).clamp(self.sampler.min_lod, self.sampler.max_lod);
        let filter = if lod <= 0.0 { self.sampler.mag_filter } else { self.sampler.min_filter };
        let last = self.levels.len() - 1;
        let level = lod.clamp(0.0, last as f32);
        let filtered = |level: usize| self.filter(&self.levels[level.min(last)], point, filter);
        if self.sampler.mipmap_mode == vk::SamplerMipmapMode::NEAREST {
            return filtered((level + 0.5).ceil() as usize - 1);
        }
        weighted_sum(
            [(filtered(level as usize), 1.0 - level.fract()), (filtered(level as usize + 1), level.fract())]
                .into_iter(),
        )
    }

    fn filter(&self, level: &Level, point: [f32; 3], filter: vk::Filter) -> Color {
        let position: [f32; 3] = std::array::from_fn(|axis| point[axis] * level.size[axis] as f32);
        if filter == vk::Filter::NEAREST {
            return self.texel(level, position.map(|position| position.floor() as i32));
        }
        weighted_sum((0..1 << self.axes).map(|corner| {
            let indices = std::array::from_fn(|axis| (position[axis] - 0.5).floor() as i32 + (corner >> axis & 1));
            let nearness = |axis: usize| 1.0 - (position[axis] - 0.5 - indices[axis] as f32).abs();
            (self.texel(level, indices), (0..self.axes).map(nearness).product())
        }))
    }

    fn texel(&self, level: &Level, indices: [i32; 3]) -> Color {
        let modes = [self.sampler.address_mode_u, self.sampler.address_mode_v, self.sampler.address_mode_w];
        let index = (0..self.axes).rev().try_fold(0, |index, axis| {
            Some(index * level.size[axis] + wrap(modes[axis], indices[axis] + self.offset[axis], level.size[axis])?)
        });
        index.map_or(self.border, |index| level.texels[index as usize])
    }
}
