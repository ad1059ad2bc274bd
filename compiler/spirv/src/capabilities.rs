//! The one table of what a module may ask for, and of what allows it. The device advertises from it too.

use ash::vk::{self, SubgroupFeatureFlags as Subgroup};
use rspirv::spirv::Capability;
use scoria_ir::{Error, Result};
use std::collections::BTreeSet;

/// What allows a capability or an extension.
#[derive(Clone, Copy)]
enum Gate {
    /// Every device, or a property that ours has.
    Always,
    /// Any of these features, which the translator alone implements.
    Shader(&'static [&'static str]),
    /// Any of these features or extensions, which need more than the translator.
    Device(&'static [&'static str]),
    /// An extension that the translator alone implements.
    Extension(&'static str),
    Subgroups(Subgroup),
    /// A property of the float controls, for floats of every size.
    FloatControl,
}

use Gate::*;

macro_rules! table {
    ($($($capability:ident)|+ => $gate:expr,)*) => { &[$($((Capability::$capability, $gate),)+)*] };
}

const CAPABILITIES: &[(Capability, Gate)] = table! {
    Matrix | Shader | InputAttachment | Sampled1D | Image1D | SampledBuffer | ImageBuffer | ImageQuery => Always,
    DerivativeControl | StorageImageExtendedFormats | DeviceGroup | ShaderNonUniform | UniformDecoration => Always,
    // Since Vulkan 1.3, format features allow these as well.
    StorageImageReadWithoutFormat | StorageImageWriteWithoutFormat => Always,
    Geometry | GeometryPointSize => Device(&["geometryShader"]),
    Tessellation | TessellationPointSize => Device(&["tessellationShader"]),
    ImageGatherExtended => Device(&["shaderImageGatherExtended"]),
    StorageImageMultisample | ImageMSArray => Device(&["shaderStorageImageMultisample"]),
    ImageCubeArray | SampledCubeArray => Device(&["imageCubeArray"]),
    MinLod => Device(&["shaderResourceMinLod"]),
    SparseResidency => Device(&["shaderResourceResidency"]),
    ClipDistance => Device(&["shaderClipDistance"]),
    CullDistance => Device(&["shaderCullDistance"]),
    SampleRateShading | InterpolationFunction => Device(&["sampleRateShading"]),
    MultiViewport => Device(&["multiViewport"]),
    MultiView => Device(&["multiview"]),
    DrawParameters => Device(&["shaderDrawParameters", "VK_KHR_shader_draw_parameters"]),
    ShaderLayer => Device(&["shaderOutputLayer"]),
    ShaderViewportIndex => Device(&["shaderOutputViewportIndex"]),
    ShaderViewportIndexLayerEXT => Device(LAYER_OUTPUT),
    TransformFeedback => Device(&["transformFeedback"]),
    GeometryStreams => Device(&["geometryStreams"]),
    StencilExportEXT => Device(&["VK_EXT_shader_stencil_export"]),
    SampleMaskPostDepthCoverage => Device(&["VK_EXT_post_depth_coverage"]),
    FragmentShaderPixelInterlockEXT => Device(&["fragmentShaderPixelInterlock"]),
    FragmentShaderSampleInterlockEXT => Device(&["fragmentShaderSampleInterlock"]),
    PhysicalStorageBufferAddresses => Device(&["bufferDeviceAddress"]),
    RuntimeDescriptorArray => Device(&["runtimeDescriptorArray"]),
    MeshShadingEXT => Device(&["VK_EXT_mesh_shader"]),
    // glslang 12 declares it in every shader that has `gl_MeshPrimitivesEXT`. Its built-ins are refused where they are used.
    FragmentShadingRateKHR => Device(&["VK_EXT_mesh_shader"]),
    RayQueryKHR => Device(&["rayQuery"]),
    RayTracingKHR => Device(&["rayTracingPipeline"]),
    RayTraversalPrimitiveCullingKHR => Device(&["rayTraversalPrimitiveCulling", "rayQuery"]),
    RayCullMaskKHR => Device(&["rayTracingMaintenance1"]),
    RayTracingPositionFetchKHR | RayQueryPositionFetchKHR => Device(&["rayTracingPositionFetch"]),

    Float16 => Shader(&["shaderFloat16"]),
    Float64 => Shader(&["shaderFloat64"]),
    Int8 => Shader(&["shaderInt8"]),
    Int16 => Shader(&["shaderInt16"]),
    Int64 => Shader(&["shaderInt64"]),
    Int64Atomics => Shader(&["shaderBufferInt64Atomics", "shaderSharedInt64Atomics", "shaderImageInt64Atomics"]),
    AtomicFloat32AddEXT => Shader(&[
        "shaderBufferFloat32Atomics",
        "shaderBufferFloat32AtomicAdd",
        "shaderSharedFloat32Atomics",
        "shaderSharedFloat32AtomicAdd",
        "shaderImageFloat32Atomics",
        "shaderImageFloat32AtomicAdd",
    ]),
    AtomicFloat64AddEXT => Shader(&[
        "shaderBufferFloat64Atomics",
        "shaderBufferFloat64AtomicAdd",
        "shaderSharedFloat64Atomics",
        "shaderSharedFloat64AtomicAdd",
    ]),
    AtomicFloat16AddEXT => Shader(&[
        "shaderBufferFloat16Atomics",
        "shaderBufferFloat16AtomicAdd",
        "shaderSharedFloat16Atomics",
        "shaderSharedFloat16AtomicAdd",
    ]),
    AtomicFloat16MinMaxEXT => Shader(&["shaderBufferFloat16AtomicMinMax", "shaderSharedFloat16AtomicMinMax"]),
    AtomicFloat32MinMaxEXT => {
        Shader(&["shaderBufferFloat32AtomicMinMax", "shaderSharedFloat32AtomicMinMax", "shaderImageFloat32AtomicMinMax"])
    },
    AtomicFloat64MinMaxEXT => Shader(&["shaderBufferFloat64AtomicMinMax", "shaderSharedFloat64AtomicMinMax"]),
    Int64ImageEXT => Shader(&["shaderImageInt64Atomics"]),
    ComputeDerivativeGroupQuadsKHR => Shader(&["computeDerivativeGroupQuads"]),
    ComputeDerivativeGroupLinearKHR => Shader(&["computeDerivativeGroupLinear"]),
    CooperativeMatrixKHR => Shader(&["cooperativeMatrix", "cooperativeMatrixRobustBufferAccess"]),
    QuadControlKHR => Shader(&["shaderQuadControl"]),
    ReplicatedCompositesEXT => Shader(&["shaderReplicatedComposites"]),
    StorageBuffer16BitAccess => Shader(&["storageBuffer16BitAccess"]),
    UniformAndStorageBuffer16BitAccess => Shader(&["uniformAndStorageBuffer16BitAccess"]),
    StoragePushConstant16 => Shader(&["storagePushConstant16"]),
    StorageInputOutput16 => Shader(&["storageInputOutput16"]),
    StorageBuffer8BitAccess => Shader(&["storageBuffer8BitAccess"]),
    UniformAndStorageBuffer8BitAccess => Shader(&["uniformAndStorageBuffer8BitAccess"]),
    StoragePushConstant8 => Shader(&["storagePushConstant8"]),
    VariablePointersStorageBuffer => Shader(&["variablePointersStorageBuffer"]),
    VariablePointers => Shader(&["variablePointers"]),
    VulkanMemoryModel => Shader(&["vulkanMemoryModel", "vulkanMemoryModelAvailabilityVisibilityChains"]),
    VulkanMemoryModelDeviceScope => Shader(&["vulkanMemoryModelDeviceScope"]),
    DemoteToHelperInvocation => Shader(&["shaderDemoteToHelperInvocation", "VK_EXT_shader_demote_to_helper_invocation"]),
    DotProduct | DotProductInputAll => Shader(&["shaderIntegerDotProduct"]),
    DotProductInput4x8Bit | DotProductInput4x8BitPacked => Shader(&["shaderIntegerDotProduct"]),
    ShaderClockKHR => Shader(&["shaderSubgroupClock", "shaderDeviceClock"]),
    ExpectAssumeKHR => Shader(&["shaderExpectAssume"]),
    FloatControls2 => Shader(&["shaderFloatControls2"]),
    GroupNonUniformRotateKHR => Shader(&["shaderSubgroupRotate", "shaderSubgroupRotateClustered"]),
    WorkgroupMemoryExplicitLayoutKHR => {
        Shader(&["workgroupMemoryExplicitLayout", "workgroupMemoryExplicitLayoutScalarBlockLayout"])
    },
    WorkgroupMemoryExplicitLayout8BitAccessKHR => Shader(&["workgroupMemoryExplicitLayout8BitAccess"]),
    WorkgroupMemoryExplicitLayout16BitAccessKHR => Shader(&["workgroupMemoryExplicitLayout16BitAccess"]),

    UniformBufferArrayDynamicIndexing => Shader(&["shaderUniformBufferArrayDynamicIndexing"]),
    SampledImageArrayDynamicIndexing => Shader(&["shaderSampledImageArrayDynamicIndexing"]),
    StorageBufferArrayDynamicIndexing => Shader(&["shaderStorageBufferArrayDynamicIndexing"]),
    StorageImageArrayDynamicIndexing => Shader(&["shaderStorageImageArrayDynamicIndexing"]),
    InputAttachmentArrayDynamicIndexing => Shader(&["shaderInputAttachmentArrayDynamicIndexing"]),
    UniformTexelBufferArrayDynamicIndexing => Shader(&["shaderUniformTexelBufferArrayDynamicIndexing"]),
    StorageTexelBufferArrayDynamicIndexing => Shader(&["shaderStorageTexelBufferArrayDynamicIndexing"]),
    UniformBufferArrayNonUniformIndexing => Shader(&["shaderUniformBufferArrayNonUniformIndexing"]),
    SampledImageArrayNonUniformIndexing => Shader(&["shaderSampledImageArrayNonUniformIndexing"]),
    StorageBufferArrayNonUniformIndexing => Shader(&["shaderStorageBufferArrayNonUniformIndexing"]),
    StorageImageArrayNonUniformIndexing => Shader(&["shaderStorageImageArrayNonUniformIndexing"]),
    InputAttachmentArrayNonUniformIndexing => Shader(&["shaderInputAttachmentArrayNonUniformIndexing"]),
    UniformTexelBufferArrayNonUniformIndexing => Shader(&["shaderUniformTexelBufferArrayNonUniformIndexing"]),
    StorageTexelBufferArrayNonUniformIndexing => Shader(&["shaderStorageTexelBufferArrayNonUniformIndexing"]),

    GroupNonUniform => Subgroups(Subgroup::BASIC),
    GroupNonUniformVote => Subgroups(Subgroup::VOTE),
    GroupNonUniformArithmetic => Subgroups(Subgroup::ARITHMETIC),
    GroupNonUniformBallot => Subgroups(Subgroup::BALLOT),
    GroupNonUniformShuffle => Subgroups(Subgroup::SHUFFLE),
    GroupNonUniformShuffleRelative => Subgroups(Subgroup::SHUFFLE_RELATIVE),
    GroupNonUniformClustered => Subgroups(Subgroup::CLUSTERED),
    GroupNonUniformQuad => Subgroups(Subgroup::QUAD),
    SubgroupBallotKHR => Extension("VK_EXT_shader_subgroup_ballot"),
    SubgroupVoteKHR => Extension("VK_EXT_shader_subgroup_vote"),

    DenormPreserve | SignedZeroInfNanPreserve | RoundingModeRTE => FloatControl,
};

