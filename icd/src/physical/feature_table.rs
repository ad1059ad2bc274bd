//! Every feature that we know, in the order of the structures that hold it.
//!
//! `+` marks a feature that the device has and `-` one that it lacks. For `?`, the translator's table decides.
//! A feature with `~` needs sparse resources, which not every system can give.

use crate::headers::{self as vk, TaggedStructure};

#[derive(Clone, Copy)]
pub enum Support {
    Yes,
    No,
    Translator,
}

pub struct Feature {
    /// As the specification spells it.
    pub name: &'static str,
    pub support: Support,
}

/// A run of features, and the structure, if any, that holds that run and nothing else.
struct FeatureRow {
    structure: Option<vk::StructureType>,
    features: &'static [Feature],
}

macro_rules! rows {
    (@support +) => { Support::Yes };
    (@support -) => { Support::No };
    (@support ~) => { const { if scoria_os::CAN_ALIAS_PAGES { Support::Yes } else { Support::No } } };
    (@support ?) => { Support::Translator };
    (@structure $features:ident) => { None };
    (@structure $features:ident $structure:ident) => {{
        assert!(size_of::<vk::$structure>() == structure_bytes($features.len()));
        Some(vk::$structure::STRUCTURE_TYPE)
    }};
    ($([$($structure:ident)?] { $($mark:tt $name:ident)* })*) => {
        &[$({
            let features = &[$(Feature { name: stringify!($name), support: rows!(@support $mark) }),*];
            FeatureRow { structure: rows!(@structure features $($structure)?), features }
        }),*]
    };
}

const fn structure_bytes(features: usize) -> usize {
    (size_of::<vk::BaseOutStructure>() + features * size_of::<vk::Bool32>()).next_multiple_of(align_of::<usize>())
}

const VULKAN_1_0: &[FeatureRow] = rows! {
    [] {
        +robustBufferAccess +fullDrawIndexUint32 +imageCubeArray +independentBlend +geometryShader +tessellationShader
        +sampleRateShading +dualSrcBlend +logicOp +multiDrawIndirect +drawIndirectFirstInstance +depthClamp
        +depthBiasClamp +fillModeNonSolid +depthBounds +wideLines +largePoints +alphaToOne +multiViewport
        +samplerAnisotropy +textureCompressionETC2 +textureCompressionASTC_LDR +textureCompressionBC
        +occlusionQueryPrecise +pipelineStatisticsQuery +vertexPipelineStoresAndAtomics +fragmentStoresAndAtomics
        +shaderTessellationAndGeometryPointSize +shaderImageGatherExtended +shaderStorageImageExtendedFormats
        +shaderStorageImageMultisample +shaderStorageImageReadWithoutFormat +shaderStorageImageWriteWithoutFormat
        ?shaderUniformBufferArrayDynamicIndexing ?shaderSampledImageArrayDynamicIndexing
        ?shaderStorageBufferArrayDynamicIndexing ?shaderStorageImageArrayDynamicIndexing +shaderClipDistance
        +shaderCullDistance ?shaderFloat64 ?shaderInt64 ?shaderInt16 ~shaderResourceResidency +shaderResourceMinLod
        ~sparseBinding ~sparseResidencyBuffer ~sparseResidencyImage2D ~sparseResidencyImage3D -sparseResidency2Samples
        -sparseResidency4Samples -sparseResidency8Samples -sparseResidency16Samples ~sparseResidencyAliased
        +variableMultisampleRate +inheritedQueries
    }
};

const VULKAN_1_1: &[FeatureRow] = rows! {
    [PhysicalDevice16BitStorageFeatures] {
        ?storageBuffer16BitAccess ?uniformAndStorageBuffer16BitAccess ?storagePushConstant16 ?storageInputOutput16
    }
    [PhysicalDeviceMultiviewFeatures] { +multiview +multiviewGeometryShader +multiviewTessellationShader }
    [PhysicalDeviceVariablePointersFeatures] { ?variablePointersStorageBuffer ?variablePointers }
    [PhysicalDeviceProtectedMemoryFeatures] { -protectedMemory }
    [PhysicalDeviceSamplerYcbcrConversionFeatures] { +samplerYcbcrConversion }
    [PhysicalDeviceShaderDrawParametersFeatures] { +shaderDrawParameters }
};

