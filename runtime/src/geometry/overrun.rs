//! Finds the buffers that a draw reads past the end of, for those who check bounds.

use super::indices::{Indices, base_vertex};
use super::input::VertexInput;
use super::vertex_pipeline::VertexStages;
use crate::state::DrawCall;

impl VertexStages {
    /// Names each such buffer. The draw has vertices and instances.
    pub fn overruns(&self, input: &VertexInput, call: &DrawCall) -> Vec<String> {
        let mut overruns = Vec::new();
        let last_vertex = match Indices::new(&input.indices, input.index_bytes, call) {
            Indices::Counting => Some(call.first.saturating_add(call.count - 1)),
            indices => {
                let stored =
                    (input.indices.bytes / u64::from(input.index_bytes.max(1))).saturating_sub(call.first.into());
                // Nothing lies outside a null buffer, which reads as zeroes by definition.
                if stored < call.count.into() && input.indices.bytes > 0 {
                    overruns.push("its index buffer".into());
                }
                let mut numbers = Vec::new();
                indices.append(0..stored.min(call.count.into()) as u32, &mut numbers);
                numbers.retain(|&number| Some(number) != input.restart_index);
                numbers.into_iter().map(|number| number.wrapping_add(base_vertex(call))).max()
            }
        };
        for (attribute, source) in self.vertex.attributes.iter().zip(&input.bindings.sources) {
            let last_instance = |divisor| (call.instances - 1).checked_div(divisor).unwrap_or(0);
            let last = attribute.divisor.map(|divisor| call.first_instance.saturating_add(last_instance(divisor)));
            if last.or(last_vertex).is_some_and(|last| last >= source.elements) && source.address != 0 {
                overruns.push(format!("the vertex buffer at binding {}", attribute.binding));
            }
        }
        overruns
    }
}
