//! The text form of a function, for dumps and file tests. It loses nothing: `scoria-ir-reader` parses it.

use super::*;
use std::fmt::{self, Formatter};

impl fmt::Display for Function {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "function lanes={} scratch={} {{", self.lanes, self.scratch_bytes)?;
        if self.preserves_denormals {
            writeln!(out, "  preserves denormals")?;
        }
        self.locals.iter().try_for_each(|(local, length)| writeln!(out, "  {local} = {length}"))?;
        self.tables.iter().enumerate().try_for_each(|(index, words)| writeln!(out, "  table{index} = {words:?}"))?;
        self.messages.iter().enumerate().try_for_each(|(index, text)| writeln!(out, "  message{index} = {text:?}"))?;
        self.write_region(out, &self.body, 1)?;
        writeln!(out, "}}")
    }
}

impl Function {
    fn write_region(&self, out: &mut Formatter, region: &Region, depth: usize) -> fmt::Result {
        let indent = "  ".repeat(depth);
        for node in &region.nodes {
            match node {
                Node::Inst(value) => writeln!(out, "{indent}{}", self.inst_text(*value))?,
                Node::Construct(construct) => {
                    match &construct.kind {
                        Kind::Block => writeln!(out, "{indent}block {{")?,
                        Kind::If(condition) => writeln!(out, "{indent}if {} {{", self.list(&[*condition]))?,
                        Kind::Loop(entry) => {
                            let head = self.label_text(entry.target);
                            let initial = self.list(&entry.args);
                            writeln!(out, "{indent}loop {head} from ({initial}) {{")?;
                        }
                    }
                    for (index, region) in construct.regions.iter().enumerate() {
                        if index > 0 {
                            writeln!(out, "{indent}}} else {{")?;
                        }
                        self.write_region(out, region, depth + 1)?;
                    }
                    writeln!(out, "{indent}}} {}", self.label_text(construct.merge))?;
                }
            }
        }
        region.exit.iter().try_for_each(|jump| writeln!(out, "{indent}jump {}({})", jump.target, self.list(&jump.args)))
    }

    pub(crate) fn inst_text(&self, value: Value) -> String {
        let Def { op, ty, args } = &self.values[value];
        let name = match op {
            Op::Unary(op) => format!("{op:?}"),
            Op::Binary(op) => format!("{op:?}"),
            Op::Compare(op) => format!("{op:?}"),
            Op::Convert(op) => format!("{op:?}"),
            Op::Stage(op) => format!("{op:?}"),
            Op::Load(access) => format!("Load[{access}]"),
            Op::Store(access) => format!("Store[{access}]"),
            Op::Atomic(op, access) => format!("Atomic{op:?}[{access}]"),
            op => format!("{op:?}"),
        };
        format!("{value}: {ty:?} = {name} {}", self.list(args)).trim_end().to_owned()
    }

    fn label_text(&self, label: Label) -> String {
        let params: Vec<_> = self.params(label).iter().map(|&p| format!("{p}: {:?}", self.values[p].ty)).collect();
        let team = self.labels[label].team.map(|groups| format!(" team {groups}")).unwrap_or_default();
        format!("{label}({}){team}", params.join(", "))
    }

    fn list(&self, values: &[Value]) -> String {
        let text = |&value: &Value| match self.constant(value) {
            Some(bits) => constant_text(self.values[value].ty, bits),
            None => value.to_string(),
        };
        values.iter().map(text).collect::<Vec<_>>().join(", ")
    }
}

/// Only the 64-bit types have a suffix.
fn constant_text(ty: Type, bits: u64) -> String {
    let single = f32::from_bits(bits as u32);
    let double = f64::from_bits(bits);
    let integer = || if bits < 0x10000 { bits.to_string() } else { format!("{bits:#x}") };
    match ty {
        Type::Void => "void".to_owned(),
        Type::Bool => (bits != 0).to_string(),
        Type::I32 => integer(),
        Type::I64 => format!("{}_i64", integer()),
        Type::F32 if single.is_nan() => format!("nan:{bits:#x}"),
        Type::F32 => format!("{single:?}"),
        Type::F64 if double.is_nan() => format!("nan:{bits:#x}_f64"),
        Type::F64 => format!("{double:?}_f64"),
    }
}

impl fmt::Display for Access {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{:?} {:?} {}x{}", self.memory, self.bounds, self.bytes, self.count)?;
        if self.displacement != 0 {
            write!(out, " {:+}", self.displacement)?;
        }
        if self.lane_stride != 0 || self.by_quad {
            write!(out, " {}stride={}", if self.by_quad { "quad_" } else { "" }, self.lane_stride)?;
        }
        out.write_str(if self.masked { " masked" } else { "" })?;
        out.write_str(if self.windowed { " windowed" } else { "" })?;
        out.write_str(if self.unsigned { " unsigned" } else { "" })
    }
}
