//! A name for some data that is short enough to be a key, and long enough never to collide by accident.

use serde::{Deserialize, Serialize};
use std::hash::Hash;
use xxhash_rust::xxh3::Xxh3Default;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Digest(pub [u8; 16]);

impl Digest {
    pub fn of(data: &impl Hash) -> Digest {
        let mut hasher = Xxh3Default::new();
        data.hash(&mut hasher);
        Digest(hasher.digest128().to_le_bytes())
    }
}
