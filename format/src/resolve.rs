//! Averages the samples of texels.

use crate::{Channel, Format, Numeric};
use ash::vk;
use std::sync::LazyLock;

static SRGB_TO_LINEAR: LazyLock<[f32; 256]> = LazyLock::new(|| {
    std::array::from_fn(|byte| {
        let encoded = byte as f64 / 255.0;
        (if encoded <= 0.040_45 { encoded / 12.92 } else { ((encoded + 0.055) / 1.055).powf(2.4) }) as f32
    })
});

impl Format {
    /// Writes the mean of some rows of texels, each a sample's and as long as `resolved`. An integer format has no
    /// mean, and takes the first sample. The number of samples is a power of two.
    pub fn resolve(&self, samples: &[&[u8]], resolved: &mut [u8]) {
        match samples {
            _ if self.numeric.is_integer() => resolved.copy_from_slice(samples[0]),
            _ if self.is_unorm8()
                && let Ok(samples) = samples.try_into() =>
            {
                average_bytes::<4>(samples, resolved)
            }
            _ if self.is_unorm8()
                && let Ok(samples) = samples.try_into() =>
            {
                average_bytes::<8>(samples, resolved)
            }
            _ => self.average_texels(samples, resolved),
        }
    }

    /// As [`Format::resolve`], in any mode. The least and the greatest are for a plane of depth or of stencil.
    pub fn resolve_by(&self, mode: vk::ResolveModeFlags, samples: &[&[u8]], resolved: &mut [u8]) {
        let sign = match mode {
            vk::ResolveModeFlags::SAMPLE_ZERO => return resolved.copy_from_slice(samples[0]),
            vk::ResolveModeFlags::MIN => 1.0,
            vk::ResolveModeFlags::MAX => -1.0,
            _ => return self.resolve(samples, resolved),
        };
        let size = self.bytes as usize;
        let rank = |texel| self.channels[0].map_or(0.0, |channel| sign * decode(self.numeric, channel, texel));
        for (index, texel) in resolved.chunks_exact_mut(size).enumerate() {
            let texels = samples.iter().map(|row| &row[index * size..][..size]);
            texel.copy_from_slice(texels.min_by(|a, b| rank(a).total_cmp(&rank(b))).expect("a texel has a sample"));
        }
    }

    /// The components of one texel as floats, with zero for those that the format lacks.
    pub fn unpack(&self, texel: &[u8]) -> [f32; 4] {
        std::array::from_fn(|index| {
            self.channels[index].map_or(0.0, |channel| decode(self.numeric_of(index), channel, texel))
        })
    }

    fn average_texels(&self, samples: &[&[u8]], resolved: &mut [u8]) {
        let size = self.bytes as usize;
        resolved.copy_from_slice(samples[0]);
        for (index, texel) in resolved.chunks_exact_mut(size).enumerate() {
            let texels = samples.iter().map(|row| &row[index * size..][..size]);
            // Away from the edges of primitives, all samples are alike.
            if texels.clone().all(|sample| sample == texel) {
                continue;
            }
            let mut mean = [0.0; 4];
            for sample in texels {
                mean.iter_mut().zip(self.unpack(sample)).for_each(|(mean, own)| *mean += own / samples.len() as f32);
            }
            texel.copy_from_slice(&self.pack(mean.map(f32::to_bits)).repeated::<16>()[..size]);
        }
    }
}

fn average_bytes<const N: usize>(samples: [&[u8]; N], resolved: &mut [u8]) {
    // With the lengths known to be equal, the loop is vectorised.
    let samples = samples.map(|row| &row[..resolved.len()]);
    for index in 0..resolved.len() {
        let sum: u16 = samples.iter().map(|row| u16::from(row[index])).sum();
        resolved[index] = ((sum + N as u16 / 2) / N as u16) as u8;
    }
}

fn decode(numeric: Numeric, channel: Channel, texel: &[u8]) -> f32 {
    let word = texel[channel.word() * 4..].iter().take(4).rfold(0, |word, &byte| word << 8 | u32::from(byte));
    let bits = word >> channel.shift() & channel.ones();
    let signed = (bits << (32 - channel.bits)) as i32 >> (32 - channel.bits);
    let half = |bits: u32| half::f16::from_bits(bits as u16).to_f32();
    match numeric {
        Numeric::Unorm => bits as f32 / channel.ones() as f32,
        Numeric::Snorm => (signed as f32 / (channel.ones() >> 1) as f32).max(-1.0),
        Numeric::Srgb => SRGB_TO_LINEAR[bits as usize],
        Numeric::Uscaled | Numeric::Uint => bits as f32,
        Numeric::Sscaled | Numeric::Sint => signed as f32,
        Numeric::Sfloat if channel.bits == 32 => f32::from_bits(bits),
        Numeric::Sfloat => half(bits),
        Numeric::Ufloat => half(bits << (15 - channel.bits)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn samples_are_averaged_as_linear_values() {
        let black: &[u8] = &[0, 0, 0, 0];
        let white: &[u8] = &[255, 255, 0, 255];
        let cases = [
            (vk::Format::R8G8B8A8_UNORM, [128, 128, 0, 128]),
            (vk::Format::R8G8B8A8_SRGB, [188, 188, 0, 128]),
            (vk::Format::R8G8B8A8_UINT, [0, 0, 0, 0]),
        ];
        for (format, expected) in cases {
            let mut resolved = [7; 4];
            Format::of(format).unwrap().resolve(&[black, white, white, black], &mut resolved);
            assert_eq!(resolved, expected, "{format:?}");
        }
    }
}
