//! Queries, and the reading of their results.

use super::*;
use vk::{QueryPipelineStatisticFlags as Statistic, QueryResultFlags as Form, QueryType as Kind};

fn pool(gpu: &Gpu, kind: Kind, statistics: Statistic, queries: u32) -> vk::QueryPool {
    let info = vk::QueryPoolCreateInfo::default().query_type(kind).pipeline_statistics(statistics).query_count(queries);
    // SAFETY: the pool is new, so nothing uses it.
    unsafe {
        let pool = gpu.keep(gpu.create_query_pool(&info, None));
        gpu.reset_query_pool(pool, 0, queries);
        pool
    }
}

/// Wraps what `record` records in a query.
fn measure(commands: &Commands, pool: vk::QueryPool, query: u32, flags: vk::QueryControlFlags, record: impl FnOnce()) {
    // SAFETY: the query has been reset.
    unsafe { commands.gpu.cmd_begin_query(commands.handle, pool, query, flags) };
    record();
    // SAFETY: it began above.
    unsafe { commands.gpu.cmd_end_query(commands.handle, pool, query) };
}

/// The first queries of a pool, each of `N` values.
fn results<const N: usize>(gpu: &Gpu, pool: vk::QueryPool, queries: usize) -> Vec<[u64; N]> {
    let mut values = vec![[0; N]; queries];
    // SAFETY: there is room for each result.
    unsafe { gpu.get_query_pool_results(pool, 0, &mut values, Form::TYPE_64 | Form::WAIT) }.unwrap();
    values
}

const PRECISE: vk::QueryControlFlags = vk::QueryControlFlags::PRECISE;
const PLAIN: vk::QueryControlFlags = vk::QueryControlFlags::empty();

#[test]
fn occlusion_queries_count_only_their_own_draws() {
    let gpu = Gpu::new();
    let pass = pass_on(&rows(&gpu, 1), 0.0);
    let pipeline = pipeline(&gpu, &painter("", "pushed"), &pass);
    let pool = pool(&gpu, Kind::OCCLUSION, Statistic::empty(), 4);
    gpu.run(|commands| {
        let draw = |width| paint(commands, &pipeline, 0..width, 0.0);
        commands.render(&pass, || {
            draw(4);
            measure(commands, pool, 0, PRECISE, || draw(1));
            measure(commands, pool, 1, PRECISE, || {});
            draw(4);
            measure(commands, pool, 2, PRECISE, || [2, 3].into_iter().for_each(draw));
        });
        measure(commands, pool, 3, PRECISE, || (3..5).for_each(|width| commands.render(&pass, || draw(width))));
    });
    assert_eq!(results(&gpu, pool, 4), [[1], [0], [5], [7]]);
}

#[test]
fn thousands_of_queries_in_one_pass_each_count_their_own_draw() {
    const QUERIES: u32 = 5000;
    let gpu = Gpu::new();
    let pass = pass_on(&rows(&gpu, 1), 0.0);
    let pipeline = pipeline(&gpu, &painter("", "pushed"), &pass);
    let occlusion = pool(&gpu, Kind::OCCLUSION, Statistic::empty(), QUERIES);
    let statistics = pool(&gpu, Kind::PIPELINE_STATISTICS, Statistic::FRAGMENT_SHADER_INVOCATIONS, 1);
    let width = |query: u32| 1 + query % 3;
    gpu.run(|commands| {
        let draw =
            |query| measure(commands, occlusion, query, PRECISE, || paint(commands, &pipeline, 0..width(query), 0.0));
        commands.render(&pass, || {
            (0..30).for_each(draw);
            measure(commands, statistics, 0, PLAIN, || (30..3030).for_each(draw));
            (3030..QUERIES).for_each(draw);
        });
    });
    let expected: Vec<[u64; 1]> = (0..QUERIES).map(|query| [width(query).into()]).collect();
    assert_eq!(results(&gpu, occlusion, QUERIES as usize), expected);
    assert_eq!(results(&gpu, statistics, 1), [[6000]]);
}

#[test]
fn discarded_samples_are_neither_drawn_nor_counted() {
    let gpu = Gpu::new();
    let target = rows(&gpu, 1);
    let pass = pass_on(&target, 0.0);
    let odd_only = "float kept() { if (int(gl_FragCoord.x) % 2 == 0) discard; return pushed; }";
    let pipeline = pipeline(&gpu, &painter(odd_only, "kept()"), &pass);
    let pool = pool(&gpu, Kind::OCCLUSION, Statistic::empty(), 1);
    gpu.run(|commands| {
        commands.render(&pass, || {
            paint(commands, &pipeline, 0..4, 1.0);
            measure(commands, pool, 0, PRECISE, || paint(commands, &pipeline, 0..3, 2.0));
        });
    });
    assert_eq!(results(&gpu, pool, 1), [[1]]);
    assert_eq!(gpu.read_image::<f32>(&target), [0.0, 2.0, 0.0, 1.0]);
}

#[test]
fn a_multiview_query_takes_an_index_for_each_view() {
    let gpu = Gpu::new();
    let pass = Pass { view_mask: 0b101, ..pass_on(&rows(&gpu, 3), 0.0) };
    let pipeline = pipeline(&gpu, &painter("", "pushed"), &pass);
    let pool = pool(&gpu, Kind::OCCLUSION, Statistic::empty(), 3);
    gpu.run(|commands| {
        commands.render(&pass, || measure(commands, pool, 0, PRECISE, || paint(commands, &pipeline, 0..3, 0.0)))
    });
    assert_eq!(results::<1>(&gpu, pool, 2).concat().iter().sum::<u64>(), 6);
    // SAFETY: there is room for the result.
    assert_eq!(unsafe { gpu.get_query_pool_results(pool, 2, &mut [0u32], Form::empty()) }, Err(vk::Result::NOT_READY));
}

