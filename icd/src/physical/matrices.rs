//! The products of cooperative matrices that shaders may ask for.

use crate::ffi::enumerate_into;
use ash::vk::{self, ComponentTypeKHR as Component};
use scoria_compiler::spirv::MATRIX_SIDE;

/// The type of the factors, and that of the sum. The translator takes halves and 8-bit integers too, but llama.cpp and
/// ncnn use those wherever they are on offer, and are faster without them.
const PRODUCTS: [(Component, Component); 1] = [(Component::FLOAT32, Component::FLOAT32)];

pub unsafe fn list(count: *mut u32, out: *mut vk::CooperativeMatrixPropertiesKHR) -> vk::Result {
    enumerate_into(PRODUCTS, count, out, |place, (factors, sum)| {
        *place = vk::CooperativeMatrixPropertiesKHR {
            p_next: place.p_next,
            m_size: MATRIX_SIDE,
            n_size: MATRIX_SIDE,
            k_size: MATRIX_SIDE,
            a_type: factors,
            b_type: factors,
            c_type: sum,
            result_type: sum,
            scope: vk::ScopeKHR::SUBGROUP,
            ..Default::default()
        }
    })
}
