//! Named arrays and a JSON header, as an `.npz` file.
//!
//! The header is the zip file's comment, so that `dict(numpy.load(path))` holds nothing but arrays
//! and can go straight to ArviZ. One too long for a comment is the member `priori.json`.

use std::io::Write;
use std::path::Path;

use indexmap::IndexMap;
use serde_json::{Map, json};
use zip::write::SimpleFileOptions;

use super::identity::Digest;
use super::npy::{Data, Tensor};
use super::zipped::{Zip, damaged};
use super::{Json, LARGEST, Stored, within};
use crate::error::invalid;
use crate::{Error, Result};

/// Of the format. It rises when a release writes what earlier ones would misread.
pub const VERSION: u64 = 1;
const LONG_HEADER: &str = "priori.json";
const LONGEST_HEADER: usize = 256 << 20;
/// How every header starts. The digits that follow are the CRC-32 of all that comes after them.
const OPENING: &str = "{\"priori_crc32\":\"";

#[derive(Clone, Debug, Default)]
pub struct Archive {
    header: Map<String, Json>,
    arrays: IndexMap<String, Tensor>,
}

impl Archive {
    pub fn new(kind: &str) -> Self {
        let mut archive = Self::default();
        archive.header.insert("format".into(), VERSION.into());
        archive.header.insert("kind".into(), kind.into());
        archive.header.insert("written_by".into(), env!("CARGO_PKG_VERSION").into());
        archive
    }

    /// What the archive holds, or `None` if priori did not write it.
    pub fn kind(&self) -> Option<&str> {
        self.header.get("kind")?.as_str()
    }

    /// Puts `value` under `key` in the header. Its arrays become members, named `key/field`.
    pub fn put(&mut self, key: &str, value: &impl Stored) {
        let entry = value.put(key, self);
        self.header.insert(key.into(), entry);
    }

    /// What was put under `key`. An `Option` is `None` if nothing was.
    pub fn take<T: Stored>(&self, key: &str) -> Result<T> {
        self.field(self.header.get(key), key)
    }

    /// The value that `entry` describes. Any error names `key`.
    pub fn field<T: Stored>(&self, entry: Option<&Json>, key: &str) -> Result<T> {
        T::take(entry.unwrap_or(&Json::Null), self)
            .map_err(|error| Error::Invalid(format!("`{key}`: {error}")))
    }

    /// Adds a member under a name like `wanted`, and gives the entry that leads to it.
    pub fn add(&mut self, wanted: &str, tensor: Tensor) -> Json {
        // No name may lead out of the folder that someone unzips the file into.
        let safe = wanted.replace("..", "__").replace(|c: char| c == '\\' || c.is_control(), "_");
        let mut name = String::from_iter(safe.trim_start_matches('/').chars().take(200));
        while self.arrays.contains_key(&name) {
            name = format!("{}_{}", name, self.arrays.len());
        }
        self.arrays.insert(name.clone(), tensor);
        json!({ "array": name })
    }

    /// The member that `entry` leads to.
    pub fn member(&self, entry: &Json) -> Result<&Tensor> {
        match entry["array"].as_str().and_then(|name| self.arrays.get(name)) {
            Some(tensor) => Ok(tensor),
            None => invalid!("its array is missing"),
        }
    }

    pub fn arrays(&self) -> &IndexMap<String, Tensor> {
        &self.arrays
    }

    /// Of what was put under `key`, with its arrays. Unlike the zip's checksums, this shows a
    /// member that another program has replaced.
    pub fn digest(&self, key: &str) -> String {
        let mut digest = Digest::default();
        digest.text(&self.header.get(key).map(Json::to_string).unwrap_or_default());
        for (name, tensor) in self.arrays.iter().filter(|(name, _)| name.starts_with(key)) {
            digest.text(&format!("{name} {:?}", tensor.shape));
            if let Data::Real(values) = &tensor.data {
                digest.numbers(values);
            }
        }
        digest.finish()
    }

