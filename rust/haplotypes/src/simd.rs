//! Chooses vector instructions and popcount at run time, since baseline x86-64 has neither.

use std::sync::LazyLock;

use fearless_simd::Level;

#[doc(hidden)]
pub use fearless_simd::dispatch;

/// This CPU's levels by name, best first. All give the same results.
pub fn levels() -> Vec<(&'static str, Level)> {
    let levels = [
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        ("avx512", Level::new().as_avx512().map(Level::Avx512)),
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        ("avx2", Level::new().as_avx2().map(Level::Avx2)),
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        ("sse4.2", Level::new().as_sse4_2().map(Level::Sse4_2)),
        ("portable", Some(Level::baseline())),
    ];
    (levels.into_iter())
        .filter_map(|(name, level)| Some((name, level?)))
        .collect()
}

static CHOSEN: LazyLock<(&str, Level)> = LazyLock::new(|| {
    let (wanted, levels) = (
        std::env::var("SWEEPCORE_SIMD").unwrap_or_default(),
        levels(),
    );
    *(levels.iter().find(|(name, _)| *name == wanted)).unwrap_or(&levels[0])
});

/// The best of [`levels`], unless the variable `SWEEPCORE_SIMD` names another of them.
#[inline]
pub fn level() -> Level {
    CHOSEN.1
}

pub fn level_name() -> &'static str {
    CHOSEN.0
}

/// Compiles an expression for each level, and evaluates it at [`level`]. What it calls must be
/// inlined to gain from this. `simd => …` also names the token that explicit vectors need.
#[macro_export]
macro_rules! vectorised {
    ($simd:ident => $work:expr) => {
        $crate::simd::dispatch!($crate::simd::level(), $simd => $work)
    };
    ($work:expr) => {
        $crate::simd::dispatch!($crate::simd::level(), _ => $work)
    };
}
