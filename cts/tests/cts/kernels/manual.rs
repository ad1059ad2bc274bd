//! The examples of the manual.

use super::*;

/// The first block of code on a page that starts like this.
fn example<'a>(page: &'a str, start: &str) -> &'a str {
    let rest = &page[page.find(start).unwrap()..];
    &rest[..rest.find("```").unwrap()]
}

#[test]
fn the_shader_of_the_walkthrough_runs() {
    let shader = Shader::compute(example(include_str!("../../../../docs/walkthrough.md"), "#version"));
    let gpu = Gpu::new();
    let numbers = gpu.buffer(&[1f32, -2.0, 3.0, 0.0, 5.0, -6.0, 7.0, 8.0, 9.0, -10.0]);
    let pipeline = gpu.compute_pipeline(&shader, &gpu.bindings(&[numbers.storage()])).unwrap();
    gpu.run(|commands| {
        commands.push(&pipeline, &[2f32]);
        bind_and_dispatch(commands, &pipeline, 2);
    });
    assert_eq!(numbers.read::<f32>(), [3.0, -2.0, 7.0, 0.0, 11.0, -6.0, 15.0, 17.0, 19.0, -10.0]);
}

#[test]
fn the_ir_on_the_compilers_page_is_what_the_driver_would_print() {
    let text = example(include_str!("../../../../docs/compiler.md"), "function lanes");
    assert_eq!(scoria_ir_reader::parse(text).unwrap().to_string(), text);
}