const LAYER_OUTPUT: &[&str] = &["VK_EXT_shader_viewport_index_layer", "shaderOutputLayer", "shaderOutputViewportIndex"];

const EXTENSIONS: &[(&str, Gate)] = &[
    ("SPV_AMD_gcn_shader", Extension("VK_AMD_gcn_shader")),
    ("SPV_EXT_demote_to_helper_invocation", Extension("VK_EXT_shader_demote_to_helper_invocation")),
    ("SPV_EXT_descriptor_indexing", Device(&["VK_EXT_descriptor_indexing"])),
    ("SPV_EXT_fragment_shader_interlock", Device(&["VK_EXT_fragment_shader_interlock"])),
    ("SPV_EXT_mesh_shader", Device(&["VK_EXT_mesh_shader"])),
    ("SPV_EXT_physical_storage_buffer", Device(&["bufferDeviceAddress"])),
    ("SPV_EXT_replicated_composites", Extension("VK_EXT_shader_replicated_composites")),
    ("SPV_EXT_shader_atomic_float16_add", Extension("VK_EXT_shader_atomic_float2")),
    ("SPV_EXT_shader_atomic_float_add", Extension("VK_EXT_shader_atomic_float")),
    ("SPV_EXT_shader_atomic_float_min_max", Extension("VK_EXT_shader_atomic_float2")),
    ("SPV_EXT_shader_image_int64", Extension("VK_EXT_shader_image_atomic_int64")),
    ("SPV_EXT_shader_stencil_export", Device(&["VK_EXT_shader_stencil_export"])),
    ("SPV_EXT_shader_viewport_index_layer", Device(LAYER_OUTPUT)),
    ("SPV_GOOGLE_decorate_string", Extension("VK_GOOGLE_decorate_string")),
    ("SPV_GOOGLE_hlsl_functionality1", Extension("VK_GOOGLE_hlsl_functionality1")),
    ("SPV_GOOGLE_user_type", Extension("VK_GOOGLE_user_type")),
    ("SPV_KHR_16bit_storage", Extension("VK_KHR_16bit_storage")),
    ("SPV_KHR_8bit_storage", Extension("VK_KHR_8bit_storage")),
    ("SPV_KHR_compute_shader_derivatives", Extension("VK_KHR_compute_shader_derivatives")),
    ("SPV_KHR_cooperative_matrix", Extension("VK_KHR_cooperative_matrix")),
    ("SPV_KHR_device_group", Device(&["VK_KHR_device_group"])),
    ("SPV_KHR_expect_assume", Extension("VK_KHR_shader_expect_assume")),
    ("SPV_KHR_float_controls", Extension("VK_KHR_shader_float_controls")),
    ("SPV_KHR_float_controls2", Extension("VK_KHR_shader_float_controls2")),
    ("SPV_KHR_fragment_shading_rate", Device(&["VK_EXT_mesh_shader"])),
    ("SPV_KHR_integer_dot_product", Extension("VK_KHR_shader_integer_dot_product")),
    ("SPV_KHR_maximal_reconvergence", Extension("VK_KHR_shader_maximal_reconvergence")),
    ("SPV_KHR_multiview", Device(&["VK_KHR_multiview"])),
    ("SPV_KHR_no_integer_wrap_decoration", Always),
    ("SPV_KHR_non_semantic_info", Extension("VK_KHR_shader_non_semantic_info")),
    ("SPV_KHR_physical_storage_buffer", Device(&["VK_KHR_buffer_device_address"])),
    ("SPV_KHR_post_depth_coverage", Device(&["VK_EXT_post_depth_coverage"])),
    ("SPV_KHR_quad_control", Extension("VK_KHR_shader_quad_control")),
    ("SPV_KHR_ray_cull_mask", Device(&["VK_KHR_ray_tracing_maintenance1"])),
    ("SPV_KHR_ray_query", Device(&["VK_KHR_ray_query"])),
    ("SPV_KHR_ray_tracing", Device(&["VK_KHR_ray_tracing_pipeline", "VK_KHR_ray_query"])),
    ("SPV_KHR_ray_tracing_position_fetch", Device(&["VK_KHR_ray_tracing_position_fetch"])),
    ("SPV_KHR_relaxed_extended_instruction", Extension("VK_KHR_shader_relaxed_extended_instruction")),
    ("SPV_KHR_shader_ballot", Extension("VK_EXT_shader_subgroup_ballot")),
    ("SPV_KHR_shader_clock", Extension("VK_KHR_shader_clock")),
    ("SPV_KHR_shader_draw_parameters", Device(&["VK_KHR_shader_draw_parameters"])),
    ("SPV_KHR_storage_buffer_storage_class", Extension("VK_KHR_storage_buffer_storage_class")),
    ("SPV_KHR_subgroup_rotate", Extension("VK_KHR_shader_subgroup_rotate")),
    ("SPV_KHR_subgroup_uniform_control_flow", Extension("VK_KHR_shader_subgroup_uniform_control_flow")),
    ("SPV_KHR_subgroup_vote", Extension("VK_EXT_shader_subgroup_vote")),
    ("SPV_KHR_terminate_invocation", Extension("VK_KHR_shader_terminate_invocation")),
    ("SPV_KHR_variable_pointers", Extension("VK_KHR_variable_pointers")),
    ("SPV_KHR_vulkan_memory_model", Extension("VK_KHR_vulkan_memory_model")),
    ("SPV_KHR_workgroup_memory_explicit_layout", Extension("VK_KHR_workgroup_memory_explicit_layout")),
    ("SPV_NV_compute_shader_derivatives", Extension("VK_NV_compute_shader_derivatives")),
];

