//! The instructions of GLSL.std.450 that pack and unpack numbers.

use super::instruction::Computed;
use super::module::Words;
use super::translator::{Numbers, Translator};
use super::types::{Class, Scalar};
use rspirv::spirv::GlslStd450Op as Glsl;
use scoria_ir::Result;
use scoria_ir::Values;

const HALF: Scalar = Scalar { class: Class::Float, bits: 16, signed: false };
const DOUBLE: Scalar = Scalar { bits: 64, ..HALF };

/// The integers of a normalised format.
const fn field(bits: u32, signed: bool) -> Scalar {
    Scalar { class: Class::Integer, bits, signed }
}

/// The float of the lowest integer, and the integer that stands for one.
fn range(field: Scalar) -> (f32, f32) {
    if field.signed { (-1.0, (field.ones() >> 1) as f32) } else { (0.0, field.ones() as f32) }
}

impl Translator<'_> {
    pub fn pack_op(&self, op: Glsl, args: Words) -> Computed {
        Ok(Some(match op {
            Glsl::PackSnorm4x8 => self.pack(args, field(8, true))?,
            Glsl::PackUnorm4x8 => self.pack(args, field(8, false))?,
            Glsl::PackSnorm2x16 => self.pack(args, field(16, true))?,
            Glsl::PackUnorm2x16 => self.pack(args, field(16, false))?,
            Glsl::UnpackSnorm4x8 => self.unpack(args, field(8, true))?,
            Glsl::UnpackUnorm4x8 => self.unpack(args, field(8, false))?,
            Glsl::UnpackSnorm2x16 => self.unpack(args, field(16, true))?,
            Glsl::UnpackUnorm2x16 => self.unpack(args, field(16, false))?,
            Glsl::PackHalf2x16 => {
                self.reinterpret(&Numbers { scalar: HALF, ..self.singles(args.at(0)?)? }, Scalar::WORD)?
            }
            Glsl::UnpackHalf2x16 => self.reinterpret(&self.integers(args.at(0)?)?, HALF)?,
            Glsl::PackDouble2x32 => self.reinterpret(&self.integers(args.at(0)?)?, DOUBLE)?,
            Glsl::UnpackDouble2x32 => self.reinterpret(&self.floats(args.at(0)?)?, Scalar::WORD)?,
            _ => return Ok(None),
        }))
    }

    fn pack(&self, args: Words, field: Scalar) -> Result<Values> {
        let b = self.b;
        let (lowest, one) = range(field);
        let quantised = |x| self.wrapped(field, b.to_int(b.round_even(b.fmul(b.fclamp(x, lowest, 1), one))));
        self.reinterpret(&Numbers { scalar: field, values: self.singles(args.at(0)?)?.map(quantised) }, Scalar::WORD)
    }

    fn unpack(&self, args: Words, field: Scalar) -> Result<Values> {
        let b = self.b;
        let (lowest, one) = range(field);
        let normalised = |integer| {
            let ratio = b.fdiv(b.to_float(self.widened_bits(field, integer)), one);
            if field.signed { b.fmax(ratio, lowest) } else { ratio }
        };
        Ok(self.reinterpret(&self.integers(args.at(0)?)?, field)?.into_iter().map(normalised).collect())
    }
}
