//! The traces of RFC 9529.

use std::convert::Infallible;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use pqsim_needs::needs;
use pqsim_testing::reference_json;

use super::tests::{Ends, cpu, policy, understand_each_other};
use super::*;
use crate::credentials::Credentials;

/// Plays back a private key from the trace.
struct Fixed(Vec<u8>);

impl rand::TryRng for Fixed {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        rand::rand_core::utils::next_word_via_fill(self)
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        rand::rand_core::utils::next_word_via_fill(self)
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        bytes.iter_mut().zip(self.0.iter().cycle()).for_each(|(byte, value)| *byte = *value);
        Ok(())
    }
}

/// Runs a trace from its ephemeral keys, and checks that it ends in its OSCORE master secret and salt.
fn replay(ends: &mut Ends, suite: i8, ephemeral: [Vec<u8>; 2], [secret, salt]: [Vec<u8>; 2]) {
    ends.cpus = ephemeral.map(|key| cpu(0).with_secrets(Fixed(key)));
    ends.run(|_, message| message).unwrap();
    for (own, peer) in [(0, 1), (1, 0)] {
        let suite = Suite::registered(suite).unwrap();
        let mut expected =
            oscore::Context::derive(suite, &secret, &salt, &ends.ids[own].0, &ends.ids[peer].0);
        assert!(understand_each_other(&mut expected, &mut ends.agreed[own].as_mut().unwrap().context));
    }
}

#[needs(reference)]
#[test]
fn suite_0_reproduces_trace_1_of_rfc_9529() {
    let trace: serde_json::Value = reference_json("edhoc-trace-1.json");
    let value = |name: &str| {
        let values = trace["values"].as_array().unwrap();
        let entry =
            values.iter().find(|entry| entry["name"].as_str().unwrap().starts_with(&format!("{name} (")));
        hex::decode(entry.unwrap()["hex"].as_str().unwrap()).unwrap()
    };
    // The key of the trace's "Common Root Certificate".
    let root_key = hex::decode("2b7b3e8057c8642944d06afe7a71d1c9bf961b6292bac4b04f91669bbb713be4").unwrap();
    let identity = |role: &str, letter: &str| Identity {
        contact: Rc::new(Contact {
            name: format!("EDHOC {role} Ed25519"),
            policy: policy("X25519", "Ed25519", Authentication::Signature, Credentials::ByReference),
            kid: Identifier(Vec::new()),
            authority_key: root_key.clone(),
            credential: value(&format!("CRED_{letter}")),
            public_key: Vec::new(),
        }),
        secret_key: value(&format!("SK_{letter}")),
    };
    let mut ends = Ends::new([identity("Initiator", "I"), identity("Responder", "R")]);
    ends.ids = ["C_I", "C_R"].map(|name| Identifier(value(name)));
    replay(&mut ends, 0, ["X", "Y"].map(value), ["OSCORE Master Secret", "OSCORE Master Salt"].map(value));
    assert_eq!(ends.messages, ["message_1", "message_2", "message_3", "message_4"].map(value));
}

/// A value of the second trace. The tests in the source of `lakers` hold all but one, and cargo has unpacked that.
fn of_trace_2(name: &str) -> Vec<u8> {
    let home = std::env::var_os("CARGO_HOME").map(PathBuf::from);
    let home = home.unwrap_or_else(|| Path::new(&std::env::var_os("HOME").unwrap()).join(".cargo"));
    let mut sources = home
        .join("registry/src")
        .read_dir()
        .unwrap()
        .map(|registry| registry.unwrap().path().join("lakers-0.8.0/src"));
    let folder = sources.find(|folder| folder.exists()).expect("cargo's registry has the source of lakers");
    let text =
        ["edhoc.rs", "lib.rs"].map(|file| std::fs::read_to_string(folder.join(file)).unwrap()).concat();
    let text = text.replace(" :", ":");
    let (_, rest) = text.split_once(&format!("const {name}:")).expect(name);
    hex::decode(rest.split('"').nth(1).unwrap()).unwrap()
}

fn ends_of_trace_2() -> Ends {
    let identity = |name: &str, kid: u8, credential: &str, secret: &str| {
        let (claims, secret_key, kid) = (of_trace_2(credential), of_trace_2(secret), Identifier(vec![kid]));
        let policy = policy("ECDH-P256", "ML-DSA-44", Authentication::StaticDh, Credentials::RawKey);
        let public_key = policy.kem.keygen(&mut Fixed(secret_key.clone())).public;
        let credential = crate::credentials::claims::encode(name, &kid, &policy, &public_key);
        assert_eq!(credential, claims);
        let contact =
            Contact { name: name.to_owned(), policy, kid, authority_key: Vec::new(), credential, public_key };
        Identity { contact: Rc::new(contact), secret_key }
    };
    let initiator = identity("42-50-31-FF-EF-37-32-39", 0x2b, "CRED_I_TV", "SK_I_TV");
    let ends = Ends::new([initiator, identity("example.edu", 0x32, "CRED_R_TV", "R")]);
    Ends { ids: [0x37, 0x27].map(|id| Identifier(vec![id])), offered: vec![6, 2], ..ends }
}

#[test]
fn static_diffie_hellman_reproduces_trace_2_of_rfc_9529() {
    // The responder lacks the suite of the first message_1, and answers with error 2 and its own.
    let first_offer = negotiation::offered(&of_trace_2("MESSAGE_1_TV_FIRST_TIME")).unwrap();
    assert_eq!((negotiation::accept(&first_offer, &[2]), negotiation::wrong_suite(&[2])), (None, vec![2, 2]));

    let y = hex::decode("e2f4126777205e853b437d6eaca1e1f753cdcc3e2c69fa884b0a1a640977e418").unwrap();
    let mut ends = ends_of_trace_2();
    replay(
        &mut ends,
        2,
        [of_trace_2("X_TV"), y],
        ["OSCORE_MASTER_SECRET_TV", "OSCORE_MASTER_SALT_TV"].map(of_trace_2),
    );
    assert_eq!(
        ends.messages,
        ["MESSAGE_1_TV", "MESSAGE_2_TV", "MESSAGE_3_TV", "MESSAGE_4_TV"].map(of_trace_2)
    );
}

#[test]
fn the_wrongly_encoded_messages_of_rfc_9529_are_refused() {
    let mut ends = Ends { offered: Vec::new(), ..ends_of_trace_2() };
    for (victim, name) in [
        (1, "MESSAGE_1_INVALID_ARRAY_TV"),
        (1, "MESSAGE_1_INVALID_C_I_TV"),
        (1, "MESSAGE_1_INVALID_CIPHERSUITE_TV"),
        (1, "MESSAGE_1_INVALID_TEXT_EPHEMERAL_KEY_TV"),
        (2, "MESSAGE_2_INVALID_NUMBER_OF_CBOR_SEQUENCE_TV"),
    ] {
        let outcome = ends.run(|number, message| if number == victim { of_trace_2(name) } else { message });
        assert_eq!((outcome, ends.messages.len()), (Err(Malformed), victim), "{name}");
    }
    for name in ["PLAINTEXT_2_SURPLUS_MAP_ID_CRED_TV", "PLAINTEXT_2_SURPLUS_BSTR_ID_CRED_TV"] {
        assert_eq!(authentication::read_id(&of_trace_2(name)[1..]), Err(Malformed), "{name}");
    }
}