/// What the translator implements although no capability or SPIR-V extension stands for it.
const UNGATED: &[&str] = &[
    "shaderMaximalReconvergence",
    "shaderRelaxedExtendedInstruction",
    "shaderSubgroupExtendedTypes",
    "shaderSubgroupUniformControlFlow",
    "shaderTerminateInvocation",
    "shaderZeroInitializeWorkgroupMemory",
    "VK_KHR_shader_atomic_int64",
    "VK_KHR_shader_float16_int8",
    "VK_KHR_shader_subgroup_extended_types",
    "VK_KHR_spirv_1_4",
    "VK_KHR_zero_initialize_workgroup_memory",
];

impl Gate {
    fn names(&self) -> &[&'static str] {
        match self {
            Shader(names) | Device(names) => names,
            Extension(name) => std::slice::from_ref(name),
            Always | Subgroups(_) | FloatControl => &[],
        }
    }

    /// Programs forget to enable what they use, and other drivers let them.
    fn warn_if_closed(&self, what: std::fmt::Arguments, enabled: &BTreeSet<String>) {
        let names = self.names();
        if !names.is_empty() && !names.iter().any(|&name| enabled.contains(name)) {
            log::warn!("a shader uses {what}, but the device was created without {}", names.join(" or "));
        }
    }
}

