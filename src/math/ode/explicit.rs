//! The Runge-Kutta pair of order 8 of Dormand and Prince, with the error estimates of orders 5 and 3
//! of Hairer, Nørsett and Wanner, Solving Ordinary Differential Equations I, section II.10.

use super::{Derivative, State, Trial};
use crate::Result;

const STAGES: usize = 12;
/// Components are combined this many at a time, in registers.
const LANES: usize = 4;

#[rustfmt::skip]
const TIMES: [f64; STAGES] = [
    0.0, 0.05260015195876773, 0.0789002279381516, 0.1183503419072274, 0.2816496580927726,
    0.3333333333333333, 0.25, 0.3076923076923077, 0.6512820512820513, 0.6, 0.8571428571428571,
    1.0,
];
#[rustfmt::skip]
const COUPLING: [&[f64]; STAGES] = [
    &[],
    &[0.05260015195876773],
    &[0.0197250569845379, 0.0591751709536137],
    &[0.02958758547680685, 0.0, 0.08876275643042054],
    &[0.2413651341592667, 0.0, -0.8845494793282861, 0.924834003261792],
    &[0.037037037037037035, 0.0, 0.0, 0.17082860872947386, 0.12546768756682242],
    &[0.037109375, 0.0, 0.0, 0.17025221101954405, 0.06021653898045596, -0.017578125],
    &[0.03709200011850479, 0.0, 0.0, 0.17038392571223998, 0.10726203044637328,
      -0.015319437748624402, 0.008273789163814023],
    &[0.6241109587160757, 0.0, 0.0, -3.3608926294469414, -0.868219346841726, 27.59209969944671,
      20.154067550477894, -43.48988418106996],
    &[0.47766253643826434, 0.0, 0.0, -2.4881146199716677, -0.590290826836843,
      21.230051448181193, 15.279233632882423, -33.28821096898486, -0.020331201708508627],
    &[-0.9371424300859873, 0.0, 0.0, 5.186372428844064, 1.0914373489967295, -8.149787010746927,
      -18.52006565999696, 22.739487099350505, 2.4936055526796523, -3.0467644718982196],
    &[2.273310147516538, 0.0, 0.0, -10.53449546673725, -2.0008720582248625, -17.9589318631188,
      27.94888452941996, -2.8589982771350235, -8.87285693353063, 12.360567175794303,
      0.6433927460157636],
];
#[rustfmt::skip]
const WEIGHTS: [f64; STAGES] = [
    0.054293734116568765, 0.0, 0.0, 0.0, 0.0, 4.450312892752409, 1.8915178993145003,
    -5.801203960010585, 0.3111643669578199, -0.1521609496625161, 0.20136540080403034,
    0.04471061572777259,
];
#[rustfmt::skip]
const FIFTH: [f64; STAGES] = [
    0.01312004499419488, 0.0, 0.0, 0.0, 0.0, -1.2251564463762044, -0.4957589496572502,
    1.6643771824549864, -0.35032884874997366, 0.3341791187130175, 0.08192320648511571,
    -0.022355307863886294,
];
#[rustfmt::skip]
const THIRD: [f64; STAGES] = [
    -0.18980075407240762, 0.0, 0.0, 0.0, 0.0, 4.450312892752409, 1.8915178993145003,
    -5.801203960010585, -0.4226823213237919, -0.1521609496625161, 0.20136540080403034,
    0.02265179219836082,
];

pub struct Explicit {
    /// For each group of components, the slope at each stage.
    slopes: Vec<[[f64; LANES]; STAGES]>,
    /// The state at a stage and its slope, padded to whole groups.
    point: Vec<[f64; LANES]>,
    slope: Vec<[f64; LANES]>,
}

#[inline(always)]
fn combine(weights: &[f64], slopes: &[[f64; LANES]; STAGES]) -> [f64; LANES] {
    let terms = weights.iter().zip(slopes).filter(|(weight, _)| **weight != 0.0);
    terms.fold([0.0; LANES], |sum, (weight, k)| std::array::from_fn(|i| sum[i] + weight * k[i]))
}

impl Explicit {
    pub const ORDER: f64 = 8.0;

    pub fn new(len: usize) -> Self {
        let groups = len.div_ceil(LANES);
        let padded = vec![[0.0; LANES]; groups];
        Self { slopes: vec![Default::default(); groups], point: padded.clone(), slope: padded }
    }

    #[inline(always)]
    fn stage<const S: usize>(&mut self, f: &mut impl Derivative, state: &State, h: f64) -> Result<()> {
        let len = state.y.len();
        if S == 0 {
            self.slope.as_flattened_mut()[..len].copy_from_slice(&state.slope);
        } else {
            let groups = self.point.iter_mut().zip(&self.slopes).zip(state.y.chunks(LANES));
            for ((point, slopes), y) in groups {
                let change = combine(COUPLING[S], slopes);
                *point = std::array::from_fn(|i| y.get(i).map_or(0.0, |y| y + h * change[i]));
            }
            let (point, slope) = (self.point.as_flattened(), self.slope.as_flattened_mut());
            f(state.time_after(TIMES[S] * h), &point[..len], &mut slope[..len])?;
        }
        self.slopes.iter_mut().zip(&self.slope).for_each(|(slopes, slope)| slopes[S] = *slope);
        Ok(())
    }

    pub fn step(&mut self, f: &mut impl Derivative, state: &State, h: f64, trial: &mut Trial) -> Result<()> {
        // Spelt out, so that each stage is compiled with its own coefficients.
        macro_rules! stages {
            ($($stage:literal)*) => { $(self.stage::<$stage>(f, state, h)?;)* };
        }
        stages!(0 1 2 3 4 5 6 7 8 9 10 11);
        for (group, slopes) in self.slopes.iter().enumerate() {
            let (change, fifth, third) = (combine(&WEIGHTS, slopes), combine(&FIFTH, slopes), combine(&THIRD, slopes));
            for (lane, i) in (group * LANES..state.y.len()).take(LANES).enumerate() {
                trial.y[i] = state.y[i] + h * change[lane];
                trial.error[i] = match fifth[lane] {
                    0.0 => 0.0,
                    fifth => (h * fifth).abs() / (1.0 + (0.1 * third[lane] / fifth).powi(2)).sqrt(),
                };
            }
        }
        Ok(())
    }
}
