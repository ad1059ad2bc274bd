//! Takes a ray through the instances of a scene. It stops at each candidate that a shader must judge, and can go on from there.

use super::layout::{Child, Content, Label, Tree};
use super::slabs::{Line, SlabTest, Stack};
use super::triangles::TriangleTest;
use crate::simd::{InstructionSet, with_simd};
use ash::vk::GeometryInstanceFlagsKHR as InstanceFlags;
use fearless_simd::Simd;
use scoria_compiler::abi::rays::{Hit, Instance, Primitive, Progress, RayFlags, RayQuery, StackEntry};

const ROOT: StackEntry = StackEntry { child: 0, t: f32::NEG_INFINITY };

/// Commits opaque triangles until it comes to another candidate, and gives whether it did. `more_flags` count as the ray's.
///
/// # Safety
/// The ray's structure and those of its instances are as [`Tree::at`] requires. If the query is suspended, its
/// candidate's instance and its stack are as this function left them.
pub unsafe fn proceed(instructions: InstructionSet, query: &mut RayQuery, more_flags: RayFlags) -> bool {
    // SAFETY: the caller's promise.
    let stop = with_simd!(instructions, simd => unsafe { traverse(simd, query, more_flags) });
    let is_suspended = stop == Some(Stop::Candidate);
    query.ray.progress = if is_suspended { Progress::SUSPENDED } else { Progress::FINISHED };
    if !is_suspended {
        query.candidate.primitive = Primitive::NONE;
    }
    is_suspended
}

/// Makes the candidate the closest hit, if it lies on what is left of the ray.
pub fn commit(query: &mut RayQuery) {
    let RayQuery { ray, candidate, committed, .. } = query;
    if candidate.primitive != Primitive::NONE && (ray.t_min..=committed.t).contains(&candidate.t) {
        *committed = *candidate;
        if ray.flags.has(RayFlags::TERMINATE_ON_FIRST_HIT) {
            ray.progress = Progress::FINISHED;
        }
    }
}

/// Why a traversal ends before its stack is empty.
#[derive(PartialEq)]
enum Stop {
    Candidate,
    FirstHit,
}

/// # Safety
/// As for [`proceed`].
#[inline(always)]
unsafe fn traverse<S: Simd>(simd: S, query: &mut RayQuery, more_flags: RayFlags) -> Option<Stop> {
    let ray = query.ray;
    let line = Line { origin: ray.origin, direction: ray.direction };
    // SAFETY: the caller's promise.
    let scene = unsafe { Tree::at(ray.structure) }.filter(|tree| tree.header.content == Content::INSTANCES)?;
    let mut stack = Stack::new();
    let mut resumed = None;
    match ray.progress {
        Progress::NOT_STARTED if line.is_finite() && ray.t_min <= query.committed.t => stack.push(ROOT),
        Progress::SUSPENDED => {
            stack.try_extend_from_slice(&query.stack[..query.height as usize]).ok()?;
            // SAFETY: the caller's promise.
            resumed = Some(unsafe { &*(query.candidate.instance as *const Instance) });
        }
        _ => return None,
    }
    let slabs = SlabTest::new(simd, &line, ray.t_min);
    loop {
        let instance = match resumed.take() {
            Some(instance) => instance,
            None => {
                let leaf = slabs.next_leaf(scene.nodes, &mut stack, 0, query.committed.t)?;
                let instance: &Instance =
                    bytemuck::from_bytes(bytemuck::cast_slice(&scene.words[leaf.words(Content::INSTANCES)]));
                if u32::from(instance.mask) & ray.cull_mask == 0 {
                    continue;
                }
                query.instance_floor = stack.len() as u32;
                query.visited = 0;
                stack.push(ROOT);
                instance
            }
        };
        let line = line.transformed(&instance.world_to_object);
        // SAFETY: the caller's promise.
        if let Some(tree) = unsafe { Tree::at(instance.structure) }.filter(|_| line.is_finite()) {
            let visit = InstanceVisit { instance, tree, line, flags: RayFlags(ray.flags.0 | more_flags.0) };
            if let Some(stop) = visit.run(simd, query, &mut stack) {
                query.height = stack.len() as u32;
                query.stack[..stack.len()].copy_from_slice(&stack);
                return Some(stop);
            }
        }
        stack.truncate(query.instance_floor as usize);
    }
}

/// A ray inside one instance.
struct InstanceVisit<'a> {
    instance: &'a Instance,
    tree: Tree<'a>,
    line: Line,
    flags: RayFlags,
}

