//! The one cxx bridge. Every function returns a `Result`, so errors and panics reach C++ as exceptions.
//!
//! Times are nanoseconds from the start of the simulation, and a negative timeout means none.

mod convert;
mod guard;
mod mesh;
pub mod results;
mod rpl;

pub use mesh::MeshRun;
use rpl::{RplRouter, new_rpl_router};

/// The C++ header of this bridge, and the path by which adapters include it.
pub const HEADER: (&str, &str) = (
    "pqsim-bridge/src/lib.rs.h",
    include_str!(concat!(env!("OUT_DIR"), "/cxxbridge/include/pqsim-bridge/src/lib.rs.h")),
);

#[cxx::bridge(namespace = "pqsim")]
pub mod ffi {
    /// The unspecified address, all zeros, stands for none.
    #[derive(Clone, Copy)]
    struct Ipv6 {
        octets: [u8; 16],
    }

    struct RplSettings {
        mrhof: bool,
        dio_interval_min: u8,
        dio_doublings: u8,
        dio_redundancy: u8,
    }

    /// An ICMPv6 message of type 155.
    struct RplMessage {
        destination: Ipv6,
        code: u8,
        body: Vec<u8>,
    }

    struct RplStatus {
        messages: Vec<RplMessage>,
        timeout: i64,
        parent: Ipv6,
        connected: bool,
        rank: u16,
    }

    struct RplRoute {
        destination: Ipv6,
        next_hop: Ipv6,
    }

    extern "Rust" {
        type RplRouter;

        fn new_rpl_router(
            now: i64,
            address: Ipv6,
            is_root: bool,
            settings: RplSettings,
            seed: u64,
        ) -> Result<Box<RplRouter>>;
        fn route(self: &mut RplRouter, now: i64, destination: Ipv6, previous_hop: Ipv6) -> Result<Ipv6>;
        fn handle_message(
            self: &mut RplRouter,
            now: i64,
            from: Ipv6,
            quality: f64,
            message: RplMessage,
        ) -> Result<()>;
        fn handle_link_result(
            self: &mut RplRouter,
            now: i64,
            to: Ipv6,
            attempts: u8,
            acknowledged: bool,
        ) -> Result<()>;
        fn handle_timeout(self: &mut RplRouter, now: i64) -> Result<()>;
        fn poll(self: &mut RplRouter) -> Result<RplStatus>;
        fn routes(self: &RplRouter) -> Result<Vec<RplRoute>>;
    }

    struct MeshNodeSettings {
        position: [f64; 3],
        /// When it dies, or negative.
        kill: i64,
    }

    struct MeshSettings {
        seed: u64,
        duration: i64,
        /// Node 0 is the root.
        nodes: Vec<MeshNodeSettings>,
        port: u16,
        use_context: bool,
        rpl: RplSettings,
        output_dbm: f64,
        sensitivity_dbm: f64,
        path_loss_exponent: f64,
        reference_loss_db: f64,
        mac_queue_frames: u32,
        reassembly_buffers: u16,
        frame_retries: u8,
        frame_loss: f64,
        /// Empty for no capture.
        pcap_path: String,
    }

    /// A UDP payload. `id` must come back with it, and with reports on its frames.
    struct Datagram {
        id: i64,
        to: u32,
        bytes: Vec<u8>,
    }

    /// What a node wants after each call.
    struct Step {
        datagrams: Vec<Datagram>,
        timeout: i64,
    }

    enum RadioState {
        Listening,
        Sending,
        Receiving,
    }

    enum LinkLoss {
        NoRoute,
        HopLimit,
        MacQueueFull,
        ChannelBusy,
        NoAck,
        Reassembly,
        NodeKilled,
        InFlight,
    }

    // A negative `datagram` is a packet that the core did not make, such as RPL's. A negative `parent` is none.
    extern "Rust" {
        type MeshRun;

        fn settings(self: &MeshRun) -> Result<MeshSettings>;
        fn handle_timeout(self: &mut MeshRun, now: i64, node: u32) -> Result<Step>;
        fn handle_datagram(
            self: &mut MeshRun,
            now: i64,
            node: u32,
            datagram: i64,
            bytes: &[u8],
        ) -> Result<Step>;
        fn handle_route(
            self: &mut MeshRun,
            now: i64,
            node: u32,
            parent: i64,
            connected: bool,
        ) -> Result<Step>;
        fn kill(self: &mut MeshRun, now: i64, node: u32) -> Result<()>;
        fn report_radio(self: &mut MeshRun, now: i64, node: u32, state: RadioState) -> Result<()>;
        fn report_frame(self: &mut MeshRun, node: u32, psdu_bytes: usize, datagram: i64) -> Result<()>;
        fn report_loss(self: &mut MeshRun, node: u32, datagram: i64, cause: LinkLoss) -> Result<()>;
        fn report_progress(self: &MeshRun, now: i64) -> Result<()>;
    }
}
