//! Control flow. A jump that all waiting lanes take together stays a jump. Any other records its lanes at the label
//! and skips to the next code that other lanes need.

use super::*;

/// The most instructions that run without first asking whether any lane wants them.
const UNGUARDED_LIMIT: usize = 16;

/// The lanes that have reached a masked label, and what they brought.
pub struct Join {
    label: Label,
    entered: Value,
    arrived: Var,
    params: Vec<Var>,
    /// No lane can have arrived yet, so the first arguments need no merging.
    is_empty: bool,
}

impl LaneLayout<'_> {
    pub(super) fn block(&mut self, body: &Region, merge: Label) {
        self.labelled(merge, |layout, results| layout.b.begin_block(results), |layout| layout.region(body));
    }

    fn region(&mut self, region: &Region) {
        self.nodes(&region.nodes);
        match &region.exit {
            Some(jump) if self.b.is_reachable() && self.shapes.is_masked(jump.target) => {
                self.park(jump, self.active());
                self.skip();
            }
            Some(jump) if self.b.is_reachable() => {
                let mut args = self.args(jump);
                for (arg, &param) in args.iter_mut().zip(self.source.params(jump.target)) {
                    if self.frozen.contains(param) {
                        *arg = self.b.select(self.active(), *arg, self.copier.value(param));
                    }
                }
                self.b.jump(self.copier.label(jump.target), &args);
            }
            _ => self.b.unreachable(),
        }
    }

    fn nodes(&mut self, nodes: &[Node]) {
        for node in nodes {
            match node {
                _ if !self.b.is_reachable() => return,
                Node::Inst(value) => {
                    let new = self.inst(*value);
                    self.copier.bind(&[*value], &[new]);
                }
                Node::Construct(construct) => match &construct.kind {
                    Kind::Block => self.block(&construct.regions[0], construct.merge),
                    Kind::If(condition) => self.branch(*condition, construct),
                    Kind::Loop(entry) => self.labelled(
                        construct.merge,
                        |layout, results| layout.begin_loop(entry, results),
                        |layout| layout.iterate_in_team(construct, entry.target),
                    ),
                },
            }
        }
    }

    fn args(&mut self, jump: &Jump) -> Values {
        let params = self.source.params(jump.target);
        params.iter().zip(&jump.args).map(|(&param, &arg)| self.shaped(arg, self.shapes[param])).collect()
    }

    /// Begins a construct, builds `body` in it, and goes on with the lanes that reach `label`.
    fn labelled(
        &mut self,
        label: Label,
        begin: impl FnOnce(&mut Self, &[Type]) -> Label,
        body: impl FnOnce(&mut Self),
    ) {
        let results = if self.shapes.is_masked(label) {
            self.reconverge(label, |layout| {
                let target = begin(layout, &[]);
                layout.skippable(target, body);
            })
        } else {
            let merge = begin(self, &self.copier.param_types(label));
            self.copier.bind_label(label, merge);
            body(self);
            self.b.end()
        };
        self.copier.bind(self.source.params(label), &results);
    }

    /// Fills and ends the construct that was just begun. Its label is where `body` skips to when no lane is left.
    fn skippable(&mut self, target: Label, body: impl FnOnce(&mut Self)) {
        self.skip_targets.push(target);
        body(self);
        self.skip_targets.pop();
        self.b.end();
    }

    fn skip(&self) {
        match self.skip_targets.last() {
            Some(&target) => self.b.jump(target, &[]),
            None => self.b.unreachable(),
        }
    }

    /// Builds `body`, and goes on with the lanes that have arrived at `label`. Gives what they brought.
    fn reconverge(&mut self, label: Label, body: impl FnOnce(&mut Self)) -> Values {
        let b = self.b;
        let params = self.copier.param_types(label).iter().map(|&ty| b.var(b.zero(ty))).collect();
        self.joins.push(Join { label, entered: self.active(), arrived: b.var(b.bool(false)), params, is_empty: true });
        body(self);
        let join = self.joins.pop().expect("joins nest");
        if self.shapes.is_crossed(label) {
            b.set(self.mask, b.get(join.arrived));
            b.when(b.not(b.any(self.active())), || self.skip());
        } else {
            b.set(self.mask, join.entered);
        }
        join.params.iter().map(|&param| b.get(param)).collect()
    }

    /// Makes the active lanes wait at the target of the jump. The arguments go to all of `running`, which holds the
    /// active lanes and none that already wait there: the others will bring their own later.
    fn park(&mut self, jump: &Jump, running: Value) {
        let (b, active, args) = (self.b, self.active(), self.args(jump));
        let join = self.joins.iter_mut().rfind(|join| join.label == jump.target);
        let join = join.expect("a masked label has a join");
        b.set(join.arrived, b.or(b.get(join.arrived), active));
        let is_first = std::mem::take(&mut join.is_empty);
        for ((&param, arg), &result) in join.params.iter().zip(args).zip(self.source.params(jump.target)) {
            b.set(
                param,
                if is_first || self.frozen.contains(result) { arg } else { b.select(running, arg, b.get(param)) },
            );
        }
    }

    fn branch(&mut self, condition: Value, branch: &Construct) {
        let (b, merge) = (self.b, branch.merge);
        if self.shapes[condition].is_uniform() {
            let condition = self.copier.value(condition);
            return self.labelled(
                merge,
                |_, results| b.begin_if(condition, results),
                |layout| {
                    layout.region(&branch.regions[0]);
                    b.begin_else();
                    layout.region(&branch.regions[1]);
                },
            );
        }
        let (entered, condition) = (self.active(), self.wide(condition));
        let taken = b.and(entered, condition);
        let mut arms = [(&branch.regions[0], taken), (&branch.regions[1], b.xor(taken, entered))];
        // An empty arm goes first, where passing values on is free.
        arms.sort_by_key(|(arm, _)| !arm.nodes.is_empty());
        let results = self.reconverge(merge, |layout| {
            for (index, (arm, mask)) in arms.into_iter().enumerate() {
                b.set(layout.mask, mask);
                if arm.nodes.len() <= UNGUARDED_LIMIT && layout.source.is_speculable(arm) && !layout.has_loads(arm) {
                    layout.nodes(&arm.nodes);
                    // Then a loop's exit needs no mask of its own.
                    let running = if index == 0 && b.as_constant(entered).is_none() { entered } else { mask };
                    arm.exit.iter().for_each(|jump| layout.park(jump, running));
                } else {
                    layout.skippable(b.begin_if(b.any(layout.active()), &[]), |layout| layout.region(arm));
                }
            }
        });
        self.copier.bind(self.source.params(merge), &results);
    }

    fn has_loads(&self, region: &Region) -> bool {
        self.source.uses_in(region, |op| matches!(op, Op::Load(_)))
    }

    fn begin_loop(&mut self, entry: &Jump, results: &[Type]) -> Label {
        self.joins.iter_mut().for_each(|join| join.is_empty = false);
        let (head, merge) = self.b.begin_loop(&self.args(entry), results);
        if let Some(groups) = self.source.labels[entry.target].team {
            self.b.mark_team(head, groups);
        }
        self.copier.bind(self.source.params(entry.target), &self.b.params(head));
        self.copier.bind_label(entry.target, head);
        merge
    }

    fn iterate_in_team(&mut self, construct: &Construct, head: Label) {
        let outer = self.team;
        if let Some(groups) = self.source.team_with_barriers(construct) {
            self.team = Some((groups, self.copier.value(self.source.params(head)[0])));
        }
        self.iterate(head, &construct.regions[0]);
        self.team = outer;
    }

    fn iterate(&mut self, head: Label, body: &Region) {
        if !self.shapes.is_masked(head) {
            return self.region(body);
        }
        let carried =
            self.reconverge(head, |layout| layout.skippable(layout.b.begin_block(&[]), |layout| layout.region(body)));
        self.b.jump(self.copier.label(head), &carried);
    }
}
