//! The state of a translation, and the typed reading of operands.

use super::address::WorkgroupMemory;
use super::cfg::Cfg;
use super::control::InlinedCall;
use super::float::{DerivativeGroup, FloatState};
use super::globals::ExtendedSet;
use super::handle::Handle;
use super::interface::Interface;
use super::layout::Layout;
use super::limits::{self, Budget};
use super::module::{Id, Module, Words};
use super::place::Place;
use super::source::{Source, TranslationOptions};
use super::subroutine::Subroutines;
use super::table::OnlyWrites;
use super::types::{Class, Scalar, Ty, TypeKind};
use super::{ensure, invalid};
use arrayvec::ArrayVec;
use rustc_hash::FxHashMap;
use scoria_ir::Result;
use scoria_ir::shader::{ShaderInfo, Stage};
use scoria_ir::{Area, Builder, Memory, Op, Pointer, StageOp, System, Type, Value, Values};
use smallvec::SmallVec;
use std::rc::Rc;

/// What an ID stands for.
#[derive(Clone)]
pub struct Item {
    pub ty: Rc<Ty>,
    pub form: Form,
}

#[derive(Clone)]
pub enum Form {
    /// One value for each scalar of the type.
    Data(Values),
    Pointer(Rc<Place>),
    /// An image, a sampler or both. Until `OpSampledImage` pairs two, both descriptors are the same.
    Handle {
        image: Handle,
        sampler: Handle,
    },
    /// An `OpUndef` of a runtime array, which cannot be used.
    Undefined,
}

/// A scalar, a vector or a matrix.
#[derive(Clone)]
pub struct Numbers {
    pub scalar: Scalar,
    pub values: Values,
}

impl Numbers {
    pub fn map(&self, function: impl FnMut(Value) -> Value) -> Values {
        self.values.iter().copied().map(function).collect()
    }

    /// The first `N` components.
    pub fn first<const N: usize>(&self) -> Result<[Value; N]> {
        self.values.first_chunk().copied().ok_or_else(|| invalid!("an operand has fewer than {N} components"))
    }
}

/// Applies a function to the components of operands that must be alike.
pub fn zip<const N: usize>(operands: [&Numbers; N], mut function: impl FnMut([Value; N]) -> Value) -> Result<Values> {
    let shape = |numbers: &Numbers| (numbers.scalar.class, numbers.scalar.bits, numbers.values.len());
    ensure!(operands.iter().all(|operand| shape(operand) == shape(operands[0])), "the operands' types differ");
    Ok((0..operands[0].values.len()).map(|index| function(operands.map(|operand| operand.values[index]))).collect())
}

pub struct Translator<'a> {
    pub b: &'a Builder,
    pub module: &'a Module<'a>,
    pub source: &'a Source<'a>,
    pub options: &'a TranslationOptions,
    pub info: ShaderInfo,
    pub budget: Budget,

    pub types: FxHashMap<Id, Rc<Ty>>,
    pub globals: FxHashMap<Id, Item>,
    pub instruction_sets: FxHashMap<Id, ExtendedSet>,
    pub interface: Interface,
    pub workgroup: WorkgroupMemory,
    pub floats: FloatState,
    pub derivative_group: Option<DerivativeGroup>,
    /// The variables that are arrays of storage buffers.
    pub buffer_arrays: Vec<Id>,
    /// The variables that hold images or samplers.
    pub handle_variables: Vec<Id>,
    /// The variable that holds the attributes which an intersection shader reports.
    pub hit_attributes: Option<Id>,
    pub subroutines: Subroutines,
    pub private_scalars: usize,
    /// Found when the first large variable is declared.
    pub only_writes: Option<OnlyWrites>,
    pub has_device_addresses: bool,

    pub cfgs: FxHashMap<Id, Rc<Cfg<'a>>>,
    pub frame: InlinedCall<'a>,
    /// The functions being inlined, the entry point first.
    pub callers: Vec<Id>,
    pub nesting: usize,
    /// The string that names the source file, and the line in it.
    pub line: Option<(Id, u32)>,
    /// The string that names each `DebugSource`.
    pub debug_sources: FxHashMap<Id, Id>,
}

