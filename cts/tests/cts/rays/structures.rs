//! Builds, updates and copies.

use super::reference::RandomScene;
use super::*;
use vk::{
    AccelerationStructureTypeKHR as Level, BuildAccelerationStructureFlagsKHR as Flags,
    BuildAccelerationStructureModeKHR as Mode,
};

fn property(gpu: &Gpu, structure: &Structure, kind: vk::QueryType) -> u64 {
    let mut value = [0u64];
    // SAFETY: the pool has the one query, which is reset before it is written.
    unsafe {
        let pool =
            gpu.keep(gpu.create_query_pool(&vk::QueryPoolCreateInfo::default().query_type(kind).query_count(1), None));
        gpu.reset_query_pool(pool, 0, 1);
        gpu.run(|commands| {
            gpu.structures().cmd_write_acceleration_structures_properties(
                commands.handle,
                &[structure.handle],
                kind,
                pool,
                0,
            )
        });
        gpu.get_query_pool_results(pool, 0, &mut value, vk::QueryResultFlags::TYPE_64).unwrap();
    }
    value[0]
}

fn serialize(gpu: &Gpu, structure: &Structure) -> Vec<u8> {
    let data = gpu
        .zeroed::<u8>(property(gpu, structure, vk::QueryType::ACCELERATION_STRUCTURE_SERIALIZATION_SIZE_KHR) as usize);
    let info = vk::CopyAccelerationStructureToMemoryInfoKHR::default()
        .src(structure.handle)
        .dst(vk::DeviceOrHostAddressKHR { device_address: gpu.address(&data) })
        .mode(vk::CopyAccelerationStructureModeKHR::SERIALIZE);
    // SAFETY: the buffer has the size that the device asked for.
    gpu.run(|commands| unsafe { gpu.structures().cmd_copy_acceleration_structure_to_memory(commands.handle, &info) });
    data.read()
}

fn deserialize(gpu: &Gpu, level: Level, data: &[u8]) -> Structure {
    let structure = gpu.empty_structure(level, bytemuck::pod_read_unaligned(&data[40..48]));
    let info = vk::CopyMemoryToAccelerationStructureInfoKHR::default()
        .src(vk::DeviceOrHostAddressConstKHR { device_address: gpu.address(&gpu.buffer(data)) })
        .dst(structure.handle)
        .mode(vk::CopyAccelerationStructureModeKHR::DESERIALIZE);
    // SAFETY: the structure has the size that the data asks for.
    gpu.run(|commands| unsafe { gpu.structures().cmd_copy_memory_to_acceleration_structure(commands.handle, &info) });
    structure
}

#[test]
fn an_update_follows_vertices_that_move_anywhere() {
    let gpu = Gpu::new();
    let [mut before, after] = [1, 2].map(|seed| RandomScene::new(seed, 700, 2));
    before.triangles[5] = [[f32::INFINITY; 3]; 3];
    let geometries = before.geometries(&gpu);
    let build = gpu.prepare_build(&geometries, Flags::ALLOW_UPDATE);
    gpu.run(|commands| commands.build(&build, Mode::BUILD));
    geometries
        .iter()
        .zip(after.triangles.chunks(350))
        .for_each(|(geometry, triangles)| geometry.buffer.write(triangles));
    gpu.run(|commands| commands.build(&build, Mode::UPDATE));
    after.check(&query(&gpu, &after.place(&gpu, &build.structure), &after.rays), |_| true);
}

#[test]
fn a_compacted_copy_is_smaller_and_stands_alone() {
    let gpu = Gpu::new();
    let random = RandomScene::new(3, 900, 2);
    let mesh = gpu.structure(&random.geometries(&gpu));
    let bytes = property(&gpu, &mesh, vk::QueryType::ACCELERATION_STRUCTURE_COMPACTED_SIZE_KHR);
    assert!(bytes < mesh.buffer.size as u64);
    let copy = gpu.empty_structure(Level::BOTTOM_LEVEL, bytes);
    assert_eq!(copy.address % 256, 0);
    let info = vk::CopyAccelerationStructureInfoKHR::default()
        .src(mesh.handle)
        .dst(copy.handle)
        .mode(vk::CopyAccelerationStructureModeKHR::COMPACT);
    // SAFETY: the copy has the size that the device asked for.
    gpu.run(|commands| unsafe { gpu.structures().cmd_copy_acceleration_structure(commands.handle, &info) });
    mesh.buffer.write(&vec![0xffu8; mesh.buffer.size]);
    random.check(&query(&gpu, &random.place(&gpu, &copy), &random.rays), |_| true);
}

