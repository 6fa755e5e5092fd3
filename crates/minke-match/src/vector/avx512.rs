//! Sixteen lanes, on the foundation and byte subsets of AVX-512.

use std::arch::x86_64::*;

use super::avx2::Avx2;
use super::{Kernel, Simd, Table};

/// Proof that this CPU has AVX-512F, AVX-512BW and AVX2.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Avx512(Avx2);

impl Avx512 {
    pub(super) fn detect() -> Option<Self> {
        let has_both = is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512bw");
        Avx2::detect().filter(|_| has_both).map(Self)
    }

    #[inline(always)]
    pub(super) fn run(self, kernel: impl Kernel) {
        #[target_feature(enable = "avx512f,avx512bw,bmi1,bmi2,popcnt")]
        fn enter(simd: Avx512, kernel: impl Kernel) {
            kernel.run_vector(simd);
        }
        // SAFETY: `self` proves all of these.
        unsafe { enter(self, kernel) }
    }
}

impl Simd for Avx512 {
    type Vector = __m512i;
    type Lanes = [u32; 16];

    const LANES: usize = 16;

    #[inline(always)]
    fn splat(self, value: u32) -> __m512i {
        // SAFETY: `self` proves AVX-512F.
        unsafe { _mm512_set1_epi32(value.cast_signed()) }
    }

    #[inline(always)]
    fn windows(self, bytes: &[u8]) -> __m512i {
        let (low, high) = (self.0.windows(bytes), self.0.windows(&bytes[Avx2::LANES..]));
        // SAFETY: `self` proves AVX-512F.
        unsafe { _mm512_inserti64x4::<1>(_mm512_castsi256_si512(low), high) }
    }

    #[inline(always)]
    fn and(self, left: __m512i, right: __m512i) -> __m512i {
        // SAFETY: `self` proves AVX-512F.
        unsafe { _mm512_and_si512(left, right) }
    }

    #[inline(always)]
    fn or(self, left: __m512i, right: __m512i) -> __m512i {
        // SAFETY: `self` proves AVX-512F.
        unsafe { _mm512_or_si512(left, right) }
    }

    #[inline(always)]
    fn xor(self, left: __m512i, right: __m512i) -> __m512i {
        // SAFETY: `self` proves AVX-512F.
        unsafe { _mm512_xor_si512(left, right) }
    }

    #[inline(always)]
    fn multiply(self, left: __m512i, right: __m512i) -> __m512i {
        // SAFETY: `self` proves AVX-512F.
        unsafe { _mm512_mullo_epi32(left, right) }
    }

    #[inline(always)]
    fn shift_left(self, values: __m512i, counts: __m512i) -> __m512i {
        // SAFETY: `self` proves AVX-512F.
        unsafe { _mm512_sllv_epi32(values, counts) }
    }

    #[inline(always)]
    fn shift_right(self, values: __m512i, counts: __m512i) -> __m512i {
        // SAFETY: `self` proves AVX-512F.
        unsafe { _mm512_srlv_epi32(values, counts) }
    }

    #[inline(always)]
    fn gather(self, table: &Table, indices: __m512i) -> __m512i {
        let indices = self.and(indices, self.splat(table.index_mask()));
        // SAFETY: `self` proves AVX-512F. A masked index is under the table's length and under 2^31.
        unsafe { _mm512_i32gather_epi32::<4>(indices, table.words().as_ptr().cast()) }
    }

    #[inline(always)]
    fn top_bits(self, values: __m512i) -> u32 {
        // SAFETY: `self` proves AVX-512F.
        u32::from(unsafe { _mm512_cmplt_epi32_mask(values, _mm512_setzero_si512()) })
    }

    #[inline(always)]
    fn load(self, bytes: &[u8]) -> __m512i {
        // SAFETY: `self` proves AVX-512F. The load reads the 64 bytes, and may be unaligned.
        unsafe { _mm512_loadu_si512(bytes[..64].as_ptr().cast()) }
    }

    #[inline(always)]
    fn look_up_nibbles(self, table: [u8; 16], bytes: __m512i) -> __m512i {
        let nibbles = self.and(bytes, self.splat(0x0f0f_0f0f));
        // SAFETY: `self` proves AVX-512F and BW. The load reads the table, and may be unaligned.
        unsafe {
            _mm512_shuffle_epi8(
                _mm512_broadcast_i32x4(_mm_loadu_si128(table.as_ptr().cast())),
                nibbles,
            )
        }
    }

    #[inline(always)]
    fn if_has_all(self, values: __m512i, wanted: __m512i, prize: __m512i) -> __m512i {
        // SAFETY: `self` proves AVX-512F.
        unsafe {
            _mm512_maskz_mov_epi32(_mm512_cmpeq_epi32_mask(self.and(values, wanted), wanted), prize)
        }
    }

    #[inline(always)]
    fn pack(self, values: __m512i, chosen: u32) -> [u32; 16] {
        // Zen 4 is slow to compress into memory, and waits for the old register when it zeroes.
        // SAFETY: `self` proves AVX-512F. Any bits make sixteen words.
        unsafe { std::mem::transmute(_mm512_mask_compress_epi32(values, chosen as u16, values)) }
    }

    #[inline(always)]
    fn nonzero_bytes(self, values: __m512i) -> u64 {
        // SAFETY: `self` proves AVX-512BW.
        unsafe { _mm512_test_epi8_mask(values, values) }
    }
}
