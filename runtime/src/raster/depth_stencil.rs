//! A draw's depth bounds, stencil and depth tests, reduced to those that its attachments allow.

use crate::state::DynamicState;
use ash::vk;
use scoria_format::{Format, Numeric};

#[derive(Clone, Copy)]
pub struct DepthStencilState {
    pub depth: Option<vk::CompareOp>,
    pub writes_depth: bool,
    pub bounds: Option<[f32; 2]>,
    /// For back faces, then front faces.
    pub stencil: Option<[vk::StencilOpState; 2]>,
    /// The largest fixed-point depth. `None` for floats.
    pub scale: Option<f32>,
}

/// Which depths are in front.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DepthOrder {
    Less,
    Greater,
}

impl DepthStencilState {
    pub fn new(state: &DynamicState, depth_format: Option<&Format>, has_stencil: bool) -> DepthStencilState {
        let has_test = state.depth_test && depth_format.is_some();
        let fixed_point = depth_format.filter(|format| format.numeric == Numeric::Unorm);
        let [front, back] = state.stencil();
        DepthStencilState {
            depth: has_test.then_some(state.depth_compare),
            writes_depth: has_test && state.depth_write,
            bounds: (state.depth_bounds_test && depth_format.is_some()).then_some(state.depth_bounds),
            stencil: (state.stencil_test && has_stencil).then_some([back, front]),
            scale: fixed_point.and_then(|format| format.channels[0]).map(|channel| channel.ones() as f32),
        }
    }

    pub fn has_tests(&self) -> bool {
        self.reads_depth() || self.reads_stencil()
    }

    /// The comparison of the depth test, if that is the only test.
    pub fn depth_alone(&self) -> Option<vk::CompareOp> {
        self.depth.filter(|_| self.bounds.is_none() && self.stencil.is_none())
    }

    /// Whether the depth test fails every depth that lies behind the stored one, in this order.
    pub fn fails_behind(&self, order: DepthOrder) -> bool {
        use vk::CompareOp as Op;
        match self.depth {
            Some(Op::LESS | Op::LESS_OR_EQUAL) => order == DepthOrder::Less,
            Some(Op::GREATER | Op::GREATER_OR_EQUAL) => order == DepthOrder::Greater,
            op => op == Some(Op::EQUAL),
        }
    }

    pub fn reads_depth(&self) -> bool {
        self.depth.is_some() || self.bounds.is_some()
    }

    pub fn reads_stencil(&self) -> bool {
        self.stencil.is_some()
    }

    pub fn writes_stencil(&self) -> bool {
        self.stencil.iter().flatten().any(|face| {
            face.write_mask != 0 && [face.fail_op, face.pass_op, face.depth_fail_op] != [vk::StencilOp::KEEP; 3]
        })
    }

    /// A test that writes nothing, and fails only samples that these tests would fail to no effect, even after earlier
    /// fragments of the draw have been written.
    pub fn conservative_pretest(&self) -> Option<DepthStencilState> {
        let only_tightens = !self.writes_depth || self.depth != Some(vk::CompareOp::NOT_EQUAL);
        let conservative_pretest = DepthStencilState { writes_depth: false, bounds: None, stencil: None, ..*self };
        (self.depth.is_some() && only_tightens && !self.writes_stencil()).then_some(conservative_pretest)
    }
}
