//! A banded Cholesky factor of the covariance of the observed samples, as a preconditioner.

use std::f64::consts::PI;

use pulp::{Arch, Simd, WithSimd};

/// The lags that it keeps.
const WIDTH: usize = 64;

/// LDLᵀ. Each column has 1/D and then the entries of L below the diagonal. Single precision halves
/// the traffic, and any fixed factor serves.
pub struct Banded(Vec<[f32; WIDTH]>);

/// Runs `work`, which must be inlined, with the best instructions that the processor has.
fn vectorised<T>(work: impl FnMut() -> T) -> T {
    struct Call<F>(F);
    impl<T, F: FnMut() -> T> WithSimd for Call<F> {
        type Output = T;

        #[inline(always)]
        fn with_simd<S: Simd>(mut self, _: S) -> T {
            self.0()
        }
    }
    Arch::new().dispatch(Call(work))
}

impl Banded {
    /// Of the autocovariance `lags` times a Bohman taper, which keeps it positive definite, up to scale.
    pub fn new(lags: &[f64], observed: &[usize]) -> Option<Self> {
        let tapered: [f64; WIDTH + 1] = std::array::from_fn(|lag| {
            let u = lag as f64 / WIDTH as f64;
            let taper = (1.0 - u) * (PI * u).cos() + (PI * u).sin() / PI;
            lags.get(lag).filter(|_| lag < WIDTH).map_or(0.0, |x| x / lags[0] * taper)
        });
        vectorised(
            #[inline(always)]
            || {
                // The last columns of L√D, padded so that a shifted one has the same length.
                let mut recent = vec![[0.0; 2 * WIDTH]; WIDTH];
                let mut columns = Vec::with_capacity(observed.len());
                for (j, &at) in observed.iter().enumerate() {
                    let mut own = [0.0; WIDTH];
                    own.iter_mut()
                        .zip(&observed[j..])
                        .for_each(|(x, i)| *x = tapered[(i - at).min(WIDTH)]);
                    for (half, own) in own.as_chunks_mut::<{ WIDTH / 2 }>().0.iter_mut().enumerate()
                    {
                        let (mut sum, start) = (*own, half * WIDTH / 2);
                        for back in 1..WIDTH - start {
                            let earlier = &recent[(j + WIDTH - back) % WIDTH];
                            let (weight, shifted) =
                                (earlier[back], &earlier[back + start..][..WIDTH / 2]);
                            for i in 0..WIDTH / 2 {
                                sum[i] -= weight * shifted[i];
                            }
                        }
                        *own = sum;
                    }
                    let inverse = 1.0 / own[0];
                    if !(0.0..1e12).contains(&inverse) {
                        return None;
                    }
                    let root = inverse.sqrt();
                    recent[j % WIDTH].iter_mut().zip(&own).for_each(|(x, y)| *x = y * root);
                    let mut column = [0.0; WIDTH];
                    column.iter_mut().zip(&own).for_each(|(x, y)| *x = (y * inverse) as f32);
                    column[0] = inverse as f32;
                    columns.push(column);
                }
                Some(Self(columns))
            },
        )
    }

    /// A block of samples at a time, so that each sum stays in registers and no step waits on a store.
    pub fn solve(&self, mut x: Vec<f64>) -> Vec<f64> {
        const BLOCK: usize = 8;
        x.resize(self.0.len() + WIDTH + BLOCK, 0.0);
        vectorised(
            #[inline(always)]
            || {
                for (index, block) in self.0.chunks(BLOCK).enumerate() {
                    let x = &mut x[index * BLOCK..][..WIDTH + BLOCK];
                    let mut own = [0.0; BLOCK];
                    own.copy_from_slice(&x[..BLOCK]);
                    for (k, column) in block.iter().enumerate() {
                        for i in k + 1..BLOCK {
                            own[i] -= own[k] * f64::from(column[i - k]);
                        }
                        x[k] = own[k] * f64::from(column[0]);
                    }
                    let mut far = [0.0; WIDTH - BLOCK];
                    far.copy_from_slice(&x[BLOCK..WIDTH]);
                    for (k, column) in block.iter().enumerate() {
                        let shifted = &column[BLOCK - k..][..WIDTH - BLOCK];
                        for i in 0..WIDTH - BLOCK {
                            far[i] -= own[k] * f64::from(shifted[i]);
                        }
                        for i in 0..k {
                            x[WIDTH + i] -= own[k] * f64::from(column[WIDTH - k + i]);
                        }
                    }
                    x[BLOCK..WIDTH].copy_from_slice(&far);
                }
                let mut near = [0.0; BLOCK];
                for (j, column) in self.0.iter().enumerate().rev() {
                    let (mut sums, window) = ([0.0; BLOCK], &mut x[j..j + WIDTH]);
                    for start in 1..WIDTH / BLOCK {
                        for i in 0..BLOCK {
                            sums[i] +=
                                f64::from(column[start * BLOCK + i]) * window[start * BLOCK + i];
                        }
                    }
                    let halves = [
                        sums[0] + sums[4],
                        sums[1] + sums[5],
                        sums[2] + sums[6],
                        sums[3] + sums[7],
                    ];
                    let mut own = window[0] - ((halves[0] + halves[2]) + (halves[1] + halves[3]));
                    for i in (1..BLOCK).rev() {
                        own -= f64::from(column[i]) * near[i];
                        near[i] = near[i - 1];
                    }
                    (window[0], near[1]) = (own, own);
                }
            },
        );
        x.truncate(self.0.len());
        x
    }
}
