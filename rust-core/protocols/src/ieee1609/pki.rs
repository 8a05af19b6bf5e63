//! The vehicles' authorities. They issue pseudonyms before the run, at no cost.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use pqsim_base::random::{self, Stream};
use pqsim_crypto::{KeyPair, Operation, Scheme, Signer};
use pqsim_device::cpu::Job;
use rand::RngExt;

use super::certificate::{
    self, Certificate, Digest, Form, digest, encode_signature, hash, is_standard, read_signature,
    signing_input,
};
use super::ecqv;
use super::oer::Reader;

/// A modelled P-256 key is no point, so it is looked up by its compressed form.
type ModelledKeys = Rc<RefCell<BTreeMap<Vec<u8>, Vec<u8>>>>;

/// The authorities that every station holds: a line of them for each choice of algorithms, so that stations which differ
/// in those still understand each other.
#[derive(Debug)]
pub struct Pki {
    seed: u64,
    authorities: RefCell<Vec<Rc<Authority>>>,
    modelled_keys: ModelledKeys,
}

#[derive(Debug)]
pub struct Authority {
    pub public: Rc<Trusted>,
    secret: Vec<u8>,
    /// For the partially hybrid scheme's second signature, which only certificates carry.
    second_secret: Vec<u8>,
    /// Its own certificate and those of the authorities above it. A root's is never sent.
    pub chain: Vec<Vec<u8>>,
    modelled_keys: ModelledKeys,
}

pub struct Pseudonym {
    pub secret_key: Vec<u8>,
    /// The certificate and then, if there is one, its countersignature.
    pub credential: Vec<u8>,
    pub hash: [u8; 32],
}

/// What a verified certificate says.
#[derive(Debug)]
pub struct Trusted {
    pub signer: Signer,
    pub key: Vec<u8>,
    pub hash: [u8; 32],
    pub is_authority: bool,
    pub countersigner: Option<(Signer, Vec<u8>)>,
}

/// Finding an implicit certificate's key is one multiplication of a point, as this scheme's decapsulation is.
pub fn key_extraction() -> &'static Scheme {
    Scheme::find("ECDH-P256").expect("it is in the catalogue")
}

impl Pki {
    pub fn new(seed: u64) -> Rc<Self> {
        Rc::new(Self { seed, authorities: RefCell::default(), modelled_keys: Rc::default() })
    }

    /// The one that stands `depth` below the root.
    pub fn authority(&self, signer: &Signer, countersigner: Option<&Signer>, depth: usize) -> Rc<Authority> {
        let same = |known: &&Rc<Authority>| {
            let second = known.public.countersigner.as_ref().map(|(signer, _)| signer);
            known.public.signer == *signer && second == countersigner && known.chain.len() == depth
        };
        if let Some(known) = self.authorities.borrow().iter().find(same) {
            return Rc::clone(known);
        }
        let random = &mut random::stream(self.seed, depth as u32, "authority");
        let authority = Rc::new(match depth.checked_sub(1) {
            Some(above) => self.authority(signer, countersigner, above).delegate(random),
            None => self.root(signer, countersigner, random),
        });
        self.authorities.borrow_mut().push(Rc::clone(&authority));
        authority
    }

    fn root(&self, signer: &Signer, countersigner: Option<&Signer>, random: &mut Stream) -> Authority {
        let (keys, second) = (signer.keygen(random), countersigner.map(|signer| signer.keygen(random)));
        let (second_key, second_secret) = second.map(|keys| (keys.public, keys.secret)).unwrap_or_default();
        let public = Trusted {
            signer: signer.clone(),
            // It stands for the hash of the root's own certificate.
            hash: hash(&[&keys.public[..], &second_key].concat()),
            key: keys.public,
            is_authority: true,
            countersigner: countersigner.map(|signer| (signer.clone(), second_key)),
        };
        let modelled_keys = Rc::clone(&self.modelled_keys);
        Authority {
            public: public.into(),
            secret: keys.secret,
            second_secret,
            chain: Vec::new(),
            modelled_keys,
        }
    }