#[test]
fn statistics_come_in_the_order_of_their_bits() {
    let gpu = Gpu::new();
    let pass = pass_on(&rows(&gpu, 1), 0.0);
    let pipeline = pipeline(&gpu, &painter("", "pushed"), &pass);
    let shader = Shader::compute("layout(local_size_x = 5) in; void main() {}");
    let compute = gpu.compute_pipeline(&shader, &gpu.bindings(&[])).unwrap();
    let wanted = Statistic::INPUT_ASSEMBLY_VERTICES
        | Statistic::INPUT_ASSEMBLY_PRIMITIVES
        | Statistic::GEOMETRY_SHADER_INVOCATIONS
        | Statistic::CLIPPING_INVOCATIONS
        | Statistic::COMPUTE_SHADER_INVOCATIONS;
    let pool = pool(&gpu, Kind::PIPELINE_STATISTICS, wanted, 1);
    gpu.run(|commands| {
        measure(commands, pool, 0, PLAIN, || {
            commands.render(&pass, || (0..2).for_each(|_| paint(commands, &pipeline, 0..WIDTH, 0.0)));
            commands.bind(&compute);
            commands.dispatch([2, 3, 1]);
        })
    });
    assert_eq!(results(&gpu, pool, 1), [[6, 2, 0, 2, 30]]);
}

#[test]
fn copies_skip_the_values_of_unavailable_queries() {
    let gpu = Gpu::new();
    let pool = pool(&gpu, Kind::OCCLUSION, Statistic::empty(), 3);
    let copies = gpu.buffer(&[[7u32; 3]; 3]);
    // SAFETY: the buffer has room for three results.
    gpu.run(|commands| unsafe {
        (0..2).for_each(|query| measure(commands, pool, query, PLAIN, || {}));
        gpu.cmd_reset_query_pool(commands.handle, pool, 1, 1);
        commands.barrier();
        gpu.cmd_copy_query_pool_results(commands.handle, pool, 0, 3, copies.handle, 0, 12, Form::WITH_AVAILABILITY);
    });
    assert_eq!(copies.read::<[u32; 3]>(), [[0, 1, 7], [7, 0, 7], [7, 0, 7]]);
}

#[test]
fn timestamps_measure_the_time_between_submissions() {
    let gpu = Gpu::new();
    let pool = pool(&gpu, Kind::TIMESTAMP, Statistic::empty(), 2);
    let stage = vk::PipelineStageFlags2::ALL_COMMANDS;
    // SAFETY: the query has been reset.
    let stamp = |query| gpu.run(|commands| unsafe { gpu.cmd_write_timestamp2(commands.handle, stage, pool, query) });
    let start = std::time::Instant::now();
    let pause = std::time::Duration::from_millis(5);
    stamp(0);
    std::thread::sleep(pause);
    stamp(1);
    let times = results::<1>(&gpu, pool, 2).concat();
    assert!((pause..start.elapsed()).contains(&std::time::Duration::from_nanos(times[1] - times[0])));
}

#[test]
fn transform_feedback_resumes_at_its_counter_and_reports_what_did_not_fit() {
    let gpu = Gpu::new();
    let feedback = ash::ext::transform_feedback::Device::new(&gpu.instance, &gpu);
    let feedback = feedback.fp();
    let shader = Shader::vertex(
        "layout(location = 0, xfb_buffer = 0, xfb_offset = 0) out int index;
         void main() { index = gl_VertexIndex + 1; gl_PointSize = 1; }",
    );
    let pass = Pass::new(1, 1);
    let mut state = Graphics::new([shader]).topology(vk::PrimitiveTopology::POINT_LIST);
    state.raster.rasterizer_discard_enable = vk::TRUE;
    let pipeline = pipeline(&gpu, &state, &pass);
    let captured = gpu.zeroed::<u32>(7);
    let counter = gpu.buffer(&[4u32]);
    let [written, generated] = [Kind::TRANSFORM_FEEDBACK_STREAM_EXT, Kind::PRIMITIVES_GENERATED_EXT]
        .map(|kind| pool(&gpu, kind, Statistic::empty(), 1));
    // SAFETY: each array has one element, and the buffers are made for transform feedback.
    gpu.run(|commands| unsafe {
        let capture = |vertices| {
            commands.render(&pass, || {
                (feedback.cmd_begin_transform_feedback_ext)(commands.handle, 0, 1, &counter.handle, &0);
                commands.draw(vertices, 1);
                (feedback.cmd_end_transform_feedback_ext)(commands.handle, 0, 1, &counter.handle, &0);
                commands.draw(10, 1);
            });
            commands.barrier();
        };
        commands.bind(&pipeline);
        (feedback.cmd_bind_transform_feedback_buffers_ext)(commands.handle, 0, 1, &captured.handle, &0, &24);
        let both = || [2, 4].into_iter().for_each(capture);
        measure(commands, generated, 0, PLAIN, || measure(commands, written, 0, PLAIN, both));
    });
    assert_eq!((captured.read::<u32>(), counter.read::<u32>()), (vec![0, 1, 2, 1, 2, 3, 0], vec![24]));
    assert_eq!((results(&gpu, written, 1), results(&gpu, generated, 1)), (vec![[5, 6]], vec![[26]]));
}
