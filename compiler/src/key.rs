//! What machine code is made from.

use scoria_fixed_function::Known;
use scoria_fixed_function::stage::KernelSource;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BackEnd {
    Cranelift,
    Wide(scoria_x86::Target),
}

#[derive(Clone, Hash)]
pub enum Tier {
    /// Quick to make, and right for any state.
    General,
    /// Optimised further, and only for state that agrees with what is known.
    Hot(Known),
}

/// Under one [`Compiler`](crate::Compiler), equal keys give equal code.
#[derive(Clone, Hash)]
pub struct Key {
    pub source: Arc<KernelSource>,
    pub tier: Tier,
    pub lanes: u32,
    pub back_end: BackEnd,
}
