//! Finds the variant for the state that is bound, and drops those that have gone cold.

use super::executable::Scratch;
use super::variant::{GeneralCode, Variant};
use arc_swap::{ArcSwap, Guard};
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHasher};
use scoria_compiler::abi::Resources;
use scoria_compiler::descriptor::{DescriptorPlace, ImageDescriptor, SamplerDescriptor};
use scoria_compiler::{Digest, Known, Result, StateReads};
use std::hash::Hasher;
use std::marker::PhantomData;
use std::mem::offset_of;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

/// How many states one program keeps apart.
const MOST_VARIANTS: usize = 1024;
/// The budget for the hot code of all a device's variants.
const MOST_VARIANT_BYTES: usize = 64 << 20;

struct VariantEntry {
    hash: u64,
    state: Box<[u64]>,
    /// It is never swapped. A guard writes to no shared count, which every thread would do for every draw with a clone.
    variant: ArcSwap<Variant>,
    /// The reading of [`Programs::clock`] when it was last selected.
    last_used: AtomicU64,
}

/// The variants of one source.
struct VariantTable {
    digest: Digest,
    general: Arc<GeneralCode>,
    programs: Arc<Programs>,
    /// In the order of their hashes. It is replaced as a whole, so that reading it takes no lock.
    entries: ArcSwap<Vec<Arc<VariantEntry>>>,
}

/// The programs of a device. Pipelines whose stages are alike share them, and so their hot code.
#[derive(Default)]
pub struct Programs {
    tables: Mutex<FxHashMap<Digest, Weak<VariantTable>>>,
    /// Advances with each new variant, which is when cold ones are dropped.
    clock: AtomicU64,
}

/// All the code of one stage, whose kernels take a `Job`.
pub struct Program<Job> {
    table: Arc<VariantTable>,
    job: PhantomData<fn(&Job)>,
}

/// A program's code for one state. Each run takes the best that there is by then.
pub struct Kernel<Job> {
    variant: Guard<Arc<Variant>>,
    job: PhantomData<fn(&Job)>,
}

impl Programs {
    /// The program of the source with this digest, whose kernels must take a `Job`.
    pub(super) fn get_or_make<Job>(
        self: &Arc<Self>,
        digest: Digest,
        make: impl FnOnce() -> Result<GeneralCode>,
    ) -> Result<Program<Job>> {
        let existing = self.tables.lock().get(&digest).and_then(Weak::upgrade);
        let table = match existing {
            Some(table) => table,
            None => {
                let table = Arc::new(VariantTable {
                    digest,
                    general: Arc::new(make()?),
                    programs: self.clone(),
                    entries: ArcSwap::default(),
                });
                self.tables.lock().insert(digest, Arc::downgrade(&table));
                table
            }
        };
        Ok(Program { table, job: PhantomData })
    }

    /// Drops the variants that have gone unused for longest, until this much of their code is freed.
    fn evict(&self, mut bytes: usize) {
        let tables: Vec<Arc<VariantTable>> = self.tables.lock().values().filter_map(Weak::upgrade).collect();
        let mut entries: Vec<(&VariantTable, Arc<VariantEntry>)> = Vec::new();
        for table in &tables {
            entries.extend(
                table
                    .entries
                    .load()
                    .iter()
                    .filter(|entry| entry.variant.load().is_hot())
                    .map(|entry| (&**table, entry.clone())),
            );
        }
        entries.sort_by_cached_key(|(_, entry)| entry.last_used.load(Ordering::Relaxed));
        for (table, entry) in entries {
            table
                .entries
                .rcu(|entries| entries.iter().filter(|other| !Arc::ptr_eq(other, &entry)).cloned().collect::<Vec<_>>());
            let Some(rest) = bytes.checked_sub(entry.variant.load().bytes()) else { return };
            bytes = rest;
        }
    }
}

impl Drop for VariantTable {
    fn drop(&mut self) {
        let mut tables = self.programs.tables.lock();
        if tables.get(&self.digest).is_some_and(|table| table.strong_count() == 0) {
            tables.remove(&self.digest);
        }
    }
}

impl VariantTable {
    fn find(&self, hash: u64, state: impl Iterator<Item = u64> + Clone) -> Option<Guard<Arc<Variant>>> {
        let entries = self.entries.load();
        let mut alike =
            entries[entries.partition_point(|entry| entry.hash < hash)..].iter().take_while(|entry| entry.hash == hash);
        let entry = alike.find(|entry| state.clone().eq(entry.state.iter().copied()))?;
        let now = self.programs.clock.load(Ordering::Relaxed);
        // Writing only a change keeps the cache line shared between cores.
        if entry.last_used.load(Ordering::Relaxed) != now {
            entry.last_used.store(now, Ordering::Relaxed);
        }
        Some(entry.variant.load())
    }