impl InstanceVisit<'_> {
    #[inline(always)]
    fn run<S: Simd>(&self, simd: S, query: &mut RayQuery, stack: &mut Stack) -> Option<Stop> {
        let slabs = SlabTest::new(simd, &self.line, query.ray.t_min);
        let floor = query.instance_floor as usize;
        match self.tree.header.content {
            Content::TRIANGLES if !self.flags.has(RayFlags::SKIP_TRIANGLES) => {
                let test = TriangleTest::new(simd, &self.line);
                loop {
                    let leaf = slabs.next_leaf(self.tree.nodes, stack, floor, query.committed.t)?;
                    if let Some(stop) = self.visit_triangles(&test, leaf, query, stack) {
                        return Some(stop);
                    }
                }
            }
            Content::BOXES if !self.flags.has(RayFlags::SKIP_BOXES) => loop {
                let leaf = slabs.next_leaf(self.tree.nodes, stack, floor, query.committed.t)?;
                let label = Label::in_leaf(&self.tree.words[leaf.words(Content::BOXES)], 1, 0);
                if let Some(hit) = self.hit(label) {
                    query.candidate = hit;
                    return Some(Stop::Candidate);
                }
            },
            _ => None,
        }
    }

    #[inline(always)]
    fn visit_triangles<S: Simd>(
        &self,
        test: &TriangleTest<S>,
        leaf: Child,
        query: &mut RayQuery,
        stack: &mut Stack,
    ) -> Option<Stop> {
        let range = leaf.words(Content::TRIANGLES);
        let visited = std::mem::take(&mut query.visited) as u32;
        let mut crossings = test.cross(&self.tree.words[range.start..], leaf.count())?;
        let words = &self.tree.words[range];
        crossings.candidates &= !visited;
        while let Some(lane) = crossings.take() {
            let t = crossings.t[lane];
            if !(query.ray.t_min < t && t < query.committed.t && crossings.is_hit(lane)) {
                continue;
            }
            let is_front = test.is_front(&crossings, lane) != self.has(InstanceFlags::TRIANGLE_FLIP_FACING);
            let culling = if is_front { RayFlags::CULL_FRONT_FACES } else { RayFlags::CULL_BACK_FACES };
            if self.flags.has(culling) && !self.has(InstanceFlags::TRIANGLE_FACING_CULL_DISABLE) {
                continue;
            }
            let Some(hit) = self.hit(Label::in_leaf(words, leaf.count(), lane)) else { continue };
            let [u, v] = crossings.barycentrics(lane);
            let hit = Hit {
                coordinates: words[lane..].as_ptr() as u64,
                coordinate_stride: 4 * leaf.count() as u64,
                primitive: Primitive::TRIANGLE,
                t,
                kind: if is_front { Hit::FRONT_FACE } else { Hit::BACK_FACE },
                attributes: [u.to_bits(), v.to_bits(), 0, 0, 0, 0, 0, 0],
                ..hit
            };
            if hit.is_opaque == 0 {
                if crossings.candidates != 0 {
                    stack.push(StackEntry { child: leaf.0, ..ROOT });
                    query.visited = (2 << lane) - 1;
                }
                query.candidate = hit;
                return Some(Stop::Candidate);
            }
            query.committed = hit;
            if self.flags.has(RayFlags::TERMINATE_ON_FIRST_HIT) {
                return Some(Stop::FirstHit);
            }
        }
        None
    }

    #[inline(always)]
    fn has(&self, flag: InstanceFlags) -> bool {
        InstanceFlags::from_raw(self.instance.flags.into()).contains(flag)
    }

    /// A hit on a box, unless the ray culls the primitive for its opacity. It has no `t` until a shader gives it one.
    #[inline(always)]
    fn hit(&self, label: Label) -> Option<Hit> {
        let of_instance =
            self.has(InstanceFlags::FORCE_OPAQUE) || label.is_opaque() && !self.has(InstanceFlags::FORCE_NO_OPAQUE);
        let is_opaque = self.flags.has(RayFlags::OPAQUE) || of_instance && !self.flags.has(RayFlags::NO_OPAQUE);
        let instance = std::ptr::from_ref(self.instance) as u64;
        let hit = Hit {
            instance,
            coordinates: instance,
            coordinate_stride: 0,
            primitive: Primitive::BOX,
            t: f32::NAN,
            primitive_index: label.primitive,
            geometry_index: label.geometry_index(),
            kind: 0,
            is_opaque: is_opaque.into(),
            attributes: [0; _],
        };
        (!self.flags.has(if is_opaque { RayFlags::CULL_OPAQUE } else { RayFlags::CULL_NO_OPAQUE })).then_some(hit)
    }
}
