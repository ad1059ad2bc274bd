//! One build or update of a structure.

use super::bounds::Bounds;
use super::fit::Fitting;
use super::geometry::{Geometry, Input};
use super::split::Item;
use super::topology::arrange;
use crate::bvh::{Content, Header, Label, MAX_PRIMITIVES, Node};
use crate::kernels::FloatMode;
use crate::span::Span;
use crate::workers::Workers;
use ash::vk::AccelerationStructureBuildRangeInfoKHR as Range;
use bytemuck::Zeroable;
use parking_lot::Mutex;

const JOB_ITEMS: usize = 4096;

pub struct Build {
    pub structure: Span,
    /// The structure that an update starts from.
    pub source: Option<Span>,
    pub geometries: Vec<Geometry>,
    pub ranges: Ranges,
    pub scratch: Span,
    /// An update may give a primitive that cannot be hit a place, so the tree keeps those too.
    pub allows_update: bool,
}

/// One for each geometry.
pub enum Ranges {
    Direct(Vec<Range>),
    Indirect { records: Span, stride: u32 },
}

/// What a build needs, in bytes. An update needs no scratch memory.
pub struct Sizes {
    pub structure: u64,
    pub scratch: u64,
}

impl Sizes {
    /// For at most so many primitives in all, of the kind that the first geometry has.
    pub fn of(geometries: &[Geometry], primitives: u64) -> Sizes {
        let primitives = primitives.min(MAX_PRIMITIVES.into());
        let structure = Header::largest(content_of(geometries), primitives as u32).bytes();
        // One more item's worth leaves room to align them.
        Sizes { structure, scratch: (primitives + 1) * size_of::<Item>() as u64 }
    }
}

fn content_of(geometries: &[Geometry]) -> Content {
    geometries.first().map_or(Content::TRIANGLES, Geometry::content)
}

impl Build {
    /// After an error, which is logged, no ray hits the structure.
    ///
    /// # Safety
    /// As for [`Input::instance`].
    pub(super) unsafe fn run(&self, workers: &Workers) {
        let _mode = FloatMode::standard();
        let inputs = self.inputs();
        let total: u64 = inputs.iter().map(|input| u64::from(input.range.primitive_count)).sum();
        let outcome = match u32::try_from(total).ok().filter(|&total| total <= MAX_PRIMITIVES) {
            None => Err("it has too many primitives"),
            Some(_) if !self.structure.address.is_multiple_of(size_of::<u64>() as u64) => Err("it is not aligned"),
            // SAFETY: the caller's promise.
            Some(total) => unsafe {
                let header = Header::largest(content_of(&self.geometries), total);
                match self.source {
                    Some(source) => self.update(source, header, &inputs, workers),
                    None => self.build(header, &inputs, workers),
                }
            },
        };
        if let Err(reason) = outcome {
            log::error!("an acceleration structure is left empty, because {reason}");
            self.structure.write(0, Header::zeroed());
        }
    }

    /// A geometry of another kind than the first has no primitives, and nor have further geometries of instances.
    fn inputs(&self) -> Vec<Input> {
        let content = content_of(&self.geometries);
        let range = |index: usize| match &self.ranges {
            Ranges::Direct(ranges) => ranges.get(index).copied(),
            Ranges::Indirect { records, stride } => {
                let [primitive_count, primitive_offset, first_vertex, transform_offset] =
                    records.read(index as u64 * u64::from(*stride))?;
                Some(Range { primitive_count, primitive_offset, first_vertex, transform_offset })
            }
        };
        let input = |(index, &geometry): (usize, &Geometry)| {
            let belongs = geometry.content() == content && (index == 0 || content != Content::INSTANCES);
            Input { geometry, range: range(index).filter(|_| belongs).unwrap_or_default() }
        };
        self.geometries.iter().enumerate().map(input).collect()
    }

