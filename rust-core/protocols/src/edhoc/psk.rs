//! message_3 under a pre-shared key (draft-ietf-lake-edhoc-psk, §4 and §5.3).

use super::authentication::Credential;
use super::schedule::{K_3, SALT_4E3M, Schedule};
use super::{Parties, Result, byte_string, split_identifier};
use crate::HandshakeFailure::UnknownCertificate;
use crate::cbor::{Bytes, Raw, cbor};
use crate::credentials::{Contact, Psk};

const KEYSTREAM_3A: i64 = 12;

/// CRED_I and CRED_R. On resumption they are those of the first handshake.
fn credentials(initiator: &Contact, responder: &Contact) -> Vec<u8> {
    [Credential::of(initiator).item, Credential::of(responder).item].concat()
}

/// Moves on to PRK_4e3m, and returns ID_CRED_PSK and the external data of CIPHERTEXT_3B.
fn mix(schedule: &mut Schedule, psk: &Psk, credentials: &[u8]) -> (Vec<u8>, Vec<u8>) {
    schedule.mix(SALT_4E3M, &psk.key);
    let id = psk.kid.encode();
    let external_aad = cbor![Raw(&id), schedule.transcript(), Raw(credentials)];
    (id, external_aad)
}

/// Takes the schedule from TH_3 to TH_4.
pub fn make_message_3(parties: Parties, psk: &Psk, schedule: &mut Schedule) -> Vec<u8> {
    let (outer, credentials) = (schedule.clone(), credentials(&parties.own.contact, parties.peer));
    let (id, external_aad) = mix(schedule, psk, &credentials);
    let plaintext = [&id[..], &schedule.seal_with(K_3, &external_aad, &[])].concat();
    schedule.absorb(&[], &[&id, &credentials]);
    cbor![Bytes(&outer.apply_keystream(KEYSTREAM_3A, &plaintext))]
}

/// Takes the schedule from TH_3 to TH_4.
pub fn check_message_3(parties: Parties, schedule: &mut Schedule, message: &[u8]) -> Result<()> {
    let plaintext = schedule.apply_keystream(KEYSTREAM_3A, byte_string(message)?);
    let (kid, sealed) = split_identifier(&plaintext)?;
    let psk = parties.psks.iter().find(|psk| psk.kid == kid).ok_or(UnknownCertificate)?;
    let credentials = credentials(parties.peer, &parties.own.contact);
    let (id, external_aad) = mix(schedule, psk, &credentials);
    let inner = schedule.open_with(K_3, &external_aad, sealed)?;
    schedule.absorb(&[], &[&id, &inner, &credentials]);
    Ok(())
}
