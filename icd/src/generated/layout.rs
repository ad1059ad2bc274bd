//! The tokens that each sequence of generated commands consists of.

use crate::buffer::unbounded;
use crate::command::bind_points;
use crate::ffi::{Group, Handle, VkResult, create, entry_points, object, slice};
use crate::graphics::bind_indices;
use crate::headers::{self as vk, IndirectCommandsTokenTypeEXT as TokenType};
use scoria_compiler::abi::MAX_PUSH_BYTES;
use scoria_runtime::command::{CommandBuffer, Grid};
use scoria_runtime::graphics::{Calls, Indirect};
use scoria_runtime::rays::Arguments;
use scoria_runtime::span::Span;
use std::sync::Arc;

/// The types of index as Direct3D numbers them.
const DXGI_INDEX_TYPES: [(u32, vk::IndexType); 3] =
    [(42, vk::IndexType::UINT32), (57, vk::IndexType::UINT16), (62, vk::IndexType::UINT8_KHR)];

pub struct CommandsLayout {
    bind_point: vk::PipelineBindPoint,
    stride: u64,
    /// Each with its offset in a sequence.
    tokens: Vec<(Token, u64)>,
}

#[derive(Clone, Copy)]
enum Token {
    Pipeline,
    Shaders(vk::ShaderStageFlags),
    PushConstants { offset: u32, bytes: u32 },
    SequenceIndex { offset: u32 },
    IndexBuffer { is_dxgi: bool },
    VertexBuffer { binding: usize },
    Draw { indexed: bool },
    DrawList { indexed: bool },
    DrawMeshes,
    DrawMeshList,
    Dispatch,
    Trace,
}

object!(vk::IndirectCommandsLayoutEXT => Arc<CommandsLayout>);

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_EXT_device_generated_commands {
        PFN_vkCreateIndirectCommandsLayoutEXT(_device, info, allocator, out) =>
            CommandsLayout::new(&*info).and_then(|layout| create(Arc::new(layout), allocator, out));
        PFN_vkDestroyIndirectCommandsLayoutEXT(_device, layout, _allocator) => layout.destroy();
    }
};

impl Token {
    /// `None` for one that the device lacks, or that is past its limits.
    unsafe fn new(info: &vk::IndirectCommandsLayoutTokenEXT) -> Option<Token> {
        // What each kind of token points to is a few words.
        let word = |index| *info.p_data.add(index);
        let constants = |bytes: u32| (word(1) as usize + bytes as usize <= MAX_PUSH_BYTES).then(|| word(1));
        Some(match info.ty {
            TokenType::EXECUTION_SET if word(0) == vk::INDIRECT_EXECUTION_SET_INFO_TYPE_PIPELINES_EXT => {
                Token::Pipeline
            }
            TokenType::EXECUTION_SET => Token::Shaders(vk::ShaderStageFlags::from_raw(word(1))),
            TokenType::PUSH_CONSTANT => Token::PushConstants { offset: constants(word(2))?, bytes: word(2) },
            TokenType::SEQUENCE_INDEX => Token::SequenceIndex { offset: constants(4)? },
            TokenType::INDEX_BUFFER => {
                Token::IndexBuffer { is_dxgi: word(0) == vk::INDIRECT_COMMANDS_INPUT_MODE_DXGI_INDEX_BUFFER_EXT }
            }
            TokenType::VERTEX_BUFFER => Token::VertexBuffer { binding: word(0) as usize },
            TokenType::DRAW | TokenType::DRAW_INDEXED => Token::Draw { indexed: info.ty == TokenType::DRAW_INDEXED },
            TokenType::DRAW_COUNT => Token::DrawList { indexed: false },
            TokenType::DRAW_INDEXED_COUNT => Token::DrawList { indexed: true },
            TokenType::DRAW_MESH_TASKS => Token::DrawMeshes,
            TokenType::DRAW_MESH_TASKS_COUNT => Token::DrawMeshList,
            TokenType::DISPATCH => Token::Dispatch,
            TokenType::TRACE_RAYS2 => Token::Trace,
            _ => return None,
        })
    }
}