impl<'a> Translator<'a> {
    pub fn new(
        b: &'a Builder,
        module: &'a Module<'a>,
        source: &'a Source<'a>,
        options: &'a TranslationOptions,
    ) -> Self {
        Translator {
            b,
            module,
            source,
            options,
            info: ShaderInfo { stage: source.stage, workgroup_size: [1; 3], invocations: 1, ..ShaderInfo::default() },
            budget: Budget::default(),
            types: FxHashMap::default(),
            globals: FxHashMap::default(),
            instruction_sets: FxHashMap::default(),
            interface: Interface::default(),
            workgroup: WorkgroupMemory::default(),
            floats: FloatState::default(),
            derivative_group: None,
            buffer_arrays: Vec::new(),
            handle_variables: Vec::new(),
            hit_attributes: None,
            subroutines: Subroutines::default(),
            private_scalars: 0,
            only_writes: None,
            has_device_addresses: false,
            cfgs: FxHashMap::default(),
            frame: InlinedCall::default(),
            callers: Vec::new(),
            nesting: 0,
            line: None,
            debug_sources: FxHashMap::default(),
        }
    }

    pub fn require_stage(&self, stages: &[Stage], what: &str) -> Result<()> {
        ensure!(stages.contains(&self.info.stage), "the {:?} stage has no {what}", self.info.stage);
        Ok(())
    }

    pub fn stage_op(&self, op: StageOp, ty: Type, args: &[Value]) -> Value {
        self.b.emit(Op::Stage(op), ty, args)
    }

    pub fn system(&self, value: System, ty: Type) -> Value {
        self.stage_op(StageOp::System(value), ty, &[])
    }

    /// The invocation's part of an area. Accesses are checked against the whole area.
    pub fn area(&self, area: Area, memory: Memory) -> Pointer {
        let base = self.system(System::AreaBase(area), Type::I64);
        let whole = self.b.checked(base, self.system(System::AreaBytes(area), Type::I32), memory);
        self.b.offset(whole, self.system(System::AreaOffset(area), Type::I32))
    }

    pub fn define(&mut self, id: Id, item: Item) -> Result<()> {
        if let Form::Data(values) = &item.form {
            self.budget.spend(values.len() / 4)?;
        }
        match self.frame.cfg {
            Some(_) => _ = self.frame.items.insert(id, (item, self.frame.block)),
            None => _ = self.globals.insert(id, item),
        }
        Ok(())
    }

    /// Defines the result of an instruction that computes numbers, after checking them against its type.
    pub fn define_values(&mut self, id: Id, ty: Rc<Ty>, values: Values) -> Result<()> {
        ensure!(!ty.holds_pointers && self.fits(&values, &ty)?, "the result does not fit its type");
        self.define(id, self.unflatten(ty, values)?)
    }

    pub fn ir_types(&self, ty: &Ty) -> Result<SmallVec<[Type; 8]>> {
        Ok(Layout::Scalars.leaves(ty, &self.budget)?.iter().map(|(scalar, _)| scalar.ir()).collect())
    }

    pub fn zeroes(&self, ty: &Ty) -> Result<Values> {
        Ok(self.ir_types(ty)?.into_iter().map(|ty| self.b.zero(ty)).collect())
    }

    pub fn fits(&self, values: &[Value], ty: &Ty) -> Result<bool> {
        let types = values.iter().map(|&value| self.b.type_of(value));
        Ok(values.len() == ty.scalars as usize && types.eq(self.ir_types(ty)?))
    }

    /// A use that its definition does not dominate could pair one pointer's base with another's limit.
    pub fn item(&self, id: Id) -> Result<&Item> {
        let item = match (self.frame.items.get(&id), &self.frame.cfg) {
            (Some((item, block)), Some(cfg)) => Some(item).filter(|_| cfg.dominates(*block, self.frame.block)),
            _ => self.globals.get(&id),
        };
        item.ok_or_else(|| invalid!("%{id} is not defined where it is used"))
    }

    /// The scalars of an operand that must have the type `ty`.
    pub fn flatten(&mut self, id: Id, ty: &Ty) -> Result<Values> {
        self.flatten_item(&self.item(id)?.clone(), ty)
    }

