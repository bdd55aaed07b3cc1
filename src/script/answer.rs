//! The value that a piece of script ends with, in the forms that a front end wants.

use rhai::Dynamic;

use super::bindings::{Canvas, to_json};
use super::display;
use super::numeric::plain_number;
use crate::Result;
use crate::distribution::Distribution;
use crate::draws::Column;
use crate::inference::Fit;
use crate::model::Model;
use crate::plot::{Figure, spark};

pub struct Answer {
    pub(super) value: Dynamic,
    /// The status that the script gave to `exit`, if it called that.
    pub exit: Option<u8>,
}

impl Answer {
    /// The value as `print` would write it, if there is one.
    pub fn text(&self) -> Option<String> {
        (!self.value.is_unit()).then(|| display::show(&self.value))
    }

    /// The same, with a small histogram below a distribution or a column of draws.
    pub fn illustrated(&self) -> Option<String> {
        let distribution =
            self.value.read_lock::<Distribution>().and_then(|law| spark::distribution(&law));
        let picture = distribution.or_else(|| spark::column(&*self.value.read_lock::<Column>()?));
        self.text().map(|text| picture.map_or(text.clone(), |picture| format!("{text}\n{picture}")))
    }

    pub fn number(&self) -> Option<f64> {
        plain_number(&self.value)
    }

    /// What the script's `to_json` would write.
    pub fn json(&self) -> Result<serde_json::Value> {
        to_json(&self.value)
    }

    pub fn fit(&self) -> Option<Fit> {
        self.value.clone().try_cast()
    }

    pub fn model(&self) -> Option<Model> {
        self.value.clone().try_cast()
    }

    pub fn figure(&self) -> Option<Figure> {
        self.value.read_lock::<Canvas>().map(|canvas| canvas.figure())
    }
}
