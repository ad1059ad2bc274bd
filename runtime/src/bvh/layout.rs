//! A structure is a header, its primitives, and then its nodes. They refer to one another by index, so a copy of the
//! bytes is a copy of the structure, and compacting it only cuts off the room for nodes that were not needed.

use bytemuck::{Pod, Zeroable};
use scoria_compiler::abi::rays::{Instance, TREE_WIDTH};
use std::ops::Range;

/// Changes with the layout, so that a structure of another version is never followed.
pub const FORMAT: [u8; 16] = *b"Scoria tree 1\0\0\0";
pub const MAX_PRIMITIVES: u32 = (1 << Child::INDEX_BITS) - 1;
/// A leaf's columns are read in whole vectors, which may reach this far past the last one.
const OVERREAD_BYTES: u64 = 32;

/// What the leaves of a tree hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Content(u32);

impl Content {
    /// A leaf is eleven columns, with a word for each of its triangles: nine coordinates, and then a [`Label`].
    pub const TRIANGLES: Content = Content(0);
    /// A leaf is one [`Label`]. Its box is in its parent.
    pub const BOXES: Content = Content(1);
    /// A leaf is one [`Instance`]. They lie in the program's order.
    pub const INSTANCES: Content = Content(2);

    pub fn primitive_words(self) -> usize {
        match self {
            Content::TRIANGLES => COORDINATES + Label::WORDS,
            Content::BOXES => Label::WORDS,
            _ => size_of::<Instance>() / 4,
        }
    }

    /// The most primitives in a leaf.
    pub fn leaf_size(self) -> usize {
        if self == Content::TRIANGLES { 7 } else { 1 }
    }
}

pub const COORDINATES: usize = 9;

/// Says which of the program's primitives one is.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Label {
    pub primitive: u32,
    /// The geometry's index, above a bit that says whether it is opaque.
    pub geometry: u32,
}

impl Label {
    pub const WORDS: usize = 2;

    pub fn new(primitive: u32, geometry: u32, is_opaque: bool) -> Label {
        Label { primitive, geometry: geometry << 1 | u32::from(is_opaque) }
    }

    /// One of the primitives in a leaf of triangles or boxes.
    #[inline(always)]
    pub fn in_leaf(leaf: &[u32], count: usize, index: usize) -> Label {
        let column = leaf.len() - Label::WORDS * count;
        Label { primitive: leaf[column + index], geometry: leaf[column + count + index] }
    }

    pub fn geometry_index(self) -> u32 {
        self.geometry >> 1
    }

    pub fn is_opaque(self) -> bool {
        self.geometry & 1 != 0
    }
}

/// A node, or a leaf of up to seven primitives. The default is the root, which is nobody's child, and so marks a gap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Child(pub u32);

impl Child {
    const COUNT_BITS: u32 = 3;
    const INDEX_BITS: u32 = u32::BITS - Child::COUNT_BITS;

    pub fn node(index: usize) -> Child {
        Child::leaf(index, 0)
    }

    pub fn leaf(first: usize, count: usize) -> Child {
        Child((first as u32) << Child::COUNT_BITS | count as u32)
    }

    /// Of the node, or of the leaf's first primitive.
    #[inline(always)]
    pub fn index(self) -> usize {
        (self.0 >> Child::COUNT_BITS) as usize
    }

    /// Zero for a node.
    #[inline(always)]
    pub fn count(self) -> usize {
        (self.0 % (1 << Child::COUNT_BITS)) as usize
    }

    pub fn is_inner(self) -> bool {
        self.count() == 0 && self != Child::default()
    }

    /// Where a leaf lies among the words of the primitives.
    #[inline(always)]
    pub fn words(self, content: Content) -> Range<usize> {
        self.index() * content.primitive_words()..(self.index() + self.count()) * content.primitive_words()
    }
}

/// Each comes after its parent.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Node {
    /// For each axis, the lower sides of the children's boxes and then the upper ones. A gap's box is inside out.
    pub sides: [[[f32; TREE_WIDTH]; 2]; 3],
    pub children: [Child; TREE_WIDTH],
    /// Makes a node four whole cache lines.
    pub padding: [u32; TREE_WIDTH],
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Header {
    pub format: [u8; 16],
    pub content: Content,
    /// There is room for this many.
    pub primitives: u32,
    pub nodes: u32,
    /// The lower corner and the upper corner.
    pub bounds: [[f32; 3]; 2],
    pub padding: [u32; 3],
}

impl Header {
    /// With as many nodes as any tree of so many primitives may need.
    pub fn largest(content: Content, primitives: u32) -> Header {
        // A node is either full, or holds only leaves and more primitives than one leaf would.
        let least = content.leaf_size() as u64 + 1;
        let others = TREE_WIDTH as u64 - 1;
        let partial = u64::from(primitives) / least;
        let full = (u64::from(primitives) - partial * (least - 1)) / others;
        Header { format: FORMAT, content, primitives, nodes: (partial + full + 2) as u32, ..Header::zeroed() }
    }

    pub fn is_valid(&self) -> bool {
        self.format == FORMAT
    }

    /// In bytes from the start of the structure, as is the next.
    #[inline(always)]
    pub fn primitive_range(&self) -> Range<u64> {
        let bytes = 4 * self.content.primitive_words() as u64 * u64::from(self.primitives) + OVERREAD_BYTES;
        size_of::<Header>() as u64..size_of::<Header>() as u64 + bytes.next_multiple_of(size_of::<Header>() as u64)
    }

    #[inline(always)]
    pub fn node_range(&self) -> Range<u64> {
        let start = self.primitive_range().end;
        start..start + u64::from(self.nodes) * size_of::<Node>() as u64
    }

    pub fn bytes(&self) -> u64 {
        self.node_range().end
    }
}

/// A structure that has been built. Its indices are checked as they are followed.
#[derive(Clone, Copy)]
pub struct Tree<'a> {
    pub header: &'a Header,
    pub words: &'a [u32],
    pub nodes: &'a [Node],
}

impl Tree<'_> {
    /// `None` for a null address, and for memory that holds no structure.
    ///
    /// # Safety
    /// Any other address is that of an acceleration structure, which is alive and unchanged while the result is in use.
    #[inline(always)]
    pub unsafe fn at<'a>(address: u64) -> Option<Tree<'a>> {
        if address == 0 || !address.is_multiple_of(align_of::<Instance>() as u64) {
            return None;
        }
        // SAFETY: the caller's promise. A build has checked that all that the header describes fits in the structure.
        unsafe {
            let header = Some(&*(address as *const Header)).filter(|header| header.is_valid())?;
            let Range { start, end } = header.primitive_range();
            let words = std::slice::from_raw_parts((address + start) as *const u32, (end - start) as usize / 4);
            let nodes = std::slice::from_raw_parts((address + end) as *const Node, header.nodes as usize);
            Some(Tree { header, words, nodes })
        }
    }
}
