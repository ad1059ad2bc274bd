//! A method for each arithmetic and lane operation. A Rust number may stand for any operand.

use super::*;

/// A value, or a Rust number that becomes a constant of the other operand's type.
pub trait Operand: Copy {
    /// The type that a number takes when no operand is a value.
    const DEFAULT: Type = Type::I32;

    fn own_type(self, _: &Builder) -> Option<Type> {
        None
    }

    fn value(self, b: &Builder, ty: Type) -> Value;
}

impl Operand for Value {
    fn own_type(self, b: &Builder) -> Option<Type> {
        Some(b.type_of(self))
    }

    fn value(self, _: &Builder, _: Type) -> Value {
        self
    }
}

macro_rules! numbers {
    ($default:ident: $($number:ty),*) => {$(
        impl Operand for $number {
            const DEFAULT: Type = Type::$default;

            fn value(self, b: &Builder, ty: Type) -> Value {
                let bits = match ty {
                    Type::F32 => u64::from((self as f32).to_bits()),
                    Type::F64 => (self as f64).to_bits(),
                    _ => self as i128 as u64,
                };
                b.constant(ty, bits)
            }
        }
    )*};
}
numbers!(I32: i32, u8, u16, u32, usize);
numbers!(I64: i64, u64);
numbers!(F32: f32, f64);

macro_rules! unary {
    ($($name:ident $op:ident),*) => {$(
        pub fn $name(&self, a: Value) -> Value {
            self.unary(Unary::$op, a)
        }
    )*};
}

macro_rules! binary {
    ($method:ident $kind:ident: $($name:ident $op:ident),*) => {$(
        pub fn $name(&self, a: impl Operand, b: impl Operand) -> Value {
            self.$method($kind::$op, a, b)
        }
    )*};
}

impl Builder {
    pub fn bool(&self, value: bool) -> Value {
        self.constant(Type::Bool, value.into())
    }

    /// An `I32` constant.
    pub fn int(&self, number: impl Operand) -> Value {
        number.value(self, Type::I32)
    }

    /// An `F32` constant.
    pub fn float(&self, number: f32) -> Value {
        number.value(self, Type::F32)
    }

    pub fn zero(&self, ty: Type) -> Value {
        self.constant(ty, 0)
    }

    fn pair<A: Operand>(&self, a: A, b: impl Operand) -> [Value; 2] {
        let ty = a.own_type(self).or(b.own_type(self)).unwrap_or(A::DEFAULT);
        [a.value(self, ty), b.value(self, ty)]
    }

    pub fn unary(&self, op: Unary, a: Value) -> Value {
        self.emit(Op::Unary(op), self.type_of(a), &[a])
    }

    pub fn binary<A: Operand>(&self, op: Binary, a: A, b: impl Operand) -> Value {
        let args = if op.is_shift() { [a.value(self, A::DEFAULT), self.int(b)] } else { self.pair(a, b) };
        self.emit(Op::Binary(op), self.type_of(args[0]), &args)
    }

    pub fn compare(&self, op: Compare, a: impl Operand, b: impl Operand) -> Value {
        self.emit(Op::Compare(op), Type::Bool, &self.pair(a, b))
    }

    pub fn convert(&self, op: Convert, to: Type, a: Value) -> Value {
        self.emit(Op::Convert(op), to, &[a])
    }

    unary!(not Not, neg Neg, abs Abs, fneg FNeg, fabs FAbs, sqrt Sqrt);
    unary!(floor Floor, ceil Ceil, trunc Trunc, round_even RoundEven);
    binary!(binary Binary: add Add, sub Sub, mul Mul, udiv UDiv, sdiv SDiv, urem URem, srem SRem);
    binary!(binary Binary: and And, or Or, xor Xor, shl Shl, ushr UShr, sshr SShr);
    binary!(binary Binary: umin UMin, umax UMax, smin SMin, smax SMax);
    binary!(binary Binary: fadd FAdd, fsub FSub, fmul FMul, fdiv FDiv, fmin FMin, fmax FMax);
    binary!(compare Compare: eq Eq, ne Ne, ult ULt, ule ULe, slt SLt, sle SLe, feq FEq, fne FNe, flt FLt, fle FLe);

    pub fn fma(&self, a: impl Operand, b: impl Operand, c: impl Operand) -> Value {
        let ty = a.own_type(self).or(b.own_type(self)).or(c.own_type(self)).unwrap_or(Type::F32);
        self.emit(Op::Fma, ty, &[a.value(self, ty), b.value(self, ty), c.value(self, ty)])
    }

    pub fn select(&self, condition: Value, if_true: impl Operand, if_false: impl Operand) -> Value {
        let [if_true, if_false] = self.pair(if_true, if_false);
        self.emit(Op::Select, self.type_of(if_true), &[condition, if_true, if_false])
    }

