//! Buffers in the program's own memory, which ends where they do.

use scoria_cts::*;

const HOST: vk::ExternalMemoryHandleTypeFlags = vk::ExternalMemoryHandleTypeFlags::HOST_ALLOCATION_EXT;
/// A multiple of every page size.
const PAGE: usize = 64 << 10;

/// A buffer that fills the imported memory.
fn imported_buffer(gpu: &Gpu, start: *mut u8, bytes: u64) -> vk::Buffer {
    type Usage = vk::BufferUsageFlags;
    let usage = Usage::STORAGE_BUFFER | Usage::UNIFORM_TEXEL_BUFFER | Usage::VERTEX_BUFFER;
    let mut external = vk::ExternalMemoryBufferCreateInfo::default().handle_types(HOST);
    let info = vk::BufferCreateInfo::default().size(bytes).usage(usage).push_next(&mut external);
    let mut import = vk::ImportMemoryHostPointerInfoEXT::default().handle_type(HOST).host_pointer(start.cast());
    let allocation = vk::MemoryAllocateInfo::default().allocation_size(bytes).push_next(&mut import);
    unsafe {
        let buffer = gpu.keep(gpu.create_buffer(&info, None));
        assert_eq!(gpu.get_buffer_memory_requirements(buffer).size, bytes);
        gpu.bind_buffer_memory(buffer, gpu.keep(gpu.allocate_memory(&allocation, None)), 0).unwrap();
        buffer
    }
}

/// Touching the byte after it crashes.
#[cfg(unix)]
unsafe fn guarded_page() -> *mut u8 {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
    unsafe {
        let pages = libc::mmap(std::ptr::null_mut(), 2 * PAGE, libc::PROT_NONE, flags, -1, 0);
        assert_eq!(libc::mprotect(pages, PAGE, libc::PROT_READ | libc::PROT_WRITE), 0);
        pages.cast()
    }
}

#[cfg(windows)]
unsafe fn guarded_page() -> *mut u8 {
    use windows_sys::Win32::System::Memory::*;
    unsafe {
        let pages = VirtualAlloc(std::ptr::null(), 2 * PAGE, MEM_RESERVE, PAGE_NOACCESS);
        VirtualAlloc(pages, PAGE, MEM_COMMIT, PAGE_READWRITE).cast()
    }
}

/// A buffer of `words`, imported from the end of a guarded page.
fn guarded_buffer(gpu: &Gpu, words: &[u32]) -> vk::Buffer {
    let bytes = size_of_val(words);
    unsafe {
        let start = guarded_page().add(PAGE - bytes);
        start.copy_from_nonoverlapping(words.as_ptr().cast(), bytes);
        imported_buffer(gpu, start, bytes as u64)
    }
}

fn in_both_tiers(test: impl FnOnce(&Gpu)) {
    in_children(&[&[], &[("SCORIA_DEBUG", "hot")]], || {
        test(&Gpu::new());
        Vec::new()
    });
}

#[test]
fn memory_of_any_address_and_size_can_be_imported() {
    let gpu = Gpu::new();
    let mut host = vk::PhysicalDeviceExternalMemoryHostPropertiesEXT::default();
    let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut host);
    unsafe { gpu.instance.get_physical_device_properties2(gpu.instance.physical, &mut properties) };
    assert_eq!(host.min_imported_host_pointer_alignment, 1);

    let mut bytes = [0u8; 300];
    let buffer = imported_buffer(&gpu, bytes[3..].as_mut_ptr(), 259);
    let shader = Shader::compute(
        "layout(local_size_x = 16) in;
         layout(binding = 0) buffer Vectors { uvec4 vectors[]; };
         void main() { vectors[gl_LocalInvocationIndex] += 0x01010101 * (gl_LocalInvocationIndex + 1); }",
    );
    gpu.compute(&shader, &[Binding::buffer(vk::DescriptorType::STORAGE_BUFFER, buffer, 0, vk::WHOLE_SIZE)], [1, 1, 1]);
    drop(gpu);
    let expected = |index: usize| if (3..259).contains(&index) { ((index - 3) / 16 + 1) as u8 } else { 0 };
    assert_eq!(bytes, std::array::from_fn(expected));
}

