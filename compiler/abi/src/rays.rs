//! A ray and its hits, as shaders and the traversal share them.

use bytemuck::{Pod, Zeroable};

/// The most levels of nodes in an acceleration structure.
pub const MAX_TREE_DEPTH: usize = 16;
/// The children of a node.
pub const TREE_WIDTH: usize = 8;
/// Each level of both trees leaves all children but one for later, and a node pushes them all before it takes that one.
pub const MAX_STACK_HEIGHT: usize = 2 * MAX_TREE_DEPTH * (TREE_WIDTH - 1) + 2;
pub const MAX_ATTRIBUTE_BYTES: usize = 32;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Ray {
    /// The address of the top-level acceleration structure, or zero.
    pub structure: u64,
    pub flags: RayFlags,
    pub cull_mask: u32,
    pub origin: [f32; 3],
    pub t_min: f32,
    pub direction: [f32; 3],
    pub progress: Progress,
}

/// As SPIR-V numbers them.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(transparent)]
pub struct RayFlags(pub u32);

impl RayFlags {
    pub const OPAQUE: RayFlags = RayFlags(0x1);
    pub const NO_OPAQUE: RayFlags = RayFlags(0x2);
    pub const TERMINATE_ON_FIRST_HIT: RayFlags = RayFlags(0x4);
    pub const SKIP_CLOSEST_HIT: RayFlags = RayFlags(0x8);
    pub const CULL_BACK_FACES: RayFlags = RayFlags(0x10);
    pub const CULL_FRONT_FACES: RayFlags = RayFlags(0x20);
    pub const CULL_OPAQUE: RayFlags = RayFlags(0x40);
    pub const CULL_NO_OPAQUE: RayFlags = RayFlags(0x80);
    pub const SKIP_TRIANGLES: RayFlags = RayFlags(0x100);
    pub const SKIP_BOXES: RayFlags = RayFlags(0x200);

    #[inline(always)]
    pub fn has(self, flag: RayFlags) -> bool {
        self.0 & flag.0 != 0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Progress(pub u32);

impl Progress {
    pub const FINISHED: Progress = Progress(0);
    pub const NOT_STARTED: Progress = Progress(1);
    /// At a candidate that a shader must judge.
    pub const SUSPENDED: Progress = Progress(2);
}

/// What was hit, numbered as SPIR-V numbers committed intersections.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Primitive(pub u32);

impl Primitive {
    pub const NONE: Primitive = Primitive(0);
    pub const TRIANGLE: Primitive = Primitive(1);
    pub const BOX: Primitive = Primitive(2);
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Hit {
    /// The address of an [`Instance`]. This and the next can be read even if nothing was hit.
    pub instance: u64,
    /// The address of the first of a triangle's nine coordinates.
    pub coordinates: u64,
    /// The bytes from one coordinate to the next.
    pub coordinate_stride: u64,
    pub primitive: Primitive,
    /// Until something is committed, that of the committed hit is where the ray ends.
    pub t: f32,
    pub primitive_index: u32,
    pub geometry_index: u32,
    /// A triangle's facing, or what an intersection shader reported.
    pub kind: u32,
    pub is_opaque: u32,
    /// Those of a triangle are its two barycentrics.
    pub attributes: [u32; MAX_ATTRIBUTE_BYTES / 4],
}

impl Hit {
    pub const FRONT_FACE: u32 = 0xfe;
    pub const BACK_FACE: u32 = 0xff;
}

/// A subtree that a ray has yet to visit.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct StackEntry {
    pub child: u32,
    /// Where the ray enters its box.
    pub t: f32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct RayQuery {
    pub ray: Ray,
    pub committed: Hit,
    pub candidate: Hit,
    /// This and the rest belong to the traversal, and hold something only while it is suspended.
    pub height: u32,
    /// The entries below this are the top level's.
    pub instance_floor: u32,
    /// A bit for each primitive that has been a candidate, of the leaf on top of the stack.
    pub visited: u64,
    pub stack: [StackEntry; MAX_STACK_HEIGHT],
}

/// An instance, as a top-level structure holds it.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Instance {
    /// The rows of an affine map.
    pub world_to_object: [[f32; 4]; 3],
    /// The address of the bottom-level structure, or zero.
    pub structure: u64,
    pub mask: u16,
    pub flags: u16,
    /// Its first hit record.
    pub record_offset: u32,
    pub object_to_world: [[f32; 4]; 3],
    /// What the program called the structure: its address, or in a build on the host its handle.
    pub reference: u64,
    pub id: u32,
    pub custom_index: u32,
}
