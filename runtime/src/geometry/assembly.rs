//! Input assembly: cuts a draw into pieces, and lists the primitives of a piece.

use super::indices::Indices;
use super::topology::Topology;
use crate::state::DrawCall;
use std::ops::Range;

/// A place among the primitives of one instance.
#[derive(Clone, Copy, Debug, Default)]
struct Cursor {
    /// The position at which the current run of vertices starts: after the last restart.
    run: u32,
    /// Counted in the run.
    primitive: u32,
}

/// Part of a draw, which runs without the others: some primitives of one instance, or all those of several.
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    /// An estimate of the work. A piece of [`Piece::FULL`] is worth a job of its own.
    pub cost: u32,
    pub(super) call: DrawCall,
    /// Counted from the draw's first instance.
    pub(super) first_instance: u32,
    pub(super) instances: u32,
    pub(super) first_id: u32,
    /// At most this many.
    pub(super) primitives: u32,
    start: Cursor,
}

impl Piece {
    /// The most primitives in a piece.
    pub const FULL: u32 = 4096;
}

/// The primitives of one instance of a draw.
#[derive(Clone, Copy)]
pub struct Assembler<'a> {
    pub topology: Topology,
    pub indices: Indices<'a>,
    pub restart_index: Option<u32>,
    pub call: DrawCall,
}

/// Some primitives of a run.
struct PrimitiveRange {
    run: u32,
    primitives: Range<u32>,
    ends_run: bool,
}

impl<'a> Assembler<'a> {
    /// Pieces of at most `limit` primitives, in order.
    pub fn split(self, limit: u32) -> impl Iterator<Item = Piece> + 'a {
        // Restarts only make for fewer primitives, so small draws are not searched for them.
        let call = self.call;
        let per_instance = self.topology.primitives(self.call.count);
        let mut instance = 0;
        let mut cursor = Cursor::default();
        let mut id = 0;
        std::iter::from_fn(move || {
            if instance == call.instances || per_instance == 0 {
                return None;
            }
            let first_instance = instance;
            let start = cursor;
            let first_id = id;
            let mut instances = 1;
            let mut primitives = per_instance;
            if per_instance <= limit {
                instances = (limit / per_instance).min(call.instances - instance);
                instance += instances;
            } else {
                primitives = self.walk(&mut cursor, limit, |_| {});
                id += primitives;
                if cursor.run >= call.count {
                    instance += 1;
                    cursor = Cursor::default();
                    id = 0;
                }
            }
            let cost = (instances * primitives * Piece::FULL).div_ceil(limit);
            Some(Piece { cost, call, first_instance, instances, first_id, primitives, start })
        })
    }

    /// Lists the vertex numbers of a piece's primitives, and in `continues` whether each follows another in its run.
    /// Gives the vertices that this consumes.
    pub fn assemble(self, piece: &Piece, numbers: &mut Vec<u32>, mut continues: Option<&mut Vec<bool>>) -> u32 {
        let Topology { span, step, .. } = self.topology;
        let mut consumed = 0;
        numbers.clear();
        let mut cursor = piece.start;
        self.walk(&mut cursor, piece.primitives, |PrimitiveRange { run, primitives, ends_run }| {
            consumed += primitives.len() as u32 * step + if primitives.start == 0 { span - step } else { 0 };
            if let Some(continues) = &mut continues {
                continues.extend(primitives.clone().map(|primitive| primitive > 0));
            }
            if self.topology.is_list() {
                return self.indices.append(run + primitives.start * step..run + primitives.end * step, numbers);
            }
            let known = numbers.len();
            self.topology.append_corners(run, primitives, ends_run, numbers);
            self.indices.look_up(&mut numbers[known..]);
        });
        consumed
    }

    /// Moves over at most `limit` primitives, and gives their number.
    fn walk(self, cursor: &mut Cursor, limit: u32, mut visit: impl FnMut(PrimitiveRange)) -> u32 {
        let Topology { span, step, .. } = self.topology;
        let mut left = limit;
        while left > 0 && cursor.run < self.call.count {
            // Looking one primitive further tells whether the run ends with the last one taken.
            let from = cursor.run + cursor.primitive * step;
            let horizon = from.saturating_add(left * step + span).min(self.call.count);
            let restart = self.restart_index.and_then(|index| self.indices.find(index, from..horizon));
            let end = restart.unwrap_or(horizon);
            let available = self.topology.primitives(end - cursor.run).saturating_sub(cursor.primitive);
            let taken = available.min(left);
            let ends_run = available <= left;
            let primitives = cursor.primitive..cursor.primitive + taken;
            let next = match ends_run {
                true => Cursor { run: end.saturating_add(1), primitive: 0 },
                false => Cursor { run: cursor.run, primitive: primitives.end },
            };
            if taken > 0 {
                visit(PrimitiveRange { run: cursor.run, primitives, ends_run });
            }
            *cursor = next;
            left -= taken;
        }
        limit - left
    }
}
