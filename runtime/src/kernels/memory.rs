//! Executable memory, in which kernels share pages.

use parking_lot::Mutex;
use range_alloc::RangeAllocator;
use scoria_compiler::abi::Code;
use scoria_os::CodeRegion;
use std::io;
use std::ops::Range;
use std::sync::{Arc, Weak};

/// Pages are committed only when code is written to them, so a region can be generous.
const REGION_BYTES: usize = 4 << 20;

struct Region {
    pages: CodeRegion,
    free: Mutex<RangeAllocator<usize>>,
}

#[derive(Default)]
struct Regions {
    /// A region is released with the last code in it.
    all: Vec<Weak<Region>>,
    /// Kept even while it is empty, for programs that create and destroy one pipeline after another.
    newest: Option<Arc<Region>>,
}

pub struct CodeMemory {
    regions: Mutex<Regions>,
    reserve: fn(usize) -> io::Result<CodeRegion>,
}

/// Code that can be run for as long as this lives.
pub struct Placed {
    region: Arc<Region>,
    range: Range<usize>,
    address: usize,
}

impl CodeMemory {
    pub fn new(is_profiled: bool) -> CodeMemory {
        let reserve = if is_profiled { CodeRegion::reserve_for_profiling } else { CodeRegion::reserve };
        CodeMemory { regions: Mutex::default(), reserve }
    }

    pub fn place(&self, code: &[u8]) -> io::Result<Placed> {
        let bytes = code.len().next_multiple_of(Code::ALIGNMENT);
        let (region, range) = self.allocate(bytes)?;
        // SAFETY: the range was free, so nothing runs or writes it.
        let address = unsafe { region.pages.write(range.start, code) }.expose_provenance();
        Ok(Placed { region, range, address })
    }

    fn allocate(&self, bytes: usize) -> io::Result<(Arc<Region>, Range<usize>)> {
        let take_from = |region: Arc<Region>| {
            let range = region.free.lock().allocate_range(bytes).ok()?;
            Some((region, range))
        };
        let mut regions = self.regions.lock();
        if let Some(found) = regions.all.iter().filter_map(Weak::upgrade).find_map(take_from) {
            return Ok(found);
        }
        let pages = (self.reserve)(bytes.next_multiple_of(REGION_BYTES))?;
        let region = Arc::new(Region { free: Mutex::new(RangeAllocator::new(0..pages.bytes())), pages });
        regions.all.retain(|region| region.strong_count() > 0);
        regions.all.push(Arc::downgrade(&region));
        regions.newest = Some(region.clone());
        Ok(take_from(region).expect("a new region has room"))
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
        self.region.free.lock().free_range(self.range.clone());
    }
}
