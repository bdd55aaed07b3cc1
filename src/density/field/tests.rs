//! Every prior against a dense calculation on a small grid, and the sampler against quadrature.

use nalgebra::{DMatrix, DVector};

use super::curve::geodesic;
use super::{Problem, Roughness, Scan, sample};
use crate::math::statistics::Sample;
use crate::monitor::Monitor;

fn problem(counts: &[f64], roughness: Roughness) -> Problem {
    Problem::new(counts.to_vec(), &vec![1.0; counts.len()], roughness).unwrap()
}

fn differences(bins: usize, order: usize) -> DMatrix<f64> {
    (0..order).fold(DMatrix::identity(bins, bins), |d, _| {
        d.rows(1, d.nrows() - 1) - d.rows(0, d.nrows() - 1)
    })
}

/// DᵀD, straight from its definition.
fn stiffness(roughness: &Roughness, cells: usize) -> DMatrix<f64> {
    let gram = |d: DMatrix<f64>| d.tr_mul(&d);
    match *roughness {
        Roughness::Line(alpha) => gram(differences(cells, alpha)),
        Roughness::Ring(alpha) => {
            let step = |i, j| f64::from(j == (i + 1) % cells) - f64::from(i == j);
            gram(DMatrix::from_fn(cells, cells, step).pow(alpha as u32))
        }
        Roughness::Plane { alpha, sides } => {
            // One term for each ordered choice of α directions, each in units of its own side.
            let term = |choice: usize| {
                let across = choice.count_ones() as usize;
                let scale =
                    (sides[0] as f64 / sides[1] as f64).powf(across as f64 - alpha as f64 / 2.0);
                gram(
                    differences(sides[1], alpha - across).kronecker(&differences(sides[0], across))
                        * scale,
                )
            };
            (0..1 << alpha).map(term).sum()
        }
        Roughness::Moments(ref functions) => {
            let m = functions.len() + 1;
            let mut d = DMatrix::zeros(cells - m, cells);
            for i in 0..cells - m {
                let value = |j: usize, k: usize| if j == 0 { 1.0 } else { functions[j - 1][i + k] };
                let last = DVector::from_fn(m, |j, _| -value(j, m));
                let row = DMatrix::from_fn(m, m, value).lu().solve(&last).unwrap().push(1.0);
                d.view_mut((i, i), (1, m + 1)).copy_from(&(row.transpose() / row[0].abs().sqrt()));
            }
            gram(d)
        }
    }
}

/// The model in the eigenvectors of DᵀD.
struct Dense {
    counts: DVector<f64>,
    kernel: DMatrix<f64>,
    /// The other eigenvectors, each over the root of its eigenvalue.
    modes: DMatrix<f64>,
}

impl Dense {
    fn new(problem: &Problem) -> Self {
        let eigen = stiffness(&problem.roughness, problem.counts.len()).symmetric_eigen();
        let (zero, rest): (Vec<usize>, _) =
            (0..problem.counts.len()).partition(|&i| eigen.eigenvalues[i] < 1e-10);
        let mode = |&i: &usize| eigen.eigenvectors.column(i) / eigen.eigenvalues[i].sqrt();
        Self {
            counts: problem.counts.clone().into(),
            kernel: eigen.eigenvectors.select_columns(&zero),
            modes: DMatrix::from_columns(&Vec::from_iter(rest.iter().map(mode))),
        }
    }

    /// The free energy, the masses and the covariance of φ.
    fn solve(&self, q: f64) -> (f64, DVector<f64>, DMatrix<f64>) {
        let (cells, free, n) = (self.counts.len(), self.kernel.ncols(), &self.counts);
        let entry = |i, j| {
            if j < free { self.kernel[(i, j)] } else { q.sqrt() * self.modes[(i, j - free)] }
        };
        let basis = DMatrix::from_fn(cells, cells, entry);
        let prior = DMatrix::from_fn(cells, cells, |i, j| f64::from(i == j && i >= free));
        let mut z = DVector::zeros(cells);
        for _ in 0..200 {
            let phi = &basis * &z;
            let w = phi.map(|phi| n.mean() * (-phi).exp());
            let root =
                (&prior + basis.tr_mul(&DMatrix::from_diagonal(&w)) * &basis).cholesky().unwrap();
            let step = root.solve(&(&prior * &z + basis.tr_mul(&(n - &w))));
            if step.amax() < 1e-11 {
                let energy = z.dot(&(&prior * &z)) / 2.0
                    + n.dot(&phi)
                    + w.sum()
                    + root.ln_determinant() / 2.0;
                return (energy, w / n.sum(), &basis * root.inverse() * basis.transpose());
            }
            z -= &step / (&basis * &step).amax().max(1.0);
        }
        panic!("the dense solve did not converge");
    }
}

