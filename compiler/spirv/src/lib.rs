//! Reads SPIR-V into the IR.
//!
//! Aggregates are split into scalars, and most calls are inlined. A module may be damaged in any way: the result is then an
//! error, or code that stays inside its resources. [`limits`] bounds the time and the memory that a module can take.

mod address;
mod builtin;
pub mod capabilities;
mod cfg;
mod composite;
mod control;
mod convert;
mod cooperative;
mod entry;
mod float;
mod gcn;
mod globals;
mod glsl;
mod handle;
mod image;
mod instruction;
mod integer;
mod interface;
mod layout;
pub mod limits;
mod linear;
mod memory;
mod mesh;
mod module;
mod pack;
mod place;
mod ray_pipeline;
mod ray_query;
mod ray_state;
mod slots;
mod source;
mod subgroup;
mod subroutine;
mod table;
mod translator;
mod types;
mod variable_pointer;

pub use cooperative::MATRIX_SIDES;
use rspirv::spirv::Op;
use scoria_abi::SUBGROUP_SIZES;
use scoria_ir::shader::ShaderInfo;
use scoria_ir::{Builder, Function, Result};
pub use source::{Source, TranslationOptions, most_nesting};

/// An [`Error::Invalid`](scoria_ir::Error::Invalid) with this message.
macro_rules! invalid {
    ($($message:tt)*) => { scoria_ir::Error::Invalid(format!($($message)*)) };
}

/// An [`Error::Unsupported`](scoria_ir::Error::Unsupported) with this message.
macro_rules! unsupported {
    ($($message:tt)*) => { scoria_ir::Error::Unsupported(format!($($message)*)) };
}

/// Refuses the module as invalid unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err($crate::invalid!($($message)*));
        }
    };
}

use {ensure, invalid, unsupported};

/// The code of one entry point, not yet verified or optimised.
pub struct Translation {
    pub function: Function,
    pub subroutines: Vec<Function>,
    pub info: ShaderInfo,
}

pub fn translate(source: &Source, options: &TranslationOptions) -> Result<Translation> {
    let module = module::Module::parse(source.words)?;
    let b = Builder::new(source.subgroup_lanes());
    let (info, subroutines) = translator::Translator::new(&b, &module, source, options).run()?;
    // A matrix needs every lane of its subgroup, and programs assume that a CPU's subgroup is the smallest.
    let is_short = info.workgroup_size.iter().product::<u32>() < b.lanes() && b.lanes() > *SUBGROUP_SIZES.start();
    if is_short && module.globals.iter().any(|inst| inst.op == Op::TypeCooperativeMatrixKHR) {
        return translate(&Source { subgroup_size: *SUBGROUP_SIZES.start(), ..*source }, options);
    }
    Ok(Translation { function: b.finish(), subroutines, info })
}
