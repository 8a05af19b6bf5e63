//! Authentication by long-term KEM keys, in five messages (draft-ietf-lake-authkem-edhoc, §4 and §5).
//!
//! Each end encapsulates to the other's key, and the other then shows with a MAC that it found the secret.

use pqsim_device::cpu::Job;

use super::authentication::{Credential, read_id, write_id};
use super::schedule::{K_3, K_4, MAC_2, MAC_3, SALT_3E2M, SALT_4E3M, Schedule};
use super::{Agreed, Parties, Result, split_byte_string, split_identifier};
use crate::HandshakeFailure::{BadKeyShare, BadTag, Malformed};
use crate::cbor::{Bytes, cbor};
use crate::credentials::{Contact, Identifier};

/// One end, once it knows both connection identifiers.
#[derive(Debug)]
pub struct End {
    pub schedule: Schedule,
    pub own_id: Identifier,
    pub peer_id: Identifier,
}

impl End {
    /// PLAINTEXT_2 or PLAINTEXT_3.
    pub fn introduction(id: &Identifier, own: &Contact) -> Vec<u8> {
        [id.encode(), write_id(own)].concat()
    }

    /// Reads the peer's introduction, and encapsulates to its key. Returns its credential, the ciphertext as a byte
    /// string, and the secret.
    fn encapsulate(
        &self,
        job: &mut Job,
        peer: &Contact,
        plaintext: &[u8],
    ) -> Result<(Credential, Vec<u8>, Vec<u8>)> {
        let (connection_id, rest) = split_identifier(plaintext)?;
        let (id, rest) = read_id(rest)?;
        (connection_id == self.peer_id && rest.is_empty()).then_some(()).ok_or(Malformed)?;
        let credential = Credential::resolve(job, peer, id)?;
        let shared = job.encaps(&peer.policy.static_kem(), &credential.key).map_err(|_| BadKeyShare)?;
        Ok((credential, cbor![Bytes(&shared.ciphertext)], shared.secret))
    }

    /// Opens the ciphertext that a message starts with. Returns that as it came, the secret, and the rest.
    fn decapsulate<'a>(
        job: &mut Job,
        parties: Parties,
        message: &'a [u8],
    ) -> Result<(&'a [u8], Vec<u8>, &'a [u8])> {
        let (ciphertext, rest) = split_byte_string(message)?;
        let secret =
            job.decaps(&parties.own.contact.policy.static_kem(), &parties.own.secret_key, ciphertext);
        Ok((&message[..message.len() - rest.len()], secret.map_err(|_| BadKeyShare)?, rest))
    }

    /// PLAINTEXT_4 or PLAINTEXT_5.
    fn mac(&self, label: i64, id: &Identifier, credential: &Credential) -> Vec<u8> {
        cbor![Bytes(&credential.mac(&self.schedule, label, &id.encode(), self.schedule.suite.mac_bytes()))]
    }

    /// The initiator's answer to PLAINTEXT_2. Also returns the responder's credential.
    pub fn make_message_3(
        &mut self,
        job: &mut Job,
        parties: Parties,
        plaintext_2: &[u8],
    ) -> Result<(Vec<u8>, Credential)> {
        let (responder, ct_r, secret) = self.encapsulate(job, parties.peer, plaintext_2)?;
        self.schedule.mix(SALT_3E2M, &secret);
        self.schedule.absorb(&ct_r, &[plaintext_2, &responder.item]);
        let sealed = self.schedule.seal(K_3, &Self::introduction(&self.own_id, &parties.own.contact));
        Ok(([ct_r, sealed].concat(), responder))
    }

    /// The responder's answer to message_3. Also returns the keys, which are not good until [`Self::check_message_5`]
    /// has found the returned plaintext in message_5.
    pub fn make_message_4(
        &mut self,
        job: &mut Job,
        parties: Parties,
        message_3: &[u8],
    ) -> Result<(Vec<u8>, Vec<u8>, Agreed)> {
        let (own, (ct_r, secret, sealed)) =
            (Credential::of(&parties.own.contact), Self::decapsulate(job, parties, message_3)?);
        self.schedule.mix(SALT_3E2M, &secret);
        self.schedule.absorb(ct_r, &[&Self::introduction(&self.own_id, &parties.own.contact), &own.item]);
        let plaintext_3 = self.schedule.open(K_3, sealed)?;

        let (initiator, ct_i, secret) = self.encapsulate(job, parties.peer, &plaintext_3)?;
        self.schedule.absorb(&ct_i, &[&plaintext_3, &initiator.item]);
        let plaintext_4 = self.mac(MAC_2, &self.own_id, &own);
        self.schedule.mix(SALT_4E3M, &secret);
        let message_4 = [ct_i, self.schedule.seal(K_4, &plaintext_4)].concat();
        let agreed = self.finish(&plaintext_4);
        Ok((message_4, self.mac(MAC_3, &self.peer_id, &initiator), agreed))
    }

    /// The initiator's answer to message_4.
    pub fn make_message_5(
        mut self,
        job: &mut Job,
        parties: Parties,
        responder: &Credential,
        message_4: &[u8],
    ) -> Result<(Vec<u8>, Agreed)> {
        let (own, (ct_i, secret, sealed)) =
            (Credential::of(&parties.own.contact), Self::decapsulate(job, parties, message_4)?);
        self.schedule.absorb(ct_i, &[&Self::introduction(&self.own_id, &parties.own.contact), &own.item]);
        let plaintext_4 = self.mac(MAC_2, &self.peer_id, responder);
        self.schedule.mix(SALT_4E3M, &secret);
        self.expect(sealed, &plaintext_4)?;
        let agreed = self.finish(&plaintext_4);
        Ok((self.schedule.seal(K_4, &self.mac(MAC_3, &self.own_id, &own)), agreed))
    }

    pub fn check_message_5(&self, message_5: &[u8], plaintext_5: &[u8]) -> Result<()> {
        self.expect(message_5, plaintext_5)
    }

    fn expect(&self, sealed: &[u8], plaintext: &[u8]) -> Result<()> {
        (self.schedule.open(K_4, sealed)? == plaintext).then_some(()).ok_or(BadTag)
    }

    /// Derives the keys at TH_4, and moves on to TH_5. So message_5 gets the key and nonce of its own that §4.1.2 offers.
    fn finish(&mut self, plaintext_4: &[u8]) -> Agreed {
        let agreed = self.schedule.export(&self.own_id, &self.peer_id);
        self.schedule.absorb(&[], &[plaintext_4]);
        agreed
    }
}
