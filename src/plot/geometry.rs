//! Rectangles and clipping on the page. Lengths are in points, and y runs downwards.

pub type Point = (f64, f64);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rectangle {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

pub fn between(from: Point, to: Point, fraction: f64) -> Point {
    (from.0 + fraction * (to.0 - from.0), from.1 + fraction * (to.1 - from.1))
}

pub fn distance(from: Point, to: Point) -> f64 {
    ((to.0 - from.0).powi(2) + (to.1 - from.1).powi(2)).sqrt()
}

pub fn length(path: &[Point]) -> f64 {
    path.windows(2).map(|pair| distance(pair[0], pair[1])).sum()
}

/// Adds a segment to the last path if it starts where that ends, and as a new path otherwise.
pub fn append(paths: &mut Vec<Vec<Point>>, from: Point, to: Point) {
    match paths.last_mut() {
        Some(path) if path.last() == Some(&from) => path.push(to),
        _ => paths.push(vec![from, to]),
    }
}

impl Rectangle {
    pub fn new((left, top): Point, (width, height): Point) -> Self {
        Self { left, top, right: left + width, bottom: top + height }
    }

    pub fn spanning(a: Point, b: Point) -> Self {
        Self { left: a.0.min(b.0), top: a.1.min(b.1), right: a.0.max(b.0), bottom: a.1.max(b.1) }
    }

    pub fn width(&self) -> f64 {
        self.right - self.left
    }

    pub fn height(&self) -> f64 {
        self.bottom - self.top
    }

    pub fn centre(&self) -> Point {
        (self.left.midpoint(self.right), self.top.midpoint(self.bottom))
    }

    pub fn grown(&self, by: f64) -> Self {
        Self::new(
            (self.left - by, self.top - by),
            (self.width() + 2.0 * by, self.height() + 2.0 * by),
        )
    }

    pub fn outline(&self) -> Vec<Point> {
        let Self { left, top, right, bottom } = *self;
        vec![(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]
    }

    pub fn contains(&self, (x, y): Point) -> bool {
        (self.left..=self.right).contains(&x) && (self.top..=self.bottom).contains(&y)
    }

    pub fn encloses(&self, other: &Self) -> bool {
        self.contains((other.left, other.top)) && self.contains((other.right, other.bottom))
    }

    pub fn overlap(&self, other: &Self) -> Option<Self> {
        let (left, right) = (self.left.max(other.left), self.right.min(other.right));
        let (top, bottom) = (self.top.max(other.top), self.bottom.min(other.bottom));
        (left < right && top < bottom).then_some(Self { left, top, right, bottom })
    }

    /// The part of a segment that lies inside, by Liang and Barsky's method. NaN gives none.
    pub fn clip_segment(&self, from: Point, to: Point) -> Option<(Point, Point)> {
        if self.contains(from) && self.contains(to) {
            return Some((from, to));
        }
        let (mut enter, mut leave) = (0.0f64, 1.0f64);
        for (start, change, low, high) in [
            (from.0, to.0 - from.0, self.left, self.right),
            (from.1, to.1 - from.1, self.top, self.bottom),
        ] {
            if change.is_nan() || (change == 0.0 && !(low..=high).contains(&start)) {
                return None;
            }
            if change != 0.0 {
                let (a, b) = ((low - start) / change, (high - start) / change);
                (enter, leave) = (enter.max(a.min(b)), leave.min(a.max(b)));
            }
        }
        let end = if leave == 1.0 { to } else { between(from, to, leave) };
        (enter < leave).then(|| (between(from, to, enter), end))
    }

    /// The pieces of a path that lie inside. NaN breaks the path.
    pub fn clip_path(&self, path: &[Point]) -> Vec<Vec<Point>> {
        let mut pieces = Vec::new();
        for (from, to) in path.windows(2).filter_map(|pair| self.clip_segment(pair[0], pair[1])) {
            append(&mut pieces, from, to);
        }
        pieces
    }

    /// The pieces of a path that lie outside.
    pub fn cut_from(&self, path: &[Point]) -> Vec<Vec<Point>> {
        let mut pieces = Vec::new();
        for pair in path.windows(2) {
            let (enter, leave) = self.clip_segment(pair[0], pair[1]).unwrap_or((pair[1], pair[1]));
            for (from, to) in [(pair[0], enter), (leave, pair[1])] {
                if from != to {
                    append(&mut pieces, from, to);
                }
            }
        }
        pieces
    }

    /// The part of a polygon that lies inside, by Sutherland and Hodgman's method.
    pub fn clip_polygon(&self, mut ring: Vec<Point>) -> Vec<Point> {
        for side in 0..4 {
            let depth = |(x, y): Point| {
                [x - self.left, self.right - x, y - self.top, self.bottom - y][side]
            };
            let mut kept = Vec::with_capacity(ring.len());
            for (&from, &to) in ring.iter().zip(ring.iter().cycle().skip(1)) {
                let (start, end) = (depth(from), depth(to));
                if start >= 0.0 {
                    kept.push(from);
                }
                if (start >= 0.0) != (end >= 0.0) {
                    kept.push(between(from, to, start / (start - end)));
                }
            }
            ring = kept;
        }
        ring
    }
}

/// Whether a point is inside a polygon, by the even-odd rule.
pub fn surrounds(ring: &[Point], (x, y): Point) -> bool {
    let crosses = |(a, b): &(&Point, &Point)| {
        (a.1 > y) != (b.1 > y) && x < a.0 + (y - a.1) / (b.1 - a.1) * (b.0 - a.0)
    };
    ring.iter().zip(ring.iter().cycle().skip(1)).filter(crosses).count() % 2 == 1
}

/// Cuts a path into dashes of length `on`, with gaps of length `off`.
pub fn dashes(path: &[Point], on: f64, off: f64) -> Vec<Vec<Point>> {
    let mut pieces = Vec::new();
    let (mut drawing, mut left) = (true, on);
    for pair in path.windows(2) {
        let (mut from, to) = (pair[0], pair[1]);
        while distance(from, to) > left {
            let next = between(from, to, left / distance(from, to));
            if drawing {
                append(&mut pieces, from, next);
            }
            (from, left, drawing) = (next, if drawing { off } else { on }, !drawing);
        }
        left -= distance(from, to);
        if drawing {
            append(&mut pieces, from, to);
        }
    }
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;

    const SQUARE: Rectangle = Rectangle { left: 0.0, top: 0.0, right: 4.0, bottom: 4.0 };

    #[test]
    fn paths_are_cut_at_the_edge_and_at_nan() {
        let path = [(-2.0, 0.0), (2.0, 2.0), (2.0, f64::NAN), (3.0, 2.0), (3.0, 6.0), (9.0, 6.0)];
        assert_eq!(SQUARE.clip_path(&path), [[(0.0, 1.0), (2.0, 2.0)], [(3.0, 2.0), (3.0, 4.0)]]);
        let outside = SQUARE.cut_from(&[(-2.0, 1.0), (6.0, 1.0)]);
        assert_eq!(outside, [[(-2.0, 1.0), (0.0, 1.0)], [(4.0, 1.0), (6.0, 1.0)]]);
    }

    #[test]
    fn a_polygon_keeps_the_corner_it_covers() {
        let clipped = SQUARE.clip_polygon(Rectangle::new((2.0, 2.0), (4.0, 4.0)).outline());
        assert!(
            clipped.contains(&(4.0, 4.0)) && clipped.iter().all(|&point| SQUARE.contains(point))
        );
        assert!(surrounds(&clipped, (3.0, 3.0)) && !surrounds(&clipped, (1.0, 3.0)));
    }

    #[test]
    fn dashes_turn_corners() {
        let pieces = dashes(&[(0.0, 0.0), (2.0, 0.0), (2.0, 4.0)], 3.0, 2.0);
        assert_eq!(
            pieces,
            [vec![(0.0, 0.0), (2.0, 0.0), (2.0, 1.0)], vec![(2.0, 3.0), (2.0, 4.0)]]
        );
    }
}
