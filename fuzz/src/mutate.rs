//! libFuzzer's own mutations mostly shift bytes or spoil a name, which a parser refuses at once. So
//! half of these overwrite a number in place, and reach the code behind the parser.

use crate::seeds::noise;

const EXTREMES: [&[u8]; 7] = [
    &[0],
    &[0; 4],
    &[0xff; 4],
    &[0xff; 8],
    &i32::MAX.to_le_bytes(),
    &i32::MIN.to_le_bytes(),
    &f32::NAN.to_le_bytes(),
];

/// The input is the first `len` bytes of `room`. Returns its new length.
pub fn mostly_numbers(room: &mut [u8], len: usize, most: usize, seed: u32) -> usize {
    if seed.is_multiple_of(2) || len == 0 || len > most {
        return libfuzzer_sys::fuzzer_mutate(room, len, most);
    }
    let (input, noise) = (&mut room[..len], noise(seed.into(), 34));
    let ([kind, byte], draws) = noise.split_first_chunk().expect("it is longer");
    let places = draws.as_chunks().0.iter().map(|&draw| u32::from_le_bytes(draw) as usize % len);
    let is_in_a_name = |place: usize| input[place..].iter().take(3).any(u8::is_ascii_lowercase);
    let place = places.into_iter().find(|&place| !is_in_a_name(place)).unwrap_or(len - 1);
    let new: &[u8] = match kind % 8 {
        0 | 1 => &[input[place].wrapping_add(1 + byte % 2)],
        2 => &[input[place].wrapping_sub(1 + byte % 2)],
        3 => &[input[place] ^ 1 << (byte % 8)],
        4 => &[byte % 16],
        5 => &[*byte],
        _ => EXTREMES[usize::from(*byte) % EXTREMES.len()],
    };
    input[place..].iter_mut().zip(new).for_each(|(old, new)| *old = *new);
    len
}
