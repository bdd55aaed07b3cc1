//! A k-d tree that finds the nearest point at which a quadratic is negative.

/// The most points in a leaf.
const LEAF: usize = 12;

/// `curvature` |p − `origin`|² − `slope` · (p − `origin`) − `level`
pub struct Quadratic<const D: usize> {
    pub origin: [f64; D],
    pub curvature: f64,
    pub slope: [f64; D],
    pub level: f64,
}

#[derive(Debug)]
pub struct Tree<const D: usize> {
    /// Each point with its original index. A node holds a range, and its children the two halves.
    pub points: Vec<([f64; D], usize)>,
    /// The corners of each node's box. The children of node n are 2n and 2n + 1.
    boxes: Vec<[[f64; D]; 2]>,
}

impl<const D: usize> Tree<D> {
    pub fn new(points: Vec<([f64; D], usize)>) -> Self {
        let (len, nodes) = (points.len(), 2 * points.len().div_ceil(LEAF).next_power_of_two());
        let mut tree = Self { points, boxes: vec![[[0.0; D]; 2]; nodes] };
        tree.split(1, 0, len);
        tree
    }

    fn split(&mut self, node: usize, start: usize, end: usize) {
        let points = &mut self.points[start..end];
        let (mut low, mut high) = ([f64::INFINITY; D], [f64::NEG_INFINITY; D]);
        for (point, _) in &*points {
            (0..D).for_each(|k| (low[k], high[k]) = (low[k].min(point[k]), high[k].max(point[k])));
        }
        self.boxes[node] = [low, high];
        if points.len() > LEAF {
            let widest = (0..D).max_by(|&i, &j| (high[i] - low[i]).total_cmp(&(high[j] - low[j])));
            let (axis, half) = (widest.unwrap_or(0), points.len() / 2);
            points.select_nth_unstable_by(half, |a, b| a.0[axis].total_cmp(&b.0[axis]));
            self.split(2 * node, start, start + half);
            self.split(2 * node + 1, start + half, end);
        }
    }

    /// The position in `points` of the nearest to the origin where `test` is negative, but for `taken`.
    pub fn nearest(&self, test: &Quadratic<D>, taken: &[usize]) -> Option<usize> {
        // Where the quadratic is least along each axis.
        let lowest =
            test.slope.map(|slope| if slope == 0.0 { 0.0 } else { 0.5 * slope / test.curvature });
        let mut search =
            Search { tree: self, test, lowest, taken, best: None, distance: f64::INFINITY };
        search.visit(1, 0, self.points.len());
        search.best
    }
}

struct Search<'a, const D: usize> {
    tree: &'a Tree<D>,
    test: &'a Quadratic<D>,
    lowest: [f64; D],
    taken: &'a [usize],
    best: Option<usize>,
    /// The squared distance of the best point.
    distance: f64,
}

impl<const D: usize> Search<'_, D> {
    /// The squared distance to a box, or infinity if the test fails throughout it.
    #[inline]
    fn reach(&self, low: &[f64; D], high: &[f64; D]) -> f64 {
        let (mut distance, mut least, test) = (0.0, 0.0, self.test);
        for k in 0..D {
            let (low, high) = (low[k] - test.origin[k], high[k] - test.origin[k]);
            let within = |x: f64| {
                if x < low {
                    low
                } else if x > high {
                    high
                } else {
                    x
                }
            };
            let x = within(self.lowest[k]);
            least += x * (test.curvature * x - test.slope[k]);
            distance += within(0.0).powi(2);
        }
        if least < test.level { distance } else { f64::INFINITY }
    }

    fn visit(&mut self, node: usize, start: usize, end: usize) {
        if end - start <= LEAF {
            for (i, (point, _)) in (start..).zip(&self.tree.points[start..end]) {
                let distance = self.reach(point, point);
                if distance < self.distance && !self.taken.contains(&i) {
                    (self.best, self.distance) = (Some(i), distance);
                }
            }
            return;
        }
        let middle = start + (end - start) / 2;
        let child = |node: usize, start, end| {
            let [low, high] = &self.tree.boxes[node];
            (self.reach(low, high), node, start, end)
        };
        let (a, b) = (child(2 * node, start, middle), child(2 * node + 1, middle, end));
        for (distance, node, start, end) in if a.0 <= b.0 { [a, b] } else { [b, a] } {
            if distance < self.distance {
                self.visit(node, start, end);
            }
        }
    }
}
