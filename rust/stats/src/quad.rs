use fearless_simd::{prelude::*, u64x4};

/// Four words, aligned as one vector.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub struct Quad(pub [u64; 4]);

impl Quad {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> u64x4<S> {
        u64x4::from_slice(simd, &self.0)
    }
}