fn gates() -> impl Iterator<Item = &'static Gate> {
    CAPABILITIES.iter().map(|(_, gate)| gate).chain(EXTENSIONS.iter().map(|(_, gate)| gate))
}

/// The features and the extensions (which start with `VK_`) that the translator alone implements.
pub fn provided() -> BTreeSet<&'static str> {
    let own = gates().filter(|gate| !matches!(gate, Device(_)));
    own.flat_map(Gate::names).chain(UNGATED).copied().collect()
}

/// The features and extensions that the table counts on the rest of the driver to advertise.
pub fn expected() -> BTreeSet<&'static str> {
    gates().filter(|gate| matches!(gate, Device(_))).flat_map(Gate::names).copied().collect()
}

/// The subgroup operations, which work in every stage. Rotation is a feature of its own.
pub fn subgroup_operations() -> Subgroup {
    gates().fold(Subgroup::empty(), |all, gate| if let Subgroups(class) = gate { all | *class } else { all })
}

pub fn float_controls() -> vk::PhysicalDeviceFloatControlsProperties<'static> {
    let has = |capability| gate_of(capability).is_some();
    vk::PhysicalDeviceFloatControlsProperties::default()
        .denorm_behavior_independence(vk::ShaderFloatControlsIndependence::ALL)
        .rounding_mode_independence(vk::ShaderFloatControlsIndependence::ALL)
        .shader_signed_zero_inf_nan_preserve_float16(has(Capability::SignedZeroInfNanPreserve))
        .shader_signed_zero_inf_nan_preserve_float32(has(Capability::SignedZeroInfNanPreserve))
        .shader_signed_zero_inf_nan_preserve_float64(has(Capability::SignedZeroInfNanPreserve))
        .shader_denorm_preserve_float16(has(Capability::DenormPreserve))
        .shader_denorm_preserve_float32(has(Capability::DenormPreserve))
        .shader_denorm_preserve_float64(has(Capability::DenormPreserve))
        .shader_rounding_mode_rte_float16(has(Capability::RoundingModeRTE))
        .shader_rounding_mode_rte_float32(has(Capability::RoundingModeRTE))
        .shader_rounding_mode_rte_float64(has(Capability::RoundingModeRTE))
}

fn gate_of(capability: Capability) -> Option<&'static Gate> {
    CAPABILITIES.iter().find(|(listed, _)| *listed == capability).map(|(_, gate)| gate)
}

pub fn check_capability(number: u32, enabled: &BTreeSet<String>) -> Result<Capability> {
    let capability = Capability::from_u32(number).ok_or_else(|| Error::Unsupported(format!("capability {number}")))?;
    let gate = gate_of(capability).ok_or_else(|| Error::Unsupported(format!("the capability {capability:?}")))?;
    gate.warn_if_closed(format_args!("the capability {capability:?}"), enabled);
    Ok(capability)
}

pub fn check_extension(name: &str, enabled: &BTreeSet<String>) -> Result<()> {
    let listed = EXTENSIONS.iter().find(|(listed, _)| *listed == name);
    let (_, gate) = listed.ok_or_else(|| Error::Unsupported(format!("the extension {name}")))?;
    gate.warn_if_closed(format_args!("the extension {name}"), enabled);
    Ok(())
}
