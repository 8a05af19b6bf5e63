//! Block-wise CoAP against libcoap's example programs, on loopback ports that the tests choose.

use std::net::{Ipv4Addr, UdpSocket};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use coap_lite::{MessageClass, MessageType, Packet, RequestType, ResponseType};
use pqsim_base::random;
use pqsim_base::time::Time;
use pqsim_needs::needs;
use pqsim_protocols::coap::{self, BlockSize, Client, Download, Messenger, Response, Server};

const PATIENCE: Duration = Duration::from_secs(60);

/// Ends with the test, however that ends.
struct Running(Child);

impl Running {
    fn new(program: &str, arguments: &[&str]) -> Self {
        Self(Command::new(program).args(arguments).stdout(Stdio::null()).spawn().expect(program))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = (self.0.kill(), self.0.wait());
    }
}

fn socket() -> UdpSocket {
    let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    socket.set_read_timeout(Some(Duration::from_millis(20))).unwrap();
    socket
}

fn messenger() -> Messenger {
    Messenger::new(random::stream(1, 0, "coap"))
}

fn body(bytes: usize) -> Vec<u8> {
    (0..bytes).map(|index| (index % 251) as u8).collect()
}

#[needs(libcoap)]
#[test]
fn our_client_uploads_to_libcoap_and_downloads_the_echo() {
    let port = socket().local_addr().unwrap().port();
    let _server = Running::new("coap-server-notls", &["-e", "-A", "127.0.0.1", "-p", &port.to_string()]);
    let (socket, mut messenger, start, mut buffer) = (socket(), messenger(), Instant::now(), [0; 2048]);
    // CoAP repeats a request that comes before the server listens.
    let now = || Time(start.elapsed());
    // Returns the last packet too.
    let mut exchange = |request, size| {
        let mut client = Client::start(now(), request, size, &mut messenger);
        loop {
            client.handle_timeout(now(), &mut messenger).unwrap();
            for datagram in messenger.take_datagrams() {
                socket.send_to(&datagram, (Ipv4Addr::LOCALHOST, port)).unwrap();
            }
            assert!(start.elapsed() < PATIENCE);
            let Ok(length) = socket.recv(&mut buffer) else { continue };
            let packet = Packet::from_bytes(&buffer[..length]).unwrap();
            if let Some(outcome) = client.handle(now(), &packet, &mut messenger) {
                break (outcome, packet);
            }
        }
    };
    for (bytes, block) in [(3000, 64), (4096, 512), (5000, 1024), (100, 16)] {
        let (mut request, size) =
            (coap::post(MessageType::Confirmable, &["example_data"]), BlockSize::from_bytes(block).unwrap());
        (request.header.code, request.payload) = (MessageClass::Request(RequestType::Put), body(bytes));
        assert_eq!(
            exchange(request, size).0,
            Ok(Response { success: true, body: body(bytes) }),
            "{bytes} B in blocks of {block}"
        );
        // A firmware update asks for each block by itself.
        let mut download = Download::new("/example_data", size, bytes);
        let fetched = (0..bytes.div_ceil(block))
            .find_map(|_| download.add(&exchange(download.request(), size).1).unwrap());
        assert_eq!(fetched, Some(body(bytes)));
    }
}

#[needs(libcoap)]
#[test]
fn libcoap_uploads_to_our_server_and_downloads_its_response() {
    let [sent, received] =
        ["sent", "received"].map(|name| format!("{}/coap-{name}", env!("CARGO_TARGET_TMPDIR")));
    for (bytes, block) in [(3000, 64), (4096, 512), (5000, 1024), (100, 16)] {
        let (socket, mut messenger, start, mut buffer) = (socket(), messenger(), Instant::now(), [0; 2048]);
        std::fs::write(&sent, body(bytes)).unwrap();
        let (uri, size) = (format!("coap://{}/r", socket.local_addr().unwrap()), block.to_string());
        let mut client = Running::new(
            "coap-client-notls",
            &["-a", "127.0.0.1", "-m", "post", "-b", &size, "-f", &sent, "-o", &received, &uri],
        );
        let (mut server, mut requests) = (Server::default(), Vec::new());
        while client.0.try_wait().unwrap().is_none() {
            assert!(start.elapsed() < PATIENCE);
            let Ok((length, from)) = socket.recv_from(&mut buffer) else { continue };
            let (now, packet) = (Time(start.elapsed()), Packet::from_bytes(&buffer[..length]).unwrap());
            if let Some(request) = server.receive(now, packet, &mut messenger) {
                let mut response = coap::response(ResponseType::Changed);
                response.payload = request.payload.repeat(2);
                requests.push(request.payload.clone());
                server.respond(
                    now,
                    request,
                    Some((response, now)),
                    BlockSize::from_bytes(block).unwrap(),
                    &mut messenger,
                );
            }
            messenger
                .take_datagrams()
                .iter()
                .for_each(|datagram| _ = socket.send_to(datagram, from).unwrap());
        }
        assert_eq!(requests, [body(bytes)], "{bytes} B in blocks of {block}");
        assert_eq!(
            std::fs::read(&received).unwrap(),
            body(bytes).repeat(2),
            "{bytes} B in blocks of {block}"
        );
    }
}
