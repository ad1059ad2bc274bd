//! Moves the locals that could not be promoted into scratch memory. The lanes of an element lie side by side, so that
//! a uniform index is one vector access.

use crate::lanes::Shapes;
use cranelift_entity::SecondaryMap;
use scoria_ir::*;

pub fn run(function: &Function) -> Function {
    let mut element_bytes = SecondaryMap::with_default(4);
    function.body.for_each_inst(&mut |value| {
        let def = &function.values[value];
        match def.op {
            Op::Get(local) if def.ty.bits() == 64 => element_bytes[local] = 8,
            Op::Set(local) if function.values[def.args[1]].ty.bits() == 64 => element_bytes[local] = 8,
            _ => {}
        }
    });
    function.rewrite(&mut LowerLocals {
        shapes: Shapes::of(function),
        element_bytes,
        bases: SecondaryMap::new(),
        divergence: 0,
        declared_at: SecondaryMap::new(),
        team: None,
    })
}

struct LowerLocals {
    shapes: Shapes,
    element_bytes: SecondaryMap<Local, u32>,
    bases: SecondaryMap<Local, Option<Value>>,
    /// How many of the open constructs have lanes waiting at their ends.
    divergence: usize,
    declared_at: SecondaryMap<Local, usize>,
    /// The number of groups, and the current one, inside a team whose groups take turns.
    team: Option<(u32, Value)>,
}

impl LowerLocals {
    /// The address of memory that no other group of the team shares.
    fn reserve(&self, b: &Builder, bytes: u32) -> Value {
        let (groups, group) = self.team.unwrap_or((1, b.int(0)));
        b.add(b.scratch(u64::from(bytes) * u64::from(groups)), b.mul(b.zero_extend(group), bytes))
    }

    fn element(&self, copier: &mut Copier, local: Local, index: Value, memory: Memory) -> Option<Pointer> {
        let b = copier.b;
        let bytes = self.element_bytes[local];
        let index = b.umin(copier.value(index), copier.source.locals[local].saturating_sub(1));
        let offset = b.add(b.mul(index, bytes * b.lanes()), b.mul(b.lane_index(), bytes));
        Some(b.offset(b.trusted(self.bases[local]?, memory), offset))
    }
}

impl Rewrite for LowerLocals {
    fn inst(&mut self, copier: &mut Copier, value: Value) -> Option<Value> {
        let b = copier.b;
        let def = &copier.source.values[value];
        match def.op {
            Op::Declare(local) => {
                let bytes = copier.source.locals[local].max(1).saturating_mul(self.element_bytes[local] * b.lanes());
                let base = self.reserve(b, bytes);
                b.clear(b.trusted(base, Memory::Staging), bytes);
                self.bases[local] = Some(base);
                self.declared_at[local] = self.divergence;
            }
            Op::Reserve(bytes) => return Some(self.reserve(b, bytes.saturating_mul(b.lanes()))),
            Op::Get(local) => {
                let element = self.element(copier, local, def.args[0], Memory::Owned)?;
                return Some(if def.ty == Type::Bool {
                    b.ne(b.load(Type::I32, element), 0)
                } else {
                    b.load(def.ty, element)
                });
            }
            Op::Set(local) => {
                // Unless some idle lane is waiting inside the local's life, its element does not matter.
                let memory = if self.divergence > self.declared_at[local] { Memory::Owned } else { Memory::Staging };
                let element = self.element(copier, local, def.args[0], memory)?;
                let value = copier.value(def.args[1]);
                b.store(element, if b.type_of(value) == Type::Bool { b.select(value, 1, 0) } else { value });
            }
            _ => return None,
        }
        Some(b.zero(Type::Void))
    }

    fn construct(&mut self, copier: &mut Copier, construct: &Construct) {
        let mut labels = construct.entry().map(|entry| entry.target).into_iter().chain([construct.merge]);
        let diverges = usize::from(labels.any(|label| self.shapes.is_masked(label)));
        self.divergence += diverges;
        match copier.source.team_with_barriers(construct) {
            None => copier.construct(construct, self),
            Some(groups) => {
                copier.begin(construct, &[], &[]);
                self.team = Some((groups, copier.value(copier.source.head_params(construct)[0])));
                copier.region(&construct.regions[0], self);
                self.team = None;
                copier.end(construct);
            }
        }
        self.divergence -= diverges;
    }
}
