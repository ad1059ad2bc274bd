//! What each register holds, and how one is freed.
//!
//! A live value that no register holds is always in its home.

use super::allocated::{AllocatedBlock, AllocatedStep, Location};
use super::liveness::Liveness;
use crate::machine::{CLEARED_MASK, Home, MachineBlock, MachineFunction, PerClass, RSP, Reg, RegisterClass};
use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use std::ops::Range;

/// A bit for each register of one class.
pub type RegisterSet = u32;

pub fn members(set: RegisterSet) -> impl Iterator<Item = u8> {
    let remaining = std::iter::successors(Some(set), |&set| Some(set & set.wrapping_sub(1)));
    remaining.take_while(|&set| set != 0).map(|set| set.trailing_zeros() as u8)
}

/// What the registers hold.
#[derive(Clone, Copy, Default)]
pub struct Contents {
    values: PerClass<[PackedOption<Reg>; RegisterSet::BITS as usize]>,
    occupied: PerClass<RegisterSet>,
}

impl Contents {
    pub fn get(&self, class: RegisterClass, register: u8) -> Option<Reg> {
        self.values[class as usize][usize::from(register)].expand()
    }

    pub fn set(&mut self, class: RegisterClass, register: u8, value: Option<Reg>) {
        self.values[class as usize][usize::from(register)] = value.into();
        let occupied = &mut self.occupied[class as usize];
        *occupied = *occupied & !(1 << register) | RegisterSet::from(value.is_some()) << register;
    }

    pub fn find(&self, class: RegisterClass, value: Reg) -> Option<u8> {
        // Without an early exit, the comparisons are done in vectors.
        let matches = self.values[class as usize].iter().map(|&held| RegisterSet::from(held == value.into()));
        members(matches.enumerate().fold(0, |set, (register, bit)| set | bit << register)).next()
    }

    pub fn held(&self, class: RegisterClass) -> impl Iterator<Item = Reg> {
        members(self.occupied(class)).filter_map(move |register| self.get(class, register))
    }

    pub fn occupied(&self, class: RegisterClass) -> RegisterSet {
        self.occupied[class as usize]
    }
}

/// A loop around the current block.
pub struct OpenLoop {
    pub body: Range<u32>,
    /// The registers of the values that it carries, which other values avoid.
    pub carried: PerClass<RegisterSet>,
}

pub struct Allocator<'a> {
    pub program: &'a MachineFunction,
    pub liveness: &'a Liveness,
    pub allocatable: PerClass<RegisterSet>,
    pub output: SecondaryMap<MachineBlock, AllocatedBlock>,
    pub at_entry: SecondaryMap<MachineBlock, Contents>,
    pub at_exit: SecondaryMap<MachineBlock, Contents>,
    /// The values that are in their slots from their definitions on.
    pub always_in_slot: EntitySet<Reg>,
    /// Those, and the values that only cold code stores.
    pub has_slot: EntitySet<Reg>,
    /// The register of each block parameter that has been given one.
    pub param_registers: SecondaryMap<Reg, Option<u8>>,

    pub block: MachineBlock,
    pub position: u32,
    pub contents: Contents,
    pub loops: Vec<OpenLoop>,
    /// For the values of the current block, the last position there at which each is needed.
    pub needed_until: SecondaryMap<Reg, u32>,
    /// The values that this block has stored, since it is cold.
    pub stored_here: Vec<Reg>,
}

impl<'a> Allocator<'a> {
    pub fn new(program: &'a MachineFunction, liveness: &'a Liveness) -> Self {
        let pinned = program.regs.values().fold(1 << RSP, |set: RegisterSet, info| match info.home {
            Home::Pinned(register) => set | 1 << register,
            _ => set,
        });
        let general = RegisterSet::from(u16::MAX) & !pinned;
        let vectors = RegisterSet::MAX >> (RegisterSet::BITS as usize - program.target.vector_registers());
        // As an instruction's mask, register zero means that it has none.
        let masks = (1 << CLEARED_MASK) - 2;
        Allocator {
            program,
            liveness,
            allocatable: [general, vectors, masks],
            output: SecondaryMap::new(),
            at_entry: SecondaryMap::new(),
            at_exit: SecondaryMap::new(),
            always_in_slot: EntitySet::new(),
            has_slot: EntitySet::new(),
            param_registers: SecondaryMap::new(),
            block: MachineBlock::new(0),
            position: 0,
            contents: Contents::default(),
            loops: Vec::new(),
            needed_until: SecondaryMap::with_capacity(program.regs.len()),
            stored_here: Vec::new(),
        }
    }

