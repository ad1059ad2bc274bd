//! The two colours that the texels of a partition lie between.

type Color = [i32; 4];

pub fn value_count(mode: u32) -> u32 {
    (mode / 4 + 1) * 2
}

/// Takes the values of one partition. `None` for a mode of the HDR profile.
pub fn decode(mode: u32, values: &mut impl Iterator<Item = i32>) -> Option<[[u8; 4]; 2]> {
    // The specification calls these v0 to v7. Those that a mode lacks stand for an opaque alpha.
    let mut v = [255; 8];
    v.iter_mut().take(value_count(mode) as usize).zip(values).for_each(|(slot, value)| *slot = value);
    let even = [v[0], v[2], v[4], v[6]];
    let odd = [v[1], v[3], v[5], v[7]];
    let gray = |[luminance, alpha, ..]: Color| [luminance, luminance, luminance, alpha];
    let ends = match mode {
        0 | 4 => [even, odd].map(gray),
        1 => {
            let low = v[0] >> 2 | v[1] & 0xc0;
            [low, low + (v[1] & 0x3f)].map(|luminance| gray([luminance, 255, 0, 0]))
        }
        5 => base_and_offset(even, odd, 2).map(gray),
        6 | 10 => {
            let scaled = |value: i32| (value * v[3]) >> 8;
            [[scaled(v[0]), scaled(v[1]), scaled(v[2]), v[4]], [v[0], v[1], v[2], v[5]]]
        }
        8 | 12 => in_order([even, odd]),
        9 | 13 => in_order(base_and_offset(even, odd, value_count(mode) as usize / 2)),
        _ => return None,
    };
    Some(ends.map(|color| color.map(|value| value.clamp(0, 255) as u8)))
}

/// In the first `components`, the offset lends its top bit to the base and is signed.
fn base_and_offset(mut low: Color, mut high: Color, components: usize) -> [Color; 2] {
    for (low, high) in low.iter_mut().zip(&mut high).take(components) {
        *low = *low >> 1 | *high & 0x80;
        *high = *low + (*high << 25 >> 26);
    }
    [low, high]
}

/// Undoes blue contraction. An encoder that stores the brighter colour first says by this that red and green are each to
/// be averaged with blue, which gives colours near grey one more bit of precision.
fn in_order([first, second]: [Color; 2]) -> [Color; 2] {
    let brightness = |color: Color| color[..3].iter().sum::<i32>();
    if brightness(first) <= brightness(second) {
        return [first, second];
    }
    [second, first].map(|[red, green, blue, alpha]| [(red + blue) >> 1, (green + blue) >> 1, blue, alpha])
}
