//! Saving results, and loading them again.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use rhai::Dynamic;

use super::draws::example;
use super::files::{from_json, to_json};
use crate::density::Estimate;
use crate::distribution::Distribution;
use crate::error::invalid;
use crate::fisher::{Calibration, Fisher};
use crate::graph::Complex;
use crate::inference::Fit;
use crate::io::{Layout, arrays, json};
use crate::math::Array;
use crate::math::table::{Column, Table};
use crate::model::Model;
use crate::report::Rounded;
use crate::script::convert::{Argument, Call, IntoScript, mismatch};
use crate::script::host::Host;
use crate::script::library::Library;
use crate::script::numeric::Operand;
use crate::script::options::Options;
use crate::store::npy::{Data, Tensor, shape_of};
use crate::store::{self, Archive, Stored};
use crate::{Result, io};

/// The kind of archive that holds a map of numbers, vectors and matrices.
const ARRAYS: &str = "arrays";

/// Writes `archive` with the session's provenance.
pub fn save(host: &Host, mut archive: Archive, path: &Path) -> Result<()> {
    archive.put("provenance", &host.provenance());
    archive.write(path)
}

/// Writes an archive that holds just `value`, under the name of its `kind`.
fn save_as(host: &Host, kind: &str, value: &impl Stored, path: &Path) -> Result<()> {
    save_into(host, Archive::new(kind), value, path)
}

/// The same, with any other arrays that `archive` has already.
fn save_into(host: &Host, mut archive: Archive, value: &impl Stored, path: &Path) -> Result<()> {
    let kind = archive.kind().unwrap_or_default().to_owned();
    if store::extension(path) != "npz" {
        invalid!("a {kind} is saved as .npz, and {} is not one", path.display());
    }
    archive.put(&kind, value);
    save(host, archive, path)
}

/// The script's value for what `archive` holds.
fn open(archive: &Archive, model: Option<Model>) -> Result<Dynamic> {
    Ok(match (archive.kind(), model) {
        (Some(Fit::KIND), None) => Fit::from_archive(archive)?.into_script(),
        (Some(Fit::KIND), Some(model)) => {
            Fit::from_archive(archive)?.with_model(model)?.into_script()
        }
        (Some(crate::inference::Checkpoint::KIND), _) => invalid!("its run has no draws yet"),
        (_, Some(_)) => invalid!("the option `model` is for draws, and this file holds none"),
        (Some(kind @ arrays::TABLE), _) => archive.take::<Table>(kind)?.into_script(),
        (Some(kind @ Estimate::KIND), _) => {
            archive.take::<Estimate>(kind)?.distribution()?.into_script()
        }
        (Some(kind @ Fisher::KIND), _) => archive.take::<Fisher>(kind)?.into_script(),
        (Some(kind @ Calibration::KIND), _) => {
            archive.take::<Calibration>(kind)?.checked()?.into_script()
        }
        (Some(kind @ ARRAYS), _) => archive.take::<IndexMap<String, Array>>(kind)?.into_script(),
        (Some(kind), _) => invalid!("it holds `{kind}`, which this version of priori cannot load"),
        (None, _) => {
            let each =
                archive.arrays().iter().map(|(name, tensor)| Ok((name, from_tensor(tensor)?)));
            each.collect::<Result<IndexMap<_, _>>>()?.into_script()
        }
    })
}

/// A structured array is a table. What has more dimensions than a matrix is a list of its parts.
fn from_tensor(tensor: &Tensor) -> Result<Dynamic> {
    /// Each part costs far more memory than a number.
    const MOST_PARTS: usize = 1 << 22;
    fn part(data: &Data, lens: &[usize], start: usize) -> Result<Dynamic> {
        let range = start..start + lens.iter().product::<usize>();
        let array = |all: &Array| -> Result<Array> {
            let own = if range.len() == all.len() {
                all.clone()
            } else {
                all[range.clone()].to_vec().into()
            };
            Ok(own.reshaped(shape_of(lens)?))
        };
        Ok(match (data, lens) {
            (Data::Real(values), [] | [_] | [_, _]) => array(values)?.into_script(),
            (Data::Complex(re, im), [] | [_] | [_, _]) => {
                Dynamic::from(Complex { re: array(re)?.into(), im: array(im)?.into() })
            }
            (Data::Text(texts), []) => texts[start].clone().into(),
            (_, [len, rest @ ..]) => {
                let each = (0..*len).map(|i| part(data, rest, start + i * (range.len() / len)));
                each.collect::<Result<Vec<_>>>()?.into_script()
            }
            (Data::Fields(_), []) => Dynamic::UNIT,
        })
    }
    let listed = match tensor.data {
        Data::Fields(_) => return arrays::table_of_array(tensor).map(IntoScript::into_script),
        Data::Text(_) => &tensor.shape[..],
        _ => &tensor.shape[..tensor.shape.len().saturating_sub(2)],
    };
    if listed.iter().map(|&len| len.max(1)).product::<usize>() > MOST_PARTS {
        invalid!("an array of shape {:?} would be a list of over {MOST_PARTS} parts", tensor.shape);
    }
    part(&tensor.data, &tensor.shape, 0)
}

fn load(host: Arc<Host>, path: PathBuf, options: Options) -> Result<Dynamic> {
    options.allow(&["model"])?;
    let loaded = match (&*io::format(&path), options.get("model")?) {
        ("npz", model) => open(&Archive::read(&path)?, model),
        (_, Some(_)) => invalid!("the option `model` is for draws that were saved as .npz"),
        ("npy", _) => from_tensor(&arrays::read_npy(&path)?),
        ("json", _) => Ok(from_json(json::read(&path)?)),
        _ => return Ok(io::read_table(&path, &Layout::default(), host.monitor())?.into_script()),
    };
    loaded.map_err(store::within(&path))
}

