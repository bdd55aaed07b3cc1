//! Round values along an axis, with labels that are short and do not touch.

use super::scale::Scale;
use super::text::{self, SMALL, power_of_ten, typeset};
use crate::math::rounding::{decimal, without_trailing_zeros};

/// Positions are fractions of the axis.
#[derive(Clone, Debug, Default)]
pub struct Ticks {
    pub major: Vec<(f64, String)>,
    pub minor: Vec<f64>,
    /// The factor and offset taken out of the labels, such as `×10⁻³ + 1126259462.4`.
    pub note: Option<String>,
}

/// The space that an axis offers its labels.
#[derive(Clone, Copy)]
pub struct Room {
    pub length: f64,
    pub horizontal: bool,
    /// Of the label with the most lines.
    pub height: f64,
    /// How far a label may reach past either end.
    pub overhang: f64,
    /// Only integers deserve a tick.
    pub whole: bool,
}

impl Room {
    /// Half the length of axis that a label covers.
    pub fn half(&self, label: &str) -> f64 {
        if self.horizontal { text::width(label, SMALL) / 2.0 } else { self.height / 2.0 }
    }

    /// The least distance between ticks that does not look crowded.
    fn spacing(&self) -> f64 {
        (self.length / 9.0).clamp(17.0, 45.0)
    }

    fn apart(&self, a: &(f64, String), b: &(f64, String)) -> bool {
        (a.0 - b.0).abs() * self.length
            >= self.half(&a.1) + self.half(&b.1) + if self.horizontal { 5.0 } else { 2.0 }
    }

    /// The first of ever coarser candidates whose labels keep apart.
    fn choose(&self, candidates: impl Iterator<Item = Ticks>) -> Ticks {
        let mut finer: Option<Ticks> = None;
        for mut ticks in candidates {
            for (at, label) in &mut ticks.major {
                if at.min(1.0 - *at) * self.length + self.overhang < self.half(label) {
                    label.clear();
                }
            }
            if ticks.major.iter().filter(|tick| !tick.1.is_empty()).count() < 2 && finer.is_some() {
                break;
            }
            if ticks.fit(self) {
                return ticks;
            }
            finer = Some(ticks);
        }
        // One label gives no sense of scale, so finer ticks with some labels missing are better.
        let mut ticks = finer.unwrap_or_default();
        let mut last: Option<(f64, String)> = None;
        for tick in ticks.major.iter_mut().filter(|tick| !tick.1.is_empty()) {
            match &last {
                Some(last) if !self.apart(last, tick) => tick.1.clear(),
                _ => last = Some(tick.clone()),
            }
        }
        ticks
    }
}

impl Ticks {
    pub fn new(scale: &Scale, room: &Room) -> Self {
        let (low, high) = scale.range();
        if scale.log && high / low >= 8.0 {
            return logarithmic(scale, room);
        }
        let intervals = (room.length / room.spacing()).max(6.0);
        let least =
            ((high / intervals - low / intervals).max(5e-324)).max(f64::from(u8::from(room.whole)));
        room.choose(steps(least).take(6).map(|step| linear(scale, step, room.whole)))
    }

    /// Those of a user's own ticks that lie on the axis.
    pub fn named(scale: &Scale, named: &[(f64, String)]) -> Self {
        let placed = named.iter().map(|(at, label)| (scale.fraction(*at), label.clone()));
        let mut major = Vec::from_iter(placed.filter(|tick| on_axis(tick.0)));
        major.sort_by(|a, b| a.0.total_cmp(&b.0));
        Self { major, ..Self::default() }
    }

    pub fn fit(&self, room: &Room) -> bool {
        let labelled = Vec::from_iter(self.major.iter().filter(|tick| !tick.1.is_empty()));
        labelled.windows(2).all(|pair| room.apart(pair[0], pair[1]))
    }

    pub fn widest(&self) -> f64 {
        self.major.iter().map(|tick| text::width(&tick.1, SMALL)).fold(0.0, f64::max)
    }
}

/// `units` × 10^`place`, correctly rounded.
pub fn number(units: i128, place: i32) -> f64 {
    format!("{units}e{place}").parse().expect("two integers make a number")
}

/// Steps of 1, 2 or 5 times a power of ten, from `least` upwards, as units and their place.
pub fn steps(least: f64) -> impl Iterator<Item = (i128, i32)> {
    (least.log10().floor() as i32..)
        .flat_map(|place| [1, 2, 5].map(|units| (units, place)))
        .skip_while(move |&(units, place)| number(units, place) < least * (1.0 - 1e-9))
}

/// The multiples of a step that lie on the axis, as units of the step's place and as fractions.
pub fn multiples(scale: &Scale, (step, place): (i128, i32)) -> Vec<(i128, f64)> {
    let (low, high) = scale.range();
    let size = number(step, place).max(5e-324);
    let counts = (low / size).floor() as i128..=(high / size).ceil() as i128;
    let placed = counts.map(|count| (count * step, scale.fraction(number(count * step, place))));
    placed.filter(|tick| on_axis(tick.1)).collect()
}

