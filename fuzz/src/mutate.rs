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

/// The same for a text, whose numbers are written out.
pub fn mostly_numerals(room: &mut [u8], len: usize, most: usize, seed: u32) -> usize {
    const LIMITS: [&str; 12] = [
        "0",
        "1",
        "-1",
        "0.5",
        "100",
        "1000",
        "10000",
        "100000",
        "3145728",
        "2147483647",
        "3e38",
        "1e-45",
    ];
    let starts_numeral = |&at: &usize| room[at].is_ascii_digit() && b" [=".contains(&room[at - 1]);
    let starts = Vec::from_iter((1..len).filter(starts_numeral));
    if seed.is_multiple_of(2) || starts.is_empty() {
        return libfuzzer_sys::fuzzer_mutate(room, len, most);
    }
    let noise = noise(seed.into(), 3);
    let (start, byte) = (starts[usize::from(noise[0]) % starts.len()], usize::from(noise[1]));
    let old = room[start..len].iter().take_while(|byte| b"0123456789._e".contains(byte)).count();
    let new = match noise[2] % 3 {
        0 => LIMITS[byte % LIMITS.len()].to_owned(),
        1 => (byte % 8).to_string(),
        _ => byte.to_string(),
    };
    let text = [&room[..start], new.as_bytes(), &room[start + old..len]].concat();
    let len = text.len().min(most);
    room[..len].copy_from_slice(&text[..len]);
    len
}
