//! Each operation, on each instruction set that this CPU has, against its definition.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Cpu, Emulated, Kernel, Simd, Table, WINDOW};
use crate::InstructionSet;

/// Enough for the widest vector.
type Bytes = [u8; 16 * WINDOW];

#[derive(Clone, Copy, Debug)]
enum Operation {
    Splat,
    Windows,
    And,
    Or,
    Xor,
    Multiply,
    ShiftLeft,
    ShiftRight,
    Gather,
    TopBits,
    Load,
    LookUpNibbles,
    IfHasAll,
    Pack,
    NonzeroBytes,
}

#[derive(Clone, Copy)]
struct Check {
    operation: Operation,
    left: Bytes,
    right: Bytes,
}

fn window(bytes: &Bytes, lane: usize) -> u32 {
    u32::from_le_bytes(*bytes[lane..].first_chunk().unwrap())
}

/// Reads a lane bit by bit, since kernels have no need to store a vector.
fn lane_of<S: Simd>(simd: S, vector: S::Vector, lane: usize) -> u32 {
    let bit = |from_top| simd.top_bits(simd.shift_left(vector, simd.splat(from_top))) >> lane & 1;
    (0..32).fold(0, |value, from_top| value << 1 | bit(from_top))
}

impl Kernel for Check {
    fn run_scalar(self) {
        self.run_vector(Emulated::<16>);
    }

    fn run_vector<S: Simd>(self, simd: S) {
        let mut table = Table::new(6);
        (0..64).for_each(|index| table.insert(index, index.wrapping_mul(0x9e37_79b1)));
        let left = simd.windows(&self.left[..S::LANES + WINDOW - 1]);
        let right = simd.windows(&self.right);
        let counts = simd.and(right, simd.splat(31));

        for lane in 0..S::LANES {
            let (a, b) = (window(&self.left, lane), window(&self.right, lane));
            let read = |vector| lane_of(simd, vector, lane);
            let (actual, expected) = match self.operation {
                Operation::Splat => (read(simd.splat(a)), a),
                Operation::Windows => (read(left), a),
                Operation::And => (read(simd.and(left, right)), a & b),
                Operation::Or => (read(simd.or(left, right)), a | b),
                Operation::Xor => (read(simd.xor(left, right)), a ^ b),
                Operation::Multiply => (read(simd.multiply(left, right)), a.wrapping_mul(b)),
                Operation::ShiftLeft => (read(simd.shift_left(left, counts)), a << (b % 32)),
                Operation::ShiftRight => (read(simd.shift_right(left, counts)), a >> (b % 32)),
                Operation::Gather => {
                    (read(simd.gather(&table, left)), table.words()[a as usize % 64])
                }
                Operation::TopBits => (simd.top_bits(left) >> lane & 1, a >> 31),
                Operation::Load => (
                    read(simd.load(&self.left[..S::LANES * WINDOW])),
                    window(&self.left, WINDOW * lane),
                ),
                Operation::LookUpNibbles => {
                    let table: [u8; 16] = *self.right.first_chunk().unwrap();
                    let expected = a.to_le_bytes().map(|byte| table[usize::from(byte % 16)]);
                    (read(simd.look_up_nibbles(table, left)), u32::from_le_bytes(expected))
                }
                Operation::IfHasAll => {
                    // Few bits are wanted, so that both answers come up.
                    let (mask, prize) = (0x8000_0100, a | 1);
                    let wanted = simd.and(right, simd.splat(mask));
                    let expected = if b & mask & !a == 0 { prize } else { 0 };
                    (read(simd.if_has_all(left, wanted, simd.splat(prize))), expected)
                }
                Operation::Pack => {
                    let chosen = b & ((1 << S::LANES) - 1) | 1 << lane;
                    let before = (chosen & ((1 << lane) - 1)).count_ones();
                    (simd.pack(left, chosen).as_ref()[before as usize], a)
                }
                Operation::NonzeroBytes => {
                    let mask = 0x8001_0410;
                    let bits = simd.nonzero_bytes(simd.and(left, simd.splat(mask)));
                    let bytes = (a & mask).to_le_bytes();
                    let expected =
                        bytes.iter().rfold(0, |bits, &byte| bits << 1 | u32::from(byte != 0));
                    ((bits >> (4 * lane)) as u32 & 15, expected)
                }
            };
            assert_eq!(actual, expected, "lane {lane} of {}", std::any::type_name::<S>());
        }
        assert_eq!(simd.top_bits(left).unbounded_shr(S::LANES as u32), 0);
    }
}

macro_rules! test_each {
    ($($name:ident: $operation:ident,)*) => {
        proptest! {
            #![proptest_config(ProptestConfig {
                cases: 32,
                rng_seed: RngSeed::Fixed(1),
                failure_persistence: None,
                ..ProptestConfig::default()
            })]
            $(
                #[test]
                fn $name(left: Bytes, right: Bytes) {
                    for cpu in InstructionSet::ALL.iter().copied().filter_map(Cpu::check) {
                        cpu.run(Check { operation: Operation::$operation, left, right });
                    }
                }
            )*
        }
    };
}

test_each! {
    splat: Splat,
    windows: Windows,
    and: And,
    or: Or,
    xor: Xor,
    multiply: Multiply,
    shift_left: ShiftLeft,
    shift_right: ShiftRight,
    gather: Gather,
    top_bits: TopBits,
    load: Load,
    look_up_nibbles: LookUpNibbles,
    if_has_all: IfHasAll,
    pack: Pack,
    nonzero_bytes: NonzeroBytes,
}
