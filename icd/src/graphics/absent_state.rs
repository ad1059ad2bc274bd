//! The commands for state that the device lacks. They come with their extension, but no program may call them.

use crate::ffi::{Group, entry_points};

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_EXT_extended_dynamic_state3 | VK_EXT_shader_object {
        PFN_vkCmdSetConservativeRasterizationModeEXT(_commands, _mode) => lacks("conservative rasterisation");
        PFN_vkCmdSetExtraPrimitiveOverestimationSizeEXT(_commands, _size) => lacks("conservative rasterisation");
        PFN_vkCmdSetViewportWScalingEnableNV(_commands, _enable) => lacks("scaling of w");
        PFN_vkCmdSetViewportSwizzleNV(_commands, _first, _count, _swizzles) => lacks("viewport swizzles");
        PFN_vkCmdSetCoverageToColorEnableNV(_commands, _enable) => lacks("coverage to colour");
        PFN_vkCmdSetCoverageToColorLocationNV(_commands, _location) => lacks("coverage to colour");
        PFN_vkCmdSetCoverageModulationModeNV(_commands, _mode) => lacks("coverage modulation");
        PFN_vkCmdSetCoverageModulationTableEnableNV(_commands, _enable) => lacks("coverage modulation");
        PFN_vkCmdSetCoverageModulationTableNV(_commands, _count, _table) => lacks("coverage modulation");
        PFN_vkCmdSetCoverageReductionModeNV(_commands, _mode) => lacks("coverage reduction");
        PFN_vkCmdSetShadingRateImageEnableNV(_commands, _enable) => lacks("shading rate images");
        PFN_vkCmdSetRepresentativeFragmentTestEnableNV(_commands, _enable) => lacks("representative fragment test");
    }
};

fn lacks(what: &str) {
    log::error!("a command is ignored, because the device has no {what}");
}
