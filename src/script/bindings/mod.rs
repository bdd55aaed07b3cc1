//! The functions that scripts call: one thin file to a topic.

mod arithmetic;
mod best_fits;
mod calibration;
mod campaigns;
mod collections;
mod comparison;
mod corners;
mod counting;
mod densities;
mod distributions;
mod draws;
mod external;
mod figures;
mod files;
mod fisher;
mod formats;
mod functions;
mod indexing;
mod language;
mod layers;
mod lookalike;
mod matrices;
mod models;
mod numerics;
mod reference_priors;
mod reports;
mod reshaping;
mod sampling;
mod saving;
mod series;
mod tables;
mod vectors;

pub use figures::Canvas;
pub use files::to_json;

use std::any::TypeId;

use rhai::{Dynamic, Module};

use super::convert::{Argument, Call, IntoScript, mismatch};
use super::display::{quoted, show};
use super::library::Library;
use super::numeric::{Mask, Matrix, Traced, Vector};
use crate::Result;
use crate::graph::Complex;

type Define = fn(&mut Library);

/// In the order of the reference.
const TOPICS: &[(&str, Define)] = &[
    ("Language", language::define),
    ("Lists, maps and text", collections::define),
    ("Arithmetic", arithmetic::define),
    ("Comparisons and masks", comparison::define),
    ("Mathematical functions", functions::define),
    ("Vectors", vectors::define),
    ("Vectors", indexing::define),
    ("Matrices", matrices::define),
    ("Numerics", numerics::define),
    ("Tables", tables::define),
    ("Tables", reshaping::define),
    ("Files", files::define),
    ("Files", saving::define),
    ("Files", formats::define),
    ("Outside codes", external::define),
    ("Distributions", distributions::define),
    ("Models", models::define),
    ("Sampling", sampling::define),
    ("Draws", draws::define),
    ("Reference analysis", counting::define),
    ("Reference analysis", reference_priors::define),
    ("Reference analysis", lookalike::define),
    ("Density estimation", densities::define),
    ("Best fits", best_fits::define),
    ("Fisher matrices", fisher::define),
    ("Calibration", calibration::define),
    ("Gapped series", series::define),
    ("Figures", layers::define),
    ("Campaigns", campaigns::define),
    ("Figures", figures::define),
    ("Figures", corners::define),
    ("Reports", reports::define),
];

/// Types that scripts hold as they are. Each prints by its `Display`.
macro_rules! objects {
    ($($name:literal: $kind:ty,)*) => {
        $(
            impl Argument for $kind {
                fn dispatch() -> TypeId {
                    kind::<Self>()
                }

                fn convert(value: Dynamic, _: &Call) -> Result<Self> {
                    value.try_cast_result().map_err(|value| mismatch(concat!("a ", $name), &value))
                }
            }

            impl IntoScript for $kind {
                fn into_script(self) -> Dynamic {
                    Dynamic::from(self)
                }
            }
        )*

        /// The name of the type of `value` and, if it is to be `written`, its text.
        pub fn object(value: &Dynamic, written: bool) -> Option<(&'static str, String)> {
            $(if let Some(object) = value.read_lock::<$kind>() {
                return Some(($name, if written { object.to_string() } else { String::new() }));
            })*
            None
        }

        fn name_objects(module: &mut Module) -> Vec<TypeId> {
            vec![$(name::<$kind>(module, $name)),*]
        }
    };
}

objects! {
    "Table": crate::math::table::Table,
    "Interpolant": crate::graph::numerics::Interpolant,
    "External": crate::io::external::External,
    "Distribution": crate::distribution::Distribution,
    "Model": crate::model::Model,
    "ModelBuilder": models::Declarations,
    "Draws": crate::inference::Fit,
    "Column": crate::draws::Column,
    "Search": crate::reference::counting::Search,
    "Regions": crate::reference::counting::Regions,
    "Loo": crate::inference::Loo,
    "BestFit": crate::inference::optimize::BestFit,
    "Profile": crate::inference::optimize::Profile,
    "Fisher": crate::fisher::Fisher,
    "Jacobian": crate::fisher::Jacobian,
    "Calibration": crate::fisher::Calibration,
    "Gaps": crate::series::Gaps,
    "GappedSeries": crate::series::Series,
    "Figure": figures::Canvas,
}

fn kind<T: 'static>() -> TypeId {
    TypeId::of::<T>()
}

fn name<T: 'static>(module: &mut Module, name: &str) -> TypeId {
    module.set_custom_type::<T>(name);
    kind::<T>()
}

pub fn define(library: &mut Library) {
    let module = &mut library.module;
    let mut printed = name_objects(module);
    printed.extend([
        kind::<f64>(),
        kind::<rhai::Array>(),
        kind::<rhai::Map>(),
        kind::<rhai::FnPtr>(),
    ]);
    printed.extend([
        name::<Vector>(module, "Vector"),
        name::<Matrix>(module, "Matrix"),
        name::<Mask>(module, "Mask"),
        name::<Complex>(module, "Complex"),
        // A model must not be able to tell that it is being traced.
        name::<Traced>(module, "f64"),
    ]);
    for kind in printed {
        for name in ["print", "to_string"] {
            library.raw(name, &[kind], false, |_, x| Ok(show(x[0]).into()));
        }
        for name in ["debug", "to_debug"] {
            library.raw(name, &[kind], false, |_, x| Ok(quoted(x[0]).into()));
        }
    }
    for &(topic, define) in TOPICS {
        library.topic = topic;
        define(library);
    }
}

/// The operand types under which a binary operator is registered. The last pair catches whatever
/// is left; the numbers come first only so that Rhai finds them at once.
fn operand_kinds() -> [[TypeId; 2]; 5] {
    let (int, float, any) = (kind::<i64>(), kind::<f64>(), kind::<Dynamic>());
    [[int, int], [int, float], [float, int], [float, float], [any, any]]
}
