//! Draws together with the model that they came from.

use std::fmt;

use crate::draws::Draws;
use crate::model::Model;

#[derive(Clone)]
pub struct Fit {
    pub draws: Draws,
    /// Absent for draws that were read from a table.
    pub model: Option<Model>,
}

impl fmt::Display for Fit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.draws.fmt(f)
    }
}