#[test]
fn no_load_of_a_shader_passes_the_end_of_a_buffer() {
    // Each expression reads the last of 48 words in some invocation, and the word after it in the next.
    type Expected = fn(u32, &dyn Fn(u32) -> u32) -> u32;
    let loads: [(&str, Expected); 8] = [
        ("words[i]", |i, word| word(i)),
        ("words[i + 3] + words[i + 4]", |i, word| word(i + 3) + word(i + 4)),
        ("words[i * i % 53]", |i, word| word(i * i % 53)),
        ("words[47] + words[46] + words[45]", |_, word| word(47) + word(46) + word(45)),
        ("sum(triples[i])", |i, word| (0..3).map(|part| word(3 * i + part)).sum()),
        ("sum(triples[i * i % 17])", |i, word| (0..3).map(|part| word(i * i % 17 * 3 + part)).sum()),
        ("uint(bytes[i + 141])", |i, word| word((i + 141) / 4).to_le_bytes()[(i as usize + 141) % 4].into()),
        ("texelFetch(texels, int(i) + 1).x", |i, word| word(i + 1)),
    ];
    in_both_tiers(|gpu| {
        let words: Vec<u32> = (0..48).map(|index| 0x0102_0304 + index * 0x0101).collect();
        let word = |index: u32| words.get(index as usize).copied().unwrap_or(0);
        let buffer = guarded_buffer(gpu, &words);
        let view = vk::BufferViewCreateInfo::default().buffer(buffer).format(vk::Format::R32_UINT);
        let view = gpu.keep(unsafe { gpu.create_buffer_view(&view.range(vk::WHOLE_SIZE), None) });
        let results = gpu.zeroed::<u32>(64);
        let bindings = [
            Binding::buffer(vk::DescriptorType::STORAGE_BUFFER, buffer, 0, vk::WHOLE_SIZE),
            Binding::texel_buffer(vk::DescriptorType::UNIFORM_TEXEL_BUFFER, view),
            results.storage(),
        ];
        for (load, expected) in loads {
            let shader = Shader::compute(&format!(
                "#extension GL_EXT_scalar_block_layout : require
                 #extension GL_EXT_shader_8bit_storage : require
                 layout(local_size_x = 64) in;
                 layout(binding = 0) readonly buffer Words {{ uint words[]; }};
                 layout(binding = 0, scalar) readonly buffer Triples {{ uvec3 triples[]; }};
                 layout(binding = 0) readonly buffer Bytes {{ uint8_t bytes[]; }};
                 layout(binding = 1) uniform usamplerBuffer texels;
                 layout(binding = 2) buffer Results {{ uint results[]; }};
                 uint sum(uvec3 parts) {{ return parts.x + parts.y + parts.z; }}
                 void main() {{ uint i = gl_GlobalInvocationID.x; results[i] = {load}; }}"
            ));
            gpu.compute(&shader, &bindings, [1, 1, 1]);
            assert_eq!(results.read::<u32>(), Vec::from_iter((0..64).map(|i| expected(i, &word))), "{load}");
        }
    });
}

#[test]
fn no_vertex_fetch_passes_the_end_of_a_buffer() {
    in_both_tiers(|gpu| {
        let buffer = guarded_buffer(gpu, &Vec::from_iter(0..48));
        let results = gpu.zeroed::<u32>(16);
        let shader = Shader::vertex(
            "layout(location = 0) in uvec3 parts;
             layout(binding = 0) buffer Results { uint results[]; };
             void main() { results[gl_VertexIndex] = parts.x + parts.y + parts.z; gl_PointSize = 1; }",
        );
        let state = Graphics::new([shader]).topology(vk::PrimitiveTopology::POINT_LIST);
        let state = state.vertex_buffer(12, &[(vk::Format::R32G32B32_UINT, 0)]);
        let pass = Pass::new(1, 1);
        let pipeline = gpu.graphics_pipeline(&state, &pass, &gpu.bindings(&[results.storage()])).unwrap();
        for first in [15, 13, 0] {
            gpu.run(|commands| {
                commands.render(&pass, || unsafe {
                    commands.bind(&pipeline);
                    gpu.cmd_bind_vertex_buffers(commands.handle, 0, &[buffer], &[0]);
                    gpu.cmd_draw(commands.handle, 16 - first, 1, first, 0);
                })
            });
        }
        assert_eq!(results.read::<u32>(), Vec::from_iter((0..16).map(|vertex| 9 * vertex + 3)));
    });
}