fn on_axis(fraction: f64) -> bool {
    (-1e-9..=1.0 + 1e-9).contains(&fraction)
}

/// Labels are made from integers, so that no rounding error shows in them.
fn linear(scale: &Scale, (step, place): (i128, i32), whole: bool) -> Ticks {
    let ticks = multiples(scale, (step, place));
    let units = || ticks.iter().map(|tick| tick.0);
    let roundness =
        |&units: &i128| (1..20).take_while(|&zeros| units % 10i128.pow(zeros) == 0).count();
    let long = units().any(|units| units.abs() >= 100_000);
    let offset = units().rev().max_by_key(roundness).filter(|_| long).unwrap_or(0);
    let largest = units().map(|units| (units - offset).abs()).max().unwrap_or(0);
    let leading = largest.checked_ilog10().map_or(0, |digits| digits as i32 + place);
    let exponent = if (-2..5).contains(&leading) { 0 } else { leading };

    let mut note = Vec::new();
    if exponent != 0 {
        note.push(format!("×{}", power_of_ten(exponent)));
    }
    if offset != 0 {
        let size = number(offset.abs(), place);
        let size =
            if (1e-4..1e12).contains(&size) { size.to_string() } else { format!("{size:e}") };
        note.push(format!("{} {}", if offset < 0 { '−' } else { '+' }, typeset(&size)));
    }
    let label = |units| {
        if largest == 0 { "0".into() } else { typeset(&decimal(units - offset, place - exponent)) }
    };
    let finer = if step == 5 { (1, place) } else { (if step == 2 { 5 } else { 2 }, place - 1) };
    let minor = if whole && finer.1 < 0 { Vec::new() } else { multiples(scale, finer) };
    Ticks {
        major: ticks.iter().map(|&(units, at)| (at, label(units))).collect(),
        minor: minor.into_iter().map(|tick| tick.1).collect(),
        note: (!note.is_empty()).then(|| note.join(" ")),
    }
}

fn logarithmic(scale: &Scale, room: &Room) -> Ticks {
    let (low, high) = (scale.range().0.log10(), scale.range().1.log10());
    let decade = room.length / (high - low);
    let values = |digits: &'static [i128], stride: i32| {
        (low.floor() as i32..=high.ceil() as i32)
            .filter(move |power| power % stride == 0)
            .flat_map(move |power| digits.iter().map(move |&digit| (digit, power)))
            .map(|(digit, power)| (digit, power, scale.fraction(number(digit, power))))
            .filter(|value| on_axis(value.2))
    };
    let label = |digit, power| match digit {
        _ if low >= -3.5 && high < 4.5 => without_trailing_zeros(decimal(digit, power)),
        1 => power_of_ten(power),
        _ => format!("{digit}×{}", power_of_ten(power)),
    };
    let candidate = |(digits, stride): (&'static [i128], i32)| {
        let minor = match decade {
            20.0.. if stride == 1 => values(&[1, 2, 3, 4, 5, 6, 7, 8, 9], 1),
            3.0.. => values(&[1], 1),
            _ => values(&[1], stride),
        };
        Ticks {
            major: values(digits, stride)
                .map(|(digit, power, at)| (at, label(digit, power)))
                .collect(),
            minor: minor.map(|value| value.2).collect(),
            note: None,
        }
    };
    let within = (high - low < 2.0).then_some((&[1, 2, 5][..], 1));
    let least = (room.spacing().min(25.0) / decade).min((high - low) / 5.0).max(1.0);
    let strides =
        steps(least).take(6).map(|(units, place)| (&[1][..], number(units, place) as i32));
    room.choose(within.into_iter().chain(strides).map(candidate))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(low: f64, high: f64, log: bool) -> String {
        let room =
            Room { length: 200.0, horizontal: true, height: SMALL, overhang: 30.0, whole: false };
        let ticks = Ticks::new(&Scale::new((low, high), log), &room);
        ticks.major.into_iter().map(|tick| tick.1).chain(ticks.note).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn linear_labels_stay_short() {
        assert_eq!(labels(0.0, 0.3, false), "0.00 0.05 0.10 0.15 0.20 0.25 0.30");
        assert_eq!(labels(-2e-21, 3e-21, false), "−2 −1 0 1 2 3 ×10⁻²¹");
        assert_eq!(
            labels(1126259462.3989, 1126259462.4011, false),
            "−1.0 −0.5 0.0 0.5 1.0 ×10⁻³ + 1126259462.4"
        );
        assert_eq!(labels(-1e308, 1e308, false), "−1.0 −0.5 0.0 0.5 1.0 ×10³⁰⁸");
    }

    #[test]
    fn logarithmic_labels_suit_the_span() {
        assert_eq!(labels(1.0, 3.2, true), "1.0 1.5 2.0 2.5 3.0");
        assert_eq!(labels(0.1, 5.0, true), "0.1 0.2 0.5 1 2 5");
        assert_eq!(labels(1e-30, 1e10, true), "10⁻³⁰ 10⁻²⁰ 10⁻¹⁰ 10⁰ 10¹⁰");
    }
}
