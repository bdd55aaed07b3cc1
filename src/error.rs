//! The library's error type. Messages are written for the person who typed the script.

use std::path::{Path, PathBuf};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A number outside its domain, such as a negative width. In a model this rejects the point.
    #[error("{0}")]
    Domain(String),
    /// A request that is wrong whatever the parameters are: a bad shape, name or option.
    #[error("{0}")]
    Invalid(String),
    /// A number was needed where tracing has only a symbol.
    #[error("{0}")]
    Untraceable(String),
    #[error("{}: {source}", path.display())]
    File { path: PathBuf, source: std::io::Error },
    /// The failure of code that the caller supplied, such as a model's closure. `domain` is set if
    /// an [`Error::Domain`] caused it.
    #[error("{cause}")]
    Callback { cause: Box<dyn std::error::Error + Send + Sync>, domain: bool },
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    /// Whether this only rules out one point of a model.
    pub fn is_domain(&self) -> bool {
        matches!(self, Self::Domain(_) | Self::Callback { domain: true, .. })
    }

    /// For `map_err`: attaches the path to an I/O error.
    pub fn file(path: &Path) -> impl FnOnce(std::io::Error) -> Self {
        move |source| Self::File { path: path.to_owned(), source }
    }
}

/// Returns [`Error::Invalid`] with a formatted message.
macro_rules! invalid {
    ($($message:tt)*) => {
        return Err($crate::Error::Invalid(format!($($message)*)).into())
    };
}
pub(crate) use invalid;

/// Returns [`Error::Domain`] with a formatted message.
macro_rules! domain {
    ($($message:tt)*) => {
        return Err($crate::Error::Domain(format!($($message)*)))
    };
}
pub(crate) use domain;

pub fn require_probabilities(all: &[f64]) -> Result<()> {
    match all.iter().find(|p| !(0.0..=1.0).contains(*p)) {
        Some(p) => invalid!("a probability must be between 0 and 1, but it is {p}"),
        None => Ok(()),
    }
}

/// The known name most like `name`, if any is close enough to be a slip of the fingers.
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    let allowed = name.chars().count().div_ceil(3);
    known
        .into_iter()
        .map(|other| (strsim::osa_distance(&name, &other.to_lowercase()), other))
        .filter(|&(distance, _)| distance <= allowed)
        .min()
        .map(|(_, other)| other)
}

/// The error for a `name` that is not among `known`: suggests the nearest, or else lists them.
pub fn unknown<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Error {
    const LISTED: usize = 20;
    let known: Vec<&str> = known.into_iter().collect();
    let advice = match nearest(name, known.iter().copied()) {
        Some(other) => format!("did you mean `{other}`?"),
        None if known.is_empty() => "there are none".into(),
        None if known.len() > LISTED => format!("there are {}, …", known[..LISTED].join(", ")),
        None => format!("there are {}", known.join(", ")),
    };
    Error::Invalid(format!("unknown {what} `{name}`; {advice}"))
}
