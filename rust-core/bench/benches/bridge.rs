//! What an operation costs the host through the bridge, against liboqs called directly.

use std::cell::RefCell;
use std::ffi::CString;
use std::time::{Duration, Instant};

use criterion::Criterion;
use oqs::ffi::common::{OQS_CPU_EXT, OQS_CPU_has_extension, OQS_STATUS};
use oqs::ffi::{kem, sig};
use pqsim_bench::ffi::time_through_bridge;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

const OPERATIONS: [(&str, &str); 6] = [
    ("ML-KEM-512", "keygen"),
    ("ML-KEM-512", "encaps"),
    ("ML-KEM-512", "decaps"),
    ("ML-DSA-44", "keygen"),
    ("ML-DSA-44", "sign"),
    ("ML-DSA-44", "verify"),
];

/// The system's randomness would slow the baseline, and flatter the bridge.
unsafe extern "C" fn fast_random(bytes: *mut u8, length: usize) {
    thread_local!(static RANDOM: RefCell<SmallRng> = RefCell::new(SmallRng::seed_from_u64(1)));
    // SAFETY: liboqs passes a buffer of this length.
    RANDOM.with_borrow_mut(|random| {
        random.fill_bytes(unsafe { std::slice::from_raw_parts_mut(bytes, length) })
    });
}

/// liboqs' C functions, on buffers that are made once.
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
        let elapsed = start.elapsed();
        kem::OQS_KEM_free(kem);
        sig::OQS_SIG_free(sig);
        elapsed
    }
}

/// For each operation, the median of criterion's samples in microseconds a call.
fn measure(criterion: &mut Criterion, way: &str, time: impl Fn(&str, &str, u64) -> Duration) -> [f64; 6] {
    OPERATIONS.map(|(algorithm, operation)| {
        let mut samples = Vec::new();
        criterion.bench_function(&format!("{algorithm} {operation}/{way}"), |bencher| {
            bencher.iter_custom(|calls| {
                let elapsed = time(algorithm, operation, calls);
                samples.push(elapsed.as_secs_f64() * 1e6 / calls as f64);
                elapsed
            })
        });
        samples.sort_by(f64::total_cmp);
        samples[samples.len() / 2]
    })
}

fn main() {
    let mut criterion =
        Criterion::default().warm_up_time(Duration::from_secs(1)).measurement_time(Duration::from_secs(3));
    oqs::init();
    // SAFETY: nothing else is using liboqs yet.
    let avx2 = unsafe {
        oqs::ffi::rand::OQS_randombytes_custom_algorithm(Some(fast_random));
        OQS_CPU_has_extension(OQS_CPU_EXT::OQS_CPU_EXT_AVX2) != 0
    };
    // First, because pqsim replaces the generator for the whole process.
    let direct = measure(&mut criterion, "liboqs", time_directly);
    let bridged = measure(&mut criterion, "bridge", |algorithm, operation, calls| {
        Duration::from_nanos(time_through_bridge(algorithm, operation, calls).unwrap())
    });

    println!(
        "\nliboqs {} AVX2\n{:<20}{:>11}{:>11}{:>7}",
        if avx2 { "uses" } else { "lacks" },
        "",
        "liboqs µs",
        "bridge µs",
        "ratio"
    );
    for (((algorithm, operation), direct), bridged) in OPERATIONS.into_iter().zip(direct).zip(bridged) {
        println!("{algorithm:<12}{operation:<8}{direct:>11.2}{bridged:>11.2}{:>7.2}", bridged / direct);
    }
}
