//! Reads and writes the input and output variables.

use super::module::Id;
use super::place::{Place, Root};
use super::slots::{InterfaceVariable, Leaf};
use super::translator::Translator;
use super::types::{Class, Scalar, Sequence, SequenceKind, Ty};
use super::{ensure, invalid};
use rspirv::spirv::BuiltIn;
use scoria_ir::Result;
use scoria_ir::shader::{Input, Output, Sampling, Stage};
use scoria_ir::{Slots, StageOp, System, Type, Value, Values};
use std::ops::Range;

#[derive(Default)]
pub struct Interface {
    /// The entry point writes transform feedback.
    pub captures: bool,
    /// Output variables, and the constants that they start as.
    pub initial_values: Vec<(Id, Id)>,
    variables: Vec<InterfaceVariable>,
}

/// A part of an interface variable.
#[derive(Clone)]
pub struct Selection {
    variable: usize,
    /// Absent until the array of vertices is indexed.
    vertex: Option<Value>,
    /// The first leaf, with zero for each index that is not constant.
    leaf: usize,
    /// The slots that those indices add, and the leaves that they can reach.
    dynamic: Option<(Value, Range<usize>)>,
}

impl Selection {
    pub fn skip(&mut self, scalars: u32) {
        self.leaf += scalars as usize;
    }
}

/// Where a fragment shader evaluates an input.
#[derive(Clone, Copy)]
pub enum Interpolant {
    Centroid,
    Sample(Value),
    Offset([Value; 2]),
}

/// What a stage operation needs to reach one scalar.
struct SlotAccess {
    leaf: Leaf,
    vertex: Value,
    slot: Value,
    reach: Option<Slots>,
}

impl SlotAccess {
    fn slots(&self, word: u16) -> Slots {
        self.reach.unwrap_or(Slots { first: self.leaf.slot + word, count: 1 })
    }
}

impl Interface {
    pub fn finish(&self) -> (Vec<Input>, Vec<Output>) {
        let words = |is_output| {
            let leaves = self
                .variables
                .iter()
                .filter(|variable| variable.is_output == is_output)
                .flat_map(|variable| &variable.leaves);
            let used = leaves.filter(|leaf| leaf.is_used && leaf.system.is_none());
            let mut words: Vec<(u16, &Leaf)> =
                used.flat_map(|leaf| (0..leaf.width).map(move |word| (word, leaf))).collect();
            words.sort_by_key(|(word, leaf)| (leaf.slot + word, leaf.capture.is_none()));
            words.dedup_by_key(|(word, leaf)| leaf.slot + *word);
            words.into_iter()
        };
        let input = |(word, leaf): (u16, &Leaf)| Input {
            slot: leaf.slot + word,
            interpolation: leaf.interpolation,
            sampling: leaf.sampling,
        };
        let output = |(word, leaf): (u16, &Leaf)| Output {
            slot: leaf.slot + word,
            is_per_primitive: leaf.is_per_primitive,
            stream: leaf.stream,
            capture: leaf.capture.map(|(buffer, offset)| (buffer, offset + 4 * u32::from(word))),
        };
        (words(false).map(input).collect(), words(true).map(output).collect())
    }
}

