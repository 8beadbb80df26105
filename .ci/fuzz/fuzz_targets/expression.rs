#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| plangate::fuzzing::expression(input));
