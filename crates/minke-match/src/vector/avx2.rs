//! Eight lanes, on AVX2.

use std::arch::x86_64::*;

use super::{CHOSEN_LANES, Kernel, Simd, Table, WINDOW};

/// Proof that this CPU has AVX2, and the bit instructions that came with it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Avx2(());

impl Avx2 {
    pub(super) fn detect() -> Option<Self> {
        let has_bit_tricks = is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("popcnt");
        (is_x86_feature_detected!("avx2") && has_bit_tricks).then_some(Self(()))
    }

    #[inline(always)]
    pub(super) fn run(self, kernel: impl Kernel) {
        #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
        fn enter(simd: Avx2, kernel: impl Kernel) {
            kernel.run_vector(simd);
        }
        // SAFETY: `self` proves AVX2.
        unsafe { enter(self, kernel) }
    }
}

impl Simd for Avx2 {
    type Vector = __m256i;
    type Lanes = [u32; 8];

    const LANES: usize = 8;

    #[inline(always)]
    fn splat(self, value: u32) -> __m256i {
        // SAFETY: `self` proves AVX2.
        unsafe { _mm256_set1_epi32(value.cast_signed()) }
    }

    #[inline(always)]
    fn windows(self, bytes: &[u8]) -> __m256i {
        // Two loads that overlap read the eleven bytes and none beyond. A byte shuffle stays within
        // each half of the register, so the low half gets bytes 0 to 7 and the high half 3 to 10.
        let bytes = &bytes[..Self::LANES + WINDOW - 1];
        // SAFETY: `self` proves AVX2. Each load reads eight of the eleven bytes, and may be unaligned.
        unsafe {
            let low = _mm256_broadcastq_epi64(_mm_loadu_si64(bytes.as_ptr()));
            let high = _mm256_broadcastq_epi64(_mm_loadu_si64(bytes[3..].as_ptr()));
            let halves = _mm256_blend_epi32::<0xf0>(low, high);
            #[rustfmt::skip]
            let sliding = _mm256_setr_epi8(
                0, 1, 2, 3,  1, 2, 3, 4,  2, 3, 4, 5,  3, 4, 5, 6,
                1, 2, 3, 4,  2, 3, 4, 5,  3, 4, 5, 6,  4, 5, 6, 7,
            );
            _mm256_shuffle_epi8(halves, sliding)
        }
    }

    #[inline(always)]
    fn and(self, left: __m256i, right: __m256i) -> __m256i {
        // SAFETY: `self` proves AVX2.
        unsafe { _mm256_and_si256(left, right) }
    }

    #[inline(always)]
    fn or(self, left: __m256i, right: __m256i) -> __m256i {
        // SAFETY: `self` proves AVX2.
        unsafe { _mm256_or_si256(left, right) }
    }

    #[inline(always)]
    fn xor(self, left: __m256i, right: __m256i) -> __m256i {
        // SAFETY: `self` proves AVX2.
        unsafe { _mm256_xor_si256(left, right) }
    }

    #[inline(always)]
    fn multiply(self, left: __m256i, right: __m256i) -> __m256i {
        // SAFETY: `self` proves AVX2.
        unsafe { _mm256_mullo_epi32(left, right) }
    }

    #[inline(always)]
    fn shift_left(self, values: __m256i, counts: __m256i) -> __m256i {
        // SAFETY: `self` proves AVX2.
        unsafe { _mm256_sllv_epi32(values, counts) }
    }

    #[inline(always)]
    fn shift_right(self, values: __m256i, counts: __m256i) -> __m256i {
        // SAFETY: `self` proves AVX2.
        unsafe { _mm256_srlv_epi32(values, counts) }
    }

    #[inline(always)]
    fn gather(self, table: &Table, indices: __m256i) -> __m256i {
        let indices = self.and(indices, self.splat(table.index_mask()));
        // SAFETY: `self` proves AVX2. A masked index is under the table's length and under 2^31.
        unsafe { _mm256_i32gather_epi32::<4>(table.words().as_ptr().cast(), indices) }
    }

    #[inline(always)]
    fn top_bits(self, values: __m256i) -> u32 {
        // SAFETY: `self` proves AVX2.
        unsafe { _mm256_movemask_ps(_mm256_castsi256_ps(values)).cast_unsigned() }
    }

    #[inline(always)]
    fn load(self, bytes: &[u8]) -> __m256i {
        // SAFETY: `self` proves AVX2. The load reads the 32 bytes, and may be unaligned.
        unsafe { _mm256_loadu_si256(bytes[..32].as_ptr().cast()) }
    }

    #[inline(always)]
    fn look_up_nibbles(self, table: [u8; 16], bytes: __m256i) -> __m256i {
        let nibbles = self.and(bytes, self.splat(0x0f0f_0f0f));
        // SAFETY: `self` proves AVX2. The load reads the table, and may be unaligned.
        unsafe {
            _mm256_shuffle_epi8(
                _mm256_broadcastsi128_si256(_mm_loadu_si128(table.as_ptr().cast())),
                nibbles,
            )
        }
    }

    #[inline(always)]
    fn if_has_all(self, values: __m256i, wanted: __m256i, prize: __m256i) -> __m256i {
        // SAFETY: `self` proves AVX2.
        self.and(prize, unsafe { _mm256_cmpeq_epi32(self.and(values, wanted), wanted) })
    }

    #[inline(always)]
    fn pack(self, values: __m256i, chosen: u32) -> [u32; 8] {
        let order = &CHOSEN_LANES[usize::from(chosen as u8)];
        // SAFETY: `self` proves AVX2. The load reads the eight bytes, and any bits make eight words.
        unsafe {
            let order = _mm256_cvtepu8_epi32(_mm_loadu_si64(order.as_ptr()));
            std::mem::transmute(_mm256_permutevar8x32_epi32(values, order))
        }
    }

    #[inline(always)]
    fn nonzero_bytes(self, values: __m256i) -> u64 {
        // SAFETY: `self` proves AVX2.
        let zeros =
            unsafe { _mm256_movemask_epi8(_mm256_cmpeq_epi8(values, _mm256_setzero_si256())) };
        (!zeros).cast_unsigned().into()
    }
}
