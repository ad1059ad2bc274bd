//! Executable memory, in which kernels share pages.

use parking_lot::Mutex;
use range_alloc::RangeAllocator;
use scoria_compiler::abi::Code;
use scoria_os::CodeRegion;
use std::io;
use std::ops::Range;
use std::sync::{Arc, Weak};

/// Pages are committed only when code is written to them, so an arena can be generous.
const ARENA_BYTES: usize = 4 << 20;

struct Arena {
    pages: CodeRegion,
    free: Mutex<RangeAllocator<usize>>,
}

#[derive(Default)]
struct Arenas {
    /// An arena is released with the last code in it.
    all: Vec<Weak<Arena>>,
    /// Kept even while it is empty, for programs that create and destroy one pipeline after another.
    newest: Option<Arc<Arena>>,
}

pub struct CodeMemory {
    arenas: Mutex<Arenas>,
    reserve: fn(usize) -> io::Result<CodeRegion>,
}

/// Code that can be run for as long as this lives.
pub struct Placed {
    arena: Arc<Arena>,
    range: Range<usize>,
    address: usize,
}

impl CodeMemory {
    pub fn new(is_profiled: bool) -> CodeMemory {
        let reserve = if is_profiled { CodeRegion::reserve_for_profiling } else { CodeRegion::reserve };
        CodeMemory { arenas: Mutex::default(), reserve }
    }

    pub fn place(&self, code: &[u8]) -> io::Result<Placed> {
        let bytes = code.len().next_multiple_of(Code::ALIGNMENT);
        let (arena, range) = self.allocate(bytes)?;
        // SAFETY: the range was free, so nothing runs or writes it.
        let address = unsafe { arena.pages.write(range.start, code) }.expose_provenance();
        Ok(Placed { arena, range, address })
    }

    fn allocate(&self, bytes: usize) -> io::Result<(Arc<Arena>, Range<usize>)> {
        let take_from = |arena: Arc<Arena>| {
            let range = arena.free.lock().allocate_range(bytes).ok()?;
            Some((arena, range))
        };
        let mut arenas = self.arenas.lock();
        if let Some(found) = arenas.all.iter().filter_map(Weak::upgrade).find_map(take_from) {
            return Ok(found);
        }
        let pages = (self.reserve)(bytes.next_multiple_of(ARENA_BYTES))?;
        let arena = Arc::new(Arena { free: Mutex::new(RangeAllocator::new(0..pages.bytes())), pages });
        arenas.all.retain(|arena| arena.strong_count() > 0);
        arenas.all.push(Arc::downgrade(&arena));
        arenas.newest = Some(arena.clone());
        Ok(take_from(arena).expect("a new arena has room"))
    }
}

impl Placed {
    pub fn address(&self) -> usize {
        self.address
    }

    pub fn bytes(&self) -> usize {
        self.range.len()
    }
}

impl Drop for Placed {
    fn drop(&mut self) {
        // SAFETY: the code runs only while this lives.
        if unsafe { self.arena.pages.retire(self.range.clone()) } {
            self.arena.free.lock().free_range(self.range.clone());
        }
    }
}
