//! One request and its response, each in as many blocks as it takes.

use coap_lite::{CoapOption, MessageClass, Packet, ResponseType};
use pqsim_base::time::Time;

use super::block::{Block, BlockSize};
use super::confirmable::Confirmable;
use super::download::asks_for_block;
use super::{MAX_BODY, Messenger};

#[derive(Debug, PartialEq, Eq)]
pub struct Response {
    pub success: bool,
    pub body: Vec<u8>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum ClientError {
    /// Every retransmission went unanswered.
    NoResponse,
    /// The server sent a block that was not asked for.
    OutOfOrder,
}

#[derive(Debug)]
pub struct Client {
    /// The request's method and options, without its body.
    template: Packet,
    body: Vec<u8>,
    block_size: BlockSize,
    next_block: u32,
    received: Vec<u8>,
    token: Vec<u8>,
    /// `None` while waiting for a separate response.
    unacknowledged: Option<Confirmable>,
}

impl Client {
    pub fn start(now: Time, mut request: Packet, block_size: BlockSize, messenger: &mut Messenger) -> Self {
        let body = std::mem::take(&mut request.payload);
        let mut client = Self {
            template: request,
            body,
            block_size,
            next_block: 0,
            received: Vec::new(),
            token: Vec::new(),
            unacknowledged: None,
        };
        client.upload(now, messenger);
        client
    }

    /// Returns false if no block was left to send.
    fn upload(&mut self, now: Time, messenger: &mut Messenger) -> bool {
        let Some((block, part)) = Block::cut(&self.body, self.next_block, self.block_size) else {
            return false;
        };
        let mut request = self.template.clone();
        block.write_if_needed(&mut request, CoapOption::Block1);
        request.payload = part.to_vec();
        self.next_block += 1;
        self.send(now, request, messenger);
        true
    }

    fn send(&mut self, now: Time, mut request: Packet, messenger: &mut Messenger) {
        request.header.message_id = messenger.next_id();
        // A token per block keeps a late copy of one response from being taken for the next.
        self.token = request.header.message_id.to_be_bytes().to_vec();
        request.set_token(self.token.clone());
        self.unacknowledged = Some(Confirmable::send(now, &request, messenger));
    }

    /// Whether `packet` acknowledges or answers the block that is under way.
    pub fn awaits(&self, packet: &Packet) -> bool {
        packet.get_token() == self.token
            || self.unacknowledged.as_ref().is_some_and(|request| request.is_acknowledged_by(packet))
    }

    /// Whether the server has acknowledged the request's last block.
    pub fn is_uploaded(&self) -> bool {
        self.unacknowledged.is_none() && Block::cut(&self.body, self.next_block, self.block_size).is_none()
    }

    /// Returns the outcome when the exchange is over.
    pub fn handle(
        &mut self,
        now: Time,
        packet: &Packet,
        messenger: &mut Messenger,
    ) -> Option<Result<Response, ClientError>> {
        self.unacknowledged.take_if(|request| request.is_acknowledged_by(packet));
        let MessageClass::Response(code) = packet.header.code else { return None };
        if packet.get_token() != self.token {
            return None;
        }
        if code == ResponseType::Continue {
            return (!self.upload(now, messenger)).then_some(Err(ClientError::OutOfOrder));
        }
        let block = Block::read(packet, CoapOption::Block2).filter(|_| !asks_for_block(&self.template));
        if block.is_some_and(|block| block.offset() != self.received.len() || block.offset() > MAX_BODY) {
            return Some(Err(ClientError::OutOfOrder));
        }
        self.received.extend(&packet.payload);
        let Some(block) = block.filter(|block| block.more) else {
            return Some(Ok(Response {
                success: !code.is_error(),
                body: std::mem::take(&mut self.received),
            }));
        };
        let mut request = self.template.clone();
        request.clear_option(CoapOption::ContentFormat);
        Block { number: block.number + 1, more: false, ..block }
            .write_if_needed(&mut request, CoapOption::Block2);
        self.send(now, request, messenger);
        None
    }

    pub fn poll_timeout(&self) -> Option<Time> {
        self.unacknowledged.as_ref().map(|request| request.due)
    }

    pub fn handle_timeout(&mut self, now: Time, messenger: &mut Messenger) -> Result<(), ClientError> {
        let alive = self.unacknowledged.as_mut().is_none_or(|request| request.handle_timeout(now, messenger));
        if alive { Ok(()) } else { Err(ClientError::NoResponse) }
    }
}
