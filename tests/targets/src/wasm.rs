//! WebAssembly has no standard input or output, so `host.js` passes both through memory.

use std::sync::Mutex;

/// The input, and then the output.
static TEXT: Mutex<Vec<u8>> = Mutex::new(Vec::new());

#[unsafe(no_mangle)]
extern "C" fn reserve_input(len: usize) -> *mut u8 {
    let mut text = TEXT.lock().unwrap();
    text.resize(len, 0);
    text.as_mut_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn respond() -> *const u8 {
    let mut text = TEXT.lock().unwrap();
    *text = crate::respond(str::from_utf8(&text).unwrap()).unwrap().into_bytes();
    text.as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn output_len() -> usize {
    TEXT.lock().unwrap().len()
}
