//! Serves the traces, calls and reported hits that the invocations of a batch wait for.

use super::batch::{Call, Caller, Suspended};
use crate::bvh::{commit, proceed};
use arrayvec::ArrayVec;
use scoria_compiler::abi::rays::{Hit, Instance, Primitive, Progress, RayFlags, RayQuery};
use scoria_compiler::ir::{Request, Verdict};
use scoria_compiler::shader::Stage;
use scoria_compiler::stage::rays::RAY_BATCH;

/// Callable shaders may call one another without a declared limit, and each level takes some of the thread's stack.
const MAX_NESTING: u32 = 256;

type Lanes = ArrayVec<usize, RAY_BATCH>;
/// Filled in place, since collecting one would copy all its room.
type Calls = ArrayVec<Call, RAY_BATCH>;

impl Suspended<'_> {
    /// # Safety
    /// The launch's resources are alive, each invocation that asks for a trace has a ray in `own`, and each that reports
    /// a hit has one in `caller`.
    pub(super) unsafe fn serve(mut self) {
        let asking =
            |request| Lanes::from_iter((0..self.count).filter(|&lane| self.rows.requests[lane] == request as u32));
        let [traces, calls, reports] = [Request::Trace, Request::Call, Request::Report].map(asking);
        self.rows.requests.fill(0);
        self.own.nesting += 1;
        // SAFETY: the caller's promise.
        unsafe {
            if !reports.is_empty() {
                self.report(&reports);
            } else if self.own.nesting > MAX_NESTING {
                self.launch.complain("calls nest too deeply");
            } else {
                self.call(&calls);
                self.trace(&traces);
            }
        }
    }

    #[inline(always)]
    fn call_for(&self, lane: usize, record: u32, stage: Stage) -> Option<Call> {
        Some(Call::new(self.launch.find(record, stage)?, self.rows.launch_ids.each_ref().map(|row| row[lane]), lane))
    }

    /// # Safety
    /// As for [`Suspended::serve`], here and in the rest.
    unsafe fn call(&mut self, lanes: &[usize]) {
        let call = |&lane: &usize| self.call_for(lane, self.rows.operands[0][lane], Stage::Callable);
        let mut calls = Calls::new();
        calls.extend(lanes.iter().filter_map(call));
        // SAFETY: the caller's promise.
        unsafe { self.deeper.run(self.launch, &mut calls, self.own) }
    }

    unsafe fn trace(&mut self, lanes: &[usize]) {
        if lanes.is_empty() {
            return;
        } else if self.own.recursion >= self.launch.pipeline.max_recursion {
            return self.launch.complain("rays recurse past the depth that it declares");
        }
        let mut hit_records = [0; RAY_BATCH];
        let rays = self.own.rays;
        // SAFETY: the caller's promise. No kernel runs while a reference is in use.
        let ray = |lane: usize| unsafe { &mut *rays.add(lane) };
        let tracer = Caller { recursion: self.own.recursion + 1, ..self.own };
        let mut searching = Lanes::from_iter(lanes.iter().copied());
        let mut calls = Calls::new();
        while !searching.is_empty() && !self.launch.device.monitor.is_stopping() {
            // SAFETY: the caller's promise.
            let next = |&lane: &usize| unsafe { self.next_candidate(lane, ray(lane), &mut hit_records[lane]) };
            calls.extend(searching.iter().filter_map(next));
            // SAFETY: the caller's promise, and each of these rays has a candidate.
            unsafe { self.deeper.run(self.launch, &mut calls, Caller { hit_records: hit_records.as_ptr(), ..tracer }) };
            for call in calls.iter().filter(|call| ray(call.caller).candidate.primitive == Primitive::TRIANGLE) {
                obey(ray(call.caller), call.verdict);
            }
            searching.clear();
            searching.extend(calls.drain(..).map(|call| call.caller));
        }

        let conclude = |&lane: &usize| match &*ray(lane) {
            RayQuery { committed: Hit { primitive: Primitive::NONE, .. }, .. } => {
                self.call_for(lane, self.rows.operands[2][lane] & 0xffff, Stage::Miss)
            }
            query if query.ray.flags.has(RayFlags::SKIP_CLOSEST_HIT) => None,
            // SAFETY: the traversal has made the hit.
            query => self.call_for(lane, unsafe { self.hit_record(lane, &query.committed) }, Stage::ClosestHit),
        };
        calls.extend(lanes.iter().filter_map(conclude));
        // SAFETY: the caller's promise, and each ray for a closest-hit shader has a hit.
        unsafe { self.deeper.run(self.launch, &mut calls, tracer) }
    }

    /// Goes on to a candidate that has a shader to judge it, and notes its hit record.
    unsafe fn next_candidate(&self, lane: usize, query: &mut RayQuery, record: &mut u32) -> Option<Call> {
        // SAFETY: the caller's promise.
        while unsafe { proceed(self.launch.device.instructions, query, self.launch.pipeline.flags) } {
            // SAFETY: the traversal has made the hit.
            *record = unsafe { self.hit_record(lane, &query.candidate) };
            let stage =
                if query.candidate.primitive == Primitive::TRIANGLE { Stage::AnyHit } else { Stage::Intersection };
            match self.call_for(lane, *record, stage) {
                // A box has no `t` without a shader, so only a triangle is committed.
                None => commit(query),
                call => return call,
            }
        }
        None
    }

    /// # Safety
    /// The hit's instance is alive.
    unsafe fn hit_record(&self, lane: usize, hit: &Hit) -> u32 {
        let [offset, stride] = [0, 1].map(|operand| self.rows.operands[operand][lane] & 0xf);
        // SAFETY: the caller's promise.
        let first = unsafe { (*(hit.instance as *const Instance)).record_offset };
        first + offset + hit.geometry_index * stride
    }

    unsafe fn report(&mut self, lanes: &[usize]) {
        let Caller { rays, hit_records, .. } = self.caller;
        // SAFETY: the caller's promise. No kernel runs while a reference is in use.
        let ray = |caller: usize| unsafe { &mut *rays.add(caller) };
        let mut calls = Calls::new();
        for &lane in lanes {
            let caller = self.rows.callers[lane] as usize;
            let query = ray(caller);
            query.candidate.t = f32::from_bits(self.rows.operands[0][lane]);
            query.candidate.kind = self.rows.operands[1][lane];
            if !(query.ray.t_min..=query.committed.t).contains(&query.candidate.t) {
                self.rows.operands[0][lane] = Verdict::Ignore as u32;
                continue;
            }
            // SAFETY: the caller's promise.
            let record = unsafe { *hit_records.add(caller) };
            match (query.candidate.is_opaque == 0).then(|| self.call_for(lane, record, Stage::AnyHit)).flatten() {
                Some(call) => calls.push(Call { caller, ..call }),
                None => self.rows.operands[0][lane] = obey(query, Verdict::Accept as u32),
            }
        }
        // SAFETY: the caller's promise.
        unsafe { self.deeper.run(self.launch, &mut calls, self.caller) };
        for call in calls {
            self.rows.operands[0][call.waiter] = obey(ray(call.caller), call.verdict);
        }
    }
}

/// Acts on the verdict about a candidate. Gives it back, as one to terminate if the search has ended.
fn obey(query: &mut RayQuery, verdict: u32) -> u32 {
    if verdict != Verdict::Ignore as u32 {
        commit(query);
    }
    if verdict == Verdict::Terminate as u32 {
        query.ray.progress = Progress::FINISHED;
    }
    if query.ray.progress == Progress::FINISHED { Verdict::Terminate as u32 } else { verdict }
}