impl CommandsLayout {
    unsafe fn new(info: &vk::IndirectCommandsLayoutCreateInfoEXT) -> VkResult<CommandsLayout> {
        let tokens = slice(info.p_tokens, info.token_count).iter().map(|it| Some((Token::new(it)?, it.offset.into())));
        let tokens = tokens.collect::<Option<_>>().ok_or_else(|| {
            log::error!("a layout of generated commands has a token that is not supported");
            vk::Result::ERROR_OUT_OF_DEVICE_MEMORY
        })?;
        let bind_point = bind_points(info.shader_stages).next().unwrap_or_default();
        Ok(CommandsLayout { bind_point, stride: info.indirect_stride.into(), tokens })
    }

    /// Records one sequence. Gives `None` if it is not all there, or names something that does not exist.
    pub unsafe fn record(
        &self,
        commands: &mut CommandBuffer,
        sequences: Span,
        index: u32,
        set: vk::IndirectExecutionSetEXT,
        most_draws: u32,
    ) -> Option<()> {
        for &(token, offset) in &self.tokens {
            let data = sequences.slice(u64::from(index) * self.stride + offset, vk::WHOLE_SIZE);
            let address_and_words = || data.read::<u64>(0).zip(data.read::<[u32; 2]>(8));
            let buffer =
                |address, bytes: u32| if address == 0 { Span::default() } else { Span::new(address, bytes.into()) };
            let list = |indexed| {
                let (address, [stride, count]) = address_and_words()?;
                let max_count = count.min(most_draws);
                Some(Box::new(Indirect { arguments: unbounded(address), stride, indexed, max_count, count: None }))
            };
            match token {
                Token::Pipeline => set.try_get()?.bind_pipeline(commands, data.read(0)?)?,
                Token::Shaders(stages) => {
                    let each = (0..u32::BITS).map(|bit| vk::ShaderStageFlags::from_raw(1 << bit));
                    for (at, stage) in (0..).step_by(4).zip(each.filter(|&stage| stages.contains(stage))) {
                        set.try_get()?.bind_shader(commands, stage, data.read(at)?)?;
                    }
                }
                Token::PushConstants { offset, bytes } => {
                    commands.push_constants(self.bind_point, offset, data.as_bytes().get(..bytes as usize)?);
                }
                Token::SequenceIndex { offset } => {
                    commands.push_constants(self.bind_point, offset, &index.to_le_bytes())
                }
                Token::IndexBuffer { is_dxgi } => {
                    let (address, [bytes, kind]) = address_and_words()?;
                    let kind = match is_dxgi {
                        true => {
                            DXGI_INDEX_TYPES.iter().find(|it| it.0 == kind).map_or(vk::IndexType::UINT32, |it| it.1)
                        }
                        false => vk::IndexType::from_raw(kind as i32),
                    };
                    bind_indices(commands, buffer(address, bytes), kind);
                }
                Token::VertexBuffer { binding } => {
                    let (address, [bytes, stride]) = address_and_words()?;
                    *commands.graphics.buffers().vertices.get_mut(binding)? = buffer(address, bytes);
                    commands.graphics.state().strides[binding] = stride;
                }
                Token::Draw { indexed } => {
                    let call = Indirect { arguments: data, stride: 0, indexed, max_count: 1, count: None };
                    commands.draw(Calls::Indirect(call.into()))?;
                }
                Token::DrawList { indexed } => commands.draw(Calls::Indirect(list(indexed)?))?,
                Token::DrawMeshes => commands.draw(Calls::Grid(data.read(0)?))?,
                Token::DrawMeshList => commands.draw(Calls::IndirectGrids(list(false)?))?,
                Token::Trace => commands.trace(Arguments::Indirect(data)),
                Token::Dispatch => commands.dispatch(Grid::Direct { base: [0; 3], count: data.read(0)? }),
            }
        }
        Some(())
    }
}
