//! What surrounds a save's contents in every format: a signature, the format, a length and a checksum.

use std::cmp::Ordering;

use twox_hash::XxHash3_64;

use crate::addons::encoding::require;
use crate::error::{Error, Result};
use crate::schema::value::{Malformed, Reader};

/// Its line ending reveals a transfer that has treated the file as text.
const SIGNATURE: [u8; 8] = *b"ASHLAR\r\n";
pub(super) const FORMAT: u32 = 2;

pub(super) const HEADER_LEN: usize = 20;
pub(super) const CHECKSUM_LEN: usize = 8;

const CUT_SHORT: Malformed = Malformed("it is cut short");

/// The header, to which about `len` bytes of contents are to be appended.
pub(super) fn begin(len: usize) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(HEADER_LEN + len + CHECKSUM_LEN);
    bytes.extend(SIGNATURE);
    bytes.extend(FORMAT.to_le_bytes());
    bytes.resize(HEADER_LEN, 0);
    bytes
}

/// Writes the length into the header, and appends the checksum.
pub(super) fn seal(mut bytes: Vec<u8>) -> Vec<u8> {
    let len = (bytes.len() + CHECKSUM_LEN) as u64;
    bytes[HEADER_LEN - size_of::<u64>()..HEADER_LEN].copy_from_slice(&len.to_le_bytes());
    bytes.reserve_exact(CHECKSUM_LEN);
    bytes.extend(checksum_of(&bytes).to_le_bytes());
    bytes
}

#[inline(never)]
fn checksum_of(bytes: &[u8]) -> u64 {
    XxHash3_64::oneshot(bytes)
}

/// The format, if the header and the checksum are right.
pub(super) fn open(bytes: &[u8]) -> Result<u32> {
    let format = check_header(bytes, bytes.len() as u64)?;
    let (checked, checksum) = bytes.split_last_chunk().ok_or(CUT_SHORT)?;
    check_sum(checksum_of(checked), *checksum).map(|()| format)
}

/// `start` is the beginning of a save of `len` bytes. Gives its format.
pub(super) fn check_header(start: &[u8], len: u64) -> Result<u32> {
    if start.is_empty() || start.iter().zip(SIGNATURE).any(|(&own, expected)| own != expected) {
        return Err(Malformed("it does not begin with the signature of an Ashlar save").into());
    }
    let mut header = Reader::new(start.get(SIGNATURE.len()..HEADER_LEN).ok_or(CUT_SHORT)?);
    let (format, stated) =
        (u32::from_le_bytes(header.array()?), u64::from_le_bytes(header.array()?));
    match len.cmp(&stated) {
        _ if format > FORMAT => Err(Error::NewerSave { format, newest_known: FORMAT }),
        _ if format == 0 => Err(Malformed("its format is 0").into()),
        _ if len < (HEADER_LEN + CHECKSUM_LEN) as u64 => Err(CUT_SHORT.into()),
        Ordering::Less => Err(CUT_SHORT.into()),
        Ordering::Greater => Err(Malformed("it is longer than its header says").into()),
        Ordering::Equal => Ok(format),
    }
}

pub(super) fn check_sum(computed: u64, stored: [u8; CHECKSUM_LEN]) -> Result<()> {
    Ok(require(computed.to_le_bytes() == stored, "it is damaged; its checksum is wrong")?)
}
