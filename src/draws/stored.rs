//! Draws in an archive. Each variable is an array of its own name, of shape (chain, draw, …).

use std::collections::HashSet;

use serde_json::json;

use super::{Design, Draws, Evidence, Origin, Variable};
use crate::Result;
use crate::error::invalid;
use crate::math::Array;
use crate::store::npy::{Data, Tensor, dimensions};
use crate::store::{Archive, Json, Stored, stored};

stored!(Variable { name, shape, label, bounds, periodic, derived });
stored!(Evidence { ln, error });
stored!(Origin {
    method,
    seed,
    merged,
    calls,
    divergent,
    wary,
    evidence,
    redundancy,
    alive,
    faults,
    notes
});

impl Stored for Design {
    fn put(&self, key: &str, archive: &mut Archive) -> Json {
        match self {
            Self::Chains(chains) => json!({ "chains": chains }),
            Self::Weighted(weights) => json!({ "weights": weights.put("weights__", archive) }),
            Self::Equal(size) => json!({ "effective": size.put(key, archive) }),
        }
    }

    fn take(entry: &Json, archive: &Archive) -> Result<Self> {
        Ok(if let Some(chains) = entry.get("chains") {
            Self::Chains(Stored::take(chains, archive)?)
        } else if let Some(weights) = entry.get("weights") {
            Self::Weighted(Stored::take(weights, archive)?)
        } else {
            Self::Equal(Stored::take(&entry["effective"], archive)?)
        })
    }
}

impl Draws {
    /// The number of chains and the length of each. Independent draws count as one chain.
    pub fn layout(&self) -> [usize; 2] {
        let chains = if let Design::Chains(chains) = self.design() { *chains } else { 1 };
        [chains, self.count() / chains.max(1)]
    }

    /// One number for each draw, laid out as a variable is.
    pub fn tensor(&self, values: Array) -> Tensor {
        Tensor { shape: self.layout().to_vec(), data: Data::Real(values) }
    }

    /// Refuses draws from a file if their parts do not fit together.
    pub fn checked(self) -> Result<Self> {
        let (count, [chains, each]) = (self.count(), self.layout());
        let mut names = HashSet::new();
        if let Some(twin) = self.variables().iter().find(|variable| !names.insert(&variable.name)) {
            invalid!("two variables are named `{}`", twin.name);
        } else if count == 0 {
            invalid!("there are no draws");
        } else if chains * each != count || self.0.columns.iter().any(|draws| draws.len() != count)
        {
            invalid!("the chains or variables differ in length");
        } else if self.origin().divergent.iter().any(|&at| at >= count) {
            invalid!("a divergence is noted beyond the last draw");
        } else if self.origin().alive.as_ref().is_some_and(|alive| alive.len() != count) {
            invalid!("the live points are not counted once for each draw");
        } else if let Some(weights) = self.design().weights() {
            let sound = weights.len() == count && weights.iter().all(|&weight| weight >= 0.0);
            if !(sound && (weights.iter().sum::<f64>() - 1.0).abs() < 1e-3) {
                invalid!("the weights are not one share for each draw");
            }
        }
        Ok(self)
    }
}

impl Stored for Draws {
    fn put(&self, key: &str, archive: &mut Archive) -> Json {
        let variable = |(variable, columns): (&Variable, &[Array])| {
            let values = match columns {
                [only] => only.clone(),
                _ => (0..self.count()).flat_map(|i| columns.iter().map(move |x| x[i])).collect(),
            };
            let mut tensor = self.tensor(values);
            tensor.shape.extend(dimensions(variable.shape));
            let mut entry = variable.put(key, archive);
            entry["draws"] = archive.add(&variable.name, tensor);
            entry
        };
        let variables = Json::from_iter(self.groups().map(variable));
        json!({
            "variables": variables,
            "design": self.design().put(key, archive),
            "origin": self.origin().put(key, archive),
        })
    }

    fn take(entry: &Json, archive: &Archive) -> Result<Self> {
        let variables: Vec<Variable> = archive.field(entry.get("variables"), "variables")?;
        let (mut columns, mut seen) = (Vec::new(), HashSet::new());
        for (i, Variable { name, shape, .. }) in variables.iter().enumerate() {
            let own = &entry["variables"][i]["draws"];
            match archive.member(own) {
                Ok(Tensor { shape: lens, data: Data::Real(values) })
                    if lens.get(2..) == Some(&dimensions(*shape))
                        && !lens[..2].contains(&0)
                        && seen.insert(own) =>
                {
                    let size = shape.size();
                    columns.extend((0..size).map(|k| match size {
                        1 => values.clone(),
                        _ => values[k..].iter().step_by(size).copied().collect(),
                    }));
                }
                _ => invalid!("the array of `{name}` is missing, or is not of its shape"),
            }
        }
        let design = archive.field(entry.get("design"), "design")?;
        Self::new(variables, columns, design, archive.field(entry.get("origin"), "origin")?)
            .checked()
    }
}
