//! Likelihoods that map each channel to a vector, whose covariance is then diagonal or dense.

use std::f64::consts::{LN_10, SQRT_2, TAU};

use num_complex::Complex64;

use super::exact::{Score, Solver, Wanted};
use super::fourier::{combine, levels, product};
use super::{Inner, Tier, Windowed};
use crate::Result;
use crate::fisher::components::{Weighted, Whitened, check_room};
use crate::math::dense::{self, Matrix, Split, dot};
use crate::math::elementwise::{Binary, Reduction, Unary};
use crate::math::simd::{Isa, Lanes};
use crate::monitor::Monitor;

/// A complex vector y becomes √2 (Re y, Im y), so that each half has the variances of y.
enum View {
    /// These places of the band.
    Bins(Windowed, Vec<usize>),
    /// Vᴴy
    Basis(Windowed, Split),
    /// A matrix times these samples.
    Samples(Vec<usize>, Matrix),
}

enum Noise {
    /// The variances of each component. They repeat along the vector.
    Diagonal(Vec<Vec<f64>>),
    Dense(Vec<Matrix>),
}

pub struct Projected {
    n: usize,
    view: View,
    noise: Noise,
    /// The log determinant that the view has taken out of one channel.
    offset: f64,
}

impl View {
    fn forward(&self, channels: &[f64], n: usize) -> Matrix {
        let columns = || Matrix::from_column_slice(n, channels.len() / n, channels);
        match self {
            Self::Bins(series, places) => {
                let (start, count) = (series.grid.band.start, places.len());
                let mut all = Matrix::zeros(2 * count, channels.len() / n);
                for (channel, own) in
                    channels.chunks(n).zip(all.as_mut_slice().chunks_mut(2 * count))
                {
                    let (at, (re, im)) =
                        (series.transform(channel, SQRT_2), own.split_at_mut(count));
                    for ((re, im), place) in re.iter_mut().zip(im).zip(places) {
                        Complex64 { re: *re, im: *im } = at(start + place);
                    }
                }
                all
            }
            Self::Basis(series, vectors) => {
                vectors.adjoint_times(&series.band_spectra(&columns())) * SQRT_2
            }
            Self::Samples(observed, map) => map * columns().select_rows(observed),
        }
    }

    /// The transpose of [`Self::forward`].
    fn backward(&self, vectors: &Matrix, n: usize) -> Vec<f64> {
        let to_series = |series: &Windowed, vectors: &Matrix, place: &dyn Fn(usize) -> usize| {
            let (scale, mut all) = ((series.grid.dt / series.grid.n as f64).sqrt(), Vec::new());
            for own in vectors.as_slice().chunks(vectors.nrows()) {
                let (mut spectrum, (re, im)) =
                    (vec![Complex64::ZERO; series.grid.n / 2 + 1], own.split_at(own.len() / 2));
                for (i, (&re, &im)) in re.iter().zip(im).enumerate() {
                    spectrum[series.grid.band.start + place(i)] = Complex64::new(re, im) * scale;
                }
                all.extend(product(&series.fourier.backward(spectrum), &series.window));
            }
            all
        };
        match self {
            Self::Bins(series, places) => to_series(series, vectors, &|i| places[i]),
            Self::Basis(series, basis) => to_series(series, &basis.times_stacked(vectors), &|i| i),
            Self::Samples(observed, map) => {
                let (own, mut all) =
                    (dense::inner(map, vectors), Matrix::zeros(n, vectors.ncols()));
                observed.iter().enumerate().for_each(|(k, &i)| all.set_row(i, &own.row(k)));
                all.data.into()
            }
        }
    }
}

impl Projected {
    pub fn diagonal(series: &Inner, tier: Tier, monitor: &Monitor) -> Result<Self> {
        let (places, parts) = series.kept_variances(tier, monitor)?;
        Ok(Self {
            n: series.grid.n,
            view: View::Bins(series.windowed.clone(), places),
            noise: Noise::Diagonal(parts),
            offset: 0.0,
        })
    }

    /// With `common` every component has the power of the first.
    pub fn full(series: &Inner, common: bool, monitor: &Monitor) -> Result<Self> {
        let basis = series.basis(monitor)?;
        let (vectors, noise) = if common {
            (basis.vectors.clone(), Noise::Diagonal(vec![vec![1.0; basis.vectors.re.ncols()]]))
        } else {
            let (parts, strongest) = series.whitened_parts(monitor)?;
            if parts.len() == 2 {
                // Two components that sum to one share their eigenvectors.
                let (values, turn) = parts[1 - strongest].eigen(monitor)?;
                let weak = Vec::from_iter(values.iter().map(|x| x.clamp(0.0, 1.0)));
                let mut variances = vec![weak.clone()];
                variances.insert(strongest, weak.iter().map(|x| 1.0 - x).collect());
                (basis.vectors.times(&turn), Noise::Diagonal(variances))
            } else {
                (basis.vectors.clone(), Noise::Dense(parts.iter().map(Split::stacked).collect()))
            }
        };
        Ok(Self {
            n: series.grid.n,
            view: View::Basis(series.windowed.clone(), vectors),
            noise,
            offset: 2.0 * basis.ln_determinant,
        })
    }

