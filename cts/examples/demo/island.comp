layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0, rgba32f) writeonly uniform image2D map;

// Zero along the floors of the gullies that run down from the crater.
float gully(vec2 point) {
    vec2 around = normalize(point + 1e-6) * 2.6 + 1.1 * fractal(point * 5, 3) + 11;
    return abs(noise(around) * 2 - 1);
}

float height(vec2 point) {
    float radius = length(point) * (0.8 + 0.4 * noise(point * 2.5 + 3));
    float cone = 0.72 * exp(-3.1 * radius) - 0.07;
    float crater = 0.3 + 9 * radius * radius * smoothstep(0.04, 0.12, radius);
    float relief = 0.05 * (sqrt(gully(point) + 0.02) - 0.7) * smoothstep(1, 0.3, radius);
    float rubble = 0.085 * (fractal(point * 7, 7) - 0.5);
    return min(cone + relief, crater) + rubble * smoothstep(0.02, 0.15, radius) - 0.1 * smoothstep(0.8, 1, length(point));
}

void main() {
    float texel = 2.0 / imageSize(map).x;
    vec2 point = (gl_GlobalInvocationID.xy + 0.5) * texel - 1;
    float here = height(point), radius = length(point);
    vec2 slope = (vec2(height(point + vec2(texel, 0)), height(point + vec2(0, texel))) - here) / texel;
    float streams = smoothstep(0.16, 0, gully(point)) * smoothstep(0.75, 0.15, radius);
    imageStore(map, ivec2(gl_GlobalInvocationID), vec4(here, slope, max(streams, smoothstep(0.125, 0.07, radius))));
}
