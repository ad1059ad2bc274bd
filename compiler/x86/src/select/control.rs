//! Turns the tree of regions into blocks.

use super::forms::Forms;
use super::selector::Selector;
use crate::machine::{BlockEdge, MachineBlock, Reg, RegisterClass};
use crate::opcodes::Relation;
use scoria_ir::{Construct, Function, Jump, Kind, Label, Node, Op, Region, Spread, Type, Value};

impl Selector<'_> {
    /// A region that ends without a jump returns, as does one that leaves the function.
    pub fn region(&mut self, region: &Region) {
        let mut nodes = &region.nodes[..];
        while let Some(node) = nodes.first() {
            let run = self.schedule().separable_run(nodes);
            match node {
                _ if !run.is_empty() => self.run(&run),
                Node::Inst(value) => self.inst(*value),
                Node::Construct(construct) => self.construct(construct),
            }
            nodes = &nodes[run.len().max(1)..];
        }
        if let Some(jump) = region.exit.as_ref().filter(|jump| jump.target != Function::EXIT) {
            self.jump(jump);
        }
    }

    fn construct(&mut self, construct: &Construct) {
        match &construct.kind {
            Kind::Block => self.region(&construct.regions[0]),
            Kind::If(condition) => self.branch(*condition, &construct.regions),
            Kind::Loop(entry) => {
                self.jump(entry);
                self.enter(entry.target);
                self.region(&construct.regions[0]);
            }
        }
        self.enter(construct.merge);
    }

    fn branch(&mut self, condition: Value, arms: &[Region]) {
        // An arm that only jumps needs no block of its own.
        let only_jump =
            |arm: &'_ Region| arm.exit.clone().filter(|jump| arm.nodes.is_empty() && jump.target != Function::EXIT);
        let edges = [0, 1].map(|arm| match only_jump(&arms[arm]) {
            Some(jump) => self.edge(&jump),
            None => BlockEdge::to(self.b.new_block()),
        });
        let blocks = edges.each_ref().map(|edge| edge.target);
        let comparison = self.test(condition, 0);
        let relation = self.set_flags(comparison);
        self.b.branch(relation, edges);
        let was_cold = self.b.is_cold;
        for (arm, block) in arms.iter().zip(blocks).filter(|(arm, _)| only_jump(arm).is_none()) {
            self.b.is_cold = was_cold || self.function.is_rare(arm);
            self.b.enter(block);
            self.region(arm);
        }
        self.b.is_cold = was_cold;
    }

    fn jump(&mut self, jump: &Jump) {
        let edge = self.edge(jump);
        self.b.jump(edge);
    }

    /// The registers that pass a value to a parameter.
    fn passed(&mut self, param: Value, arg: Value) -> Vec<Reg> {
        match (self.spreads[param], self.def(param).ty.is_float()) {
            (Spread::Scalar, true) => vec![self.vector(arg, 0)],
            (Spread::Scalar, false) => vec![self.scalar(arg, 0)],
            (Spread::Quad, false) => (0..self.all_quads()).map(|quad| self.scalar(arg, quad)).collect(),
            _ => self.all_vectors(arg),
        }
    }

    fn edge(&mut self, jump: &Jump) -> BlockEdge {
        let params = self.function.params(jump.target);
        let args: Vec<Vec<Reg>> = params.iter().zip(&jump.args).map(|(&param, &arg)| self.passed(param, arg)).collect();
        BlockEdge { target: self.block_of(jump.target), args: args.concat() }
    }

    fn block_of(&mut self, label: Label) -> MachineBlock {
        if let Some(block) = self.blocks[label] {
            return block;
        }
        let block = self.b.new_block();
        for &param in self.function.params(label) {
            let vectors = self.slices() << usize::from(self.is_long(param));
            let (class, count) = match (self.spreads[param], self.def(param).ty.is_float()) {
                (Spread::Scalar, true) => (RegisterClass::Vector, 1),
                (Spread::Scalar, false) => (RegisterClass::General, 1),
                (Spread::Quad, false) => (RegisterClass::General, self.all_quads()),
                _ if self.def(param).ty == Type::Bool => (self.mask_class(), vectors),
                _ => (RegisterClass::Vector, vectors),
            };
            let regs: Vec<Reg> = (0..count).map(|_| self.b.add_param(block, class)).collect();
            self.forms[param] =
                if class == RegisterClass::General { Forms::of_scalars(regs) } else { Forms::of_vectors(regs) };
        }
        *self.blocks[label].insert(block)
    }

    fn enter(&mut self, label: Label) {
        let block = self.block_of(label);
        self.b.enter(block);
    }

    pub fn resume(&mut self, point: Value) {
        let mut last = 0;
        self.function.body.for_each_inst(&mut |value| {
            if let Op::Suspend(point, _) = self.function.values[value].op {
                last = last.max(point as usize);
            }
        });
        self.resume_points = (0..=last).map(|_| self.b.new_block()).collect();
        let point = self.scalar(point, 0);
        self.search(point, 0..last + 1);
        self.b.enter(self.resume_points[0]);
    }

    /// Branches to the one of these resume points that has this number. They come in an order that predicts well.
    fn search(&mut self, point: Reg, points: std::ops::Range<usize>) {
        let middle = points.start.midpoint(points.end);
        let halves = [points.start..middle, middle..points.end];
        let blocks = halves
            .clone()
            .map(|half| if half.len() == 1 { self.resume_points[half.start] } else { self.b.new_block() });
        let comparison = self.compared_with(Relation::Below, point, middle as u64);
        let relation = self.set_flags(comparison);
        self.b.branch(relation, blocks.map(BlockEdge::to));
        for (half, block) in halves.into_iter().zip(blocks).filter(|(half, _)| half.len() > 1) {
            self.b.enter(block);
            self.search(point, half);
        }
    }

    pub fn suspend(&mut self, point: u32, label: Label) {
        let target = self.block_of(label);
        self.b.jump(BlockEdge::to(target));
        self.b.enter(self.resume_points[point as usize]);
    }
}
