//! Reads the texels of a compressed image: from its decoded copy if that has their level, and otherwise from the host.

use super::view::{Level, View};
use scoria_abi::LaneWords;
use scoria_abi::compressed::{DecodeFrame, LevelStates};
use scoria_abi::descriptor::{ImageDescriptor, MAX_LEVELS};
use scoria_ir::{Memory, Op, Service, Type, Value, Values, field};
use std::mem::offset_of;

impl View<'_> {
    /// All ones if a level of the view has not been decoded, and otherwise zero.
    ///
    /// Another thread may decode it at any time. So the offsets of its texels are made to depend on this word, which
    /// keeps both the compiler and the CPU from loading them first.
    pub fn pending(&self, level: Value) -> Value {
        let b = self.b;
        if !self.key.is_compressed() {
            return b.int(0);
        }
        let states = b.trusted(field!(b, self.descriptor, ImageDescriptor.status), Memory::Shared);
        let index = b.and(self.level_in_image(level), MAX_LEVELS - 1);
        b.load(Type::I32, b.offset(states, b.add(b.mul(index, size_of::<u32>()), offset_of!(LevelStates, pending))))
    }

    fn level_in_image(&self, level: Value) -> Value {
        self.b.add(level, field!(self.b, self.descriptor, ImageDescriptor.first_level))
    }

    /// The words of a texel, from `load` if the level has been decoded in every lane.
    pub fn decoded(&self, level: &Level, [x, y, slice]: [Value; 3], load: impl FnOnce() -> Values) -> Values {
        let b = self.b;
        if !self.key.is_compressed() {
            return load();
        }
        let ask_host = || {
            let frame = b.scratch(size_of::<DecodeFrame>() as u64);
            let own =
                |row, bytes| b.offset(b.trusted(frame, Memory::Staging), b.add(b.mul(b.lane_index(), bytes), row));
            let own_word = |rows: usize, index: usize| own(rows + index * size_of::<LaneWords>(), size_of::<u32>());
            let image = field!(b, self.descriptor, ImageDescriptor.status);
            b.store(own(offset_of!(DecodeFrame, images), size_of::<u64>()), image);
            let texel = [x, y, b.add(slice, self.first_slice()), self.level_in_image(level.index)];
            for (index, coordinate) in texel.into_iter().enumerate() {
                b.store(own_word(offset_of!(DecodeFrame, texels), index), coordinate);
            }
            b.emit(Op::Host(Service::Decode), Type::Void, &[frame, b.ballot(b.bool(true))]);
            (0..self.format.words())
                .map(|index| b.load(Type::I32, own_word(offset_of!(DecodeFrame, words), index)))
                .collect()
        };
        b.choose(b.any(b.ne(level.pending, 0)), ask_host, load)
    }
}
