//! What stands outside functions: capabilities, constants and variables.

use super::instruction::Operation;
use super::layout::Layout;
use super::module::{Id, Inst, Words};
use super::place::{DescriptorElement, Place, Root};
use super::translator::{Form, Item, Translator};
use super::types::{SequenceKind, Ty, TypeKind};
use super::{capabilities, invalid, limits, unsupported};
use rspirv::spirv::{AddressingModel, Capability, Decoration, Op, StorageClass};
use scoria_ir::Result;
use scoria_ir::Values;
use std::rc::Rc;

#[derive(Clone, Copy)]
pub enum ExtendedSet {
    Glsl,
    Gcn,
    DebugInfo,
    /// Any other set whose instructions mean nothing to the code.
    NonSemantic,
}

/// A number of one or two words.
pub fn literal(words: &[u32]) -> u64 {
    words.iter().take(2).rfold(0, |high, &word| high << 32 | u64::from(word))
}

impl Translator<'_> {
    pub fn global(&mut self, inst: Inst) -> Result<()> {
        self.check_size()?;
        let words = inst.words;
        match inst.op {
            Op::Capability => match capabilities::check_capability(words.at(0)?, &self.options.enabled)? {
                // Programs that ask for doubles expect all of IEEE 754 from them.
                Capability::Float64 => self.preserve_denormals(),
                Capability::PhysicalStorageBufferAddresses => {
                    self.has_device_addresses = true;
                    self.info.may_fault = true;
                }
                Capability::RayQueryKHR | Capability::RayTracingKHR => self.info.may_fault = true,
                _ => {}
            },
            Op::Extension => capabilities::check_extension(words.string()?.0, &self.options.enabled)?,
            Op::ExtInstImport => {
                let set = match words.skip(1).string()?.0 {
                    "GLSL.std.450" => ExtendedSet::Glsl,
                    "SPV_AMD_gcn_shader" => ExtendedSet::Gcn,
                    "NonSemantic.Shader.DebugInfo.100" => ExtendedSet::DebugInfo,
                    name if name.starts_with("NonSemantic.") => ExtendedSet::NonSemantic,
                    name => return Err(unsupported!("the instruction set {name}")),
                };
                self.instruction_sets.insert(words.at(0)?, set);
            }
            Op::MemoryModel => match words.kind(0, AddressingModel::from_u32)? {
                AddressingModel::Logical | AddressingModel::PhysicalStorageBuffer64 => {}
                other => return Err(unsupported!("the addressing model {other:?}")),
            },
            Op::EntryPoint | Op::ExecutionMode | Op::ExecutionModeId => {}
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR | Op::Undef => self.instruction(inst)?,
            _ if self.declare_type(inst)? => {}
            _ => self.declare_constant(inst)?,
        }
        Ok(())
    }

    fn declare_constant(&mut self, inst: Inst) -> Result<()> {
        let operation = self.operation(inst)?;
        let Operation { id, args, .. } = operation;
        let default = match inst.op {
            Op::ConstantTrue | Op::SpecConstantTrue => 1,
            Op::ConstantFalse | Op::SpecConstantFalse => 0,
            Op::Constant | Op::SpecConstant => literal(args.0),
            Op::ConstantNull => return self.compute(Operation { op: Op::Undef, ..operation }),
            Op::ConstantComposite | Op::SpecConstantComposite => {
                return self.compute(Operation { op: Op::CompositeConstruct, ..operation });
            }
            Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT => {
                return self.compute(Operation { op: Op::CompositeConstructReplicateEXT, ..operation });
            }
            Op::SpecConstantOp => {
                return self.compute(Operation { op: args.kind(0, Op::from_u32)?, args: args.skip(1), ..operation });
            }
            other => return Err(unsupported!("the instruction Op{other:?} outside a function")),
        };
        let spec_id = self.module.decorations(id).get(Decoration::SpecId);
        let given = self.source.specialization.iter().find(|(given, _)| Some(*given) == spec_id);
        let scalar = operation.ty.scalar()?;
        let bits = self.b.constant(scalar.ir().as_integer(), given.map_or(default, |&(_, bits)| bits) & scalar.ones());
        let value = self.decode_bits(scalar, bits);
        self.define_values(id, operation.ty, Values::from_slice(&[value]))
    }

    /// The type of a variable, its storage class, and the type of what it holds.
    fn variable_types(&self, words: Words) -> Result<(Rc<Ty>, StorageClass, Rc<Ty>)> {
        let ty = self.ty(words.at(0)?)?.clone();
        let TypeKind::Pointer { class, pointee } = ty.kind else { return Err(invalid!("a variable is no pointer")) };
        Ok((ty, class, self.ty(pointee)?.clone()))
    }

    pub fn global_variable(&mut self, words: Words, is_listed: bool) -> Result<()> {
        self.check_size()?;
        let id = words.at(1)?;
        let (ty, class, pointee) = self.variable_types(words)?;
        let (root, layout) = match class {
            StorageClass::Private => return self.local_variable(words),
            StorageClass::RayPayloadKHR | StorageClass::CallableDataKHR => return self.local_variable(words),
            StorageClass::HitAttributeKHR => {
                self.local_variable(words)?;
                // One that is not listed may belong to an entry point of another stage, here and below.
                return self
                    .declare_attributes(id, is_listed)
                    .or_else(|error| if is_listed { Err(error) } else { Ok(()) });
            }
            _ if let Some(place) = self.lent_place(class, &pointee) => {
                return match place {
                    Err(_) if !is_listed => Ok(()),
                    place => self.define(id, Item { ty, form: Form::Pointer(Rc::new(place?)) }),
                };
            }
            StorageClass::Input | StorageClass::Output => {
                match self.declare_interface(id, class == StorageClass::Output, &pointee, is_listed) {
                    Err(_) if !is_listed => return Ok(()),
                    root => (root?, Layout::Scalars),
                }
            }
            StorageClass::Workgroup if !self.info.stage.has_workgroups() => return Ok(()),
            StorageClass::Workgroup => {
                let is_block = self.module.decorations(pointee.id).has(Decoration::Block);
                self.workgroup.is_explicit |= is_block;
                (Root::Workgroup(id, pointee.clone()), if is_block { Layout::EXPLICIT } else { Layout::Natural })
            }
            StorageClass::PushConstant => (Root::PushConstants, Layout::EXPLICIT),
            StorageClass::UniformConstant | StorageClass::Uniform | StorageClass::StorageBuffer => {
                if class == StorageClass::StorageBuffer && pointee.as_sequence(SequenceKind::Array).is_some() {
                    self.buffer_arrays.push(id);
                }
                if class == StorageClass::UniformConstant {
                    self.handle_variables.push(id);
                }
                let descriptor = DescriptorElement { variable: id, index: self.b.int(0) };
                self.info.may_fault |= self.is_partly_bound(descriptor);
                (Root::Descriptors(descriptor, self.buffer_memory(id, class, &pointee)?), Layout::EXPLICIT)
            }
            other => return Err(unsupported!("variables of the storage class {other:?}")),
        };
        if let (StorageClass::Output, true, Ok(initial)) = (class, is_listed, words.at(3)) {
            self.interface.initial_values.push((id, initial));
        }
        let place = Place { root, ty: pointee, offset: self.b.int(0), layout }.entering_buffer();
        self.define(id, Item { ty, form: Form::Pointer(Rc::new(place)) })
    }

    /// The place of a variable, if its class is one whose memory the stage lends.
    fn lent_place(&mut self, class: StorageClass, ty: &Rc<Ty>) -> Option<Result<Place>> {
        Some(match class {
            StorageClass::TaskPayloadWorkgroupEXT => self.task_payload(ty.clone()),
            StorageClass::ShaderRecordBufferKHR => self.shader_record(ty.clone()),
            StorageClass::IncomingRayPayloadKHR | StorageClass::IncomingCallableDataKHR => {
                self.incoming_data(ty.clone())
            }
            _ => return None,
        })
    }

    pub fn local_variable(&mut self, words: Words) -> Result<()> {
        let (ty, _, pointee) = self.variable_types(words)?;

        let root = match self.table(words.at(1)?, &pointee)? {
            Some(table) => Root::Table(Rc::new(table)),
            None if matches!(pointee.innermost().kind, TypeKind::RayQuery) => {
                self.declare_ray_queries(pointee.scalars)?
            }
            None => {
                self.private_scalars += pointee.scalars as usize;
                limits::PRIVATE_SCALARS.check(self.private_scalars)?;
                Root::Local(self.b.local(pointee.scalars))
            }
        };
        let place = Place { root, ty: pointee, offset: self.b.int(0), layout: Layout::Scalars };
        if let Some(&initial) = words.0.get(3) {
            self.store_operand(&place, initial)?;
        }
        self.define(words.at(1)?, Item { ty, form: Form::Pointer(Rc::new(place)) })
    }

    pub fn store_operand(&mut self, place: &Place, operand: Id) -> Result<()> {
        let values = self.flatten(operand, &place.ty)?;
        self.store(place, &values)
    }
}