const VULKAN_1_2: &[FeatureRow] = rows! {
    [] { +samplerMirrorClampToEdge +drawIndirectCount }
    [PhysicalDevice8BitStorageFeatures] {
        ?storageBuffer8BitAccess ?uniformAndStorageBuffer8BitAccess ?storagePushConstant8
    }
    [PhysicalDeviceShaderAtomicInt64Features] { ?shaderBufferInt64Atomics ?shaderSharedInt64Atomics }
    [PhysicalDeviceShaderFloat16Int8Features] { ?shaderFloat16 ?shaderInt8 }
    [] { +descriptorIndexing }
    [PhysicalDeviceDescriptorIndexingFeatures] {
        ?shaderInputAttachmentArrayDynamicIndexing ?shaderUniformTexelBufferArrayDynamicIndexing
        ?shaderStorageTexelBufferArrayDynamicIndexing ?shaderUniformBufferArrayNonUniformIndexing
        ?shaderSampledImageArrayNonUniformIndexing ?shaderStorageBufferArrayNonUniformIndexing
        ?shaderStorageImageArrayNonUniformIndexing ?shaderInputAttachmentArrayNonUniformIndexing
        ?shaderUniformTexelBufferArrayNonUniformIndexing ?shaderStorageTexelBufferArrayNonUniformIndexing
        +descriptorBindingUniformBufferUpdateAfterBind +descriptorBindingSampledImageUpdateAfterBind
        +descriptorBindingStorageImageUpdateAfterBind +descriptorBindingStorageBufferUpdateAfterBind
        +descriptorBindingUniformTexelBufferUpdateAfterBind +descriptorBindingStorageTexelBufferUpdateAfterBind
        +descriptorBindingUpdateUnusedWhilePending +descriptorBindingPartiallyBound
        +descriptorBindingVariableDescriptorCount +runtimeDescriptorArray
    }
    [] { +samplerFilterMinmax }
    [PhysicalDeviceScalarBlockLayoutFeatures] { +scalarBlockLayout }
    [PhysicalDeviceImagelessFramebufferFeatures] { +imagelessFramebuffer }
    [PhysicalDeviceUniformBufferStandardLayoutFeatures] { +uniformBufferStandardLayout }
    [PhysicalDeviceShaderSubgroupExtendedTypesFeatures] { ?shaderSubgroupExtendedTypes }
    [PhysicalDeviceSeparateDepthStencilLayoutsFeatures] { +separateDepthStencilLayouts }
    [PhysicalDeviceHostQueryResetFeatures] { +hostQueryReset }
    [PhysicalDeviceTimelineSemaphoreFeatures] { +timelineSemaphore }
    [PhysicalDeviceBufferDeviceAddressFeatures] {
        +bufferDeviceAddress -bufferDeviceAddressCaptureReplay -bufferDeviceAddressMultiDevice
    }
    [PhysicalDeviceVulkanMemoryModelFeatures] {
        ?vulkanMemoryModel ?vulkanMemoryModelDeviceScope ?vulkanMemoryModelAvailabilityVisibilityChains
    }
    [] { +shaderOutputViewportIndex +shaderOutputLayer +subgroupBroadcastDynamicId }
};

const VULKAN_1_3: &[FeatureRow] = rows! {
    [PhysicalDeviceImageRobustnessFeatures] { +robustImageAccess }
    [PhysicalDeviceInlineUniformBlockFeatures] {
        +inlineUniformBlock +descriptorBindingInlineUniformBlockUpdateAfterBind
    }
    [PhysicalDevicePipelineCreationCacheControlFeatures] { +pipelineCreationCacheControl }
    [PhysicalDevicePrivateDataFeatures] { +privateData }
    [PhysicalDeviceShaderDemoteToHelperInvocationFeatures] { ?shaderDemoteToHelperInvocation }
    [PhysicalDeviceShaderTerminateInvocationFeatures] { ?shaderTerminateInvocation }
    [PhysicalDeviceSubgroupSizeControlFeatures] { +subgroupSizeControl +computeFullSubgroups }
    [PhysicalDeviceSynchronization2Features] { +synchronization2 }
    [PhysicalDeviceTextureCompressionASTCHDRFeatures] { -textureCompressionASTC_HDR }
    [PhysicalDeviceZeroInitializeWorkgroupMemoryFeatures] { ?shaderZeroInitializeWorkgroupMemory }
    [PhysicalDeviceDynamicRenderingFeatures] { +dynamicRendering }
    [PhysicalDeviceShaderIntegerDotProductFeatures] { ?shaderIntegerDotProduct }
    [PhysicalDeviceMaintenance4Features] { +maintenance4 }
};

