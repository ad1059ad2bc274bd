//! Branches, blocks and loops: `begin_*` and `end` for code that follows other code, closures for the rest.

use super::*;

impl Builder {
    /// Whether anything built now can run.
    pub fn is_reachable(&self) -> bool {
        self.state.borrow_mut().current().reachable
    }

    pub fn params(&self, label: Label) -> Values {
        self.state.borrow().function.labels[label].params.clone()
    }

    /// Opens a region that a jump to the returned label leaves.
    pub fn begin_block(&self, results: &[Type]) -> Label {
        self.state.borrow_mut().begin(Kind::Block, results)
    }

    pub fn begin_if(&self, condition: Value, results: &[Type]) -> Label {
        self.state.borrow_mut().begin(Kind::If(condition), results)
    }

    pub fn begin_else(&self) {
        self.fall_through();
        let mut state = self.state.borrow_mut();
        let construct = state.close();
        state.open(construct);
    }

    /// Marks the arm that has just begun as one that seldom runs.
    pub fn rarely(&self) {
        self.emit(Op::Rare, Type::Void, &[]);
    }

    pub(crate) fn is_at_start_of_arm(&self) -> bool {
        let mut state = self.state.borrow_mut();
        let OpenRegion { region, construct, .. } = state.current();
        region.nodes.is_empty() && matches!(construct, Some(Construct { kind: Kind::If(_), .. }))
    }

    /// Returns the head, whose parameters start as `initial`, and the label that leaves the loop.
    pub fn begin_loop(&self, initial: &[Value], results: &[Type]) -> (Label, Label) {
        let types: SmallVec<[Type; 8]> = initial.iter().map(|&value| self.type_of(value)).collect();
        let mut state = self.state.borrow_mut();
        let head = state.label(&types);
        state.function.labels[head].is_head = true;
        let merge = state.begin(Kind::Loop(Jump { target: head, args: initial.into() }), results);
        state.define_params(head);
        (head, merge)
    }

    /// Closes the innermost construct and returns its results. A region without a jump goes on after the construct,
    /// or, in a loop, to the next iteration.
    pub fn end(&self) -> Values {
        let lacks_else = |construct: &Construct| matches!(construct.kind, Kind::If(_)) && construct.regions.is_empty();
        if self.state.borrow_mut().current().construct.as_ref().is_some_and(lacks_else) {
            self.begin_else();
        }
        self.fall_through();
        let mut state = self.state.borrow_mut();
        let construct = state.close();
        let merge = construct.merge;
        let reached = state.reached[merge];
        state.define_params(merge);
        let parent = state.current();
        if parent.reachable {
            parent.region.nodes.push(Node::Construct(Box::new(construct)));
            parent.reachable = reached;
        }
        state.function.labels[merge].params.clone()
    }

    /// Ends the current region with a jump to a construct around it, or to [`Function::EXIT`].
    pub fn jump(&self, target: Label, args: &[Value]) {
        let mut state = self.state.borrow_mut();
        let current = state.current();
        if std::mem::take(&mut current.reachable) {
            current.region.exit = Some(Jump { target, args: args.into() });
            state.reached[target] = true;
        }
    }

    /// Ends the current region at a place that is never reached.
    pub fn unreachable(&self) {
        self.state.borrow_mut().current().reachable = false;
    }

    pub fn jump_if(&self, condition: Value, target: Label, args: &[Value]) {
        self.when(condition, || self.jump(target, args));
    }

    /// Builds `body` under a condition, or not at all if that is known to be false.
    pub fn when(&self, condition: Value, body: impl FnOnce()) {
        match self.as_constant(condition) {
            Some(0) => {}
            Some(_) => body(),
            None => {
                self.begin_if(condition, &[]);
                body();
                self.end();
            }
        }
    }

