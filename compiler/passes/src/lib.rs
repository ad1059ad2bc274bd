//! The passes over the IR, one to a file. The compiler's `pipeline` lists the order that they run in.

pub mod lanes;
pub mod legalize;
pub mod lower_aliasing;
pub mod lower_barriers;
pub mod lower_locals;
pub mod lower_loop_polls;
pub mod opt_combine;
pub mod opt_control;
pub mod opt_dead;
pub mod opt_fuse;
pub mod opt_interior;
pub mod opt_loop_tails;
pub mod opt_params;
pub mod opt_small_arrays;
pub mod opt_ssa;
pub mod opt_unroll;
pub mod schedule;
