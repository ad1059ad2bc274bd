//! The products of cooperative matrices that shaders may ask for.

use crate::ffi::enumerate_into;
use ash::vk::{self, ComponentTypeKHR as Component};
use scoria_compiler::spirv::MATRIX_SIDES;

/// The type of the factors, and that of the sum.
const PRODUCTS: [(Component, Component); 5] = [
    (Component::FLOAT16, Component::FLOAT32),
    (Component::FLOAT16, Component::FLOAT16),
    (Component::FLOAT32, Component::FLOAT32),
    (Component::SINT8, Component::SINT32),
    (Component::UINT8, Component::UINT32),
];

/// Programs take the first that suits them, so the larger side, which is the faster, comes first.
pub unsafe fn list(count: *mut u32, out: *mut vk::CooperativeMatrixPropertiesKHR) -> vk::Result {
    let products = MATRIX_SIDES.into_iter().flat_map(|side| PRODUCTS.map(|types| (side, types)));
    enumerate_into(products, count, out, |place, (side, (factors, sum))| {
        *place = vk::CooperativeMatrixPropertiesKHR {
            p_next: place.p_next,
            m_size: side,
            n_size: side,
            k_size: side,
            a_type: factors,
            b_type: factors,
            c_type: sum,
            result_type: sum,
            scope: vk::ScopeKHR::SUBGROUP,
            ..Default::default()
        }
    })
}