    /// Replaces the file at `path`, whole or not at all.
    pub fn write(&self, path: &Path) -> Result<()> {
        let rest = format!("\",{}", &Json::Object(self.header.clone()).to_string()[1..]);
        let header = format!("{OPENING}{}{rest}", checksum(rest.as_bytes()));
        let sizes = self.arrays.values().map(|tensor| tensor.bytes() + 1024);
        if sizes.sum::<u64>() + header.len() as u64 > LARGEST
            || header.len() > LONGEST_HEADER
            || self.arrays.len() >= super::zipped::MOST_MEMBERS
        {
            invalid!("{}: this is more than one file may hold", path.display());
        }
        super::write_with(path, |file| {
            let mut zip = zip::ZipWriter::new(file);
            let options =
                SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
            for (name, tensor) in &self.arrays {
                zip.start_file(format!("{name}.npy"), options)?;
                tensor.write(&mut zip)?;
            }
            // NumPy looks for the end of the archive within 64 KiB of the end of the file.
            if header.len() < 65_000 {
                zip.set_comment(header)?;
            } else {
                zip.start_file(LONG_HEADER, options)?;
                zip.write_all(header.as_bytes())?;
            }
            Ok(zip.finish().map(drop)?)
        })
    }

    /// Reads any `.npz` file, and tests every checksum.
    pub fn read(path: &Path) -> Result<Self> {
        Zip::open(path).and_then(Self::unpack).map_err(within(path))
    }

    /// The same, for a file that has to hold this kind of thing.
    pub fn read_kind(path: &Path, kind: &str) -> Result<Self> {
        let archive = Self::read(path)?;
        match archive.kind() {
            Some(found) if found == kind => Ok(archive),
            Some(found) => invalid!("{} holds `{found}`, and not `{kind}`", path.display()),
            None => invalid!("{} was not saved by priori", path.display()),
        }
    }

    fn unpack(mut zip: Zip) -> Result<Self> {
        let mut archive = Self::default();
        if zip.comment().starts_with(b"{") || zip.comment().ends_with(b"}") {
            archive.header = parse_header(zip.comment())?;
        }
        // A newer format may have arrays that cannot be read, and has to be named as the cause.
        let mut unreadable = None;
        zip.each(|name, size, member| {
            if name == LONG_HEADER {
                let mut bytes = Vec::new();
                let mut member = std::io::Read::take(member, LONGEST_HEADER as u64);
                std::io::copy(&mut member, &mut bytes).map_err(damaged)?;
                archive.header = parse_header(&bytes)?;
            } else if let Some(name) = name.strip_suffix(".npy") {
                match Tensor::read(member, size) {
                    Ok(tensor) => drop(archive.arrays.insert(name.into(), tensor)),
                    Err(error) => drop(unreadable.get_or_insert(format!("`{name}`: {error}"))),
                }
            }
            Ok(())
        })?;
        unreadable.map_or(Ok(archive), |fault| Err(Error::Invalid(fault)))
    }
}

fn checksum(bytes: &[u8]) -> String {
    let mut crc = flate2::Crc::new();
    crc.update(bytes);
    format!("{:08x}", crc.sum())
}

fn parse_header(bytes: &[u8]) -> Result<Map<String, Json>> {
    let mut header: Map<String, Json> = serde_json::from_slice(bytes).map_err(damaged)?;
    if let Some(format) = header.get("format").and_then(Json::as_u64).filter(|&n| n > VERSION) {
        invalid!(
            "it was saved by priori {} in format {format}, and this is priori {}, which reads \
             formats up to {VERSION}\nOpen it with the newer priori.",
            header.get("written_by").and_then(Json::as_str).unwrap_or("of a later release"),
            env!("CARGO_PKG_VERSION")
        );
    }
    let parts = bytes.strip_prefix(OPENING.as_bytes()).and_then(|rest| rest.split_at_checked(8));
    if parts.is_none_or(|(claimed, rest)| claimed != checksum(rest).as_bytes()) {
        return Err(damaged("its header fails its checksum"));
    }
    header.shift_remove("priori_crc32");
    Ok(header)
}
