// Runs the WebAssembly build as a filter from standard input to standard output. It gets no imports.
const fs = require("node:fs");

const program = new WebAssembly.Module(fs.readFileSync(process.argv[2]));
const { memory, reserve_input, respond, output_len } = new WebAssembly.Instance(program, {}).exports;
// Any call may grow the memory, so each view is made after it.
const view = (address, len) => new Uint8Array(memory.buffer, address >>> 0, len);

const input = fs.readFileSync(0);
view(reserve_input(input.length), input.length).set(input);
process.stdout.write(view(respond(), output_len()));
