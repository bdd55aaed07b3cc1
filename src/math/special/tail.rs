//! What the incomplete gamma and beta functions share: a tail probability, and its expansion for
//! large shapes.

use super::ln_1m_exp;
use super::normal::{normal_cdf, normal_density};

/// Near the centre, continued fractions need a number of terms that grows with the shape. From
/// this shape up, [`Tail::near_centre`] replaces them …
pub const LARGE_SHAPE: f64 = 100.0;
/// … up to this deviance, which is five standard deviations.
pub const CENTRAL_DEVIANCE: f64 = 12.5;

/// The logarithm of whichever tail could be computed with relative accuracy.
#[derive(Clone, Copy)]
pub enum Tail {
    Lower(f64),
    Upper(f64),
}

impl Tail {
    pub fn ln_lower(self) -> f64 {
        match self {
            Self::Lower(ln_tail) => ln_tail,
            Self::Upper(ln_tail) => ln_1m_exp(ln_tail),
        }
    }

    /// The same tail for the negated variable.
    pub fn mirrored(self) -> Self {
        match self {
            Self::Lower(ln_tail) => Self::Upper(ln_tail),
            Self::Upper(ln_tail) => Self::Lower(ln_tail),
        }
    }

    /// The lower tail by a uniform expansion in the manner of Temme (1979, 1982).
    ///
    /// Let v be the standardised variable, whose support ends at −1/`left` and 1/`right`, and w the
    /// signed root of twice its deviance. The density of w is exp(`ln_scale`) φ(w) w/v, and
    /// v dv/dw = w (1 + `left` v)(1 − `right` v). That equation gives the power series of w/v,
    /// which is integrated against φ term by term.
    pub fn near_centre(deviance: f64, left: f64, right: f64, ln_scale: f64) -> Self {
        const TERMS: usize = 22;
        let distance = (2.0 * deviance).sqrt();
        // Coefficients of v/w, its square and its inverse, in powers of w.
        let (mut ratio, mut square, mut inverse) = ([1.0; TERMS], [1.0; TERMS], [1.0; TERMS]);
        // The last two integrals of wⁿ φ(w) up to −distance, and wⁿ φ(w) there.
        let mut edge = normal_density(distance);
        let (mut earlier, mut moment) = (0.0, normal_cdf(-distance));
        let mut sum = moment;
        for n in 1..TERMS {
            let quadratic = if n > 1 { left * right * square[n - 2] } else { 0.0 };
            square[n] = ((left - right) * ratio[n - 1] - quadratic) * 2.0 / (n + 2) as f64;
            ratio[n] = 0.5 * (square[n] - (1..n).map(|k| ratio[k] * ratio[n - k]).sum::<f64>());
            inverse[n] = -(0..n).map(|k| inverse[k] * ratio[n - k]).sum::<f64>();
            (earlier, moment) = (moment, (n - 1) as f64 * earlier - edge);
            edge *= -distance;
            sum += inverse[n] * moment;
        }
        Self::Lower(ln_scale + sum.ln())
    }
}
