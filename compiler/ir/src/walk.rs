//! Ways to look through a function.

use super::*;
use cranelift_entity::SecondaryMap;

impl Function {
    pub fn constant(&self, value: Value) -> Option<u64> {
        match self.values[value].op {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }

    /// Matches an `Or` of words that is `x << n | x >> (32 - n)`, and gives `x` and `n`.
    pub fn as_rotation(&self, or: &Def) -> Option<(Value, u64)> {
        let shift = |op| {
            let def = or.args.iter().map(|&arg| &self.values[arg]).find(|def| def.op == Op::Binary(op))?;
            Some((def.args[0], self.constant(def.args[1])?))
        };
        let (value, left) = shift(Binary::Shl)?;
        let (same, right) = shift(Binary::UShr)?;
        (or.ty == Type::I32 && value == same && left + right == 32).then_some((value, left))
    }

    pub fn params(&self, label: Label) -> &[Value] {
        &self.labels[label].params
    }

    /// Whether any instruction's operation satisfies `test`.
    pub fn uses(&self, test: impl Fn(Op) -> bool) -> bool {
        self.uses_in(&self.body, test)
    }

    pub fn uses_in(&self, region: &Region, test: impl Fn(Op) -> bool) -> bool {
        let mut found = false;
        region.for_each_inst(&mut |value| found |= test(self.values[value].op));
        found
    }

    /// The values that a node makes visible after it.
    pub fn results<'a>(&'a self, node: &'a Node) -> &'a [Value] {
        match node {
            Node::Inst(value) => std::slice::from_ref(value),
            Node::Construct(construct) => self.params(construct.merge),
        }
    }

    /// The values that a loop carries. Other constructs have none.
    pub fn head_params(&self, construct: &Construct) -> &[Value] {
        construct.entry().map_or(&[], |entry| self.params(entry.target))
    }

    pub fn use_counts(&self) -> SecondaryMap<Value, u32> {
        let mut counts = SecondaryMap::with_capacity(self.values.len());
        self.body.for_each_region(&mut |region| {
            let of_nodes = region.nodes.iter().flat_map(|node| match node {
                Node::Inst(value) => &self.values[*value].args,
                Node::Construct(construct) => construct.operands(),
            });
            of_nodes.chain(region.exit.iter().flat_map(|jump| &jump.args)).for_each(|&value| counts[value] += 1);
        });
        counts
    }

    /// The jumps to each label.
    pub fn incoming(&self) -> SecondaryMap<Label, Vec<&Jump>> {
        let mut incoming: SecondaryMap<_, Vec<_>> = SecondaryMap::with_capacity(self.labels.len());
        self.body.for_each_jump(&mut |jump| incoming[jump.target].push(jump));
        incoming
    }

    /// For the merge label of each construct, how many jumps to it stand in each of the construct's regions.
    pub fn jumps_by_region(&self) -> SecondaryMap<Label, [u32; 2]> {
        fn visit(
            region: &Region,
            current: &mut SecondaryMap<Label, usize>,
            counts: &mut SecondaryMap<Label, [u32; 2]>,
        ) {
            for construct in region.constructs() {
                for (index, region) in construct.regions.iter().enumerate() {
                    current[construct.merge] = index;
                    visit(region, current, counts);
                }
            }
            if let Some(jump) = &region.exit {
                counts[jump.target][current[jump.target]] += 1;
            }
        }
        let mut counts = SecondaryMap::with_capacity(self.labels.len());
        visit(&self.body, &mut SecondaryMap::new(), &mut counts);
        counts
    }

    /// Whether the region's nodes may run where no lane needs them.
    pub fn is_speculable(&self, region: &Region) -> bool {
        region
            .nodes
            .iter()
            .all(|node| matches!(node, Node::Inst(value) if self.values[*value].op.effect() == Effect::Pure))
    }

    pub fn is_rare(&self, arm: &Region) -> bool {
        matches!(arm.nodes.first(), Some(&Node::Inst(first)) if self.values[first].op == Op::Rare)
    }

    /// The number of groups, if this is a team that has barriers.
    pub fn team_with_barriers(&self, construct: &Construct) -> Option<u32> {
        let groups = self.labels[construct.entry()?.target].team?;
        self.uses_in(&construct.regions[0], |op| op == Op::Barrier).then_some(groups)
    }

    /// About how many instructions the region becomes.
    pub fn cost(&self, region: &Region) -> usize {
        let mut cost = 0;
        region.for_each_inst(&mut |value| {
            cost += match self.values[value].op {
                Op::Image(op, _) if op.uses_sampler() => 100,
                Op::Image(..) => 25,
                Op::Call(callee) => self.values[value].args.len() + usize::from(callee.results),
                Op::Part(_) | Op::Convert(Convert::Bitcast) => 0,
                _ => 1,
            }
        });
        cost
    }

    /// Changes the operands of every instruction, construct and jump in place.
    pub fn replace_uses(&mut self, replacement: impl Fn(Value) -> Value) {
        let replace = |value: &mut Value| *value = replacement(*value);
        self.values.values_mut().flat_map(|def| &mut def.args).for_each(replace);
        self.body.for_each_region_mut(&mut |region| {
            region.constructs_mut().flat_map(Construct::operands_mut).for_each(replace);
            region.exit.iter_mut().flat_map(|jump| &mut jump.args).for_each(replace);
        });
    }

    /// Defines a value that stands in no region yet.
    pub fn add(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.values.push(Def { op, ty, args: args.into() })
    }
}

impl Region {
    /// How deeply constructs nest in it.
    pub fn depth(&self) -> usize {
        self.constructs().flat_map(|construct| &construct.regions).map(|arm| arm.depth() + 1).max().unwrap_or(0)
    }