    pub fn class(&self, value: Reg) -> RegisterClass {
        self.program.regs[value].class
    }

    pub fn push(&mut self, step: AllocatedStep) {
        self.output[self.block].steps.push(step);
    }

    pub fn locate_in(&self, contents: &Contents, value: Reg) -> Location {
        match self.program.regs[value].home {
            Home::Pinned(register) => Location::Register(register),
            _ => contents.find(self.class(value), value).map_or(Location::Home(value), Location::Register),
        }
    }

    pub fn register_of(&self, value: Reg) -> Option<u8> {
        match self.locate_in(&self.contents, value) {
            Location::Register(register) => Some(register),
            _ => None,
        }
    }

    /// Makes sure that a value's home holds it by now. Gives whether that takes a store here, which is so only if
    /// `is_cold`: a store at the definition would make hot code pay.
    pub fn needs_store_here(&mut self, value: Reg, is_cold: bool) -> bool {
        if self.program.regs[value].home != Home::Slot || self.always_in_slot.contains(value) {
            return false;
        }
        self.has_slot.insert(value);
        let is_defined_hot =
            self.liveness.definitions[value].is_some_and(|(block, _)| !self.program.blocks[block].is_cold);
        if !(is_cold && is_defined_hot) {
            self.always_in_slot.insert(value);
        }
        is_cold && is_defined_hot
    }

    pub fn send_home(&mut self, value: Reg) {
        let Some(register) = self.register_of(value) else { return };
        if self.needs_store_here(value, self.program.blocks[self.block].is_cold) && !self.stored_here.contains(&value) {
            self.stored_here.push(value);
            self.push(AllocatedStep::Move {
                class: self.class(value),
                to: Location::Home(value),
                from: Location::Register(register),
            });
        }
    }

    /// The register that would spare a move when the value is passed to a block.
    pub fn preferred_register(&self, value: Reg) -> Option<u8> {
        const FURTHEST: usize = 6;
        let params = std::iter::successors(self.liveness.passed_to[value], |&param| self.liveness.passed_to[param]);
        params.take(FURTHEST).find_map(|param| self.param_registers[param])
    }

    /// One of `free`, which is not empty, for a value.
    pub fn choose(&self, value: Reg, free: RegisterSet) -> u8 {
        let carried = self.loops.last().map_or(0, |open| open.carried[self.class(value) as usize]);
        let preferred = self.preferred_register(value).map_or(0, |register| 1 << register);
        let candidates = [free & preferred, free & !carried, free].into_iter().find(|&set| set != 0);
        candidates.expect("a register is free").trailing_zeros() as u8
    }

    /// Finds an empty register for a value, or empties one that is not among `locked`.
    pub fn take_register(&mut self, value: Reg, locked: RegisterSet) -> u8 {
        let class = self.class(value);
        let candidates = self.allocatable[class as usize] & !locked;
        let free = candidates & !self.contents.occupied(class);
        if free != 0 {
            return self.choose(value, free);
        }
        let body = self.loops.last().map_or(0..u32::MAX, |open| open.body.clone());
        let is_cold = self.program.blocks[self.block].is_cold;
        let held = members(candidates).filter_map(|register| Some((register, self.contents.get(class, register)?)));
        let (register, evicted) = held
            .max_by_key(|&(_, held)| {
                // A value that is already in memory leaves for free, so it counts as further away.
                let is_free = self.program.regs[held].home != Home::Slot || self.always_in_slot.contains(held);
                self.liveness.distance(held, self.position, body.clone(), is_cold) << u32::from(is_free)
            })
            .expect("an instruction needs only a few registers");
        self.send_home(evicted);
        self.contents.set(class, register, None);
        register
    }

    /// Brings a value into a register, unless it is in one.
    pub fn load(&mut self, value: Reg, locked: RegisterSet) -> u8 {
        self.register_of(value).unwrap_or_else(|| {
            let class = self.class(value);
            let register = self.take_register(value, locked);
            self.push(AllocatedStep::Move { class, to: Location::Register(register), from: Location::Home(value) });
            self.contents.set(class, register, Some(value));
            register
        })
    }

    pub fn is_last_use(&self, value: Reg) -> bool {
        self.needed_until[value] <= self.position
    }
}