    /// A branch whose arms give values of the same types. Only one arm is built if the condition is known.
    pub fn choose<R: AsRef<[Value]>>(
        &self,
        condition: Value,
        if_true: impl FnOnce() -> R,
        if_false: impl FnOnce() -> R,
    ) -> Values {
        match self.as_constant(condition) {
            Some(0) => return if_false().as_ref().into(),
            Some(_) => return if_true().as_ref().into(),
            None => {}
        }
        let merge = self.begin_if(condition, &[]);
        let results = if_true();
        for &result in results.as_ref() {
            let ty = self.type_of(result);
            self.state.borrow_mut().add_param(merge, ty);
        }
        self.jump(merge, results.as_ref());
        self.begin_else();
        self.jump(merge, if_false().as_ref());
        self.end()
    }

    /// Runs `body` with `start`, `start + step` and so on, while that is below `end` as an unsigned number.
    pub fn for_range(&self, start: impl Operand, end: impl Operand, step: impl Operand, body: impl FnOnce(Value)) {
        let (head, merge) = self.begin_loop(&[start.value(self, Type::I32)], &[]);
        let index = self.params(head)[0];
        self.jump_if(self.ule(end, index), merge, &[]);
        body(index);
        self.jump(head, &[self.add(index, step)]);
        self.end();
    }

    /// Runs `body` for each of `groups` groups of lanes, which meet at its barriers. All lanes must get here, `body`
    /// must not jump out, and teams do not nest. A local declared outside is shared by the groups.
    pub fn team(&self, groups: u32, body: impl FnOnce(Value)) {
        if groups == 1 {
            return body(self.int(0));
        }
        let (head, merge) = self.begin_loop(&[self.int(0)], &[]);
        self.mark_team(head, groups);
        let group = self.params(head)[0];
        body(group);
        let next = self.add(group, 1);
        self.jump_if(self.eq(next, groups), merge, &[]);
        self.jump(head, &[next]);
        self.end();
    }

    pub fn mark_team(&self, head: Label, groups: u32) {
        let mut state = self.state.borrow_mut();
        state.function.labels[head].team = Some(groups);
        let group = state.function.labels[head].params[0];
        state.facts[group].max = u64::from(groups - 1);
    }

    fn fall_through(&self) {
        let target = {
            let mut state = self.state.borrow_mut();
            let construct = state.current().construct.as_ref().expect("no construct is open");
            construct.entry().map_or(construct.merge, |entry| entry.target)
        };
        self.jump(target, &[]);
    }
}

impl BuilderState {
    fn label(&mut self, types: &[Type]) -> Label {
        let label = self.function.labels.push(LabelDef::default());
        types.iter().for_each(|&ty| self.add_param(label, ty));
        label
    }

    fn add_param(&mut self, label: Label, ty: Type) {
        let param = self.function.values.push(Def { op: Op::Param(label), ty, args: Values::new() });
        self.facts[param].max = ty.ones();
        self.function.labels[label].params.push(param);
    }

    fn define_params(&mut self, label: Label) {
        let region = self.current().id;
        for &param in &self.function.labels[label].params {
            self.facts[param].region = region;
        }
    }

    fn begin(&mut self, kind: Kind, results: &[Type]) -> Label {
        let merge = self.label(results);
        self.open(Construct { kind, regions: SmallVec::new(), merge });
        merge
    }

    fn open(&mut self, construct: Construct) {
        let id = self.depths.len() as u32;
        let reachable = self.current().reachable;
        if construct.entry().is_some() {
            self.loops.push(self.open.len());
        }
        self.depths.push(Some(self.open.len()));
        self.open.push(OpenRegion { id, region: Region::default(), reachable, construct: Some(construct) });
    }

    fn close(&mut self) -> Construct {
        let open = self.open.pop().expect("the function's body stays open");
        self.depths[open.id as usize] = None;
        self.loops.retain(|&depth| depth < self.open.len());
        self.rare_arms.retain(|&depth| depth < self.open.len());
        let mut construct = open.construct.expect("no construct is open");
        construct.regions.push(open.region);
        construct
    }
}
