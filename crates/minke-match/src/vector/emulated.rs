//! The vector operations in plain code, at any width.
//!
//! This is the portable kernel, and what each instruction set is compared with. It also lets the
//! tests run a kernel at widths that the CPU lacks.

use std::array::from_fn;

use super::{Simd, Table};

#[derive(Clone, Copy)]
pub(crate) struct Emulated<const LANES: usize>;

impl<const LANES: usize> Simd for Emulated<LANES> {
    type Vector = [u32; LANES];
    type Lanes = [u32; LANES];

    const LANES: usize = LANES;

    #[inline(always)]
    fn splat(self, value: u32) -> Self::Vector {
        [value; LANES]
    }

    #[inline(always)]
    fn windows(self, bytes: &[u8]) -> Self::Vector {
        from_fn(|lane| u32::from_le_bytes(from_fn(|i| bytes[lane + i])))
    }

    #[inline(always)]
    fn and(self, left: Self::Vector, right: Self::Vector) -> Self::Vector {
        from_fn(|lane| left[lane] & right[lane])
    }

    #[inline(always)]
    fn or(self, left: Self::Vector, right: Self::Vector) -> Self::Vector {
        from_fn(|lane| left[lane] | right[lane])
    }

    #[inline(always)]
    fn xor(self, left: Self::Vector, right: Self::Vector) -> Self::Vector {
        from_fn(|lane| left[lane] ^ right[lane])
    }

    #[inline(always)]
    fn multiply(self, left: Self::Vector, right: Self::Vector) -> Self::Vector {
        from_fn(|lane| left[lane].wrapping_mul(right[lane]))
    }

    #[inline(always)]
    fn shift_left(self, values: Self::Vector, counts: Self::Vector) -> Self::Vector {
        from_fn(|lane| values[lane] << counts[lane])
    }

    #[inline(always)]
    fn shift_right(self, values: Self::Vector, counts: Self::Vector) -> Self::Vector {
        from_fn(|lane| values[lane] >> counts[lane])
    }

    #[inline(always)]
    fn gather(self, table: &Table, indices: Self::Vector) -> Self::Vector {
        indices.map(|index| table.get(index))
    }

    #[inline(always)]
    fn top_bits(self, values: Self::Vector) -> u32 {
        values.iter().rfold(0, |bits, value| bits << 1 | value >> 31)
    }

    #[inline(always)]
    fn load(self, bytes: &[u8]) -> Self::Vector {
        from_fn(|lane| u32::from_le_bytes(from_fn(|i| bytes[4 * lane + i])))
    }

    #[inline(always)]
    fn look_up_nibbles(self, table: [u8; 16], bytes: Self::Vector) -> Self::Vector {
        bytes.map(|lane| {
            u32::from_le_bytes(lane.to_le_bytes().map(|byte| table[usize::from(byte & 15)]))
        })
    }

    #[inline(always)]
    fn if_has_all(
        self,
        values: Self::Vector,
        wanted: Self::Vector,
        prize: Self::Vector,
    ) -> Self::Vector {
        from_fn(|lane| if values[lane] & wanted[lane] == wanted[lane] { prize[lane] } else { 0 })
    }

    #[inline(always)]
    fn pack(self, values: Self::Vector, chosen: u32) -> Self::Lanes {
        let (mut packed, mut count) = (values, 0);
        for (lane, value) in values.into_iter().enumerate() {
            packed[count] = value;
            count += (chosen >> lane & 1) as usize;
        }
        packed
    }

    #[inline(always)]
    fn nonzero_bytes(self, values: Self::Vector) -> u64 {
        values
            .iter()
            .flat_map(|lane| lane.to_le_bytes())
            .rfold(0, |bits, byte| bits << 1 | u64::from(byte != 0))
    }
}