impl Translator<'_> {
    pub fn declare_interface(&mut self, id: Id, is_output: bool, ty: &Ty, is_listed: bool) -> Result<Root> {
        let (mut variable, strides) = self.assign_slots(id, is_output, ty)?;
        self.budget.spend(variable.leaves.len())?;
        for leaf in variable.leaves.iter_mut().filter(|_| is_listed) {
            let is_per_sample = leaf.sampling == Sampling::Sample
                || matches!(leaf.system, Some(BuiltIn::SampleId | BuiltIn::SamplePosition));
            self.info.per_sample |= is_per_sample && !is_output && self.info.stage == Stage::Fragment;
            self.info.capture_strides = strides;
            leaf.is_used = leaf.capture.is_some();
        }
        let vertex = (!variable.is_arrayed).then(|| self.b.int(0));
        self.interface.variables.push(variable);
        Ok(Root::Interface(Selection { variable: self.interface.variables.len() - 1, vertex, leaf: 0, dynamic: None }))
    }

    pub fn initialise_outputs(&mut self) -> Result<()> {
        let b = self.b;
        let initial_values = std::mem::take(&mut self.interface.initial_values);
        // The invocations of a patch or a mesh share their outputs, so the first sets them all.
        let is_shared = matches!(self.info.stage, Stage::TessControl | Stage::Mesh) && !initial_values.is_empty();
        if is_shared {
            let invocation = if self.info.stage == Stage::Mesh { System::LocalIndex } else { System::InvocationId };
            b.begin_if(b.eq(self.system(invocation, Type::I32), 0), &[]);
        }
        for (variable, initial) in initial_values {
            self.store_operand(&*self.place(variable)?, initial)?;
        }
        if is_shared {
            b.end();
            self.barrier();
        }
        Ok(())
    }

    pub fn select_element(&self, selection: &mut Selection, sequence: &Sequence, index: Value) {
        if selection.vertex.is_none() {
            selection.vertex = Some(index);
            return;
        }
        let b = self.b;
        let scalars = sequence.element.scalars as usize;
        let what =
            if sequence.shape == SequenceKind::Array { "an input or output array" } else { "an input or output" };
        let index = self.clamped_index(index, sequence.length, what);
        let leaves = &self.interface.variables[selection.variable].leaves[selection.leaf..];
        match b.as_constant(index) {
            Some(index) => selection.leaf += index as usize * scalars,
            None if scalars == 0 || sequence.length == 1 => {}
            None => {
                let slots = b.mul(index, i32::from(leaves[scalars].slot) - i32::from(leaves[0].slot));
                let whole = selection.leaf..selection.leaf + scalars * sequence.length as usize;
                let (earlier, reach) = selection.dynamic.take().unwrap_or((b.int(0), whole));
                selection.dynamic = Some((b.add(earlier, slots), reach));
            }
        }
    }

    /// The sites of the selection's first `count` scalars, which now count as used.
    fn sites(&mut self, selection: &Selection, count: usize) -> Result<Vec<SlotAccess>> {
        let b = self.b;
        let variable = &mut self.interface.variables[selection.variable];
        let per_vertex = if selection.vertex.is_some() { count } else { variable.leaves.len() };
        let touched =
            selection.dynamic.as_ref().map_or(selection.leaf..selection.leaf + per_vertex, |(_, reach)| reach.clone());
        self.budget.spend(variable.leaves.len() / 16)?;
        for index in touched.clone() {
            let Leaf { member, is_used, .. } = variable.leaves[index];
            variable.leaves[index].is_used = true;
            if variable.is_output && !is_used {
                variable.leaves.iter_mut().filter(|leaf| leaf.member == member).for_each(|leaf| leaf.is_used = true);
            }
        }
        let touched = &variable.leaves[touched];
        let first = touched.iter().map(|leaf| leaf.slot).min().unwrap_or(0);
        let end = touched.iter().map(|leaf| leaf.slot + leaf.width).max().unwrap_or(0);
        let site = |index: usize| {
            let leaf = variable.leaves[selection.leaf + index % per_vertex];
            let vertex = selection.vertex.unwrap_or_else(|| b.int(index / per_vertex));
            match &selection.dynamic {
                Some((slots, _)) => SlotAccess {
                    leaf,
                    vertex,
                    slot: b.add(*slots, leaf.slot),
                    reach: Some(Slots { first, count: end - first }),
                },
                None => SlotAccess { leaf, vertex, slot: b.int(leaf.slot), reach: None },
            }
        };
        Ok((0..count).map(site).collect())
    }

    pub fn load_interface(
        &mut self,
        selection: &Selection,
        scalars: &[(Scalar, u32)],
        at: Option<Interpolant>,
    ) -> Result<Values> {
        let b = self.b;
        let is_output = self.interface.variables[selection.variable].is_output;
        let mut values = Values::new();
        for (site, &(scalar, _)) in self.sites(selection, scalars.len())?.iter().zip(scalars) {
            if let Some(builtin) = site.leaf.system {
                values.push(self.system_value(builtin, scalar, site.slot)?);
                continue;
            }
            let read = |word: u16| {
                let slots = site.slots(word);
                let slot = b.add(site.slot, word);
                match at {
                    _ if is_output => self.stage_op(StageOp::Output(slots), Type::I32, &[site.vertex, slot]),
                    None => self.stage_op(StageOp::Input(slots), Type::I32, &[site.vertex, slot]),
                    Some(Interpolant::Centroid) => {
                        self.stage_op(StageOp::InterpolateAtCentroid(slots), Type::I32, &[slot])
                    }
                    Some(Interpolant::Sample(sample)) => {
                        self.stage_op(StageOp::InterpolateAtSample(slots), Type::I32, &[slot, sample])
                    }
                    Some(Interpolant::Offset([x, y])) => {
                        self.stage_op(StageOp::InterpolateAtOffset(slots), Type::I32, &[slot, x, y])
                    }
                }
            };
            let bits = if site.leaf.width == 2 { b.join_halves(read(0), read(1)) } else { read(0) };
            values.push(self.widened_value(scalar, bits)?);
        }
        Ok(values)
    }

    pub fn store_interface(
        &mut self,
        selection: &Selection,
        scalars: &[(Scalar, u32)],
        values: &[Value],
    ) -> Result<()> {
        let b = self.b;
        ensure!(self.interface.variables[selection.variable].is_output, "an input is written");
        for ((site, &(scalar, _)), &value) in self.sites(selection, scalars.len())?.iter().zip(scalars).zip(values) {
            ensure!(site.leaf.system.is_none(), "this output cannot be written");
            let bits =
                if scalar.class == Class::Bool { b.select(value, 1, 0) } else { self.widened_bits(scalar, value) };
            for word in 0..site.leaf.width {
                let half = if word == 0 { b.low_half(bits) } else { b.high_half(bits) };
                self.stage_op(
                    StageOp::SetOutput(site.slots(word)),
                    Type::Void,
                    &[site.vertex, b.add(site.slot, word), half],
                );
            }
        }
        Ok(())
    }

    pub fn interpolate(&mut self, place: &Place, at: Interpolant) -> Result<Values> {
        self.require_stage(&[Stage::Fragment], "interpolation")?;
        let Root::Interface(selection) = &place.root else { return Err(invalid!("only an input can be interpolated")) };
        let scalars = place.layout.leaves(&place.ty, &self.budget)?;
        self.load_interface(selection, &scalars, Some(at))
    }
}
