use super::{manifest, run_both_ways};

#[test]
fn the_cache_changes_nothing_in_a_mesh_with_tampering() {
    let settings = ["duration=3min", "faults.tamper=0.3", "faults.tamper_handshakes=0.2"];
    let [cached, uncached] = &run_both_ways("line", &settings, "crypto", ["real", "real-uncached"])[0];

    assert!(cached.row.number("messages_rejected") > 0.0);
    // Every sensor checks the root's certificate.
    assert!(manifest(cached)["sources"]["verification_cache"]["hits"].as_u64().unwrap() > 0);
    assert!(manifest(uncached)["sources"].get("verification_cache").is_none());
}
