//! Several files as one input, with no sizes or checksums for a mutation to spoil.

use std::io::{Cursor, Write};

use zip::write::SimpleFileOptions;

/// Stands between members, each of which has its name on its first line. `seed.py` writes the same.
const BETWEEN: &[u8] = b"\n=====\n";
const HEADER: &str = "priori.json";

pub struct Bundle(pub Vec<(String, Vec<u8>)>);

impl Bundle {
    pub fn new(mut input: &[u8]) -> Self {
        let mut members = Vec::new();
        while !input.is_empty() {
            let end = input.windows(BETWEEN.len()).position(|window| window == BETWEEN);
            let mut parts = input[..end.unwrap_or(input.len())].splitn(2, |&byte| byte == b'\n');
            let [name, contents] = [(); 2].map(|()| parts.next().unwrap_or_default());
            members.push((String::from_utf8_lossy(name).into(), contents.to_vec()));
            input = end.map_or(&[], |end| &input[end + BETWEEN.len()..]);
        }
        Self(members)
    }

    pub fn bytes(&self) -> Vec<u8> {
        let member = |(name, bytes): &(String, Vec<u8>)| [name.as_bytes(), b"\n", bytes].concat();
        Vec::from_iter(self.0.iter().map(member)).join(BETWEEN)
    }

    pub fn get(&self, wanted: &str) -> &[u8] {
        self.0.iter().find(|(name, _)| name == wanted).map_or(&[], |(_, bytes)| bytes)
    }

    /// As a zip file in which every checksum is right, that of priori's header too.
    pub fn zipped(&self) -> Vec<u8> {
        let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
        let options =
            SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
        for (name, bytes) in self.0.iter().filter(|(name, _)| name.len() < 1000) {
            // The writer refuses a name that it has had.
            if zip.start_file(name, options).is_ok() {
                zip.write_all(&if name == HEADER { sealed(bytes) } else { bytes.clone() }).unwrap();
            }
        }
        zip.finish().unwrap().into_inner()
    }
}

fn sealed(header: &[u8]) -> Vec<u8> {
    let rest = [b"\",", header.get(1..).unwrap_or_default()].concat();
    [format!("{{\"priori_crc32\":\"{:08x}", crc32fast::hash(&rest)).as_bytes(), &rest].concat()
}
