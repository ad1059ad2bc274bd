//! Turns `if c { continue } break` into `if !c { break } continue`. The next iteration then starts from the top level
//! of the body, where it keeps uniform values uniform, and where the loop can be unrolled.

use scoria_ir::*;

pub fn run(function: &mut Function) {
    function.body.for_each_region_mut(&mut |region| {
        for construct in region.constructs_mut() {
            if let Kind::Loop(entry) = &construct.kind {
                turn_inside_out(&mut construct.regions[0], entry.target);
            }
        }
    });
}

fn turn_inside_out(body: &mut Region, head: Label) {
    let ends_at = |region: &Region, label| region.exit.as_ref().is_some_and(|jump| jump.target == label);
    let continuing_arm = |node: &Node| match node {
        Node::Construct(branch) if matches!(branch.kind, Kind::If(_)) => (0..2).find(|&arm| {
            let continuing = &branch.regions[arm];
            let other = &branch.regions[1 - arm];
            let only_falls_through =
                other.nodes.is_empty() && other.exit.as_ref().is_some_and(|jump| jump.args.is_empty());
            ends_at(continuing, head)
                && continuing.jumps_to(branch.merge) == 0
                && ends_at(other, branch.merge)
                && only_falls_through
        }),
        _ => None,
    };
    if body.jumps_to(head) != 1 || ends_at(body, head) {
        return;
    }
    let found = body.nodes.iter().enumerate().find_map(|(index, node)| Some((index, continuing_arm(node)?)));
    let Some((index, arm)) = found else { return };
    let rest = Region { nodes: body.nodes.split_off(index + 1), exit: body.exit.take() };
    let Node::Construct(branch) = &mut body.nodes[index] else { return };
    let fall_through = std::mem::replace(&mut branch.regions[1 - arm], rest);
    let continuing = std::mem::replace(&mut branch.regions[arm], fall_through);
    body.nodes.extend(continuing.nodes);
    body.exit = continuing.exit;
}
