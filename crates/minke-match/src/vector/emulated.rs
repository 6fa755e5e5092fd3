//! The vector operations in plain code, at any width.
//!
//! This is what each instruction set is compared with. It also lets the tests run a kernel at
//! widths that the CPU lacks.

use std::array::from_fn;

use super::{Simd, Table};

#[derive(Clone, Copy)]
pub(crate) struct Emulated<const LANES: usize>;

impl<const LANES: usize> Simd for Emulated<LANES> {
    type Vector = [u32; LANES];

    const LANES: usize = LANES;

    fn splat(self, value: u32) -> Self::Vector {
        [value; LANES]
    }

    fn windows(self, bytes: &[u8]) -> Self::Vector {
        from_fn(|lane| u32::from_le_bytes(from_fn(|i| bytes[lane + i])))
    }

    fn and(self, left: Self::Vector, right: Self::Vector) -> Self::Vector {
        from_fn(|lane| left[lane] & right[lane])
    }

    fn or(self, left: Self::Vector, right: Self::Vector) -> Self::Vector {
        from_fn(|lane| left[lane] | right[lane])
    }

    fn multiply(self, left: Self::Vector, right: Self::Vector) -> Self::Vector {
        from_fn(|lane| left[lane].wrapping_mul(right[lane]))
    }

    fn shift_left(self, values: Self::Vector, counts: Self::Vector) -> Self::Vector {
        from_fn(|lane| values[lane] << counts[lane])
    }

    fn shift_right(self, values: Self::Vector, counts: Self::Vector) -> Self::Vector {
        from_fn(|lane| values[lane] >> counts[lane])
    }

    fn gather(self, table: &Table, indices: Self::Vector) -> Self::Vector {
        indices.map(|index| table.get(index))
    }

    fn top_bits(self, values: Self::Vector) -> u32 {
        values.iter().rfold(0, |bits, value| bits << 1 | value >> 31)
    }

    fn load(self, bytes: &[u8]) -> Self::Vector {
        from_fn(|lane| u32::from_le_bytes(from_fn(|i| bytes[4 * lane + i])))
    }

    fn look_up_nibbles(self, table: [u8; 16], bytes: Self::Vector) -> Self::Vector {
        bytes.map(|lane| {
            u32::from_le_bytes(lane.to_le_bytes().map(|byte| table[usize::from(byte & 15)]))
        })
    }

    fn has_any_of(self, values: Self::Vector, sets: [Self::Vector; 4]) -> u32 {
        let has = |lane: usize| sets.iter().any(|set| set[lane] & values[lane] == set[lane]);
        (0..LANES).rfold(0, |bits, lane| bits << 1 | u32::from(has(lane)))
    }

    fn nonzero_bytes(self, values: Self::Vector) -> u64 {
        values
            .iter()
            .flat_map(|lane| lane.to_le_bytes())
            .rfold(0, |bits, byte| bits << 1 | u64::from(byte != 0))
    }
}
