//! Making identities and pre-shared keys from the seed.

use std::collections::BTreeMap;
use std::rc::Rc;

use pqsim_base::ids::NodeId;
use pqsim_base::random;
use pqsim_crypto::KeyPair;
use pqsim_crypto::certificate::Authority;
use rand::RngExt;

use super::{Authentication, Contact, Credentials, Identifier, Identity, Policy, Psk, claims};

/// Issues identities, under one certificate authority per signature algorithm.
pub struct Provisioner {
    seed: u64,
    /// By the algorithm's name, and whether it is modelled.
    authorities: BTreeMap<(String, bool), Authority>,
}

impl Provisioner {
    pub fn new(seed: u64) -> Self {
        Self { seed, authorities: BTreeMap::new() }
    }

    pub fn issue(&mut self, node: NodeId, mut policy: Policy) -> Identity {
        let signs = policy.authentication == Authentication::Signature;
        let random = &mut random::stream(self.seed, node, if signs { "identity" } else { "static key" });
        let KeyPair { public: public_key, secret: secret_key } = match policy.authentication {
            Authentication::Signature => policy.signer.keygen(random),
            Authentication::StaticDh | Authentication::Kem => policy.static_kem().keygen(random),
            Authentication::Psk => {
                policy.credentials = Credentials::RawKey;
                KeyPair::default()
            }
        };
        let (name, kid) = (format!("node-{node}"), Identifier::nth(node));
        let (authority_key, credential) = if policy.credentials == Credentials::RawKey {
            (Vec::new(), claims::encode(&name, &kid, &policy, &public_key))
        } else {
            let signer = &policy.signer;
            let authority = self
                .authorities
                .entry((signer.to_string(), signer.is_modelled()))
                .or_insert_with(|| Authority::new(signer, &mut random::stream(self.seed, 0, "authority")));
            let certificate = if signs {
                authority.issue(node + 1, &name, &public_key, random)
            } else {
                authority.issue_for_kem(node + 1, &name, &policy.kem, &public_key, random)
            };
            (authority.public_key().to_vec(), certificate)
        };
        let contact = Contact { name, policy, kid, authority_key, credential, public_key };
        Identity { contact: Rc::new(contact), secret_key }
    }

    /// The key that two nodes share for a KEM's suites, under the name that `initiator` gives it.
    pub fn psk(&self, initiator: NodeId, responder: NodeId, policy: &Policy) -> Psk {
        let purpose = format!("psk with {} for {}", initiator.max(responder), policy.kem);
        let key: [u8; 32] = random::stream(self.seed, initiator.min(responder), &purpose).random();
        Psk { kid: Identifier::nth(initiator), key: key.to_vec() }
    }
}