/// Saves a number, a vector, a matrix or a map of those; or, as JSON, any plain data.
fn save_data(call: &Call, value: Dynamic, path: &Path) -> Result<()> {
    let array = || match Operand::of(&value)? {
        Some(Operand::Real(values)) => values.known(),
        _ => Err(mismatch("a result, a table, real numbers or a map of them to save", &value)),
    };
    match &*store::extension(path) {
        "json" => json::write(path, &to_json(&value)?),
        "npz" if value.is_map() => {
            let (all, mut archive) =
                (IndexMap::<String, Array>::convert(value, call)?, Archive::new(ARRAYS));
            let entries = all.iter().map(|(name, values)| (name, values.put(name, &mut archive)));
            let entries = store::Json::from_iter(entries);
            archive.put(ARRAYS, &entries);
            save(call.host, archive, path)
        }
        _ if value.is_map() => {
            invalid!("a map is saved as .npz or .json, and {} is neither", path.display())
        }
        extension => match (extension, Tensor::from(array()?)) {
            ("npy", tensor) => store::write_with(path, |file| tensor.write(file)),
            ("csv", tensor) if !tensor.shape.is_empty() => {
                io::save_table(&arrays::table_of_array(&tensor)?, path)
            }
            _ => invalid!(
                "numbers are saved as .npy, .csv or .json, and {} is none of those",
                path.display()
            ),
        },
    }
}

pub fn define(lib: &mut Library) {
    let saved = example("save(\"fit.npz\");");
    lib.add(
        "fit.save(path)",
        "Saves draws whole as `.npz`, their table as `.csv` or `.json`, or their summary as \
         `.tex` or `.md`.",
        &saved,
        |host: Arc<Host>, fit: Fit, path: PathBuf| match &*store::extension(&path) {
            "npz" => save(&host, fit.archive(host.monitor())?, &path),
            "tex" | "md" => Rounded::of_draws(&fit.draws, &Default::default())?.save(&path),
            _ => io::save_table(&fit.draws.table()?, &path),
        },
    );
    lib.add(
        "t.save(path)",
        "Saves a table as `.npz`, `.csv` or `.json`, with every digit, or rounded as `.tex` or \
         `.md`.",
        "table(#{ x: [1, 2] }).save(\"t.csv\")",
        |host: Arc<Host>, table: Table, path: PathBuf| match &*store::extension(&path) {
            "npz" => save_as(&host, arrays::TABLE, &table, &path),
            "tex" | "md" => Rounded::of_table(&table, &Default::default())?.save(&path),
            _ => io::save_table(&table, &path),
        },
    );
    lib.add(
        "d.save(path)",
        "Saves the result of `density` as `.npz`.",
        "density(gamma(3, 1).draw(100)).save(\"d.npz\")",
        |host: Arc<Host>, d: Distribution, path: PathBuf| match Estimate::of(&d) {
            Some(estimate) => save_as(&host, Estimate::KIND, estimate, &path),
            None => invalid!(
                "only the result of `density` can be saved, and {d} is a formula\n\
                 Save `table(#{{ x: x, pdf: d.pdf(x) }})`, which `tabulated` makes a distribution \
                 again."
            ),
        },
    );
    lib.add(
        "f.save(path)",
        "Saves a Fisher matrix whole as `.npz`; as `.json`, with its point; or as `.csv`, without.",
        "model(|m| m.observe(\"y\", normal(m.param(\"a\", flat()), 1), 0)).fisher(#{ a: 0 \
         }).save(\"f.npz\")",
        |host: Arc<Host>, fisher: Fisher, path: PathBuf| match &*store::extension(&path) {
            "npz" => save_as(&host, Fisher::KIND, &fisher, &path),
            _ => fisher.save(&path),
        },
    );
    lib.add(
        "cal.save(path)",
        "Saves a calibration as `.npz`.",
        "calibrate(#{ jacobian: [[1], [2]], model: [eye(2)], truth: [2 * eye(2)] \
         }).save(\"c.npz\")",
        |host: Arc<Host>, calibration: Calibration, path: PathBuf| {
            let mut archive = Archive::new(Calibration::KIND);
            // The tables are for NumPy, and are not read back.
            for (name, table) in [
                ("signal", Calibration::table(&calibration.signal)?),
                ("noise", calibration.noise_table()?),
            ] {
                table.columns().for_each(|(own, column)| {
                    drop(Column::put(column, &format!("{name}/{own}"), &mut archive))
                });
            }
            save_into(&host, archive, &calibration, &path)
        },
    );
    lib.document(
        "save(x, path)",
        "Saves a vector or matrix as `.npy`, `.csv` or `.json`, or a map of them as `.npz` or \
         `.json`.",
        "#{ m: eye(2), n: 3 }.save(\"a.npz\")",
    );
    lib.raw("save", &[super::kind::<Dynamic>(); 2], false, |call, x| {
        let path = PathBuf::convert(x[1].take(), call)?;
        save_data(call, x[0].take(), &path).map(Dynamic::from)
    });
    lib.add(
        "load(path, options)",
        "Reads back what `save` wrote, or NumPy's `.npy` or `.npz`. The option `model` joins \
         draws to the model that made them, for `predict` and `loo`.",
        &format!("{saved} load(\"fit.npz\")"),
        load,
    );
    lib.add(
        "provenance(path)",
        "What made a saved file: priori's `version`, the `seed`, the `arguments` and the \
         `scripts`, each with its `name` and `text`.",
        &format!("{saved} provenance(\"fit.npz\").seed"),
        |path: PathBuf| match Archive::read(&path)?.take("provenance")? {
            Some(entry) => Ok(from_json(entry)),
            None => invalid!("{} does not say what made it", path.display()),
        },
    );
}
