//! The operations. None can trap, and each gives the same bits whether it is folded, scalar or in a vector.

use super::{Label, Local, Permutation};
use crate::image_op::ImageOp;
use serde::{Deserialize, Serialize};

macro_rules! plain {
    ($($item:item)*) => { $(#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)] $item)* };
}

plain! {
    /// An operation. Its arguments are given in brackets.
    pub enum Op {
        /// These bits, zero-extended. Constants stand in no region and are visible everywhere.
        Const(u64),
        /// A parameter of the label.
        Param(Label),
        /// \[tuple\] One result of an instruction that has several.
        Part(u8),

        Unary(Unary),
        Binary(Binary),
        Compare(Compare),
        Convert(Convert),
        /// \[a, b, c\] `a * b + c`, rounded once.
        Fma,
        /// \[condition, if true, if false\]
        Select,

        /// Starts the life of a local, with every element zero.
        Declare(Local),
        /// \[index\] An element. An index past the end gives some element, or zero.
        Get(Local),
        /// \[index, value\] An element must be read as the type that it was set as.
        Set(Local),
        /// The address of so many bytes for each lane, which these lanes have to themselves. They are not initialised.
        Reserve(u32),

        /// \[base, offset, limit\]
        Load(Access),
        /// \[base, offset, limit, value\]
        Store(Access),
        /// \[base, offset, limit, value, comparand\] Gives the old value.
        Atomic(Atomic, Access),
        /// Orders the earlier accesses of all lanes before their later ones, as acquire and release do.
        Fence(Observers),
        /// Waits for the other groups of the enclosing [`Builder::team`](super::Builder::team).
        Barrier,

        /// At the start of an arm of a branch, says that it seldom runs. Nothing is hoisted out of it.
        Rare,

        /// An argument of the kernel.
        Argument(Argument),
        /// A word of the settings that a kernel is run with. Specialised variants know it as a constant.
        Setting(u16),
        /// \[byte offset\] The address of a descriptor in a bound set, or of zeroes if the offset is past its end.
        Descriptor(u8),
        /// \[[`ImageArgs`](crate::image_op::ImageArgs)\] Gives four `I32` parts: the bits of each component.
        Image(ImageOp, Site),
        /// \[words\] Runs one of the shader's subroutines in the active lanes. Gives the words that it returns as parts.
        Call(Callee),
        /// The address of one of the function's tables.
        Table(u32),
        /// A monotonic `I64` clock.
        Clock,
        /// Logs a message of the function, the first time that it is reached.
        Report(u32),

        /// The invocation's place among the lanes.
        LaneIndex,
        /// `LaneIndex / 4`. What is computed from it and from uniform values is a scalar for each quad.
        QuadIndex,
        /// `LaneIndex % 4`.
        LaneInQuad,
        /// \[value\] The value of another lane, active or not.
        Permute(Permutation),
        /// \[value, lane\] The value of another lane, active or not. Uniform if `lane` is.
        Shuffle,
        /// \[value\] The value of the quad's first lane, active or not, as a scalar for each quad.
        QuadFirst,
        /// \[value, other\] `value` in the active lanes, and `other` in the rest.
        WhenActive,
        /// \[condition\] An `I64` with a bit for each active lane in which it holds.
        Ballot,
        /// \[condition\] Whether it holds in any active lane.
        Any,
        /// \[condition\] Whether it holds in every lane, active or not.
        Every,

        /// What a shader asks of its stage. The stage's fixed function replaces these.
        Stage(StageOp),

        /// \[value\] The same value, held in a vector. Only the lane layout makes this and those below.
        Widen,
        /// \[point\] Continues after the `Suspend` with that number, or here for any other.
        Resume,
        /// Jumps to the label. `Resume` comes back to just after this instruction.
        Suspend(u32, Label),
        /// \[address, value\] Stores the value's registers at this offset.
        Save(u32),
        /// \[address\] Loads what `Save` stored.
        Restore(u32, Spread),
        /// Has the host do something, once for all lanes. At most four arguments, which are uniform integers.
        Host(Service),
    }

    /// The place in a shader where an image operation stands. Copies that passes make of it share the site.
    #[derive(Default)]
    pub struct Site {
        pub number: u16,
        /// The shader may have written the same texels before, through another descriptor.
        pub follows_write: bool,
    }

    pub struct Callee {
        /// Among [`Shader::subroutines`](crate::shader::Shader::subroutines).
        pub index: u16,
        pub results: u8,
        /// It stores to memory, or orders accesses to it.
        pub writes: bool,
    }

    /// Who must see accesses in their order.
    pub enum Observers {
        /// Only invocations that this thread runs.
        Workgroup,
        Device,
    }

    /// How a value is held.
    #[derive(Default, PartialOrd, Ord)]
    pub enum Spread {
        #[default]
        Scalar,
        /// A scalar for each quad.
        Quad,
        /// In vectors.
        Wide,
    }

    pub enum Service {
        /// \[frame, active lanes\] An image operation, with a bit for each operand that is not zero.
        Image { op: ImageOp, site: u16, present: u32 },
        /// \[frame, active lanes\] Runs the subroutine with this index.
        Subroutine(u16),
        /// \[frame, active lanes\] Decodes a texel of a compressed image for each lane.
        Decode,
        /// \[address\] Writes the time there.
        Clock,
        /// \[base, limit, lanes, staging\] The slow path of a load: copies the elements that are inside the limit, for
        /// the offsets at the start of `staging`, to records after them that lie `stride` bytes apart.
        /// `staging` has room for an offset in each lane of the kernel.
        Gather { bytes: u8, count: u8, stride: u8, checked: bool },
        Report(u32),
        /// \[query of the first lane, active lanes, stride\] Takes each lane's ray query to its next candidate.
        Proceed,
        /// \[query of the first lane, active lanes, stride\] Makes each lane's candidate its closest hit.
        Commit,
        /// \[callback\] Calls back into the code that runs the kernel, through a value from its job.
        Callback,
    }

    pub enum Unary {
        /// For `Bool` too.
        Not,
        Neg,
        Abs,
        CountOnes,
        /// The width of the type, for zero.
        LeadingZeros,
        /// The width of the type, for zero.
        TrailingZeros,
        FNeg,
        FAbs,
        Sqrt,
        Floor,
        Ceil,
        Trunc,
        RoundEven,
        /// Byte `i` of an `I32` becomes its byte `pattern[i]`, or zero if that is above 3.
        Bytes([u8; 4]),
    }

    pub enum Binary {
        Add,
        Sub,
        Mul,
        UMulHigh,
        SMulHigh,
        /// A divisor that would trap counts as one, here and in the next three.
        UDiv,
        SDiv,
        URem,
        /// Takes the sign of the dividend.
        SRem,
        /// For `Bool` too, as are `Or` and `Xor`.
        And,
        Or,
        Xor,
        /// The count of a shift is an `I32`, taken modulo the width.
        Shl,
        UShr,
        SShr,
        UMin,
        UMax,
        SMin,
        SMax,
        FAdd,
        FSub,
        FMul,
        FDiv,
        /// `if a < b { a } else { b }`, so a NaN on either side gives `b`.
        FMin,
        /// `if a > b { a } else { b }`, so a NaN on either side gives `b`.
        FMax,
        /// Like `FAdd`, but may be fused with a `LooseMul`. Only shaders use the loose three.
        LooseAdd,
        LooseSub,
        LooseMul,
        /// On each 16-bit half of an `I32`, wrapping, as are the next two.
        Add16,
        Sub16,
        Mul16,
        /// Shifts each half by an `I32` constant, as does the next.
        UShr16,
        SShr16,
        /// `(a * b + 0x4000) >> 15` on each signed half. Both must not be -32768.
        MulRound16,
        /// The sum of the products of the signed halves.
        Dot16,
    }

    /// Float comparisons are false for a NaN, except `FNe`.
    pub enum Compare {
        Eq,
        Ne,
        ULt,
        ULe,
        SLt,
        SLe,
        FEq,
        FNe,
        FLt,
        FLe,
    }

    pub enum Convert {
        /// Between an integer and a float of one size.
        Bitcast,
        ZeroExtend,
        SignExtend,
        Truncate,
        SignedToFloat,
        UnsignedToFloat,
        /// Rounds towards zero and saturates; a NaN gives zero.
        FloatToSigned,
        FloatToUnsigned,
        /// Towards zero, in one instruction. Out of range, the result depends on the CPU.
        FloatToSignedInRange,
        /// Between `F32` and `F64`.
        FloatResize,
        /// The `F32` value of the half float in the low 16 bits.
        HalfToFloat,
        /// The bits of the half that is nearest to an `F32`, with ties to even. A NaN keeps only its sign.
        FloatToHalf,
        /// The linear `F32` value of the sRGB code in this byte of an `I32`.
        SrgbToFloat(u8),
    }

    pub enum Atomic {
        Exchange,
        CompareExchange,
        Add,
        And,
        Or,
        Xor,
        UMin,
        UMax,
        SMin,
        SMax,
        FAdd,
        FMin,
        FMax,
    }

    /// Who else may change memory while a kernel runs.
    pub enum Memory {
        /// Nobody, and a load is safe wherever its operands are known, so it may leave loops and branches.
        Constant,
        /// Nobody, but a load is safe only where it stands.
        ReadOnly,
        /// Only this thread, which may also rewrite the bytes of idle lanes with what they hold.
        Owned,
        /// Only this thread, and the bytes of idle lanes do not matter: a store writes every lane.
        Staging,
        /// Other threads too.
        Shared,
        /// A buffer that the shader only reads through this binding, but may write through another.
        Bound,
        /// Likewise, where the descriptor may be stale unless an invocation really uses it.
        PartlyBound,
    }

    /// What keeps an access inside its memory.
    pub enum Bounds {
        /// The limit: past it, a load gives zero and a store is dropped. Offsets are unsigned.
        /// `Owned` memory instead has [`SLACK`](super::SLACK) on both sides, where such an access may land.
        Checked,
        /// The builder's word, for the active lanes. Offsets are signed.
        Active,
        /// The builder's word, for every lane, idle ones too. Offsets are signed. This is the fastest.
        Trusted,
    }

    pub struct Access {
        pub memory: Memory,
        pub bounds: Bounds,
        /// The size of an element: 1, 2, 4 or 8. Narrow ones are zero-extended to `I32`.
        pub bytes: u8,
        /// The number of adjacent elements. With several, a load gives parts and a store takes that many values.
        pub count: u8,
        /// Added to the address. This and what follows are set by the lane layout.
        pub displacement: i32,
        /// Added to the offset once for each lane before this one, in the quad if `by_quad`.
        pub lane_stride: i32,
        pub by_quad: bool,
        /// The last argument says which lanes are active.
        pub masked: bool,
        /// The offset of an access without a check is unsigned, so that it reaches the end of the largest buffer.
        pub unsigned: bool,
        /// The active lanes of a load lie in the back end's [`Window`](super::Window)s, which may be read whole.
        pub windowed: bool,
    }

    /// The addresses that a kernel is called with.
    pub enum Argument {
        /// The descriptor sets and push constants.
        Resources,
        /// The words that [`Op::Setting`] reads.
        Settings,
        /// Whatever the stage and its caller agree on.
        Job,
        /// Memory of the worker, shared out by [`Builder::scratch`](super::Builder::scratch).
        Scratch,
        /// The services of the device.
        Host,
    }

    /// Interface values are `I32` bits, addressed by [`slot`](crate::shader::slot). A slot argument is absolute and
    /// usually constant; otherwise it should lie in the operation's [`Slots`], and the stage must keep it there.
    /// The vertex argument is zero where the interface is not an array of vertices.
    pub enum StageOp {
        /// \[vertex, slot\]
        Input(Slots),
        /// \[vertex, slot\] Reads an output back.
        Output(Slots),
        /// \[vertex, slot, value\]
        SetOutput(Slots),
        /// \[slot\]
        InterpolateAtCentroid(Slots),
        /// \[slot, sample\]
        InterpolateAtSample(Slots),
        /// \[slot, x, y\]
        InterpolateAtOffset(Slots),
        System(System),
        /// Makes the invocation a helper. To terminate, a shader demotes and then exits.
        Demote,
        /// Whether the invocation is a helper by now. Shaders put their own stores and atomics under this.
        IsHelper,
        EmitVertex { stream: u8 },
        EndPrimitive { stream: u8 },
        /// \[x, y, z\] The mesh workgroups that a task shader launches, or a mesh shader's vertices and primitives.
        SetCounts,
        /// \[three operands\] Suspends a ray shader until other shaders have run for it.
        Request(Request),
        /// Gives an any-hit shader's verdict. The shader then exits.
        Judge(Verdict),
        /// In a subroutine, a word that its caller passes.
        Parameter(u8),
        /// \[word\] In a subroutine, sets a word that it returns.
        SetResult(u8),
    }

    pub enum Request {
        /// \[offset and stride of hit records, index of the miss record\] Traces the ray of [`Area::OwnRay`].
        Trace = 1,
        /// \[index of the callable record\]
        Call,
        /// \[the bits of `t`, hit kind\] Reports an intersection, and gives the [`Verdict`] on it.
        Report,
    }

    pub enum Verdict {
        Ignore,
        Accept,
        /// Accepts the hit, and ends the search.
        Terminate,
    }

    /// Memory that a stage lends to its shader.
    pub enum Area {
        /// The ray query for which a hit, miss or intersection shader runs.
        CallersRay,
        /// The payload or callable data that the shader was given.
        CallersData,
        /// The data that follows the shader's handle in its binding table.
        ShaderRecord,
        OwnRay,
        /// The payload or callable data that the shader passes on.
        OwnData,
        TaskPayload,
    }

    /// The slots of one interface variable.
    pub struct Slots {
        pub first: u16,
        pub count: u16,
    }

    /// A value that the stage provides: `I32` unless it says otherwise. A `u8` picks the component.
    pub enum System {
        VertexIndex,
        InstanceIndex,
        BaseVertex,
        BaseInstance,
        DrawIndex,
        ViewIndex,
        InvocationId,
        /// In the tessellation and geometry stages. The fragment stage reads its slot.
        PrimitiveId,
        PatchVertices,
        /// `F32`
        TessCoord(u8),
        /// `F32`
        FragCoord(u8),
        /// `F32`
        PointCoord(u8),
        /// `Bool`
        FrontFacing,
        SampleId,
        /// `F32`
        SamplePosition(u8),
        SampleMask,
        /// The layer of the attachments that is being rendered; with multiview, the view.
        AttachmentLayer,
        WorkgroupId(u8),
        WorkgroupCount(u8),
        LocalId(u8),
        LocalIndex,
        SubgroupId,
        /// `I64`: the address of the workgroup's memory, which starts as zeroes.
        WorkgroupMemory,
        /// `I64`: the address of room for so many words of each lane, which other subgroups use in their turn.
        SubgroupStaging(u8),
        LaunchId(u8),
        LaunchSize(u8),
        /// `I64`: the address of an area, which all invocations share.
        AreaBase(Area),
        /// Where the invocation's part of the area starts.
        AreaOffset(Area),
        AreaBytes(Area),
    }
}

/// What an optimisation may do with an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// Merge it with an equal one, and run it early.
    Pure,
    /// Merge it with an equal one that comes before it.
    Stable,
    /// Drop it if it is unused.
    Reads,
    /// Nothing.
    Writes,
}

impl Op {
    pub fn effect(self) -> Effect {
        use Op::*;
        match self {
            Const(_)
            | Param(_)
            | Part(_)
            | Unary(_)
            | Binary(_)
            | Compare(_)
            | Convert(_)
            | Fma
            | Select
            | Argument(_)
            | Setting(_)
            | Table(_)
            | Every
            | Descriptor(_)
            | LaneIndex
            | QuadIndex
            | LaneInQuad
            | Permute(_)
            | Shuffle
            | QuadFirst
            | Widen
            | Stage(StageOp::System(_) | StageOp::Parameter(_)) => Effect::Pure,
            Load(Access { memory: Memory::Constant, .. }) => Effect::Pure,
            Load(Access { memory: Memory::ReadOnly, .. }) | Stage(StageOp::Input(_)) => Effect::Stable,
            Image(op, _) if op.writes() => Effect::Writes,
            Call(Callee { writes: true, .. }) => Effect::Writes,
            Load(_) | Restore(..) | Get(_) | Reserve(_) | Image(..) | Call(_) | Clock => Effect::Reads,
            WhenActive | Ballot | Any | Rare => Effect::Reads,
            Stage(
                StageOp::Output(_)
                | StageOp::IsHelper
                | StageOp::InterpolateAtCentroid(_)
                | StageOp::InterpolateAtSample(_)
                | StageOp::InterpolateAtOffset(_),
            ) => Effect::Reads,
            Declare(_) | Set(_) | Store(_) | Atomic(..) | Fence(_) | Barrier | Report(_) | Stage(_) | Resume
            | Suspend(..) | Save(_) | Host(_) => Effect::Writes,
        }
    }

    /// Whether it may change what a later load from a buffer or an image gives.
    pub fn writes_resources(self) -> bool {
        match self {
            Op::Store(access) | Op::Atomic(_, access) => access.memory == Memory::Shared,
            Op::Image(op, _) => op.writes(),
            Op::Call(callee) => callee.writes,
            op => op == Op::Fence(Observers::Device),
        }
    }

    pub fn access(self) -> Option<Access> {
        match self {
            Op::Load(access) | Op::Store(access) | Op::Atomic(_, access) => Some(access),
            _ => None,
        }
    }

    /// The same memory operation with another access.
    pub fn with_access(self, access: Access) -> Op {
        match self {
            Op::Load(_) => Op::Load(access),
            Op::Store(_) => Op::Store(access),
            Op::Atomic(atomic, _) => Op::Atomic(atomic, access),
            other => other,
        }
    }
}

impl Access {
    /// The bytes that one lane touches.
    pub fn span(self) -> u32 {
        u32::from(self.bytes) * u32::from(self.count)
    }
}

impl Atomic {
    /// The plain operation that it applies to the old value and its operand, unless it exchanges.
    pub fn arithmetic(self) -> Option<Binary> {
        Some(match self {
            Atomic::Exchange | Atomic::CompareExchange => return None,
            Atomic::Add => Binary::Add,
            Atomic::And => Binary::And,
            Atomic::Or => Binary::Or,
            Atomic::Xor => Binary::Xor,
            Atomic::UMin => Binary::UMin,
            Atomic::UMax => Binary::UMax,
            Atomic::SMin => Binary::SMin,
            Atomic::SMax => Binary::SMax,
            Atomic::FAdd => Binary::FAdd,
            Atomic::FMin => Binary::FMin,
            Atomic::FMax => Binary::FMax,
        })
    }
}

impl Binary {
    pub fn commutes(self) -> bool {
        use Binary::*;
        matches!(self, Add | Mul | UMulHigh | SMulHigh | And | Or | Xor | UMin | UMax | SMin | SMax)
            || matches!(self, FAdd | FMul | LooseAdd | LooseMul | Add16 | Mul16 | MulRound16 | Dot16)
    }

    pub fn is_shift(self) -> bool {
        matches!(self, Binary::Shl | Binary::UShr | Binary::SShr | Binary::UShr16 | Binary::SShr16)
    }
}
