//! Takes signed messages in hexadecimal, and prints a line for each: its payload in hexadecimal, and the numbers of its
//! certificates and of its requests. It fails unless encoding a message again gives the same bytes.

use rasn_its::ieee1609dot2::{Ieee1609Dot2Content, Ieee1609Dot2Data, SignerIdentifier};

fn main() {
    for message in std::env::args().skip(1) {
        let bytes = hex::decode(message).expect("it is hexadecimal");
        let data: Ieee1609Dot2Data = rasn::coer::decode(&bytes).expect("it is IEEE 1609.2 data");
        assert_eq!(rasn::coer::encode(&data).expect("what was read can be written"), bytes);
        let Ieee1609Dot2Content::SignedData(signed) = data.content else { panic!("it is not signed") };
        let Some(Ieee1609Dot2Content::UnsecuredData(payload)) =
            signed.tbs_data.payload.data.map(|data| data.content)
        else {
            panic!("it has no payload")
        };
        let certificates =
            if let SignerIdentifier::Certificate(chain) = signed.signer { chain.len() } else { 0 };
        let requests = signed.tbs_data.header_info.inline_p2pcd_request.map_or(0, |requests| requests.len());
        println!("{} {certificates} {requests}", hex::encode(&*payload));
    }
}
