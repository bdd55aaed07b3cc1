//! Script values as digests. Most are taken whole. The rest are probed, which marks the work opaque.

use std::any::Any;
use std::path::Path;

use rhai::{Dynamic, FnPtr};

use super::Survey;
use crate::Result;
use crate::distribution::{Distribution, Form, families};
use crate::draws::Column;
use crate::error::invalid;
use crate::fisher::{Fisher, Jacobian};
use crate::graph::numerics::Interpolant;
use crate::graph::{Complex, Value};
use crate::inference::Fit;
use crate::inference::optimize::BestFit;
use crate::io::external::External;
use crate::math::table::Table;
use crate::math::{Array, random};
use crate::model::{Coordinates, Model, Start, Statement};
use crate::script::closure::Closure;
use crate::script::convert::Caller;
use crate::script::display::quoted;
use crate::script::numeric::peek;
use crate::series::{Gaps, Series};
use crate::store::identity::Digest;

const DEEPEST: usize = 200;
/// The points at which a model or a law is probed.
const PROBES: u64 = 4;

/// What a probe computed, to few enough digits that processors agree.
fn roughly(digest: &mut Digest, value: Result<Value>) {
    let numbers = value.and_then(|value| value.known());
    numbers.iter().flat_map(|all| all.iter()).for_each(|x| _ = digest.text(&format!("{x:.8e}")));
}

impl Survey<'_> {
    pub fn value(&mut self, label: &str, value: &Dynamic, caller: &Caller) -> Result<()> {
        if self.depth > DEEPEST {
            invalid!("{label} holds itself, or values nested over {DEEPEST} deep");
        }
        self.depth += 1;
        if let Ok(x) = value.as_float() {
            self.part(label).numbers(&[x]);
        } else if let Ok(items) = value.as_array_ref() {
            self.part(label).text(&format!("[{}", items.len()));
            items.iter().try_for_each(|item| self.value(label, item, caller))?;
        } else if let Ok(map) = value.as_map_ref() {
            self.part(label).text(&format!("{{{}", map.len()));
            for (key, item) in map.iter() {
                self.part(label).text(key);
                self.value(label, item, caller)?;
            }
        } else if let Some(function) = value.read_lock::<FnPtr>().map(|it| it.clone()) {
            self.closure(label, &function, caller)?;
        } else if value.is_int()
            || value.is_bool()
            || value.is_unit()
            || value.is_string()
            || value.is_char()
        {
            self.part(label).text(&quoted(value));
        } else {
            self.object(label, value)?;
        }
        self.depth -= 1;
        Ok(())
    }

    fn object(&mut self, label: &str, value: &Dynamic) -> Result<()> {
        if let Some(model) = value.read_lock::<Model>() {
            return self.model(label, &model);
        } else if let Some(law) = value.read_lock::<Distribution>() {
            return self.distribution(label, &law);
        } else if let Some(fit) = value.read_lock::<Fit>() {
            self.part(label).table(&fit.draws.table()?);
            return fit.model.iter().try_for_each(|model| self.model(label, model));
        }
        let digest = self.part(label);
        if let Some(real) = peek(value) {
            digest.array(&real.known()?);
        } else if let Some(z) = value.read_lock::<Complex>() {
            digest.array(&z.re.known()?).array(&z.im.known()?);
        } else if let Some(table) = value.read_lock::<Table>() {
            digest.table(&table);
        } else if let Some(column) = value.read_lock::<Column>() {
            digest
                .array(&column.unweighted()?)
                .numbers(column.design().weights().unwrap_or_default());
        } else if let Some(fisher) = value.read_lock::<Fisher>() {
            digest.text(&fisher.parameters.names.join(",")).numbers(&fisher.parameters.values);
            digest.numbers(fisher.matrix().as_slice());
        } else if let Some(slopes) = value.read_lock::<Jacobian>() {
            digest.text(&slopes.parameters.names.join(",")).numbers(&slopes.parameters.values);
            digest.numbers(slopes.matrix.as_slice());
        } else if let Some(best) = value.read_lock::<BestFit>() {
            best.point.iter().for_each(|(name, value)| _ = digest.text(name).array(value));
            digest.array(&best.covariance).numbers(&[best.value]);
        } else if let Some(table) = value.read_lock::<Interpolant>() {
            digest.text(&table.contents());
        } else if let Some(gaps) = value.read_lock::<Gaps>() {
            digest.text(&format!("{:?}", *gaps));
        } else if let Some(series) = value.read_lock::<Series>() {
            digest.text(&series.to_string()).numbers(&series.mask).numbers(&series.window);
            series.spectra.iter().for_each(|spectrum| _ = digest.numbers(spectrum));
        } else if let Some(program) = value.read_lock::<External>() {
            for (i, word) in program.command().iter().enumerate() {
                self.part(label).text(word);
                // A bare first word is looked up in PATH.
                if let Some(file) =
                    Digest::of_file(Path::new(word)).filter(|_| i > 0 || word.contains('/'))
                {
                    self.part(&format!("the file {word}")).text(&file);
                }
            }
            self.identity.opaque = true;
        } else if !value.is::<std::time::Instant>() {
            digest.text(&quoted(value));
            self.identity.opaque = true;
        }
        Ok(())
    }

    fn distribution(&mut self, label: &str, law: &Distribution) -> Result<()> {
        let digest = self.part(label).text(law.name()).numbers(&[law.shape().size() as f64]);
        for argument in law.args() {
            digest.array(&argument.known()?);
        }
        let is_family = families::all().iter().any(|family| family.name() == law.name());
        if !(is_family && matches!(law.form(), Form::Elements(_))) {
            probe(digest, law);
            self.identity.opaque = true;
        }
        Ok(())
    }

    /// A model that a script wrote is its closure and its data. Any other is probed.
    pub fn model(&mut self, label: &str, model: &Model) -> Result<()> {
        for (name, data) in model.observed() {
            self.part(&format!("the data of `{name}`")).array(&data);
        }
        if let Some(closure) = (model.author() as &dyn Any).downcast_ref::<Closure>() {
            let (function, caller) = closure.parts();
            return self.looking_back(|all| all.closure(label, function, caller));
        }
        self.identity.opaque = true;
        let digest = self.part(label).text(&model.element_names().join(","));
        for index in 0..PROBES {
            let start =
                Start { rng: random::stream(0, index), share: Some(0.9), reach: 2.0, given: false };
            let record =
                model.start(start).and_then(|point| model.record(Coordinates::Free, &point));
            for statement in record.map(|record| record.statements).unwrap_or_default() {
                match statement {
                    Statement::Parameter { prior: law, .. }
                    | Statement::Observation { distribution: law, .. } => probe(digest, &law),
                    Statement::Term { value, .. } | Statement::Derived { value, .. } => {
                        roughly(digest, Ok(value))
                    }
                    Statement::Requirement { .. } => {}
                }
            }
        }
        self.host.monitor().check()
    }
}

/// The density at some draws of its own, which depends on all of a law that has any weight.
fn probe(digest: &mut Digest, law: &Distribution) {
    digest.text(law.name());
    for index in 0..PROBES {
        let at = law.draw(&mut random::stream(0, index));
        let at = at.unwrap_or_else(|_| Array::filled(law.shape(), index as f64).into());
        roughly(
            digest,
            law.ln_pdf(&at).and_then(|all| all.known()).map(|all| all.iter().sum::<f64>().into()),
        );
        roughly(digest, at.known().map(|all| all.first().copied().unwrap_or(0.0).into()));
    }
}