    pub fn flatten_item(&mut self, item: &Item, ty: &Ty) -> Result<Values> {
        self.budget.spend(item.ty.scalars.min(ty.scalars) as usize / 4)?;
        match (&item.form, &ty.kind) {
            (Form::Pointer(place), TypeKind::Pointer { class, .. }) => self.pointer_values(place, *class),
            (&Form::Handle { image, sampler }, _) if item.ty.id == ty.id => self.handle_values(ty, image, sampler),
            (Form::Data(values), _) if item.ty.id == ty.id => Ok(values.clone()),
            (Form::Data(values), _) if !ty.holds_pointers && self.fits(values, ty)? => Ok(values.clone()),
            _ => Err(invalid!("an operand has the type %{}, not %{}", item.ty.id, ty.id)),
        }
    }

    /// The opposite of [`Translator::flatten`].
    pub fn unflatten(&self, ty: Rc<Ty>, values: Values) -> Result<Item> {
        let form = match ty.kind {
            TypeKind::Pointer { .. } => Form::Pointer(Rc::new(self.pointer_from_values(&ty, &values)?)),
            TypeKind::Image(_) | TypeKind::Sampler => Handle::from_values(&values)?,
            _ => Form::Data(values),
        };
        Ok(Item { ty, form })
    }

    pub fn place(&self, id: Id) -> Result<Rc<Place>> {
        match &self.item(id)?.form {
            Form::Pointer(place) => Ok(place.clone()),
            _ => Err(invalid!("%{id} is no pointer")),
        }
    }

    pub fn numbers(&self, id: Id) -> Result<Numbers> {
        let item = self.item(id)?;
        let scalar = item.ty.scalar()?;
        let values = match &item.form {
            Form::Data(values) => values.clone(),
            Form::Pointer(place) => [self.device_address(place)?].into_iter().collect(),
            _ => return Err(invalid!("%{id} is not numeric")),
        };
        Ok(Numbers { scalar, values })
    }

    pub fn numbers_of(&self, class: Class, id: Id) -> Result<Numbers> {
        let numbers = self.numbers(id)?;
        ensure!(numbers.scalar.class == class, "%{id} is no {class:?}");
        Ok(numbers)
    }

    /// The first `N` operands, each read in the same way.
    pub fn operands<const N: usize>(
        &self,
        args: Words,
        read: fn(&Self, Id) -> Result<Numbers>,
    ) -> Result<[Numbers; N]> {
        let all = (0..N).map(|index| read(self, args.at(index)?)).collect::<Result<ArrayVec<Numbers, N>>>()?;
        all.into_inner().map_err(|_| invalid!("an operand is missing"))
    }

    pub fn integers(&self, id: Id) -> Result<Numbers> {
        self.numbers_of(Class::Integer, id)
    }

    pub fn condition(&self, id: Id) -> Result<Value> {
        Ok(self.numbers_of(Class::Bool, id)?.values[0])
    }

    /// Integers of any width, taken as signed, as `I32`.
    pub fn indices(&self, id: Id) -> Result<Numbers> {
        let numbers = self.integers(id)?;
        let values = numbers.map(|value| self.b.low_half(self.sign_extended(numbers.scalar, value)));
        Ok(Numbers { scalar: Scalar::WORD, values })
    }

    pub fn index(&self, id: Id) -> Result<Value> {
        Ok(self.indices(id)?.values[0])
    }

    /// An integer constant, after specialisation.
    pub fn constant(&self, id: Id) -> Result<u32> {
        let bits = self.b.as_constant(self.integers(id)?.values[0]);
        bits.and_then(|bits| bits.try_into().ok()).ok_or_else(|| invalid!("%{id} is no small constant"))
    }

    /// One of `values`; the first, if the index is out of range.
    pub fn pick(&self, values: &[Value], index: Value) -> Value {
        let b = self.b;
        (1u32..).zip(&values[1..]).fold(values[0], |picked, (own, &value)| b.select(b.eq(index, own), value, picked))
    }

    pub fn check_size(&self) -> Result<()> {
        self.budget.spend(1)?;
        limits::OPERATIONS.check(self.b.size() + self.subroutines.operations)
    }

    /// Notes that the code can tell which invocations share a subgroup.
    pub fn observe_subgroups(&mut self) {
        self.info.subgroup_lanes = Some(self.b.lanes());
    }
}
