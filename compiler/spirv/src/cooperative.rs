//! Square cooperative matrices.
//!
//! The elements are numbered row by row, and dealt out to the lanes in that order. So the low bits of an element's
//! number are its lane, and the others say which of the lane's values it is. Instructions that work element by element
//! see only such a list of values.

use super::instruction::{Computed, Operation, single};
use super::layout::Layout;
use super::module::{Id, Words};
use super::place::Place;
use super::translator::{Numbers, Translator};
use super::types::{Class, Sequence, SequenceKind, Ty, TypeKind};
use super::{ensure, invalid, unsupported};
use rspirv::spirv::{CooperativeMatrixLayout, CooperativeMatrixOperands as Operands, Op, Scope};
use scoria_ir::shader::Stage;
use scoria_ir::{self as ir, Builder, Memory, Observers, Permutation, Result, System, Type, Value, Values};

/// The rows and the columns that a matrix may have.
pub const MATRIX_SIDES: [u32; 2] = [16, 8];
/// A product works on this many sums at a time: enough to hide the latency of each step, and few enough for registers.
const SUMS_IN_BLOCK: usize = 8;

fn side_of(b: &Builder, values: usize) -> u32 {
    (values as u32 * b.lanes()).isqrt()
}

/// For each element of value `index`, the one whose number has `wanted` in place of its own `bits`.
fn broadcast(b: &Builder, values: &[Value], index: usize, bits: u32, wanted: u32) -> Value {
    let first = (index as u32 * b.lanes()) & !bits | wanted;
    let value = values[(first / b.lanes()) as usize];
    match [bits, wanted].map(|number| (number % b.lanes()) as u8) {
        [0, _] => value,
        [bits, wanted] => b.permute(value, Permutation::Broadcast { bits, wanted }),
    }
}

/// Exchanges each bit of an element's column with the same bit of its row.
fn transposed(b: &Builder, mut values: Values) -> Values {
    let side = side_of(b, values.len());
    for column_bit in (0..side.ilog2()).map(|shift| 1 << shift) {
        let both = column_bit | (column_bit * side);
        let exchanged = |(index, &own): (u32, &Value)| {
            let has = |bit: u32| match bit < b.lanes() {
                true => b.ne(b.and(b.lane_index(), bit), 0),
                false => b.bool((index * b.lanes()) & bit != 0),
            };
            let other = values[(index ^ (both / b.lanes())) as usize];
            let lane_bits = (both % b.lanes()) as u8;
            let other = if lane_bits == 0 { other } else { b.permute(other, Permutation::Xor(lane_bits)) };
            b.select(b.xor(has(column_bit), has(column_bit * side)), other, own)
        };
        values = (0..).zip(&values).map(exchanged).collect();
    }
    values
}

/// Adds the product of two matrices of floats to a third. Each sum takes its terms in ascending order.
fn add_product(b: &Builder, staging: Value, left: &[Value], right: &[Value], sums: &mut [Value]) {
    let side = side_of(b, sums.len());
    let column_bits = side - 1;
    // Where all lanes need one element, the CPU spreads it from memory for nothing, and from a register at a cost.
    let is_staged = b.lanes() <= side;
    let element = |number| b.offset(b.trusted(staging, Memory::Owned), b.mul(number, size_of::<f32>()));
    if is_staged {
        b.emit(ir::Op::Fence(Observers::Workgroup), Type::Void, &[]);
        (0..).zip(left).for_each(|(index, &value)| b.store(element(b.add(b.lane_index(), index * b.lanes())), value));
        b.emit(ir::Op::Fence(Observers::Workgroup), Type::Void, &[]);
    }
    for (first, block) in (0..).step_by(SUMS_IN_BLOCK).zip(sums.chunks_mut(SUMS_IN_BLOCK)) {
        for inner in 0..side {
            for (index, sum) in (first..).zip(&mut *block) {
                let factor = match is_staged {
                    true => b.load(Type::F32, element(b.int((index as u32 * b.lanes()) & !column_bits | inner))),
                    false => broadcast(b, left, index, column_bits, inner),
                };
                *sum = b.fma(factor, broadcast(b, right, index, column_bits * side, inner * side), *sum);
            }
        }
    }
}

fn elements(ty: &Ty) -> Result<&Sequence> {
    ty.as_sequence(SequenceKind::Cooperative).ok_or_else(|| invalid!("%{} is no cooperative matrix", ty.id))
}

