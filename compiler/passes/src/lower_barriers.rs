//! Makes the groups of a team take turns: at a barrier, one is suspended and the next resumes where it stopped. So a
//! barrier may stand anywhere. No register outlives one: cheap values are computed again, and others are saved.
//!
//! This runs last and edits in place, since the builder would merge the values that it keeps apart.

use scoria_ir::*;

use cranelift_entity::SecondaryMap;
use smallvec::smallvec;

/// The most instructions that are repeated in place of a save and a restore.
const RECOMPUTE_LIMIT: u32 = 4;
/// Of frames, and of the vectors in them, so that none straddles two cache lines.
const ALIGNMENT: u32 = 64;

pub fn run(function: &mut Function) -> Result<()> {
    if !function.uses(|op| op == Op::Barrier) {
        return Ok(());
    }
    take_tuples_apart(function);
    let spreads = spreads(function);
    let mut body = std::mem::take(&mut function.body);
    let mut result = Ok(());
    body.for_each_region_mut(&mut |region| {
        for construct in region.constructs_mut() {
            match function.team_with_barriers(construct) {
                Some(_) if function.head_params(construct).len() + function.params(construct.merge).len() > 1 => {
                    result = Err(Error::Internal("a team with barriers carries values".into()));
                }
                Some(groups) => Cutter::new(function, &spreads, construct).lower(construct, groups),
                None => {}
            }
        }
    });
    function.body = body;
    result
}

/// Moves each part next to its tuple, since only the parts can be saved.
fn take_tuples_apart(Function { values, body, .. }: &mut Function) {
    let mut parts: SecondaryMap<Value, Vec<Value>> = SecondaryMap::new();
    let is_part = |value: Value| matches!(values[value].op, Op::Part(_));
    body.for_each_inst(&mut |value| {
        if is_part(value) {
            parts[values[value].args[0]].push(value);
        }
    });
    body.for_each_region_mut(&mut |region| {
        for node in std::mem::take(&mut region.nodes) {
            match node {
                Node::Inst(value) if is_part(value) => {}
                Node::Inst(value) => {
                    region.nodes.extend([&value].into_iter().chain(&parts[value]).copied().map(Node::Inst))
                }
                construct => region.nodes.push(construct),
            }
        }
    });
}

struct Cutter<'a> {
    function: &'a mut Function,
    spreads: &'a SecondaryMap<Value, Spread>,
    group: Value,
    /// The address of the current group's saved values. Its first word is the point to resume at.
    frame: Value,
    frame_bytes: u32,
    /// The address of a word that says whether any group is waiting at a barrier.
    waiting: Value,
    /// Ends a group's turn.
    next_group: Label,
    points: u32,
    /// Counts the places where a barrier may have been passed. Zero stands for outside the team.
    epoch: u32,
    defined_in: SecondaryMap<Value, u32>,
    /// Stand-ins that are visible here, with the epoch that they were made in.
    stand_ins: Vec<(Value, Value, u32)>,
    saved_at: SecondaryMap<Value, Option<u32>>,
}

impl<'a> Cutter<'a> {
    fn new(function: &'a mut Function, spreads: &'a SecondaryMap<Value, Spread>, team: &Construct) -> Self {
        // These two are defined once the size of a frame is known.
        let [frame, waiting] = [(); 2].map(|()| function.add(Op::Const(0), Type::I64, &[]));
        Cutter {
            group: function.head_params(team)[0],
            next_group: function.labels.push(LabelDef::default()),
            function,
            spreads,
            frame,
            frame_bytes: size_of::<u32>() as u32,
            waiting,
            points: 0,
            epoch: 1,
            defined_in: SecondaryMap::new(),
            stand_ins: Vec::new(),
            saved_at: SecondaryMap::new(),
        }
    }

    fn lower(mut self, team: &mut Construct, groups: u32) {
        let Some(head) = team.entry().map(|entry| entry.target) else { return };
        let mut body = std::mem::take(&mut team.regions[0]);
        // The scheduler has its own test for the last group.
        let is_exit = |arm: &Region| arm.nodes.is_empty() && arm.jumps_to(team.merge) == 1;
        body.nodes.pop_if(|node| {
            matches!(node, Node::Construct(test) if test.regions.iter().any(is_exit) && test.regions.iter().all(|arm| arm.nodes.is_empty()))
        });
        let finished = self.function.labels.push(LabelDef::default());
        body.for_each_region_mut(&mut |region| {
            if region.exit.as_ref().is_some_and(|jump| jump.target == head || jump.target == team.merge) {
                region.exit = jump(finished, &[]);
            }
        });
        self.cut(&mut body);
        self.save(&mut body, &[]);
        self.function.labels[head].team = None;
        self.schedule(team, head, groups, construct(Kind::Block, [body], finished));
    }

