//! Covers points with ellipsoids of small total volume, by cutting them in two again and again
//! (after Feroz, Hobson and Bridges 2009, MNRAS 398, 1601). The tree is grown in full and then
//! pruned, because the first cuts of a ring or a lattice gain nothing.

use nalgebra::DMatrix;

use super::ellipsoid::{Ellipsoid, dot};
use crate::math::special::ln_add_exp;

/// A cut must save this much ln volume, which offsets choosing it on the same points.
const LEAST_SAVING: f64 = 0.15;

pub struct Cover {
    pub ellipsoids: Vec<Ellipsoid>,
    pub log_volume: f64,
    /// Centres of groups too small to fit, which may be all that is seen of a mode.
    strays: Vec<Vec<f64>>,
}

/// Covers the rows of `points`, if there are enough. A part is not cut further once its volume is
/// within its share of exp(`log_enough`).
pub fn cover(points: &DMatrix<f64>, log_enough: f64) -> Option<Cover> {
    /// The volume given to a stray, in points.
    const ROOM: usize = 12;
    let mut cover = grow(points, log_enough - (points.nrows() as f64).ln())?;
    let mut ball = vec![0.0; points.ncols()];
    let fitted = cover.ellipsoids.len();
    for centre in std::mem::take(&mut cover.strays) {
        let (nearest, _) = nearest(&cover.ellipsoids[..fitted], &centre, &mut ball);
        cover.ellipsoids.push(cover.ellipsoids[nearest].moved(centre, ROOM));
    }
    cover.log_volume = cover.ellipsoids.iter().map(|e| e.log_volume).reduce(ln_add_exp)?;
    Some(cover)
}

/// The ellipsoid that would reach `position` first if all grew alike, and the square of that growth.
pub fn nearest(ellipsoids: &[Ellipsoid], position: &[f64], ball: &mut [f64]) -> (usize, f64) {
    let mut best = (0, f64::INFINITY);
    for (index, ellipsoid) in ellipsoids.iter().enumerate() {
        let square = ellipsoid.to_ball(position, ball, best.1);
        if square < best.1 {
            best = (index, square);
        }
    }
    best
}

/// `log_room` is the volume that each point may take up.
fn grow(points: &DMatrix<f64>, log_room: f64) -> Option<Cover> {
    let whole = Ellipsoid::fit(points)?;
    let log_volume = whole.log_volume;
    if log_volume > log_room + (points.nrows() as f64).ln()
        && let Some(parts) = divide(points, log_room)
        && parts.log_volume + LEAST_SAVING < log_volume
    {
        return Some(parts);
    }
    Some(Cover { ellipsoids: vec![whole], log_volume, strays: Vec::new() })
}

fn divide(points: &DMatrix<f64>, log_room: f64) -> Option<Cover> {
    let (count, dimension) = points.shape();
    if count < 2 * Ellipsoid::FEWEST_POINTS {
        return None;
    }
    let (cut, projection) = best_cut(points)?;
    let is_gap = cut.gain > 0.2 + 4.0 / count as f64;
    if !is_gap && count < 5 * (dimension + 1) {
        return None;
    }
    // The rows below the cut fill `order` from the front and the rest from the back, with no branch.
    let mut order = vec![0; count];
    let mut below = 0;
    for (row, &place) in projection.iter().enumerate() {
        order[below] = row;
        order[count - 1 - (row - below)] = row;
        below += usize::from(place < cut.at);
    }
    let (low, high) = order.split_at(below);
    let (few, many) = if low.len() < high.len() { (low, high) } else { (high, low) };
    if few.is_empty() || (!is_gap && few.len() < Ellipsoid::FEWEST_POINTS.max(count / 16)) {
        return None;
    }
    let mut cover = grow(&points.select_rows(many), log_room)?;
    let few = points.select_rows(few);
    if let Some(other) = grow(&few, log_room) {
        cover.log_volume = ln_add_exp(cover.log_volume, other.log_volume);
        cover.ellipsoids.extend(other.ellipsoids);
        cover.strays.extend(other.strays);
    } else {
        cover.log_volume += 8.0 * few.nrows() as f64 / count as f64;
        cover.strays.extend(few.row_iter().map(|row| row.iter().copied().collect()));
    }
    Some(cover)
}

struct Cut {
    at: f64,
    /// In nats for each point, of two normals over one. It is zero for a uniform line.
    gain: f64,
    /// The gain, with a preference for even halves.
    score: f64,
}

