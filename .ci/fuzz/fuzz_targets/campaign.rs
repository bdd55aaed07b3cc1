//! A campaign's status and its table agree on which items have failed.
#![no_main]

use priori::campaign::Campaign;
use priori_fuzz::{Bundle, mutate};

/// A line of a log, with the checksum that it needs.
fn sealed(record: &[u8]) -> Vec<u8> {
    let start = record.strip_suffix(b"}").unwrap_or(record);
    let check = xxhash_rust::xxh3::xxh3_64(start) as u32;
    [start, format!(",\"check\":\"{check:08x}\"}}\n").as_bytes()].concat()
}

libfuzzer_sys::fuzz_mutator!(|input: &mut [u8], size: usize, most: usize, seed: u32| {
    mutate(input, size, most, seed)
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Bundle(members) = Bundle::new(input);
    let [(_, manifest), records @ ..] = &members[..] else { return };
    let folder = tempfile::tempdir().unwrap();
    let log = Vec::from_iter(records.iter().flat_map(|(_, record)| sealed(record)));
    std::fs::write(folder.path().join("campaign.json"), manifest).unwrap();
    // The name starts with the id of the seed's campaign.
    std::fs::write(folder.path().join("c68244dab04c-all.jsonl"), log).unwrap();

    let Ok(campaign) = Campaign::read(folder.path()) else { return };
    let (status, table) = (campaign.status(), campaign.table(None).unwrap());
    assert!(status.to_string().contains(&format!("{} missing", status.missing())));
    assert_eq!(status.done + status.failed, campaign.outcomes().count());
    let failed = &table.names()[table.columns().len() - 2];
    assert_eq!(table.numbers(failed).unwrap().iter().sum::<f64>(), status.failed as f64);
});
