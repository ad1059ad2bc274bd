//! Drops instructions, parameters and constructs that nothing depends on.

use cranelift_entity::{EntitySet, SecondaryMap};
use scoria_ir::*;

/// The live values, and the merge labels of the live constructs.
fn mark(function: &Function) -> (EntitySet<Value>, EntitySet<Label>) {
    let mut read = EntitySet::new();
    function.body.for_each_inst(&mut |value| {
        if let Op::Get(local) = function.values[value].op {
            read.insert(local);
        }
    });
    let mut marker = Marker {
        function,
        read,
        incoming: function.incoming(),
        constructs: SecondaryMap::new(),
        depths: SecondaryMap::new(),
        live: EntitySet::with_capacity(function.values.len()),
        live_constructs: EntitySet::new(),
        pending: Vec::new(),
    };
    marker.find_roots(&function.body, 1);
    marker.keep_pinned(&function.body);
    marker.propagate();
    (marker.live, marker.live_constructs)
}

pub fn run(function: &mut Function) {
    let (live, live_constructs) = mark(function);
    let Function { labels, body, .. } = function;
    let keep_live_args = |jump: &mut Jump| {
        let mut params = labels[jump.target].params.iter();
        jump.args.retain(|_| params.next().is_some_and(|&param| live.contains(param)));
    };
    body.for_each_region_mut(&mut |region| {
        region.nodes.retain_mut(|node| match node {
            Node::Inst(value) => live.contains(*value),
            Node::Construct(construct) => {
                if let Kind::Loop(entry) = &mut construct.kind {
                    keep_live_args(entry);
                }
                live_constructs.contains(construct.merge)
            }
        });
        region.exit.iter_mut().for_each(keep_live_args);
    });
    labels.values_mut().for_each(|label| label.params.retain(|param| live.contains(*param)));
}

struct Marker<'a> {
    function: &'a Function,
    read: EntitySet<Local>,
    incoming: SecondaryMap<Label, Vec<&'a Jump>>,
    /// By merge label, with whether it must stay as long as the region around it does.
    constructs: SecondaryMap<Label, Option<(&'a Construct, bool)>>,
    depths: SecondaryMap<Label, u32>,
    live: EntitySet<Value>,
    live_constructs: EntitySet<Label>,
    pending: Vec<Value>,
}

impl<'a> Marker<'a> {
    /// Marks effects, and gives the depth of the outermost label that the region jumps to. An effect counts as zero,
    /// and so does a loop, which may be waiting for another invocation.
    fn find_roots(&mut self, region: &'a Region, depth: u32) -> u32 {
        let mut outermost = region.exit.as_ref().map_or(u32::MAX, |jump| self.depths[jump.target]);
        for node in &region.nodes {
            let reach = match node {
                Node::Inst(value) => match self.function.values[*value].op {
                    Op::Declare(local) | Op::Set(local) if !self.read.contains(local) => continue,
                    Op::Rare => {
                        self.keep(&[*value]);
                        continue;
                    }
                    op if op.effect() < Effect::Writes => continue,
                    _ => {
                        self.keep(&[*value]);
                        0
                    }
                },
                Node::Construct(construct) => {
                    self.depths[construct.merge] = depth;
                    let reach = construct.regions.iter().map(|arm| self.find_roots(arm, depth + 1)).min();
                    let reach = reach.filter(|_| construct.entry().is_none()).unwrap_or(0);
                    self.constructs[construct.merge] = Some((construct, reach < depth));
                    reach
                }
            };
            outermost = outermost.min(reach);
        }
        outermost
    }

    fn keep(&mut self, values: &[Value]) {
        self.pending.extend(values.iter().filter(|&&value| self.live.insert(value)));
    }

    fn keep_pinned(&mut self, region: &Region) {
        for construct in region.constructs() {
            if let Some((construct, true)) = self.constructs[construct.merge] {
                self.keep_construct(construct);
            }
        }
    }

    fn keep_construct(&mut self, construct: &Construct) {
        if self.live_constructs.insert(construct.merge) {
            match &construct.kind {
                Kind::If(condition) => self.keep(&[*condition]),
                Kind::Loop(entry) if self.function.labels[entry.target].team.is_some() => {
                    self.keep(&self.function.params(entry.target)[..1]);
                }
                _ => {}
            }
            construct.regions.iter().for_each(|region| self.keep_pinned(region));
        }
    }

    fn propagate(&mut self) {
        let function = self.function;
        let mut positions = SecondaryMap::<Value, u32>::new();
        for label in function.labels.values() {
            label.params.iter().zip(0..).for_each(|(&param, index)| positions[param] = index);
        }
        while let Some(value) = self.pending.pop() {
            self.keep(&function.values[value].args);
            if let Op::Param(label) = function.values[value].op {
                for index in 0..self.incoming[label].len() {
                    self.keep(&[self.incoming[label][index].args[positions[value] as usize]]);
                }
                if let Some((construct, _)) = self.constructs[label] {
                    self.keep_construct(construct);
                }
            }
        }
    }
}
