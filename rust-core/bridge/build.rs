const BRIDGES: [&str; 2] = ["src/lib.rs", "src/v2x/mod.rs"];

fn main() {
    // No Rust code calls the C++ half of the bridge, but the drivers that `pqsim` loads do.
    cxx_build::bridges(BRIDGES).std("c++17").link_lib_modifier("+whole-archive").compile("pqsim-bridge-cxx");
    BRIDGES.iter().for_each(|file| println!("cargo::rerun-if-changed={file}"));
}
