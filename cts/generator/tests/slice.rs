//! The first seeds, on every tier of the built driver.

#[test]
fn the_first_seeds_find_no_fault() {
    let generator = env!("CARGO_BIN_EXE_scoria-generator");
    let output = scoria_cts::built_program(generator).args(["run", "--count", "150"]).output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success(), "{report}{}", String::from_utf8_lossy(&output.stderr));
    assert!(report.starts_with("150 shaders"), "{report}");
}
