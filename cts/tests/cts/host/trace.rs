//! `SCORIA_TRACE`.

use ash::ext::debug_utils;
use scoria_cts::*;

fn draw_under_labels() -> Vec<u8> {
    let gpu = Gpu::new();
    let labels = debug_utils::Device::new(&gpu.instance, &gpu);
    let label = |name| vk::DebugUtilsLabelEXT::default().label_name(name);
    let state = Graphics::new([
        Shader::vertex(
            "void main() { gl_Position = vec4(gl_VertexIndex % 2 * 4 - 1, gl_VertexIndex / 2 * 4 - 1, 0, 1); }",
        ),
        Shader::fragment("layout(location = 0) out vec4 color; void main() { color = vec4(1); }"),
    ]);
    let pass = Pass::new(128, 192).color(&gpu.image(vk::Format::R8G8B8A8_UNORM, 128, 192), [0.0; 4]);
    let pipeline = gpu.graphics_pipeline(&state, &pass, &gpu.bindings(&[])).unwrap();
    // SAFETY: the label outlives the call.
    unsafe { labels.queue_begin_debug_utils_label(*gpu.queue(), &label(c"frame")) };
    gpu.run(|commands| {
        // SAFETY: the command buffer is being recorded.
        unsafe { labels.cmd_begin_debug_utils_label(commands.handle, &label(c"the \"sky\"\\\n")) };
        commands.render(&pass, || {
            commands.bind(&pipeline);
            commands.draw(3, 1);
        });
        // SAFETY: the label began above.
        unsafe { labels.cmd_end_debug_utils_label(commands.handle) };
    });
    // SAFETY: the label began above.
    unsafe { labels.queue_end_debug_utils_label(*gpu.queue()) };
    Vec::new()
}

#[test]
fn a_trace_shows_a_pass_with_its_tiles_under_the_labels_of_the_program() {
    let path = std::env::var_os("SCORIA_TRACE").map_or_else(|| scratch_dir("trace").join("a trace.json"), Into::into);
    in_child(&[("SCORIA_TRACE", path.to_str().unwrap())], draw_under_labels);
    let events = read_trace(&path).unwrap();
    let named = |start: &'static str| Vec::from_iter(events.iter().filter(move |event| event.name.starts_with(start)));

    let labels = Vec::from_iter(events.iter().filter(|event| "BE".contains(event.phase)));
    assert_eq!(Vec::from_iter(labels.iter().map(|label| &label.name)), ["frame", "the \"sky\"\\\n", "", ""]);
    let pass = named("pass of 128 x 192")[0];
    assert!(labels[1].start <= pass.start && pass.start + pass.duration <= labels[2].start);
    assert!(named("submission").iter().any(|submission| submission.contains(pass)));
    assert_eq!(named("tile ").iter().filter(|tile| pass.contains(tile)).count(), 6);
    assert_eq!(named("draws 0 to 0").len(), 1);
    assert_eq!(named("general fragment")[0].category, "compilation");
}

#[test]
fn a_trace_that_cannot_be_written_is_reported_and_the_program_goes_on() {
    let outcome = in_child(&[("SCORIA_TRACE", "/no such folder/trace.json")], draw_under_labels);
    assert!(outcome.log.contains("/no such folder/trace.json"), "{}", outcome.log);
}
