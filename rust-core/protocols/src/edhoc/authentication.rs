//! ID_CRED_x and Signature_or_MAC_x, which message_2 and message_3 build alike (RFC 9528 §5.3.2, §5.4.2).

use minicbor::Decoder;
use minicbor::data::Type;
use pqsim_device::cpu::Job;

use super::schedule::{MAC_2, MAC_3, SALT_3E2M, SALT_4E3M, Schedule};
use super::{Parties, Result, agree, byte_string, split_identifier};
use crate::HandshakeFailure::{BadCertificate, BadSignature, BadTag, Malformed, UnknownCertificate};
use crate::cbor::{Bytes, Map, Raw, cbor, to_be_signed};
use crate::credentials::{Authentication, Contact, Credentials, Identifier, KID, Presented};

/// One end's credential, as the transcript and the MACs take it.
#[derive(Debug)]
pub struct Credential {
    /// ID_CRED_x as a whole map.
    id: Vec<u8>,
    /// CRED_x as a CBOR item.
    pub item: Vec<u8>,
    pub key: Vec<u8>,
}

impl Credential {
    pub fn of(contact: &Contact) -> Self {
        let (credentials, key) = (contact.policy.credentials, contact.public_key.clone());
        let is_cbor = credentials == Credentials::RawKey;
        let item = if is_cbor { contact.credential.clone() } else { cbor![Bytes(&contact.credential)] };
        Self { id: cbor![Map(1), Raw(&contact.header_entry(credentials))], item, key }
    }

    /// Finds and checks the credential that `id` names or carries.
    pub fn resolve(job: &mut Job, peer: &Contact, id: Vec<u8>) -> Result<Self> {
        let presented = Presented::decode(&mut Decoder::new(&id[1..])).ok_or(Malformed)?;
        if peer.raw_key(presented).is_some() {
            return Ok(Self::of(peer));
        }
        let certificate = presented.resolve(peer.provisioned_certificate()).ok_or(UnknownCertificate)?;
        // The methods without signatures are for devices that verify none, so those trust a certificate that they hold.
        let is_trusted = peer.policy.authentication != Authentication::Signature
            && peer.provisioned_certificate() == Some(certificate);
        let key = if is_trusted {
            peer.public_key.clone()
        } else {
            peer.verify_certificate(job, certificate).ok_or(BadCertificate)?
        };
        Ok(Self { item: cbor![Bytes(certificate)], id, key })
    }

    /// `connection_id` is encoded, and empty where the context has none.
    pub fn mac(&self, schedule: &Schedule, label: i64, connection_id: &[u8], length: usize) -> Vec<u8> {
        schedule.derive(label, &[connection_id, &self.id, &self.external_aad(schedule)].concat(), length)
    }

    fn external_aad(&self, schedule: &Schedule) -> Vec<u8> {
        cbor![schedule.transcript(), Raw(&self.item)]
    }

    fn to_be_signed(&self, schedule: &Schedule, proof: &Proof) -> Vec<u8> {
        let mac = self.mac(schedule, proof.mac_label, &proof.c_r, schedule.suite.hash.bytes());
        to_be_signed(&self.id, &self.external_aad(schedule), &mac)
    }
}

/// ID_CRED_x in a plaintext, where a `kid` stands alone (§3.5.3.2).
pub fn write_id(own: &Contact) -> Vec<u8> {
    match own.policy.credentials {
        Credentials::RawKey => own.kid.encode(),
        credentials => cbor![Map(1), Raw(&own.header_entry(credentials))],
    }
}

/// Returns ID_CRED_x as a whole map, and what follows it.
pub fn read_id(plaintext: &[u8]) -> Result<(Vec<u8>, &[u8])> {
    let mut decoder = Decoder::new(plaintext);
    if !matches!(decoder.datatype(), Ok(Type::Map)) {
        let (kid, rest) = split_identifier(plaintext)?;
        return Ok((cbor![Map(1), KID, Bytes(&kid.0)], rest));
    }
    let has_one_entry = matches!(decoder.map(), Ok(Some(1))) && decoder.position() == 1;
    match Presented::decode(&mut decoder).filter(|_| has_one_entry) {
        None | Some(Presented::Kid(_)) => Err(Malformed),
        Some(_) => Ok((plaintext[..decoder.position()].to_vec(), &plaintext[decoder.position()..])),
    }
}

/// How one end shows that it has its long-term key, in methods 0 to 3.
pub struct Proof {
    salt_label: i64,
    mac_label: i64,
    c_r: Vec<u8>,
}

impl Proof {
    pub fn of_responder(id: &Identifier) -> Self {
        Self { salt_label: SALT_3E2M, mac_label: MAC_2, c_r: id.encode() }
    }

    pub fn of_initiator() -> Self {
        Self { salt_label: SALT_4E3M, mac_label: MAC_3, c_r: Vec::new() }
    }

    /// Returns the plaintext of message_2 or message_3, and moves the schedule past it.
    pub fn make(
        &self,
        job: &mut Job,
        parties: Parties,
        schedule: &mut Schedule,
        peer_ephemeral: &[u8],
    ) -> Result<Vec<u8>> {
        let (own, secret_key) = (&parties.own.contact, &parties.own.secret_key);
        let credential = Credential::of(own);
        let signature_or_mac = if own.policy.authentication == Authentication::Signature {
            job.sign(&own.policy.signer, secret_key, &credential.to_be_signed(schedule, self))
                .expect("a provisioned key signs")
        } else {
            let shared = agree(job, &own.policy.kem.clone().compact(), secret_key, peer_ephemeral)?;
            self.static_mac(schedule, &credential, &shared)
        };
        let plaintext = cbor![Raw(&self.c_r), Raw(&write_id(own)), Bytes(&signature_or_mac)];
        schedule.absorb(&[], &[&plaintext, &credential.item]);
        Ok(plaintext)
    }

    /// Checks such a plaintext from where C_R has ended, and moves the schedule past it.
    pub fn check(
        &self,
        job: &mut Job,
        peer: &Contact,
        schedule: &mut Schedule,
        own_ephemeral: &[u8],
        proof: &[u8],
    ) -> Result<()> {
        let (id, rest) = read_id(proof)?;
        let signature_or_mac = byte_string(rest)?;
        let credential = Credential::resolve(job, peer, id)?;
        if peer.policy.authentication == Authentication::Signature {
            let signed = credential.to_be_signed(schedule, self);
            job.verify(&peer.policy.signer, &credential.key, &signed, signature_or_mac)
                .then_some(())
                .ok_or(BadSignature)?;
        } else {
            let shared = agree(job, &peer.policy.static_kem(), own_ephemeral, &credential.key)?;
            (self.static_mac(schedule, &credential, &shared) == signature_or_mac)
                .then_some(())
                .ok_or(BadTag)?;
        }
        schedule.absorb(&[], &[&self.c_r, proof, &credential.item]);
        Ok(())
    }

    fn static_mac(&self, schedule: &mut Schedule, credential: &Credential, shared: &[u8]) -> Vec<u8> {
        schedule.mix(self.salt_label, shared);
        credential.mac(schedule, self.mac_label, &self.c_r, schedule.suite.mac_bytes())
    }
}
