//! Four lanes, on AArch64's NEON.

use std::arch::aarch64::*;

use super::{CHOSEN_LANES, Kernel, Simd, Table, WINDOW};

/// Proof that this CPU has NEON.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Neon(());

impl Neon {
    pub(super) fn detect() -> Option<Self> {
        std::arch::is_aarch64_feature_detected!("neon").then_some(Self(()))
    }

    #[inline(always)]
    pub(super) fn run(self, kernel: impl Kernel) {
        #[target_feature(enable = "neon")]
        fn enter(simd: Neon, kernel: impl Kernel) {
            kernel.run_vector(simd);
        }
        // SAFETY: `self` proves NEON.
        unsafe { enter(self, kernel) }
    }

    #[inline(always)]
    fn bytes(self, bytes: &[u8]) -> uint8x16_t {
        // SAFETY: `self` proves NEON. The load reads the sixteen bytes, and may be unaligned.
        unsafe { vld1q_u8(bytes[..16].as_ptr()) }
    }

    #[inline(always)]
    fn words(self, words: [u32; 4]) -> uint32x4_t {
        // SAFETY: `self` proves NEON. The load reads the four words.
        unsafe { vld1q_u32(words.as_ptr()) }
    }
}

impl Simd for Neon {
    type Vector = uint32x4_t;
    type Lanes = [u32; 4];

    const LANES: usize = 4;

    #[inline(always)]
    fn splat(self, value: u32) -> uint32x4_t {
        // SAFETY: `self` proves NEON.
        unsafe { vdupq_n_u32(value) }
    }

    #[inline(always)]
    fn load(self, bytes: &[u8]) -> uint32x4_t {
        // SAFETY: `self` proves NEON.
        unsafe { vreinterpretq_u32_u8(self.bytes(bytes)) }
    }

    #[inline(always)]
    fn windows(self, bytes: &[u8]) -> uint32x4_t {
        // The first and the last window hold all seven bytes.
        let window = |at: usize| {
            u32::from_le_bytes(std::array::from_fn::<_, WINDOW, _>(|nth| bytes[at + nth]))
        };
        let ends = self.words([window(0), window(3), 0, 0]);
        let sliding = self.bytes(&[0, 1, 2, 3, 1, 2, 3, 5, 2, 3, 5, 6, 4, 5, 6, 7]);
        // SAFETY: `self` proves NEON.
        unsafe { vreinterpretq_u32_u8(vqtbl1q_u8(vreinterpretq_u8_u32(ends), sliding)) }
    }

    #[inline(always)]
    fn and(self, left: uint32x4_t, right: uint32x4_t) -> uint32x4_t {
        // SAFETY: `self` proves NEON.
        unsafe { vandq_u32(left, right) }
    }

    #[inline(always)]
    fn or(self, left: uint32x4_t, right: uint32x4_t) -> uint32x4_t {
        // SAFETY: `self` proves NEON.
        unsafe { vorrq_u32(left, right) }
    }

    #[inline(always)]
    fn xor(self, left: uint32x4_t, right: uint32x4_t) -> uint32x4_t {
        // SAFETY: `self` proves NEON.
        unsafe { veorq_u32(left, right) }
    }

    #[inline(always)]
    fn multiply(self, left: uint32x4_t, right: uint32x4_t) -> uint32x4_t {
        // SAFETY: `self` proves NEON.
        unsafe { vmulq_u32(left, right) }
    }

    #[inline(always)]
    fn shift_left(self, values: uint32x4_t, counts: uint32x4_t) -> uint32x4_t {
        // SAFETY: `self` proves NEON.
        unsafe { vshlq_u32(values, vreinterpretq_s32_u32(counts)) }
    }

    #[inline(always)]
    fn shift_right(self, values: uint32x4_t, counts: uint32x4_t) -> uint32x4_t {
        // SAFETY: `self` proves NEON.
        unsafe { vshlq_u32(values, vnegq_s32(vreinterpretq_s32_u32(counts))) }
    }

    #[inline(always)]
    fn gather(self, table: &Table, indices: uint32x4_t) -> uint32x4_t {
        let mut lanes = [0; 4];
        // SAFETY: `self` proves NEON. The store writes the four words.
        unsafe { vst1q_u32(lanes.as_mut_ptr(), indices) };
        self.words(lanes.map(|index| table.get(index)))
    }

    #[inline(always)]
    fn top_bits(self, values: uint32x4_t) -> u32 {
        let placed =
            self.shift_left(self.shift_right(values, self.splat(31)), self.words([0, 1, 2, 3]));
        // SAFETY: `self` proves NEON.
        unsafe { vaddvq_u32(placed) }
    }

    #[inline(always)]
    fn look_up_nibbles(self, table: [u8; 16], bytes: uint32x4_t) -> uint32x4_t {
        let nibbles = self.and(bytes, self.splat(0x0f0f_0f0f));
        // SAFETY: `self` proves NEON.
        unsafe {
            vreinterpretq_u32_u8(vqtbl1q_u8(self.bytes(&table), vreinterpretq_u8_u32(nibbles)))
        }
    }

    #[inline(always)]
    fn if_has_all(self, values: uint32x4_t, wanted: uint32x4_t, prize: uint32x4_t) -> uint32x4_t {
        // SAFETY: `self` proves NEON.
        self.and(prize, unsafe { vceqq_u32(self.and(values, wanted), wanted) })
    }

    #[inline(always)]
    fn pack(self, values: uint32x4_t, chosen: u32) -> [u32; 4] {
        static BYTE_ORDERS: [[u8; 16]; 16] = {
            let mut orders = [[0; 16]; 16];
            let mut at = 0;
            while at < 256 {
                let (chosen, byte) = (at / 16, at % 16);
                orders[chosen][byte] = 4 * CHOSEN_LANES[chosen][byte / 4] + byte as u8 % 4;
                at += 1;
            }
            orders
        };
        let order = self.bytes(&BYTE_ORDERS[chosen as usize % 16]);
        // SAFETY: `self` proves NEON. Any bits make four words.
        unsafe { std::mem::transmute(vqtbl1q_u8(vreinterpretq_u8_u32(values), order)) }
    }

    #[inline(always)]
    fn nonzero_bytes(self, values: uint32x4_t) -> u64 {
        let weights = self.bytes(&[1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128]);
        // SAFETY: `self` proves NEON.
        unsafe {
            let bytes = vreinterpretq_u8_u32(values);
            let bits = vandq_u8(vtstq_u8(bytes, bytes), weights);
            u64::from(vaddv_u8(vget_low_u8(bits))) | u64::from(vaddv_u8(vget_high_u8(bits))) << 8
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::{InstructionSet, Matcher, Pattern};

    /// `.ci/test-neon` asks for this test by name.
    #[test]
    fn the_default_matcher_runs_on_neon() {
        let matcher = Matcher::new([Pattern::new(b"krill")]).unwrap();
        assert_eq!(matcher.instruction_set(), InstructionSet::Neon);
        assert!(matcher.is_match(&[&[b' '; 200][..], b"krill", &[b' '; 200]].concat()));
    }
}