    pub fn has_loop(&self) -> bool {
        self.constructs().any(|construct| construct.entry().is_some() || construct.regions.iter().any(Region::has_loop))
    }

    /// Visits this region and those nested in it, outermost first.
    pub fn for_each_region<'a>(&'a self, visit: &mut impl FnMut(&'a Region)) {
        visit(self);
        for construct in self.constructs() {
            construct.regions.iter().for_each(|region| region.for_each_region(visit));
        }
    }

    /// Visits instructions in program order, nested ones too.
    pub fn for_each_inst(&self, visit: &mut impl FnMut(Value)) {
        for node in &self.nodes {
            match node {
                Node::Inst(value) => visit(*value),
                Node::Construct(construct) => construct.regions.iter().for_each(|region| region.for_each_inst(visit)),
            }
        }
    }

    /// Visits every jump, those that start loops too.
    pub fn for_each_jump<'a>(&'a self, visit: &mut impl FnMut(&'a Jump)) {
        self.for_each_region(&mut |region| {
            region.constructs().filter_map(Construct::entry).chain(&region.exit).for_each(&mut *visit);
        });
    }

    pub fn for_each_region_mut(&mut self, visit: &mut impl FnMut(&mut Region)) {
        visit(self);
        for construct in self.constructs_mut() {
            construct.regions.iter_mut().for_each(|region| region.for_each_region_mut(visit));
        }
    }

    pub fn jumps_to(&self, label: Label) -> usize {
        let mut count = 0;
        self.for_each_jump(&mut |jump| count += usize::from(jump.target == label));
        count
    }

    pub fn constructs_mut(&mut self) -> impl Iterator<Item = &mut Construct> {
        self.nodes.iter_mut().filter_map(|node| match node {
            Node::Construct(construct) => Some(&mut **construct),
            Node::Inst(_) => None,
        })
    }

    /// The constructs directly in this region.
    pub fn constructs(&self) -> impl Iterator<Item = &Construct> {
        self.nodes.iter().filter_map(|node| match node {
            Node::Construct(construct) => Some(&**construct),
            Node::Inst(_) => None,
        })
    }

    /// The number of instructions, nested ones too.
    pub fn size(&self) -> usize {
        let mut size = 0;
        self.for_each_inst(&mut |_| size += 1);
        size
    }
}

impl Construct {
    /// The values that the construct uses before its regions.
    pub fn operands(&self) -> &[Value] {
        match &self.kind {
            Kind::Block => &[],
            Kind::If(condition) => std::slice::from_ref(condition),
            Kind::Loop(entry) => &entry.args,
        }
    }

    pub fn operands_mut(&mut self) -> &mut [Value] {
        match &mut self.kind {
            Kind::Block => &mut [],
            Kind::If(condition) => std::slice::from_mut(condition),
            Kind::Loop(entry) => &mut entry.args,
        }
    }

    /// The jump that starts a loop.
    pub fn entry(&self) -> Option<&Jump> {
        match &self.kind {
            Kind::Loop(entry) => Some(entry),
            _ => None,
        }
    }
}
