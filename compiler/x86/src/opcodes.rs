//! What the back end must know of an instruction beside its encoding: its operands, and what may be done with it.

use Operand::*;
use Width::*;
use iced_x86::Code;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Width {
    Byte,
    Short,
    Word,
    Long,
    Xmm,
    /// Half of a vector register.
    HalfVector,
    /// A whole one, however wide the target's are.
    Vector,
    Mask,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Register(Width),
    /// A register, or memory.
    Either(Width),
    Memory,
    /// Memory, at offsets in a vector of this width.
    Indexed(Width),
    Immediate8,
    /// Sign-extended for a `Long` operation.
    Immediate32(Width),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OpcodeKind {
    Plain,
    /// Its first two sources may change places.
    Commutative,
    /// `a * b + c`, in three encodings that differ in which source the result replaces. The first is the opcode's own.
    Fma {
        replacing_a_after_b: Code,
        replacing_a_after_c: Code,
    },
    /// Its result must not share a register with its indices.
    Gathers,
    /// It writes memory, as `Writes` does.
    Scatters,
    SetsFlags,
    /// It stands right after the instruction that sets them.
    ReadsFlags,
    /// It changes memory, or a pinned register.
    Writes,
    /// Likewise, with the `lock` prefix.
    Locked,
    /// Calls the host with the words in the frame, and keeps every register.
    CallsHost,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Opcode {
    pub code: Code,
    /// The result, if there is one, and then the sources.
    pub operands: &'static [Operand],
    pub kind: OpcodeKind,
    /// The result replaces the first source, and the two are one operand.
    pub is_destructive: bool,
    /// The lanes that its mask leaves out become zero.
    pub zeroes: bool,
}

pub const fn plain(code: Code, operands: &'static [Operand]) -> Opcode {
    Opcode { code, operands, kind: OpcodeKind::Plain, is_destructive: false, zeroes: false }
}

pub const fn unary(code: Code) -> Opcode {
    plain(code, &[Register(Vector), Either(Vector)])
}

pub const fn unary_with_byte(code: Code) -> Opcode {
    plain(code, &[Register(Vector), Either(Vector), Immediate8])
}

/// From the low half of a register to a whole one.
pub const fn lengthening(code: Code) -> Opcode {
    plain(code, &[Register(Vector), Either(HalfVector)])
}

pub const fn from_segment(code: Code) -> Opcode {
    plain(code, &[Register(Vector), Either(Xmm)])
}

pub const fn shortening(code: Code) -> Opcode {
    plain(code, &[Register(HalfVector), Either(Vector)])
}

pub const fn binary(code: Code) -> Opcode {
    plain(code, &[Register(Vector), Register(Vector), Either(Vector)])
}

pub const fn binary_with_byte(code: Code) -> Opcode {
    plain(code, &[Register(Vector), Register(Vector), Either(Vector), Immediate8])
}

pub const fn commutative(code: Code) -> Opcode {
    binary(code).of_kind(OpcodeKind::Commutative)
}

pub const fn shift_by_constant(code: Code) -> Opcode {
    plain(code, &[Register(Vector), Register(Vector), Immediate8])
}

pub const fn comparison(code: Code) -> Opcode {
    plain(code, &[Register(Mask), Register(Vector), Either(Vector), Immediate8])
}

pub const fn on_masks(code: Code) -> Opcode {
    plain(code, &[Register(Mask), Register(Mask), Register(Mask)])
}

/// The codes are those named 231, 213 and 132.
pub const fn fma([replacing_c, replacing_a_after_b, replacing_a_after_c]: [Code; 3]) -> Opcode {
    binary(replacing_c).of_kind(OpcodeKind::Fma { replacing_a_after_b, replacing_a_after_c }).destructive()
}

pub const fn store(code: Code, operands: &'static [Operand]) -> Opcode {
    plain(code, operands).of_kind(OpcodeKind::Writes)
}

/// An instruction on general registers, in its 32-bit and its 64-bit form.
#[derive(Clone, Copy)]
pub struct Sized([Opcode; 2]);

macro_rules! sized {
    ($($name:ident: [$($operand:expr),*] with $width:ident;)*) => {$(
        pub const fn $name(word: Code, long: Code) -> Sized {
            Sized([
                { const $width: Width = Word; plain(word, &[$($operand),*]) },
                { const $width: Width = Long; plain(long, &[$($operand),*]) },
            ])
        }
    )*};
}

impl Sized {
    sized! {
        one: [Either(W)] with W;
        two: [Register(W), Either(W)] with W;
        to_memory: [Memory, Register(W)] with W;
        with_constant: [Register(W), Immediate32(W)] with W;
        with_byte: [Register(W), Immediate8] with W;
        with_address: [Register(W), Memory] with W;
        shift: [Register(W), Either(W), Register(W)] with W;
        product: [Register(W), Either(W), Immediate32(W)] with W;
    }

    pub const fn of(self, is_long: bool) -> Opcode {
        self.0[is_long as usize]
    }
}

impl Opcode {
    pub const fn of_kind(self, kind: OpcodeKind) -> Opcode {
        Opcode { kind, ..self }
    }

    pub const fn destructive(self) -> Opcode {
        Opcode { is_destructive: true, ..self }
    }

    pub fn has_effect(self) -> bool {
        matches!(self.kind, OpcodeKind::Writes | OpcodeKind::Scatters | OpcodeKind::Locked | OpcodeKind::CallsHost)
    }
}

pub const MOVE: Sized = Sized::two(Code::Mov_r32_rm32, Code::Mov_r64_rm64);
pub const STORE: Sized = Sized::to_memory(Code::Mov_rm32_r32, Code::Mov_rm64_r64);
pub const ADDRESS: Sized = Sized::with_address(Code::Lea_r32_m, Code::Lea_r64_m);
pub const SIGN_EXTEND: Opcode = plain(Code::Movsxd_r64_rm32, &[Register(Long), Either(Word)]);
pub const EXTEND_BYTE: Opcode = plain(Code::Movzx_r32_rm8, &[Register(Word), Either(Byte)]);
pub const EXTEND_SHORT: Opcode = plain(Code::Movzx_r32_rm16, &[Register(Word), Either(Short)]);

pub const MOVE_VECTOR: Opcode = unary(Code::VEX_Vmovups_ymm_ymmm256);
pub const STORE_VECTOR: Opcode = store(Code::VEX_Vmovups_ymmm256_ymm, &[Memory, Register(Vector)]);
pub const BROADCAST_WORD: Opcode = from_segment(Code::VEX_Vpbroadcastd_ymm_xmmm32);
pub const BROADCAST_LONG: Opcode = from_segment(Code::VEX_Vpbroadcastq_ymm_xmmm64);
pub const EXTRACT_SEGMENT: Opcode =
    plain(Code::VEX_Vextracti128_xmmm128_ymm_imm8, &[Register(Xmm), Register(Vector), Immediate8]);
/// It has no AVX-512 form.
pub const INSERT_SEGMENT: Opcode =
    plain(Code::VEX_Vinserti128_ymm_ymm_xmmm128_imm8, &[Register(Vector), Register(Vector), Either(Xmm), Immediate8]);
/// In each segment: two words of the first source, then two of the second.
pub const PICK_WORDS: Opcode = binary_with_byte(Code::VEX_Vshufps_ymm_ymm_ymmm256_imm8);
pub const SHUFFLE_IN_SEGMENTS: Opcode = unary_with_byte(Code::VEX_Vpshufd_ymm_ymmm256_imm8);
pub const SHUFFLE_BYTES: Opcode = binary(Code::VEX_Vpshufb_ymm_ymm_ymmm256);
/// The first source holds the indices.
pub const PERMUTE_WORDS: Opcode = binary(Code::VEX_Vpermd_ymm_ymm_ymmm256);
pub const AND: Opcode = commutative(Code::VEX_Vpand_ymm_ymm_ymmm256);
/// The first source is inverted.
pub const AND_NOT: Opcode = binary(Code::VEX_Vpandn_ymm_ymm_ymmm256);
pub const OR: Opcode = commutative(Code::VEX_Vpor_ymm_ymm_ymmm256);
pub const XOR: Opcode = commutative(Code::VEX_Vpxor_ymm_ymm_ymmm256);

/// Only AVX2 has this one.
pub const PERMUTE_LONGS: Opcode = unary_with_byte(Code::VEX_Vpermq_ymm_ymmm256_imm8);

/// Only AVX-512 has the rest. This takes the second source where its mask is set, and otherwise the first.
pub const BLEND_BY_MASK: Opcode = binary(Code::EVEX_Vblendmps_zmm_k1z_zmm_zmmm512b32);
/// Bit `4a + 2b + c` of the byte is the result for the bits `a`, `b` and `c` of the three sources.
pub const TERNARY_LOGIC: Opcode = binary_with_byte(Code::EVEX_Vpternlogd_zmm_k1z_zmm_zmmm512b32_imm8).destructive();
/// The first source holds indices into the other two.
pub const PERMUTE_TWO: Opcode = binary(Code::EVEX_Vpermi2d_zmm_k1z_zmm_zmmm512b32).destructive();
pub const MOVE_MASK: Opcode = plain(Code::VEX_Kmovw_kr_km16, &[Register(Mask), Either(Mask)]);
pub const STORE_MASK: Opcode = store(Code::VEX_Kmovw_m16_kr, &[Memory, Register(Mask)]);
pub const MASK_AND: Opcode = on_masks(Code::VEX_Kandw_kr_kr_kr);

/// The byte that makes a shuffle pick these four elements.
pub const fn picking([a, b, c, d]: [u8; 4]) -> i32 {
    (a | b << 2 | c << 4 | d << 6) as i32
}

/// How two integers compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Equal,
    NotEqual,
    Below,
    AboveOrEqual,
    BelowOrEqual,
    Above,
    Less,
    GreaterOrEqual,
    LessOrEqual,
    Greater,
}

/// The instructions that act on a relation, and the relations that follow from it.
pub struct Conditional {
    pub jump: Code,
    pub set: Code,
    pub select: Code,
    pub negated: Relation,
    /// With the operands exchanged.
    pub mirrored: Relation,
}

impl Relation {
    pub fn conditional(self) -> Conditional {
        use Code::*;
        use Relation::*;
        let (jump, set, select, negated, mirrored) = match self {
            Equal => (Je_rel32_64, Sete_rm8, Cmove_r64_rm64, NotEqual, Equal),
            NotEqual => (Jne_rel32_64, Setne_rm8, Cmovne_r64_rm64, Equal, NotEqual),
            Below => (Jb_rel32_64, Setb_rm8, Cmovb_r64_rm64, AboveOrEqual, Above),
            AboveOrEqual => (Jae_rel32_64, Setae_rm8, Cmovae_r64_rm64, Below, BelowOrEqual),
            BelowOrEqual => (Jbe_rel32_64, Setbe_rm8, Cmovbe_r64_rm64, Above, AboveOrEqual),
            Above => (Ja_rel32_64, Seta_rm8, Cmova_r64_rm64, BelowOrEqual, Below),
            Less => (Jl_rel32_64, Setl_rm8, Cmovl_r64_rm64, GreaterOrEqual, Greater),
            GreaterOrEqual => (Jge_rel32_64, Setge_rm8, Cmovge_r64_rm64, Less, LessOrEqual),
            LessOrEqual => (Jle_rel32_64, Setle_rm8, Cmovle_r64_rm64, Greater, GreaterOrEqual),
            Greater => (Jg_rel32_64, Setg_rm8, Cmovg_r64_rm64, LessOrEqual, Less),
        };
        Conditional { jump, set, select, negated, mirrored }
    }
}