impl Translator<'_> {
    pub fn cooperative_type(&self, words: Words) -> Result<TypeKind> {
        let operand = |index| self.constant(words.at(index)?);
        let side = operand(3)?;
        if operand(2)? != Scope::Subgroup as u32 || operand(4)? != side || !MATRIX_SIDES.contains(&side) {
            return Err(unsupported!(
                "a cooperative matrix other than a square in a subgroup, with a side in {MATRIX_SIDES:?}"
            ));
        }
        self.sequence(SequenceKind::Cooperative, words, side * side / self.b.lanes())
    }

    pub fn cooperative_op(&mut self, operation: &Operation) -> Computed {
        let Operation { op, ty, args, .. } = operation;
        Ok(Some(match op {
            Op::CooperativeMatrixLengthKHR => single(self.b.int(elements(self.ty(args.at(0)?)?)?.length)),
            Op::CooperativeMatrixLoadKHR => {
                let mut values = Values::new();
                for place in self.element_places(ty, args.at(0)?, args.skip(2))? {
                    values.extend(self.load_with(&place, args.0.get(3).copied().unwrap_or(0))?);
                }
                self.in_layout(values, args.at(1)?)?
            }
            Op::MatrixTimesScalar if ty.scalar()?.class == Class::Integer => {
                let [all, factor] = self.operands(*args, Self::integers)?;
                ensure!(all.scalar.bits == factor.scalar.bits, "the operands' types differ");
                all.map(|x| self.wrapped(all.scalar, self.b.mul(x, factor.values[0])))
            }
            Op::CooperativeMatrixMulAddKHR => self.multiply_add(operation)?,
            _ => return Ok(None),
        }))
    }

    pub fn cooperative_store(&mut self, words: Words) -> Result<()> {
        let ty = self.item(words.at(1)?)?.ty.clone();
        let values = self.flatten(words.at(1)?, &ty)?;
        let places = self.element_places(&ty, words.at(0)?, words.skip(3))?;
        let values = self.in_layout(values, words.at(2)?)?;
        places.iter().zip(values).try_for_each(|(place, value)| self.store(place, &[value]))
    }

    /// Memory is always read and written along its lines, so a matrix whose lines are columns is transposed.
    fn in_layout(&self, values: Values, layout: Id) -> Result<Values> {
        match CooperativeMatrixLayout::from_u32(self.constant(layout)?) {
            Some(CooperativeMatrixLayout::RowMajorKHR) => Ok(values),
            Some(CooperativeMatrixLayout::ColumnMajorKHR) => Ok(transposed(self.b, values)),
            _ => Err(unsupported!("this layout of a cooperative matrix")),
        }
    }

    /// Where each of a lane's elements lies, if the lines in memory are rows. `words` start with their stride.
    fn element_places(&mut self, matrix: &Ty, pointer: Id, words: Words) -> Result<Vec<Place>> {
        let b = self.b;
        self.observe_subgroups();
        let start = self.place(pointer)?;
        ensure!(start.layout != Layout::Scalars && !start.ty.holds_pointers, "%{pointer} does not point into memory");
        // Only memory that is addressed in bytes, with its bounds, can be read as another type.
        self.address(&start)?;
        let Sequence { element, length, .. } = elements(matrix)?;
        let stride = b.mul(words.0.first().map_or(Ok(b.int(0)), |&stride| self.index(stride))?, start.ty.bytes);
        let side = side_of(b, *length as usize);
        let (row, column) = match b.lanes() <= side {
            true => (b.int(0), b.lane_index()),
            // Counting in quads shows the compiler that their lanes are neighbours in memory.
            false => {
                let quads = side / 4;
                let column = b.add(b.mul(b.and(b.quad_index(), quads - 1), 4), b.lane_in_quad());
                (b.ushr(b.quad_index(), quads.ilog2()), column)
            }
        };
        let first = b.add(start.offset, b.add(b.mul(row, stride), b.mul(column, element.bytes)));
        let place = |index: u32| {
            let number = index * b.lanes();
            let offset = b.add(b.add(first, b.mul(stride, number / side)), number % side * element.bytes);
            Place { ty: element.clone(), offset, ..Place::clone(&start) }
        };
        Ok((0..*length).map(place).collect())
    }

    fn multiply_add(&mut self, operation: &Operation) -> Result<Values> {
        let b = self.b;
        self.observe_subgroups();
        let Operation { ty, args, .. } = operation;
        let flags = Operands::from_bits_retain(args.0.get(3).copied().unwrap_or(0));
        if flags.contains(Operands::SATURATING_ACCUMULATION_KHR) {
            return Err(unsupported!("cooperative matrices that saturate"));
        }
        let result = elements(ty)?.element.scalar()?;
        let operand = |index| {
            let id = args.at(index)?;
            ensure!(elements(&self.item(id)?.ty)?.length == elements(ty)?.length, "%{id} has a wrong size");
            let numbers = self.numbers_of(result.class, id)?;
            ensure!(numbers.scalar.ir() == result.ir(), "%{id} has elements of a wrong size");
            Ok(numbers)
        };
        let [left, right, addend] = [operand(0)?, operand(1)?, operand(2)?];
        self.require_stage(&[Stage::Compute], "cooperative matrices")?;
        let staging = self.system(System::SubgroupStaging(left.values.len() as u8), Type::I64);
        if result.class == Class::Float {
            let mut sums = addend.values;
            add_product(b, staging, &left.values, &right.values, &mut sums);
            return Ok(sums);
        }

        if left.scalar.bits > 8 || right.scalar.bits > 8 || result.bits != 32 || addend.scalar.bits != 32 {
            return Err(unsupported!("cooperative matrices of integers, other than bytes that are summed in words"));
        }
        // Floats hold these products and their sums exactly, and multiply faster than integers do.
        let as_floats = |numbers: Numbers, signed| {
            numbers.map(|x| b.to_float(if flags.contains(signed) { self.sign_extended(numbers.scalar, x) } else { x }))
        };
        let left = as_floats(left, Operands::MATRIX_A_SIGNED_COMPONENTS_KHR);
        let right = as_floats(right, Operands::MATRIX_B_SIGNED_COMPONENTS_KHR);
        let mut products = addend.map(|_| b.float(0.0));
        add_product(b, staging, &left, &right, &mut products);
        Ok(products.iter().zip(&addend.values).map(|(&product, &addend)| b.add(b.to_int(product), addend)).collect())
    }
}
