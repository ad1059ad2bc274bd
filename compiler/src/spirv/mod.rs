//! Reads SPIR-V into the IR.
//!
//! Calls are inlined and aggregates are split into scalars. A module may be damaged in any way: the result is then an
//! error, or code that stays inside its resources. [`limits`] bounds the time and the memory that a module can take.

mod address;
mod builtin;
pub mod capabilities;
mod cfg;
mod composite;
mod control;
mod convert;
mod entry;
mod float;
mod gcn;
mod globals;
mod glsl;
mod image;
mod instruction;
mod integer;
mod interface;
mod layout;
pub mod limits;
mod linear;
mod memory;
mod module;
mod pack;
mod place;
mod slots;
mod subgroup;
mod table;
mod translator;
mod types;
mod variable_pointer;

use crate::abi::SUBGROUP_SIZE;
use crate::ir::Builder;
use crate::shader::{Shader, Source};
use crate::{Options, Result};

/// An [`Error::Invalid`](crate::Error::Invalid) with this message.
macro_rules! invalid {
    ($($message:tt)*) => { $crate::Error::Invalid(format!($($message)*)) };
}

/// An [`Error::Unsupported`](crate::Error::Unsupported) with this message.
macro_rules! unsupported {
    ($($message:tt)*) => { $crate::Error::Unsupported(format!($($message)*)) };
}

/// Refuses the module as invalid unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err($crate::spirv::invalid!($($message)*));
        }
    };
}

use {ensure, invalid, unsupported};

/// The code of one entry point, not yet verified or optimised.
pub fn translate(source: &Source, options: &Options) -> Result<Shader> {
    let module = module::Module::parse(source.words)?;
    let b = Builder::new(SUBGROUP_SIZE);
    let info = translator::Translator::new(&b, &module, source, options).run()?;
    Ok(Shader { function: b.finish(), info })
}
