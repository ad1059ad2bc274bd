//! The two functions of the compiler: from a module to a shader, and from a key to code.

use crate::key::{BackEnd, Key, Tier};
use crate::options::{Isa, Options};
use crate::pipeline::{self, PassContext};
use scoria_abi::Code;
use scoria_cranelift::{CodeGenerator, Cpu};
use scoria_fixed_function::stage::{KernelSource, subroutine};
use scoria_fixed_function::{Known, StateReads};
use scoria_ir::shader::ShaderParts;
use scoria_ir::{Digest, Error, Function, Op, Phase, Result, Scoping, verify};
use scoria_passes::legalize::Capabilities;
use scoria_spirv::{Source, Translation};
use scoria_x86::Target;
use serde::{Deserialize, Serialize};
use std::hash::Hash;
use std::sync::Arc;

/// The most memory that a kernel may take on each thread, for private arrays and workgroup memory.
const MOST_SCRATCH_BYTES: u64 = 256 << 20;

/// All that a key compiles to.
#[derive(Serialize, Deserialize)]
pub struct KernelBinary {
    pub code: Code,
    pub subroutines: Vec<Code>,
    /// What hot code could be specialised on.
    pub reads: StateReads,
    /// About how many instructions the source has.
    pub cost: usize,
}

pub struct Compiler {
    options: Options,
    cranelift: CodeGenerator,
    hot_back_end: BackEnd,
}

impl Compiler {
    pub fn new(options: Options) -> Result<Compiler> {
        let cranelift = CodeGenerator::new(if options.isa == Isa::Baseline { Cpu::Baseline } else { Cpu::Native })?;
        let hot_back_end = match (Target::native(), options.isa) {
            (None, _) | (_, Isa::Baseline) => BackEnd::Cranelift,
            (Some(Target::Avx512 { gathers, permutes_bytes }), Isa::Avx512) => {
                BackEnd::Wide(Target::Avx512 { gathers: gathers && !options.avoids_gathers, permutes_bytes })
            }
            _ => BackEnd::Wide(Target::Avx2),
        };
        Ok(Compiler { options, cranelift, hot_back_end })
    }

    /// Tells this build and CPU from those whose code it cannot take.
    pub fn fingerprint() -> Digest {
        let cpu = CodeGenerator::new(Cpu::Native).map(|target| target.description()).ok();
        Digest::of(&(env!("SCORIA_SOURCE_DIGEST"), cpu))
    }

    pub fn options(&self) -> &Options {
        &self.options
    }

    /// Names what this compiler makes of a [`Source`] or a [`Key`].
    pub fn digest(&self, input: &impl Hash) -> Digest {
        Digest::of(&(input, self.options.spirv.check_bounds, self.options.cancellable, self.options.isa))
    }

    pub fn key(&self, source: &Arc<KernelSource>, tier: Tier) -> Key {
        let (back_end, lanes) = match (&tier, self.hot_back_end) {
            (Tier::General, _) => (BackEnd::Cranelift, source.lanes.general),
            (_, BackEnd::Cranelift) => (BackEnd::Cranelift, source.lanes.narrow),
            (_, BackEnd::Wide(target @ Target::Avx512 { .. })) if source.lanes.widest as usize >= target.lanes() => {
                (self.hot_back_end, source.lanes.widest)
            }
            (_, BackEnd::Wide(_)) => (BackEnd::Wide(Target::Avx2), source.lanes.wide),
        };
        Key { source: source.clone(), tier, lanes, back_end }
    }

    /// Whatever changes a shader's results happens here, so that all its kernels give the same bits.
    pub fn translate(&self, source: &Source) -> Result<ShaderParts> {
        let options = &self.options;
        let name = format!("{:?} shader", source.stage);
        let Translation { mut function, mut subroutines, info } =
            options.timed(&name, "reading", || scoria_spirv::translate(source, &options.spirv))?;
        let writes = subroutines.iter().chain([&function]).any(|function| function.uses(Op::writes_resources));
        let nothing = Known::default();
        let mut sites = (0..=u16::MAX).cycle();
        // A subroutine may be called after any write of its shader.
        let all = subroutines.iter_mut().map(|subroutine| (subroutine, writes)).chain([(&mut function, false)]);
        for (function, follows_write) in all {
            verify(function, Phase::Translated, Scoping::Dominance).map_err(Error::Invalid)?;
            let context = PassContext { follows_write, ..self.context(&nothing, self.cranelift.capabilities()) };
            options.timed(&name, "optimising", || pipeline::run(pipeline::SHADER, function, &context))?;
            for def in function.values.values_mut() {
                if let Op::Image(_, site) = &mut def.op {
                    site.number = sites.next().unwrap_or_default();
                }
            }
        }
        let depth = subroutines.iter().chain([&function]).map(|function| function.body.depth()).max().unwrap_or(0);
        Ok(ShaderParts { depth, digest: self.digest(source), function, subroutines, info })
    }

    pub fn compile(&self, key: &Key) -> Result<KernelBinary> {
        let mut reads = StateReads::default();
        let mut cost = 0;
        let mut generate = |function: Function| {
            reads.add(&function);
            cost += function.cost(&function.body);
            self.generate(key, function)
        };
        let subroutines =
            key.source.subroutines().iter().map(|function| generate(subroutine::build(function, key.lanes)));
        let subroutines = subroutines.collect::<Result<_>>()?;
        let code = generate(key.source.build(key.lanes))?;
        Ok(KernelBinary { code, subroutines, reads, cost })
    }

    fn context<'a>(&'a self, known: &'a Known, target: Capabilities) -> PassContext<'a> {
        PassContext { options: &self.options, known, target, follows_write: false }
    }

    fn generate(&self, key: &Key, function: Function) -> Result<Code> {
        let options = &self.options;
        let name = format!("{} {}", if let Tier::General = key.tier { "general" } else { "hot" }, key.source.name);
        if options.also_aarch64 {
            let target = CodeGenerator::new(Cpu::Aarch64)?;
            let lowered = self.lower(key, function.clone(), target.capabilities())?;
            options.timed(&name, "aarch64 code generation", || target.compile(&lowered, options.dump_asm))?;
        }
        let target = match key.back_end {
            BackEnd::Cranelift => self.cranelift.capabilities(),
            BackEnd::Wide(target) => target.capabilities(),
        };
        let function = options.timed(&name, "passes", || self.lower(key, function, target))?;
        if options.dump_asm {
            eprintln!("; {name}\n{function}");
        }
        options.timed(&name, "code generation", || match key.back_end {
            BackEnd::Cranelift => self.cranelift.compile(&function, options.dump_asm),
            BackEnd::Wide(target) => scoria_x86::compile(&function, target, options.dump_asm),
        })
    }

    fn lower(&self, key: &Key, mut function: Function, target: Capabilities) -> Result<Function> {
        let nothing = Known::default();
        let mut context = self.context(&nothing, target);
        if let Tier::Hot(known) = &key.tier {
            context.known = known;
            pipeline::run(pipeline::HOT, &mut function, &context)?;
        }
        pipeline::run(pipeline::KERNEL, &mut function, &context)?;
        if function.scratch_bytes > MOST_SCRATCH_BYTES {
            return Err(Error::TooLarge(format!(
                "a workgroup's private variables take over {MOST_SCRATCH_BYTES} bytes"
            )));
        }
        Ok(function)
    }
}
