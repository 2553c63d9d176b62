//! The ways into the city.

use ashlar_ecs::Component;

/// Marks a place where the city meets the world outside.
#[derive(Component, Clone, Copy, Debug)]
#[component(name = "city::OutsideConnection")]
pub struct OutsideConnection;

/// Marks an outside connection that carries electricity, not people.
#[derive(Component, Clone, Copy, Debug)]
#[component(name = "city::ElectricityOutsideConnection")]
pub struct ElectricityOutsideConnection;

/// Marks an outside connection that carries water, not people.
#[derive(Component, Clone, Copy, Debug)]
#[component(name = "city::WaterPipeOutsideConnection")]
pub struct WaterPipeOutsideConnection;

/// A way to travel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TransferType {
    /// By car or bus.
    Road,
    /// By rail.
    Train,
    /// By plane.
    Air,
    /// By boat.
    Ship,
}

impl TransferType {
    /// In the order of [`arrival_shares`](super::DemandParameterData::arrival_shares).
    pub const ALL: [Self; 4] = [Self::Road, Self::Train, Self::Air, Self::Ship];
}

/// On an outside connection's prefab: the ways to travel through it.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(name = "city::OutsideConnectionData")]
#[non_exhaustive]
pub struct OutsideConnectionData {
    transfer_flags: u8,
}

impl OutsideConnectionData {
    /// Whether people can come through it that way.
    pub fn allows(self, transfer: TransferType) -> bool {
        self.transfer_flags & 1 << transfer as u8 != 0
    }
}

impl FromIterator<TransferType> for OutsideConnectionData {
    fn from_iter<I: IntoIterator<Item = TransferType>>(transfers: I) -> Self {
        let add = |flags, transfer| flags | 1 << transfer as u8;
        Self { transfer_flags: transfers.into_iter().fold(0, add) }
    }
}