const VULKAN_1_4: &[FeatureRow] = rows! {
    [PhysicalDeviceGlobalPriorityQueryFeaturesKHR] { +globalPriorityQuery }
    [PhysicalDeviceShaderSubgroupRotateFeaturesKHR] { ?shaderSubgroupRotate ?shaderSubgroupRotateClustered }
    [PhysicalDeviceShaderFloatControls2FeaturesKHR] { ?shaderFloatControls2 }
    [PhysicalDeviceShaderExpectAssumeFeaturesKHR] { ?shaderExpectAssume }
    [PhysicalDeviceLineRasterizationFeaturesKHR] {
        +rectangularLines +bresenhamLines +smoothLines +stippledRectangularLines +stippledBresenhamLines
        +stippledSmoothLines
    }
    [PhysicalDeviceVertexAttributeDivisorFeaturesKHR] {
        +vertexAttributeInstanceRateDivisor +vertexAttributeInstanceRateZeroDivisor
    }
    [PhysicalDeviceIndexTypeUint8FeaturesKHR] { +indexTypeUint8 }
    [PhysicalDeviceDynamicRenderingLocalReadFeaturesKHR] { +dynamicRenderingLocalRead }
    [PhysicalDeviceMaintenance5FeaturesKHR] { +maintenance5 }
    [PhysicalDeviceMaintenance6FeaturesKHR] { +maintenance6 }
    [PhysicalDevicePipelineProtectedAccessFeaturesEXT] { +pipelineProtectedAccess }
    [PhysicalDevicePipelineRobustnessFeaturesEXT] { +pipelineRobustness }
    [PhysicalDeviceHostImageCopyFeaturesEXT] { +hostImageCopy }
    [] { +pushDescriptor }
};