fn cases() -> Vec<Problem> {
    let line = [1.0, 0.0, 4.0, 9.0, 12.5, 5.0, 1.0, 0.0, 0.0, 3.0, 8.0, 6.0, 2.0, 1.0];
    let of_x = |f: fn(f64) -> f64| Vec::from_iter((0..line.len()).map(|i| f(i as f64 + 0.5)));
    let mut cases: Vec<Problem> = (1..=5)
        .flat_map(|alpha| [Roughness::Line(alpha), Roughness::Ring(alpha)])
        .map(|kind| problem(&line, kind))
        .collect();
    cases.push(problem(&line, Roughness::Moments(vec![of_x(f64::sqrt)])));
    cases.push(problem(&line, Roughness::Moments(vec![of_x(|x| x), of_x(f64::ln)])));
    cases.push(problem(
        &line,
        Roughness::Moments(vec![of_x(|x| x), of_x(f64::ln), of_x(|x| x * x)]),
    ));
    for (alpha, sides) in [(2, [9, 6]), (3, [7, 10]), (3, [8, 8]), (4, [9, 8])] {
        let count = |i: usize| {
            let (x, y) = ((i % sides[0]) as f64, (i / sides[0]) as f64);
            (9.0 * (-(y - 1.5 - (x - 3.5).powi(2) / 4.0).powi(2) / 3.0).exp()
                + f64::from(i.is_multiple_of(5)))
            .floor()
        };
        cases.push(problem(
            &Vec::from_iter((0..sides[0] * sides[1]).map(count)),
            Roughness::Plane { alpha, sides },
        ));
    }
    cases
}

#[test]
fn every_prior_matches_a_dense_calculation() {
    let monitor = Monitor::default();
    for problem in cases() {
        let (dense, scan) = (Dense::new(&problem), Scan::new(&problem, &monitor).unwrap());
        let (kind, best) = (&problem.roughness, scan.beads[scan.best].q);
        let start = dense.solve(0.0).0;
        let ln_evidence = |q: f64| start - dense.solve(q).0;
        for q in [0.0, 1e-4, 0.03, 5.0, best] {
            let (bead, (energy, masses, covariance)) =
                (scan.at(&problem, q, &monitor).unwrap(), dense.solve(q));
            assert!((scan.ln_evidence(&bead) - (start - energy)).abs() < 1e-7, "{kind:?} at {q}");
            assert!(
                (DVector::from(problem.masses(bead.phi())) - masses).amax() < 1e-9,
                "{kind:?} at {q}"
            );

            // A draw is linear in its noise, so unit vectors give its covariance exactly.
            let (mut hessian, mut draw) = (problem.hessian.duplicate(), problem.hessian.zero());
            hessian.factor(&problem.weights(bead.phi()), q.sqrt());
            let mut rest = covariance.clone();
            for unit in DMatrix::identity(hessian.noise_len(), hessian.noise_len()).column_iter() {
                hessian.draw(unit.as_slice(), &mut draw);
                let delta = DVector::from(draw.phi.clone());
                rest -= &delta * delta.transpose();
            }
            assert!(rest.amax() < 1e-7 * covariance.amax(), "{kind:?} at {q}");
        }
        assert!(
            best > 0.0
                && [0.999, 1.001]
                    .iter()
                    .all(|factor| ln_evidence(factor * best) < ln_evidence(best)),
            "{kind:?}"
        );
        let small = scan.linear;
        let slope =
            (4.0 * ln_evidence(small) - ln_evidence(2.0 * small)) / problem.eta(2.0 * small);
        assert!((scan.k(&problem, &monitor).unwrap() / slope - 1.0).abs() < 1e-4, "{kind:?}");
    }
}

/// With so few counts the Laplace approximation is far off, for the field and for the evidence.
#[test]
fn draws_follow_the_exact_posterior_over_length_scales() {
    let (counts, monitor) = ([3.0, 0.0, 1.0], Monitor::default());
    let problem = problem(&counts, Roughness::Line(2));
    let scan = Scan::new(&problem, &monitor).unwrap();
    let beads = [0.0, 4.0, 100.0].map(|q| scan.at(&problem, q, &monitor).unwrap());
    let masses = beads.each_ref().map(|bead| problem.masses(bead.phi()));
    let gaps = [geodesic(&masses[0], &masses[1]), geodesic(&masses[1], &masses[2])];

    // The multinomial likelihood, integrated over a flat slope and a normal second difference.
    let (mut weights, mut middle) = ([0.0; 3], 0.0);
    for (level, prior) in [gaps[0], gaps[0] + gaps[1], gaps[1]].into_iter().enumerate() {
        for (slope, v) in (-200..200)
            .flat_map(|i| (-300..300).map(move |j| (f64::from(i) / 20.0, f64::from(j) / 50.0)))
        {
            let heights = [slope, v * beads[level].q.sqrt() / 2.0, -slope].map(f64::exp);
            let shares = heights.map(|height| height / heights.iter().sum::<f64>());
            let weight = prior * (-v * v / 2.0).exp() * shares[0].powi(3) * shares[2];
            weights[level] += weight;
            middle += weight * shares[1];
        }
    }
    let total: f64 = weights.iter().sum();

    let best = beads.iter().min_by(|a, b| a.free_energy.total_cmp(&b.free_energy)).unwrap();
    let draws = sample(&problem, &beads, best, 40_000, 1, &monitor).unwrap();
    let check = |values: Vec<f64>, exact: f64| {
        let sample = Sample::unweighted(&values);
        let error = sample.sd() / crate::draws::diagnostics::ess_of_mean(&values, 2).sqrt();
        assert!(
            (sample.mean() - exact).abs() < 4.0 * error,
            "{} ± {error} is not {exact}",
            sample.mean()
        );
    };
    check(draws.iter().map(|(_, phi)| problem.masses(phi)[1]).collect(), middle / total);
    for (bead, weight) in beads.iter().zip(weights) {
        check(
            draws.iter().map(|(level, _)| f64::from(level.q == bead.q)).collect(),
            weight / total,
        );
    }
}
