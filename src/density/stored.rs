//! An estimate in an archive, with all that its bands, curve and other length scales need.

use std::sync::{Arc, OnceLock};

use serde_json::json;

use super::axis::{Axis, Stretch};
use super::data::Tally;
use super::estimate::{Estimate, Role};
use super::field::{Bead, Problem, Roughness, Scan};
use super::settings::check_grid;
use super::shear::Shear;
use super::study::{Study, measure};
use crate::Result;
use crate::error::invalid;
use crate::store::{Archive, Json, Stored, stored};

stored!(Stretch { centre, scale });
stored!(Axis { bins, bounds, periodic, start, step, stretch, rounding, dithered });
stored!(Tally { used, missing, outside, lost, size });

impl Estimate {
    pub const KIND: &str = "density";
}

impl Axis {
    /// Whether the bins span the bounds, as those of any estimate do.
    fn is_sound(&self) -> bool {
        let (low, high) = (self.position(self.bounds.0), self.position(self.bounds.1));
        self.bounds.0 < self.bounds.1
            && self.step > 0.0
            && (-1.0..=1.0).contains(&low)
            && (-1.0..=1.0).contains(&(high - self.bins as f64))
    }
}

impl Stored for Estimate {
    fn put(&self, key: &str, archive: &mut Archive) -> Json {
        let study = &*self.0.study;
        // These are for NumPy, and are not read back.
        for (name, axis) in ["x", "y"].into_iter().zip(self.axes()) {
            axis.centres().put(name, archive);
        }
        let shape = self.axes().iter().rev().map(|axis| axis.bins).collect();
        let data = crate::store::npy::Data::Real(self.values().into());
        archive.add("values", crate::store::npy::Tensor { shape, data });

        let moments = match &study.problem.roughness {
            Roughness::Moments(functions) => Some(functions.clone()),
            _ => None,
        };
        let (bead, field) = match &self.0.role {
            Role::Best => (None, None),
            Role::Fixed(bead) => (Some(bead.clone()), None),
            Role::Draw(bead, phi) => (Some((**bead).clone()), Some(phi.clone())),
        };
        json!({
            "axes": study.axes.put(key, archive),
            "shear": study.shear.put("shear", archive),
            "labels": study.labels,
            "alpha": self.alpha(),
            "moments": moments.put("moments", archive),
            "counts": study.problem.counts.put("counts", archive),
            "tally": study.tally.put(key, archive),
            "weighting": study.weighting,
            "atom": study.atom.put(key, archive),
            "scan": study.scan.put("scan", archive),
            "bead": bead.put("bead", archive),
            "field": field.put("field", archive),
        })
    }

    fn take(entry: &Json, archive: &Archive) -> Result<Self> {
        fn get<T: Stored>(entry: &Json, archive: &Archive, key: &str) -> Result<T> {
            archive.field(entry.get(key), key)
        }
        let axes: Vec<Axis> = get(entry, archive, "axes")?;
        let counts: Vec<f64> = get(entry, archive, "counts")?;
        let moments: Option<Vec<Vec<f64>>> = get(entry, archive, "moments")?;
        let alpha = get(entry, archive, "alpha")?;
        check_grid(&axes, alpha)?;
        let cells: usize = axes.iter().map(|axis| axis.bins).product();
        let roughness = match (&axes[..], moments) {
            ([x, y], _) => Roughness::Plane { alpha, sides: [x.bins, y.bins] },
            (_, None) if axes[0].periodic => Roughness::Ring(alpha),
            (_, None) => Roughness::Line(alpha),
            (_, Some(functions))
                if functions.len() + 1 == alpha.max(2)
                    && functions.iter().all(|f| f.len() == cells) =>
            {
                Roughness::Moments(functions)
            }
            _ => invalid!("the moments do not fit the grid"),
        };
        if counts.len() != cells
            || !axes.iter().all(Axis::is_sound)
            || !counts.iter().all(|count| (0.0..f64::MAX).contains(count))
        {
            invalid!("the counts do not fit the grid");
        }
        let shear: Option<Shear> = get(entry, archive, "shear")?;
        if let Some(Shear { slope, origin, upright }) = &shear {
            check_grid(upright, alpha)?;
            if (axes.len(), upright.len(), upright[0].bins) != (2, 2, axes[0].bins)
                || !upright.iter().all(Axis::is_sound)
                || !(slope.is_finite() && origin.is_finite())
            {
                invalid!("the shear does not fit the grid");
            }
        }
        let [shares, exposures, volumes] = measure(&axes, shear.as_ref(), &counts);
        let problem = Problem::new(counts, &exposures, roughness)?;
        let scan: Scan = get(entry, archive, "scan")?;
        let (bead, field): (Option<Bead>, Option<Vec<f64>>) =
            (get(entry, archive, "bead")?, get(entry, archive, "field")?);
        if scan.best >= scan.beads.len()
            || !scan.beads.iter().chain(&bead).all(|bead| problem.holds(bead))
            || field.as_ref().is_some_and(|phi| phi.len() != cells)
        {
            invalid!("the fields do not fit the grid");
        }
        let role = match (bead, field) {
            (None, _) => Role::Best,
            (Some(bead), None) => Role::Fixed(bead),
            (Some(bead), Some(phi)) => Role::Draw(Arc::new(bead), phi),
        };
        let study = Study {
            tally: get(entry, archive, "tally")?,
            weighting: get(entry, archive, "weighting")?,
            atom: get(entry, archive, "atom")?,
            labels: get::<Option<_>>(entry, archive, "labels")?.unwrap_or_default(),
            shear,
            shares,
            volumes,
            curve: OnceLock::new(),
            axes,
            problem,
            scan,
        };
        Ok(Self::new(Arc::new(study), role))
    }
}