const EXTENSIONS: &[FeatureRow] = rows! {
    [PhysicalDevice4444FormatsFeaturesEXT] { +formatA4R4G4B4 +formatA4B4G4R4 }
    [PhysicalDeviceAccelerationStructureFeaturesKHR] {
        +accelerationStructure -accelerationStructureCaptureReplay +accelerationStructureIndirectBuild
        +accelerationStructureHostCommands +descriptorBindingAccelerationStructureUpdateAfterBind
    }
    [PhysicalDeviceAttachmentFeedbackLoopLayoutFeaturesEXT] { +attachmentFeedbackLoopLayout }
    [PhysicalDeviceBlendOperationAdvancedFeaturesEXT] { +advancedBlendCoherentOperations }
    [PhysicalDeviceBorderColorSwizzleFeaturesEXT] { +borderColorSwizzle +borderColorSwizzleFromImage }
    [PhysicalDeviceColorWriteEnableFeaturesEXT] { +colorWriteEnable }
    [PhysicalDeviceComputeShaderDerivativesFeaturesNV] { ?computeDerivativeGroupQuads ?computeDerivativeGroupLinear }
    [PhysicalDeviceConditionalRenderingFeaturesEXT] { +conditionalRendering +inheritedConditionalRendering }
    [PhysicalDeviceCooperativeMatrixFeaturesKHR] { ?cooperativeMatrix ?cooperativeMatrixRobustBufferAccess }
    [PhysicalDeviceCopyMemoryIndirectFeaturesKHR] { +indirectMemoryCopy +indirectMemoryToImageCopy }
    [PhysicalDeviceCustomBorderColorFeaturesEXT] { +customBorderColors +customBorderColorWithoutFormat }
    [PhysicalDeviceDepthBiasControlFeaturesEXT] {
        +depthBiasControl +leastRepresentableValueForceUnormRepresentation +floatRepresentation +depthBiasExact
    }
    [PhysicalDeviceDepthClampZeroOneFeaturesEXT] { +depthClampZeroOne }
    [PhysicalDeviceDepthClipControlFeaturesEXT] { +depthClipControl }
    [PhysicalDeviceDepthClipEnableFeaturesEXT] { +depthClipEnable }
    [PhysicalDeviceDescriptorBufferFeaturesEXT] {
        +descriptorBuffer -descriptorBufferCaptureReplay +descriptorBufferImageLayoutIgnored
        +descriptorBufferPushDescriptors
    }
    [PhysicalDeviceDeviceGeneratedCommandsFeaturesEXT] { +deviceGeneratedCommands +dynamicGeneratedPipelineLayout }
    [PhysicalDeviceDynamicRenderingUnusedAttachmentsFeaturesEXT] { +dynamicRenderingUnusedAttachments }
    [PhysicalDeviceExtendedDynamicStateFeaturesEXT] { +extendedDynamicState }
    [PhysicalDeviceExtendedDynamicState2FeaturesEXT] {
        +extendedDynamicState2 +extendedDynamicState2LogicOp +extendedDynamicState2PatchControlPoints
    }
    [PhysicalDeviceExtendedDynamicState3FeaturesEXT] {
        +extendedDynamicState3TessellationDomainOrigin +extendedDynamicState3DepthClampEnable
        +extendedDynamicState3PolygonMode +extendedDynamicState3RasterizationSamples +extendedDynamicState3SampleMask
        +extendedDynamicState3AlphaToCoverageEnable +extendedDynamicState3AlphaToOneEnable
        +extendedDynamicState3LogicOpEnable +extendedDynamicState3ColorBlendEnable
        +extendedDynamicState3ColorBlendEquation +extendedDynamicState3ColorWriteMask
        +extendedDynamicState3RasterizationStream -extendedDynamicState3ConservativeRasterizationMode
        -extendedDynamicState3ExtraPrimitiveOverestimationSize +extendedDynamicState3DepthClipEnable
        +extendedDynamicState3SampleLocationsEnable +extendedDynamicState3ColorBlendAdvanced
        +extendedDynamicState3ProvokingVertexMode +extendedDynamicState3LineRasterizationMode
        +extendedDynamicState3LineStippleEnable +extendedDynamicState3DepthClipNegativeOneToOne
        -extendedDynamicState3ViewportWScalingEnable -extendedDynamicState3ViewportSwizzle
        -extendedDynamicState3CoverageToColorEnable -extendedDynamicState3CoverageToColorLocation
        -extendedDynamicState3CoverageModulationMode -extendedDynamicState3CoverageModulationTableEnable
        -extendedDynamicState3CoverageModulationTable -extendedDynamicState3CoverageReductionMode
        -extendedDynamicState3RepresentativeFragmentTestEnable -extendedDynamicState3ShadingRateImageEnable
    }
    [PhysicalDeviceAttachmentFeedbackLoopDynamicStateFeaturesEXT] { +attachmentFeedbackLoopDynamicState }
    [PhysicalDeviceGraphicsPipelineLibraryFeaturesEXT] { +graphicsPipelineLibrary }
    [PhysicalDeviceShaderObjectFeaturesEXT] { +shaderObject }
    [PhysicalDeviceVertexInputDynamicStateFeaturesEXT] { +vertexInputDynamicState }
    [PhysicalDeviceFragmentShaderInterlockFeaturesEXT] {
        +fragmentShaderSampleInterlock +fragmentShaderPixelInterlock -fragmentShaderShadingRateInterlock
    }
    [PhysicalDeviceImage2DViewOf3DFeaturesEXT] { +image2DViewOf3D +sampler2DViewOf3D }
    [PhysicalDeviceImageSlicedViewOf3DFeaturesEXT] { +imageSlicedViewOf3D }
    [PhysicalDeviceImageViewMinLodFeaturesEXT] { +minLod }
    [PhysicalDeviceLegacyVertexAttributesFeaturesEXT] { +legacyVertexAttributes }
    [PhysicalDeviceMaintenance10FeaturesKHR] { +maintenance10 }
    [PhysicalDeviceMaintenance11FeaturesKHR] { +maintenance11 }
    [PhysicalDeviceMaintenance7FeaturesKHR] { +maintenance7 }
    [PhysicalDeviceMaintenance8FeaturesKHR] { +maintenance8 }
    [PhysicalDeviceMaintenance9FeaturesKHR] { +maintenance9 }
    [PhysicalDeviceMemoryPriorityFeaturesEXT] { +memoryPriority }
    [PhysicalDeviceMeshShaderFeaturesEXT] {
        +taskShader +meshShader +multiviewMeshShader -primitiveFragmentShadingRateMeshShader +meshShaderQueries
    }
    [PhysicalDeviceMultiDrawFeaturesEXT] { +multiDraw }
    [PhysicalDeviceMultisampledRenderToSingleSampledFeaturesEXT] { +multisampledRenderToSingleSampled }
    [PhysicalDeviceMultisampledRenderToSwapchainFeaturesEXT] { +multisampledRenderToSwapchain }
    [PhysicalDeviceMutableDescriptorTypeFeaturesEXT] { +mutableDescriptorType }
    [PhysicalDeviceNestedCommandBufferFeaturesEXT] {
        +nestedCommandBuffer +nestedCommandBufferRendering +nestedCommandBufferSimultaneousUse
    }
    [PhysicalDeviceNonSeamlessCubeMapFeaturesEXT] { +nonSeamlessCubeMap }
    [PhysicalDevicePageableDeviceLocalMemoryFeaturesEXT] { +pageableDeviceLocalMemory }
    [PhysicalDevicePipelineLibraryGroupHandlesFeaturesEXT] { +pipelineLibraryGroupHandles }
    [PhysicalDevicePrimitiveRestartIndexFeaturesEXT] { +primitiveRestartIndex }
    [PhysicalDevicePrimitiveTopologyListRestartFeaturesEXT] {
        +primitiveTopologyListRestart +primitiveTopologyPatchListRestart
    }
    [PhysicalDevicePrimitivesGeneratedQueryFeaturesEXT] {
        +primitivesGeneratedQuery +primitivesGeneratedQueryWithRasterizerDiscard
        +primitivesGeneratedQueryWithNonZeroStreams
    }
    [PhysicalDeviceProvokingVertexFeaturesEXT] { +provokingVertexLast +transformFeedbackPreservesProvokingVertex }
    [PhysicalDeviceRasterizationOrderAttachmentAccessFeaturesEXT] {
        +rasterizationOrderColorAttachmentAccess +rasterizationOrderDepthAttachmentAccess
        +rasterizationOrderStencilAttachmentAccess
    }
    [PhysicalDeviceRayQueryFeaturesKHR] { +rayQuery }
    [PhysicalDeviceRayTracingMaintenance1FeaturesKHR] { +rayTracingMaintenance1 +rayTracingPipelineTraceRaysIndirect2 }
    [PhysicalDeviceRayTracingPipelineFeaturesKHR] {
        +rayTracingPipeline -rayTracingPipelineShaderGroupHandleCaptureReplay
        -rayTracingPipelineShaderGroupHandleCaptureReplayMixed +rayTracingPipelineTraceRaysIndirect
        +rayTraversalPrimitiveCulling
    }
    [PhysicalDeviceRayTracingPositionFetchFeaturesKHR] { +rayTracingPositionFetch }
    [PhysicalDeviceRobustness2FeaturesEXT] { +robustBufferAccess2 +robustImageAccess2 +nullDescriptor }
    [PhysicalDeviceShaderAtomicFloat2FeaturesEXT] {
        ?shaderBufferFloat16Atomics ?shaderBufferFloat16AtomicAdd ?shaderBufferFloat16AtomicMinMax
        ?shaderBufferFloat32AtomicMinMax ?shaderBufferFloat64AtomicMinMax ?shaderSharedFloat16Atomics
        ?shaderSharedFloat16AtomicAdd ?shaderSharedFloat16AtomicMinMax ?shaderSharedFloat32AtomicMinMax
        ?shaderSharedFloat64AtomicMinMax ?shaderImageFloat32AtomicMinMax ~sparseImageFloat32AtomicMinMax
    }
    [PhysicalDeviceShaderAtomicFloatFeaturesEXT] {
        ?shaderBufferFloat32Atomics ?shaderBufferFloat32AtomicAdd ?shaderBufferFloat64Atomics
        ?shaderBufferFloat64AtomicAdd ?shaderSharedFloat32Atomics ?shaderSharedFloat32AtomicAdd
        ?shaderSharedFloat64Atomics ?shaderSharedFloat64AtomicAdd ?shaderImageFloat32Atomics
        ?shaderImageFloat32AtomicAdd ~sparseImageFloat32Atomics ~sparseImageFloat32AtomicAdd
    }
    [PhysicalDeviceShaderClockFeaturesKHR] { ?shaderSubgroupClock ?shaderDeviceClock }
    [PhysicalDeviceShaderImageAtomicInt64FeaturesEXT] { ?shaderImageInt64Atomics ~sparseImageInt64Atomics }
    [PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR] { ?shaderMaximalReconvergence }
    [PhysicalDeviceShaderQuadControlFeaturesKHR] { ?shaderQuadControl }
    [PhysicalDeviceShaderRelaxedExtendedInstructionFeaturesKHR] { ?shaderRelaxedExtendedInstruction }
    [PhysicalDeviceShaderReplicatedCompositesFeaturesEXT] { ?shaderReplicatedComposites }
    [PhysicalDeviceShaderSubgroupUniformControlFlowFeaturesKHR] { ?shaderSubgroupUniformControlFlow }
    [PhysicalDeviceSwapchainMaintenance1FeaturesEXT] { +swapchainMaintenance1 }
    [PhysicalDeviceTexelBufferAlignmentFeaturesEXT] { +texelBufferAlignment }
    [PhysicalDeviceTransformFeedbackFeaturesEXT] { +transformFeedback +geometryStreams }
    [PhysicalDeviceUnifiedImageLayoutsFeaturesKHR] { +unifiedImageLayouts -unifiedImageLayoutsVideo }
    [PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR] {
        ?workgroupMemoryExplicitLayout ?workgroupMemoryExplicitLayoutScalarBlockLayout
        ?workgroupMemoryExplicitLayout8BitAccess ?workgroupMemoryExplicitLayout16BitAccess
    }
    [PhysicalDeviceYcbcr2Plane444FormatsFeaturesEXT] { +ycbcr2plane444Formats }
    [PhysicalDeviceYcbcrImageArraysFeaturesEXT] { +ycbcrImageArrays }
    [PhysicalDeviceZeroInitializeDeviceMemoryFeaturesEXT] { +zeroInitializeDeviceMemory }
};

