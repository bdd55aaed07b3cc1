use nalgebra::DMatrix;

use super::chart::Chart;
use super::region::Region;
use super::walk::Frames;
use super::*;
use crate::inference::nested::tests::problem;
use crate::math::random::stream;

const SQUARES: [([f64; 2], f64); 2] = [([0.3, 0.3], 0.1), ([0.7, 0.6], 0.05)];

/// Positive in two squares, of which the second has a fifth of the area.
fn squares(u: &[f64]) -> f64 {
    let depth = |&([x, y], half): &([f64; 2], f64)| half - (u[0] - x).abs().max((u[1] - y).abs());
    SQUARES.iter().map(depth).fold(f64::MIN, f64::max)
}

fn exact_draws(count: usize, rng: &mut Stream) -> Vec<Point> {
    let positions = std::iter::repeat_with(|| vec![uniform(rng), uniform(rng)]);
    let points = positions.map(|position| Point { value: squares(&position), position });
    points.filter(|point| point.value > 0.0).take(count).collect()
}

/// Checks the shares of three parts, each to four binomial errors.
fn assert_uniform(points: &[Point]) {
    let count = points.len() as f64;
    let check = |expected: f64, is_in: fn(&Point) -> bool| {
        let share = points.iter().filter(|point| is_in(point)).count() as f64 / count;
        let error = (expected * (1.0 - expected) / count).sqrt();
        assert!((share - expected).abs() < 4.0 * error, "{share} is not {expected}");
    };
    assert!(
        points.iter().all(|point| point.value > 0.0 && point.value == squares(&point.position))
    );
    check(0.2, |point| point.position[0] > 0.5);
    check(0.2, |point| point.position[0] < 0.25);
    check(0.2, |point| point.value > 0.05);
}

#[test]
fn draws_are_uniform_with_no_hint_of_the_volume() {
    let (function, monitor) = (problem(2, squares), Monitor::default());
    let mut sampler = Sampler::new(&function, 0, &monitor);
    let contour = Contour { threshold: 0.0, log_volume: f64::NEG_INFINITY };
    let mut born = Vec::new();
    sampler.draw(contour, &exact_draws(15_000, &mut stream(1, 0)), &[], 5000, &mut born).unwrap();
    assert_eq!(born.len(), 5000);
    assert_uniform(&born);
    assert!(sampler.calls() < 3 * 5000);
}

/// As a look-alike prior needs: levels that move from the median to the foot of a function.
#[test]
fn halving_downwards_measures_volumes() {
    const HALF: usize = 1000;
    const LEVELS: usize = 20;
    let (function, monitor) = (problem(5, |u| -u.iter().sum::<f64>()), Monitor::default());
    let mut sampler = Sampler::new(&function, 0, &monitor);
    let mut live = Vec::new();
    sampler.scatter(2 * HALF, &mut live, &mut 0).unwrap();
    let mut contour = Contour { threshold: f64::NEG_INFINITY, log_volume: 0.0 };
    for _ in 0..LEVELS {
        live.sort_by(|a, b| a.value.total_cmp(&b.value));
        contour.threshold = live.drain(..HALF).next_back().unwrap().value;
        contour.log_volume -= 2_f64.ln();
        for _ in 0..4 {
            let mut born = Vec::new();
            sampler.draw(contour, &live, &[], HALF / 4, &mut born).unwrap();
            live.extend(born);
        }
    }
    // The corner where five coordinates sum to less than s ≤ 1 has volume s⁵/5!.
    let exact = 5.0 * (-contour.threshold).ln() - 120_f64.ln();
    let error = (LEVELS as f64 / (2 * HALF) as f64).sqrt();
    assert!((contour.log_volume - exact).abs() < 4.0 * error, "{exact}");
    assert_eq!(sampler.doubt(), None);
}

#[test]
fn unfit_live_points_are_refused() {
    let (function, monitor) = (problem(2, squares), Monitor::default());
    let mut sampler = Sampler::new(&function, 0, &monitor);
    let contour = Contour { threshold: 0.0, log_volume: 0.0 };
    let point = |size: usize, value: f64| vec![Point { position: vec![0.3; size], value }];
    for live in [Vec::new(), point(2, 0.0), point(3, 0.1)] {
        assert!(sampler.draw(contour, &live, &[], 1, &mut Vec::new()).is_err());
    }
}

/// The outline is of the wrong sizes and places, and misses part of each square.
#[test]
fn both_methods_keep_points_uniform_with_a_bad_outline() {
    let rng = &mut stream(2, 0);
    let guides = DMatrix::from_fn(200, 2, |row, column| {
        let (centre, _) = SQUARES[row % 2];
        centre[column] + [0.12, 0.07][row % 2] * (uniform(rng) - 0.3)
    });
    let region = Region::fit(guides, -5.0);
    assert!(region.ellipsoids.len() >= 2);
    let (chart, frames) = (Chart::new(&[false; 2], &[]), Frames::new(&region));
    let place = |point: Point| Placed {
        reach: region.reach(&point.position, &mut region.scratch()),
        point,
    };
    let parents: Vec<Placed> = exact_draws(20_000, rng).into_iter().map(place).collect();
    // A core sized on the nearer parents leaves about half of them in the fringe.
    let nearer: Vec<Placed> = parents.iter().filter(|parent| parent.reach < 0.0).cloned().collect();
    let (function, monitor) = (problem(2, squares), Monitor::default());
    for allowance in [f64::INFINITY, 0.0] {
        let plan = Plan {
            bound: Bound::new(&region, &nearer, 3.0, 1.0),
            allowance,
            walk: Walk { region: &region, chart: &chart, frames: &frames },
            sweeps: 4,
            caution: Caution::new(2, true),
        };
        let mut workers = Workers::new(&function, 3, &monitor);
        let (groups, outcome) =
            workers.share(parents.len(), 1.0, |items, probe, rng, born: &mut Vec<Point>| {
                let (constraint, scratch) =
                    (&mut Constraint::new(probe, &chart, 0.0), &mut region.scratch());
                for parent in &parents[items] {
                    born.push(plan.give_birth(parent, constraint, scratch, rng)?.child.point);
                }
                Ok(())
            });
        outcome.unwrap();
        let born = groups.concat();
        assert_uniform(&born);
        let has_hopped = |(parent, child): &(&Placed, &Point)| {
            (parent.point.position[0] > 0.5) != (child.position[0] > 0.5)
        };
        assert!(parents.iter().zip(&born).filter(has_hopped).count() > 1000);
    }
}

#[test]
fn walks_lengthen_until_they_forget_and_are_doubted_if_they_never_do() {
    let rng = &mut stream(4, 0);
    let mut mixing = Mixing::new(2);
    let mut observe = |mixing: &mut Mixing, forgets: bool| {
        let (starts, others) = (exact_draws(300, rng), exact_draws(300, rng));
        let middles = if forgets { &others } else { &starts };
        mixing.observe(&starts.iter().zip(middles).collect::<Vec<_>>());
    };
    (0..5).for_each(|_| observe(&mut mixing, true));
    assert_eq!((mixing.sweeps(), mixing.doubt()), (2, None));
    (0..15).for_each(|_| observe(&mut mixing, false));
    assert!(mixing.sweeps() > 100 && mixing.doubt().is_some());
}