/// The best cut across a coordinate or the principal axis, with the points' places along it.
/// None of these depends on the scales of the coordinates.
fn best_cut(points: &DMatrix<f64>) -> Option<(Cut, Vec<f64>)> {
    let principal = (points.ncols() > 1).then(|| principal_projection(points));
    let lines = points.as_slice().chunks_exact(points.nrows()).chain(principal.as_deref());
    let cuts = lines.filter_map(|line| Some((cut_line(line)?, line)));
    cuts.max_by(|a, b| a.0.score.total_cmp(&b.0.score)).map(|(cut, line)| (cut, line.to_vec()))
}

/// Cuts a histogram where two means fit best or at its widest gap, whichever has the less error
/// in the sense of Kittler and Illingworth (1986, Pattern Recognition 19, 41).
fn cut_line(line: &[f64]) -> Option<Cut> {
    const BINS: usize = 20;
    let (low, high) = line.iter().fold((line[0], line[0]), |(low, high), &x| {
        (if x < low { x } else { low }, if x > high { x } else { high })
    });
    let scale = BINS as f64 / (high - low);
    if !scale.is_finite() {
        return None;
    }
    let mut counts = [0_u32; BINS];
    for x in line {
        counts[(((x - low) * scale) as u32 as usize).min(BINS - 1)] += 1;
    }
    let add = |[number, sum, squares]: [f64; 3], bin: usize| {
        let (count, x) = (f64::from(counts[bin]), bin as f64);
        [number + count, sum + count * x, squares + count * x * x]
    };
    let cost = |[number, sum, squares]: [f64; 3]| {
        let variance = squares / number - (sum / number).powi(2) + 1.0 / 12.0;
        0.5 * number * (variance / (number * number)).ln()
    };
    let mut lefts = [[0.0; 3]; BINS];
    let mut all = [0.0; 3];
    for (bin, left) in lefts.iter_mut().enumerate() {
        all = add(all, bin);
        *left = all;
    }
    let (mut means, mut gap, mut empty) = ((0, 0.0), (0, 0), 0);
    for (bin, &[number, sum, _]) in lefts[..BINS - 1].iter().enumerate() {
        let between = (sum * all[0] - number * all[1]).powi(2) / (number * (all[0] - number));
        means = if between > means.1 { (bin, between) } else { means };
        empty = if counts[bin] == 0 { empty + 1 } else { 0 };
        gap = if empty > gap.1 { (bin, empty) } else { gap };
    }
    let whole = cost(all);
    let cut_after = |bin: usize| {
        let left = lefts[bin];
        let right = std::array::from_fn(|moment| all[moment] - left[moment]);
        let gain = (whole - cost(left) - cost(right)) / all[0];
        let evenness = 4.0 * left[0] * right[0] / (all[0] * all[0]);
        Cut { at: low + (bin + 1) as f64 / scale, gain, score: gain + 0.3 * evenness }
    };
    let bins = std::iter::once(means.0).chain((gap.1 > 0).then_some(gap.0));
    bins.map(cut_after).max_by(|a, b| a.score.total_cmp(&b.score))
}

/// The first principal component of the standardised points, by power iteration.
fn principal_projection(points: &DMatrix<f64>) -> Vec<f64> {
    let count = points.nrows();
    let columns = standardised(points);
    let columns = || columns.as_slice().chunks_exact(count);
    let mut weights: Vec<f64> = columns().map(|column| column[0]).collect();
    let mut projection = vec![0.0; count];
    for round in 0..4 {
        if round > 0 {
            weights.iter_mut().zip(columns()).for_each(|(w, column)| *w = dot(column, &projection));
        }
        projection.fill(0.0);
        for (weight, column) in weights.iter().zip(columns()) {
            projection.iter_mut().zip(column).for_each(|(y, x)| *y += weight * x);
        }
    }
    projection
}

/// Each column centred and of unit length, or zero if it is constant. There must be a row.
pub fn standardised(points: &DMatrix<f64>) -> DMatrix<f64> {
    let mut columns = points.clone();
    for column in columns.as_mut_slice().chunks_exact_mut(points.nrows()) {
        let first = column[0];
        let mean = column.iter().map(|x| x - first).sum::<f64>() / column.len() as f64;
        column.iter_mut().for_each(|x| *x = *x - first - mean);
        let scale = dot(column, column).max(f64::MIN_POSITIVE).sqrt().recip();
        column.iter_mut().for_each(|x| *x *= scale);
    }
    columns
}
