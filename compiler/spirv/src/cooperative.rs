//! Cooperative matrices of 8 by 8.
//!
//! The elements are dealt out to the lanes row by row, so a lane's values all lie in one column. In a subgroup of eight,
//! a value is a row. Instructions that work element by element see only such a list of values.

use super::instruction::{Computed, Operation, single};
use super::layout::Layout;
use super::module::{Id, Words};
use super::place::Place;
use super::translator::{Numbers, Translator};
use super::types::{Class, Sequence, Shape, Ty, TypeKind};
use super::{ensure, invalid, unsupported};
use rspirv::spirv::{CooperativeMatrixLayout, CooperativeMatrixOperands as Operands, Op, Scope};
use scoria_ir::{Builder, Permutation, Result, Value, Values};

/// The rows and the columns of every matrix.
pub const MATRIX_SIDE: u32 = 8;

/// Gives each lane the value of that lane whose index has `wanted` in place of its own `bits`, and is otherwise alike.
fn broadcast(b: &Builder, value: Value, bits: u32, wanted: u32) -> Value {
    let across_quads = (2..b.lanes().ilog2()).map(|shift| 1u32 << shift).filter(|bit| bits & bit != 0);
    let value = across_quads.fold(value, |value, bit| {
        b.select(b.eq(b.and(b.lane_index(), bit), wanted & bit), value, b.permute(value, Permutation::Xor(bit as u8)))
    });
    if bits & 3 == 0 { value } else { b.permute(value, Permutation::Quad([wanted as u8 & 3; 4])) }
}

/// Exchanges each bit of an element's column with the same bit of its row.
fn transposed(b: &Builder, mut values: Values) -> Values {
    let has = |bit: u32| b.ne(b.and(b.lane_index(), bit), 0);
    let across = |value, bits: u32| b.permute(value, Permutation::Xor(bits as u8));
    for column_bit in (0..MATRIX_SIDE.ilog2()).map(|shift| 1 << shift) {
        let row_bit = column_bit * MATRIX_SIDE;
        let index_bit = (row_bit / b.lanes()) as usize;
        let exchanged = |(index, &own): (usize, &Value)| match index_bit {
            0 => b.select(b.xor(has(column_bit), has(row_bit)), across(own, column_bit | row_bit), own),
            _ if index & index_bit == 0 => {
                b.select(has(column_bit), across(values[index ^ index_bit], column_bit), own)
            }
            _ => b.select(has(column_bit), own, across(values[index ^ index_bit], column_bit)),
        };
        values = values.iter().enumerate().map(exchanged).collect();
    }
    values
}

fn elements(ty: &Ty) -> Result<&Sequence> {
    ty.as_sequence(Shape::Cooperative).ok_or_else(|| invalid!("%{} is no cooperative matrix", ty.id))
}

impl Translator<'_> {
    pub fn cooperative_type(&self, words: Words) -> Result<TypeKind> {
        let operand = |index| self.constant(words.at(index)?);
        if [operand(2)?, operand(3)?, operand(4)?] != [Scope::Subgroup as u32, MATRIX_SIDE, MATRIX_SIDE] {
            return Err(unsupported!("a cooperative matrix other than {MATRIX_SIDE} by {MATRIX_SIDE} in a subgroup"));
        }
        self.sequence(Shape::Cooperative, words, MATRIX_SIDE * MATRIX_SIDE / self.b.lanes())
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
        let rows_in_value = b.lanes() / MATRIX_SIDE;
        let (row, column) = match rows_in_value {
            1 => (b.int(0), b.lane_index()),
            // Counting in quads shows the compiler that their lanes are neighbours in memory.
            _ => (b.ushr(b.quad_index(), 1), b.add(b.mul(b.and(b.quad_index(), 1), 4), b.lane_in_quad())),
        };
        let first = b.add(start.offset, b.add(b.mul(row, stride), b.mul(column, element.bytes)));
        let place = |index: u32| {
            let offset = b.add(first, b.mul(stride, index * rows_in_value));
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
        let operand = |index, signed| {
            let id = args.at(index)?;
            elements(&self.item(id)?.ty)?;
            let Numbers { scalar, values } = self.numbers_of(result.class, id)?;
            ensure!(scalar.ir() == result.ir(), "%{id} has elements of a wrong size");
            Ok(match scalar.class {
                Class::Integer if flags.contains(signed) => {
                    values.iter().map(|&x| self.sign_extended(scalar, x)).collect()
                }
                _ => values,
            })
        };
        let left: Values = operand(0, Operands::MATRIX_A_SIGNED_COMPONENTS_KHR)?;
        let right = operand(1, Operands::MATRIX_B_SIGNED_COMPONENTS_KHR)?;
        let mut sums = operand(2, Operands::MATRIX_C_SIGNED_COMPONENTS_KHR)?;

        let column_bits = MATRIX_SIDE - 1;
        let rows: Values = (0..MATRIX_SIDE * MATRIX_SIDE)
            .step_by(MATRIX_SIDE as usize)
            .map(|first| broadcast(b, right[(first / b.lanes()) as usize], !column_bits, first % b.lanes()))
            .collect();
        for (sum, &own_row) in sums.iter_mut().zip(&left) {
            for (inner, &row) in (0..).zip(&rows) {
                let factor = broadcast(b, own_row, column_bits, inner);
                *sum = match result.class {
                    Class::Float => b.fma(factor, row, *sum),
                    _ => self.wrapped(result, b.add(*sum, b.mul(factor, row))),
                };
            }
        }
        Ok(sums)
    }
}
