//! R̂ and the effective size of one series, from the moments of its half-chains.

use realfft::RealFftPlanner;
use realfft::num_complex::Complex;

/// Autocovariances up to this lag cost about as much one by one as all of them do by FFT.
const DIRECT_LAGS: usize = 64;
/// Independent partial sums, which let a sum vectorise and keep it the same on every processor.
const LANES: usize = 16;

pub struct Halves<'a> {
    /// The half-chains one after another, each less its own mean.
    centred: &'a [f64],
    length: usize,
    /// The mean variance within a half-chain, W.
    within: f64,
    /// The estimate of the posterior variance that allows for their differing means, var⁺.
    pooled: f64,
}

impl<'a> Halves<'a> {
    /// Centres in place the half-chains of `series`, which have `length` draws each.
    pub fn new(series: &'a mut [f64], length: usize) -> Self {
        let centre = |half: &mut [f64]| {
            let mean = mean(half);
            half.iter_mut().for_each(|value| *value -= mean);
            mean
        };
        let means: Vec<f64> = series.chunks_exact_mut(length).map(centre).collect();
        let squares = sum_pairs(series, series, |a, b| a * b);
        let within = squares / (series.len() - means.len()) as f64;
        let pooled = squares / series.len() as f64 + variance(&means);
        Self { centred: series, length, within, pooled }
    }

    pub fn rhat(&self) -> f64 {
        (self.pooled / self.within).sqrt()
    }

    /// By Geyer's (1992) initial monotone sequence. NaN for a constant series.
    pub fn effective_size(&self) -> f64 {
        if self.pooled == 0.0 {
            return f64::NAN;
        }
        let count = self.centred.len() as f64;
        let mut transformed = None;
        let mut correlation = |lag: usize| {
            let products = if lag < DIRECT_LAGS {
                self.lagged_products(lag)
            } else {
                transformed.get_or_insert_with(|| self.all_lagged_products())[lag]
            };
            1.0 - (self.within - products / count) / self.pooled
        };
        let (mut even, mut odd) = (1.0, correlation(1));
        let (mut sum, mut ceiling) = (0.0, f64::INFINITY);
        for lag in (2..self.length - 2).step_by(2) {
            if even + odd <= 0.0 {
                break;
            }
            ceiling = ceiling.min(even + odd);
            sum += ceiling;
            (even, odd) = (correlation(lag), correlation(lag + 1));
        }
        // The last even lag and the floor steady the estimate for antithetic chains.
        let last = if even + odd >= 0.0 { even } else { even.max(0.0) };
        count / (2.0 * sum - 1.0 + last).max(count.log10().recip())
    }

    fn lagged_products(&self, lag: usize) -> f64 {
        let products =
            |half: &[f64]| sum_pairs(&half[..half.len() - lag], &half[lag..], |a, b| a * b);
        self.centred.chunks_exact(self.length).map(products).sum()
    }

    /// [`Self::lagged_products`] at every lag, as the inverse transform of the summed power.
    fn all_lagged_products(&self) -> Vec<f64> {
        // Padding to twice the length keeps the ends of a half-chain from meeting.
        let size = (2 * self.length).next_power_of_two();
        let mut planner = RealFftPlanner::new();
        let (forward, inverse) = (planner.plan_fft_forward(size), planner.plan_fft_inverse(size));
        let (mut padded, mut spectrum) = (forward.make_input_vec(), forward.make_output_vec());
        let mut power = vec![Complex::ZERO; spectrum.len()];
        for half in self.centred.chunks_exact(self.length) {
            padded[..self.length].copy_from_slice(half);
            padded[self.length..].fill(0.0);
            forward.process(&mut padded, &mut spectrum).expect("the plan made these buffers");
            for (total, amplitude) in power.iter_mut().zip(&spectrum) {
                total.re += amplitude.norm_sqr() / size as f64;
            }
        }
        inverse.process(&mut power, &mut padded).expect("the power is real and of the plan's size");
        padded
    }
}

/// Divides by n − 1.
pub fn variance(values: &[f64]) -> f64 {
    let mean = mean(values);
    sum_pairs(values, values, |value, _| (value - mean).powi(2)) / (values.len() - 1) as f64
}

fn mean(values: &[f64]) -> f64 {
    sum_pairs(values, values, |value, _| value) / values.len() as f64
}

/// Σ term(aᵢ, bᵢ) over slices of equal length.
fn sum_pairs(a: &[f64], b: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
    pulp::Arch::new().dispatch(
        #[inline(always)]
        || {
            let ((a_blocks, a_rest), (b_blocks, b_rest)) =
                (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
            let mut sums = [0.0; LANES];
            for (a, b) in a_blocks.iter().zip(b_blocks) {
                for lane in 0..LANES {
                    sums[lane] += term(a[lane], b[lane]);
                }
            }
            a_rest.iter().zip(b_rest).map(|(&a, &b)| term(a, b)).chain(sums).sum()
        },
    )
}
