//! Loops that are compiled once for each width of vectors.
//!
//! A value of [`Avx2`] or [`Avx512`] is made only once the processor is known to have its instructions.
//! Which copy of a loop runs is for [`tuning`](crate::tuning) to say.

use std::sync::LazyLock;

/// The vector instructions that a loop or a job runs with.
///
/// Each loop is compiled for all of these. Wider is not always faster, so a loop's first few runs are
/// timed with each, and it then keeps the fastest. Rust never fuses or reorders floating-point
/// operations, so all give the same results, but for what Rust leaves open: a NaN's bits, and which of
/// 0.0 and -0.0 is the `min` or `max` of both.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum VectorWidth {
    /// Those that the program was built for. Only x86-64 has others.
    Baseline,
    /// 256 bits.
    Avx2,
    /// 512 bits, with masks, which let a loop with branches use vectors too.
    Avx512,
}

impl VectorWidth {
    /// The widest that this processor has.
    #[inline(always)]
    pub fn widest() -> Self {
        static WIDEST: LazyLock<VectorWidth> =
            LazyLock::new(|| match (Avx2::is_detected(), Avx512::is_detected()) {
                (true, true) => VectorWidth::Avx512,
                (true, false) => VectorWidth::Avx2,
                (false, _) => VectorWidth::Baseline,
            });
        *WIDEST
    }
}

/// A proof that the processor has some instructions.
pub trait InstructionSet: Copy + Into<Vectors> {
    /// Runs `body`, which must be `#[inline(always)]`, compiled for these instructions.
    ///
    /// The optimiser knows that a `&mut` overlaps nothing only if it is a function's argument. This
    /// makes `lent` one, which spares a loop its tests for overlap, and reloading after every write.
    fn run<T: ?Sized, R>(self, lent: &mut T, body: impl FnOnce(&mut T) -> R) -> R;
}

macro_rules! instruction_set {
    ($set:ident: $($feature:tt)*) => {
        #[doc = concat!("See [`VectorWidth::", stringify!($set), "`].")]
        #[derive(Clone, Copy)]
        pub struct $set(());

        impl From<$set> for Vectors {
            #[inline(always)]
            fn from(set: $set) -> Self {
                Self::$set(set)
            }
        }

        impl InstructionSet for $set {
            #[inline(always)]
            fn run<T: ?Sized, R>(self, lent: &mut T, body: impl FnOnce(&mut T) -> R) -> R {
                #[inline]
                $(#[cfg_attr(target_arch = "x86_64", target_feature(enable = $feature))])*
                unsafe fn compiled<T: ?Sized, R>(lent: &mut T, body: impl FnOnce(&mut T) -> R) -> R {
                    body(lent)
                }
                // SAFETY: `self` exists, so the processor has each of these features.
                unsafe { compiled(lent, body) }
            }
        }
    };
    (detected $set:ident: $($feature:tt)+) => {
        instruction_set!($set: $($feature)+);

        impl $set {
            fn is_detected() -> bool {
                cfg_select! {
                    target_arch = "x86_64" => { $(std::arch::is_x86_feature_detected!($feature))&&+ }
                    _ => { false }
                }
            }
        }
    };
}

// Every x86-64 processor has SSE2.
instruction_set!(Baseline: "sse2");
instruction_set!(detected Avx2: "avx2" "bmi1" "bmi2" "lzcnt" "popcnt");
// The first processors with AVX-512 lower their clock for it. They lack VBMI2, and so stay with AVX2.
instruction_set!(detected Avx512: "avx512f" "avx512bw" "avx512dq" "avx512vl" "avx512vbmi2" "bmi1" "bmi2" "lzcnt" "popcnt");

/// A [`VectorWidth`] with its proof.
#[derive(Clone, Copy)]
#[expect(missing_docs)]
pub enum Vectors {
    Baseline(Baseline),
    Avx2(Avx2),
    Avx512(Avx512),
}

impl Vectors {
    /// Those that any processor has.
    pub const BASELINE: Self = Self::Baseline(Baseline(()));

    /// `width`, or the processor's widest if that is less.
    #[inline(always)]
    pub fn at_most(width: VectorWidth) -> Self {
        match width.min(VectorWidth::widest()) {
            VectorWidth::Baseline => Self::BASELINE,
            VectorWidth::Avx2 => Self::Avx2(Avx2(())),
            VectorWidth::Avx512 => Self::Avx512(Avx512(())),
        }
    }
}

/// A number that differs for each place that this is inlined at. Rust has no generic statics, so a loop
/// goes by its address. `None` on a processor that has one width only.
#[inline(always)]
pub(crate) fn code_address() -> Option<usize> {
    cfg_select! {
        all(target_arch = "x86_64", not(miri)) => {
            let address;
            // SAFETY: it only writes its output.
            unsafe { std::arch::asm!("lea {}, [rip]", out(reg) address, options(nomem, nostack, preserves_flags)) };
            Some(address)
        }
        _ => { None }
    }
}

/// Compiles `$body` for each [`InstructionSet`], which `$set` names, and runs the copy for `$vectors`. It
/// takes its variables by value.
#[doc(hidden)]
#[macro_export]
macro_rules! __with_vectors {
    ($vectors:expr, |$set:ident| $body:expr) => {
        match $vectors {
            $crate::host::Vectors::Baseline($set) => $crate::__with_vectors!(@run $set, $body),
            #[cfg(target_arch = "x86_64")]
            $crate::host::Vectors::Avx2($set) => $crate::__with_vectors!(@run $set, $body),
            #[cfg(target_arch = "x86_64")]
            $crate::host::Vectors::Avx512($set) => $crate::__with_vectors!(@run $set, $body),
            #[cfg(not(target_arch = "x86_64"))]
            _ => unreachable!("only x86-64 has wider vectors"),
        }
    };
    (@run $set:ident, $body:expr) => {
        $crate::host::InstructionSet::run($set, &mut (), #[inline(always)] move |()| $body)
    };
}
