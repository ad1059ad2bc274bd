//! What `SCORIA_DEBUG=ir` prints can be read back.

use crate::host::scene::render_afresh;
use scoria_cts::*;

#[test]
fn the_ir_of_every_stage_after_every_pass_parses_and_prints_the_same() {
    let outcome = in_child(&[("SCORIA_DEBUG", "ir,hot"), ("SCORIA_CHECK", "bounds")], render_afresh);
    let dumps = outcome.log.split("; after ").skip(1).map(|dump| dump.split_once('\n').unwrap());
    let mut count = 0;
    for (pass, rest) in dumps {
        let text = &rest[..rest.find("\n}\n").unwrap() + 3];
        let function = scoria_ir_reader::parse(text).unwrap_or_else(|error| panic!("after {pass}, {error}:\n{text}"));
        assert!(function.to_string() == text, "after {pass}, this:\n{text}\nbecame:\n{function}");
        count += 1;
    }
    assert!(count > 100, "only {count} functions were printed");
}