    /// # Safety
    /// As for [`Input::instance`].
    unsafe fn update(
        &self,
        source: Span,
        wanted: Header,
        inputs: &[Input],
        workers: &Workers,
    ) -> Result<(), &'static str> {
        let header = source
            .read::<Header>(0)
            .filter(|it| it.is_valid() && it.content == wanted.content && it.primitives == wanted.primitives);
        let header = header.ok_or("it is updated from one with other primitives")?;
        if header.bytes() > self.structure.bytes {
            return Err("it is too small");
        }
        if source.address != self.structure.address {
            self.structure.copy_from(source.slice(0, header.bytes()));
        }
        // SAFETY: the caller's promise. A build made the leaves.
        unsafe { Fitting { structure: self.structure, header, inputs, items: None }.run(workers) };
        Ok(())
    }

    /// # Safety
    /// As for [`Input::instance`].
    unsafe fn build(&self, largest: Header, inputs: &[Input], workers: &Workers) -> Result<(), &'static str> {
        let bytes = u64::from(largest.primitives) * size_of::<Item>() as u64;
        let scratch = self.scratch.slice(self.scratch.address.wrapping_neg() % size_of::<Item>() as u64, bytes);
        if scratch.bytes < bytes {
            return Err("it has no scratch memory");
        }
        // SAFETY: the build has its scratch memory to itself.
        let items = bytemuck::try_cast_slice_mut(unsafe { scratch.as_bytes_mut() }).unwrap_or_default();
        // SAFETY: the caller's promise.
        let kept = unsafe { self.list(items, inputs, workers) };
        let items = &mut items[..kept];
        let nodes = arrange(items, largest.content, workers);

        let header = Header { nodes: nodes.len() as u32, ..largest };
        if header.bytes() > self.structure.bytes {
            return Err("it is too small");
        }
        for (at, children) in header.node_range().step_by(size_of::<Node>()).zip(nodes) {
            self.structure.write(at, Node { children, ..Node::zeroed() });
        }
        // SAFETY: the caller's promise. Each item is in one leaf.
        unsafe { Fitting { structure: self.structure, header, inputs, items: Some(items) }.run(workers) };
        Ok(())
    }

    /// Fills the start of `items` with the primitives that the tree keeps, and gives their number.
    ///
    /// # Safety
    /// As for [`Input::instance`].
    unsafe fn list(&self, items: &mut [Item], inputs: &[Input], workers: &Workers) -> usize {
        // Serialising lists every instance, so each needs a leaf to be written with.
        let keeps_all = self.allows_update || content_of(&self.geometries) == Content::INSTANCES;
        let counts = inputs.iter().map(|input| input.range.primitive_count as usize);
        let starts = Vec::from_iter(counts.scan(0, |total, count| Some(std::mem::replace(total, *total + count))));
        let jobs = Vec::from_iter(items.chunks_mut(JOB_ITEMS).map(Mutex::new));
        let counts = workers.map(jobs.len(), |_, job| {
            let items = &mut *jobs[job].lock();
            let mut geometry = starts.partition_point(|&start| start <= job * JOB_ITEMS) - 1;
            let mut kept = 0;
            for index in (job * JOB_ITEMS..).take(items.len()) {
                while starts.get(geometry + 1).is_some_and(|&next| next <= index) {
                    geometry += 1;
                }
                let input = &inputs[geometry];
                let primitive = (index - starts[geometry]) as u32;
                // SAFETY: the caller's promise.
                let bounds: Bounds = unsafe { input.bounds(primitive) };
                items[kept] = Item::new(bounds, Label::new(primitive, geometry as u32, input.geometry.is_opaque));
                kept += usize::from(keeps_all || !bounds.is_empty());
            }
            kept
        });
        drop(jobs);
        (0..).step_by(JOB_ITEMS).zip(counts).fold(0, |end, (start, count)| {
            if start != end {
                items.copy_within(start..start + count, end);
            }
            end + count
        })
    }
}
