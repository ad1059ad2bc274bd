//! Translated shaders and machine code that outlive a process.
//!
//! The data is a row of entries: a length, a checksum, a key, and the serialised value. The checksum is seeded with
//! the identity of the build and the CPU, so an entry from another of either is as bad as a damaged one.

use crate::Result;
use crate::emit::{Cpu, Target};
use parking_lot::RwLock;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::collections::BTreeMap;
use std::hash::Hash;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64_with_seed};

/// A digest of everything that an entry was made from.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key([u8; 16]);

impl Key {
    pub fn of(inputs: &impl Hash) -> Key {
        let mut hasher = Xxh3Default::new();
        inputs.hash(&mut hasher);
        Key(hasher.digest128().to_le_bytes())
    }
}

/// Clones share their entries.
#[derive(Clone, Default)]
pub struct Cache {
    entries: Arc<RwLock<BTreeMap<Key, Arc<[u8]>>>>,
    /// The size of the values that were made here.
    made_bytes: Arc<AtomicUsize>,
}

impl Cache {
    /// Tells this build and CPU from others.
    pub fn uuid() -> [u8; 16] {
        static UUID: OnceLock<Key> = OnceLock::new();
        let cpu = || Target::new(Cpu::Native).map(|target| target.description()).ok();
        UUID.get_or_init(|| Key::of(&(env!("SCORIA_SOURCE_DIGEST"), cpu()))).0
    }

    fn checksum(entry: &[u8]) -> [u8; 8] {
        xxh3_64_with_seed(entry, u128::from_le_bytes(Cache::uuid()) as u64).to_le_bytes()
    }

    /// Ignores data that is damaged, or from another version or CPU.
    pub fn from_bytes(mut bytes: &[u8]) -> Cache {
        let entries = std::iter::from_fn(|| {
            let (length, rest) = bytes.split_first_chunk()?;
            let (checksum, rest) = rest.split_first_chunk()?;
            let entry;
            (entry, bytes) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
            let (key, value) = entry.split_first_chunk().filter(|_| *checksum == Cache::checksum(entry))?;
            Some((Key(*key), value.into()))
        });
        Cache { entries: Arc::new(RwLock::new(entries.collect())), ..Cache::default() }
    }

    /// As many whole entries as fit in `limit` bytes, and whether that was all of them.
    pub fn to_bytes(&self, limit: usize) -> (Vec<u8>, bool) {
        let mut bytes = Vec::new();
        for (key, value) in self.entries.read().iter() {
            let entry = [&key.0[..], value].concat();
            let framed = [&(entry.len() as u32).to_le_bytes()[..], &Cache::checksum(&entry), &entry].concat();
            if bytes.len() + framed.len() > limit {
                return (bytes, false);
            }
            bytes.extend(framed);
        }
        (bytes, true)
    }

    pub fn merge(&self, other: &Cache) {
        let entries = other.entries.read().clone();
        self.entries.write().extend(entries);
    }

    pub(crate) fn bytes(&self) -> usize {
        self.made_bytes.load(Ordering::Relaxed)
    }

    pub(crate) fn clear(&self) {
        self.entries.write().clear();
        self.made_bytes.store(0, Ordering::Relaxed);
    }

    /// The value of an entry, or its first fields.
    pub(crate) fn get<T: DeserializeOwned>(&self, key: Key) -> Option<T> {
        let bytes = self.entries.read().get(&key)?.clone();
        postcard::from_bytes(&bytes).ok()
    }

    pub(crate) fn get_or_make<T: Serialize + DeserializeOwned>(
        cache: Option<&Cache>,
        key: Key,
        make: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let Some(cache) = cache else { return make() };
        if let Some(value) = cache.get(key) {
            return Ok(value);
        }
        let value = make()?;
        if let Ok(bytes) = postcard::to_stdvec(&value) {
            cache.made_bytes.fetch_add(bytes.len(), Ordering::Relaxed);
            cache.entries.write().insert(key, bytes.into());
        }
        Ok(value)
    }
}
