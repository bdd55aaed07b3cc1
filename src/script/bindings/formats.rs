//! The formats of other programs: their chains, their data and HEPData's tables.

use std::path::PathBuf;
use std::sync::Arc;

use rhai::Dynamic;

use super::draws::example;
use super::files::to_json;
use super::tables::Names;
use crate::Result;
use crate::error::invalid;
use crate::inference::Fit;
use crate::io::chains::{self, getdist, stan};
use crate::io::{hepdata, json};
use crate::math::table::Table;
use crate::script::convert::Series;
use crate::script::host::Host;
use crate::script::library::Library;
use crate::script::options::Options;

const HEPDATA: &str = r#"write_text("t.yaml", "dependent_variables: [{header: {name: N}, values: [{value: 7, errors: [{symerror: 10%, label: lumi}]}]}]");"#;

fn measurement(path: &std::path::Path, options: &Options) -> Result<hepdata::Measurement> {
    let variable = options.get::<Dynamic>("variable")?.map(|wanted| wanted.to_string());
    hepdata::read(path, variable.as_deref())
}

fn names(files: Vec<PathBuf>) -> Vec<String> {
    files.iter().map(|file| file.display().to_string()).collect()
}

pub fn define(lib: &mut Library) {
    lib.add(
        "read_hepdata(path, options)",
        "A HEPData table in YAML: `x x_low x_high y error error_up error_down`, and the signed \
         shifts of each error, as `\"stat +\"` and `\"stat -\"`. The option `variable` picks \
         among several, by index, name or qualifier.",
        &format!("{HEPDATA} read_hepdata(\"t.yaml\")"),
        |path: PathBuf, options: Options| {
            options.allow(&["variable"])?;
            measurement(&path, &options)?.table()
        },
    );
    lib.add(
        "read_hepdata_covariance(path, options)",
        "The matrix in a HEPData table of covariances, or of correlations given the bins' \
         `errors`. For a table of data, `correlated` lists the errors that move all bins \
         together. It also takes `variable`.",
        &format!("{HEPDATA} read_hepdata_covariance(\"t.yaml\", #{{ correlated: [\"lumi\"] }})"),
        |path: PathBuf, options: Options| {
            options.allow(&["variable", "errors", "correlated"])?;
            let found = measurement(&path, &options)?;
            let matrix =
                match (options.get::<Names>("correlated")?, options.get::<Series>("errors")?) {
                    (Some(_), Some(_)) => invalid!("give `correlated` or `errors`, not both"),
                    (Some(labels), _) => found.covariance_of_errors(&labels),
                    (_, errors) => found.covariance(errors.as_deref()),
                };
            matrix.map_err(crate::store::within(&path))
        },
    );
    lib.add(
        "write_stan_data(path, data)",
        "Writes a map as Stan's JSON data, with whole numbers as integers. `read_json` reads such \
         files.",
        "write_stan_data(\"data.json\", #{ N: 2, y: vec([3, 1]) })",
        |path: PathBuf, data: Dynamic| {
            let mut data = to_json(&data)?;
            if !data.is_object() {
                invalid!("Stan's data are a map of names, such as `#{{ N: 2, y: [3, 1] }}`");
            }
            json::with_integers(&mut data);
            json::write(&path, &data)
        },
    );
    lib.add(
        "fit.save_stan(root)",
        "Writes Stan CSV, as `root_1.csv` and so on, and gives the files' names. Weighted draws \
         are resampled.",
        &example("save_stan(\"run\")"),
        |host: Arc<Host>, fit: Fit, root: PathBuf| {
            stan::write(&fit, &root, host.monitor()).map(names)
        },
    );
    lib.add(
        "read_stan(paths)",
        "Draws from Stan CSV, without any warm-up: a file, a list of them, or the root of \
         `root_1.csv` and so on.",
        &example("save_stan(\"run\"); read_stan(\"run\")"),
        |host: Arc<Host>, paths: Names| {
            let paths = Vec::from_iter(paths.iter().map(PathBuf::from));
            paths.iter().for_each(|path| host.note_file("read_stan", path));
            Ok(Fit::new(stan::read(&paths, host.monitor())?, None))
        },
    );
    lib.add(
        "fit.save_getdist(root)",
        "Writes chains for GetDist, with weights, labels and bounds, and gives the chains' names.",
        &example("save_getdist(\"run\")"),
        |host: Arc<Host>, fit: Fit, root: PathBuf| {
            getdist::write(&fit, &root, host.monitor()).map(names)
        },
    );
    lib.add(
        "read_getdist(root, options)",
        "Draws from the chains of GetDist, CosmoMC or Cobaya. The option `burn` is the share of \
         each chain to leave out.",
        &example("save_getdist(\"run\"); read_getdist(\"run\")"),
        |host: Arc<Host>, root: PathBuf, options: Options| {
            options.allow(&["burn"])?;
            Ok(Fit::new(getdist::read(&root, options.get("burn")?, host.monitor())?, None))
        },
    );
    lib.add(
        "t.draws(options)",
        "The rows as draws. The options `chain` and `weight` name a column, if it is not called \
         that.",
        "table(#{ a: [1, 2, 4], weight: [1, 1, 2] }).draws().a.mean()",
        |host: Arc<Host>, table: Table, options: Options| {
            options.allow(&["chain", "weight"])?;
            let (chain, weight) =
                (options.get::<String>("chain")?, options.get::<String>("weight")?);
            let draws =
                chains::of_table(&table, chain.as_deref(), weight.as_deref(), host.monitor());
            Ok(Fit::new(draws?, None))
        },
    );
}
