//! The extended instructions of SPV_AMD_gcn_shader.

use super::instruction::single;
use super::module::Words;
use super::translator::Translator;
use rspirv::spirv::SpvAmdGcnShaderOp as Gcn;
use scoria_ir::Result;
use scoria_ir::Values;

impl Translator<'_> {
    pub fn gcn_op(&self, op: Gcn, args: Words) -> Result<Values> {
        let b = self.b;
        if op == Gcn::TimeAMD {
            return Ok(single(self.clock()));
        }
        let [x, y, z] = self.singles(args.at(0)?)?.first()?;
        let is_z = b.and(b.fle(b.fabs(x), b.fabs(z)), b.fle(b.fabs(y), b.fabs(z)));
        let is_y = b.fle(b.fabs(x), b.fabs(y));
        let by_axis = |of_x, of_y, of_z| b.select(is_z, of_z, b.select(is_y, of_y, of_x));
        let major = by_axis(x, y, z);
        let is_negative = b.flt(major, 0);
        if op == Gcn::CubeFaceIndexAMD {
            let first_face = by_axis(b.float(0.0), b.float(2.0), b.float(4.0));
            return Ok(single(b.fadd(first_face, b.select(is_negative, 1.0, 0.0))));
        }
        let mirrored = |value| b.select(is_negative, b.fneg(value), value);
        let on_face = [by_axis(mirrored(b.fneg(z)), x, mirrored(x)), by_axis(b.fneg(y), mirrored(z), b.fneg(y))];
        Ok(on_face.into_iter().map(|along| b.fma(b.fdiv(along, b.fabs(major)), 0.5, 0.5)).collect())
    }
}
