//! One-sided power spectral densities: LISA's, and those from tables.

use std::f64::consts::TAU;

use crate::Result;
use crate::error::invalid;
use crate::graph::{Expr, Value};

const LIGHT: f64 = 299_792_458.0;

/// The noise of LISA's A and E channels, in second-generation TDI and fractional frequency.
#[derive(Clone, Copy)]
pub enum Lisa {
    /// Acceleration of the test masses, in m s⁻² Hz^−½.
    TestMass,
    /// Displacement noise of the optical metrology, in m Hz^−½.
    Metrology,
}

impl Lisa {
    pub const ARM: f64 = 2.5e9;

    pub fn usual_amplitude(self) -> f64 {
        match self {
            Self::TestMass => 3e-15,
            Self::Metrology => 15e-12,
        }
    }

    pub fn density(self, frequency: &Value, amplitude: f64, arm: f64) -> Result<Value> {
        Value::map(&[frequency], |f| {
            let (f, x) = (f[0], f[0] * (TAU * arm / LIGHT));
            let (sine, cosine) = (x.sin(), x.cos());
            // 16 sin²x sin²2x
            let transfer = 64.0 * (sine.square() * cosine).square();
            let own: Expr = match self {
                Self::TestMass => {
                    let level = 8.0 * (amplitude / (TAU * LIGHT)).powi(2);
                    let inverse = 1.0 / f.square();
                    level
                        * (1.0 + cosine + cosine.square())
                        * inverse
                        * (1.0 + 16e-8 * inverse)
                        * (1.0 + (f * 125.0).square().square())
                }
                Self::Metrology => {
                    let level = 2.0 * (amplitude * TAU / LIGHT).powi(2);
                    level * (2.0 + cosine) * (f.square() + 16e-12 / f.square())
                }
            };
            transfer * own
        })
    }
}

/// A tabulated density at `wanted`: a power law between positive rows, and otherwise a line.
/// Beyond the table it keeps the value at that end, but the table must cover `band`.
pub fn interpolate(
    frequencies: &[f64],
    densities: &[f64],
    wanted: &[f64],
    band: [f64; 2],
) -> Result<Vec<f64>> {
    if frequencies.len() < 2 || !frequencies.windows(2).all(|pair| pair[0] < pair[1]) {
        invalid!("a table of a PSD needs at least two frequencies, in increasing order");
    } else if let Some(x) = densities.iter().find(|x| !(**x >= 0.0 && x.is_finite())) {
        invalid!("a PSD must be finite and not negative, but the table has {x}");
    }
    let (first, last) = (frequencies[0], frequencies[frequencies.len() - 1]);
    if first > band[0] * (1.0 + 1e-9) || last < band[1] * (1.0 - 1e-9) {
        invalid!(
            "the table of a PSD covers {first} to {last} Hz, but the band runs from {} to {} Hz\n\
             Narrow the `band`, or extend the table.",
            band[0],
            band[1]
        );
    }
    let at = |&f: &f64| {
        let f = f.clamp(first, last);
        let i = frequencies.partition_point(|&known| known <= f).clamp(1, frequencies.len() - 1);
        let ([f0, f1], [s0, s1]) =
            ([frequencies[i - 1], frequencies[i]], [densities[i - 1], densities[i]]);
        if f0 > 0.0 && s0 > 0.0 && s1 > 0.0 {
            s0 * (s1 / s0).powf((f / f0).ln() / (f1 / f0).ln())
        } else {
            s0 + (s1 - s0) * (f - f0) / (f1 - f0)
        }
    };
    Ok(wanted.iter().map(at).collect())
}
