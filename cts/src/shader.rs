//! Shaders, compiled with glslangValidator or assembled with spirv-as.

use std::ffi::CString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::process::{self, Command};
use std::{fs, thread};

use ash::vk::{self, ShaderStageFlags as Stage};
use bytemuck::Pod;

/// A SPIR-V module, and how a pipeline is to use it.
#[derive(Clone)]
pub struct Shader {
    pub stage: Stage,
    pub words: Vec<u32>,
    pub entry: CString,
    pub(crate) constants: Vec<vk::SpecializationMapEntry>,
    pub(crate) constant_data: Vec<u8>,
}

impl Shader {
    pub fn from_words(stage: Stage, words: Vec<u32>) -> Self {
        Self { stage, words, entry: c"main".into(), constants: Vec::new(), constant_data: Vec::new() }
    }

    /// Compiles GLSL for Vulkan 1.3. Without a `#version` line it is version 460.
    pub fn glsl(stage: Stage, source: &str) -> Self {
        Self::glsl_with(stage, source, &["--target-env", "vulkan1.3"])
    }

    /// Compiles GLSL with these options of glslangValidator.
    pub fn glsl_with(stage: Stage, source: &str, options: &[&str]) -> Self {
        let name = match stage {
            Stage::VERTEX => "vert",
            Stage::TESSELLATION_CONTROL => "tesc",
            Stage::TESSELLATION_EVALUATION => "tese",
            Stage::GEOMETRY => "geom",
            Stage::FRAGMENT => "frag",
            Stage::TASK_EXT => "task",
            Stage::MESH_EXT => "mesh",
            Stage::RAYGEN_KHR => "rgen",
            Stage::INTERSECTION_KHR => "rint",
            Stage::ANY_HIT_KHR => "rahit",
            Stage::CLOSEST_HIT_KHR => "rchit",
            Stage::MISS_KHR => "rmiss",
            Stage::CALLABLE_KHR => "rcall",
            _ => "comp",
        };
        let version = if source.contains("#version") { "" } else { "#version 460\n" };
        let arguments = [&["-V", "-S", name], options].concat();
        Self::from_words(stage, translate("glslangValidator", &arguments, &format!("{version}{source}")))
    }

    /// Assembles a SPIR-V module of a version from `"1.0"` to `"1.6"`.
    pub fn assemble(stage: Stage, version: &str, source: &str) -> Self {
        Self::from_words(stage, translate("spirv-as", &["--target-env", &format!("spv{version}")], source))
    }

    pub fn compute(source: &str) -> Self {
        Self::glsl(Stage::COMPUTE, source)
    }

    pub fn vertex(source: &str) -> Self {
        Self::glsl(Stage::VERTEX, source)
    }

    pub fn tess_control(source: &str) -> Self {
        Self::glsl(Stage::TESSELLATION_CONTROL, source)
    }

    pub fn tess_evaluation(source: &str) -> Self {
        Self::glsl(Stage::TESSELLATION_EVALUATION, source)
    }

    pub fn geometry(source: &str) -> Self {
        Self::glsl(Stage::GEOMETRY, source)
    }

    pub fn fragment(source: &str) -> Self {
        Self::glsl(Stage::FRAGMENT, source)
    }

    /// A vertex shader whose three vertices cover the viewport, with a `vec2` from 0 to 1 across it at location 0.
    pub fn full_screen() -> Self {
        Self::vertex(
            "layout(location = 0) out vec2 uv;
             void main() {
                 uv = vec2(gl_VertexIndex << 1 & 2, gl_VertexIndex & 2);
                 gl_Position = vec4(uv * 2 - 1, 0, 1);
             }",
        )
    }

    /// Sets a specialisation constant.
    pub fn constant<T: Pod>(mut self, constant_id: u32, value: T) -> Self {
        let offset = self.constant_data.len() as u32;
        self.constants.push(vk::SpecializationMapEntry { constant_id, offset, size: size_of::<T>() });
        self.constant_data.extend(bytemuck::bytes_of(&value));
        self
    }
}

/// Runs a tool from text to SPIR-V. Results are kept on disk, since starting the tool takes longer than most tests.
fn translate(tool: &str, arguments: &[&str], source: &str) -> Vec<u32> {
    let directory = crate::build_dir().join("spirv");
    let mut hasher = DefaultHasher::new();
    (tool, arguments, source).hash(&mut hasher);
    let cached = directory.join(format!("{:016x}.spv", hasher.finish()));
    if !cached.exists() {
        fs::create_dir_all(&directory).unwrap();
        // Files with relative names also reach a tool that runs outside Wine.
        let [input, partial] =
            ["source", "partial"].map(|kind| format!("{}-{:?}.{kind}", process::id(), thread::current().id()));
        fs::write(directory.join(&input), source).unwrap();
        let mut command = Command::new(tool);
        command.current_dir(&directory).args(["-o", &partial]).args(arguments).arg(&input);
        let output = command.output().unwrap_or_else(|error| panic!("cannot start {tool}: {error}"));
        fs::remove_file(directory.join(input)).unwrap();
        if !output.status.success() {
            let listing: Vec<_> =
                (1..).zip(source.lines()).map(|(number, line)| format!("{number:4} {line}")).collect();
            let messages = [output.stdout, output.stderr].concat();
            panic!("{tool} failed:\n{}\n{}", listing.join("\n"), String::from_utf8_lossy(&messages));
        }
        fs::rename(directory.join(partial), &cached).unwrap();
    }
    ash::util::read_spv(&mut fs::File::open(cached).unwrap()).unwrap()
}
