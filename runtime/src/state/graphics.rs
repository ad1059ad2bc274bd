//! All the state of a pipeline or of a part of one, as one value that merges.

use super::fields::{DynamicState, FixedState};
use super::table::{Origin, mask_of};
use ash::vk::{self, GraphicsPipelineLibraryFlagsEXT as Parts};
use std::sync::Arc;

/// A bit for each field of a [`FixedState`], and for each of a [`DynamicState`].
#[derive(Clone, Copy, Debug, Default)]
struct StateMask {
    fixed: u64,
    values: u64,
}

impl StateMask {
    fn of(test: impl Fn(&Origin) -> bool) -> StateMask {
        StateMask { fixed: mask_of(FixedState::ORIGINS, &test), values: mask_of(DynamicState::ORIGINS, &test) }
    }

    fn of_parts(parts: Parts) -> StateMask {
        StateMask::of(|origin| parts.contains(origin.part))
    }

    fn add(&mut self, other: StateMask, within: StateMask) {
        self.fixed |= other.fixed & within.fixed;
        self.values |= other.values & within.values;
    }
}

#[derive(Clone, Debug, Default)]
pub struct GraphicsState {
    pub fixed: FixedState,
    /// Draws share these if commands change none of them.
    pub values: Arc<DynamicState>,
    /// The fields that commands set. What they hold here means nothing.
    dynamic: StateMask,
}

impl GraphicsState {
    /// Leaves to commands the fields of these parts that `states` cover.
    pub fn make_dynamic(&mut self, states: &[vk::DynamicState], parts: Parts) {
        let covered = StateMask::of(|origin| origin.dynamic.iter().any(|state| states.contains(state)));
        self.dynamic.add(covered, StateMask::of_parts(parts));
    }

    /// Takes all that another state says about these parts.
    pub fn merge(&mut self, other: &GraphicsState, parts: Parts) {
        let mask = StateMask::of_parts(parts);
        self.fixed.take(&other.fixed, mask.fixed);
        Arc::make_mut(&mut self.values).take(&other.values, mask.values);
        self.dynamic.add(other.dynamic, mask);
    }

    /// Whether any draw can have fragments.
    pub fn can_rasterize(&self) -> bool {
        let discard = StateMask::of(|origin| origin.dynamic == [vk::DynamicState::RASTERIZER_DISCARD_ENABLE]);
        !self.values.rasterizer_discard || self.dynamic.values & discard.values != 0
    }

    /// Whether all draws have the same [`FixedState`], whatever commands set.
    pub fn has_one_link(&self) -> bool {
        self.dynamic.fixed == 0
    }

    /// What a draw is linked for, after commands have set `commanded`.
    pub fn resolve_fixed(&self, commanded: &FixedState) -> FixedState {
        let mut fixed = self.fixed.clone();
        fixed.take(commanded, self.dynamic.fixed);
        fixed
    }

    /// What a draw reads, after commands have set `commanded`.
    pub fn resolve_values(&self, commanded: &DynamicState) -> Arc<DynamicState> {
        let mut values = self.values.clone();
        if self.dynamic.values != 0 {
            Arc::make_mut(&mut values).take(commanded, self.dynamic.values);
        }
        values
    }
}
