//! Which features the device has, and the structures that hold them.

use super::feature_table::{self, Feature, Support};
use crate::ffi::{VkResult, chain_mut};
use ash::vk::{self, TaggedStructure};
use scoria_compiler::spirv::capabilities;
use std::collections::BTreeSet;
use std::ffi::c_void;
use std::sync::LazyLock;

impl Feature {
    pub(super) fn is_supported(&self) -> bool {
        static OF_TRANSLATOR: LazyLock<BTreeSet<&str>> = LazyLock::new(capabilities::provided);
        match self.support {
            Support::Yes => true,
            Support::No => false,
            Support::Translator => OF_TRANSLATOR.contains(self.name),
        }
    }
}

/// Each feature of a structure, with the place of its boolean. `first` points at the first of those.
unsafe fn fields(
    structure: vk::StructureType,
    first: *mut vk::Bool32,
) -> impl Iterator<Item = (&'static Feature, *mut vk::Bool32)> {
    feature_table::members(structure).enumerate().map(move |(index, feature)| (feature, first.add(index)))
}

unsafe fn core_fields(
    core: *mut vk::PhysicalDeviceFeatures,
) -> impl Iterator<Item = (&'static Feature, *mut vk::Bool32)> {
    (!core.is_null()).then(|| fields(vk::PhysicalDeviceFeatures2::STRUCTURE_TYPE, core.cast())).into_iter().flatten()
}

unsafe fn chain_fields(next: *mut c_void) -> impl Iterator<Item = (&'static Feature, *mut vk::Bool32)> {
    chain_mut(next).flat_map(|link| fields((*link).s_type, link.add(1).cast()))
}

pub unsafe fn report_core(out: *mut vk::PhysicalDeviceFeatures) {
    core_fields(out).for_each(|(feature, place)| *place = feature.is_supported().into());
}

pub unsafe fn report(out: *mut vk::PhysicalDeviceFeatures2) {
    chain_fields(out.cast()).for_each(|(feature, place)| *place = feature.is_supported().into());
}

/// The names of the features that a program asks for, if all are supported.
pub unsafe fn enable(info: &vk::DeviceCreateInfo) -> VkResult<Vec<&'static str>> {
    let all = core_fields(info.p_enabled_features.cast_mut()).chain(chain_fields(info.p_next.cast_mut()));
    let enable_one = |(feature, _): (&Feature, _)| {
        if !feature.is_supported() {
            log::error!("the feature {} is not supported", feature.name);
            return Err(vk::Result::ERROR_FEATURE_NOT_PRESENT);
        }
        Ok(feature.name)
    };
    all.filter(|&(_, place)| *place != vk::FALSE).map(enable_one).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::physical::extensions::is_device_extension;

    #[test]
    fn the_device_has_all_that_the_translator_accepts() {
        for name in capabilities::provided().into_iter().chain(capabilities::expected()) {
            let is_feature =
                feature_table::tables().flat_map(|(_, all)| all).any(|it| it.name == name && it.is_supported());
            assert!(is_feature || is_device_extension(name), "{name}");
        }
    }
}
