//! The signature in CertificateVerify.

use pqsim_crypto::certificate::Identifier;
use pqsim_crypto::{Operation, Signer};
use rsa::{BoxedUint, PrivateKey, PublicKey};
use rustls::sign::{self, SigningKey};
use rustls::{Error, SignatureAlgorithm, SignatureScheme};
use sha2::Sha256;

use super::environment::{self, Environment};

const RSA_EXPONENT: u32 = 65537;

#[derive(Debug, Clone)]
pub struct Scheme {
    pub code: SignatureScheme,
    pub signer: Signer,
}

impl Scheme {
    /// TLS 1.3 allows RSA only with PSS, where [`Signer`] pads as certificates do. The two cost the same.
    fn is_pss(&self) -> bool {
        self.code == SignatureScheme::RSA_PSS_SHA256 && !self.signer.is_modelled()
    }

    pub fn sign(&self, environment: &mut Environment, secret: &[u8], message: &[u8]) -> Option<Vec<u8>> {
        if !self.is_pss() {
            let signature = environment.job.sign(&self.signer, secret, message).ok()?;
            return Identifier::of(&self.signer).encode_signature(signature).ok();
        }
        environment.job.charge(self.signer.parts(), Operation::Sign, Some(self.signer.signature_bytes()));
        let (p, q) = secret.split_at(secret.len() / 2);
        let [p, q] = [p, q].map(BoxedUint::from_be_slice_vartime);
        let key = PrivateKey::from_p_q(p, q, RSA_EXPONENT.into()).ok()?;
        key.pss_sign_with_rng::<Sha256, _>(environment.random, message).ok()
    }

    pub fn verify(
        &self,
        environment: &mut Environment,
        key: &[u8],
        message: &[u8],
        signature: &[u8],
    ) -> bool {
        if !self.is_pss() {
            return Identifier::of(&self.signer)
                .decode_signature(signature, self.signer.signature_bytes())
                .is_some_and(|signature| environment.job.verify(&self.signer, key, message, &signature));
        }
        let valid = PublicKey::new(BoxedUint::from_be_slice_vartime(key), RSA_EXPONENT.into())
            .is_ok_and(|key| key.pss_verify::<Sha256>(message, signature).is_ok());
        environment.job.charge(self.signer.parts(), Operation::Verify, valid.then_some(0));
        valid
    }
}

#[derive(Debug, Clone)]
pub struct SecretKey {
    pub scheme: Scheme,
    pub bytes: Vec<u8>,
}

impl SigningKey for SecretKey {
    fn choose_scheme(&self, offered: &[SignatureScheme]) -> Option<Box<dyn sign::Signer>> {
        offered.contains(&self.scheme.code).then(|| Box::new(self.clone()) as _)
    }

    /// Only TLS 1.2 asks.
    fn algorithm(&self) -> SignatureAlgorithm {
        SignatureAlgorithm::Unknown(0)
    }
}

impl sign::Signer for SecretKey {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, Error> {
        Ok(environment::borrow(|environment| self.scheme.sign(environment, &self.bytes, message))
            .expect("a provisioned key signs"))
    }

    fn scheme(&self) -> SignatureScheme {
        self.scheme.code
    }
}
