//! Vectors and matrices of floats.

use super::ensure;
use super::float::Arithmetic;
use super::instruction::{Computed, Operation, single};
use super::module::Id;
use super::translator::{Numbers, Translator, zip};
use super::types::{Class, SequenceKind};
use rspirv::spirv::{GlslStd450Op as Glsl, Op};
use scoria_ir::Result;
use scoria_ir::{Convert, Value, Values};

/// Column by column. A vector is one column.
struct Matrix {
    numbers: Numbers,
    rows: usize,
}

impl Matrix {
    fn columns(&self) -> usize {
        self.numbers.values.len() / self.rows
    }

    fn at(&self, row: usize, column: usize) -> Value {
        self.numbers.values[column * self.rows + row]
    }

    fn build(rows: usize, columns: usize, element: impl Fn(usize, usize) -> Value) -> Values {
        (0..rows * columns).map(|index| element(index % rows, index / rows)).collect()
    }

    fn transposed(self) -> Matrix {
        let values = Matrix::build(self.columns(), self.rows, |row, column| self.at(column, row));
        Matrix { rows: self.columns(), numbers: Numbers { values, ..self.numbers } }
    }

    fn times(&self, f: Arithmetic, right: &Matrix) -> Result<Values> {
        ensure!(self.columns() == right.rows && self.numbers.scalar == right.numbers.scalar, "the factors do not fit");
        let element = |row, column| f.dot((0..right.rows).map(|inner| (self.at(row, inner), right.at(inner, column))));
        Ok(Matrix::build(self.rows, right.columns(), element))
    }

    /// The determinant of the rows and columns whose bits are set. Equal minors are numbered as one value.
    fn minor(&self, f: Arithmetic, rows: u32, columns: u32) -> Value {
        let column = columns.trailing_zeros() as usize;
        let term = |row: usize| match columns.count_ones() {
            1 => self.at(row, column),
            _ => f.mul(self.at(row, column), self.minor(f, rows & !(1 << row), columns & !(1 << column))),
        };
        let terms = (0..self.rows).filter(|row| rows >> row & 1 == 1).map(term).enumerate();
        let alternate =
            |(_, sum), (index, term)| (index, if index % 2 == 1 { f.sub(sum, term) } else { f.add(sum, term) });
        terms.reduce(alternate).expect("a minor has a row").1
    }

    /// A bit for each row.
    fn square(&self) -> Result<u32> {
        ensure!(self.rows > 1 && self.rows == self.columns(), "the matrix is not square");
        Ok((1 << self.rows) - 1)
    }

    fn inverse(&self, f: Arithmetic) -> Result<Values> {
        let all = self.square()?;
        let scale = f.b.fdiv(1, self.minor(f, all, all));
        Ok(Matrix::build(self.rows, self.rows, |row, column| {
            let scale = if (row + column) % 2 == 1 { f.b.fneg(scale) } else { scale };
            f.mul(self.minor(f, all & !(1 << column), all & !(1 << row)), scale)
        }))
    }
}

fn dot(f: Arithmetic, x: &Numbers, y: &Numbers) -> Result<Value> {
    ensure!(x.scalar == y.scalar && x.values.len() == y.values.len(), "the operands' types differ");
    Ok(f.dot(x.values.iter().copied().zip(y.values.iter().copied())))
}

fn length(f: Arithmetic, x: &Numbers) -> Result<Value> {
    Ok(if let [only] = x.values[..] { f.b.fabs(only) } else { f.b.sqrt(dot(f, x, x)?) })
}

impl Translator<'_> {
    fn matrix(&self, id: Id) -> Result<Matrix> {
        let ty = &self.item(id)?.ty;
        let numbers = self.numbers_of(Class::Float, id)?;
        let rows = ty.as_sequence(SequenceKind::Matrix).map_or(ty.scalars, |columns| columns.element.scalars);
        Ok(Matrix { numbers, rows: rows as usize })
    }

    pub fn linear_op(&mut self, operation: &Operation) -> Computed {
        let args = operation.args;
        let f = || self.arithmetic(operation);
        let matrix = |index| self.matrix(args.at(index)?);
        Ok(Some(match operation.op {
            Op::VectorTimesScalar | Op::MatrixTimesScalar => {
                let f = f();
                let [all, factor] = self.operands(args, Self::floats)?;
                ensure!(all.scalar == factor.scalar, "the operands' types differ");
                all.map(|x| f.mul(x, factor.values[0]))
            }
            Op::Dot | Op::VectorTimesMatrix => matrix(0)?.transposed().times(f(), &matrix(1)?)?,
            Op::MatrixTimesVector | Op::MatrixTimesMatrix => matrix(0)?.times(f(), &matrix(1)?)?,
            Op::OuterProduct => matrix(0)?.times(f(), &matrix(1)?.transposed())?,
            Op::Transpose => matrix(0)?.transposed().numbers.values,
            _ => return Ok(None),
        }))
    }

    /// The instructions of GLSL.std.450 that mix the components of their operands.
    pub fn geometric_op(&self, op: Glsl, operation: &Operation) -> Computed {
        let b = self.b;
        let args = operation.args;
        let f = self.arithmetic(operation);
        let vector = |index| self.floats(args.at(index)?);
        Ok(Some(match op {
            Glsl::Determinant => {
                let matrix = self.matrix(args.at(0)?)?;
                single(matrix.minor(f, matrix.square()?, matrix.square()?))
            }
            Glsl::MatrixInverse => self.matrix(args.at(0)?)?.inverse(f)?,
            Glsl::Length => single(length(f, &vector(0)?)?),
            Glsl::Distance => {
                let from = vector(0)?;
                single(length(f, &Numbers { values: zip([&from, &vector(1)?], |[x, y]| f.sub(x, y))?, ..from })?)
            }
            Glsl::Normalize => {
                let all = vector(0)?;
                let scale = b.fdiv(1, length(f, &all)?);
                all.map(|x| f.mul(x, scale))
            }
            Glsl::Cross => {
                let [x, y] = self.operands(args, Self::floats)?;
                ensure!(x.scalar == y.scalar, "the operands' types differ");
                let (x, y) = (x.first::<3>()?, y.first::<3>()?);
                [(1, 2), (2, 0), (0, 1)].into_iter().map(|(i, j)| f.sub(f.mul(x[i], y[j]), f.mul(y[i], x[j]))).collect()
            }
            Glsl::FaceForward => {
                let faces_away = b.flt(dot(f, &vector(2)?, &vector(1)?)?, 0);
                vector(0)?.map(|x| b.select(faces_away, x, b.fneg(x)))
            }
            Glsl::Reflect => {
                let incident = vector(0)?;
                let normal = vector(1)?;
                let scale = f.mul(dot(f, &normal, &incident)?, -2);
                zip([&incident, &normal], |[i, n]| f.mad(scale, n, i))?
            }
            Glsl::Refract => {
                let incident = vector(0)?;
                let normal = vector(1)?;

                let ratio = b.convert(Convert::FloatResize, normal.scalar.ir(), vector(2)?.values[0]);
                let cosine = dot(f, &normal, &incident)?;
                let k = f.sub(1, f.mul(f.mul(ratio, ratio), f.sub(1, f.mul(cosine, cosine))));
                let scale = f.mad(ratio, cosine, b.sqrt(k));
                let is_reflected = b.flt(k, 0);
                zip([&incident, &normal], |[i, n]| b.select(is_reflected, 0, f.sub(f.mul(ratio, i), f.mul(scale, n))))?
            }
            _ => return Ok(None),
        }))
    }
}