/// A title for each table, and the structure that holds all its rows in a run.
const TABLES: [(&str, Option<vk::StructureType>, &[FeatureRow]); 6] = [
    ("Vulkan 1.0", Some(vk::PhysicalDeviceFeatures2::STRUCTURE_TYPE), VULKAN_1_0),
    ("Vulkan 1.1", Some(vk::PhysicalDeviceVulkan11Features::STRUCTURE_TYPE), VULKAN_1_1),
    ("Vulkan 1.2", Some(vk::PhysicalDeviceVulkan12Features::STRUCTURE_TYPE), VULKAN_1_2),
    ("Vulkan 1.3", Some(vk::PhysicalDeviceVulkan13Features::STRUCTURE_TYPE), VULKAN_1_3),
    ("Vulkan 1.4", Some(vk::PhysicalDeviceVulkan14Features::STRUCTURE_TYPE), VULKAN_1_4),
    ("Extensions", None, EXTENSIONS),
];

/// The features of a structure, in the order of its members. There are none in a structure that we do not know.
pub fn members(structure: vk::StructureType) -> impl Iterator<Item = &'static Feature> {
    let rows = TABLES.iter().flat_map(move |(_, whole, rows)| {
        rows.iter().filter(move |row| *whole == Some(structure) || row.structure == Some(structure))
    });
    rows.flat_map(|row| row.features)
}

