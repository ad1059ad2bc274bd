//! Splits a module into instructions, and indexes its decorations, strings and functions.

use super::{ensure, invalid, limits, unsupported};
use rspirv::spirv::{Decoration, MAGIC_NUMBER, Op};
use rustc_hash::FxHashMap;
use scoria_ir::{Error, Result};
use smallvec::SmallVec;
use std::ops::RangeInclusive;

pub type Id = u32;

const HEADER_WORDS: usize = 5;
const VERSIONS: RangeInclusive<u32> = 0x1_0000..=0x1_0600;

/// The operands of an instruction, which may be too few.
#[derive(Clone, Copy)]
pub struct Words<'a>(pub &'a [u32]);

impl<'a> Words<'a> {
    pub fn at(self, index: usize) -> Result<u32> {
        self.0.get(index).copied().ok_or_else(|| invalid!("an operand is missing"))
    }

    pub fn skip(self, count: usize) -> Words<'a> {
        Words(self.0.get(count..).unwrap_or_default())
    }

    /// An operand that is one of an enumeration.
    pub fn kind<T>(self, index: usize, decode: fn(u32) -> Option<T>) -> Result<T> {
        let word = self.at(index)?;
        let name = std::any::type_name::<T>().rsplit(':').next().unwrap_or_default();
        decode(word).ok_or_else(|| invalid!("{word} is no {name}"))
    }

    /// The string at the start, and the operands after it.
    pub fn string(self) -> Result<(&'a str, Words<'a>)> {
        let text = std::ffi::CStr::from_bytes_until_nul(bytemuck::cast_slice(self.0)).ok();
        let text = text.and_then(|text| text.to_str().ok()).ok_or_else(|| invalid!("a string is damaged"))?;
        Ok((text, self.skip(text.len() / 4 + 1)))
    }
}

#[derive(Clone, Copy)]
pub struct Inst<'a> {
    pub op: Op,
    pub words: Words<'a>,
}

impl Inst<'_> {
    /// Names the instruction in an error that it caused.
    pub fn blame(self, error: Error) -> Error {
        match error {
            Error::Invalid(why) => {
                invalid!("{why}, in Op{:?} {:?}", self.op, &self.words.0[..self.words.0.len().min(6)])
            }
            other => other,
        }
    }
}

/// The decorations of an ID or of a member, each with its first operand.
#[derive(Clone, Default)]
pub struct Decorations(SmallVec<[(Decoration, u32); 2]>);

impl Decorations {
    pub fn get(&self, decoration: Decoration) -> Option<u32> {
        self.0.iter().find(|(listed, _)| *listed == decoration).map(|&(_, operand)| operand)
    }

    pub fn iter(&self) -> impl Iterator<Item = (Decoration, u32)> {
        self.0.iter().copied()
    }

    pub fn has(&self, decoration: Decoration) -> bool {
        self.get(decoration).is_some()
    }
}

/// An ID, or one of its members.
type Decorated = (Id, Option<u32>);

#[derive(Default)]
pub struct Module<'a> {
    /// What stands outside functions, apart from decorations and strings.
    pub globals: Vec<Inst<'a>>,
    /// The instructions between each `OpFunction` and its end.
    pub functions: FxHashMap<Id, Vec<Inst<'a>>>,
    strings: FxHashMap<Id, Words<'a>>,
    decorations: FxHashMap<Decorated, Decorations>,
    decoration_count: usize,
    undecorated: Decorations,
}

impl<'a> Module<'a> {
    pub fn parse(words: &'a [u32]) -> Result<Module<'a>> {
        limits::MODULE_WORDS.check(words.len())?;
        let Some((&[MAGIC_NUMBER, version, _, bound, _], mut rest)) = words.split_first_chunk::<HEADER_WORDS>() else {
            return Err(invalid!("the header is missing"));
        };
        if !VERSIONS.contains(&version) {
            return Err(unsupported!("SPIR-V version {}.{}", version >> 16, version >> 8 & 0xff));
        }
        limits::ID_BOUND.check(bound as usize)?;
        let mut module = Module::default();
        let mut function = None;
        while let Some(&first) = rest.first() {
            let length = first as usize >> 16;
            let opcode = first & 0xffff;
            let operands = rest.get(1..length).ok_or_else(|| invalid!("an instruction has a wrong length"))?;
            let op = Op::from_u32(opcode).ok_or_else(|| unsupported!("the instruction with opcode {opcode}"))?;
            let inst = Inst { op, words: Words(operands) };
            match (op, &mut function) {
                (Op::Function, None) => function = Some((inst.words.at(1)?, Vec::new())),
                (Op::FunctionEnd, Some(_)) => module.functions.extend(function.take()),
                (_, Some((_, body))) => body.push(inst),
                (_, None) => module.add_global(inst).map_err(|error| inst.blame(error))?,
            }
            rest = &rest[length..];
        }
        ensure!(function.is_none(), "the module ends inside a function");
        Ok(module)
    }

    fn add_global(&mut self, inst: Inst<'a>) -> Result<()> {
        let words = inst.words;
        match inst.op {
            Op::Decorate | Op::DecorateId | Op::DecorateString => self.decorate((words.at(0)?, None), words.skip(1))?,
            Op::MemberDecorate | Op::MemberDecorateString => {
                self.decorate((words.at(0)?, Some(words.at(1)?)), words.skip(2))?;
            }
            Op::GroupDecorate => {
                for &target in words.skip(1).0 {
                    self.apply_group(words.at(0)?, (target, None))?;
                }
            }
            Op::GroupMemberDecorate => {
                for pair in words.skip(1).0.chunks_exact(2) {
                    self.apply_group(words.at(0)?, (pair[0], Some(pair[1])))?;
                }
            }
            Op::String => _ = self.strings.insert(words.at(0)?, words.skip(1)),
            Op::Name | Op::MemberName | Op::Source | Op::SourceContinued | Op::SourceExtension => {}
            Op::ModuleProcessed | Op::DecorationGroup | Op::Line | Op::NoLine | Op::Nop => {}
            _ => self.globals.push(inst),
        }
        Ok(())
    }

    fn decorate(&mut self, target: Decorated, words: Words) -> Result<()> {
        self.add_decoration(target, words.kind(0, Decoration::from_u32)?, words.0.get(1).copied().unwrap_or(0))
    }

    fn apply_group(&mut self, group: Id, target: Decorated) -> Result<()> {
        let Decorations(all) = self.decorations(group).clone();
        all.into_iter().try_for_each(|(decoration, operand)| self.add_decoration(target, decoration, operand))
    }

    fn add_decoration(&mut self, target: Decorated, decoration: Decoration, operand: u32) -> Result<()> {
        let decorations = self.decorations.entry(target).or_default();
        if !decorations.has(decoration) {
            decorations.0.push((decoration, operand));
        }
        self.decoration_count += 1;
        limits::DECORATIONS.check(self.decoration_count)
    }

    pub fn decorations(&self, id: Id) -> &Decorations {
        self.decorations.get(&(id, None)).unwrap_or(&self.undecorated)
    }

    pub fn member_decorations(&self, id: Id, member: usize) -> &Decorations {
        self.decorations.get(&(id, Some(member as u32))).unwrap_or(&self.undecorated)
    }

    pub fn string(&self, id: Id) -> Option<&'a str> {
        Some(self.strings.get(&id)?.string().ok()?.0)
    }
}
