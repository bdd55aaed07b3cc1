//! Campaigns: many independent jobs, saved as they finish.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rhai::Dynamic;

use super::tables;
use crate::campaign::{Campaign, Finished, Share};
use crate::error::invalid;
use crate::math::table::{Column, Table};
use crate::math::{Array, Shape};
use crate::script::closure::Closure;
use crate::script::convert::{Argument, Call, IntoScript, concerning, mismatch};
use crate::script::host::Host;
use crate::script::identity::Survey;
use crate::script::library::Library;
use crate::script::options::Options;
use crate::script::{item, watch};
use crate::store::identity::Identity;
use crate::{Error, Result};

/// What the job is called with.
enum Items {
    Indices(usize),
    Rows(Table),
    List(Vec<Dynamic>),
}

impl Argument for Items {
    fn convert(value: Dynamic, call: &Call) -> Result<Self> {
        if value.is::<Table>() {
            Table::convert(value, call).map(Self::Rows)
        } else if value.is_int() || value.is_float() {
            usize::convert(value, call).map(Self::Indices)
        } else {
            let wrong = |_| mismatch("a number of items, or a table or list of points", &value);
            Vec::convert(value.clone(), call).map(Self::List).map_err(wrong)
        }
    }
}

impl Items {
    fn count(&self) -> usize {
        match self {
            Self::Indices(count) => *count,
            Self::Rows(table) => table.rows(),
            Self::List(items) => items.len(),
        }
    }

    fn get(&self, i: usize) -> Dynamic {
        match self {
            Self::Indices(_) => i.into_script(),
            Self::Rows(table) => tables::row(table, i),
            Self::List(items) => items[i].clone(),
        }
    }
}

/// What a job returned.
struct Rows(Table);

impl Argument for Rows {
    fn convert(value: Dynamic, call: &Call) -> Result<Self> {
        if value.is::<Table>() {
            return Table::convert(value, call).map(Self);
        }
        let mut cells = Vec::new();
        flatten(if value.is_map() { "" } else { "value" }, value, call, &mut cells)?;
        Table::new(cells).map(Self)
    }
}

/// Adds a column of one cell for each number or text in `value`.
fn flatten(
    name: &str,
    value: Dynamic,
    call: &Call,
    cells: &mut Vec<(String, Column)>,
) -> Result<()> {
    const LONGEST_NAME: usize = 1000;
    if name.len() > LONGEST_NAME {
        invalid!(
            "a column's name may have {LONGEST_NAME} characters; is the result nested so deep?"
        );
    } else if value.is_map() {
        for (key, inner) in value.cast::<rhai::Map>() {
            let dot = if name.is_empty() { "" } else { "." };
            flatten(&format!("{name}{dot}{key}"), inner.flatten(), call, cells)?;
        }
    } else if value.is_array() {
        for (i, inner) in value.cast::<rhai::Array>().into_iter().enumerate() {
            flatten(&format!("{name}[{i}]"), inner.flatten(), call, cells)?;
        }
    } else if value.is_string() || value.is_char() {
        cells.push((name.into(), vec![value.to_string()].into()));
    } else if let Some(n) = value.as_int().ok().filter(|&n| n as f64 as i128 != i128::from(n)) {
        invalid!("`{name}` is {n}, which a table would round; give it as text");
    } else if !value.is_unit() {
        let numbers = Array::convert(value, call).map_err(concerning(|| format!("`{name}`")))?;
        let cell = |(i, &x)| {
            (
                numbers.shape().element_name(name, i),
                Column::Numbers(Array::filled(Shape::Vector(1), x)),
            )
        };
        cells.extend(numbers.iter().enumerate().map(cell));
    }
    Ok(())
}

/// The options that everything with a folder takes.
pub struct Saving {
    folder: PathBuf,
    retry: bool,
    pub share: Option<Share>,
}

