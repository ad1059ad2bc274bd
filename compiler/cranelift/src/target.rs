//! The CPU that code is made for, and the calls into Cranelift.

use super::*;
use cranelift_codegen::isa::{self, CallConv, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{CodegenError, Context};
use scoria_ir::{Error, Result};
use scoria_passes::legalize::Capabilities;
use std::sync::OnceLock;

/// The host, the index of the service, and four operands.
pub const HOST_CALL_ARGUMENTS: usize = 6;
const KERNEL_ARGUMENTS: usize = ir::Argument::Host as usize + 1;

/// Extensions of x86-64 that change no result. AVX stays, since FMA needs it.
const OPTIONAL_EXTENSIONS: &[&str] = &[
    "has_avx2",
    "has_bmi1",
    "has_bmi2",
    "has_lzcnt",
    "has_avx512f",
    "has_avx512vl",
    "has_avx512dq",
    "has_avx512vbmi",
    "has_avx512bitalg",
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Cpu {
    #[default]
    Native,
    /// This CPU, without the optional extensions.
    Baseline,
    /// Code is made for 64-bit Arm, to check that it can be. It must not be run elsewhere.
    Aarch64,
}

pub struct CodeGenerator {
    pub(super) isa: OwnedTargetIsa,
    pub(super) is_x86: bool,
    /// Plain loads acquire, and plain stores release.
    pub(super) orders_memory: bool,
    trampoline: OnceLock<Result<Vec<u8>>>,
}

fn internal(error: impl std::fmt::Debug) -> Error {
    Error::Internal(format!("{error:?}"))
}

impl CodeGenerator {
    pub fn new(cpu: Cpu) -> Result<CodeGenerator> {
        let mut flags = settings::builder();
        // Our own passes have optimised already, and private arrays are not on the stack.
        let verify = if cfg!(debug_assertions) { "true" } else { "false" };
        for (name, value) in [
            ("opt_level", "none"),
            ("enable_verifier", verify),
            ("enable_probestack", "true"),
            ("probestack_strategy", "inline"),
            ("unwind_info", "false"),
        ] {
            flags.set(name, value).map_err(internal)?;
        }
        let mut builder = match cpu {
            Cpu::Aarch64 => isa::lookup_by_name("aarch64-unknown-linux-gnu").map_err(internal)?,
            _ => cranelift_native::builder().map_err(|why| Error::Unsupported(format!("this CPU: {why}")))?,
        };
        if cpu == Cpu::Baseline && cfg!(target_arch = "x86_64") {
            OPTIONAL_EXTENSIONS.iter().try_for_each(|name| builder.set(name, "false")).map_err(internal)?;
        }
        let isa = builder.finish(settings::Flags::new(flags)).map_err(internal)?;
        let is_x86 = isa.name() == "x64";
        Ok(CodeGenerator { isa, is_x86, orders_memory: is_x86, trampoline: OnceLock::new() })
    }

    /// Equal for targets whose code is interchangeable.
    pub fn description(&self) -> String {
        let flags: Vec<_> = self.isa.isa_flags().iter().map(ToString::to_string).collect();
        format!("{} {} {}", cranelift_codegen::VERSION, self.isa.name(), flags.join(" "))
    }

    pub fn capabilities(&self) -> Capabilities {
        if self.is_x86 { Capabilities::SSE } else { Capabilities::NEON }
    }

    /// Arm has none, and twice the registers in which to keep values instead.
    pub(super) fn has_memory_operands(&self) -> bool {
        self.is_x86
    }

    pub(super) fn has_fma(&self) -> bool {
        self.isa.has_native_fma()
    }

    fn signature(convention: CallConv, arguments: usize) -> clif::Signature {
        clif::Signature { params: vec![clif::AbiParam::new(types::I64); arguments], ..clif::Signature::new(convention) }
    }

    pub(super) fn kernel_signature(&self) -> clif::Signature {
        Self::signature(CallConv::SystemV, KERNEL_ARGUMENTS)
    }

    pub(super) fn trampoline_signature() -> clif::Signature {
        Self::signature(CallConv::PreserveAll, HOST_CALL_ARGUMENTS)
    }

    pub fn compile(&self, function: &Function, dump: bool) -> Result<Code> {
        let mut context = Context::new();
        let mut code = translate(function, self, &mut context.func);
        let uses = folding::prune(&mut context.func);
        if self.has_memory_operands() {
            folding::prepare(&mut context.func, &uses);
        }
        let mut append = |bytes: Vec<u8>| {
            let start = code.bytes.len().next_multiple_of(Code::ALIGNMENT);
            code.bytes.resize(start, 0);
            code.bytes.extend(bytes);
            start
        };
        code.entry = append(self.assemble(context, dump)?);
        // With its own copy, code from a cache runs without anything being compiled.
        if !code.services.is_empty() {
            code.trampoline = append(self.trampoline.get_or_init(|| self.compile_trampoline()).clone()?);
        }
        Ok(code)
    }

    /// Code that calls the host and keeps every register, so that a slow path costs the fast one nothing.
    fn compile_trampoline(&self) -> Result<Vec<u8>> {
        let mut context = Context::new();
        context.func.signature = Self::trampoline_signature();
        let callee = context.func.import_signature(Self::signature(CallConv::SystemV, HOST_CALL_ARGUMENTS));
        let entry = context.func.dfg.make_block();
        let args = [(); HOST_CALL_ARGUMENTS].map(|()| context.func.dfg.append_block_param(entry, types::I64));
        let mut cursor = FuncCursor::new(&mut context.func);
        cursor.insert_block(entry);
        let serve = cursor.ins().load(types::I64, FLAGS, args[0], offset_of!(Host, serve) as i32);
        cursor.ins().call_indirect(callee, serve, &args);
        cursor.ins().return_(&[]);
        self.assemble(context, false)
    }

    fn assemble(&self, mut context: Context, dump: bool) -> Result<Vec<u8>> {
        // `Context::compile` would first remove the block parameters that `folding` adds.
        context.verify_if(&*self.isa).map_err(internal)?;
        context.flowgraph();
        context.eliminate_unreachable_code(&*self.isa).map_err(internal)?;
        let compiled = self.isa.compile_function(
            &context.func,
            &context.domtree,
            &mut Default::default(),
            dump,
            &mut Default::default(),
        );
        let compiled = compiled.map_err(|error| match error {
            CodegenError::CodeTooLarge | CodegenError::ImplLimitExceeded => Error::TooLarge("the machine code".into()),
            other => internal(other),
        })?;
        compiled.vcode.iter().for_each(|assembly| eprintln!("{assembly}"));
        let compiled = compiled.apply_params(&context.func.params);
        if !compiled.buffer.relocs().is_empty() {
            return Err(Error::Internal("the code calls a library".into()));
        }
        Ok(compiled.buffer.data().to_vec())
    }
}
