//! Rasterisation and fragment operations.

mod blending;
mod clipping;
mod coverage;
mod depth_stencil;
mod extensions;
mod lines;
mod multisample;
mod ordered_reads;
mod tiles;

use bytemuck::{Pod, Zeroable};
use scoria_cts::*;

const FLOATS: vk::Format = vk::Format::R32G32B32A32_SFLOAT;
const BYTES: vk::Format = vk::Format::R8G8B8A8_UNORM;
const PASS_VALUE: &str = "void main() { color = value; }";

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Vertex {
    position: [f32; 4],
    value: [f32; 4],
}

/// A square target. Its size is a power of two, so that pixel coordinates reach the rasteriser exactly.
#[derive(Clone, Copy)]
struct Square(u32);

impl Square {
    fn vertex(self, [x, y]: [f32; 2], depth: f32, value: [f32; 4]) -> Vertex {
        let [x, y] = [x, y].map(|pixel| 2.0 * pixel / self.0 as f32 - 1.0);
        Vertex { position: [x, y, depth, 1.0], value }
    }

    /// Two triangles, from the left, top, right and bottom.
    fn rectangle(self, [x0, y0, x1, y1]: [u32; 4], depth: f32, value: [f32; 4]) -> [Vertex; 6] {
        [[x0, y0], [x1, y0], [x0, y1], [x1, y0], [x1, y1], [x0, y1]]
            .map(|corner| self.vertex(corner.map(|pixel| pixel as f32), depth, value))
    }

    fn random_rectangle(self, rng: &mut fastrand::Rng) -> [u32; 4] {
        let [x, y] = [(); 2].map(|()| rng.u32(..self.0));
        [x, y, rng.u32(x + 1..=self.0), rng.u32(y + 1..=self.0)]
    }

    /// The indices of a rectangle's pixels.
    fn inside(self, [x0, y0, x1, y1]: [u32; 4]) -> impl Iterator<Item = usize> {
        (y0..y1).flat_map(move |y| (x0..x1).map(move |x| (y * self.0 + x) as usize))
    }

    fn pixels(self) -> impl Iterator<Item = [u32; 2]> {
        (0..self.0 * self.0).map(move |index| [index % self.0, index / self.0])
    }

    fn image(self, gpu: &Gpu, format: vk::Format, samples: u32) -> Image {
        gpu.image_with(image_info(format, self.0, self.0).samples(vk::SampleCountFlags::from_raw(samples)))
    }

    fn pass(self) -> Pass {
        Pass::new(self.0, self.0)
    }

    /// Draws on zeroes, and reads the floats back.
    fn paint(self, gpu: &Gpu, state: &Graphics, vertices: &[Vertex]) -> Vec<[f32; 4]> {
        let target = self.image(gpu, FLOATS, 1);
        draw(gpu, &self.pass().color(&target, [0.0; 4]), state, &[], vertices);
        gpu.read_image(&target)
    }
}

/// Draws [`Vertex`]es. The fragment shader's text follows the declarations of `value` and `color`.
fn painter<'a>(fragment: &str) -> Graphics<'a> {
    painter_with("", "", fragment)
}

/// The same with a qualifier on `value`, and with more statements in the vertex shader.
fn painter_with<'a>(qualifier: &str, vertex: &str, fragment: &str) -> Graphics<'a> {
    let vertex = Shader::vertex(&format!(
        "layout(location = 0) in vec4 position;
         layout(location = 1) in vec4 given;
         layout(location = 0) out vec4 value;
         void main() {{ gl_Position = position; gl_PointSize = 1; value = given; {vertex} }}"
    ));
    let fragment = Shader::fragment(&format!(
        "layout(location = 0) {qualifier} in vec4 value;
         layout(location = 0) out vec4 color;
         {fragment}"
    ));
    Graphics::new([vertex, fragment]).vertex_buffer(size_of::<Vertex>() as u32, &[(FLOATS, 0), (FLOATS, 16)])
}

fn draw(gpu: &Gpu, pass: &Pass, state: &Graphics, bindings: &[Binding], vertices: &[Vertex]) {
    let (pipeline, buffer) =
        (gpu.graphics_pipeline(state, pass, &gpu.bindings(bindings)).unwrap(), gpu.buffer(vertices));
    gpu.run(|commands| {
        commands.render(pass, || {
            commands.bind(&pipeline);
            commands.vertex_buffer(0, &buffer);
            commands.draw(vertices.len() as u32, 1);
        })
    });
}

/// The standard sample locations, in sixteenths of a pixel.
fn sample_locations(samples: u32) -> &'static [[i64; 2]] {
    match samples {
        1 => &[[8, 8]],
        4 => &[[6, 2], [14, 6], [2, 10], [10, 14]],
        _ => &[[9, 5], [7, 11], [13, 9], [5, 3], [3, 13], [1, 7], [11, 15], [15, 1]],
    }
}

#[track_caller]
fn assert_same<T: PartialEq + std::fmt::Debug>(actual: &[T], expected: &[T], what: &str) {
    assert_eq!(actual.len(), expected.len(), "{what}");
    if let Some(index) = (0..actual.len()).find(|&index| actual[index] != expected[index]) {
        panic!("{what}: element {index} is {:?}, not {:?}", actual[index], expected[index]);
    }
}

#[track_caller]
fn assert_near(actual: [f32; 4], expected: [f32; 4], tolerance: f32, what: &str) {
    let is_near = actual.iter().zip(expected).all(|(actual, expected)| (actual - expected).abs() <= tolerance);
    assert!(is_near, "{what}: {actual:?} is not {expected:?}");
}
