//! A function's general code, and its variants.
//!
//! General code is quick to make and works for any state. Once it has run about as long as compiling takes, or is about
//! to, the program is hot: it is then optimised further, and specialised on the state that it runs with.

use crate::abi::Resources;
use crate::cache::{Cache, Key};
use crate::descriptor::{ImageDescriptor, ImageKey, SamplerDescriptor, SamplerKey};
use crate::float_mode::FloatMode;
use crate::ir::{Function, Op};
use crate::kernel::{Kernel, Machine};
use crate::passes::lower_resources::{Known, Place};
use crate::{Result, passes};
use bytemuck::Pod;
use parking_lot::RwLock;
use smallvec::SmallVec;
use std::collections::BTreeSet;
use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock};

const MOST_VARIANTS: usize = 32;
/// About how long compiling takes for each instruction.
const COMPILE_NANOSECONDS: u64 = 15_000;
/// An instruction takes a lane about a quarter of a nanosecond, so this many invocations outlast compiling.
const HOT_INVOCATIONS: u64 = 4 * COMPILE_NANOSECONDS;

pub struct Program {
    name: String,
    function: Function,
    key: Key,
    cache: Option<Cache>,
    general: Arc<Kernel>,
    /// The time that general code may take before the next variant is made.
    patience: u64,
    /// Holds `None` if variants would be no better.
    hot: OnceLock<Option<Hot>>,
}

struct Hot {
    function: Function,
    settings: BTreeSet<u16>,
    images: BTreeSet<Place>,
    samplers: BTreeSet<Place>,
    variants: RwLock<Vec<(State, Arc<Kernel>)>>,
}

/// What a variant is made for, in the order of `Hot`'s sets.
#[derive(PartialEq, Hash)]
struct State {
    settings: SmallVec<[u32; 8]>,
    images: SmallVec<[ImageKey; 8]>,
    samplers: SmallVec<[SamplerKey; 8]>,
}

impl Program {
    pub(crate) fn new(name: &str, function: Function, key: Key, cache: Option<Cache>, general: Kernel) -> Program {
        general.is_timed.store(true, Ordering::Relaxed);
        let patience = COMPILE_NANOSECONDS * function.cost(&function.body) as u64;
        Program { name: name.into(), function, key, cache, general: Arc::new(general), patience, hot: OnceLock::new() }
    }

    pub fn is_cancelled(&self) -> bool {
        self.general.machine.cancelled.load(Ordering::Relaxed)
    }

    /// The best code for about this many invocations. It compiles a variant once that is worth its time.
    ///
    /// # Safety
    /// The sets of `resources` are alive.
    pub unsafe fn select(&self, resources: &Resources, settings: &[u32], invocations: u64) -> Arc<Kernel> {
        let machine = &self.general.machine;
        if machine.options.never_hot {
            return self.general.clone();
        }
        let is_due = || {
            let spent = self.general.nanoseconds.load(Ordering::Relaxed);
            invocations >= HOT_INVOCATIONS || spent >= self.patience || machine.options.always_hot
        };
        let hot = self.hot.get().or_else(|| is_due().then(|| self.hot.get_or_init(|| self.heat())));
        let Some(Some(hot)) = hot else { return self.general.clone() };
        // SAFETY: the caller's promise.
        let state = unsafe { hot.state(resources, settings) };
        let find = |variants: &[(State, Arc<Kernel>)]| {
            variants.iter().find(|(other, _)| *other == state).map(|(_, kernel)| kernel.clone())
        };
        if let Some(kernel) = find(&hot.variants.read()) {
            return kernel;
        }
        let mut variants = hot.variants.write();
        if let Some(kernel) = find(&variants) {
            return kernel;
        }
        if !is_due() || variants.len() == MOST_VARIANTS {
            return self.general.clone();
        }
        let kernel = self.variant(hot, &state).map(Arc::new).unwrap_or_else(|error| {
            log::warn!("{} keeps its general code: {error}", self.name);
            self.general.clone()
        });
        self.general.nanoseconds.store(0, Ordering::Relaxed);
        variants.push((state, kernel.clone()));
        kernel
    }

    fn heat(&self) -> Option<Hot> {
        let (_mode, options) = (FloatMode::standard(), &self.general.machine.options);
        let optimised = options.timed(&self.name, "unrolling", || passes::optimise_hot(&self.function, options));
        let (function, gained) =
            optimised.inspect_err(|error| log::warn!("{} keeps its general code: {error}", self.name)).ok()?;
        let (mut settings, mut images, mut samplers) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
        function.body.for_each_inst(&mut |value| match (function.values[value].op, &function.values[value].args) {
            (Op::Setting(index), _) => _ = settings.insert(index),
            (Op::Image(op), args) => {
                images.extend(Place::of(&function, args[0]));
                samplers.extend(Place::of(&function, args[1]).filter(|_| op.uses_sampler()));
            }
            _ => {}
        });
        let is_worthwhile = gained || !settings.is_empty() || !images.is_empty();
        self.general.is_timed.store(is_worthwhile, Ordering::Relaxed);
        is_worthwhile.then(|| Hot { function, settings, images, samplers, variants: RwLock::default() })
    }

    fn variant(&self, hot: &Hot, state: &State) -> Result<Kernel> {
        let (_mode, machine): (_, &Arc<Machine>) = (FloatMode::standard(), &self.general.machine);
        let known = Known {
            settings: hot.settings.iter().copied().zip(state.settings.iter().copied()).collect(),
            images: hot.images.iter().copied().zip(state.images.iter().copied()).collect(),
            samplers: hot.samplers.iter().copied().zip(state.samplers.iter().copied()).collect(),
        };
        let name = format!("{} variant", self.name);
        let key = Key::of(&(self.key, state));
        let compile = || machine.compile(&name, key, || passes::lower(&hot.function, &known, &machine.options));
        let code = Cache::get_or_make(self.cache.as_ref(), key, compile)?;
        Kernel::new(machine, &name, &code)
    }
}

impl Hot {
    /// # Safety
    /// The sets of `resources` are alive.
    unsafe fn state(&self, resources: &Resources, settings: &[u32]) -> State {
        use std::mem::offset_of;
        // SAFETY: the caller's promise.
        unsafe {
            State {
                settings: self.settings.iter().map(|&index| settings[usize::from(index)]).collect(),
                images: self.images.iter().map(|&at| read(resources, at, offset_of!(ImageDescriptor, key))).collect(),
                samplers: self
                    .samplers
                    .iter()
                    .map(|&at| read(resources, at, offset_of!(SamplerDescriptor, key)))
                    .collect(),
            }
        }
    }
}

/// A field of a descriptor, or of the null descriptor if the set has none there.
///
/// # Safety
/// The sets of `resources` are alive.
unsafe fn read<T: Pod>(resources: &Resources, place: Place, field: usize) -> T {
    let (set, offset) = (resources.sets[usize::from(place.set)], u64::from(place.offset) + field as u64);
    let is_inside = offset + size_of::<T>() as u64 <= set.bytes;
    // SAFETY: the set is alive, and holds the whole field.
    if is_inside { unsafe { ((set.address + offset) as *const T).read_unaligned() } } else { T::zeroed() }
}
