//! A banded Cholesky factor of the covariance of the observed samples, as a preconditioner.

use std::f64::consts::PI;

use pulp::Arch;

/// The lags that it keeps.
const WIDTH: usize = 64;

/// LDLᵀ. Each column has 1/D and then the entries of L below the diagonal. Single precision halves
/// the traffic, and any fixed factor serves.
pub struct Banded(Vec<[f32; WIDTH]>);

impl Banded {
    /// Of the autocovariance `lags` times a Bohman taper, which keeps it positive definite, up to scale.
    pub fn new(lags: &[f64], observed: &[usize]) -> Option<Self> {
        let tapered: [f64; WIDTH + 1] = std::array::from_fn(|lag| {
            let u = lag as f64 / WIDTH as f64;
            let taper = (1.0 - u) * (PI * u).cos() + (PI * u).sin() / PI;
            lags.get(lag).filter(|_| lag < WIDTH).map_or(0.0, |x| x / lags[0] * taper)
        });
        Arch::new().dispatch(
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
                            sum.iter_mut().zip(shifted).for_each(|(x, y)| *x -= weight * y);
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

    pub fn solve(&self, mut x: Vec<f64>) -> Vec<f64> {
        /// The nearest entries are kept apart, so that a step need not wait for the last one's stores.
        const NEAR: usize = 8;
        x.resize(self.0.len() + WIDTH, 0.0);
        Arch::new().dispatch(
            #[inline(always)]
            || {
                for (j, column) in self.0.iter().enumerate() {
                    let window: &mut [f64; WIDTH] =
                        (&mut x[j..j + WIDTH]).try_into().expect("it is padded");
                    let own = window[0];
                    window.iter_mut().zip(column).for_each(|(x, &l)| *x -= own * f64::from(l));
                    window[0] = own * f64::from(column[0]);
                }
                let mut near = [0.0; NEAR];
                for (j, column) in self.0.iter().enumerate().rev() {
                    let mut sums = [0.0; NEAR];
                    let far = column[NEAR..]
                        .as_chunks::<NEAR>()
                        .0
                        .iter()
                        .zip(x[j + NEAR..j + WIDTH].as_chunks::<NEAR>().0);
                    far.for_each(|(l, x)| {
                        (0..NEAR).for_each(|i| sums[i] += f64::from(l[i]) * x[i])
                    });
                    let start = x[j] - sums.iter().sum::<f64>();
                    x[j] = (1..NEAR)
                        .rev()
                        .fold(start, |rest, i| rest - f64::from(column[i]) * near[i]);
                    near = std::array::from_fn(|i| if i > 1 { near[i - 1] } else { x[j] });
                }
            },
        );
        x.truncate(self.0.len());
        x
    }
}
