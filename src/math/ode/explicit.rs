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
    /// The state at the start and at a stage, padded to whole groups of components.
    start: Vec<Group>,
    point: Vec<Group>,
    /// The slope at each stage in turn.
    slopes: Vec<Group>,
}

type Group = [f64; LANES];

/// Runs `$body` for each stage, spelt out so that each is compiled with its own coefficients.
macro_rules! each_stage {
    ($stage:ident => $body:expr) => { each_stage!($stage => $body; 0 1 2 3 4 5 6 7 8 9 10 11) };
    ($stage:ident => $body:expr; $($index:literal)*) => { $({ let $stage: usize = $index; $body; })* };
}

impl Explicit {
    pub const ORDER: f64 = 8.0;

    pub fn new(len: usize) -> Self {
        let padded = vec![[0.0; LANES]; len.div_ceil(LANES)];
        Self { slopes: padded.repeat(STAGES), start: padded.clone(), point: padded }
    }

    #[inline(always)]
    fn combine(&self, weights: &[f64], group: usize) -> Group {
        let mut sum = [0.0; LANES];
        each_stage!(stage => if let Some(&weight) = weights.get(stage) && weight != 0.0 {
            let k = self.slopes[stage * self.start.len() + group];
            sum = [sum[0] + weight * k[0], sum[1] + weight * k[1], sum[2] + weight * k[2], sum[3] + weight * k[3]];
        });
        sum
    }

    pub fn step(
        &mut self,
        f: &mut impl Derivative,
        state: &State,
        h: f64,
        trial: &mut Trial,
    ) -> Result<()> {
        let (len, groups) = (state.y.len(), self.start.len());
        self.start.as_flattened_mut()[..len].copy_from_slice(&state.y);
        self.slopes.as_flattened_mut()[..len].copy_from_slice(&state.slope);
        each_stage!(stage => if stage > 0 {
            for group in 0..groups {
                let (y, k) = (self.start[group], self.combine(COUPLING[stage], group));
                self.point[group] = [y[0] + h * k[0], y[1] + h * k[1], y[2] + h * k[2], y[3] + h * k[3]];
            }
            let slope = &mut self.slopes[stage * groups..].as_flattened_mut()[..len];
            f(state.time_after(TIMES[stage] * h), &self.point.as_flattened()[..len], slope)?;
        });
        for group in 0..groups {
            let change = self.combine(&WEIGHTS, group);
            let (fifth, third) = (self.combine(&FIFTH, group), self.combine(&THIRD, group));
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
