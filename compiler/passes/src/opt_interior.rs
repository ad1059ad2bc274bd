//! Makes a second version of a region, for when its clamps change nothing.
//!
//! Filters and stencils clamp their coordinates, which turns a row of neighbours into a gather. Away from the edges no
//! clamp bites, so one test of them all leads to a version without them, whose loads are whole vectors again.

use crate::lanes::Shapes;
use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;
use scoria_ir::*;

/// The most instructions that are duplicated.
const LARGEST_REGION: usize = 3000;
/// How far into an offset to look.
const DEEPEST: u32 = 12;

pub fn run(function: &Function) -> Option<Function> {
    let shapes = Shapes::of(function);
    let mut best: Option<Interior> = None;
    function.body.for_each_region(&mut |region| {
        let interior = Interior::of(function, &shapes, region);
        if interior.loads > best.as_ref().map_or(1, |best| best.loads) && region.size() <= LARGEST_REGION {
            best = Some(interior);
        }
    });
    best.map(|mut interior| function.rewrite(&mut interior))
}

struct Interior<'a> {
    function: &'a Function,
    shapes: &'a Shapes,
    region: &'a Region,
    own: EntitySet<Value>,
    /// The region's own values that cannot be computed at its start.
    late: EntitySet<Value>,
    /// What each clamp passes on when it does not bite.
    clamps: FxHashMap<Value, Value>,
    /// The number of loads that become affine.
    loads: usize,
    is_inside: bool,
}

impl<'a> Interior<'a> {
    fn of(function: &'a Function, shapes: &'a Shapes, region: &'a Region) -> Self {
        let own = EntitySet::new();
        let late = EntitySet::new();
        let clamps = FxHashMap::default();
        let mut interior = Interior { function, shapes, region, own, late, clamps, loads: 0, is_inside: false };
        for node in &region.nodes {
            for &value in function.results(node) {
                let def = &function.values[value];
                interior.own.insert(value);
                let is_safe_early = match def.op {
                    Op::Param(_) | Op::Shuffle | Op::QuadFirst => false,
                    Op::Load(_) if !shapes[value].is_scalar() => false,
                    op => op.effect() == Effect::Pure,
                };
                if !is_safe_early || def.args.iter().any(|&arg| interior.late.contains(arg)) {
                    interior.late.insert(value);
                }
                let mut clamps = Vec::new();
                if let Op::Load(_) = def.op
                    && interior.becomes_affine(def.args[1], DEEPEST, &mut clamps)
                    && !clamps.is_empty()
                    && clamps.iter().all(|&(clamp, _)| !interior.late.contains(clamp))
                {
                    interior.loads += 1;
                    interior.clamps.extend(clamps);
                }
            }
        }
        interior
    }

    fn becomes_affine(&self, value: Value, depth: u32, clamps: &mut Vec<(Value, Value)>) -> bool {
        use Binary::*;
        let def = &self.function.values[value];
        let is_fixed = |index: usize| self.shapes[def.args[index]].is_scalar();
        let passed = match def.op {
            _ if self.shapes[value].is_linear() => return true,
            _ if depth == 0 || !self.own.contains(value) => return false,
            Op::Binary(Add | Sub) => return def.args.iter().all(|&arg| self.becomes_affine(arg, depth - 1, clamps)),
            Op::Binary(Mul | Shl) if self.function.constant(def.args[1]).is_some() => {
                return self.becomes_affine(def.args[0], depth - 1, clamps);
            }
            Op::Binary(UMin | UMax | SMin | SMax) if is_fixed(0) != is_fixed(1) => usize::from(is_fixed(0)),
            Op::Select if is_fixed(2) => 1,
            _ => return false,
        };
        clamps.push((value, def.args[passed]));
        self.becomes_affine(def.args[passed], depth - 1, clamps)
    }

    /// Whether no clamp bites in any lane. Each is tested as if those before it had not.
    fn test(&mut self, copier: &mut Copier) -> Value {
        let b = copier.b;
        let mut clamps = self.clamps.iter().map(|(&clamp, &passed)| (clamp, passed)).collect::<Vec<_>>();
        clamps.sort_unstable();
        let mut holds = b.bool(true);
        let mut built = FxHashMap::default();
        for (clamp, passed) in clamps {
            let def = &self.function.values[clamp];
            let args: Values = def.args.iter().map(|&arg| self.early(copier, arg, &mut built)).collect();
            let is_idle = match def.op {
                Op::Select => args[0],
                op => b.eq(b.emit(op, def.ty, &args), self.early(copier, passed, &mut built)),
            };
            holds = b.and(holds, is_idle);
        }
        b.emit(Op::Every, Type::Bool, &[holds])
    }

    /// Builds a value at the start of the region, without its clamps.
    fn early(&self, copier: &mut Copier, value: Value, built: &mut FxHashMap<Value, Value>) -> Value {
        if let Some(&passed) = self.clamps.get(&value) {
            return self.early(copier, passed, built);
        }
        if !self.own.contains(value) {
            return copier.value(value);
        }
        if let Some(&known) = built.get(&value) {
            return known;
        }
        let def = &self.function.values[value];
        let args: Values = def.args.iter().map(|&arg| self.early(copier, arg, built)).collect();
        let new = if args.is_empty() { copier.inst(value) } else { copier.b.emit(def.op, def.ty, &args) };
        built.insert(value, new);
        new
    }
}

impl Rewrite for Interior<'_> {
    fn inst(&mut self, copier: &mut Copier, value: Value) -> Option<Value> {
        let def = &self.function.values[value];
        match (self.clamps.get(&value), def.op) {
            _ if !self.is_inside => None,
            (Some(&passed), _) => Some(copier.value(passed)),
            // What made the load safe is now the test, so it must stay behind that.
            (_, Op::Load(access @ Access { memory: Memory::Constant, bounds: Bounds::Trusted, .. })) => {
                let args = copier.values(&def.args);
                Some(copier.b.emit(Op::Load(Access { memory: Memory::ReadOnly, ..access }), def.ty, &args))
            }
            _ => None,
        }
    }

    fn region(&mut self, copier: &mut Copier, region: &Region) {
        if !std::ptr::eq(region, self.region) {
            return copier.contents(region, self);
        }
        copier.b.begin_if(self.test(copier), &[]);
        self.is_inside = true;
        copier.contents(region, self);
        self.is_inside = false;
        copier.b.end();
        copier.contents(region, self);
    }
}
