#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| plangate::fuzzing::saved_value(input));