    /// Wraps the body in rounds of turns, until no group waits.
    fn schedule(&mut self, team: &mut Construct, head: Label, groups: u32, body: Node) {
        let [zero, one, all, last] = [0, 1, u32::MAX, groups - 1].map(|number| self.int(number));
        let start = self.function.scratch_bytes;
        let frame_bytes = u64::from(self.frame_bytes.next_multiple_of(ALIGNMENT));
        self.function.scratch_bytes += u64::from(ALIGNMENT) + frame_bytes * u64::from(groups);
        let [start, header, stride] =
            [start, ALIGNMENT.into(), frame_bytes].map(|bits| self.function.add(Op::Const(bits), Type::I64, &[]));

        let rounds = self.function.labels.push(LabelDef { is_head: true, ..LabelDef::default() });
        let started = self.function.add(Op::Param(rounds), Type::I32, &[]);
        self.function.labels[rounds].params.push(started);

        let mut round = Vec::new();
        let scratch = self.push(&mut round, Op::Argument(Argument::Scratch), Type::I64, &[]);
        self.define_address(&mut round, self.waiting, scratch, start);
        let frames = self.push(&mut round, Op::Binary(Binary::Add), Type::I64, &[self.waiting, header]);
        self.push(&mut round, Op::Save(0), Type::Void, &[self.waiting, zero]);

        let mut turn = Vec::new();
        let index = self.push(&mut turn, Op::Convert(Convert::ZeroExtend), Type::I64, &[self.group]);
        let offset = self.push(&mut turn, Op::Binary(Binary::Mul), Type::I64, &[index, stride]);
        self.define_address(&mut turn, self.frame, frames, offset);
        let point = self.push(&mut turn, Op::Restore(0, Spread::Scalar), Type::I32, &[self.frame]);
        let point = self.push(&mut turn, Op::Binary(Binary::And), Type::I32, &[point, started]);
        self.push(&mut turn, Op::Resume, Type::Void, &[point]);
        turn.push(body);
        self.suspend(&mut turn);

        let round_over = self.function.labels.push(LabelDef::default());
        let mut turns =
            vec![construct(Kind::Block, [Region { nodes: turn, exit: jump(self.next_group, &[]) }], self.next_group)];
        self.leave_if_equal(&mut turns, self.group, last, round_over);
        let next = self.push(&mut turns, Op::Binary(Binary::Add), Type::I32, &[self.group, one]);
        let entry = Jump { target: head, args: smallvec![zero] };
        round.push(construct(Kind::Loop(entry), [Region { nodes: turns, exit: jump(head, &[next]) }], round_over));

        let waiting = self.push(&mut round, Op::Restore(0, Spread::Scalar), Type::I32, &[self.waiting]);
        self.leave_if_equal(&mut round, waiting, zero, team.merge);
        team.kind = Kind::Loop(Jump { target: rounds, args: smallvec![zero] });
        team.regions[0] = Region { nodes: round, exit: jump(rounds, &[all]) };
    }

    fn int(&mut self, number: u32) -> Value {
        self.function.add(Op::Const(number.into()), Type::I32, &[])
    }

    fn push(&mut self, nodes: &mut Vec<Node>, op: Op, ty: Type, args: &[Value]) -> Value {
        let value = self.function.add(op, ty, args);
        nodes.push(Node::Inst(value));
        value
    }

    fn define_address(&mut self, nodes: &mut Vec<Node>, address: Value, base: Value, offset: Value) {
        self.function.values[address] =
            Def { op: Op::Binary(Binary::Add), ty: Type::I64, args: smallvec![base, offset] };
        nodes.push(Node::Inst(address));
    }

    fn leave_if_equal(&mut self, nodes: &mut Vec<Node>, a: Value, b: Value, target: Label) {
        let equal = self.push(nodes, Op::Compare(Compare::Eq), Type::Bool, &[a, b]);
        let merge = self.function.labels.push(LabelDef::default());
        let arms = [target, merge].map(|label| Region { nodes: Vec::new(), exit: jump(label, &[]) });
        nodes.push(construct(Kind::If(equal), arms, merge));
    }

    fn suspend(&mut self, nodes: &mut Vec<Node>) {
        self.points += 1;
        let point = self.int(self.points);
        self.push(nodes, Op::Save(0), Type::Void, &[self.frame, point]);
        self.push(nodes, Op::Suspend(self.points, self.next_group), Type::Void, &[]);
    }

    /// Replaces barriers, and the uses of values from before them.
    fn cut(&mut self, region: &mut Region) {
        let outer_stand_ins = self.stand_ins.len();
        let mut nodes = Vec::with_capacity(region.nodes.len());
        for mut node in std::mem::take(&mut region.nodes) {
            match &mut node {
                Node::Inst(value) if self.function.values[*value].op == Op::Barrier => {
                    let one = self.int(1);
                    self.push(&mut nodes, Op::Save(0), Type::Void, &[self.waiting, one]);
                    self.suspend(&mut nodes);
                    self.epoch += 1;
                    continue;
                }
                Node::Inst(value) => {
                    let mut args = self.function.values[*value].args.clone();
                    self.refresh(&mut nodes, &mut args);
                    self.function.values[*value].args = args;
                }
                Node::Construct(construct) => self.cut_construct(&mut nodes, construct),
            }
            self.function.results(&node).iter().for_each(|&value| self.defined_in[value] = self.epoch);
            nodes.push(node);
        }
        region.exit.iter_mut().for_each(|jump| self.refresh(&mut nodes, &mut jump.args));
        region.nodes = nodes;
        self.stand_ins.truncate(outer_stand_ins);
    }

