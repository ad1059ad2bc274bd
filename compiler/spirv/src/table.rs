//! Keeps constant arrays in read-only memory. SPIR-V can index only variables dynamically, so producers copy such an
//! array into one for each look-up.

use super::module::{Id, Inst};
use super::translator::{Form, Translator};
use super::types::{Scalar, Ty};
use rspirv::spirv::{GlslStd450Op, Op};
use rustc_hash::FxHashMap;
use scoria_ir::Result;
use scoria_ir::{Memory, Type, Value, Values};

/// Smaller arrays are usually indexed by loops that get unrolled, and are then better as constants in the code.
const FEWEST_SCALARS: u32 = 16;

pub struct Table {
    values: Values,
    address: Value,
    scalar_bytes: u32,
}

/// For each variable that is written, the object that it gets whole in its only write.
pub type OnlyWrites = FxHashMap<Id, Option<Id>>;

fn only_writes<'a>(insts: impl Iterator<Item = &'a Inst<'a>>) -> OnlyWrites {
    const WRITING: [u32; 2] = [GlslStd450Op::Modf as u32, GlslStd450Op::Frexp as u32];
    let mut variables = FxHashMap::default();
    let mut writes = OnlyWrites::default();
    for inst in insts {
        let (pointers, object) = match (inst.op, inst.words.0) {
            (Op::Variable, [_, id, _, initial]) => (std::slice::from_ref(id), Some(*initial)),
            (Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::CopyObject, &[_, id, base, ..]) => {
                variables.insert(id, *variables.get(&base).unwrap_or(&base));
                continue;
            }
            (Op::Store, [pointer, object, ..]) => (std::slice::from_ref(pointer), Some(*object)),
            (Op::CopyMemory | Op::ReturnValue, [pointer, ..]) => (std::slice::from_ref(pointer), None),
            (Op::TraceRayKHR | Op::ExecuteCallableKHR, [.., data]) => (std::slice::from_ref(data), None),
            (Op::FunctionCall, [_, _, _, arguments @ ..]) => (arguments, None),
            (Op::ExtInst, [_, _, _, op, arguments @ ..]) if WRITING.contains(op) => (arguments, None),
            _ => continue,
        };
        for pointer in pointers {
            let (variable, whole) = variables.get(pointer).map_or((*pointer, object), |&variable| (variable, None));
            writes.entry(variable).and_modify(|earlier| *earlier = None).or_insert(whole);
        }
    }
    writes
}

impl Translator<'_> {
    /// The contents of a variable that never holds anything but one large constant.
    pub fn table(&mut self, variable: Id, ty: &Ty) -> Result<Option<Table>> {
        if ty.scalars < FEWEST_SCALARS || ty.holds_pointers {
            return Ok(None);
        }
        let b = self.b;
        let module = self.module;
        let insts = module.globals.iter().chain(module.functions.values().flatten());
        let object = self.only_writes.get_or_insert_with(|| only_writes(insts)).get(&variable).copied().flatten();
        let constant = object.and_then(|object| self.globals.get(&object)).filter(|item| item.ty.id == ty.id);
        let Some(Form::Data(values)) = constant.map(|item| &item.form) else { return Ok(None) };
        self.budget.spend(values.len())?;
        let bits = |&value: &Value| b.as_constant(value).filter(|_| b.type_of(value) != Type::Bool);
        let Some(bits) = values.iter().map(bits).collect::<Option<Vec<u64>>>() else { return Ok(None) };
        let scalar_bytes = ty.alignment.max(4);
        let words = |bits: u64| [bits as u32, (bits >> 32) as u32].into_iter().take(scalar_bytes as usize / 4);
        let address = b.table(&bits.into_iter().flat_map(words).collect::<Vec<_>>());
        Ok(Some(Table { values: values.clone(), address, scalar_bytes }))
    }

    /// The index must lie inside the table in every lane.
    pub fn look_up(&self, table: &Table, scalar: Scalar, index: Value) -> Value {
        let b = self.b;
        match b.as_constant(index) {
            Some(index) => table.values[index as usize],
            None => {
                let start = b.trusted(table.address, Memory::Constant);
                b.load(scalar.ir(), b.offset(start, b.mul(index, table.scalar_bytes)))
            }
        }
    }
}