    /// The exact tier, from the covariance of the observed samples itself.
    pub fn observed(series: &Inner, monitor: &Monitor) -> Result<Self> {
        let observed = series.samples(true);
        check_room(series.names.len(), observed.len())?;
        let block = |part: Vec<f64>| {
            let lags = series.fourier.lags(part.into_iter());
            Matrix::from_fn(observed.len(), observed.len(), |i, j| {
                lags[observed[i].abs_diff(observed[j])]
            })
        };
        let white = Whitened::new(
            &Vec::from_iter(series.eigenvalues().into_iter().map(block)),
            1e-14,
            monitor,
        )?;
        Ok(Self {
            n: series.grid.n,
            view: View::Samples(observed, white.map),
            noise: Noise::Dense(white.parts),
            offset: white.ln_determinant,
        })
    }

    fn len(&self) -> usize {
        match &self.view {
            View::Bins(_, places) => 2 * places.len(),
            View::Basis(_, vectors) => 2 * vectors.re.ncols(),
            View::Samples(_, map) => map.nrows(),
        }
    }
}

impl Solver for Projected {
    fn score(&self, powers: &[f64], residuals: &[f64], wanted: Wanted) -> Result<Score> {
        let (vectors, isa) = (self.view.forward(residuals, self.n), Isa::best());
        let (mut pulls, channels, mut tilt) =
            (vectors.clone(), vectors.ncols() as f64, vec![0.0; powers.len()]);
        let ln_determinant = match &self.noise {
            Noise::Diagonal(parts) => {
                let levels = levels(powers);
                let total = combine(parts, levels.iter().copied());
                let (mut work, repeats) = (total.clone(), (vectors.len() / total.len()) as f64);
                isa.unary(Unary::Ln, &total, &mut work);
                let ln_determinant = repeats * isa.reduce(Reduction::Sum, &work);
                isa.binary(Binary::Div, Lanes::One(1.0), Lanes::Many(&total), &mut work);
                for pull in pulls.as_mut_slice().chunks_mut(total.len()) {
                    pull.iter_mut().zip(&work).for_each(|(x, inverse)| *x *= inverse);
                }
                if wanted == Wanted::Tilt {
                    work.iter_mut().for_each(|x| *x *= -repeats);
                    for pull in pulls.as_slice().chunks(total.len()) {
                        work.iter_mut().zip(pull).for_each(|(sum, x)| *sum += x * x);
                    }
                    (0..parts.len())
                        .for_each(|k| tilt[k] = 0.5 * LN_10 * levels[k] * dot(&parts[k], &work));
                }
                ln_determinant
            }
            Noise::Dense(parts) => {
                let Weighted { factor, slopes } = Weighted::new(parts, powers)?;
                pulls
                    .as_mut_slice()
                    .chunks_mut(vectors.nrows())
                    .for_each(|pull| factor.solve(pull));
                if wanted == Wanted::Tilt {
                    let excess = &pulls * pulls.transpose() - channels * factor.inverse();
                    tilt = slopes.iter().map(|slope| 0.5 * slope.dot(&excess)).collect();
                }
                channels * factor.ln_determinant()
            }
        };
        let constant = channels * (self.offset + self.len() as f64 * TAU.ln());
        let value = -0.5 * (dot(vectors.as_slice(), pulls.as_slice()) + ln_determinant + constant);
        Ok(Score {
            value,
            pull: if wanted >= Wanted::Pull {
                self.view.backward(&pulls, self.n)
            } else {
                Vec::new()
            },
            tilt,
        })
    }

    fn noise_information(&self, powers: &[f64], _: &Monitor) -> Result<Vec<Matrix>> {
        let traces = match &self.noise {
            Noise::Diagonal(parts) => {
                let levels = levels(powers);
                let total = combine(parts, levels.iter().copied());
                let shares = Matrix::from_fn(total.len(), parts.len(), |j, k| {
                    LN_10 * levels[k] * parts[k][j] / total[j]
                });
                (self.len() / total.len()) as f64 * dense::inner(&shares, &shares)
            }
            Noise::Dense(parts) => {
                let relative = Weighted::new(parts, powers)?.relative().1;
                dense::traces(&relative, &relative)
            }
        };
        Ok(vec![(0.5 * traces).resize(powers.len(), powers.len(), 0.0)])
    }
}
