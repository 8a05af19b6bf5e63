//! A body that the application fetches with one GET for each block (RFC 7959 §2.4). OSCORE then protects each block by
//! itself (RFC 8613 §4.1.3.4.1), the server keeps no state, and a download goes on from where it failed.

use coap_lite::{CoapOption, MessageClass, MessageType, Packet, RequestType, ResponseType};

use super::block::{Block, BlockSize};
use super::{post, response};

/// Whether `request` is a GET that names the block that it wants.
pub(super) fn asks_for_block(request: &Packet) -> bool {
    request.header.code == MessageClass::Request(RequestType::Get)
        && request.get_option(CoapOption::Block2).is_some()
}

/// The response to a [`Download::request`] for `body`.
pub fn serve_block(request: &Packet, body: &[u8]) -> Packet {
    let wanted = Block::read(request, CoapOption::Block2);
    let Some((block, part)) = wanted.and_then(|wanted| Block::cut(body, wanted.number, wanted.size)) else {
        return response(ResponseType::BadOption);
    };
    let mut reply = response(ResponseType::Content);
    block.write(&mut reply, CoapOption::Block2);
    reply.payload = part.to_vec();
    reply
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DownloadError {
    /// The response is not the block that was asked for.
    WrongBlock,
    TooLarge,
}

#[derive(Debug)]
pub struct Download {
    path: String,
    block_size: BlockSize,
    limit: usize,
    body: Vec<u8>,
}

impl Download {
    /// Of at most `limit` bytes, from a path such as `/a/b`.
    pub fn new(path: &str, block_size: BlockSize, limit: usize) -> Self {
        Self { path: path.to_owned(), block_size, limit, body: Vec::new() }
    }

    /// For the first block that is missing.
    pub fn request(&self) -> Packet {
        let path = Vec::from_iter(self.path.split('/').filter(|segment| !segment.is_empty()));
        let mut request = post(MessageType::Confirmable, &path);
        request.header.code = MessageClass::Request(RequestType::Get);
        let number = (self.body.len() / self.block_size.bytes()) as u32;
        Block { number, more: false, size: self.block_size }.write(&mut request, CoapOption::Block2);
        request
    }

    /// Returns the body with its last block.
    pub fn add(&mut self, response: &Packet) -> Result<Option<Vec<u8>>, DownloadError> {
        let is_next = |block: &Block| {
            block.offset() == self.body.len()
                && (!block.more || response.payload.len() == self.block_size.bytes())
        };
        let block =
            Block::read(response, CoapOption::Block2).filter(is_next).ok_or(DownloadError::WrongBlock)?;
        if self.body.len() + response.payload.len() > self.limit {
            return Err(DownloadError::TooLarge);
        }
        self.body.extend(&response.payload);
        Ok((!block.more).then(|| std::mem::take(&mut self.body)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_body_of_any_length_arrives_and_no_block_counts_twice() {
        let size = BlockSize::from_bytes(16).unwrap();
        for length in 0..=64_u8 {
            let (body, mut download) = (Vec::from_iter(0..length), Download::new("/a/b", size, 64));
            let mut blocks = 1;
            let whole = loop {
                let block = serve_block(&download.request(), &body);
                if let Some(whole) = download.add(&block).unwrap() {
                    break whole;
                }
                assert_eq!(download.add(&block), Err(DownloadError::WrongBlock));
                blocks += 1;
            };
            assert_eq!((whole, blocks), (body, length.div_ceil(16).max(1)));
        }
        let mut download = Download::new("/a", size, 15);
        assert_eq!(download.add(&serve_block(&download.request(), &[0; 16])), Err(DownloadError::TooLarge));
    }
}
