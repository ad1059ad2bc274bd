//! Objects, commands and synchronisation.

// These tests call Vulkan directly. Their `unsafe` blocks all have one reason: the calls keep its rules of valid usage.
#![allow(clippy::undocumented_unsafe_blocks)]

mod commands;
mod descriptor_buffers;
mod descriptors;
mod device;
mod device_group;
#[cfg(unix)]
mod fork;
mod generated_commands;
mod import;
mod maintenance;
mod memory;
mod objects;
mod pipelines;
#[cfg(unix)]
mod resilience;
#[cfg(unix)]
mod sharing;
#[cfg(unix)]
mod sparse;
pub mod sync;

use scoria_cts::*;

/// A pipeline whose every invocation adds a push constant to the first word of `total`.
fn adder(gpu: &Gpu, total: &Buffer) -> Pipeline {
    gpu.compute_pipeline(&adding_shader(), &gpu.bindings(&[total.storage()])).unwrap()
}

fn adding_shader() -> Shader {
    Shader::compute(
        "layout(binding = 0) buffer Total { uint total; };
         layout(push_constant) uniform Push { uint amount; };
         void main() { atomicAdd(total, amount); }",
    )
}

fn add(commands: &Commands, adder: &Pipeline, amount: u32) {
    commands.bind(adder);
    commands.push(adder, &[amount]);
    commands.dispatch([1, 1, 1]);
    commands.barrier();
}

/// A device with no features, and with this many queues.
fn plain_device(
    instance: &ash::Instance,
    physical: vk::PhysicalDevice,
    queues: usize,
) -> ash::prelude::VkResult<ash::Device> {
    let priorities = vec![1.0; queues];
    let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&priorities)];
    unsafe { instance.create_device(physical, &vk::DeviceCreateInfo::default().queue_create_infos(&queues), None) }
}
