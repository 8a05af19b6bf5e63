//! What an operation costs the host through the bridge, against liboqs called directly.

use std::ffi::CString;
use std::time::{Duration, Instant};

use criterion::Criterion;
use oqs::ffi::common::{OQS_CPU_EXT, OQS_CPU_has_extension, OQS_STATUS};
use oqs::ffi::{kem, sig};
use pqsim_bench::ffi::time_through_bridge;
use pqsim_bench::median;

const OPERATIONS: [(&str, &str); 6] = [
    ("ML-KEM-512", "keygen"),
    ("ML-KEM-512", "encaps"),
    ("ML-KEM-512", "decaps"),
    ("ML-DSA-44", "keygen"),
    ("ML-DSA-44", "sign"),
    ("ML-DSA-44", "verify"),
];

/// liboqs' C functions, on buffers that are made once. Called so, they draw from the system's randomness,
/// which would flatter the bridge, so the time of one draw is taken off each call that makes one.
fn time_directly(algorithm: &str, operation: &str, calls: u64) -> Duration {
    let name = CString::new(algorithm).unwrap();
    let mut buffers = [[0_u8; 4096]; 4];
    let [public, secret, made, shared] = buffers.each_mut().map(|buffer| buffer.as_mut_ptr());
    let (message, mut length) = ([0_u8; 64], 0);
    // SAFETY: every buffer is larger than these two schemes' keys and outputs, and the object that an operation is
    // given is the non-null one of its kind.
    unsafe {
        let (kem, sig) = (kem::OQS_KEM_new(name.as_ptr()), sig::OQS_SIG_new(name.as_ptr()));
        let mut call = |operation: &str| {
            let status = match operation {
                "keygen" if sig.is_null() => kem::OQS_KEM_keypair(kem, public, secret),
                "keygen" => sig::OQS_SIG_keypair(sig, public, secret),
                "encaps" => kem::OQS_KEM_encaps(kem, made, shared, public),
                "decaps" => kem::OQS_KEM_decaps(kem, shared, made, secret),
                "sign" => sig::OQS_SIG_sign(sig, made, &mut length, message.as_ptr(), message.len(), secret),
                _ => sig::OQS_SIG_verify(sig, message.as_ptr(), message.len(), made, length, public),
            };
            assert!(status == OQS_STATUS::OQS_SUCCESS);
        };
        call("keygen");
        call(if sig.is_null() { "encaps" } else { "sign" });
        let start = Instant::now();
        (0..calls).for_each(|_| call(operation));
        let mut elapsed = start.elapsed();
        if !["decaps", "verify"].contains(&operation) {
            let start = Instant::now();
            (0..calls).for_each(|_| oqs::ffi::rand::OQS_randombytes(shared, 32));
            elapsed = elapsed.saturating_sub(start.elapsed());
        }
        kem::OQS_KEM_free(kem);
        sig::OQS_SIG_free(sig);
        elapsed
    }
}

/// Criterion times the bridge. Each of its batches is paired with a direct one, since a shared machine's speed
/// drifts by more than the two differ.
fn main() {
    let mut criterion = Criterion::default()
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(2));
    oqs::init();
    let mut table = format!("{:<20}{:>11}{:>11}{:>7}", "", "liboqs µs", "bridge µs", "ratio");
    for (algorithm, operation) in OPERATIONS {
        let mut pairs = Vec::new();
        criterion.bench_function(&format!("{algorithm} {operation}"), |bencher| {
            bencher.iter_custom(|calls| {
                let bridged = Duration::from_nanos(time_through_bridge(algorithm, operation, calls).unwrap());
                let direct = time_directly(algorithm, operation, calls);
                pairs.push([direct, bridged].map(|time| time.as_secs_f64() * 1e6 / calls as f64));
                bridged
            })
        });
        let [direct, bridged] = [0, 1].map(|way| median(pairs.iter().map(|pair| pair[way])));
        let ratio = median(pairs.iter().map(|[direct, bridged]| bridged / direct));
        table += &format!("\n{algorithm:<12}{operation:<8}{direct:>11.2}{bridged:>11.2}{ratio:>7.2}");
    }
    // SAFETY: liboqs is initialised, and this only reads what it found then.
    let avx2 = unsafe { OQS_CPU_has_extension(OQS_CPU_EXT::OQS_CPU_EXT_AVX2) != 0 };
    println!("\nliboqs {} AVX2\n{table}", if avx2 { "uses" } else { "lacks" });
}