    #[cold]
    fn insert(&self, state: Box<[u64]>) -> Guard<Arc<Variant>> {
        let used = self.general.core.variant_bytes.load(Ordering::Relaxed);
        if used > MOST_VARIANT_BYTES {
            self.programs.evict(used - MOST_VARIANT_BYTES * 3 / 4);
        }
        let hash = hash_of(state.iter().copied());
        let variant = ArcSwap::from_pointee(Variant::new(self.general.clone(), known(&self.general.reads, &state)));
        let last_used = AtomicU64::new(self.programs.clock.fetch_add(1, Ordering::Relaxed) + 1);
        let entry = Arc::new(VariantEntry { hash, state, variant, last_used });
        let mut chosen = entry.clone();
        self.entries.rcu(|entries| {
            let mut entries = Vec::clone(entries);
            // Another thread may have met the same state meanwhile.
            chosen =
                entries.iter().find(|other| other.hash == hash && other.state == entry.state).unwrap_or(&entry).clone();
            if Arc::ptr_eq(&chosen, &entry) {
                let coldest = (0..entries.len()).min_by_key(|&index| entries[index].last_used.load(Ordering::Relaxed));
                if let Some(coldest) = coldest.filter(|_| entries.len() == MOST_VARIANTS) {
                    entries.remove(coldest);
                }
                entries.insert(entries.partition_point(|other| other.hash < hash), entry.clone());
            }
            entries
        });
        chosen.variant.load()
    }
}

impl<Job> Program<Job> {
    pub fn is_cancelled(&self) -> bool {
        self.table.general.core.loader.cancelled.load(Ordering::Relaxed)
    }

    /// Never compiles. For a state that it has seen, it takes no lock and allocates nothing.
    ///
    /// # Safety
    /// The sets of `resources` are alive.
    pub unsafe fn select(&self, resources: &Resources, settings: &[u32]) -> Kernel<Job> {
        let reads = &self.table.general.reads;
        let key_at = |field: usize| {
            // SAFETY: the caller's promise.
            move |&place: &DescriptorPlace| unsafe { read_key(resources, place, field) }
        };
        let state = (reads.settings.iter().map(|&index| settings[usize::from(index)].into()))
            .chain(reads.images.iter().map(key_at(offset_of!(ImageDescriptor, key))))
            .chain(reads.samplers.iter().map(key_at(offset_of!(SamplerDescriptor, key))));
        let variant = self
            .table
            .find(hash_of(state.clone()), state.clone())
            .unwrap_or_else(|| self.table.insert(state.collect()));
        Kernel { variant, job: PhantomData }
    }
}

impl<Job> Kernel<Job> {
    /// Whether it has hot code. Until then batches should be short, so that a command takes that code up early.
    pub fn is_hot(&self) -> bool {
        self.variant.is_hot()
    }

    /// # Safety
    /// `resources` and `settings` are those that the kernel was selected for, and the memory that they and `job` refer
    /// to is as the job's type describes.
    pub unsafe fn run(&self, resources: &Resources, settings: &[u32], job: &Job, scratch: &mut Scratch) {
        // SAFETY: the caller's promise.
        unsafe { self.variant.run(resources, settings, job, scratch) }
    }
}

fn hash_of(state: impl Iterator<Item = u64>) -> u64 {
    let mut hasher = FxHasher::default();
    state.for_each(|word| hasher.write_u64(word));
    hasher.finish()
}

/// The words of a state stand in the order of the fields of [`StateReads`].
fn known(reads: &StateReads, state: &[u64]) -> Known {
    let mut words = state.iter().copied();
    Known {
        settings: reads.settings.iter().zip(&mut words).map(|(&index, word)| (index, word as u32)).collect(),
        images: reads.images.iter().zip(&mut words).map(|(&place, word)| (place, bytemuck::cast(word))).collect(),
        samplers: reads.samplers.iter().zip(&mut words).map(|(&place, word)| (place, bytemuck::cast(word))).collect(),
        ..Known::default()
    }
}

/// The key in a descriptor, or that of the null descriptor if the set has none there.
///
/// # Safety
/// The sets of `resources` are alive.
unsafe fn read_key(resources: &Resources, place: DescriptorPlace, field: usize) -> u64 {
    let set = resources.sets[usize::from(place.set)];
    let offset = u64::from(place.offset) + field as u64;
    let is_inside = offset + size_of::<u64>() as u64 <= set.bytes.into();
    // SAFETY: the set is alive, and holds the whole key.
    if is_inside { unsafe { ((set.address + offset) as *const u64).read_unaligned() } } else { 0 }
}