    fn cut_construct(&mut self, before: &mut Vec<Node>, construct: &mut Construct) {
        let has_barrier = construct.regions.iter().any(|arm| self.function.uses_in(arm, |op| op == Op::Barrier));
        self.refresh(before, construct.operands_mut());
        match (construct.entry(), has_barrier) {
            (Some(_), true) => self.epoch += 1,
            (Some(_), false) => {
                let mut needed = Vec::new();
                construct.regions[0].for_each_inst(&mut |value| needed.extend(&self.function.values[value].args));
                self.refresh(before, &mut needed);
            }
            (None, _) => {}
        }
        self.function.head_params(construct).iter().for_each(|&param| self.defined_in[param] = self.epoch);
        construct.regions.iter_mut().for_each(|arm| self.cut(arm));
        self.epoch += u32::from(has_barrier);
    }

    fn refresh(&mut self, nodes: &mut Vec<Node>, values: &mut [Value]) {
        for value in values {
            *value = self.at_hand(*value).unwrap_or_else(|| self.stand_in(nodes, *value));
        }
    }

    /// The value, or its stand-in, if no barrier lies between it and here.
    fn at_hand(&self, value: Value) -> Option<Value> {
        if [0, self.epoch].contains(&self.defined_in[value]) {
            return Some(value);
        }
        let mut recent = self.stand_ins.iter().rev().take_while(|(.., epoch)| *epoch == self.epoch);
        recent.find(|(original, ..)| *original == value).map(|&(_, stand_in, _)| stand_in)
    }

    fn stand_in(&mut self, nodes: &mut Vec<Node>, value: Value) -> Value {
        let Def { op, ty, mut args } = self.function.values[value].clone();
        let stand_in = if self.recompute_cost(value, RECOMPUTE_LIMIT).is_some() {
            self.refresh(nodes, &mut args);
            self.push(nodes, op, ty, &args)
        } else {
            let spread = self.spreads[value];
            let offset = *self.saved_at[value].get_or_insert_with(|| {
                let bytes = spread.saved_bytes(ty, self.function.lanes);
                self.frame_bytes = self.frame_bytes.next_multiple_of(bytes.min(ALIGNMENT)) + bytes;
                self.frame_bytes - bytes
            });
            self.push(nodes, Op::Restore(offset, spread), ty, &[self.frame])
        };
        self.stand_ins.push((value, stand_in, self.epoch));
        stand_in
    }

    /// The instructions that it takes to get `value` from what is at hand, if at most `budget`.
    fn recompute_cost(&self, value: Value, budget: u32) -> Option<u32> {
        let def = &self.function.values[value];
        if self.at_hand(value).is_some() {
            return Some(0);
        }
        // A stand-in among the arguments belongs to an earlier epoch, although it is not recorded as that.
        let is_original = |arg: &Value| arg.as_u32() < self.frame.as_u32();
        let is_cheap = self.spreads[value] == Spread::Scalar && !def.ty.is_float();
        if !matches!(def.op, Op::Binary(_) | Op::Compare(_)) || !is_cheap || !def.args.iter().all(is_original) {
            return None;
        }
        let left = budget.checked_sub(1)?;
        def.args
            .iter()
            .try_fold(0, |spent, &arg| Some(spent + self.recompute_cost(arg, left - spent)?))
            .map(|spent| spent + 1)
    }

    /// Stores each value that is restored somewhere, right after it is defined.
    fn save(&mut self, region: &mut Region, params: &[Value]) {
        let mut nodes = Vec::with_capacity(region.nodes.len());
        self.save_values(&mut nodes, params);
        for mut node in std::mem::take(&mut region.nodes) {
            if let Node::Construct(construct) = &mut node {
                let params = Values::from(self.function.head_params(construct));
                construct.regions.iter_mut().for_each(|arm| self.save(arm, &params));
            }
            let results = Values::from(self.function.results(&node));
            nodes.push(node);
            self.save_values(&mut nodes, &results);
        }
        region.nodes = nodes;
    }

    fn save_values(&mut self, nodes: &mut Vec<Node>, values: &[Value]) {
        for &value in values {
            if let Some(offset) = self.saved_at[value] {
                self.push(nodes, Op::Save(offset), Type::Void, &[self.frame, value]);
            }
        }
    }
}

fn jump(target: Label, args: &[Value]) -> Option<Jump> {
    Some(Jump { target, args: args.into() })
}

fn construct<const N: usize>(kind: Kind, regions: [Region; N], merge: Label) -> Node {
    Node::Construct(Box::new(Construct { kind, regions: regions.into_iter().collect(), merge }))
}
