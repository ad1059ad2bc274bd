//! Damaged modules end in an error, or in a pipeline that is safe to run. The fuzzer starts from the same shaders.

use super::{Assembly, is_accepted};
use fastrand::Rng;
use scoria_cts::*;

const HEADER_WORDS: usize = 5;
const MODULES: u64 = 150;

fn seed(stage: vk::ShaderStageFlags, extension: &str) -> Shader {
    Shader::glsl(stage, &std::fs::read_to_string(source_dir().join(format!("fuzz/seeds/tour.{extension}"))).unwrap())
}

fn damage(words: &mut Vec<u32>, random: &mut Rng) {
    let next = |&start: &usize| Some(start + (words[start] >> 16) as usize).filter(|&next| next < words.len());
    let starts: Vec<usize> = std::iter::successors(Some(HEADER_WORDS), next).collect();
    let [start, other] = [(); 2].map(|()| starts[random.usize(..starts.len())]);
    let end = start + (words[start] >> 16) as usize;
    let operand = random.usize(start..end).max(start + 1).min(words.len() - 1);
    match random.u32(..12) {
        0 => words.truncate(operand),
        1 => _ = words.remove(operand),
        2 => words[operand] = random.u32(..),
        3 => words[operand] ^= 1 << random.u32(..32),
        4 => words[start] = words[start] & !0xffff | words[other] & 0xffff,
        5 => _ = words.drain(start..end),
        6 => _ = words.splice(other..other, words[start..end].to_vec()),
        7..10 => words[operand] = words[operand].wrapping_add_signed(random.i32(-3..=3)),
        _ => words[operand] = random.u32(..words[3]),
    }
}

/// Builds and runs the shaders, in which damage may have made a loop endless. Gives whether they were accepted.
fn survives(gpu: &mut Gpu, shaders: Vec<Shader>) -> bool {
    let picture = gpu.image(vk::Format::R8G8B8A8_UNORM, 8, 8);
    let sampled = gpu.image(vk::Format::R8G8B8A8_UNORM, 4, 4).sampled(gpu.sampler(&Default::default()));
    let bindings = gpu.bindings(&[
        gpu.buffer(&[1u32; 256]).storage(),
        gpu.zeroed::<f32>(16).uniform(),
        Binding::array([sampled.clone(), sampled]),
        gpu.image(vk::Format::R32_UINT, 4, 4).storage(),
    ]);
    let pass = Pass::new(8, 8).color(&picture, [0.0; 4]);
    let is_compute = shaders.len() == 1;
    let has_meshes = shaders.len() == 3;
    let created = match is_compute {
        true => gpu.compute_pipeline(&shaders[0], &bindings),
        false => gpu.graphics_pipeline(&Graphics::new(shaders), &pass, &bindings),
    };
    let Ok(pipeline) = created else { return false };
    let outcome = gpu.try_run(|commands| {
        commands.bind(&pipeline);
        let draw = || if has_meshes { commands.draw_meshes([2, 1, 1]) } else { commands.draw(3, 2) };
        if is_compute { commands.dispatch([2, 1, 1]) } else { commands.render(&pass, draw) }
    });
    if outcome.is_err() {
        *gpu = Gpu::unvalidated();
    }
    true
}

/// Damage can turn any number into the address of an acceleration structure, so these are only built.
fn is_accepted_for_rays(gpu: &mut Gpu, shaders: Vec<Shader>) -> bool {
    let bindings = gpu.bindings(&[gpu.zeroed::<u32>(4).storage(), Binding::structure(Default::default())]);
    gpu.ray_pipeline(&Vec::from_iter(shaders.into_iter().map(|shader| vec![shader])), 1, &bindings).is_ok()
}

fn check_damaged(shaders: &[Shader], survives: fn(&mut Gpu, Vec<Shader>) -> bool) {
    let outcome = in_child(&[("SCORIA_TIMEOUT_MS", "200")], || {
        let mut gpu = Gpu::unvalidated();
        let survivors = (0..MODULES).map(|seed| {
            let mut random = Rng::with_seed(seed);
            let mut shaders = shaders.to_vec();
            let victim = random.usize(..shaders.len());
            damage(&mut shaders[victim].words, &mut random);
            survives(&mut gpu, shaders).into()
        });
        survivors.collect()
    });
    let refused = outcome.bytes.iter().filter(|&&survived| survived == 0).count();
    assert!((40..MODULES as usize - 10).contains(&refused), "{refused} modules were refused");
    assert!(outcome.log.lines().count() >= refused, "a refusal gave no reason");
    let is_our_fault = |line: &&str| line.contains("panic") || line.contains("internal");
    assert_eq!(outcome.log.lines().find(is_our_fault), None);
}

#[test]
fn damaged_compute_shaders_do_no_harm() {
    check_damaged(&[seed(vk::ShaderStageFlags::COMPUTE, "comp")], survives);
}

#[test]
fn damaged_graphics_shaders_do_no_harm() {
    check_damaged(
        &[seed(vk::ShaderStageFlags::VERTEX, "vert"), seed(vk::ShaderStageFlags::FRAGMENT, "frag")],
        survives,
    );
}

#[test]
fn damaged_task_and_mesh_shaders_do_no_harm() {
    let fragment = Shader::fragment("layout(location = 0) out vec4 color; void main() { color = vec4(1); }");
    let [task, mesh] = [seed(vk::ShaderStageFlags::TASK_EXT, "task"), seed(vk::ShaderStageFlags::MESH_EXT, "mesh")];
    check_damaged(&[task, mesh, fragment], survives);
}

#[test]
fn damaged_ray_shaders_are_refused_or_built() {
    use vk::ShaderStageFlags as Stage;
    let stages = [(Stage::RAYGEN_KHR, "rgen"), (Stage::INTERSECTION_KHR, "rint"), (Stage::ANY_HIT_KHR, "rahit")];
    check_damaged(&stages.map(|(stage, extension)| seed(stage, extension)), is_accepted_for_rays);
}

#[test]
fn pointers_cannot_be_forged_nor_cycles_followed() {
    let gpu = Gpu::unvalidated();
    let bodies = [
        "%forged = OpBitcast %to_word %parts  %result = OpLoad %uint %forged",
        "%forged = OpSelect %to_word %yes %parts %own  %result = OpLoad %uint %forged",
        "OpStore %kept %parts  %forged = OpLoad %to_word %kept  %result = OpLoad %uint %forged",
        "OpBranch %a  %a = OpLabel OpBranch %b  %b = OpLabel OpBranchConditional %yes %a %c  %c = OpLabel",
        "%odd = OpINotEqual %bool %x %c0  OpSelectionMerge %m None  OpBranchConditional %odd %t %m
         %t = OpLabel  %result = OpIAdd %uint %x %x  OpBranch %m  %m = OpLabel",
    ];
    for body in bodies {
        let globals = "%ulong = OpTypeInt 64 0  %address = OpConstant %ulong 8  %yes = OpConstantTrue %bool
                       %triple = OpTypeStruct %ulong %uint %uint  %parts = OpConstantComposite %triple %address %c0 %c9
                       %to_private = OpTypePointer Private %to_word  %kept = OpVariable %to_private Private";
        let capabilities = "OpCapability Int64  OpCapability VariablePointers";
        assert!(
            !is_accepted(&gpu, &Assembly { capabilities, globals, body, ..Assembly::default() }.shader()),
            "{body}"
        );
    }
}
