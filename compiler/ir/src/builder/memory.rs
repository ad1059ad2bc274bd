//! Locals and memory.

use super::*;

/// The alignment of each piece of scratch memory.
const CACHE_LINE: u64 = 64;

/// A mutable scalar of each invocation. It becomes SSA values, and costs nothing.
#[derive(Clone, Copy, Debug)]
pub struct Var {
    local: Local,
    ty: Type,
}

/// A place in memory. Keep `base` uniform and vary `offset`: that is what makes accesses fast. Accesses at constant
/// distances from one another are combined later, so build them one scalar at a time.
#[derive(Clone, Copy, Debug)]
pub struct Pointer {
    /// `I64`
    pub base: Value,
    /// `I32`, in bytes.
    pub offset: Value,
    /// `I32`: the size of the memory at `base`. Zero unless `bounds` is `Checked`.
    pub limit: Value,
    pub memory: Memory,
    pub bounds: Bounds,
}

impl Pointer {
    fn access(self, bytes: u32) -> Access {
        let Pointer { memory, bounds, .. } = self;
        let bytes = bytes as u8;
        Access {
            memory,
            bounds,
            bytes,
            count: 1,
            displacement: 0,
            lane_stride: 0,
            by_quad: false,
            masked: false,
            unsigned: false,
            windowed: false,
        }
    }
}

/// A Rust type that generated code can read from a structure which it shares with the runtime.
pub trait Field {
    const TYPE: Type;

    fn bytes() -> u32
    where
        Self: Sized,
    {
        size_of::<Self>() as u32
    }
}

macro_rules! fields {
    ($($rust:ty: $ty:ident),*) => { $(impl Field for $rust { const TYPE: Type = Type::$ty; })* };
}
fields!(u16: I32, u32: I32, f32: F32, u64: I64);

impl<T> Field for *const T {
    const TYPE: Type = Type::I64;
}

impl<T> Field for *mut T {
    const TYPE: Type = Type::I64;
}

/// Loads `Struct.field`, or `Struct.field[index]`, from the structure at an address. It must not change while the
/// kernel runs. The offset and the type both come from the Rust declaration, so the two sides cannot disagree.
#[macro_export]
macro_rules! field {
    ($b:expr, $address:expr, $structure:ident $(. $field:ident)+) => {
        $b.typed_field(|it: &$structure| &it $(.$field)+, $address, std::mem::offset_of!($structure, $($field).+), 0)
    };
    ($b:expr, $address:expr, $structure:ident $(. $field:ident)+ [$index:expr]) => {
        $b.typed_field(|it: &$structure| &it $(.$field)+[0], $address, std::mem::offset_of!($structure, $($field).+), $index)
    };
}

impl Builder {
    /// An array of zeroes that lives to the end of the current region. It is kept in registers if, after unrolling,
    /// every index is constant.
    pub fn local(&self, length: u32) -> Local {
        let local = self.state.borrow_mut().function.locals.push(length);
        self.emit(Op::Declare(local), Type::Void, &[]);
        local
    }

    pub fn get_element(&self, local: Local, ty: Type, index: impl Operand) -> Value {
        self.emit(Op::Get(local), ty, &[self.int(index)])
    }

    pub fn set_element(&self, local: Local, index: impl Operand, value: Value) {
        self.emit(Op::Set(local), Type::Void, &[self.int(index), value]);
    }

    /// A variable that lives to the end of the current region.
    pub fn var(&self, initial: Value) -> Var {
        let var = Var { local: self.local(1), ty: self.type_of(initial) };
        self.set(var, initial);
        var
    }

    pub fn get(&self, var: Var) -> Value {
        self.get_element(var.local, var.ty, 0)
    }

    pub fn set(&self, var: Var, value: Value) {
        self.set_element(var.local, 0, value);
    }

    pub fn argument(&self, argument: Argument) -> Value {
        self.emit(Op::Argument(argument), Type::I64, &[])
    }

    /// The address of `bytes` of the worker's memory, shared by all lanes and not initialised.
    pub fn scratch(&self, bytes: u64) -> Value {
        self.add(self.argument(Argument::Scratch), self.reserve_scratch(bytes))
    }

    /// Like `scratch`, but gives the offset.
    pub fn reserve_scratch(&self, bytes: u64) -> u64 {
        let taken = &mut self.state.borrow_mut().function.scratch_bytes;
        std::mem::replace(taken, taken.saturating_add(bytes.next_multiple_of(CACHE_LINE)))
    }

