//! Turns the tree of regions into blocks.

use super::registers::{register_count, register_type};
use super::*;
use scoria_ir::{Construct, Jump, Kind, Node, Region, Unary};

impl Emitter<'_> {
    pub(super) fn region(&mut self, region: &Region) {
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
        match &region.exit {
            Some(jump) if jump.target != Function::EXIT => self.jump(jump),
            _ => _ = self.cursor.ins().return_(&[]),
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

    fn branch(&mut self, mut condition: Value, arms: &[Region]) {
        let mut order = [0, 1];
        while self.function.values[condition].op == Op::Unary(Unary::Not) {
            condition = self.function.values[condition].args[0];
            order.reverse();
        }
        let condition = self.scalar(condition);
        // An arm that only jumps needs no block of its own.
        let direct =
            |arm: &'_ Region| arm.exit.clone().filter(|jump| arm.nodes.is_empty() && jump.target != Function::EXIT);
        let targets = [0, 1].map(|arm| match direct(&arms[arm]) {
            Some(jump) => (self.block_of(jump.target), self.block_args(&jump)),
            None => (self.new_block(), Vec::new()),
        });
        let [taken, other] = order.map(|arm| &targets[arm]);
        self.cursor.ins().brif(condition, taken.0, &taken.1, other.0, &other.1);
        for (arm, (block, _)) in arms.iter().zip(targets).filter(|(arm, _)| direct(arm).is_none()) {
            self.cursor.insert_block(block);
            self.region(arm);
            let mut cold = Some(block).filter(|_| self.function.is_rare(arm));
            while let Some(block) = cold {
                self.cursor.func.layout.set_cold(block);
                cold = self.cursor.func.layout.next_block(block);
            }
        }
    }

    fn jump(&mut self, jump: &Jump) {
        let block = self.block_of(jump.target);
        let args = self.block_args(jump);
        self.cursor.ins().jump(block, &args);
    }

    fn block_args(&mut self, jump: &Jump) -> Vec<clif::BlockArg> {
        let passed = self.function.params(jump.target).iter().zip(&jump.args);
        passed.flat_map(|(&param, &arg)| self.operand(arg, self.spreads[param])).map(clif::BlockArg::Value).collect()
    }

    pub(super) fn new_block(&mut self) -> clif::Block {
        self.cursor.func.dfg.make_block()
    }

    fn block_of(&mut self, label: Label) -> clif::Block {
        if let Some(block) = self.blocks[label] {
            return block;
        }
        let block = self.new_block();
        for &param in self.function.params(label) {
            let ty = self.function.values[param].ty;
            let spread = self.spreads[param];
            let append = |_| self.cursor.func.dfg.append_block_param(block, register_type(ty, spread));
            self.registers[param] = (0..register_count(spread, ty, self.function.lanes)).map(append).collect();
        }
        *self.blocks[label].insert(block)
    }

    fn enter(&mut self, label: Label) {
        let block = self.block_of(label);
        self.cursor.insert_block(block);
        self.function.params(label).iter().for_each(|&param| self.send_home(param));
    }

    pub(super) fn resume(&mut self, point: Value) {
        let mut points = 0;
        self.function.body.for_each_inst(&mut |value| {
            if let Op::Suspend(point, _) = self.function.values[value].op {
                points = points.max(point);
            }
        });
        self.resume_points = (0..=points).map(|_| self.new_block()).collect();
        let point = self.scalar(point);
        let pool = &mut self.cursor.func.dfg.value_lists;
        let calls: Vec<_> = self.resume_points.iter().map(|&block| clif::BlockCall::new(block, [], pool)).collect();
        let table = self.cursor.func.create_jump_table(clif::JumpTableData::new(calls[0], &calls));
        self.cursor.ins().br_table(point, table);
        self.cursor.insert_block(self.resume_points[0]);
    }

    pub(super) fn suspend(&mut self, point: u32, label: Label) {
        let block = self.block_of(label);
        self.cursor.ins().jump(block, &[]);
        self.cursor.insert_block(self.resume_points[point as usize]);
    }
}
