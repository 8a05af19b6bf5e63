fn main() {
    let mut build = cxx_build::bridge("src/lib.rs");
    build.file("src/caller.cc").std("c++17").warnings_into_errors(true).compile("pqsim-bench-cxx");
    println!("cargo::rerun-if-changed=src");
}