    /// The address of words that never change.
    pub fn table(&self, words: &[u32]) -> Value {
        let index = {
            let tables = &mut self.state.borrow_mut().function.tables;
            tables.iter().position(|table| table == words).unwrap_or_else(|| {
                tables.push(words.into());
                tables.len() - 1
            })
        };
        self.emit(Op::Table(index as u32), Type::I64, &[])
    }

    /// A pointer that is valid wherever it is used, in idle lanes too.
    pub fn trusted(&self, base: Value, memory: Memory) -> Pointer {
        Pointer { base, offset: self.int(0), limit: self.int(0), memory, bounds: Bounds::Trusted }
    }

    /// A pointer to `limit` bytes, whose accesses are checked.
    pub fn checked(&self, base: Value, limit: impl Operand, memory: Memory) -> Pointer {
        Pointer { base, offset: self.int(0), limit: self.int(limit), memory, bounds: Bounds::Checked }
    }

    pub fn offset(&self, pointer: Pointer, bytes: impl Operand) -> Pointer {
        Pointer { offset: self.add(pointer.offset, bytes), ..pointer }
    }

    /// A field of a structure that does not change while the kernel runs.
    pub fn field(&self, ty: Type, base: Value, offset: impl Operand) -> Value {
        self.load(ty, self.offset(self.trusted(base, Memory::Constant), offset))
    }

    /// What [`field!`] expands to. The projection only carries the field's type.
    pub fn typed_field<S, F: Field>(&self, _: fn(&S) -> &F, base: Value, offset: usize, index: impl Operand) -> Value {
        let offset = self.add(self.mul(self.int(index), F::bytes()), offset);
        // A structure at a constant distance from another shares its base, and so its register.
        let at = match self.op_of(base) {
            Op::Binary(Binary::Add) if let Some(distance @ ..0x1_0000) = self.as_constant(self.arg_of(base, 1)) => {
                self.offset(self.trusted(self.arg_of(base, 0), Memory::Constant), self.add(offset, distance))
            }
            _ => self.offset(self.trusted(base, Memory::Constant), offset),
        };
        self.emit(Op::Load(at.access(F::bytes())), F::TYPE, &[at.base, at.offset, at.limit])
    }

    pub fn load(&self, ty: Type, from: Pointer) -> Value {
        self.emit(Op::Load(from.access(ty.bits() / 8)), ty, &[from.base, from.offset, from.limit])
    }

    /// Loads an `I32` by an access that is [`windowed`](Access::windowed).
    pub fn load_windowed(&self, from: Pointer) -> Value {
        let access = Access { windowed: true, ..from.access(size_of::<u32>() as u32) };
        self.emit(Op::Load(access), Type::I32, &[from.base, from.offset, from.limit])
    }

    /// Loads 1, 2 or 4 bytes, zero-extended to `I32`.
    pub fn load_narrow(&self, bytes: u32, from: Pointer) -> Value {
        self.emit(Op::Load(from.access(bytes)), Type::I32, &[from.base, from.offset, from.limit])
    }

    pub fn store(&self, to: Pointer, value: Value) {
        self.store_narrow(self.type_of(value).bits() / 8, to, value);
    }

    /// Stores the low bytes of `value`.
    pub fn store_narrow(&self, bytes: u32, to: Pointer, value: Value) {
        self.emit(Op::Store(to.access(bytes)), Type::Void, &[to.base, to.offset, to.limit, value]);
    }

    /// All lanes together zero `bytes`, a multiple of four for each lane.
    pub fn clear(&self, start: Pointer, bytes: u32) {
        let vector = 4 * self.lanes();
        let lane = self.offset(start, self.mul(self.lane_index(), 4));
        let store = |offset| self.store(self.offset(lane, offset), self.int(0));
        let looped = bytes - bytes % (4 * vector);
        if looped > 0 {
            self.for_range(0, looped, 4 * vector, |at| (0..4).for_each(|step| store(self.add(at, step * vector))));
        }
        (looped..bytes).step_by(vector as usize).for_each(|at| store(self.int(at)));
        // A lane may go on to store to a word that another one clears.
        self.emit(Op::Fence(Observers::Workgroup), Type::Void, &[]);
    }

    /// Gives the old value. Only `CompareExchange` takes a comparand.
    pub fn atomic(&self, op: Atomic, at: Pointer, value: Value, comparand: Option<Value>) -> Value {
        let ty = self.type_of(value);
        let args = [at.base, at.offset, at.limit, value, comparand.unwrap_or(value)];
        self.emit(Op::Atomic(op, at.access(ty.bits() / 8)), ty, &args)
    }
}