#[test]
fn a_serialised_scene_opens_on_another_device_with_new_addresses() {
    let random = RandomScene::new(4, 300, 3);
    let [mesh, mut scene] = {
        let gpu = Gpu::new();
        let mesh = gpu.structure(&random.geometries(&gpu));
        [serialize(&gpu, &mesh), serialize(&gpu, &random.place(&gpu, &mesh))]
    };
    let gpu = Gpu::new();
    let mesh = deserialize(&gpu, Level::BOTTOM_LEVEL, &mesh);
    assert_eq!(scene[48..56], 3u64.to_le_bytes());
    scene[56..80].copy_from_slice(bytemuck::bytes_of(&[mesh.address; 3]));
    random.check(&query(&gpu, &deserialize(&gpu, Level::TOP_LEVEL, &scene), &random.rays), |_| true);
}

#[test]
fn data_from_another_version_is_incompatible_and_gives_an_empty_structure() {
    let outcome = in_child(&[], || {
        let gpu = Gpu::unvalidated();
        let mut data = serialize(&gpu, &gpu.structure(&[gpu.triangles(&[wall(2.0)])]));
        let mut verdicts = Vec::new();
        for changed in [None, Some(7), Some(28)] {
            changed.iter().for_each(|&byte| data[byte] ^= 1);
            let info = vk::AccelerationStructureVersionInfoKHR::default().version_data(data.first_chunk().unwrap());
            // SAFETY: the data has both identifiers.
            let compatibility = unsafe { gpu.structures().get_device_acceleration_structure_compatibility(&info) };
            let scene = gpu.scene(&[deserialize(&gpu, Level::BOTTOM_LEVEL, &data).placed(1.0, [0.0; 3])]);
            let is_hit = query(&gpu, &scene, &[Ray::forward(0.5, 0.5)])[0].t == 2.0;
            verdicts
                .extend([compatibility == vk::AccelerationStructureCompatibilityKHR::COMPATIBLE, is_hit].map(u8::from));
            changed.iter().for_each(|&byte| data[byte] ^= 1);
        }
        verdicts
    });
    assert_eq!(outcome.bytes, [1, 1, 0, 0, 0, 0]);
    assert!(outcome.log.contains("from another driver or version"), "{}", outcome.log);
}

#[test]
fn the_host_builds_from_handles_and_the_device_from_ranges_in_a_buffer() {
    let gpu = Gpu::unvalidated();
    let mesh = gpu.prepare_build(&[gpu.triangles(&[wall(1.0), wall(2.0), wall(3.0)])], Flags::empty());
    let last_two = gpu.buffer(&[2, size_of::<Triangle>() as u32, 0, 0]);
    let by_handle =
        Placement { reference: vk::Handle::as_raw(mesh.structure.handle), ..mesh.structure.placed(2.0, [0.0; 3]) };
    let scene = gpu.prepare_build(&[gpu.instances(&[by_handle])], Flags::empty());
    let structures = gpu.structures();
    // SAFETY: the range stays inside the geometry. On this device, a buffer's address is a pointer for the host too.
    unsafe {
        let infos = [mesh.info(Mode::BUILD)];
        gpu.run(|commands| {
            structures.cmd_build_acceleration_structures_indirect(
                commands.handle,
                &infos,
                &[gpu.address(&last_two)],
                &[16],
                &[&[3]],
            )
        });
        structures
            .build_acceleration_structures(Default::default(), &[scene.info(Mode::BUILD)], &[scene.ranges()])
            .unwrap();
    }
    let found = query(&gpu, &scene.structure, &[Ray::forward(0.5, 0.5)])[0];
    assert_eq!((found.t, found.primitive), (4.0, 0));
}

#[test]
fn a_structure_that_is_too_small_is_left_empty_and_nothing_after_it_changes() {
    let outcome = in_child(&[], || {
        let gpu = Gpu::unvalidated();
        let mut build = gpu.prepare_build(&[gpu.triangles(&[wall(1.0); 100])], Flags::empty());
        let Structure { buffer, .. } = build.structure;
        let info =
            vk::AccelerationStructureCreateInfoKHR::default().buffer(buffer.handle).size(1024).ty(Level::BOTTOM_LEVEL);
        // SAFETY: the structure lies inside its buffer.
        build.structure.handle = gpu.keep(unsafe { gpu.structures().create_acceleration_structure(&info, None) });
        gpu.run(|commands| commands.build(&build, Mode::BUILD));
        let scene = gpu.scene(&[build.structure.placed(1.0, [0.0; 3])]);
        assert_eq!(distances(&query(&gpu, &scene, &[Ray::forward(0.5, 0.5)])), [-1.0]);
        buffer.read()
    });
    assert!(outcome.bytes[1024..].iter().all(|&byte| byte == 0));
    assert!(outcome.log.contains("too small"), "{}", outcome.log);
}
