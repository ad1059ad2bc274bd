//! The loader, an instance on the driver under test, and the validation layer.

use std::ffi::{CStr, c_void};
use std::mem::ManuallyDrop;
use std::sync::{Mutex, Once};
use std::{env, ops::Deref, thread};

use ash::{ext::debug_utils, vk};

/// Loads the system's loader, set to see only the driver under test. Dropping the result unloads it.
pub fn load_entry() -> ash::Entry {
    if env::var_os("CTS_NO_LOADER").is_some() {
        return load_driver();
    }
    static SELECT_DRIVER: Once = Once::new();
    SELECT_DRIVER.call_once(|| {
        let manifest = crate::manifest();
        // SAFETY: Rust's own accesses to the environment take a lock, and the C code that reads it (the loader and
        // what it loads) runs only after this `Once`.
        unsafe {
            env::set_var("VK_DRIVER_FILES", &manifest);
            env::set_var("VK_ICD_FILENAMES", &manifest);
            env::set_var("VK_LOADER_LAYERS_DISABLE", "~implicit~");
        }
    });
    // SAFETY: the Vulkan loader is safe to load.
    unsafe { ash::Entry::load() }.expect("no Vulkan loader: install libvulkan1")
}

/// The driver's library itself, for whoever plays the loader's part.
pub fn load_driver() -> ash::Entry {
    // SAFETY: the library is safe to load, is never unloaded, and the symbol has this type.
    unsafe {
        let library = ManuallyDrop::new(libloading::Library::new(crate::library()).unwrap());
        let get_instance_proc_addr = *library.get(b"vk_icdGetInstanceProcAddr").unwrap();
        ash::Entry::from_static_fn(ash::StaticFn { get_instance_proc_addr })
    }
}

type Errors = Mutex<Vec<String>>;

/// A Vulkan 1.3 instance with every extension on.
pub struct Instance {
    raw: ash::Instance,
    pub entry: ash::Entry,
    pub physical: vk::PhysicalDevice,
    messenger: Option<vk::DebugUtilsMessengerEXT>,
    validation_errors: Box<Errors>,
}

impl Instance {
    pub fn new() -> Self {
        Self::open(load_entry(), env::var_os("CTS_VALIDATE").is_some())
    }

    /// For tests that break Vulkan's rules on purpose.
    pub fn unvalidated() -> Self {
        Self::open(load_entry(), false)
    }

    /// An instance on the first device that this loader sees.
    fn open(entry: ash::Entry, validate: bool) -> Self {
        let validation_errors = Box::<Errors>::default();
        let layers: &[_] = if validate { &[c"VK_LAYER_KHRONOS_validation".as_ptr()] } else { &[] };
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
        let messenger_info = vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(vk::DebugUtilsMessageSeverityFlagsEXT::ERROR)
            .message_type(vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION)
            .pfn_user_callback(Some(record_error))
            .user_data((&raw const *validation_errors).cast_mut().cast());
        // SAFETY: the structures outlive the calls, and the boxed list outlives the messenger.
        unsafe {
            let extensions = entry.enumerate_instance_extension_properties(None).unwrap();
            let names: Vec<_> = extensions.iter().map(|extension| extension.extension_name.as_ptr()).collect();
            let info = vk::InstanceCreateInfo::default()
                .application_info(&application)
                .enabled_layer_names(layers)
                .enabled_extension_names(&names);
            let raw = entry.create_instance(&info, None).expect("cannot create an instance");
            let messenger = validate.then(|| {
                debug_utils::Instance::new(&entry, &raw).create_debug_utils_messenger(&messenger_info, None).unwrap()
            });
            let physical = raw.enumerate_physical_devices().expect("the driver has no device")[0];
            Self { raw, entry, physical, messenger, validation_errors }
        }
    }

    pub fn properties(&self) -> vk::PhysicalDeviceProperties {
        // SAFETY: the physical device belongs to this instance.
        unsafe { self.get_physical_device_properties(self.physical) }
    }

    pub fn format_properties(&self, format: vk::Format) -> vk::FormatProperties {
        // SAFETY: the physical device belongs to this instance.
        unsafe { self.get_physical_device_format_properties(self.physical, format) }
    }
}

impl Default for Instance {
    fn default() -> Self {
        Self::new()
    }
}

impl Deref for Instance {
    type Target = ash::Instance;

    fn deref(&self) -> &ash::Instance {
        &self.raw
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: devices own their instance, so they are gone.
        unsafe {
            if let Some(messenger) = self.messenger {
                debug_utils::Instance::new(&self.entry, &self.raw).destroy_debug_utils_messenger(messenger, None);
            }
            self.raw.destroy_instance(None);
        }
        let errors = self.validation_errors.get_mut().unwrap();
        assert!(errors.is_empty() || thread::panicking(), "the validation layer objects:\n{}", errors.join("\n"));
    }
}

unsafe extern "system" fn record_error(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT,
    errors: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the layer passes a valid message, and the user data is the instance's list.
    let (message, errors) = unsafe { (CStr::from_ptr((*data).p_message), &*errors.cast::<Errors>()) };
    errors.lock().unwrap().push(message.to_string_lossy().into_owned());
    vk::FALSE
}
