// Fractal value noise from an integer hash, warped by itself.
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

float hash(uvec2 cell) {
    uint bits = cell.x * 1597334673u ^ cell.y * 3812015801u;
    return float((bits ^ bits >> 15) * 747796405u) / 4294967296.0;
}

float noise(vec2 point) {
    uvec2 cell = uvec2(point);
    vec2 share = smoothstep(0, 1, fract(point));
    float upper = mix(hash(cell), hash(cell + uvec2(1, 0)), share.x);
    return mix(upper, mix(hash(cell + uvec2(0, 1)), hash(cell + 1u), share.x), share.y);
}

float octaves(vec2 point) {
    float sum = 0, weight = 0.5;
    for (int octave = 0; octave < 5; octave++, point = point * 2.03 + 7, weight /= 2) sum += weight * noise(point);
    return sum;
}

void main() {
    float warp = octaves(uv * 6), density = octaves(uv * 6 + 4 * warp);
    color = vec4(warp, density, warp * density, 1);
}