    pub fn held(&self, issuer: Digest) -> Option<Rc<Trusted>> {
        let authorities = self.authorities.borrow();
        authorities.iter().map(|known| &known.public).find(|known| digest(&known.hash) == issuer).cloned()
    }

    /// Checks the first certificate of `credential` and, if its issuer countersigns, the signature that follows it.
    pub fn verify(&self, job: &mut Job, issuer: &Trusted, credential: &[u8]) -> Option<Trusted> {
        let (mut reader, signer) = (Reader(credential), &issuer.signer);
        let Certificate { form, encoded, to_be_signed, key, signature, .. } =
            Certificate::read(&mut reader).filter(|_| issuer.is_authority)?;
        let input = signing_input(&[to_be_signed], &issuer.hash);
        match signature {
            Some(signature) => job.verify(signer, &issuer.key, &input, signature.of(signer)?).then_some(())?,
            None => job.charge(&[key_extraction()], Operation::Decaps, Some(0)),
        }
        if let Some((signer, key)) = &issuer.countersigner {
            job.verify(signer, key, encoded, read_signature(&mut reader)?.of(signer)?).then_some(())?;
        }
        let key = key.of(signer)?;
        let key = match form {
            _ if !is_standard(signer) => key.to_vec(),
            _ if signer.is_modelled() => self.modelled_keys.borrow().get(key)?.clone(),
            Form::Implicit => ecqv::public_key(&input, &certificate::decompress(key)?, &issuer.key)?,
            _ => certificate::decompress(key)?,
        };
        let is_authority = form == Form::Authority;
        Some(Trusted { signer: signer.clone(), key, hash: hash(encoded), is_authority, countersigner: None })
    }
}

impl Authority {
    /// An authority below this one. Stations hold it only if it is the [`Pki`]'s.
    pub fn delegate(&self, random: &mut Stream) -> Self {
        let signer = self.public.signer.clone();
        let KeyPair { public: key, secret } = signer.keygen(random);
        let (certificate, _) = self.certify(Form::Authority, &key, random);
        Self {
            public: Trusted {
                signer,
                key,
                hash: hash(&certificate),
                is_authority: true,
                countersigner: None,
            }
            .into(),
            secret,
            second_secret: Vec::new(),
            chain: [certificate].into_iter().chain(self.chain.iter().cloned()).collect(),
            modelled_keys: Rc::clone(&self.modelled_keys),
        }
    }

    /// Only ECDSA-P256 has the implicit form.
    pub fn issue(&self, form: Form, random: &mut Stream) -> Pseudonym {
        let KeyPair { public, mut secret } = self.public.signer.keygen(random);
        let (mut credential, input) = self.certify(form, &public, random);
        if form == Form::Implicit && !self.public.signer.is_modelled() {
            secret = ecqv::secret_key(&input, &secret, &self.secret).expect("these are keys of P-256");
        }
        let hash = hash(&credential);
        if let Some((signer, _)) = &self.public.countersigner {
            credential.extend(sign(signer, &self.second_secret, &credential, random));
        }
        Pseudonym { secret_key: secret, credential, hash }
    }

    /// Also returns what a signature on the certificate covers.
    fn certify(&self, form: Form, key: &[u8], random: &mut Stream) -> (Vec<u8>, Vec<u8>) {
        let (signer, is_implicit) = (&self.public.signer, form == Form::Implicit);
        if is_standard(signer) && signer.is_modelled() {
            self.modelled_keys.borrow_mut().insert(certificate::compress(key), key.to_vec());
        }
        let linkage = if is_implicit { random.random() } else { Default::default() };
        let to_be_signed = form.to_be_signed(signer, linkage, key);
        let input = signing_input(&[&to_be_signed], &self.public.hash);
        let signature = if is_implicit { Vec::new() } else { sign(signer, &self.secret, &input, random) };
        (form.encode(digest(&self.public.hash), &to_be_signed, &signature), input)
    }
}

fn sign(signer: &Signer, secret: &[u8], input: &[u8], random: &mut Stream) -> Vec<u8> {
    encode_signature(signer, &signer.sign(secret, input, random).expect("an authority's key signs"))
}