/// Each table's title and features.
#[cfg(test)]
pub fn tables() -> impl Iterator<Item = (&'static str, impl Iterator<Item = &'static Feature>)> {
    TABLES.iter().map(|(title, _, rows)| (*title, rows.iter().flat_map(|row| row.features)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::fmt::Debug;

    /// Compares our names with those that `ash` prints, which differ in case and underscores.
    fn check<T: Debug + Default>(structure: vk::StructureType) {
        let plain = |name: &str| name.replace('_', "").to_lowercase();
        let printed = format!("{:#?}", T::default());
        let booleans = printed.lines().filter_map(|line| line.trim().strip_suffix(": 0,"));
        let ours: Vec<_> = members(structure).map(|feature| plain(feature.name)).collect();
        assert_eq!(ours, booleans.map(plain).collect::<Vec<_>>());
    }

    #[test]
    fn the_rows_of_a_version_add_up_to_its_structure() {
        check::<vk::PhysicalDeviceFeatures>(vk::PhysicalDeviceFeatures2::STRUCTURE_TYPE);
        check::<vk::PhysicalDeviceVulkan11Features>(vk::PhysicalDeviceVulkan11Features::STRUCTURE_TYPE);
        check::<vk::PhysicalDeviceVulkan12Features>(vk::PhysicalDeviceVulkan12Features::STRUCTURE_TYPE);
        check::<vk::PhysicalDeviceVulkan13Features>(vk::PhysicalDeviceVulkan13Features::STRUCTURE_TYPE);
        let vulkan_1_4 = vk::PhysicalDeviceVulkan14Features::default();
        assert_eq!(members(vulkan_1_4.s_type).count(), vulkan_1_4.features.len());
    }
}
