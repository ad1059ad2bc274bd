//! The state that hot code is specialised on.

use scoria_abi::descriptor::{DescriptorPlace, ImageKey, ImageKind, SamplerKey};
use scoria_ir::image_op::ImageOp;
use scoria_ir::{Function, Op, Value};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// The state that a kernel's code depends on, and that is the same for all its invocations.
#[derive(Default, Serialize, Deserialize)]
pub struct StateReads {
    pub settings: BTreeSet<u16>,
    pub images: BTreeSet<DescriptorPlace>,
    pub samplers: BTreeSet<DescriptorPlace>,
}

/// What is known of that state. Code reads the rest as it runs, so the default gives general code.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Known {
    pub settings: BTreeMap<u16, u32>,
    pub images: BTreeMap<DescriptorPlace, ImageKey>,
    pub samplers: BTreeMap<DescriptorPlace, SamplerKey>,
    /// By the number of their site, the kinds that operations on other images are likely to meet.
    pub likely: BTreeMap<u16, Vec<ImageKind>>,
}

/// Where the address of a descriptor points, if that is constant.
fn place_of(function: &Function, address: Value) -> Option<DescriptorPlace> {
    let def = &function.values[address];
    let Op::Descriptor(set) = def.op else { return None };
    Some(DescriptorPlace { set, offset: function.constant(def.args[0])? as u32 })
}

/// The places of an operation's image and, if it takes one, of its sampler.
fn places(function: &Function, op: ImageOp, args: &[Value]) -> Option<(DescriptorPlace, Option<DescriptorPlace>)> {
    let sampler = if op.uses_sampler() { Some(place_of(function, args[1])?) } else { None };
    Some((place_of(function, args[0])?, sampler))
}

impl StateReads {
    pub fn add(&mut self, function: &Function) {
        function.body.for_each_inst(&mut |value| {
            let def = &function.values[value];
            match def.op {
                Op::Setting(index) => _ = self.settings.insert(index),
                Op::Image(op, _) if let Some((image, sampler)) = places(function, op, &def.args) => {
                    self.images.insert(image);
                    self.samplers.extend(sampler);
                }
                _ => {}
            }
        });
    }
}

impl Known {
    /// The kind that an operation with these arguments is certain to meet.
    pub(crate) fn kind(&self, function: &Function, op: ImageOp, args: &[Value]) -> Option<ImageKind> {
        let (image, sampler) = places(function, op, args)?;
        let sampler = match sampler {
            Some(place) => *self.samplers.get(&place)?,
            None => SamplerKey::default(),
        };
        Some(ImageKind { image: *self.images.get(&image)?, sampler })
    }
}