impl Saving {
    /// This comes before the work takes its seed, since the folder may know the session's.
    pub fn new(host: &Host, folder: PathBuf, options: &mut Options) -> Result<Self> {
        if watch::is_inside() {
            invalid!("a campaign cannot run inside a model");
        }
        host.adopt_seed(Campaign::session_seed(&folder));
        let share = host.settings.share.filter(|_| !item::is_running());
        Ok(Self { folder, retry: options.take("retry")?.unwrap_or(false), share })
    }

    pub fn open(&self, host: &Host, count: usize, identity: &Identity) -> Result<Campaign> {
        let opened = Campaign::open(&self.folder, count, identity);
        let mut campaign =
            opened.inspect_err(|_| host.want_seed(Campaign::session_seed(&self.folder)))?;
        // With nothing done there is nothing to protect, and the cause may have been mended.
        if self.retry || campaign.status().failed == count {
            campaign.forget_failures();
        }
        campaign.check_inputs(|name| host.input(name)).map(|()| campaign)
    }

    /// Ends the script if it was to compute only a share.
    pub fn leave(&self, host: &Host, campaign: &Campaign, what: &str) -> Result<()> {
        let Some(Share { task, tasks }) = self.share else { return Ok(()) };
        if let Err(error) = campaign.announce_failures(what, host.monitor()) {
            host.monitor().warn(&error.to_string());
        }
        host.monitor().note(&format!("task {task}/{tasks} of {} is done", self.folder.display()));
        host.share_done.get_or_init(|| ());
        Err(Error::Interrupted)
    }
}

fn run(
    host: &Arc<Host>,
    folder: &Path,
    items: &Items,
    job: &Closure,
    mut options: Options,
) -> Result<Table> {
    options.allow(&["seed", "retry"])?;
    let saving = Saving::new(host, folder.into(), &mut options)?;
    let (mut survey, (function, caller)) = (Survey::new(host), job.parts());
    survey.closure("the job's code", function, caller)?;
    let changeable = job.captured_among(&survey.touched);
    match items {
        Items::Indices(_) => {}
        Items::Rows(table) => _ = survey.part("the points").table(table),
        Items::List(items) => {
            items.iter().try_for_each(|it| survey.value("the points", it, caller))?
        }
    }
    survey.options(&options)?;
    let identity = survey.finish(options.get("seed")?.map_or_else(|| host.run_seed(), Ok)?);
    let mut campaign = saving.open(host, items.count(), &identity)?;
    campaign.run("campaign", saving.share, host.monitor(), || {
        let mut copy = job.private_copy(&changeable)?;
        Ok(move |i, rng| {
            let rows = || job.result::<Rows>(copy.call([items.get(i)])?).map(|rows| rows.0);
            let (rows, inputs) = item::run(rng, rows);
            Finished { rows, inputs: inputs.into_iter().collect() }
        })
    })?;
    saving.leave(host, &campaign, "items")?;
    campaign.announce_failures("items", host.monitor())?;
    campaign.table(if let Items::Rows(points) = items { Some(points) } else { None })
}

pub fn define(lib: &mut Library) {
    const EXAMPLE: &str = "campaign(\"runs/demo\", 20, |i| #{ x: normal(i, 1).draw() })";
    lib.add(
        "campaign(folder, n, job, options)",
        "Calls `job` with each index below `n`, on all threads, and gives a table `item`, the \
         job's own columns, `failed` and `failure`. To scan, give a table or list of points in \
         place of `n`. Results are saved in `folder` as they come, and a later run computes only \
         what is missing. Options: `seed`, and `retry` to compute failed items again.",
        EXAMPLE,
        |host: Arc<Host>, folder: PathBuf, items: Items, job: Closure, options: Options| {
            run(&host, &folder, &items, &job, options)
        },
    );
    lib.add(
        "read_campaign(folder)",
        "The table of the items that a campaign has so far, also while it runs.",
        &format!("{EXAMPLE}; read_campaign(\"runs/demo\")"),
        |folder: PathBuf| Campaign::read(&folder)?.table(None),
    );
}
