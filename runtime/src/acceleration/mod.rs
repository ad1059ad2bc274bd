//! Builds, updates and copies acceleration structures. The host and the device do these in the same way.

mod bounds;
mod build;
mod copy;
mod fit;
mod geometry;
mod split;
mod topology;

pub use crate::bvh::{FORMAT, MAX_PRIMITIVES};
pub use build::{Build, Ranges, Sizes};
pub use copy::{Property, StructureCopy};
pub use geometry::{Geometry, Primitives, Resolve, Triangles};

use crate::query::{Pool, Values};
use crate::span::Span;
use crate::trace::{self, Activity};
use crate::workers::Workers;
use std::sync::Arc;

pub enum StructureCommand {
    Builds(Vec<Build>),
    Copy(StructureCopy),
    /// Makes a property of each structure the result of a query.
    Query {
        structures: Vec<Span>,
        property: Property,
        pool: Arc<Pool>,
        first: u32,
    },
}

impl StructureCommand {
    /// # Safety
    /// Each instance, and each pointer to one, refers to something that is alive.
    pub unsafe fn execute(&self, workers: &Workers) {
        let _scope = trace::scope(Activity::Command, "acceleration structures");
        match self {
            // The builds of one command are independent, and a small one has no parallel work of its own.
            StructureCommand::Builds(builds) => {
                // SAFETY: the caller's promise.
                workers.for_each(builds.len(), |_, index| unsafe { builds[index].run(workers) })
            }
            // SAFETY: the caller's promise.
            StructureCommand::Copy(copy) => unsafe { copy.run() },
            StructureCommand::Query { structures, property, pool, first } => {
                for (query, &structure) in (*first..).zip(structures) {
                    pool.publish(query..query.saturating_add(1), Values::from_iter([property.of(structure)]));
                }
            }
        }
    }
}
