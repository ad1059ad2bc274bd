//! The features and extensions that a device is opened with.

use std::ffi::{CStr, CString};
use std::ptr;

use ash::{ext, khr, nv, vk};

use crate::Instance;

macro_rules! features {
    ($($field:ident: $structure:ident $(if $extension:expr)?,)*) => {
        /// Everything that the device supports, for a test to switch parts off.
        #[derive(Default)]
        pub struct Features {
            pub extensions: Vec<CString>,
            pub core: vk::PhysicalDeviceFeatures,
            $(pub $field: vk::$structure<'static>,)*
        }

        impl Features {
            /// Links the structures of the listed extensions.
            pub(crate) fn chain(&mut self) -> vk::PhysicalDeviceFeatures2<'_> {
                let listed = |name: &CStr| self.extensions.iter().any(|extension| **extension == *name);
                let mut chain = vk::PhysicalDeviceFeatures2::default().features(self.core);
                $(if true $(&& listed($extension))? {
                    self.$field.p_next = ptr::null_mut();
                    chain = chain.push_next(&mut self.$field);
                })*
                chain
            }
        }
    };
}

features! {
    vulkan11: PhysicalDeviceVulkan11Features,
    vulkan12: PhysicalDeviceVulkan12Features,
    vulkan13: PhysicalDeviceVulkan13Features,
    atomic_float: PhysicalDeviceShaderAtomicFloatFeaturesEXT if ext::shader_atomic_float::NAME,
    border_color_swizzle: PhysicalDeviceBorderColorSwizzleFeaturesEXT if ext::border_color_swizzle::NAME,
    color_write_enable: PhysicalDeviceColorWriteEnableFeaturesEXT if ext::color_write_enable::NAME,
    conditional_rendering: PhysicalDeviceConditionalRenderingFeaturesEXT if ext::conditional_rendering::NAME,
    custom_border_color: PhysicalDeviceCustomBorderColorFeaturesEXT if ext::custom_border_color::NAME,
    depth_clip_control: PhysicalDeviceDepthClipControlFeaturesEXT if ext::depth_clip_control::NAME,
    depth_clip_enable: PhysicalDeviceDepthClipEnableFeaturesEXT if ext::depth_clip_enable::NAME,
    dynamic_state2: PhysicalDeviceExtendedDynamicState2FeaturesEXT if ext::extended_dynamic_state2::NAME,
    dynamic_state3: PhysicalDeviceExtendedDynamicState3FeaturesEXT if ext::extended_dynamic_state3::NAME,
    dynamic_feedback_loops: PhysicalDeviceAttachmentFeedbackLoopDynamicStateFeaturesEXT
        if ext::attachment_feedback_loop_dynamic_state::NAME,
    dynamic_vertex_input: PhysicalDeviceVertexInputDynamicStateFeaturesEXT if ext::vertex_input_dynamic_state::NAME,
    pipeline_library: PhysicalDeviceGraphicsPipelineLibraryFeaturesEXT if ext::graphics_pipeline_library::NAME,
    shader_object: PhysicalDeviceShaderObjectFeaturesEXT if ext::shader_object::NAME,
    expect_assume: PhysicalDeviceShaderExpectAssumeFeaturesKHR if khr::shader_expect_assume::NAME,
    feedback_loops: PhysicalDeviceAttachmentFeedbackLoopLayoutFeaturesEXT if ext::attachment_feedback_loop_layout::NAME,
    formats_4444: PhysicalDevice4444FormatsFeaturesEXT if ext::_4444_formats::NAME,
    host_image_copy: PhysicalDeviceHostImageCopyFeaturesEXT if ext::host_image_copy::NAME,
    image_2d_view_of_3d: PhysicalDeviceImage2DViewOf3DFeaturesEXT if ext::image_2d_view_of_3d::NAME,
    index_type_uint8: PhysicalDeviceIndexTypeUint8FeaturesEXT if ext::index_type_uint8::NAME,
    line_rasterization: PhysicalDeviceLineRasterizationFeaturesEXT if ext::line_rasterization::NAME,
    list_restart: PhysicalDevicePrimitiveTopologyListRestartFeaturesEXT if ext::primitive_topology_list_restart::NAME,
    local_read: PhysicalDeviceDynamicRenderingLocalReadFeaturesKHR if khr::dynamic_rendering_local_read::NAME,
    maintenance5: PhysicalDeviceMaintenance5FeaturesKHR if khr::maintenance5::NAME,
    maintenance6: PhysicalDeviceMaintenance6FeaturesKHR if khr::maintenance6::NAME,
    min_lod: PhysicalDeviceImageViewMinLodFeaturesEXT if ext::image_view_min_lod::NAME,
    multi_draw: PhysicalDeviceMultiDrawFeaturesEXT if ext::multi_draw::NAME,
    mutable_descriptors: PhysicalDeviceMutableDescriptorTypeFeaturesEXT if ext::mutable_descriptor_type::NAME,
    nested_commands: PhysicalDeviceNestedCommandBufferFeaturesEXT if ext::nested_command_buffer::NAME,
    unused_attachments: PhysicalDeviceDynamicRenderingUnusedAttachmentsFeaturesEXT
        if ext::dynamic_rendering_unused_attachments::NAME,
    non_seamless_cube_map: PhysicalDeviceNonSeamlessCubeMapFeaturesEXT if ext::non_seamless_cube_map::NAME,
    pipeline_robustness: PhysicalDevicePipelineRobustnessFeaturesEXT if ext::pipeline_robustness::NAME,
    primitives_generated: PhysicalDevicePrimitivesGeneratedQueryFeaturesEXT if ext::primitives_generated_query::NAME,
    provoking_vertex: PhysicalDeviceProvokingVertexFeaturesEXT if ext::provoking_vertex::NAME,
    robustness2: PhysicalDeviceRobustness2FeaturesEXT if ext::robustness2::NAME,
    shader_clock: PhysicalDeviceShaderClockFeaturesKHR if khr::shader_clock::NAME,
    sliced_views: PhysicalDeviceImageSlicedViewOf3DFeaturesEXT if ext::image_sliced_view_of_3d::NAME,
    subgroup_rotate: PhysicalDeviceShaderSubgroupRotateFeaturesKHR if khr::shader_subgroup_rotate::NAME,
    transform_feedback: PhysicalDeviceTransformFeedbackFeaturesEXT if ext::transform_feedback::NAME,
    vertex_divisor: PhysicalDeviceVertexAttributeDivisorFeaturesEXT if ext::vertex_attribute_divisor::NAME,
    workgroup_layout: PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR
        if khr::workgroup_memory_explicit_layout::NAME,
    atomic_float2: PhysicalDeviceShaderAtomicFloat2FeaturesEXT if ext::shader_atomic_float2::NAME,
    compute_derivatives: PhysicalDeviceComputeShaderDerivativesFeaturesNV if nv::compute_shader_derivatives::NAME,
    image_atomic_int64: PhysicalDeviceShaderImageAtomicInt64FeaturesEXT if ext::shader_image_atomic_int64::NAME,
    quad_control: PhysicalDeviceShaderQuadControlFeaturesKHR if khr::shader_quad_control::NAME,
    swapchain_maintenance: PhysicalDeviceSwapchainMaintenance1FeaturesEXT if ext::swapchain_maintenance1::NAME,
    descriptor_buffer: PhysicalDeviceDescriptorBufferFeaturesEXT if ext::descriptor_buffer::NAME,
    advanced_blend: PhysicalDeviceBlendOperationAdvancedFeaturesEXT if ext::blend_operation_advanced::NAME,
    depth_bias_control: PhysicalDeviceDepthBiasControlFeaturesEXT if ext::depth_bias_control::NAME,
    interlock: PhysicalDeviceFragmentShaderInterlockFeaturesEXT if ext::fragment_shader_interlock::NAME,
    cooperative_matrix: PhysicalDeviceCooperativeMatrixFeaturesKHR if khr::cooperative_matrix::NAME,
    implicit_samples: PhysicalDeviceMultisampledRenderToSingleSampledFeaturesEXT
        if ext::multisampled_render_to_single_sampled::NAME,
    ordered_reads: PhysicalDeviceRasterizationOrderAttachmentAccessFeaturesEXT
        if ext::rasterization_order_attachment_access::NAME,
    meshes: PhysicalDeviceMeshShaderFeaturesEXT if ext::mesh_shader::NAME,
    structures: PhysicalDeviceAccelerationStructureFeaturesKHR if khr::acceleration_structure::NAME,
    ray_query: PhysicalDeviceRayQueryFeaturesKHR if khr::ray_query::NAME,
    ray_pipelines: PhysicalDeviceRayTracingPipelineFeaturesKHR if khr::ray_tracing_pipeline::NAME,
    ray_maintenance: PhysicalDeviceRayTracingMaintenance1FeaturesKHR if khr::ray_tracing_maintenance1::NAME,
    group_handles: PhysicalDevicePipelineLibraryGroupHandlesFeaturesEXT if ext::pipeline_library_group_handles::NAME,
    ycbcr_arrays: PhysicalDeviceYcbcrImageArraysFeaturesEXT if ext::ycbcr_image_arrays::NAME,
}

impl Features {
    pub fn supported(instance: &Instance) -> Self {
        // SAFETY: the physical device belongs to the instance.
        let extensions = unsafe { instance.enumerate_device_extension_properties(instance.physical) }.unwrap();
        let extensions = extensions.iter().map(|extension| extension.extension_name_as_c_str().unwrap().to_owned());
        let mut features = Self { extensions: extensions.collect(), ..Self::default() };
        let mut chain = features.chain();
        // SAFETY: as above, and the chain borrows every structure that it links.
        unsafe { instance.get_physical_device_features2(instance.physical, &mut chain) };
        features.core = chain.features;
        features
    }
}
