//! Translated shaders and machine code that outlive a process.
//!
//! The data is a row of entries: a length, a checksum, a key, and the serialised value. The checksum also covers
//! the identity of the build and the CPU, so an entry from another of either is as bad as a damaged one.

use parking_lot::RwLock;
use scoria_compiler::{Compiler, Digest, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

/// Clones share their entries.
#[derive(Clone, Default)]
pub struct Cache {
    entries: Arc<RwLock<BTreeMap<Digest, Arc<[u8]>>>>,
    /// The size of the values that were made here.
    made_bytes: Arc<AtomicUsize>,
}

impl Cache {
    /// Tells this build and CPU from others.
    pub fn uuid() -> [u8; 16] {
        static FINGERPRINT: LazyLock<Digest> = LazyLock::new(Compiler::fingerprint);
        FINGERPRINT.0
    }

    fn checksum(entry: &[u8]) -> [u8; 16] {
        Digest::of(&(Cache::uuid(), entry)).0
    }

    /// Ignores data that is damaged, or from another version or CPU.
    pub fn from_bytes(mut bytes: &[u8]) -> Cache {
        let entries = std::iter::from_fn(|| {
            let (length, rest) = bytes.split_first_chunk()?;
            let (checksum, rest) = rest.split_first_chunk()?;
            let entry;
            (entry, bytes) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
            let (key, value) = entry.split_first_chunk().filter(|_| *checksum == Cache::checksum(entry))?;
            Some((Digest(*key), value.into()))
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

    pub(super) fn bytes(&self) -> usize {
        self.made_bytes.load(Ordering::Relaxed)
    }

    pub(super) fn clear(&self) {
        self.entries.write().clear();
        self.made_bytes.store(0, Ordering::Relaxed);
    }

    /// The value of an entry, or its first fields.
    pub(super) fn get<T: DeserializeOwned>(&self, key: Digest) -> Option<T> {
        let bytes = self.entries.read().get(&key)?.clone();
        postcard::from_bytes(&bytes).ok()
    }

    pub(super) fn get_or_make<T: Serialize + DeserializeOwned>(
        cache: Option<&Cache>,
        key: Digest,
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