    /// A NaN gives `low`.
    pub fn fclamp(&self, a: Value, low: impl Operand, high: impl Operand) -> Value {
        self.fmin(self.fmax(a, low), high)
    }

    pub fn sclamp(&self, a: Value, low: impl Operand, high: impl Operand) -> Value {
        self.smin(self.smax(a, low), high)
    }

    /// The same bits as another type, or as the same one.
    pub fn bitcast(&self, to: Type, a: Value) -> Value {
        self.convert(Convert::Bitcast, to, a)
    }

    /// The bits of a float as an integer. An integer stays as it is.
    pub fn bits(&self, a: Value) -> Value {
        self.bitcast(self.type_of(a).as_integer(), a)
    }

    /// A signed integer as an `F32`.
    pub fn to_float(&self, a: Value) -> Value {
        self.convert(Convert::SignedToFloat, Type::F32, a)
    }

    /// An `F32` that is known to be in range as a signed integer, rounded towards zero.
    pub fn to_int(&self, a: Value) -> Value {
        self.convert(Convert::FloatToSignedInRange, Type::I32, a)
    }

    pub fn zero_extend(&self, a: Value) -> Value {
        self.convert(Convert::ZeroExtend, Type::I64, a)
    }

    pub fn low_half(&self, a: Value) -> Value {
        self.convert(Convert::Truncate, Type::I32, a)
    }

    pub fn high_half(&self, a: Value) -> Value {
        self.low_half(self.ushr(a, 32))
    }

    pub fn join_halves(&self, low: Value, high: Value) -> Value {
        self.or(self.zero_extend(low), self.shl(self.zero_extend(high), 32))
    }

    /// An `I32` as the sum of a value and a constant.
    pub fn split_constant(&self, a: Value) -> (Value, i32) {
        match self.op_of(a) {
            Op::Const(bits) => (self.int(0), bits as i32),
            Op::Binary(Binary::Add) if let Some(bits) = self.as_constant(self.arg_of(a, 1)) => {
                (self.arg_of(a, 0), bits as i32)
            }
            _ => (a, 0),
        }
    }

    pub fn part(&self, tuple: Value, index: usize, ty: Type) -> Value {
        self.emit(Op::Part(index as u8), ty, &[tuple])
    }

    pub fn setting(&self, index: usize) -> Value {
        self.emit(Op::Setting(index as u16), Type::I32, &[])
    }

    pub fn lane_index(&self) -> Value {
        self.emit(Op::LaneIndex, Type::I32, &[])
    }

    pub fn quad_index(&self) -> Value {
        self.emit(Op::QuadIndex, Type::I32, &[])
    }

    pub fn lane_in_quad(&self) -> Value {
        self.emit(Op::LaneInQuad, Type::I32, &[])
    }

    /// Lane `i` of each quad gets the value of the quad's lane `pattern[i]`.
    pub fn quad_permute(&self, a: Value, pattern: [u8; 4]) -> Value {
        self.permute(a, Permutation::Quad(pattern))
    }

    pub fn permute(&self, a: Value, permutation: Permutation) -> Value {
        self.emit(Op::Permute(permutation), self.type_of(a), &[a])
    }

    pub fn quad_first(&self, a: Value) -> Value {
        self.emit(Op::QuadFirst, self.type_of(a), &[a])
    }

    pub fn shuffle(&self, a: Value, lane: Value) -> Value {
        self.emit(Op::Shuffle, self.type_of(a), &[a, lane])
    }

    pub fn ballot(&self, condition: Value) -> Value {
        self.emit(Op::Ballot, Type::I64, &[condition])
    }

    pub fn any(&self, condition: Value) -> Value {
        self.emit(Op::Any, Type::Bool, &[condition])
    }

    pub fn all(&self, condition: Value) -> Value {
        self.not(self.any(self.not(condition)))
    }

    /// The index of the first active lane in which the condition holds.
    pub fn first_lane(&self, condition: Value) -> Value {
        self.low_half(self.unary(Unary::TrailingZeros, self.ballot(condition)))
    }

    /// The value of the first active lane, which is uniform.
    pub fn first_active(&self, a: Value) -> Value {
        self.shuffle(a, self.first_lane(self.bool(true)))
    }

    /// Whether a uniform `I64` has this lane's bit.
    pub fn has_lane(&self, bits: Value) -> Value {
        let lane = self.lane_index();
        let word = self.select(self.ult(lane, 32), self.low_half(bits), self.high_half(bits));
        self.ne(self.and(word, self.shl(1, lane)), 0)
    }

    pub fn widen(&self, a: Value) -> Value {
        self.emit(Op::Widen, self.type_of(a), &[a])
    }

    pub fn half_to_float(&self, bits: Value) -> Value {
        self.convert(Convert::HalfToFloat, Type::F32, bits)
    }

    pub fn float_to_half(&self, a: Value) -> Value {
        self.convert(Convert::FloatToHalf, Type::I32, a)
    }
}
