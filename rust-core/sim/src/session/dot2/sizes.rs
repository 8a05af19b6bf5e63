//! How large a signed message is: at most, and as a rule.

use pqsim_base::random;
use pqsim_crypto::Signer;
use pqsim_protocols::ieee1609::certificate::{Form, encode_signature};
use pqsim_protocols::ieee1609::dot2::{self, SignerId};
use pqsim_protocols::ieee1609::pki::Pki;

use crate::settings::Settings;

/// How many certificates one message may ask for.
pub const MAX_REQUESTS: usize = 8;

pub fn largest_message(settings: &Settings, payload_bytes: usize) -> usize {
    message_bytes(settings, &settings.algorithms().signer, payload_bytes, 1)
}

/// The most that a message takes with one of so many pieces of the certificate.
pub fn message_bytes(settings: &Settings, signer: &Signer, payload_bytes: usize, count: u8) -> usize {
    let (certificates, countersigner) = (&settings.security.certificates, settings.countersigner());
    let signature = |signer: &Signer| encode_signature(signer, &vec![0; signer.signature_bytes()]);
    let certificate = |form: Form| {
        let terms = form.to_be_signed(signer, Default::default(), &vec![0; signer.public_key_bytes()]);
        form.encode([0; 8], &terms, &if form == Form::Implicit { Vec::new() } else { signature(signer) })
    };
    let issuers =
        certificates.chain.max((certificates.requests && certificates.unknown_issuers.0 > 0.0).into());
    let mut credential =
        [certificate(certificates.form()), certificate(Form::Authority).repeat(issuers.into())].concat();
    credential.extend(countersigner.iter().flat_map(signature));
    let bytes = &credential[..credential.len().div_ceil(count.into())];
    let id = match countersigner {
        Some(_) => SignerId::Piece { digest: [0; 8], index: 0, count, bytes },
        None => SignerId::Certificates { count: 1 + issuers, bytes },
    };
    let requests = vec![[0; 3]; if certificates.requests { MAX_REQUESTS } else { 0 }];
    dot2::signed(&dot2::to_be_signed(&vec![0; payload_bytes], 0, &requests).0, id, &signature(signer)).len()
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Breakdown {
    pub bytes: usize,
    pub certificate_bytes: usize,
    pub signature_bytes: usize,
}

/// A message with a certificate of this form, or else with its digest. The signatures have a usual length.
pub fn break_down(signer: &Signer, certificate: Option<Form>, payload_bytes: usize) -> Breakdown {
    let (signer, random) = (&signer.clone().modelled(), &mut random::stream(0, 0, "specimen"));
    let pseudonym =
        Pki::new(0).authority(signer, None, 0).issue(certificate.unwrap_or(Form::Explicit), random);
    let (to_be_signed, _) = dot2::to_be_signed(&vec![0; payload_bytes], 0, &[]);
    let signature = signer.sign(&pseudonym.secret_key, &to_be_signed, random).expect("an issued key signs");
    let id = certificate.map_or(SignerId::Digest([0; 8]), |_| SignerId::Certificates {
        count: 1,
        bytes: &pseudonym.credential,
    });
    Breakdown {
        bytes: dot2::signed(&to_be_signed, id, &encode_signature(signer, &signature)).len(),
        certificate_bytes: certificate.map_or(0, |_| pseudonym.credential.len()),
        signature_bytes: signature.len(),
    }
}
