//! Task and mesh shaders.

use scoria_cts::*;
use vk::ShaderStageFlags as Stage;

const WIDTH: u32 = 16;

fn shader(stage: Stage, source: &str) -> Shader {
    Shader::glsl(
        stage,
        &format!("#extension GL_EXT_mesh_shader : require\nstruct Payload {{ uint row, marks[{WIDTH}]; }};\n{source}"),
    )
}

/// Workgroup `y` of a task launches `y` mesh workgroups, and marks each with a number.
fn task() -> Shader {
    let source = "layout(local_size_x = 16) in;
        taskPayloadSharedEXT Payload payload;
        void main() {
            payload.row = gl_WorkGroupID.y;
            payload.marks[gl_LocalInvocationIndex] = 100 * gl_WorkGroupID.y + gl_LocalInvocationIndex + 1;
            EmitMeshTasksEXT(gl_WorkGroupID.y, 1, 1);
        }";
    shader(Stage::TASK_EXT, source)
}

/// Covers one pixel with two triangles that share its corners, and culls the second in odd columns. Whatever `wild` is
/// must do no harm.
fn mesh(wild: &str) -> Shader {
    let source = format!(
        "layout(local_size_x = 3) in;
         layout(triangles, max_vertices = 3, max_primitives = 2) out;
         taskPayloadSharedEXT Payload payload;
         layout(location = 0) perprimitiveEXT out uint marks[];
         void main() {{
             uint own = gl_LocalInvocationIndex, column = gl_WorkGroupID.x;
             SetMeshOutputsEXT(3, 2);
             vec2 corner = vec2(column, payload.row) + 1.25 * vec2(own & 1, own >> 1);
             gl_MeshVerticesEXT[own].gl_Position = vec4(corner / 8 - 1, 0, 1);
             if (own < 2) {{
                 gl_PrimitiveTriangleIndicesEXT[own] = uvec3(0, 1, 2);
                 gl_MeshPrimitivesEXT[own].gl_CullPrimitiveEXT = own == 1 && column % 2 == 1;
                 gl_MeshPrimitivesEXT[own].gl_PrimitiveID = int(own);
                 marks[own] = payload.marks[column] + 10000 * own;
             }}
             {wild}
         }}"
    );
    shader(Stage::MESH_EXT, &source)
}

fn fragment() -> Shader {
    let source = "layout(location = 0) perprimitiveEXT flat in uint mark;
        layout(location = 0) out uint color;
        void main() { color = mark + 10000 * gl_PrimitiveID; }";
    shader(Stage::FRAGMENT, source)
}

fn staircase() -> Vec<u32> {
    let pixel = |x: u32, y: u32| if x < y { 100 * y + x + 1 + 20000 * (1 - x % 2) } else { 0 };
    (0..WIDTH * WIDTH).map(|index| pixel(index % WIDTH, index / WIDTH)).collect()
}

fn render(gpu: &Gpu, shaders: [Shader; 3], record: impl FnOnce(&Commands)) -> Vec<u32> {
    let target = gpu.image(vk::Format::R32_UINT, WIDTH, WIDTH);
    let pass = Pass::new(WIDTH, WIDTH).color(&target, [0.0; 4]);
    let pipeline = gpu.graphics_pipeline(&Graphics::new(shaders), &pass, &gpu.bindings(&[])).unwrap();
    gpu.run(|commands| {
        commands.bind(&pipeline);
        commands.render(&pass, || record(commands));
    });
    gpu.read_image(&target)
}

#[test]
fn tasks_launch_meshes_whose_primitives_have_outputs_of_their_own_on_every_tier() {
    let tiers = [("general", "avx512"), ("hot", "baseline"), ("hot", "avx2"), ("hot", "avx512")];
    let tiers = tiers.map(|(tier, isa)| [("SCORIA_DEBUG", tier), ("SCORIA_ISA", isa)]);
    in_children(&tiers.each_ref().map(|variables| &variables[..]), || {
        assert_eq!(
            render(&Gpu::new(), [task(), mesh(""), fragment()], |commands| commands.draw_meshes([1, WIDTH, 1])),
            staircase()
        );
        Vec::new()
    });
}

#[test]
fn queries_count_the_invocations_and_the_primitives_that_are_not_culled() {
    use vk::QueryPipelineStatisticFlags as Statistic;
    let gpu = Gpu::unvalidated();
    let statistics = Statistic::TASK_SHADER_INVOCATIONS_EXT | Statistic::MESH_SHADER_INVOCATIONS_EXT;
    let (mut invocations, mut primitives) = ([[0u32; 2]], [0u32]);
    // SAFETY: each pool has one query, which is reset, and then begun and ended in one pass.
    unsafe {
        let pools = [vk::QueryType::PIPELINE_STATISTICS, vk::QueryType::MESH_PRIMITIVES_GENERATED_EXT].map(|kind| {
            let info =
                vk::QueryPoolCreateInfo::default().query_type(kind).query_count(1).pipeline_statistics(statistics);
            gpu.keep(gpu.create_query_pool(&info, None))
        });
        pools.iter().for_each(|&pool| gpu.reset_query_pool(pool, 0, 1));
        render(&gpu, [task(), mesh(""), fragment()], |commands| {
            commands.draw_meshes([1, 9, 1]);
            pools.iter().for_each(|&pool| gpu.cmd_begin_query(commands.handle, pool, 0, Default::default()));
            commands.draw_meshes([1, 4, 1]);
            pools.iter().for_each(|&pool| gpu.cmd_end_query(commands.handle, pool, 0));
        });
        gpu.get_query_pool_results(pools[0], 0, &mut invocations, Default::default()).unwrap();
        gpu.get_query_pool_results(pools[1], 0, &mut primitives, Default::default()).unwrap();
    }
    // Rows 1 to 3 have six meshes, two of them in an odd column.
    assert_eq!((invocations[0], primitives[0]), ([4 * 16, 6 * 3], 10));
}

#[test]
fn wild_indices_counts_and_grids_harm_nothing() {
    let outcome = in_child(&[], || {
        let gpu = Gpu::unvalidated();
        let wild = "if (payload.row == 1) {
            gl_MeshVerticesEXT[payload.marks[1 << 20 + own] + (1 << 27)].gl_Position = vec4(1);
            gl_PrimitiveTriangleIndicesEXT[own & 1] = uvec3(1 << 30);
            SetMeshOutputsEXT(1 << 20, 1 << 20);
        }";
        let picture = render(&gpu, [task(), mesh(wild), fragment()], |commands| {
            commands.draw(3, 1);
            commands.draw_meshes([u32::MAX; 3]);
            commands.draw_meshes([1, WIDTH, 1]);
        });
        let after = 2 * WIDTH as usize;
        assert_eq!(picture[after..], staircase()[after..]);
        Vec::new()
    });
    assert!(
        outcome.log.contains("past the limit") && outcome.log.contains("a mesh shader is bound"),
        "{}",
        outcome.log
    );
}
