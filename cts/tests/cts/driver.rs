//! The driver's library itself, for tests that play the loader's part.

use scoria_cts::*;

pub struct Driver {
    pub entry: ash::Entry,
    _library: libloading::Library,
}

impl Driver {
    pub fn load() -> Driver {
        // SAFETY: the library is safe to load, the symbol has this type, and the library outlives the entry.
        unsafe {
            let library = libloading::Library::new(build_dir().join("libvulkan_scoria.so")).unwrap();
            let get_instance_proc_addr = *library.get(b"vk_icdGetInstanceProcAddr").unwrap();
            Driver { entry: ash::Entry::from_static_fn(ash::StaticFn { get_instance_proc_addr }), _library: library }
        }
    }
}
