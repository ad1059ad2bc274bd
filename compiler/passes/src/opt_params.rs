//! Replaces the uses of a parameter that is always passed one value from outside its construct.

use cranelift_entity::SecondaryMap;
use scoria_ir::*;

pub fn run(function: &mut Function) {
    let mut order = ProgramOrder { function, next: 1, defined: SecondaryMap::new(), opened: Vec::new() };
    order.region(&function.body);
    let incoming = function.incoming();
    let mut replacements: SecondaryMap<Value, Option<Value>> = SecondaryMap::new();
    let resolve = |replacements: &SecondaryMap<_, _>, value| {
        std::iter::successors(Some(value), |&value| replacements[value]).last().unwrap_or(value)
    };

    let mut found_any = false;
    let mut found = true;
    while std::mem::take(&mut found) {
        for &(label, opened) in &order.opened {
            let group_index = usize::from(function.labels[label].team.is_some());
            for (index, &param) in function.params(label).iter().enumerate().skip(group_index) {
                let args = incoming[label].iter().map(|jump| resolve(&replacements, jump.args[index]));
                let mut others = args.filter(|&arg| arg != param);
                if replacements[param].is_none()
                    && let Some(only) = others.next()
                    && order.defined[only] < opened
                    && others.all(|arg| arg == only)
                {
                    replacements[param] = Some(only);
                    found_any = true;
                    found = true;
                }
            }
        }
    }
    drop(incoming);
    if found_any {
        function.replace_uses(|value| resolve(&replacements, value));
    }
}

/// Where each value is defined and each label is opened, in program order. Constants come first.
struct ProgramOrder<'a> {
    function: &'a Function,
    next: u32,
    defined: SecondaryMap<Value, u32>,
    /// Inner labels come first, since they decide about those around them.
    opened: Vec<(Label, u32)>,
}

impl ProgramOrder<'_> {
    fn define(&mut self, values: &[Value]) {
        values.iter().for_each(|&value| self.defined[value] = self.next);
        self.next += 1;
    }

    fn region(&mut self, region: &Region) {
        for node in &region.nodes {
            if let Node::Construct(construct) = node {
                let opened = self.next;
                self.define(self.function.head_params(construct));
                construct.regions.iter().for_each(|region| self.region(region));
                self.opened.extend(construct.entry().map(|entry| (entry.target, opened)));
                self.opened.push((construct.merge, opened));
            }
            self.define(self.function.results(node));
        }
    }
}
