//! Delivery by the distance between sender and receiver.

use std::collections::BTreeMap;

use super::Recorder;
use crate::row;
use crate::table::Table;

const BIN_METRES: u32 = 50;

impl Recorder {
    /// `None` if no message had a distance.
    pub(super) fn distance_table(&self) -> Option<Table> {
        let mut bins: BTreeMap<u32, (u64, u64)> = BTreeMap::new();
        for (.., receipt) in self.receipts() {
            if let Some(metres) = receipt.distance_m {
                let (sent, delivered) =
                    bins.entry((metres.ceil() as u32).saturating_sub(1) / BIN_METRES).or_default();
                *sent += 1;
                *delivered += u64::from(receipt.fate.arrived.is_some());
            }
        }
        let mut table =
            Table::new(["from_m", "to_m", "messages_sent", "messages_delivered", "delivery_ratio"]);
        for (bin, &(sent, delivered)) in &bins {
            table.push(row![
                bin * BIN_METRES,
                (bin + 1) * BIN_METRES,
                sent,
                delivered,
                delivered as f64 / sent as f64
            ]);
        }
        (!bins.is_empty()).then_some(table)
    }
}
